"""The templates, which escape everything that is put into them."""

from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from corpus.runtime.frames import shown
from corpus.runtime.tables import rows_by_column

STATIC = files("corpus.pages") / "static"

_templates = Environment(
    loader=PackageLoader("corpus.pages"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "shown": shown,
    "rows": rows_by_column,
    "kind": lambda block: type(block).__name__,
    "column_classes": lambda frame: {name: _column_class(name, frame[name].dtype.kind) for name in frame.columns},
}


def _column_class(name: str, kind: str) -> str:
    if kind in "if":
        return "number"
    return "prose" if name in ("text", "example", "finding") else f"column-{name}"


def render(template: str, **values: Any) -> str:
    return _templates.get_template(f"{template}.html.jinja").render(values)
