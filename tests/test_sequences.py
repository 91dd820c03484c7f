"""Random sequences of commands, checked against a small model and against a fresh database.

CORPUS_SEQUENCES=500 runs that many, unseeded.
"""

import io
import json
import os
import shutil
import sys
import tempfile
import tomllib
from collections import Counter
from contextlib import ExitStack, suppress
from itertools import combinations, count, product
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
from tests.support import elsewhere, world
from tests.support.postgres import database
from tests.support.tweets import id_of, rows, write_lines
from tests.support.world import FORMS, POSTS, World, are_related, row_of

posts = st.sampled_from(POSTS)
rows_elsewhere = st.sampled_from(sorted(elsewhere.ROWS.values()))
some_rows = st.lists(st.tuples(posts, st.sampled_from(FORMS)) | rows_elsewhere, min_size=1, max_size=10, unique=True)
recipes = st.fixed_dictionaries(
    {"filters": st.sampled_from(["none", "paper", "default"]), "tagger": st.just("pymorphy")}
)
has_snapshots = precondition(lambda self: self.frozen)

MEMBERS = """SELECT m.text, t.tweet_id, t.account, m.label, m.split, m.clean_text, m.created_at
    FROM snapshot_tweets m JOIN tweets t ON t.id = m.tweet WHERE m.snapshot = '{}' AND m.text IS NOT NULL"""


def members(corpus, name):
    return {row_of(*row[:3]): tuple(row[3:]) for row in rows(corpus, MEMBERS.format(name))}


def never_wait(message):
    assert "Waiting" not in message


