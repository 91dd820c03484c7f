"""`Corpus`: every command is one of its methods, and each feature's package holds its own, in a module named api.

A group such as `corpus.models` is imported when it is first used, since some take seconds to load.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from corpus.analysis.tweets_api import Explaining
from corpus.build import Building
from corpus.connection import Connection
from corpus.deletion.api import Forgetting
from corpus.exports.api import Exporting
from corpus.filters.api import Filtering
from corpus.functions.api import LabellingTweets
from corpus.ingest.api import Ingesting
from corpus.learning.models.predict_api import Predicting
from corpus.maintenance import Maintaining
from corpus.pages.api import Reporting
from corpus.pages.shares_api import Sharing
from corpus.search.api import Searching
from corpus.tagging.api import TaggingTweets
from corpus.terms.api import CountingTerms
from corpus.updating.api import Updating

if TYPE_CHECKING:
    from corpus.analysis.api import Analysis
    from corpus.annotation.labellers_api import Labellers
    from corpus.annotation.tasks_api import Tasks
    from corpus.collect.api import Collect
    from corpus.learning.experiments.api import Experiments
    from corpus.learning.models.api import Models
    from corpus.snapshots.api import Snapshots
    from corpus.terms.lexicons_api import Lexicons
    from corpus.terms.vectors.api import WordVectors


class Corpus(
    Connection,
    Building,
    Updating,
    Ingesting,
    LabellingTweets,
    Filtering,
    TaggingTweets,
    Searching,
    Explaining,
    CountingTerms,
    Predicting,
    Exporting,
    Reporting,
    Sharing,
    Forgetting,
    Maintaining,
):
    __doc__ = Connection.__doc__

    @property
    def snapshots(self) -> Snapshots:
        from corpus.snapshots.api import Snapshots

        return Snapshots(self._workspace)

    @property
    def labellers(self) -> Labellers:
        from corpus.annotation.labellers_api import Labellers

        return Labellers(self._workspace)

    @property
    def lexicons(self) -> Lexicons:
        from corpus.terms.lexicons_api import Lexicons

        return Lexicons(self._workspace)

    @property
    def vectors(self) -> WordVectors:
        from corpus.terms.vectors.api import WordVectors

        return WordVectors(self._workspace)

    @property
    def experiments(self) -> Experiments:
        from corpus.learning.experiments.api import Experiments

        return Experiments(self._workspace)

    @property
    def models(self) -> Models:
        from corpus.learning.models.api import Models

        return Models(self._workspace)

    @property
    def analysis(self) -> Analysis:
        from corpus.analysis.api import Analysis

        return Analysis(self._workspace)

    @property
    def collect(self) -> Collect:
        from corpus.collect.api import Collect

        return Collect(self._workspace)

    @property
    def tasks(self) -> Tasks:
        from corpus.annotation.tasks_api import Tasks

        return Tasks(self._workspace)
