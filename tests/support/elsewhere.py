"""Posts of other platforms for the model in `world`. Their numbers collide, and their authors are namesakes.

A post has a first text, and may have an edit, a forward, and a near copy by someone else.
"""

from typing import NamedTuple

from tests.support.platforms import NOON, chat, comment, message
from tests.support.tweets import filler

FORWARDER = "user222"


class Person(NamedTuple):
    id: object
    name: str
    naming: dict  # the arguments of `forget`


class Post(NamedTuple):
    platform: str
    place: int | None  # its chat or wall
    number: int
    author: str
    forms: tuple


# On X, author0 and author1 are other people.
PEOPLE = {
    "anna": Person("user111", "Анна", {"author_ids": "user111"}),
    "her namesake": Person("user999", "Анна", {"author_ids": "user999"}),
    "a channel": Person("channel111", "Анна", {"author_ids": "channel111"}),
    "the forwarder": Person(FORWARDER, "Борис", {"author_ids": FORWARDER}),
    "on vk": Person(111, "author0", {"authors": "author0", "platform": "vk"}),
    "also on vk": Person(999, "anna", {"author_ids": 999, "platform": "vk"}),
    "in a table": Person(None, "author1", {"authors": "author1", "platform": "unknown"}),
    "also in a table": Person(None, "anna", {"authors": "anna", "platform": "unknown"}),
    "a copier": Person(None, "copier", {"authors": "copier"}),
}
_ALL = ("first", "edit", "forward", "near")
POSTS = dict(
    enumerate(
        [
            Post("telegram", 1, 7, "anna", _ALL),
            Post("telegram", 2, 7, "her namesake", _ALL),
            Post("telegram", 1, 8, "a channel", _ALL),
            Post("telegram", 2, 8, "anna", ("first", "forward")),
            Post("vk", -1, 7, "on vk", ("first", "edit")),
            Post("vk", -2, 7, "also on vk", ("first", "edit")),
            Post("vk", None, 7, "on vk", ("first",)),
            Post("vk", None, 7, "also on vk", ("first", "near")),
            Post("table", 1, 7, "in a table", ("first", "near")),
            Post("table", 2, 7, "also in a table", ("first",)),
        ],
        20,
    )
)
WITH_WHOLE_IDS = [post for post, facts in POSTS.items() if facts.platform != "table" and facts.place]


def has_a_cue(post, form):
    return form != "edit" or post % 3 != 0


def text(post, form):
    word, cue = filler(post).split()[0], (":(", ":)")[post % 2] if has_a_cue(post, form) else ""
    if form == "edit":  # which is the shorter
        return f"{filler(post + 300, 6)} {word} всё время {cue}".strip()
    first = f"{word} всё время {filler(post + 100, 10)} {cue}"
    return f"Пишут {first}" if form == "near" else first


def post_id(post):
    facts = POSTS[post]
    return f"{facts.place}{'/' if facts.platform == 'telegram' else '_'}{facts.number}"


def record(post, form):
    facts, words = POSTS[post], text(post, form)
    person = PEOPLE[facts.author]
    if form == "near":
        return {"message_id": facts.number, "chat_id": post, "author": "copier", "text": words}
    if form == "forward":
        sender = {"forwarded_from": person.name, "forwarded_from_id": person.id}
        return chat(message(post, words, "Борис", FORWARDER, **sender), number=3)
    if facts.platform == "telegram":
        edit = {"edited_unixtime": str(NOON + 60)} if form == "edit" else {}
        return chat(message(facts.number, words, person.name, person.id, **edit), number=facts.place)
    if facts.platform == "vk":
        fields = ({"owner_id": facts.place} if facts.place else {}) | ({"edited": NOON + 60} if form == "edit" else {})
        profiles = [{"id": person.id, "screen_name": person.name}]
        return {"items": [comment(facts.number, words, person.id, **fields)], "profiles": profiles}
    return {"message_id": facts.number, "chat_id": facts.place, "author": person.name, "text": words}


# By their text, and whether the forwarder posted them.
ROWS = {(text(post, form), form == "forward"): (post, form) for post, facts in POSTS.items() for form in facts.forms}


def rows_of(post):
    """What goes when the post is forgotten. A near copy is its own author's."""
    return {(post, form) for form in POSTS[post].forms if form != "near"}


def rows_by(person):
    """What goes when the person is forgotten."""
    own_form = {"the forwarder": "forward", "a copier": "near"}.get(person)
    theirs = [rows_of(post) for post, facts in POSTS.items() if facts.author == person]
    return {row for row in ROWS.values() if row[1] == own_form}.union(*theirs)


def are_related(one, other, bridges):
    """An edit is tied by its id alone, so it takes the first text to tie it to that text's copies."""
    forms = {one[1], other[1]}
    return "edit" not in forms or forms <= {"first", "edit"} or (one[0], "first") in bridges
