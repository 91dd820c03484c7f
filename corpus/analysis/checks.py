"""One finding of the audit."""

from typing import NamedTuple

OK, WARNING, LEAK = "ok", "warning", "leak"


class Check(NamedTuple):
    check: str
    status: str
    value: float
    finding: str
