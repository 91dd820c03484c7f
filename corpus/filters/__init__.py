"""Filter rules, and the pass that applies them and records their verdicts."""
