"""How a result that is more than one table shows itself: in short, as text and in a notebook."""

from dataclasses import fields
from html import escape
from typing import Any

from corpus.runtime.frames import escaped

_ROWS = 12
_WIDTH = 200


class Result:
    """Gives a dataclass a short form, as text and as HTML. Declare the dataclass with repr=False."""

    def _parts(self) -> list[tuple[str, Any]]:
        """The name and value of each field that is not empty."""
        parts = [(field.name, getattr(self, field.name)) for field in fields(self)]  # type: ignore[arg-type]
        return [(name, part) for name, part in parts if not _is_empty(part)]

    def __repr__(self) -> str:
        lines = [type(self).__name__]
        for name, part in self._parts():
            if hasattr(part, "to_html"):
                lines += [f"\n{name}:", part.to_string(index=False, max_rows=_ROWS, max_colwidth=60), ""]
            else:
                lines.append(f"{name}: " + "\n  ".join(_brief(part)))
        return escaped("\n".join(lines).replace("\n\n\n", "\n\n").rstrip())

    def _repr_html_(self) -> str:
        entries = "".join(f"<dt><b>{name}</b></dt><dd>{_as_html(part)}</dd>" for name, part in self._parts())
        # The class keeps a tweet's dollar signs from being set as a formula.
        return f'<dl class="tex2jax_ignore mathjax_ignore">{entries}</dl>'


def _is_empty(part: Any) -> bool:
    return part is None or (hasattr(part, "__len__") and len(part) == 0)


def _as_html(part: Any) -> str:
    if hasattr(part, "to_html"):
        return str(part.to_html(index=False, max_rows=_ROWS))
    return "<br>".join(map(escape, _brief(part)))


def _brief(part: Any) -> list[str]:
    """A few short lines for a value that is no table. A dict that holds more than texts shows only its keys."""
    if isinstance(part, list):
        lines = part
    elif not isinstance(part, dict):
        lines = [part]
    elif all(isinstance(value, str) for value in part.values()):
        lines = [f"{name}: {value}" for name, value in part.items()]
    else:
        lines = [f"({', '.join(map(str, part))})"]
    return [str(line)[:_WIDTH] for line in lines[:_ROWS]]
