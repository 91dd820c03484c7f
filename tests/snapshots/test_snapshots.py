import pytest

from corpus import Corpus, CorpusError
from tests.support.tweets import NEWS_ACCOUNTS, SAMPLE, filler, many, rows, run_sql, status, value

VOCABULARY = "SELECT unit, n, term, label, a, c, rf, log_odds, authors FROM vocabulary"


def test_the_same_content_in_any_order_and_database(postgres_db, lines):
    files = [SAMPLE, lines(*many(90)), lines(*many(90, 45)[::-1], {"text": f"{filler(3)} отлично :)"})]
    results = []
    for db, order in (("first.db", files), (postgres_db, files[::-1])):
        with Corpus(db) as corpus:
            built = corpus.build(order, "all", news_accounts=NEWS_ACCOUNTS)
            results.append(
                (built.content_hash, set(rows(corpus, VOCABULARY)), built.scores["macro_f1"][0], built.terms.to_csv())
            )
    assert results[0] == results[1]


def test_the_hash_is_fixed_for_good(lite, lines):
    """Stored digests, keys and hashes must not change between releases."""
    lite.ingest(lines(*many(6)))
    snapshot = lite.snapshots.create("six")
    assert snapshot.content_hash == "a93b45b02ad02fa17a093cd31e84c55a50a0f2efbb578395cb05324520d133b1"


def test_building_again_changes_nothing_and_other_content_is_refused(corpus, lines):
    path = lines(*many(60))
    first = corpus.build(path, "one")
    before = corpus.info()
    again = corpus.build(path, "one")
    assert (first.changed, again.changed, again.content_hash) == (True, False, first.content_hash)
    assert corpus.info().equals(before)
    with pytest.raises(CorpusError, match="other content"):
        corpus.build([path, lines(*many(3, 100))], "one")
    assert value(corpus, "SELECT count(*) FROM passes") == 1


def test_a_build_takes_only_its_own_files_as_they_are_now(lite, lines):
    path = lines(*many(30))
    lite.build(path, "before", experiment=False)
    lines(*many(6, 27)).replace(path)
    assert lite.build(path, "after", experiment=False).classes["all"].sum() == 4


def test_a_build_warns_where_a_class_has_its_own_source(lite, lines):
    news = [status(number, filler(number), "news") for number in range(100, 130)]
    [warning] = lite.build([lines(*many(90)), lines(*news)], "apart", news_accounts=["news"], experiment=False).warnings
    assert "inflated: the neutral class comes from other sources than" in warning
    more_news = [record | {"text": f"ещё {record['text']}"} for record in news]
    assert lite.build(lines(*many(90, 200), *more_news), "mixed", experiment=False).warnings == []


def test_splits_stay_put_and_only_new_members_are_tagged(corpus, lines):
    corpus.ingest(lines(*many(150)))
    corpus.snapshots.create("old")
    assert value(corpus, "SELECT count(DISTINCT tweet) FROM tweet_tokens") == 100
    corpus.ingest(lines(*many(30, 150)))
    corpus.snapshots.create("new")
    assert value(corpus, "SELECT count(*) FROM (SELECT DISTINCT tweet, split FROM snapshot_tweets) AS pairs") == 120
    assert corpus.tag()[["selected", "newly_tagged"]].to_numpy().tolist() == [[180, 60]]
    assert corpus.snapshots.diff("old", "new").groupby("change")["tweets"].sum().to_dict() == {
        "added": 20,
        "unchanged": 100,
    }


def test_a_diff_counts_the_members_that_were_forgotten_in_between(lite, lines):
    lite.ingest(lines(*many(30)))
    lite.snapshots.create("old", tagger="pymorphy")
    lite.forget(value(lite, "SELECT min(tweet_id) FROM snapshot_tweets JOIN tweets ON id = tweet"))
    lite.snapshots.create("new", tagger="pymorphy")
    changes = lite.snapshots.diff("old", "new").groupby("change")["tweets"].sum()
    assert changes.to_dict() == {"unchanged": 19, "withdrawn": 1}


def test_imported_labels_are_unfiltered_and_only_classes_enter(corpus, lines):
    labels = {"да)": "neg", "да": "pos", "привет": "speech"}
    corpus.ingest(lines(*({"text": text, "label": label} for text, label in labels.items())))
    corpus.snapshots.create("people", labels="imported")
    assert rows(corpus, "SELECT text, clean_text, label FROM snapshot_tweets ORDER BY tweet") == [
        ("да)", "да", "negative"),
        ("да", "да", "positive"),
    ]
    assert value(corpus, "SELECT count(DISTINCT split) FROM snapshot_tweets") == 1


