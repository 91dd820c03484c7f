"""Telling that a text was cut short."""

import re

import pyarrow.compute as pc

from corpus.runtime.arrays import Mask
from corpus.runtime.columns import Column, as_mask, mapped_where, matches

_MAY_LOOK_CUT = r"…|\.\.\. http|\\$"
_CUT_END = re.compile(r"(?:…|(?<=\w)(?<!\.)\.\.\.(?= http))(?: ?https?://\S+)?$")
_NEAR_LENGTH_LIMIT = 125


def looks_cut(text: str) -> bool:
    """Whether a text ends in an ellipsis at X's length limit, or in the backslash where a dump broke a line."""
    if text.endswith("\\"):
        return not text.endswith((":\\", ":-\\", "=\\"))
    return len(text) >= _NEAR_LENGTH_LIMIT and _CUT_END.search(text[-60:]) is not None


def are_cut(texts: Column, truncated: Column) -> Mask:
    """Marks the texts that look cut, or whose platform says that they are."""
    return as_mask(pc.not_equal(truncated, 0)) | mapped_where(matches(texts, _MAY_LOOK_CUT), looks_cut, bool, texts)
