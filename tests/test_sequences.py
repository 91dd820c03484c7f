"""Random sequences of commands, checked against a small model and against a fresh database.

CORPUS_SEQUENCES=500 runs that many, unseeded.
"""

import io
import json
import os
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack, suppress
from itertools import combinations, count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from corpus import Corpus, CorpusError
from tests.support import world
from tests.support.postgres import database
from tests.support.tweets import id_of, rows, write_lines
from tests.support.world import FORMS, POSTS, ROWS, World, are_related

posts = st.sampled_from(POSTS)
some_rows = st.lists(st.tuples(posts, st.sampled_from(FORMS)), min_size=1, max_size=8, unique=True)
recipes = st.fixed_dictionaries(
    {"filters": st.sampled_from(["none", "paper", "default"]), "tagger": st.just("pymorphy")}
)
has_snapshots = precondition(lambda self: self.frozen)

MEMBERS = """SELECT m.text, t.tweet_id, m.label, m.split, m.clean_text, m.created_at
    FROM snapshot_tweets m JOIN tweets t ON t.id = m.tweet WHERE m.snapshot = '{}' AND m.text IS NOT NULL"""


def members(corpus, name):
    return {ROWS[text, tweet_id]: tuple(rest) for text, tweet_id, *rest in rows(corpus, MEMBERS.format(name))}


def never_wait(message):
    assert "Waiting" not in message


def outcome(corpus, name):
    """All that the same inputs and recipe must give again."""
    terms = corpus.vocab(name, top=None)[["label", "term", "a", "c", "rf"]].to_csv()
    scores = None
    with suppress(CorpusError):  # too few tweets
        result = corpus.experiments.run(name, folds=2)
        scores = result[["macro_f1", "train_size"]].to_csv()
        corpus.experiments.drop(result["experiment"][0])
    return corpus.snapshots.show(name).content_hash, members(corpus, name), terms, scores


