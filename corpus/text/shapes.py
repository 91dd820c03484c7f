"""What links, faces and words look like inside one run of text without spaces."""

import re
from functools import cache
from itertools import groupby

# Stands for a phone or card number while a text is scanned. Unicode keeps this code for a program's own use.
HIDDEN_NUMBER = "\ufdd0"

_NEVER = "(?!)"
_LETTER = r"[^\W\d_]"
_WORD_START = r"(?<![^\W_])"
_WORD_END = r"(?![^\W_])"
_EYES = r"(?:>?[:;=]{1,3}['’,]?-*|(?<!\d)%-?|(?<!\w)[8BВ]-(?=[()])|:[o^](?=[()]))"
_COLON = r"(?:[:;]-?|(?<![A-Za-z\d])=)"
_ZEROS = r"(?:[0)]*\))?(?:0+(?![\d:.,]?\d))?"  # )0)0: the shift key let go too early
_NINES = r"(?:[9(]*\()?(?:9+(?![\d:.,]?\d))?"

_XD = rf"(?:{_WORD_START}[xXхХ]-?[DДdд]+|(?<=[a-zа-яё])[xXхХ][DД]+|(?<=[А-ЯЁ])[xXхХ]D+|[хХ]D+){_WORD_END}"
_TEARS = rf"(?:[TТт]_+[TТт]|{_WORD_START}[TТ][.-][TТ](?!\.)){_WORD_END}"
_STARE = rf"(?:[oOоО]_+[oOоО0]|{_WORD_START}(?:0_+[oOоО0]|[oOоО]\.[oOоО](?!\.)|[оo][ОO])){_WORD_END}"
_C_SMILE = rf"(?:{_WORD_START}[cCсС]|(?<=[а-яё])[cCС]):+(?![\w/\\()*])"
_D_FROWN = rf"(?:{_WORD_START}[DД]+|(?<=[а-яё])[DД]+|(?<=[А-ЯЁ])D+)-?:+(?![\w/\\()*])"
_LOOSE_D = rf"(?:{_WORD_START}(?:D{{3,}}|Д{{3,}})|(?<=[а-яё)])D+){_WORD_END}"

# Each face under the name that the cue table knows it by. The first match wins.
FACES = {
    "¯\\_(ツ)_/¯": r"¯?\\?_?\(ツ\)_?/?¯?|ツ",
    ";)": rf";-*\){_ZEROS}",
    ":)": rf"{_EYES}\){_ZEROS}|[:=]-?[\]}}]+",
    ":(": rf"{_EYES}\({_NINES}|[:=]-?[\[{{]+(?!\w)",
    ":D": rf"{_EYES}(?:[DДdд]+(?!{_LETTER})|D+(?![A-Za-z])|Д{{2,}})",
    ":*": r"[:;=]-?\*+",
    ":P": rf"{_COLON}[PpРрЪъb]+{_WORD_END}",
    ":3": rf"(?<!\d)(?:{_COLON}[3зЗ]+)+(?![\w%]|[:.,]\d)",
    ":c": rf"[:=]['’]?-?[cCсС]+{_WORD_END}",
    ":/": r"[:=]-?[/\\]+(?![A-Za-z\d/\\])",
    ":|": r"[:=]-?\|+",
    ":o": rf"(?<!\d){_COLON}(?:[oOоО]+|0|[sS$@])(?!\w|[:.,]\d)",
    "xD": _XD,
    "x)": rf"(?<![\w(])[xXхХ]\){_ZEROS}",
    "x(": rf"{_WORD_START}[xXхХ]\({_NINES}(?!\w)",
    "c:": _C_SMILE,
    "D:": _D_FROWN,
    "DDD": _LOOSE_D,
    "(:": r"\(+-?[:=](?![\w()*])",
    "<3": r"(?<!\d)(?:<[3зЗ]+)+(?![\w%]|[.,]\d)",
    "</3": r"<[/\\]3+",
    "^_^": r"=?\^+(?:[_.,-]*|[oOоОwω3з])\^+=?",
    "*_*": r"\*(?:[_.-]+|[oOоО0]+)\*",
    "\\o/": r"\\[oOоО0m]/",
    "T_T": rf"{_TEARS}|;[_-]+;",
    "-_-": r"""-(?:_+|\.)-["']*|=_+=""",
    ">_<": r">{1,3}[_.]*<+|>[_.]+>|<[_.]+<",
    "._.": r"\._+\.",
    "o_O": rf"{_STARE}|@_+@|{_WORD_START}[xXхХ]_+[xXхХ]{_WORD_END}",
}

