"""Invented posts of every platform, as files that the release with the format senticorpus_2 ingested."""

import json
from pathlib import Path

DID = "did:plc:inventedinventedinvented"
MOOD = ("какая радость :)", "какая досада :(")
SUBJECTS = [
    "Сосед починил нам калитку перед самым дождём",
    "Электричка ушла у меня прямо из-под носа",
    "На рынке появилась первая лесная земляника",
    "Батареи холодные уже четвёртые сутки подряд",
    "Дочка сама прочитала целую толстую книжку",
    "Зонтик остался лежать в утреннем трамвае",
    "Библиотеку открыли после долгого ремонта",
    "Молоко убежало и залило всю новую плиту",
    "Скворцы вернулись в наш старый скворечник",
    "Очередь в поликлинике растянулась до крыльца",
    "Бабушкин пирог получился с первого раза",
    "Принтер зажевал последнюю страницу диплома",
    "Возле школы наконец поставили светофор",
    "Кроссовки промокли насквозь ещё во дворе",
    "Тренер похвалил нас за вчерашнюю игру",
    "Посылка третью неделю лежит на таможне",
    "Рассада на подоконнике дружно пошла в рост",
    "Концерт отменили за полчаса до начала",
    "Щенок научился приносить домашние тапочки",
    "Интернет пропал посреди важного собеседования",
]


def post(number):
    return f"{SUBJECTS[number]}, {MOOD[number % 2]}"


def _message(number, text, name, account, **fields):
    moment = {"date": "2024-03-01T10:00:00", "date_unixtime": str(1709287200 + number)}
    return {"id": number, "type": "message", **moment, "from": name, "from_id": account, "text": text, **fields}


def _chat(number, kind, *messages):
    return {"name": "Двор", "type": kind, "id": number, "messages": list(messages)}


def _comment(number, author, text, **fields):
    return {"id": number, "date": 1600000000, "parents_stack": [], "from_id": author, "text": text, **fields}


def _youtube_thread(number, text):
    snippet = {
        "textOriginal": text,
        "authorDisplayName": "Зритель",
        "authorChannelId": {"value": f"UCinvented{number}"},
        "publishedAt": "2024-02-01T10:00:00Z",
    }
    return {"snippet": {"topLevelComment": {"id": f"UgInvented{number}", "snippet": snippet}}}


def _bluesky_post(key, text):
    record = {"$type": "app.bsky.feed.post", "text": text, "createdAt": "2025-03-01T10:00:00Z", "langs": ["ru"]}
    return {
        "uri": f"at://{DID}/app.bsky.feed.post/{key}",
        "author": {"did": DID, "handle": "dvor.example.com"},
        "record": record,
    }


def _mastodon_status(number, text):
    return {
        "id": str(113000000000000100 + number),
        "created_at": "2024-08-21T10:00:00.000Z",
        "uri": f"https://social.example/users/writer{number}/statuses/{113000000000000100 + number}",
        "visibility": "public",
        "spoiler_text": "",
        "content": f"<p>{text}</p>",
        "reblog": None,
        "reblogs_count": 1,
        "favourites_count": 2,
        "account": {"id": str(number), "username": f"writer{number}", "acct": f"writer{number}@social.example"},
    }


def _write(files):
    for name, content in files.items():
        spelt = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        Path(name).write_text(spelt, "utf-8")
    return list(files)


def write_sound_files():
    """Files of which no fault of that release changed the corpus."""
    return _write(
        {
            "telegram.json": _chat(
                77,
                "public_supergroup",
                _message(1, post(0), "Мария", "user5"),
                _message(2, post(1), "Вестник", "channel5"),
            ),
            "vk.json": {"items": [_comment(3, 8, post(2), owner_id=-4, post_id=1)]},
            "vk_without_wall.json": {"items": [_comment(9, 12, post(3))]},
            "youtube.json": {"items": [_youtube_thread(1, post(4)), _youtube_thread(2, post(5))]},
            "bluesky.json": {"posts": [_bluesky_post("3kfirst", post(6))]},
            "forum.csv": f'comment_id,author,text\n41,maria,"{post(7)}"\n42,pavel,"{post(8)}"\n',
        }
    )


def write_misread_files():
    """Files that that release stored under a wrong identity, or with a wrong text."""
    address = f"at://{DID}/app.bsky.feed.post/3ksecond"
    return _write(
        {
            "chats.csv": f'message_id,chat_id,author,text\n6,1,olga,"{post(9)}"\n6,2,igor,"{post(10)}"\n',
            "bluesky.csv": f'uri,author,createdAt,text\n{address},dvor.example.com,2025-03-02T10:00:00Z,"{post(11)}"\n',
            "mastodon.json": [_mastodon_status(1, post(12)), _mastodon_status(2, post(13))],
            "forwards.json": _chat(
                78,
                "public_supergroup",
                _message(1, post(14), "Мария", "user6"),
                _message(2, post(14), "Павел", "user7", forwarded_from="Мария", forwarded_from_id="user6"),
            ),
        }
    )


def write_private_chat():
    return _write({"private.json": _chat(5, "personal_chat", _message(1, post(15), "Мария", "user5"))})


def write_files_of_the_forgotten():
    """Each has one author who was then forgotten, and one who was not."""
    return _write(
        {
            "letters.csv": f'post_id,author,text\n51,gone,"{post(16)}"\n52,stays,"{post(17)}"\n',
            "toots.json": [_mastodon_status(3, post(18)), _mastodon_status(4, post(19))],
        }
    )