def test_relabelling_and_retagging_leave_a_snapshot_as_it_was(corpus, lines, tmp_path):
    corpus.ingest(lines(*many(9)))
    corpus.snapshots.create("old")
    frozen = (
        "SELECT * FROM snapshot_tweets WHERE snapshot = 'old'",
        "SELECT * FROM snapshot_tokens WHERE snapshot = 'old'",
    )
    before = [set(rows(corpus, query)) for query in frozen]
    (tmp_path / "cues.tsv").write_text("отлично\tnegative\n")
    corpus.label(cues="cues.tsv")
    corpus.snapshots.create("new")
    assert [set(rows(corpus, query)) for query in frozen] == before
    assert corpus.snapshots.list()["tagger"].tolist() == ["context", "context#2"]
    with_the_cue = "SELECT count(*) FROM snapshot_tweets WHERE snapshot = 'new' AND clean_text LIKE '%отлично%'"
    assert value(corpus, with_the_cue) == 0


def test_a_condition_sees_labels_that_are_up_to_date(lite, lines):
    lite.ingest(lines(*many(9)))
    where = "id IN (SELECT tweet FROM labels WHERE evidence = ':(')"
    assert lite.snapshots.create("sad", where=where).classes["all"].tolist() == [3]


def test_a_condition_selects_and_a_bad_one_is_refused(corpus, lines):
    corpus.ingest(lines(*many(30)))
    where = "created_at >= '2020-01-01' AND author LIKE 'user1%' AND text LIKE '%:)' -- a comment"
    assert corpus.snapshots.create("some", where=where).classes["all"].tolist() == [3]
    for condition in ("nothing = 1", "1 = 1); DELETE FROM labels; --"):
        with pytest.raises(CorpusError, match="condition"):
            corpus.snapshots.create("bad", where=condition)
    with pytest.raises(CorpusError, match="would be empty"):
        corpus.snapshots.create("none", where="id < 0")


def test_the_database_itself_refuses_changes(corpus, db, lines):
    corpus.ingest(lines(*many(6)))
    corpus.snapshots.create("frozen")
    on_postgres = "://" in db
    attacks = [
        "UPDATE _members SET label = 'neutral'",
        "UPDATE _members SET origin = 'people'",
        "DELETE FROM _members",
        "INSERT INTO _members VALUES (1, 3, 'neutral', 'test', 0, NULL, NULL, 'rule')",
        "UPDATE snapshots SET content_hash = ''",
        "UPDATE tweets SET text = 'иное'",
        "DELETE FROM tweets",
        "UPDATE _tagged_tweets SET clean_text = ''",
        "DELETE FROM _tagged_tweets",
    ]
    if on_postgres:
        attacks += ["TRUNCATE _members", "TRUNCATE snapshots CASCADE", "TRUNCATE tweets"]
    else:
        attacks += ["DELETE FROM _occurrences", "UPDATE _occurrences SET tweet = tweet + 100"]
        attacks += [
            f"REPLACE INTO {table} SELECT * FROM {table}"
            for table in ("_members", "snapshots", "tweets", "_tagged_tweets")
        ]
    for attack in attacks:
        with pytest.raises(CorpusError, match="immutable"):
            run_sql(db, attack)
    assert corpus.snapshots.verify("frozen")["intact"][0]
    run_sql(db, "DROP TRIGGER tweets_no_update ON tweets" if on_postgres else "DROP TRIGGER tweets_no_update")
    run_sql(db, "UPDATE tweets SET text = 'иное' WHERE id = 1")
    assert corpus.snapshots.verify("frozen")[["intact", "altered"]].to_numpy().tolist() == [[False, 1]]


def test_drop_takes_the_whole_and_frees_the_name(corpus, lines):
    corpus.build(lines(*many(30)), "gone", experiment=False)
    corpus.snapshots.drop("gone")
    for table, left in {"_members": 0, "_terms": 0, "_vocabularies": 0, "tweets": 30}.items():
        assert value(corpus, f"SELECT count(*) FROM {table}") == left
    assert corpus.snapshots.create("gone", where="id < 3").classes["all"].sum() == 2


def test_the_demos_posts_stay_out_of_a_real_corpus(lite, lines):
    lite.demo()
    assert lite.snapshots.create("alone").classes["all"].sum() == 320
    lite.ingest(lines(*many(6)))
    assert lite.snapshots.create("real").classes["all"].sum() == 4
    assert not lite.demo().changed