_PLAIN = r"""[А-ФЦ-ЯЁа-фц-яё][а-яё]|[,!?…"«»—]"""  # no link, face or number begins so
_MODIFIERS = "[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*"
_PATH = r"(?:(?:[\w%&?#=~+/:;.,!@*'$-]|\([\w%.,-]+\))*(?:[\w/#]|\([\w%.,-]+\)))?"
_SITE = r"(?:[A-Za-z\d][A-Za-z\d-]{0,62}\.){1,4}"
_ZONES = "ru|com|org|net|ua|by|kz|su|io|me|ly|tv|fm|info|be|gl|cc"
_MORE_ZONES = "рф|social|app|dev|xyz|online|site|news|link|media|pro|biz|club|shop|edu|gov|eu|uk|de|[a-z]{2,10}(?=/\\w)"
_RUSSIAN_HOST = r"(?:[^\W_][\w-]{0,62}\.){1,4}(?:рф|РФ)\b"
_HOST = rf"(?:{_SITE}(?:xn--[a-z\d]+|[A-Za-z]{{2,24}})(?![A-Za-z\d])|{_RUSSIAN_HOST})"
_LATIN_EMAIL = rf"(?<![A-Za-z\d])(?!RT@)[A-Za-z\d][A-Za-z\d_.+-]{{0,63}}@{_HOST}"
# A Russian word before @ is mostly glued to a handle, so it counts only with a Russian host: иван@почта.рф
_EMAIL = rf"{_LATIN_EMAIL}|{_WORD_START}[^\W_][\w.+-]{{0,63}}@{_RUSSIAN_HOST}"


@cache
def _unicode_emoji() -> str:
    """A pattern for one character that Unicode counts as an emoji."""
    from emoji import EMOJI_DATA

    codes = sorted(ord(emoji) for emoji in (*EMOJI_DATA, "♡", "☻") if len(emoji) == 1)  # these two are used as emoji
    ranges = ""
    # Along consecutive codes, a code less its index stays the same.
    for _, pairs in groupby(enumerate(codes), lambda pair: pair[1] - pair[0]):
        consecutive = [code for _, code in pairs]
        ranges += f"{chr(consecutive[0])}-{chr(consecutive[-1])}"
    # The long class is searched range by range, so letters and marks are turned away first.
    return f"(?![\0-\xa8\u0400-\u052f])[{ranges}]"


def _versioned(version: int) -> dict[str, str]:
    """The shapes that differ between the scanner's versions. Kept models and snapshots are read with their own."""
    if version == 1:
        return {
            "picture": "[\u2190-\u21ff\u2300-\u23ff\u25a0-\u27bf\u2900-\u2bff\u3030\u303d\U0001f000-\U0001faff]",
            "zones": _ZONES,
            "handle": r"[A-Za-z\d_]+",
            "link start": "https?://",
            "file": _NEVER,
        }
    shapes = {
        "picture": _unicode_emoji(),
        "zones": f"{_ZONES}|{_MORE_ZONES}",
        # Other platforms' handles have dots, hyphens and Cyrillic. On X a Russian word may be glued to one.
        "handle": r"(?:[A-Za-z\d_]+(?:[.-][A-Za-z\d][A-Za-z\d_]*)*|(?<!\w@)[А-ЯЁа-яё]\w+(?:[.-][^\W_]\w*)*)",
        "link start": r"https?://|pic\.(?:twitter|x)\.com/|www\.\w",
        "file": rf"{_WORD_START}[A-Za-zС]:\\\w[\w\\.-]*|pic\.x\.com/[A-Za-z\d]*",
    }
    if version >= 3:
        shapes["handle"] += f"(?:@{_HOST})?"  # Mastodon's @user@host.example
        shapes["link start"] += f"|{_LATIN_EMAIL}"
    return shapes


