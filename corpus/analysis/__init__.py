"""Looking at a corpus: its profile, trends, concordance and audit, and single texts and tweets."""
