"""The queries of docs/cookbook.md, for the benchmark and the tests."""

import re

from measuring import ROOT


def cookbook_queries():
    page = (ROOT / "docs" / "cookbook.md").read_text(encoding="utf-8")
    return dict(re.findall(r"^### (.+?)\n.*?```sql\n(.*?)```", page, re.DOTALL | re.MULTILINE))
