"""How a result that is more than one table shows itself: in short, as text and in a notebook."""

from dataclasses import fields
from html import escape
from typing import Any

from corpus.runtime.frames import escaped

_ROWS = 12
_WIDTH = 200


class Result:
    """For dataclasses that are declared with repr=False."""

    def _parts(self) -> list[tuple[str, Any]]:
        found = [(one.name, getattr(self, one.name)) for one in fields(self)]  # type: ignore[arg-type]
        return [
            (name, part)
            for name, part in found
            if part is not None and not (hasattr(part, "__len__") and not len(part))
        ]

    def __repr__(self) -> str:
        lines = [type(self).__name__]
        for name, part in self._parts():
            if hasattr(part, "to_html"):
                lines += [f"\n{name}:", part.to_string(index=False, max_rows=_ROWS, max_colwidth=60), ""]
            else:
                lines.append(f"{name}: " + "\n  ".join(_brief(part)))
        return escaped("\n".join(lines).replace("\n\n\n", "\n\n").rstrip())

    def _repr_html_(self) -> str:
        parts = [
            f"<dt><b>{name}</b></dt><dd>"
            + (
                part.to_html(index=False, max_rows=_ROWS)
                if hasattr(part, "to_html")
                else "<br>".join(map(escape, _brief(part)))
            )
            + "</dd>"
            for name, part in self._parts()
        ]
        # The class keeps a tweet's dollar signs from being set as a formula.
        return f'<dl class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</dl>'


def _brief(part: Any) -> list[str]:
    if isinstance(part, dict):
        is_plain = all(isinstance(value, str) for value in part.values())
        part = [f"{name}: {value}" for name, value in part.items()] if is_plain else f"({', '.join(map(str, part))})"
    return [str(line)[:_WIDTH] for line in (part[:_ROWS] if isinstance(part, list) else [part])]
