"""Makes the senticorpus_2 files in tests/store/released, when run with the release that has that format.

    python -m tests.support.released_2 FOLDER POSTGRES_URL

It uses only what that release documents, and `facts` is what an upgrade must leave as it was.
"""

import shutil
import sys
from pathlib import Path

from tests.support import platform_files
from tests.support.released import QUERIES, exported, keep_databases, summarised, verdicts
from tests.support.tweets import NEWS_ACCOUNTS, SAMPLE, filler

MODELS = ("mood", "passed_on", "by_experiment")
RECIPES = ("ru", "platforms", "misread", "gold")
QUERIES_2 = QUERIES | {
    "posts": "SELECT id, platform, post_id, account, repost_of, retweeted_author_id, extra FROM tweets",
    "labels": "SELECT tweet, labeller, label, evidence FROM labels",
    "labellers": "SELECT name, kind FROM labellers",
    "members": "SELECT snapshot, tweet, label, split, clean_text, duplicate_key, author FROM snapshot_tweets",
    "tokens": "SELECT tweet, position, form, lemma, pos, feats FROM snapshot_tokens WHERE snapshot = 'ru'",
    "vocabulary": "SELECT unit, n, term, label, a, c, rf, authors FROM vocabulary WHERE snapshot = 'ru'",
    "tasks": "SELECT name, guidelines, settings FROM tasks",
    "task_tweets": "SELECT task, tweet, place, ruling, judge FROM task_tweets",
    "annotations": "SELECT task, tweet, annotator, label, note FROM annotations",
    "withdrawn": "SELECT tweet, reason FROM withdrawn_tweets",
}


def facts(opened):
    found = summarised(opened, QUERIES_2)
    found["export"] = exported(opened, "ru")
    return found | {model: verdicts(opened, model) for model in MODELS}


def write_inputs():
    shutil.copy(SAMPLE, "posts.tsv")
    shutil.copy(NEWS_ACCOUNTS, "news_accounts.txt")
    classes = ("positive", "negative", "neutral")
    for name, first in (("checked.csv", 500), ("unnamed.csv", 600)):
        rows = [f"{filler(first + number)},{classes[number % 3]}" for number in range(18)]
        Path(name).write_text("\n".join(["text,label", *rows]), "utf-8")


def _run_a_task(opened):
    """Ten tweets are agreed, one is ruled on, one has a single answer, and the rest have none."""
    opened.tasks.create("round", ["first", "second"], size=16, snapshot="ru", guidelines="Читайте целиком.")
    tweets = [item.tweet for item in opened.tasks.items("round", "first")[0]]
    for place, tweet in enumerate(tweets[:10]):
        for annotator in ("first", "second"):
            opened.tasks.annotate("round", annotator, tweet, ("positive", "negative")[place % 2])
    opened.tasks.annotate("round", "first", tweets[10], "positive", note="ирония")
    opened.tasks.annotate("round", "second", tweets[10], "neutral")
    opened.tasks.settle("round", tweets[10], "neutral")
    opened.tasks.annotate("round", "first", tweets[11], "negative")


def fill(opened):
    write_inputs()
    quickly = {"tagger": "pymorphy", "experiment": False}
    opened.build("posts.tsv", "ru", news_accounts="news_accounts.txt", **quickly)
    opened.build(platform_files.write_sound_files(), "platforms", **quickly)
    opened.build(platform_files.write_misread_files(), "misread", **quickly)
    opened.ingest(platform_files.write_private_chat(), private_chats=True)
    opened.ingest(platform_files.write_files_of_the_forgotten())
    opened.forget(authors=["gone", "writer3"])
    opened.ingest("checked.csv", labels="checked")
    opened.ingest("unnamed.csv")
    _run_a_task(opened)
    opened.snapshots.create("gold", labels="round", collections="posts", tagger="pymorphy")
    opened.snapshots.create("mix", labels=["round", "distant"], collections="posts", tagger="pymorphy")
    opened.snapshots.create("held", collections="posts", tagger="pymorphy")
    opened.snapshots.create("given", labels="imported", collections="unnamed", tagger="pymorphy")

    opened.models.train("mood", "ru")
    Path("model.zip").unlink(missing_ok=True)
    opened.models.save("mood", "model.zip")
    opened.models.load("model.zip", "passed_on")
    opened.experiments.run("ru", "ru", keep="by_experiment")
    opened.models.test("mood", "gold")
    opened.predict(model="mood", collections="posts", save="guessed")
    for name in RECIPES:
        opened.export(name, name, overwrite=True)
    return facts(opened)


def _keep_files(folder):
    shutil.copy("model.zip", folder / "senticorpus_2.model.zip")
    for name in RECIPES:
        shutil.copy(Path(name, "recipe.toml"), folder / f"senticorpus_2.{name}.toml")


if __name__ == "__main__":
    keep_databases(Path(sys.argv[1]).resolve(), sys.argv[2], fill, _keep_files)
