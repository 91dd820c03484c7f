"""Every table, for the store's queries. Those whose names begin with _ stand behind the public views."""

from typing import Any

from sqlalchemy import BigInteger, Column, Double, ForeignKey, Integer, LargeBinary, Table, Text, func

from corpus.store import mapped_tables
from corpus.store.columns import ExactMoment, IdList, JsonText, Moment

metadata = mapped_tables.Tweet.metadata

sources = metadata.tables["sources"]
tweets = metadata.tables["tweets"]
withdrawn = metadata.tables["withdrawn_tweets"]
gaps = metadata.tables["gaps"]
labellers = metadata.tables["labellers"]
labels = metadata.tables["labels"]
taggers = metadata.tables["taggers"]
passes = metadata.tables["passes"]
funnels = metadata.tables["funnels"]
dropped = metadata.tables["dropped_tweets"]
snapshots = metadata.tables["snapshots"]
experiments = metadata.tables["experiments"]
scores = metadata.tables["scores"]
class_scores = metadata.tables["class_scores"]
predictions = metadata.tables["predictions"]
tasks = metadata.tables["tasks"]
task_tweets = metadata.tables["task_tweets"]
annotations = metadata.tables["annotations"]

# What a later source can change of a tweet, and a snapshot therefore freezes.
METADATA = tuple(
    name
    for name in tweets.c.keys()  # noqa: SIM118
    if name not in ("id", "tweet_id", "text", "digest", "source", "platform", "post_id")
)


def _table(name: str, *columns: Column[Any], clustered: bool = False) -> Table:
    return Table(name, metadata, *columns, sqlite_with_rowid=not clustered)


def _key(name: str, kind: Any = Integer) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _part_of(name: str, parent: str) -> Column[int]:
    """A key that refers to a parent's row, and is deleted with it."""
    return Column(name, Integer, ForeignKey(f"{parent}.id", ondelete="CASCADE"), primary_key=True)


def _required(name: str, *arguments: Any, **options: Any) -> Column[Any]:
    return Column(name, *arguments, nullable=False, **options)


secrets = _table("_secrets", _key("name", Text), _required("value", Text))
# How far each pass over the tweets has come.
progress = _table("_progress", _key("name", Text), _required("through", Integer), Column("state", Text))
collection_sources = _table("_collection_sources", _key("collection", Text), _part_of("source", "sources"))
# A tweet met again in another source than its first.
repeats = _table("_repeats", _key("tweet"), _key("source"), clustered=True)
rejects = _table(
    "_rejected_records",
    _key("id"),
    _required("source", Integer, ForeignKey("sources.id"), index=True),
    _required("line", BigInteger),
    _required("reason", Text),
    Column("raw", Text),
    Column("digest", BigInteger),  # of a tweet that a ban refused
)
# The latest word on a post or an author, for each reason. One that is lifted stays, to outrank earlier ones.
notices = _table(
    "_notices",
    _key("subject", Text),
    _key("kind", Text),
    _key("platform", Text),
    _key("reason", Text),
    Column("tweet_id", BigInteger),
    _required("active", Integer),
    Column("event_at", ExactMoment),
    clustered=True,
)
# Hashes that keep a tweet from being ingested. `ban` is the mark of the id or author that the user named.
# An inherited one was left by senticorpus_2 or earlier.
tombstones = _table(
    "_tombstones", _key("mark", BigInteger), _key("ban", BigInteger), Column("inherited", Integer), clustered=True
)

