"""A small model of what a corpus must do, which shares no code with the product.

Every post comes in several forms. The model knows them by (post, form), and the database by their text and id.
X's posts are here. Those of other platforms, in `elsewhere`, have higher numbers.
"""

from dataclasses import dataclass, field

from tests.support import elsewhere
from tests.support.tweets import filler, id_of, status

POSTS = range(12)
WITH_ITS_ID = ("full", "cut")
WITH_ITS_WORDS = ("full", "copy", "retweet", "quoted")
FORMS = ("full", "cut", "copy", "retweet", "quoted")


def word(post):
    """One that only this post has."""
    return filler(post).split()[0]


def author(post):
    return f"author{post % 3}"


def text(post, form):
    tag, cue = (("#увы", ":("), ("#ура", ":)"))[post % 2]
    first_line = f"@friend_number_one {tag} {word(post)} всё время {cue}"
    whole = f"{first_line}\n{filler(post + 100, 5)} сегодня"
    retweet = f"RT @{author(post)}: {whole}"
    return {"cut": first_line, "retweet": retweet, "quoted": f"{filler(post + 200, 4)} {retweet}"}.get(form, whole)


def post_id(post, form):
    return {"copy": None, "retweet": id_of(100 + post), "quoted": id_of(200 + post)}.get(form, id_of(post + 1))


def record(post, form, is_late=False):
    if post in elsewhere.POSTS:
        return elsewhere.record(post, form)
    if form == "copy":
        return {"text": text(post, form)}
    fields = {"created_at": "Wed Jan 01 00:00:00 +0000 2020", "retweet_count": 7} if is_late else {}
    if form == "retweet":
        fields["retweeted_status"] = record(post, "full")
    writer = author(post) if form in WITH_ITS_ID else "reader"
    return status(0, text(post, form), writer, id_str=str(post_id(post, form)), **fields)


ROWS = {(text(post, form), post_id(post, form)): (post, form) for post in POSTS for form in FORMS}


def row_of(stored_text, tweet_id, account):
    return ROWS.get((stored_text, tweet_id)) or elsewhere.ROWS[stored_text, account == elsewhere.FORWARDER]


def are_related(one, other, bridges=()):
    """A cut text is tied to the whole by an id only, which a bridge must then have along with the words."""
    if one[0] != other[0]:
        return False
    if one[0] in elsewhere.POSTS:
        return elsewhere.are_related(one, other, bridges)
    forms = {one[1], other[1]}
    is_direct = "cut" not in forms or forms <= {*WITH_ITS_ID, "retweet"}
    return is_direct or any((one[0], form) in bridges for form in ("full", "retweet"))


@dataclass
class World:
    stored: set = field(default_factory=set)
    records: set = field(default_factory=set)  # post, form, and whether it came with the late metadata
    deleted: set = field(default_factory=set)
    dropped: set = field(default_factory=set)
    banned: set = field(default_factory=set)
    remembered: set = field(default_factory=set)  # banned posts whose whole text was seen
    annotated: dict = field(default_factory=dict)
    answered: dict = field(default_factory=dict)  # by task, the rows that one of its annotators has labelled
    refused: set = field(default_factory=set)  # the rows of other platforms that a ban covers
    has_own_cues: bool = False

    def _covered(self, post, knows_words):
        return {(post, form) for form in (FORMS if knows_words else (*WITH_ITS_ID, "retweet"))}

    @property
    def shown(self):
        noticed = self.deleted | self.dropped
        return self.stored.difference(*(self._covered(post, (post, "full") in self.stored) for post in noticed))

    def ingest(self, rows, is_late=False):
        self.remembered |= {post for post, form in rows if form == "full" and post in self.banned}
        self.stored |= set(rows)
        self.records |= {(*row, is_late) for row in rows}
        self._apply_bans()

    def forget(self, post):
        """Whether anything matched."""
        if self.stored.isdisjoint(self._covered(post, False)):
            return False
        self.banned.add(post)
        self.remembered |= {post} if (post, "full") in self.stored else set()
        self._apply_bans()
        return True

    def forget_elsewhere(self, rows):
        """Whether anything matched."""
        if self.stored.isdisjoint(rows):
            return False
        self.refused |= rows
        self._apply_bans()
        return True

    @property
    def read_by_people(self):
        return self.shown.intersection(set(self.annotated).union(*self.answered.values()))

    def _apply_bans(self):
        self.stored -= self.refused
        self.stored = self.stored.difference(*(self._covered(post, post in self.remembered) for post in self.banned))
        self.annotated = {row: label for row, label in self.annotated.items() if row in self.stored}
