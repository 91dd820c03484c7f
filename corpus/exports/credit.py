"""What a card says of the work of annotators, without their names."""

from collections.abc import Iterator, Mapping
from typing import Any

_WAYS = {
    "random": "at random",
    "review": "as the labels of an earlier snapshot that a model believed least, so they are no random sample",
    "unsure": "as those that a model was least sure of, so they are no random sample",
}


def account_of_task(facts: Mapping[str, Any]) -> Iterator[str]:
    """Sentences from what `facts_of_tasks` froze."""
    cues = "hidden" if facts["hide_cues"] else "shown"
    yield f"Annotators: {facts['annotators']:,}, with {facts['overlap']:,} for each tweet. Emoticons were {cues}."
    yield f"Sampling: {_sampling(facts)}."
    if facts["alpha"] is None:
        yield "Agreement: it could not be measured."
    else:
        yield f"Agreement: Krippendorff's alpha is {facts['alpha']:.3f}, with skips left out."
    if facts["overlap"] > 1:
        yield (
            f"Disputes: annotators differed on {facts['disputes']:,} tweets, and no majority settled any. "
            f"Judges ({facts['judges']:,}) saw the labels and notes, and ruled on {facts['settled']:,}. "
            "The others have no label from this task."
        )


def _sampling(facts: Mapping[str, Any]) -> str:
    if not facts["drawn"]:
        return f"how the {facts['tweets']:,} tweets were chosen is not recorded"
    pool = "a part of the corpus" if facts["narrowed"] else "the whole corpus"
    strata = f", equally many of each {facts['stratify']}" if facts["stratify"] else ""
    return f"{facts['tweets']:,} tweets were drawn from {pool}{strata}, {_WAYS[facts['drawn']]}"
