"""The time of an edit, whose post a forward is, who made a label, all that a recipe needs, polarity,
and the versions of answers.

What was stored keeps its identity and digest. Sources and bans are marked as inherited, so that a file that comes
again can be compared with them as it was read then.
"""

import hashlib
import io
import json
import zipfile
from typing import Any

import sqlalchemy as sa
from alembic import op

from corpus.migrations import relations_2, statistics_3
from corpus.migrations.versions import initial

revision = "senticorpus_3"
down_revision = "senticorpus_2"

INT, BIG, TEXT, BYTES = sa.Integer(), sa.BigInteger(), sa.Text(), sa.LargeBinary()
TIME = sa.DateTime().with_variant(sa.Text(), "sqlite")
NEW_TABLES = (
    "_copy_keys",
    "_label_sources",
    "_passed_over",
    "_recipe_inputs",
    "_recipe_labels",
    "_recipe_exclusions",
    "_entries",
    "_earlier_answers",
)
ORIGIN_OF_KIND = {"distant": "rule", "quiet": "rule", "human": "people", "imported": "people", "model": "model"}
POLARITY_OF_A_TERM = """(SELECT e.polarity FROM _entries e
    WHERE e.snapshot = t.snapshot AND e.unit = t.unit AND e.n = t.n AND e.term = coalesce(t.headword, t.term)
) AS polarity"""


def upgrade() -> None:
    for table in ("tweets", "_frozen_metadata"):
        op.add_column(table, sa.Column("version_at", TIME))
        op.add_column(table, sa.Column("retweeted_account", TEXT))
    edited = sa.text("version_at IS NOT NULL OR first_version IS NOT NULL")
    op.create_index("tweets_edited", "tweets", ["id"], sqlite_where=edited, postgresql_where=edited)
    _find_forwarded_accounts()
    for table in ("sources", "_tombstones"):
        op.add_column(table, sa.Column("inherited", INT))
        op.execute(f"UPDATE {table} SET inherited = 1")
    op.add_column("_rejected_records", sa.Column("digest", BIG))
    _add_tables()
    _add_entries()
    _keep_earlier_answers()
    _store_origins()
    _freeze_recipes()
    _identify_models()
    _free_models_from_experiments()
    _finish_first_erasures()
    _widen_view("snapshot_tweets", " AS author_id", "m.origin")
    _widen_view("authors", "t.author_id, t.author", "t.account")
    _widen_view("vocabulary", "t.example", POLARITY_OF_A_TERM)
    _guard_origins()
    if not relations_2.is_sqlite():
        _extend_grants()
        statistics_3.stop_sampling()


def _run(statement: str, **parameters: Any) -> Any:
    return op.get_bind().execute(sa.text(statement), parameters)


