"""Filter passes, with their funnels and verdicts."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import select

from corpus.store.engine import Queries
from corpus.store.records import Columns, Row, by_column, now
from corpus.store.tables import dropped, funnels, passes


class Passes(Queries):
    def add(
        self,
        fingerprint: str,
        recipe: dict[str, Any],
        funnel: Sequence[tuple[int, str, str, int]],
        verdicts: Iterable[Columns],
    ) -> int:
        """Stores a pass and returns its id. A pass with the same fingerprint is stored once."""
        with self.db.transaction():
            if known := self.db.value(select(passes.c.id).where(passes.c.fingerprint == fingerprint)):
                return int(known)
            pass_id = self.db.add(passes, recipe=recipe, fingerprint=fingerprint, created_at=now())
            self.db.insert(funnels, by_column("step rule label tweets", funnel), **{"pass": pass_id})
            for columns in verdicts:
                self.db.insert(dropped, columns, **{"pass": pass_id})
        return pass_id

    def recipe(self, filter_pass: int) -> dict[str, Any]:
        return dict(self.db.value(select(passes.c.recipe).where(passes.c.id == filter_pass)))

    def funnel(self, filter_pass: int) -> list[Row]:
        """A pass's rows of rule, label and tweets, step by step."""
        steps = select(*funnels.c["rule", "label", "tweets"]).where(funnels.c["pass"] == filter_pass)
        return self.db.rows(steps.order_by(funnels.c.step))
