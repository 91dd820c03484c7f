"""Ids that count only within their file, such as message 7 of a table that does not say where it is from.

A reader spells one ~/7. Ingest adds a mark of the file: ~5f3a9c01/7.
"""

LOCAL = "~"
PRIVATE_CHATS = ("user", "chat")  # how an id begins in a private chat on Telegram, which each side numbers its own way


def local_id(*parts: object) -> str:
    """Joins the parts of an id that counts only within its file.

    >>> local_id(100, 7), local_id(None, 7)
    ('~/100/7', '~/7')
    """
    return "/".join([LOCAL, *(str(part) for part in parts if part is not None)])


def is_local(identifier: str | None) -> bool:
    return identifier is not None and identifier.startswith(LOCAL)


def in_file(identifier: str, file_mark: str) -> str:
    """Adds a file's mark to a local id. Any other id comes back as it is.

    >>> in_file("~/100/7", "5f3a9c01"), in_file("100/7", "5f3a9c01")
    ('~5f3a9c01/100/7', '100/7')
    """
    return f"{LOCAL}{file_mark}/{without_file(identifier)}" if is_local(identifier) else identifier


def without_file(identifier: str) -> str:
    """The id as the file gave it, with its chat if it had one."""
    return identifier.partition("/")[2] if is_local(identifier) else identifier


def file_mark_of(identifier: str | None) -> str | None:
    return identifier.partition("/")[0] if identifier and is_local(identifier) else None
