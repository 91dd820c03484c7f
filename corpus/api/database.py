"""What `corpus db` does."""

from contextlib import closing

from corpus.deletion.forget import finish_erasure
from corpus.deletion.withdrawal import apply_notices
from corpus.errors import CorpusError
from corpus.search.index import update_index
from corpus.store import Store, migrate
from corpus.store.copying import copy_tables
from corpus.workspace import Workspace


def copy(workspace: Workspace, target: str) -> dict[str, object]:
    source = workspace.store
    with closing(Store(target, source.say)) as copied:
        migrate.open_current(copied, create=True)
        with copied.writing():
            sizes = copy_tables(source, copied, workspace.track)
            if source.tweets.progress("search")[0]:
                update_index(copied, workspace.track)
            copied.tweets.analyse()
        return {
            "database": copied.location,
            "tweets": sizes["tweets"],
            "snapshots": sizes["snapshots"],
            "rows": sum(sizes.values()),
        }


def prune(workspace: Workspace) -> dict[str, object]:
    store = workspace.store
    with store.writing(), workspace.track("Pruning", None):
        before = store.db.backend.size()
        apply_notices(store)
        freed = store.erasure.prune()
        if obstacle := finish_erasure(store):
            raise CorpusError(f"the rows are gone, but {obstacle}")
    return {**freed, "megabytes_before": round(before / 1e6, 1), "megabytes": round(store.db.backend.size() / 1e6, 1)}
