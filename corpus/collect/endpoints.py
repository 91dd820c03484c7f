"""What a collection run asks X for, and the most that it can cost."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from corpus.errors import CorpusError, check_choice
from corpus.readers.dates import parse_period
from corpus.scheme import NEGATIVE, POSITIVE
from corpus.store.records import now
from corpus.text.cues import default_cues

# US dollars for each one returned, as of August 2026
POST_PRICE = 0.005
USER_PRICE = 0.010

_RUSSIAN = "lang:ru -is:retweet"  # neither may stand without a keyword
_FREQUENT_WORDS = "я не и в на что а с как это у меня ты так то мне все но уже да ну вот"
_EMOJI_PER_QUERY = 40
_LONGEST_QUERY = 4096  # with Enterprise access. Otherwise X takes 512, or 1,024 in the archive, and says so for free
_TERM = re.compile(r'-?(?:\w+:)?"[^"]*"|[^\s()]+')
_NEEDS_COMPANY = re.compile(r"-|OR$|(?:lang|is|has|sample):")


@dataclass(frozen=True)
class Endpoint:
    method: str  # tweepy's
    smallest_page: int
    largest_page: int
    token_parameter: str = "next_token"
    takes_query: bool = False
    reach_days: int | None = None  # how far back it reaches, in days or in posts
    reach_posts: int | None = None


RECENT = Endpoint("search_recent_tweets", 10, 100, takes_query=True, reach_days=7)
ARCHIVE = Endpoint("search_all_tweets", 10, 500, takes_query=True)
TIMELINE = Endpoint("get_users_tweets", 5, 100, "pagination_token", reach_posts=3200)
LOOKUP = Endpoint("get_tweets", 1, 100)


@dataclass(frozen=True)
class Plan:
    """What one run fetches. `subjects` are a query, the handles of accounts, or ids."""

    endpoint: Endpoint
    subjects: Sequence[str]
    max_posts: int
    since: str | None = None
    until: str | None = None
    authors: bool = False
    recheck: bool = False

    def __post_init__(self) -> None:
        if self.max_posts < self.endpoint.smallest_page:
            raise CorpusError(f"--max-posts must be at least {self.endpoint.smallest_page}, X's smallest page here.")

    @property
    def highest_cost(self) -> float:
        """The most that the run can cost, in US dollars."""
        posts = min(self.max_posts, len(self.subjects)) if self.endpoint is LOOKUP else self.max_posts
        if self.endpoint is TIMELINE:
            users = len(self.subjects)
        elif self.authors:
            users = posts
        else:
            users = 0
        return round(posts * POST_PRICE + users * USER_PRICE, 3)


def preset_query(name: str) -> str:
    """A ready-made query for emoji of one polarity, or for frequent words. API v2 cannot search for `:)`."""
    check_choice("ready-made query", name, (POSITIVE, NEGATIVE, "words"))
    # Older emoji have a variant form, which X wants quoted.
    emoji = [cue for cue, polarity in default_cues().polarities.items() if polarity == name and cue >= "\U0001f000"]
    terms = emoji[:_EMOJI_PER_QUERY] or _FREQUENT_WORDS.split()
    return f"({' OR '.join(terms)}) {_RUSSIAN}"


def _check_query(query: str) -> None:
    """Refuses a query that X would refuse, or could not answer."""
    if len(query) > _LONGEST_QUERY:
        raise CorpusError(f"the query has {len(query):,} characters, and X takes {_LONGEST_QUERY:,} at most.")
    if any(face in query.split() for face in (":)", ":(")):
        raise CorpusError("API v2 cannot search for :) or :(. Use --preset words, and corpus label finds them.")
    if all(map(_NEEDS_COMPANY.match, _TERM.findall(query))):
        raise CorpusError("X wants a word, an emoji or an operator like from: beside lang:, is:, has: and negations.")


def search_plan(
    query: str | None,
    preset: str | None,
    max_posts: int,
    archive: bool,
    since: str | None,
    until: str | None,
    authors: bool,
) -> Plan:
    """Checks a search's options, and plans it."""
    if bool(query) == bool(preset):
        raise CorpusError("give either a query or --preset positive, negative or words.")
    query = query or preset_query(preset or "")
    endpoint = ARCHIVE if archive else RECENT
    _check_query(query)
    if archive and not since:
        raise CorpusError("say where the archive search starts with --since, or X would give only the last 30 days.")
    since, until = parse_period(since, until)
    if (since or "") >= now() or (until or "") > now():
        raise CorpusError("neither --since nor --until may be in the future.")
    return Plan(endpoint, [query], max_posts, since, until, authors)
