"""Flattening Telegram's `rich_message`: blocks such as paragraphs, lists and tables, with trees of styled text."""

from collections.abc import Iterator

from corpus.readers.values import cell_text

# Where a block holds other blocks, in the order in which they are shown.
_ABOVE_THE_TEXT = ("title", "summary")
_BELOW_THE_TEXT = ("block", "blocks", "items", "rows", "caption", "credit")


def mention(name: str, user: object) -> str:
    """Writes a mention as VK does, so that it leaves the clean text as other mentions do."""
    return f"[id{cell_text(user)}|{name}]"


def rich_text(message: object) -> str:
    """Flattens a message into a line for each block that has words."""
    return "\n".join(line for line in _lines(message) if line.strip())


def rich_links(node: object) -> Iterator[object]:
    if isinstance(node, dict):
        if "href" in node:
            yield node["href"]
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from rich_links(child)


def _lines(block: object) -> Iterator[str]:
    if isinstance(block, str):
        yield block
    elif isinstance(block, list):
        for child in block:
            yield from _lines(child)
    elif isinstance(block, dict):
        for key in _ABOVE_THE_TEXT:
            yield from _lines(block.get(key))
        yield _styled(block)
        yield " ".join(cell for cell in _lines(block.get("cells")) if cell)
        for key in _BELOW_THE_TEXT:
            yield from _lines(block.get(key))


def _styled(node: object) -> str:
    """Joins a tree of styled text.

    Telegram Desktop puts every child under `text`. Telethon also has `texts`, and `alt` for a custom emoji.
    """
    if isinstance(node, list):
        return "".join(map(_styled, node))
    if not isinstance(node, dict):
        return str(node or "")
    text = _styled(node.get("text") or node.get("texts") or node.get("alt") or node.get("source"))
    return mention(text, node["user_id"]) if "user_id" in node else text
