"""What the user is told about a source besides its counts."""

import shlex
from collections.abc import Collection, Iterator

from corpus.ingest.tallies import Tally
from corpus.readers.records import POSTS, Unread
from corpus.text.storable import storable

_REMARKS_SHOWN = 12
_REASONS_SHOWN = 3
_UNREAD_SHOWN = 20
_LONGEST_NAME = 60
_LONGEST_OPTION = 100
# What an unread field may look like, from the gravest.
_LOOKS_LIKE = {
    POSTS: "a list of posts",
    "label": "a label",
    "text": "a text",
    "tweet_id": "an id",
    "author": "an author",
    "created_at": "a date",
}


def remarks_on(tally: Tally) -> Iterator[str]:
    """Yields the lines to show for a source that has been read."""
    if tally.unread:
        yield _unread_message(tally.unread)
    yield from tally.file_remarks
    for remark, count in tally.remarks.most_common(_REMARKS_SHOWN):
        yield f"{count:,} tweets {remark}."
    for reason, count in tally.reasons.most_common(_REASONS_SHOWN):
        yield f'{count:,} rejected: {reason}. See: corpus sql "select * from rejects"'
    if private := tally.skipped["private"]:
        yield f"{private:,} messages of private chats were skipped. To read them: --private-chats"


def _unread_message(columns: Collection[Unread]) -> str:
    """Lists the columns that were not read, and shows the option that would read the gravest."""
    ordered = sorted(columns, key=lambda column: list(_LOOKS_LIKE).index(column.field))
    listed = [
        f"{column.name[:_LONGEST_NAME]!r} (like {_LOOKS_LIKE[column.field]})" for column in ordered[:_UNREAD_SHOWN]
    ]
    if len(ordered) > _UNREAD_SHOWN:
        listed.append(f"and {len(ordered) - _UNREAD_SHOWN:,} more")

    gravest = ordered[0]
    if gravest.field == POSTS:
        option = f"text={gravest.name}.FIELD"
    else:
        option = f"{gravest.field}={gravest.number or gravest.name}"
    quoted = shlex.quote(storable(option[:_LONGEST_OPTION]))
    return f"not read: {', '.join(listed)}. To read one, name it: --column {quoted}"