def outcome(corpus, name):
    """All that the same inputs and recipe must give again."""
    terms = corpus.vocab(name, rank="rf", top=None)[["label", "term", "a", "c", "rf", "polarity"]].to_csv()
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
        self.world, self.frozen, self.models = World(), {}, {}
        self.files, self.made, self.recipes = [], {}, {}
        self.cues = self.folder / "cues.tsv"
        self.cues.write_text(":)\tpositive\n:(\tnegative\n#ура\tpositive\n#увы\tnegative\n")

    def teardown(self):
        self.stack.close()

    def file(self, records):
        return write_lines(self.folder / f"{next(self.numbers)}.jsonl", records)

    def ids(self, corpus):
        query = "SELECT id, text, tweet_id, account FROM tweets WHERE text IS NOT NULL"
        stored = rows(corpus, query)
        found = {row_of(*identity): row for row, *identity in stored}
        assert len(found) == len(stored)
        return found

    def input(self, records):
        """A file that the database is about to ingest."""
        self.files.append(self.file(records))
        return self.files[-1]

    def pick(self, data):
        return data.draw(st.sampled_from(sorted(self.frozen)))

    def shown(self, name):
        return {row: facts for row, facts in self.frozen[name].items() if row in self.world.shown}

    @initialize(
        forms=st.lists(st.sets(st.sampled_from(FORMS), max_size=3), min_size=len(POSTS), max_size=len(POSTS)),
        left_out=st.sets(rows_elsewhere, max_size=12),
    )
    def start(self, forms, left_out):
        self.ingest([(0, "full"), *((post, form) for post in POSTS for form in sorted(forms[post]))], False, False)
        self.ingest(sorted(set(elsewhere.ROWS.values()) - left_out), False, False)

    @rule(given=some_rows, is_late=st.booleans(), is_piped=st.booleans())
    def ingest(self, given, is_late, is_piped):
        path = self.input(world.record(*row, is_late) for row in given)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
            self.corpus.ingest("-" if is_piped else path)
        self.world.ingest(given, is_late)

    @rule(post=posts, event=st.sampled_from(["delete", "drop", "undrop"]))
    def notice(self, post, event):
        self.corpus.ingest(self.input([{"data": {event: {"tweet": {"id": str(id_of(post + 1))}}}}]))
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

    @rule(size=st.integers(1, 4), both_answer=st.booleans(), seed=st.integers(0, 9))
    def task(self, size, both_answer, seed):
        name, tasks = f"t{next(self.numbers)}", self.corpus.tasks
        try:
            tasks.create(name, ["anna", "boris"], size=size, seed=seed)
        except CorpusError:  # nothing is left to draw
            return
        tweets = [item.tweet for item in tasks.items(name, "anna")[0]]
        for tweet, annotator in product(tweets, ["anna", "boris"] if both_answer else ["anna"]):
            tasks.annotate(name, annotator, tweet, "neutral")
        self.world.answered[name] = {row for row, tweet in self.ids(self.corpus).items() if tweet in tweets}

    @precondition(lambda self: self.world.answered)
    @rule(data=st.data())
    def drop_task(self, data):
        name = data.draw(st.sampled_from(sorted(self.world.answered)))
        self.corpus.tasks.drop(name, discard_labels=True)
        del self.world.answered[name]

    def note_frozen(self, name, files):
        self.frozen[name] = members(self.corpus, name)
        self.recipes[name] = self.recipe_of(name), list(files), self.world.shown

    def recipe_of(self, name):
        """None where no member is left, or none of a class has words."""
        with suppress(CorpusError):
            self.corpus.export(name, self.folder / "recipe", overwrite=True)
            return tomllib.loads((self.folder / "recipe" / "recipe.toml").read_text())
        return None

    @rule(recipe=recipes, labels=st.sampled_from([["distant"], ["distant"], ["reader", "distant"]]))
    def snapshot(self, recipe, labels):
        labels = labels if self.world.annotated.keys() & self.world.shown else ["distant"]
        self.freeze(recipe, labels, self.world.has_own_cues, labels=labels, **recipe)

    @precondition(lambda self: self.made.keys() & self.frozen.keys())
    @rule(data=st.data())
    def like(self, data):
        old = data.draw(st.sampled_from(sorted(self.made.keys() & self.frozen.keys())))
        self.freeze(*self.made[old], like=old, held_out=True)

    def freeze(self, recipe, labellers, has_own_cues, **arguments):
        name, model = f"s{next(self.numbers)}", self.world
        try:
            self.corpus.snapshots.create(name, **arguments)
        except CorpusError as error:
            assert "would be empty" in str(error)
            return
        self.made[name] = recipe, labellers, has_own_cues
        self.note_frozen(name, self.files)
        found = self.frozen[name]
        assert found.keys() <= model.shown
        for one, other in combinations(found, 2):  # 1: a family is on one side
            assert found[one][1] == found[other][1] or not are_related(one, other, model.shown)
        for row in found.keys() - (model.annotated.keys() if "reader" in labellers else set()):
            # 2: people's tweets are held out
            assert not any(are_related(row, theirs, model.shown) for theirs in model.read_by_people)
        if recipe["filters"] == "default":
            self.check_versions(found)
        # Your own cues leave the clean text of people's labels as the main labeller has them today.
        if "reader" not in labellers or has_own_cues == model.has_own_cues:
            self.check_in_a_fresh_database(name)

    def check_versions(self, found):  # 7: an edit replaces its own post's text, and no other post's
        shown, read = self.world.shown, {post for post, _ in self.world.read_by_people}
        for post in elsewhere.POSTS:
            forms = {form for number, form in shown if number == post}
            if "edit" in forms:
                assert (post, "first") not in found
            if post not in read and (latest := "edit" if "edit" in forms else "first") in forms:
                assert ((post, latest) in found) == elsewhere.has_a_cue(post, latest)

    def check_in_a_fresh_database(self, name):  # 4: only the inputs and the recipe count
        (recipe, labellers, has_own_cues), model = self.made[name], self.world
        with Corpus(self.folder / f"{name}.db", workers=1) as fresh:
            records = [world.record(*one) for one in sorted(model.records, reverse=True) if one[:2] in model.shown]
            fresh.ingest(self.file(records))
            fresh.label(cues=self.cues if has_own_cues else None)
            ids = self.ids(fresh)
            fresh.labellers.annotate(
                "reader", {ids[row]: label for row, label in model.annotated.items() if row in ids}
            )
            fresh.labellers.annotate("tasks", {ids[row]: "skip" for row in model.read_by_people})
            fresh.snapshots.create(name, labels=labellers, **recipe)
            assert outcome(fresh, name) == outcome(self.corpus, name)

    @has_snapshots
    @rule(data=st.data())
    def rebuild(self, data):  # 3: a recipe stays as it was frozen, and suffices
        name = self.pick(data)
        first, files, shown_then = self.recipes[name]
        if not first or not (now := self.recipe_of(name)):
            return
        if not shown_then <= self.world.shown and any("labels" in labeller for labeller in first["labellers"]):
            return  # it has lost the labels of withdrawn tweets
        assert now == first
        with Corpus(self.folder / f"{next(self.numbers)}.db", workers=1) as fresh:
            built = fresh.build(files, name, recipe=self.folder / "recipe" / "recipe.toml", experiment=False)
            assert built.matches_recipe, built.warnings

    @has_snapshots
    @rule(data=st.data())
    def model(self, data):
        name, models, tested = f"trained{next(self.numbers)}", self.corpus.models, self.pick(data)
        with suppress(CorpusError):  # too few tweets
            models.train(name, self.pick(data))
        if name not in set(models.list()["name"]):
            return
        models.save(name, self.folder / f"{name} loaded.zip")
        models.load(self.folder / f"{name} loaded.zip")
        sizes = []
        for one in (name, f"{name} loaded"):
            with suppress(CorpusError):  # it trained on them all
                sizes.append(models.test(one, tested)["test_size"][0])
        assert len(sizes) in (0, 2) and len(set(sizes)) <= 1

    @rule(given=some_rows)
    def build_from_a_pipe(self, given):
        name, path = f"s{next(self.numbers)}", self.input(world.record(*row) for row in given)
        self.world.ingest(given)
        with pytest.MonkeyPatch.context() as patch, suppress(CorpusError):
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
            self.corpus.build("-", name, filters="none", held_out=False, tagger="pymorphy", experiment=False)
            self.note_frozen(name, [path])
        labelled = {row for row in given if elsewhere.has_a_cue(*row)}
        assert self.frozen.get(name, {}).keys() == labelled & self.world.shown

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

    @rule(person=st.sampled_from(sorted(elsewhere.PEOPLE)))
    def forget_a_person(self, person):
        self.forget_elsewhere(elsewhere.rows_by(person), elsewhere.PEOPLE[person].naming)

    @rule(post=st.sampled_from(elsewhere.WITH_WHOLE_IDS))
    def forget_a_post_elsewhere(self, post):
        if (post, "first") in self.world.stored:  # only its text tells which forwards are of this post
            self.forget_elsewhere(elsewhere.rows_of(post), {"tweet_ids": elsewhere.post_id(post)})

    def forget_elsewhere(self, covered, naming):
        matches = self.world.forget_elsewhere(covered)
        with suppress(*[CorpusError] * (not matches)):
            self.corpus.forget(**naming)
            assert matches

    @invariant()
    def a_loaded_model_goes_with_its_original(self):
        kept = {name for name in self.corpus.models.list()["name"] if name.startswith("trained")}
        assert all({name.removesuffix(" loaded"), f"{name.removesuffix(' loaded')} loaded"} <= kept for name in kept)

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
        terms = corpus.vocab(name, rank="rf", top=None)
        sizes = {post: terms[terms["term"] == world.word(post)]["a"].sum() for post in (*POSTS, *elsewhere.POSTS)}
        assert sizes == {post: counts[post] if counts[post] > 1 else 0 for post in sizes}
        dates = Counter(facts[3] for facts in expected.values())
        lines = corpus.analysis.concordance(name, "время", limit=None)
        assert Counter(date if isinstance(date, str) else None for date in lines["created_at"]) == dates
        corpus.export(name, folder := self.folder / "check", metadata=True)
        exported = [
            (json.loads(line), path.stem) for path in folder.glob("*.jsonl") for line in path.read_text().splitlines()
        ]
        shutil.rmtree(folder)
        keeps_cues = corpus.snapshots.show(name).recipe.get("keeps_cues")
        assert Counter(
            (one["label"], split, keeps_cues or one["text"], one["created_at"]) for one, split in exported
        ) == Counter((label, split, keeps_cues or text, date) for label, split, text, date in expected.values())


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_the_properties_hold_in_any_order_of_commands(kind, request):
    long_run = int(os.environ.get("CORPUS_SEQUENCES", 0))
    run_state_machine_as_test(
        lambda: Commands(lambda folder: database(kind, request, folder)),
        settings=settings(
            max_examples=long_run or 8,
            stateful_step_count=30,
            derandomize=not long_run,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
