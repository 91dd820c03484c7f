"""One finding of the audit."""

from typing import NamedTuple

OK = "ok"
WARNING = "warning"
LEAK = "leak"


class Check(NamedTuple):
    check: str
    status: str
    value: float
    finding: str
