"""Looking at a corpus: profiles, trends, concordance, audit and annotation."""