# The files that gave a labeller its labels, and whether one replaced what another had given.
label_sources = _table(
    "_label_sources",
    Column("labeller", Text, ForeignKey("labellers.name", ondelete="CASCADE"), primary_key=True),
    _part_of("source", "sources"),
    _required("replaces", Integer),
)
# The tweets that a function or an LLM has seen and given no label.
passed_over = _table(
    "_passed_over",
    _key("tweet"),
    Column("labeller", Text, ForeignKey("labellers.name", ondelete="CASCADE"), primary_key=True),
    clustered=True,
)
cursors = _table("_cursors", _part_of("source", "sources"), _required("state", Text))
entities = _table(
    "_entities", _key("tweet"), _key("kind", Text), _key("value", Text), Column("domain", Text), clustered=True
)
# The duplicate keys of the tweets from `first` on, packed. They are computed when they are first needed.
copy_keys = _table("_copy_keys", _key("first"), _required("keys", LargeBinary))
analyses = _table(
    "_analyses",
    _key("id"),
    _required("tagger", Integer),
    _required("form", Text),
    _required("kind", Text),
    _required("lemma", Text, index=True),
    _required("pos", Text),
    _required("feats", Text),
    _required("digest", BigInteger),
    Column("folded_form", Text),  # NULL where folding changes nothing
    Column("folded_lemma", Text),
)
# `tokens` are `length` ids of analyses.
# A clean text that is a piece of the tweet's is stored as a start and a length.
tagged = _table(
    "_tagged_tweets",
    _key("tweet"),
    _key("tagger"),
    Column("clean_text", Text),
    Column("clean_start", Integer),
    Column("clean_length", Integer),
    _required("length", Integer),
    _required("tokens", IdList),
    clustered=True,
)
CLEAN_TEXT = func.coalesce(
    tagged.c.clean_text, func.substr(tweets.c.text, tagged.c.clean_start, tagged.c.clean_length), type_=Text
)
members = _table(
    "_members",
    _key("snapshot"),
    _key("tweet"),
    _required("label", Text),
    _required("split", Text),
    _required("duplicate_key", BigInteger),
    Column("author", Text),  # where the tweet lacks them, and other tweets of the selection tell
    Column("author_id", BigInteger),
    _required("origin", Text, server_default="rule"),
    clustered=True,
)
# The rest of a snapshot's recipe: its files as they were read, the labels that no file holds, and the tweets that
# were left out for what the files cannot tell.
recipe_inputs = _table(
    "_recipe_inputs",
    _part_of("snapshot", "snapshots"),
    _key("source"),
    _key("labeller", Text),
    Column("checksum", Text),
    _required("reading", JsonText),
)
recipe_labels = _table(
    "_recipe_labels",
    _part_of("snapshot", "snapshots"),
    _key("tweet"),
    _required("labeller", Text),
    _required("label", Text),
    clustered=True,
)
recipe_exclusions = _table(
    "_recipe_exclusions",
    _part_of("snapshot", "snapshots"),
    _key("digest", BigInteger),
    _required("rule", Text),
    clustered=True,
)
# What a snapshot knew of a member before a later source changed it. Most members have no row.
frozen = _table(
    "_frozen_metadata",
    _key("tweet"),
    _part_of("snapshot", "snapshots"),
    *(Column(name, tweets.c[name].type) for name in METADATA),
)
# `min_count` is NULL while emptied terms wait to be counted again, and `stage` until there are entries.
vocabularies = _table(
    "_vocabularies", _part_of("snapshot", "snapshots"), Column("min_count", Integer), Column("stage", Text)
)
terms = _table(
    "_terms",
    *(_key("snapshot"), _key("unit", Text), _key("n"), _key("term", Text), _key("weight")),
    Column("authors", Integer),
    _required("example", Integer),
    Column("headword", Text),  # the entry's term, if that is another
    clustered=True,
)
entries = _table(
    "_entries",
    *(_key("snapshot"), _key("unit", Text), _key("n"), _key("term", Text)),
    *(_required(name, Text) for name in ("lemma", "pos", "label")),
    *(Column(name, Double) for name in ("polarity", "low", "high")),
    *(_required(name, Integer) for name in ("positive", "negative", "neutral", "a", "c")),
    *(_required(name, Double) for name in ("rf", "log_odds")),
    *(_required(name, Integer) for name in ("authors", "content", "slang", "example")),
    Column("neighbours", Text),
    clustered=True,
)
# Most terms share their class and counts, and so their weights, with thousands of others.
term_weights = _table(
    "_term_weights",
    *(_key("snapshot"), _key("id"), _required("label", Text)),
    *(_required("a", Integer), _required("c", Integer), _required("rf", Double), _required("log_odds", Double)),
    clustered=True,
)
lexicons = _table("_lexicons", _key("id"), _required("name", Text, unique=True), _required("content_hash", Text))
lexicon_terms = _table(
    "_lexicon_terms", _part_of("lexicon", "_lexicons"), _key("term", Text), _required("weight", Double)
)
vector_sets = _table(
    "_vector_sets",
    _key("id"),
    _required("name", Text, unique=True),
    _required("content_hash", Text),
    _required("settings", JsonText),
)
word_vectors = _table(
    "_word_vectors", _part_of("vector_set", "_vector_sets"), _key("word", Text), _required("vector", LargeBinary)
)
# The tweets that an experiment trained on, as little-endian int32.
training_sets = _table("_training_sets", _part_of("experiment", "experiments"), _required("tweets", LargeBinary))
top_features = _table(
    "_top_features",
    _part_of("score", "scores"),
    _key("label", Text),
    _key("rank"),
    _required("block", Text),
    _required("feature", Text),
    _required("weight", Double),
)
# Plain arrays and JSON, never a pickle: loading someone's model must not run their code.
models = _table(
    "_models",
    _key("name", Text),
    Column("experiment", Integer, ForeignKey("experiments.id", ondelete="CASCADE")),  # none if it came from a file
    _required("description", Text),
    _required("arrays", LargeBinary),
    _required("content_hash", Text, server_default=""),
    Column("training", LargeBinary),  # of a model that was loaded: hashes of what it trained on
    Column("created_at", Moment),
)
# An encoder's files, zipped and cut into pieces.
model_parts = _table(
    "_model_parts",
    Column("model", Text, ForeignKey("_models.name", ondelete="CASCADE"), primary_key=True),
    _key("part"),
    _required("content", LargeBinary),
)
# `link` is the SHA-256 of the secret in a person's link, so reading the database gives no one a link.
# Answers and rulings that stand no more. A ruling has `votes`, which is a hash of the answers that it was given on.
earlier_answers = _table(
    "_earlier_answers",
    Column("task", Text, ForeignKey("tasks.name", ondelete="CASCADE"), primary_key=True),
    *(_key("tweet"), _key("number"), _required("person", Text), _required("fate", Text)),
    *(Column(name, Text) for name in ("label", "note", "votes")),
    Column("ended_at", Moment, nullable=False),
)
task_people = _table(
    "_task_people",
    Column("task", Text, ForeignKey("tasks.name", ondelete="CASCADE"), primary_key=True),
    _key("name", Text),
    _required("role", Text),
    Column("link", Text),
)
