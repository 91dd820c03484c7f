"""Kept models."""

from sqlalchemy import delete, select

from corpus.store.engine import Queries
from corpus.store.records import KeptModel, model_hash, now
from corpus.store.tables import model_parts, models

_PART = 2**22  # neither database holds a gigabyte in one cell


class Models(Queries):
    def all(self) -> dict[str, KeptModel]:
        """Every model, by name."""
        columns = *models.c["name", "content_hash", "experiment"], self.db.plain(models.c.created_at)
        return {row.name: KeptModel(*row) for row in sorted(self.db.rows(select(*columns)), key=lambda row: row.name)}

    def description(self, name: str) -> str:
        return str(self.db.value(select(models.c.description).where(models.c.name == name)))

    def arrays(self, name: str) -> bytes:
        return bytes(self.db.value(select(models.c.arrays).where(models.c.name == name)))

    def encoder(self, name: str) -> bytes:
        """Its encoder's files, or nothing."""
        parts = sorted(self.db.column(select(model_parts.c.part).where(model_parts.c.model == name)))
        content = select(model_parts.c.content).where(model_parts.c.model == name)
        return b"".join([self.db.value(content.where(model_parts.c.part == part)) for part in parts])

    def training(self, name: str) -> bytes:
        """What a model from a file trained on. It is empty for any other, whose experiment knows that."""
        return bytes(self.db.value(select(models.c.training).where(models.c.name == name)) or b"")

    def put(
        self, name: str, experiment: int | None, description: str, arrays: bytes, encoder: bytes, training: bytes | None
    ) -> None:
        """Stores a model in the place of any other of that name."""
        with self.db.transaction():
            self.drop(name)
            self.db.put(
                models,
                name=name,
                content_hash=model_hash(description, arrays, encoder),
                experiment=experiment,
                created_at=now(),
                description=description,
                arrays=arrays,
                training=training,
            )
            for part, start in enumerate(range(0, len(encoder), _PART)):
                self.db.run(model_parts.insert().values(model=name, part=part, content=encoder[start : start + _PART]))

    def drop(self, name: str) -> None:
        self.db.run(delete(models).where(models.c.name == name))
