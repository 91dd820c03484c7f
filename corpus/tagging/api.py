"""corpus.tag"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from corpus.options import Names, listed
from corpus.runtime.tables import one_row
from corpus.russian.tagging import Tagging
from corpus.selection import Selection, select
from corpus.tagging.tagged_tweets import tag
from corpus.workspace import Feature

if TYPE_CHECKING:
    from pandas import DataFrame


class TaggingTweets(Feature):
    def tag(self, tagger: str = "context", *, collections: Names | None = None, where: str | None = None) -> DataFrame:
        """Tag the selected tweets that are not tagged yet."""
        store = self._store
        with store.writing():
            tweets = np.flatnonzero(select(store, Selection(listed(collections), where=where)))
            tagging = Tagging.current(tagger, store.labels.cues().extra_cues)
            tagger_id, newly_tagged = tag(self._workspace, tagging, tweets)
            store.tags.mark_requested(tagger_id)
            store.tweets.analyse()
        [name] = [stored.name for stored in store.tags.taggers() if stored.id == tagger_id]
        return one_row({"tagger": name, "selected": len(tweets), "newly_tagged": newly_tagged})
