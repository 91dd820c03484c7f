"""Tokens are stored by tweet, and found by lemma through an index. Both ways must give the same."""

import re
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from corpus import Corpus, CorpusError
from corpus.store.token_index import PairIndex
from corpus.text.scanner import Scanner
from tests.support.tweets import id_of, many, rows, run_sql, status, value, write_lines

RARE = status(9000, "Жирафы и жирафы гуляли по Костроме весь вечер напролёт :)")
PAIRS = "SELECT DISTINCT value, tweet FROM _tagged_tweets, json_each(tokens) ORDER BY 1, 2"


def build(corpus, files, name="all", tagger="pymorphy", **options):
    return corpus.build(files, name, tagger=tagger, experiment=False, **options)


def stop_a_build(lite, lines, monkeypatch):
    """Interrupts a build after its tokens are stored, and before they are indexed."""

    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(PairIndex, "_add", stop)
        build(lite, lines(*many(30), RARE), tagger="context")


def giraffes(corpus):
    return rows(corpus, "SELECT position, form FROM tweet_tokens WHERE lemma = 'жираф' ORDER BY position")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Enough for the planner to have statistics, and for inserts to go without their trigger."""
    folder = tmp_path_factory.mktemp("large")
    with Corpus(folder / "corpus.db", workers=1) as corpus:
        build(corpus, write_lines(folder / "tweets.jsonl", many(4500)))
    return folder / "corpus.db"


def test_a_lemma_finds_each_of_its_tokens_until_it_is_forgotten(corpus, lines):
    build(corpus, lines(*many(30), RARE))
    assert giraffes(corpus) == [(0, "Жирафы"), (2, "жирафы")]
    assert len(corpus.analysis.concordance("all", "lemma=жираф")) == 2
    corpus.forget(id_of(9000))
    assert value(corpus, "SELECT count(*) FROM _analyses WHERE lemma = 'жираф'") == 0
    assert value(corpus, "SELECT count(*) FROM snapshot_tokens WHERE lemma = 'отлично'") == 10


def test_a_copy_finds_the_same_either_way(lite, lines, postgres_db):
    build(lite, lines(*many(30), RARE))
    lite.copy(postgres_db)
    with Corpus(postgres_db) as there:
        assert giraffes(there) == giraffes(lite) != []
        there.copy("back.db")
    assert run_sql("back.db", "SELECT * FROM _occurrences") == run_sql("corpus.db", PAIRS)


def test_pruning_one_tagger_leaves_the_index_of_the_other(lite, lines):
    build(lite, lines(*many(30), RARE))
    lite.snapshots.create("gone", tagger="context")
    lite.snapshots.drop("gone")
    assert lite.prune()["tagged_tweets"][0] == 21
    assert run_sql("corpus.db", "SELECT * FROM _occurrences") == run_sql("corpus.db", PAIRS)
    assert len(giraffes(lite)) == 2


@pytest.mark.parametrize("afterwards", [lambda corpus: corpus.tag(), lambda corpus: corpus.forget(id_of(9000))])
def test_the_next_writer_mends_what_a_stopped_load_left(lite, lines, monkeypatch, afterwards):
    stop_a_build(lite, lines, monkeypatch)
    assert run_sql("corpus.db", "SELECT * FROM _occurrences") == []
    afterwards(lite)
    assert run_sql("corpus.db", "SELECT * FROM _occurrences") == run_sql("corpus.db", PAIRS)
    assert value(lite, "SELECT count(*) FROM tweet_tokens WHERE tagger = 'context' AND lemma = 'отлично'") == 10


def test_pruning_completes_the_index_before_it_asks_which_analyses_are_in_use(lite, lines, monkeypatch):
    stop_a_build(lite, lines, monkeypatch)
    run_sql("corpus.db", "UPDATE taggers SET requested = 1")
    lite.prune()
    assert run_sql("corpus.db", "SELECT * FROM _occurrences") == run_sql("corpus.db", PAIRS) != []


@pytest.mark.parametrize("words", ["1", "pos = 'ADJ' AND kind = 'word'", "form = 'кот'", "lemma = 'кот'"])
@pytest.mark.parametrize(
    "tweets",
    [
        "tweet_tokens WHERE 1",
        "snapshot_tokens WHERE snapshot = 'all' AND label = 'negative'",
        "tweet_tokens JOIN tweets t ON t.id = tweet WHERE t.lang = 'ru'",
    ],
)
def test_sqlite_never_tries_every_word_on_every_tweet(large, tweets, words):
    with closing(sqlite3.connect(large)) as plain:
        plan = plain.execute(f"EXPLAIN QUERY PLAN SELECT count(*) FROM {tweets} AND {words}").fetchall()
    order = "".join(re.findall(r"(?:SCAN|SEARCH) ([agkmot])\b", " ".join(step[3] for step in plan)))
    assert re.match("ao" if "lemma" in words else "a?o|[gmt]+k", order), plan


def test_bulk_inserts_leave_their_guards_in_place(large):
    for table in ("tweets", "_tagged_tweets", "_members"):
        with pytest.raises(CorpusError, match="immutable"):
            run_sql(large, f"REPLACE INTO {table} SELECT * FROM {table} LIMIT 1")


def test_a_build_scans_each_text_once(lite, lines, monkeypatch):
    scanned = []
    scan = Scanner.scan
    monkeypatch.setattr(Scanner, "scan", lambda scanner, texts: scanned.append(scan(scanner, texts)) or scanned[-1])
    monkeypatch.setattr("corpus.store.tweets._FIRST_PACKED", 10)
    monkeypatch.setattr("corpus.store.tweets._MOST_PACKED", 10)
    build(lite, lines(*many(90)))
    texts = [text for batch in scanned for text in batch.texts.to_pylist()]
    assert sorted(texts) == sorted(tweet["text"] for tweet in many(90))


def test_tweets_labelled_earlier_and_now_are_frozen_alike(corpus, lines, tmp_path):
    def frozen(database):
        query = """SELECT m.text, m.clean_text, k.position, k.form, k.lemma FROM snapshot_tweets m
            JOIN snapshot_tokens k ON k.tweet = m.tweet AND k.snapshot = m.snapshot WHERE m.snapshot = 'all'"""
        return sorted(rows(database, query))

    first = lines(*many(30))
    second = lines(*many(30, 30), status(99, f"@kot {RARE['text']} и (ещё) раз"))
    build(corpus, first, "early", where="id < 9")
    built = build(corpus, [first, second], where="id <> 40")
    with Corpus(Path(tmp_path, "fresh.db"), workers=1) as fresh:
        assert build(fresh, [first, second], where="id <> 40").content_hash == built.content_hash
        assert frozen(fresh) == frozen(corpus)
        assert value(fresh, "SELECT count(*) FROM _tagged_tweets") == built.classes["all"].sum() == 40


def test_tags_are_the_same_however_many_transactions_store_them(corpus, lines, tmp_path, monkeypatch):
    query = "SELECT tweet, position, form, lemma, pos FROM tweet_tokens ORDER BY 1, 2"
    file = lines(*many(90), RARE)
    with Corpus(tmp_path / "at once.db", workers=1) as at_once:
        build(at_once, file)
        expected = rows(at_once, query)
        analyses = value(at_once, "SELECT count(*) FROM _analyses")
    monkeypatch.setattr("corpus.store.tweets._FIRST_PACKED", 10)
    monkeypatch.setattr("corpus.store.tweets._MOST_PACKED", 10)
    monkeypatch.setattr("corpus.tagging.writer._BYTES_PER_TRANSACTION", 10_000)
    monkeypatch.setattr("corpus.tagging.writer._SPANS_PER_TASK", 70)
    build(corpus, file)
    assert rows(corpus, query) == expected
    assert value(corpus, "SELECT count(*) FROM _analyses") == analyses
    assert giraffes(corpus) == [(0, "Жирафы"), (2, "жирафы")]


def test_a_stop_while_the_index_is_written_shows_no_tweet_in_part(lite, lines, monkeypatch):
    add = PairIndex._add
    calls = count()

    def add_once(index, pairs):
        if next(calls):
            raise KeyboardInterrupt
        add(index, pairs)

    monkeypatch.setattr("corpus.store.token_index._PAIRS_PER_INSERT", 50)
    monkeypatch.setattr(PairIndex, "_add", add_once)
    with pytest.raises(KeyboardInterrupt):
        build(lite, lines(*many(30)))
    assert value(lite, "SELECT count(*) FROM tweet_tokens") == 0


def test_the_longest_posts_are_found_by_lemma_and_by_tweet(corpus, lines):
    build(corpus, lines(*many(3), status(9, f"{'да ну ' * 15_000}жирафы :)")))
    assert giraffes(corpus) == [(30_000, "жирафы")]
    assert value(corpus, "SELECT count(*) FROM snapshot_tokens WHERE tweet = 4") == 30_002


def test_postgres_goes_from_a_lemma_through_the_token_index(postgres_db, lines):
    with Corpus(postgres_db, workers=1) as corpus:
        corpus.build(lines(*many(15_000)), "all", tagger="pymorphy", experiment=False)
        plan = corpus.sql("EXPLAIN SELECT count(*) FROM tweet_tokens WHERE lemma = 'кот'").iloc[:, 0]
    assert plan.str.contains("Index Scan on _occurrences ").any(), "\n".join(plan)