class Commands(RuleBasedStateMachine):
    def __init__(self, new_database):
        super().__init__()
        self.stack, self.numbers = ExitStack(), count()
        self.folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        db = self.stack.enter_context(new_database(self.folder))
        self.corpus, self.other = (self.stack.enter_context(Corpus(db, workers=1, say=never_wait)) for _ in range(2))
        self.world, self.frozen, self.models, self.exports = World(), {}, {}, []
        self.cues = self.folder / "cues.tsv"
        self.cues.write_text(":)\tpositive\n:(\tnegative\n#ура\tpositive\n#увы\tnegative\n")

    def teardown(self):
        self.stack.close()

    def file(self, records):
        return write_lines(self.folder / f"{next(self.numbers)}.jsonl", records)

    def ids(self, corpus):
        return {
            ROWS[text, post]: row
            for row, text, post in rows(corpus, "SELECT id, text, tweet_id FROM tweets WHERE text IS NOT NULL")
        }

    def pick(self, data):
        return data.draw(st.sampled_from(sorted(self.frozen)))

    def shown(self, name):
        return {row: facts for row, facts in self.frozen[name].items() if row in self.world.shown}

    @initialize(forms=st.lists(st.sets(st.sampled_from(FORMS), max_size=3), min_size=len(POSTS), max_size=len(POSTS)))
    def start(self, forms):
        self.ingest([(0, "full"), *((post, form) for post in POSTS for form in sorted(forms[post]))], False, False)

    @rule(given=some_rows, is_late=st.booleans(), is_piped=st.booleans())
    def ingest(self, given, is_late, is_piped):
        path = self.file(world.record(*row, is_late) for row in given)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
            self.corpus.ingest("-" if is_piped else path)
        self.world.ingest(given, is_late)

    @rule(post=posts, event=st.sampled_from(["delete", "drop", "undrop"]))
    def notice(self, post, event):
        self.corpus.ingest(self.file([{"data": {event: {"tweet": {"id": str(id_of(post + 1))}}}}]))
        {"delete": self.world.deleted.add, "drop": self.world.dropped.add, "undrop": self.world.dropped.discard}[event](
            post
        )

    @rule(own=st.booleans())
    def label(self, own):
        plain = self.folder / "plain.tsv"
        plain.write_text(":)\tpositive\n:(\tnegative\n")
        self.corpus.label(cues=self.cues if own else plain)
        self.world.has_own_cues = own

    @precondition(lambda self: self.world.shown)
    @rule(data=st.data(), label=st.sampled_from(["positive", "negative", "skip"]))
    def annotate(self, data, label):
        row = data.draw(st.sampled_from(sorted(self.world.shown)))
        self.corpus.labellers.annotate("reader", {self.ids(self.corpus)[row]: label})
        self.world.annotated[row] = label

    @rule(recipe=recipes, labels=st.sampled_from([["distant"], ["distant"], ["reader", "distant"]]))
    def snapshot(self, recipe, labels):
        name, model = f"s{next(self.numbers)}", self.world
        given = {row: label for row, label in model.annotated.items() if row in model.shown}
        labels = labels if given else ["distant"]
        try:
            self.corpus.snapshots.create(name, labels=labels, **recipe)
        except CorpusError as error:
            assert "would be empty" in str(error)
            return
        self.frozen[name] = found = members(self.corpus, name)
        assert found.keys() <= model.shown
        for one, other in combinations(found, 2):  # 1: a family is on one side
            assert found[one][1] == found[other][1] or not are_related(one, other, model.shown)
        for row in found.keys() - (given.keys() if "reader" in labels else set()):  # 2: people's tweets are held out
            assert not any(are_related(row, theirs, model.shown) for theirs in given)
        with Corpus(self.folder / f"{name}.db", workers=1) as fresh:  # 4: only the inputs and the recipe count
            records = [world.record(*one) for one in sorted(model.records, reverse=True) if one[:2] in model.shown]
            fresh.ingest(self.file(records))
            fresh.label(cues=self.cues if model.has_own_cues else None)
            if given:
                fresh.labellers.annotate("reader", {self.ids(fresh)[row]: label for row, label in given.items()})
            fresh.snapshots.create(name, labels=labels, **recipe)
            assert outcome(fresh, name) == outcome(self.corpus, name)

    @rule(given=some_rows)
    def build_from_a_pipe(self, given):
        name, path = f"s{next(self.numbers)}", self.file(world.record(*row) for row in given)
        self.world.ingest(given)
        with pytest.MonkeyPatch.context() as patch, suppress(CorpusError):
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
            self.corpus.build("-", name, filters="none", held_out=False, tagger="pymorphy", experiment=False)
            self.frozen[name] = members(self.corpus, name)
        assert self.frozen.get(name, {}).keys() == set(given) & self.world.shown

    @has_snapshots
    @rule(data=st.data(), min_count=st.sampled_from([None, 1, 5]))
    def vocab(self, data, min_count):
        self.corpus.vocab(self.pick(data), min_count=min_count)

    @has_snapshots
    @rule(data=st.data())
    def experiment(self, data):
        train, test, name = self.pick(data), self.pick(data), f"m{next(self.numbers)}"
        ours, theirs = self.shown(train), self.shown(test)
        if train == test:
            ours, theirs = ({row for row in ours if ours[row][1] == split} for split in ("train", "test"))
        apart = {row for row in ours if not any(are_related(row, other, {*ours, *theirs}) for other in theirs)}
        with suppress(CorpusError):  # too few tweets
            assert self.corpus.experiments.run(train, test, keep=name)["train_size"][0] <= len(apart)
            self.models[name] = apart

    @has_snapshots
    @rule(data=st.data(), adds_a_file=st.booleans())
    def export(self, data, adds_a_file):
        name, folder = self.pick(data), self.folder / "export"
        if own := adds_a_file and folder.exists() and folder / "train.csv":
            own.write_text("mine")
        with suppress(CorpusError):
            self.corpus.export(name, folder, overwrite=True)
        if own:  # 5: only what an export wrote is replaced
            assert own.read_text() == "mine"
            own.unlink()

    @has_snapshots
    @rule(data=st.data(), prunes=st.booleans())
    def drop(self, data, prunes):
        self.corpus.snapshots.drop(name := self.pick(data))
        del self.frozen[name]
        if prunes:
            self.corpus.prune()

    @rule(post=posts)
    def forget(self, post):
        matches = self.world.forget(post)
        with suppress(*[CorpusError] * (not matches)):
            self.corpus.forget(id_of(post + 1))
            assert matches

    @invariant()
    def only_what_was_named_is_gone(self):  # 5
        assert self.ids(self.corpus).keys() == self.world.stored
        assert set(self.corpus.snapshots.list()["name"]) == self.frozen.keys()
        kept = set(self.corpus.experiments.list()["models"])
        assert kept >= {name for name, trained in self.models.items() if trained <= self.world.stored}

    @invariant()
    def snapshots_read_as_frozen_while_another_command_writes(self):  # 3 and 6
        with self.other._store.writing():
            for name in sorted(self.frozen)[-2:]:
                self.check_reading(name, self.shown(name))

    def check_reading(self, name, expected):
        corpus = self.corpus
        assert members(corpus, name) == expected
        assert corpus.snapshots.verify(name)["intact"][0]
        assert corpus.snapshots.show(name).classes["all"].sum() == len(expected)
        if not expected:
            return
        counts = Counter(post for post, _ in expected)
        terms = corpus.vocab(name, top=None)
        sizes = {post: terms[terms["term"] == world.word(post)]["a"].sum() for post in POSTS}
        assert sizes == {post: counts[post] if counts[post] > 1 else 0 for post in POSTS}
        dates = Counter(facts[3] for facts in expected.values())
        lines = corpus.analysis.concordance(name, "время", limit=None)
        assert Counter(date if isinstance(date, str) else None for date in lines["created_at"]) == dates
        corpus.export(name, folder := self.folder / "check", metadata=True)
        exported = [
            (json.loads(line), path.stem) for path in folder.glob("*.jsonl") for line in path.read_text().splitlines()
        ]
        shutil.rmtree(folder)
        assert Counter((one["label"], split, one["text"], one["created_at"]) for one, split in exported) == Counter(
            expected.values()
        )


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_the_six_properties_hold_in_any_order_of_commands(kind, request):
    long_run = int(os.environ.get("CORPUS_SEQUENCES", 0))
    run_state_machine_as_test(
        lambda: Commands(lambda folder: database(kind, request, folder)),
        settings=settings(
            max_examples=long_run or 8,
            stateful_step_count=25,
            derandomize=not long_run,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
