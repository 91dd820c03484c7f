"""The stages: ingest, label, filter, tag, snapshot and forget."""
