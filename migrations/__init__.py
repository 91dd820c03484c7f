"""Alembic migrations, installed as corpus.migrations."""
