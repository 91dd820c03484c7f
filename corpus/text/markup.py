"""What is dealt with before a text is cut at its spaces: markup, phone numbers and false faces."""

import html
import re

from corpus.text.personal import MAY_HAVE_MANY_DIGITS, has_many_digits, hide_personal_numbers
from corpus.text.shapes import HIDDEN_NUMBER

# Every text that `prepared` or `without_wrapping` would change matches this, in RE2's syntax.
MAY_NEED_PREPARING = rf"[&<\[{HIDDEN_NUMBER}]|[СCDД]:|[XХ]\)|:3|{MAY_HAVE_MANY_DIGITS}"

_ENTITY = re.compile(r"&(?:amp;)*([a-z]{2,6}|#\d{2,6}|#x[\da-fA-F]{2,5});")
_R_ESCAPES = re.compile(r"(?:<(?:[\da-f]{2}|U\+[\dA-F]{4,8})>)+")
_TAG = re.compile(
    r"</?(?:a|b|i|u|s|p|br|em|strong|span|div|img|code|pre|blockquote|li|ul|ol|h\d|font|tg-[a-z]+)(?: [^<>]{0,500})?/?>"
    r"|</?[A-Za-z]{3,20}/?>|<Emoji: [^<>]{1,100}>"
)
_VK_MENTION = re.compile(r"\[((?:id|club|public|event)\d+)(?::bp-\d+_\d+)?\|[^\[\]]{0,200}\]")
_VK_LINK = re.compile(r"\[(?:#alias\|[^\[\]|]{0,200}\|)?(https?://[^\s\[\]|]{1,500})(?:\|([^\[\]]{0,200}))?\]")
# [anna.kim|Анна]. A short lower-case pair is a choice in a manual: [on|off]
VK_NAMED_HANDLE = re.compile(
    r"\[(?![a-z]{1,4}\|[a-z]+\]|[\d.]+\|)@?([A-Za-z\d_]{2,32}(?:\.[A-Za-z\d][A-Za-z\d_]{0,31}){0,5})\|[^\[\]|]{1,200}\]"
)
VK_NAMED_PAGE = re.compile(
    r"\[(?i:((?:https?://)?(?:www\.|m\.)?(?:vk\.(?:com|ru|me)|vkontakte\.ru)/[^\s\[\]|]{0,500}))\|[^\[\]]{0,200}\]"
)
_MASTODON_MENTION = re.compile(r"@<span>([\w.@-]{1,200})</span>")
# One pair of angle brackets before another: List<A><B>, <td class="x"><my-tag>
_ANGLE_PAIR = re.compile(r"</?(?:[A-Za-z][^<>]{0,200}|\w[^<>\s]{0,200})>{1,5}(?=[_.]?<[/!]?\w[^<>]{0,200}[<>])")

# Stems of words that a single letter may follow, and words that a number may follow.
_LETTERED = (
    "витамин|гепатит|групп|класс|категори|вариант|план|пункт|диск|сери|тип|корпус|блок|литер|букв|раздел|язык|зон"
    "|сектор|отдел|терминал|подъезд|секци|фаз|точк|приложени|уров[не]|разряд|модел|зал|выход|част|ответ|вирус|белок"
)
_MEASURED = (
    "цена|стоимость|сч[её]т|оценка|рейтинг|баллы?|итого?|всего|сумма|кол-во|количество|возраст|номер|этаж|размер|вес"
    "|уровень|глава|серия|сезон|часть|место|ответ|комнат|срок|курс|класс|версия"
)
_UNITS = r"руб|р\.|тыс|млн|шт|кг|км|грн|долл|евро|мин|час|дн[яе]|год|из \d"
# Each match is followed by a space, which parts what would have been a face.
_NO_FACE = re.compile(
    rf"(?i:\b(?:{_LETTERED})[а-я]{{0,3}}) [СCDД](?=:)"  # витамин С:
    r"|(?<=\w-)[СCDД](?=:)"  # Objective-C:
    r"|\([^()]{1,200} [XХ](?=\)(?!\)))"  # (из отдела Х)
    rf"|(?i:\b(?:{_MEASURED})):(?=3)|\w:(?=3 ?(?:{_UNITS}))"  # цена:3
)
# A quick test before _NO_FACE. It begins with a class, which is quickly sought.
_MAY_BE_NO_FACE = re.compile(r"[:)](?:(?<=[СCDД]:)|(?<=[XХ]\))|(?<=:)3)")


def prepared(text: str, version: int) -> tuple[str, bool]:
    """The text as that version of the scanner cuts it, and whether it has digits enough for a phone number."""
    plain = without_wrapping(text, version)
    may_hold_numbers = version >= 3 and has_many_digits(plain)
    if may_hold_numbers:
        plain = hide_personal_numbers(plain)
    if version >= 2:
        plain = without_false_faces(plain, version)
    return plain, may_hold_numbers


def without_wrapping(text: str, version: int) -> str:
    """Turns HTML entities into characters, and takes markup out. Some archives escaped their texts twice."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};"), text)
    return without_markup(text, version) if version >= 2 else text


def _from_r(escapes: re.Match[str]) -> str:
    """Decodes R's escapes. It writes what its locale lacks as <U+1F60A>, or as the bytes of UTF-8 or of surrogates."""
    codes = [int(digits, 16) for digits in re.findall(r"<(?:U\+)?(\w+)>", escapes[0])]
    if "U+" in escapes[0] and not re.search(r"<\w\w>", escapes[0]):
        text = "".join([chr(code) if code < 0x110000 else " " for code in codes])
    else:
        data = b"".join(
            [bytes([code]) if code < 256 else chr(min(code, 0x10FFFF)).encode(errors="replace") for code in codes]
        )
        try:
            text = data.decode(errors="surrogatepass")
        except UnicodeDecodeError:
            return " "
    # A trip through UTF-16 joins pairs of surrogates, and drops lone ones.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").replace("\0", " ")


def without_markup(text: str, version: int) -> str:
    """Takes tags out and spells VK's mentions as handles, as that version of the scanner does.

    >>> without_markup("[id1|Анна Ким], да<br>ура<U+0001F60A>", 3)
    '@id1, да ура😊'
    """
    if "<" in text:
        if version >= 3:
            text = _MASTODON_MENTION.sub(r"@\1", text)
        text = _TAG.sub(" ", _R_ESCAPES.sub(_from_r, text))
    if "[" in text:
        text = _VK_MENTION.sub(r"@\1", text)
        if version >= 3:
            text = VK_NAMED_HANDLE.sub(r"@\1 ", text)
            text = VK_NAMED_PAGE.sub(r" \1 ", text)
        text = _VK_LINK.sub(r"\2 \1 ", text)
    return text


def without_false_faces(text: str, version: int) -> str:
    """Puts a space into what only looks like a face, as that version of the scanner does.

    >>> without_false_faces("Витамин С: где его искать", 3)
    'Витамин С : где его искать'
    """
    if version >= 3 and "<" in text:
        text = _ANGLE_PAIR.sub(r"\g<0> ", text)
    return _NO_FACE.sub(r"\g<0> ", text) if _MAY_BE_NO_FACE.search(text) else text
