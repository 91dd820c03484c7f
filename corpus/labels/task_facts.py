"""How a task's labels were made, without anyone's name. A snapshot freezes this for its card."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from corpus.labels.guidelines import guidelines_of
from corpus.labels.votes import by_tweet, is_disputed, krippendorff_alpha, opinions_in
from corpus.store import Store

RANDOM = "random"


def way_of_drawing(settings: Mapping[str, Any]) -> str:
    """random, review or unsure. Only a random draw may stand for the whole."""
    return next((way for way in ("review", "unsure") if settings.get(way)), RANDOM)


def facts_of_tasks(store: Store, labellers: Iterable[Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    """By name, for those of a recipe's labellers that are tasks."""
    tasks = store.tasks.all()
    return {labeller["name"]: _facts_of(store, labeller["name"]) for labeller in labellers if labeller["name"] in tasks}


def _facts_of(store: Store, task: str) -> dict[str, Any]:
    settings = store.tasks.find(task).settings
    tweets = by_tweet(store.tasks.answers(task)).values()
    disputes = [answers[0] for answers in tweets if is_disputed(answers)]
    names = "|".join(map(re.escape, sorted(store.tasks.people(task), key=len, reverse=True)))
    guidelines = guidelines_of(store, task)["en"]
    if store.tasks.find(task).guidelines:
        guidelines = re.sub(rf"(?i)(?<!\w)(?=\w\w)(?:{names})(?!\w)", "(name)", guidelines)
    return {
        "alone": bool(settings.get("alone")),
        "guidelines": guidelines,
        "tweets": len(tweets),
        "annotators": len({answer.annotator for answers in tweets for answer in answers if answer.label}),
        "overlap": settings.get("overlap", 1),
        "drawn": way_of_drawing(settings) if "seed" in settings else None,
        "stratify": settings.get("stratify"),
        "narrowed": any(settings.get(name) for name in ("snapshot", "collections", "where")),
        "hide_cues": settings["hide_cues"],
        "alpha": krippendorff_alpha([opinions_in(answers).values() for answers in tweets]),
        "disputes": len(disputes),
        "settled": sum(bool(dispute.ruling) for dispute in disputes),
        "judges": len({dispute.judge for dispute in disputes if dispute.ruling}),
    }
