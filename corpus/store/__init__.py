"""The database. Only this package holds SQL.

`Store` imports SQLAlchemy when it is made, so that `--help` and worker processes never do.
"""

from collections.abc import Callable


class Store:
    """Named queries in groups, and the transactions that they run in."""

    def __init__(self, target: str, say: Callable[[str], None] = lambda message: None) -> None:
        from corpus.store import (
            engine,
            erasure,
            groups,
            labels,
            lexicons,
            members,
            models,
            notices,
            passes,
            recipes,
            results,
            search,
            snapshots,
            sources,
            tags,
            tasks,
            terms,
            tweets,
            vectors,
        )

        self.say = say
        db = engine.Database(target, say)
        self.db = db
        self.location = db.backend.location
        self.reading = db.reading
        self.transaction = db.transaction
        self.brief_transaction = db.brief_transaction
        self.writing = db.writing
        self.writing_if_free = db.writing_if_free
        self.sources = sources.Sources(db)
        self.tweets = tweets.Tweets(db)
        self.notices = notices.Notices(db)
        self.labels = labels.Labels(db)
        self.groups = groups.Grouping(db)
        self.passes = passes.Passes(db)
        self.tags = tags.Tags(db)
        self.snapshots = snapshots.Snapshots(db)
        self.recipes = recipes.Recipes(db)
        self.members = members.Members(db)
        self.terms = terms.Terms(db)
        self.lexicons = lexicons.Lexicons(db)
        self.vectors = vectors.Vectors(db)
        self.results = results.Results(db)
        self.models = models.Models(db)
        self.tasks = tasks.Tasks(db)
        self.search = search.Search(db)
        self.erasure = erasure.Erasure(db)

    def close(self) -> None:
        self.db.engine.dispose()
