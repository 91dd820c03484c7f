"""An ingestion script to run from cron: X_BEARER_TOKEN=... python scripts/collect_example.py accounts.txt

Each run pays for at most 1,500 posts, fetches only what is new, and honours deletions.
"""

import sys

from corpus import Corpus, CorpusError

if len(sys.argv) != 2:
    sys.exit(__doc__)
news_accounts = sys.argv[1]

try:
    with Corpus() as corpus:  # CORPUS_DB, or corpus.db
        for polarity in ("positive", "negative"):
            corpus.collect.search(preset=polarity, max_posts=500, collection="emoji")
        corpus.collect.timelines(news_accounts, max_posts=500)
        corpus.forget(noticed=True)
        print(corpus.label(news_accounts=news_accounts).to_string(index=False))
except CorpusError as error:
    sys.exit(f"error: {error}")
