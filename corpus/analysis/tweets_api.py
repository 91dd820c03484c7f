"""corpus.explain and corpus.tweet"""

from corpus.analysis.explain import Explanation, explain
from corpus.analysis.one_tweet import TweetDetails, details
from corpus.workspace import Feature


class Explaining(Feature):
    def explain(self, text: str, *, author: str | None = None, tagger: str = "context") -> Explanation:
        """Show the cues, label, verdicts and tags that a text would get."""
        return explain(self._store, text, author, tagger)

    def tweet(self, tweet: int) -> TweetDetails:
        """Show one stored tweet, by `tweets.id`, with its labels, tokens and thread."""
        return details(self._store, int(tweet))