def _spelt(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _key(name: str, *arguments: Any) -> sa.Column[Any]:
    return sa.Column(name, *arguments, primary_key=True, autoincrement=False)


def _part_of(name: str, parent: str, kind: Any = INT) -> sa.Column[Any]:
    return _key(name, kind, sa.ForeignKey(parent, ondelete="CASCADE"))


def _required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _snapshots() -> list[tuple[int, int, dict[str, Any]]]:
    """The id, the pass and the recipe of each."""
    rows = _run("SELECT id, pass, recipe FROM snapshots").all()
    return [(snapshot, filter_pass, json.loads(recipe)) for snapshot, filter_pass, recipe in rows]


def _find_forwarded_accounts() -> None:
    """A forward kept its sender's number without its kind. Only a channel's posts have ids to be forwarded by."""
    op.execute(
        """UPDATE tweets SET retweeted_account = 'channel' || retweeted_author_id
        WHERE platform = 'telegram' AND repost_of IS NOT NULL AND retweeted_author_id IS NOT NULL"""
    )
    op.execute(
        """UPDATE tweets SET retweeted_account = (
            SELECT min(sender.account) FROM tweets sender
            WHERE sender.account IN ('user' || tweets.retweeted_author_id, 'channel' || tweets.retweeted_author_id)
            AND sender.platform = 'telegram' AND sender.author = tweets.retweeted_author
        ) WHERE platform = 'telegram' AND repost_of IS NULL AND retweeted_author_id IS NOT NULL"""
    )


def _add_tables() -> None:
    op.create_table("_copy_keys", _key("first", INT), _required("keys", BYTES))
    op.create_table(
        "_label_sources",
        _part_of("labeller", "labellers.name", TEXT),
        _part_of("source", "sources.id"),
        _required("replaces", INT),
    )
    op.create_table(
        "_passed_over", _key("tweet", INT), _part_of("labeller", "labellers.name", TEXT), sqlite_with_rowid=False
    )
    op.create_table(
        "_recipe_inputs",
        _part_of("snapshot", "snapshots.id"),
        _key("source", INT),
        _key("labeller", TEXT),
        sa.Column("checksum", TEXT),
        _required("reading", TEXT),
    )
    op.create_table(
        "_recipe_labels",
        _part_of("snapshot", "snapshots.id"),
        _key("tweet", INT),
        _required("labeller", TEXT),
        _required("label", TEXT),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "_recipe_exclusions",
        _part_of("snapshot", "snapshots.id"),
        _key("digest", BIG),
        _required("rule", TEXT),
        sqlite_with_rowid=False,
    )


def _add_entries() -> None:
    """A stored vocabulary keeps its rows, and gets its entries when it is next read."""
    op.add_column("_vocabularies", sa.Column("stage", TEXT))
    op.add_column("_terms", sa.Column("headword", TEXT))
    op.create_table(
        "_entries",
        *(_key("snapshot", INT), _key("unit", TEXT), _key("n", INT), _key("term", TEXT)),
        *(_required(name, TEXT) for name in ("lemma", "pos", "label")),
        *(sa.Column(name, sa.Double()) for name in ("polarity", "low", "high")),
        *(_required(name, INT) for name in ("positive", "negative", "neutral", "a", "c")),
        *(_required(name, sa.Double()) for name in ("rf", "log_odds")),
        *(_required(name, INT) for name in ("authors", "content", "slang", "example")),
        sa.Column("neighbours", TEXT),
        sqlite_with_rowid=False,
    )


def _keep_earlier_answers() -> None:
    for table in ("annotations", "task_tweets"):
        op.add_column(table, sa.Column("version", TEXT, nullable=False, server_default=""))
        op.add_column(table, sa.Column("turn", BIG, nullable=False, server_default="0"))
    op.create_table(
        "_earlier_answers",
        _part_of("task", "tasks.name", TEXT),
        *(_key("tweet", INT), _key("number", INT), _required("person", TEXT), _required("fate", TEXT)),
        *(sa.Column(name, TEXT) for name in ("label", "note", "votes")),
        _required("ended_at", TIME),
    )


def _origin_of(name: str, kind: str) -> str:
    """Labels that a file brought under a name of their own counted as people's."""
    return "unknown" if name == "imported" else ORIGIN_OF_KIND[kind]


def _store_origins() -> None:
    op.add_column("labellers", sa.Column("origin", TEXT, nullable=False, server_default="unknown"))
    labellers = dict(_run("SELECT name, kind FROM labellers").all())
    for name, kind in labellers.items():
        _run("UPDATE labellers SET origin = :origin WHERE name = :name", origin=_origin_of(name, kind), name=name)
    for source, reading in _run("SELECT id, reading FROM sources WHERE reading IS NOT NULL").all():
        if (labeller := json.loads(reading).get("labels")) in labellers:
            _run("INSERT INTO _label_sources VALUES (:labeller, :source, 0)", labeller=labeller, source=source)

    op.add_column("_members", sa.Column("origin", TEXT, nullable=False, server_default="rule"))
    for snapshot, _, recipe in _snapshots():
        _store_members_origins(snapshot, recipe["labellers"])

    op.add_column("scores", sa.Column("against", TEXT, nullable=False, server_default="unknown"))
    for experiment, configuration in _run("SELECT id, configuration FROM experiments").all():
        _store_scores_origins(experiment, json.loads(configuration)["snapshots"])


def _store_members_origins(snapshot: int, labellers: list[dict[str, Any]]) -> None:
    """A member's label is the first labeller's that has the same today, or else the last labeller's."""
    origins = [_origin_of(labeller["name"], labeller["kind"]) for labeller in labellers]
    change = "UPDATE _members SET origin = :origin WHERE snapshot = :snapshot AND origin <> :origin"
    has_the_label = """EXISTS (SELECT 1 FROM labels
        WHERE labels.tweet = _members.tweet AND labels.labeller = :name AND labels.label = _members.label)"""
    _run(change, origin=origins[-1], snapshot=snapshot)
    for labeller, origin in reversed(list(zip(labellers[:-1], origins, strict=False))):
        _run(f"{change} AND {has_the_label}", origin=origin, snapshot=snapshot, name=labeller["name"])


def _store_scores_origins(experiment: int, hashes: dict[str, str]) -> None:
    """A score whose snapshot has been dropped stays one against labels of unknown origin."""
    origins_of_tested = """SELECT DISTINCT m.origin FROM predictions p
        JOIN snapshots s ON s.name = :name AND s.content_hash = :hash
        JOIN _members m ON m.snapshot = s.id AND m.tweet = p.tweet WHERE p.score = :score"""
    for score, test in _run("SELECT id, test FROM scores WHERE experiment = :id", id=experiment).all():
        names = [name for name in hashes if name in test.split(" + ") or name == test] or list(hashes)
        origins = {
            origin
            for name in names
            for origin in _run(origins_of_tested, name=name, hash=hashes[name], score=score).scalars()
        }
        if origins:
            _run("UPDATE scores SET against = :origins WHERE id = :id", origins=", ".join(sorted(origins)), id=score)


def _freeze_recipes() -> None:
    """Those of older snapshots were put together at each export. They are frozen as they would be today."""
    for snapshot, filter_pass, recipe in _snapshots():
        for source in _sources_of(recipe):
            reading = json.loads(source.reading or "{}")
            labeller = reading.pop("labels", "imported")
            _run(
                "INSERT INTO _recipe_inputs VALUES (:snapshot, :source, :labeller, :checksum, :reading)",
                snapshot=snapshot,
                source=source.id,
                labeller=labeller,
                checksum=source.checksum,
                reading=_spelt(reading),
            )
        _run(
            """INSERT INTO _recipe_exclusions SELECT :snapshot, t.digest, min(d.rule)
            FROM dropped_tweets d JOIN tweets t ON t.id = d.tweet
            WHERE d.pass = :filter_pass AND d.rule IN ('held_out', 'deleted') GROUP BY t.digest""",
            snapshot=snapshot,
            filter_pass=filter_pass,
        )
        for labeller in recipe["labellers"]:
            if labeller["kind"] in ("human", "model"):
                _freeze_labels(snapshot, filter_pass, labeller["name"], len(recipe["labellers"]) == 1)


def _sources_of(recipe: dict[str, Any]) -> list[Any]:
    sources = _run("SELECT id, name, checksum, reading FROM sources WHERE id <= :last", last=recipe["last_source"])
    earlier = list(sources.all())
    collected = _run("SELECT collection, source FROM _collection_sources").all()
    chosen = set(recipe.get("source_ids", ()))
    if "source_ids" not in recipe:  # senticorpus_1 kept only the names
        chosen = {source.id for source in earlier if source.name in recipe["sources"]}
        chosen |= {source for collection, source in collected if collection in recipe["collections"]}
    return [source for source in earlier if source.id in chosen or not chosen]


def _freeze_labels(snapshot: int, filter_pass: int, labeller: str, is_alone: bool) -> None:
    """Members have the label that was frozen, and tweets that a rule dropped the one that they have today."""
    is_new = "NOT EXISTS (SELECT 1 FROM _recipe_labels r WHERE r.snapshot = :snapshot AND r.tweet = {}.tweet)"
    is_theirs = "EXISTS (SELECT 1 FROM labels l WHERE l.tweet = m.tweet AND l.labeller = :name AND l.label = m.label)"
    _run(
        f"""INSERT INTO _recipe_labels SELECT :snapshot, m.tweet, :name, m.label FROM _members m
        WHERE m.snapshot = :snapshot AND {is_new.format("m")} AND {"TRUE" if is_alone else is_theirs}""",
        snapshot=snapshot,
        name=labeller,
    )
    _run(
        f"""INSERT INTO _recipe_labels SELECT :snapshot, l.tweet, :name, l.label
        FROM dropped_tweets d JOIN labels l ON l.tweet = d.tweet AND l.labeller = :name
        WHERE d.pass = :filter_pass AND d.rule <> 'held_out' AND {is_new.format("l")}""",
        snapshot=snapshot,
        name=labeller,
        filter_pass=filter_pass,
    )


def _identify_models() -> None:
    """A model is known by its content, and one that was loaded by the keys of its training texts."""
    op.add_column("_models", sa.Column("content_hash", TEXT, nullable=False, server_default=""))
    op.add_column("_models", sa.Column("training", BYTES))
    listed = "SELECT m.name, m.experiment, e.protocol FROM _models m JOIN experiments e ON e.id = m.experiment"
    for name, experiment, protocol in _run(listed).all():
        description, arrays = _run("SELECT description, arrays FROM _models WHERE name = :name", name=name).one()
        content = hashlib.sha256(description.encode() + arrays)
        for part in _run("SELECT content FROM _model_parts WHERE model = :name ORDER BY part", name=name).scalars():
            content.update(part)
        _run(
            "UPDATE _models SET content_hash = :content_hash, training = :training WHERE name = :name",
            content_hash=content.hexdigest(),
            training=_only_keys(arrays) if protocol == "loaded" else None,
            name=name,
        )
        _run(
            "UPDATE labellers SET settings = :new WHERE settings = :old",
            new=_spelt({"model": name, "content_hash": content.hexdigest()}),
            old=_spelt({"model": name, "experiment": experiment}),
        )


def _free_models_from_experiments() -> None:
    """A model has a date of its own, and one that is loaded from a file needs no experiment."""
    op.add_column("_models", sa.Column("created_at", TIME))
    op.execute("UPDATE _models SET created_at = (SELECT created_at FROM experiments WHERE id = _models.experiment)")
    if not relations_2.is_sqlite():
        op.alter_column("_models", "experiment", nullable=True)
        return
    # SQLite must make the table anew. In the legacy mode, an analyst's broken view does not stop that.
    op.execute("PRAGMA legacy_alter_table = ON")
    with op.batch_alter_table("_models") as table:
        table.alter_column("experiment", nullable=True)
    op.execute("PRAGMA legacy_alter_table = OFF")


def _finish_first_erasures() -> None:
    """senticorpus_1 kept a forgotten tweet's id, counts and predictions."""
    erased = "SELECT tweet FROM withdrawn_tweets WHERE reason = 'erased'"
    staying = ("id", "digest", "source", "platform")
    columns = [column["name"] for column in sa.inspect(op.get_bind()).get_columns("tweets")]
    blanks = ", ".join(f"{name} = NULL" for name in columns if name not in staying)
    op.execute(f"UPDATE tweets SET {blanks} WHERE id IN ({erased})")
    for table in ("labels", "_frozen_metadata", "predictions", "_recipe_labels"):
        op.execute(f"DELETE FROM {table} WHERE tweet IN ({erased})")


def _only_keys(arrays: bytes) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(arrays)) as whole, zipfile.ZipFile(packed, "w") as part:
        part.writestr("keys.npy", whole.read("keys.npy"))
    return packed.getvalue()


