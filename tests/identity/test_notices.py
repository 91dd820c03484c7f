"""Which posts a platform's notice reaches."""

import pytest

from tests.identity.samples import CALM, GLAD, SAD
from tests.support.platforms import (
    DID,
    NOON,
    comment,
    commit,
    event,
    shown_texts,
    stored_texts,
    written,
)


def test_a_deletion_without_its_wall_says_that_it_withdraws_nothing(lite, said):
    live = comment(15, GLAD, owner_id=-1, post_id=3)
    deleted = {"id": 15, "date": NOON, "parents_stack": [], "deleted": True}
    lite.ingest([written("live.json", {"items": [live]}), written("deleted.json", {"items": [deleted]})])
    assert "their wall is unknown" in said[-1] and shown_texts(lite) == [GLAD]
    lite.ingest(written("deleted.json", {"items": [deleted | {"owner_id": -1}]}))
    assert shown_texts(lite) == []


def account_event(microsecond, **state):
    return event(microsecond, "account", account={"did": DID, **state})


@pytest.mark.parametrize(
    ("events", "shown", "erased"),
    [
        ([commit(2, "delete", "a"), commit(3, "create", "a", SAD)], [SAD], [GLAD]),
        ([commit(2, "delete", "a"), commit(3, "create", "a", GLAD)], [GLAD], []),
        ([commit(2, "delete", "a"), commit(3, "create", "a", SAD), commit(4, "delete", "a")], [], [GLAD, SAD]),
        ([commit(2, "create", "b", SAD), event(3, "sync", sync={}), commit(3, "create", "b", SAD)], [SAD], []),
        (
            [
                account_event(2, active=False, status="deleted"),
                account_event(3, active=True),
                commit(4, "create", "b", SAD),
            ],
            [SAD],
            [GLAD],
        ),
        ([account_event(2, active=False, status="deactivated"), account_event(3, active=True)], [GLAD], []),
    ],
)
def test_a_jetstream_marker_takes_only_what_came_before_it(corpus, lines, events, shown, erased):
    for record in (commit(1, "create", "a", GLAD), *events):
        corpus.ingest(lines(record))
    assert shown_texts(corpus) == sorted(shown)
    before = stored_texts(corpus)
    corpus.forget(noticed=True)
    assert sorted(set(before) - set(stored_texts(corpus))) == sorted(erased)
    assert shown_texts(corpus) == sorted(shown)
    assert corpus.ingest(lines(commit(9, "create", "c", CALM)))["stored"][0] == 1