def _link(shapes: dict[str, str]) -> str:
    return (
        r"(?:(?i:https?://t\.co|pic\.twitter\.com)/[A-Za-z\d]*"  # ends where a face may begin: t.co/x1:D
        rf"|(?i:https?://|ftp://|www\.){_PATH}|{shapes['file']}"
        rf"|{_WORD_START}(?:[A-Za-z\d][\w.+-]{{0,63}}@)?{_SITE}(?:{shapes['zones']})\b(?:/{_PATH})?)(?:\.?…)?"
        rf"|{_WORD_START}(?:https?:?/?(?:…|\.\.\.|$)|ht{{0,2}}…)"  # a link cut by a retweet's length limit
    )


def _mention(shapes: dict[str, str]) -> str:
    return rf"[@＠](?!_+@){shapes['handle']}…?"


@cache
def link_or_mention_pattern() -> re.Pattern[str]:
    """Matches the links, e-mail addresses and mentions of a whole text, as version 3 of the scanner finds them."""
    shapes = _versioned(3)
    return re.compile(f"(?=[A-Za-z\\d@＠])(?:{_link(shapes)}|{_LATIN_EMAIL}|{_mention(shapes)})")


# Each face's name, by the name of its group in the pattern.
GROUP_FACES = {f"face{index}": name for index, name in enumerate(FACES)}


def _extra_cue(cue: str) -> str:
    """The shape of a user's cue, which never matches inside a longer word."""
    start = _WORD_START if cue[0].isalnum() else ""
    end = _WORD_END if cue[-1].isalnum() else ""
    return start + re.escape(cue) + end


def _shapes_by_kind(extra_cues: tuple[str, ...], version: int) -> dict[str, str]:
    """The shape of each kind of span, in the order in which they are tried."""
    extra = "|".join(map(_extra_cue, sorted(extra_cues, key=len, reverse=True)))
    shapes = _versioned(version)
    picture = shapes["picture"] + _MODIFIERS
    # A word stops before a face or a link that is glued to it: приветхD
    glued = "|".join([_XD, _TEARS, _STARE, _C_SMILE, _D_FROWN, _LOOSE_D, shapes["link start"]])
    part = rf"(?:[а-фц-яё](?=[а-яё])|(?!{glued})[^\W_][\u0300-\u036f]*)+"
    return {
        "url": _link(shapes),
        "extra": f"(?i:{extra})" if extra else _NEVER,
        "mention": _mention(shapes),
        **{group: FACES[name] for group, name in GROUP_FACES.items()},
        "emoji": f"[\U0001f1e6-\U0001f1ff]{{2}}|[0-9#*]\ufe0f?\u20e3|[\u203c\u2049\u2139]\ufe0f?"
        f"|{picture}(?:\u200d{picture})*",
        "closing": rf"\){_ZEROS}(?:-?:$)?",
        "opening": rf"\((?:9*\({_NINES}|(?<=[^\W\d]\()9+$)?",
        "retweet": rf"{_WORD_START}(?:RT|РТ(?=:?@)){_WORD_END}",
        "hashtag": rf"#{part}(?:_{part})*",
        "number": rf"\d+(?:[.,:/]\d+)*(?!\d|-?{_LETTER})",
        "word": rf"{part}(?:[-'’]{part})*",
        "punctuation": r"""[.!?…]+|[,:;"«»„“”'’–—/%№+&$€₽-]""",
        "symbol": r".",
    }


def span_pattern(extra_cues: tuple[str, ...], version: int) -> re.Pattern[str]:
    """A pattern that matches every character. The name of the group that matched is the kind of span."""
    kinds = _shapes_by_kind(extra_cues, version)
    groups = [f"(?P<{kind}>{shape})" for kind, shape in kinds.items()]
    url, extra = groups[:2]
    # Trying forty shapes at every word and comma would take most of a build's time.
    first = list(kinds).index("mention")
    last = list(kinds).index("word")
    alternatives = [
        f"(?!{_PLAIN}){url}",
        extra,
        f"(?!{_PLAIN})(?:{'|'.join(groups[first:last])})",
        *groups[last:],
    ]
    if version >= 3:
        alternatives.insert(0, rf"(?=[\w.+-]{{1,64}}+@)(?P<email>{_EMAIL})|(?P<personal>{HIDDEN_NUMBER})")
    return re.compile("|".join(alternatives), re.DOTALL)