def _widen_view(name: str, last_column: str, new_column: str) -> None:
    query = relations_2.VIEWS[name].replace(last_column, f"{last_column}, {new_column}", 1)
    if relations_2.is_sqlite():
        op.execute(f"DROP VIEW {name}")
    # Replacing a view keeps its grants, and the analysts' views that are built on it.
    op.execute(f"CREATE {'' if relations_2.is_sqlite() else 'OR REPLACE '}VIEW {name} AS {query}")


def _guard_origins() -> None:
    guard = "CREATE TRIGGER members_no_update_of_origin BEFORE UPDATE OF origin ON _members"
    if relations_2.is_sqlite():
        op.execute(f"{guard} BEGIN SELECT RAISE(ROLLBACK, '{initial.FROZEN}'); END")
    else:
        op.execute(f"{guard} FOR EACH ROW EXECUTE FUNCTION members_no_update()")


def _extend_grants() -> None:
    """A role has the same rights on the new tables as it has on `tweets`."""
    granted = """SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
        FROM pg_class, aclexplode(relacl) WHERE oid = 'tweets'::regclass AND grantee <> relowner"""
    for privilege, role in _run(granted).all():
        op.execute(f"GRANT {privilege} ON {', '.join(NEW_TABLES)} TO {role}".replace(":", r"\:"))
