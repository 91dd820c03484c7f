"""Classification experiments over snapshots: features, methods, protocols and scores."""
