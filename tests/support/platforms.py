"""Made-up records of Telegram, VK and Bluesky, and ways to see what a database holds of them."""

import json
from pathlib import Path

import psycopg

from tests.support.tweets import rows

DID = "did:plc:madeupmadeupmadeupmadeup"
NOON = 1_740_830_400  # 2025-03-01 12:00 UTC


def message(number, text, name="Анна", account="user111", **fields):
    moment = {"date": "2025-03-01T12:00:00", "date_unixtime": str(NOON)}
    return {"id": number, "type": "message", **moment, "from": name, "from_id": account, "text": text, **fields}


def forward(number, text, sender="Анна", sender_id=None):
    fields = {"forwarded_from": sender} | ({"forwarded_from_id": sender_id} if sender_id else {})
    return message(number, text, "Борис", "user222", **fields)


def chat(*messages, number=1001, kind="public_supergroup"):
    return {"name": "Двор", "type": kind, "id": number, "messages": list(messages)}


def comment(number, text, author=111, **fields):
    return {"id": number, "date": NOON, "parents_stack": [], "from_id": author, "text": text, **fields}


def event(microsecond, kind, **fields):
    """One of Jetstream's."""
    moment = f"2025-03-01T12:00:00.{microsecond:06}Z"
    payload = {
        "$type": f"network.bsky.jetstream.subscribeEvents#{kind}",
        "seq": microsecond,
        "did": DID,
        "time": moment,
    }
    return {"$type": "message", "payload": payload | fields}


def commit(microsecond, operation, key, text=None):
    record = {"$type": "app.bsky.feed.post", "text": text, "createdAt": "2025-03-01T11:00:00Z", "langs": ["ru"]}
    fields = {"operation": operation, "collection": "app.bsky.feed.post", "rkey": key}
    return event(microsecond, "commit", **fields, **({"record": record} if text else {}))


def written(name, content):
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content, ensure_ascii=False))
    return name


def stored_texts(corpus):
    return sorted(text for (text,) in rows(corpus, "SELECT text FROM tweets WHERE text IS NOT NULL"))


def shown_texts(corpus):
    query = "SELECT text FROM tweets WHERE id NOT IN (SELECT tweet FROM withdrawn_tweets)"
    return sorted(text for (text,) in rows(corpus, query))


def member_texts(corpus, snapshot):
    return sorted(text for (text,) in rows(corpus, f"SELECT text FROM snapshot_tweets WHERE snapshot = '{snapshot}'"))


def files_holding(db, word):
    """The database's files that have these bytes, less PostgreSQL's write-ahead log."""
    if "://" not in db:
        return [path.name for path in Path(db).parent.glob(f"{Path(db).name}*") if word.encode() in path.read_bytes()]
    with psycopg.connect(db, autocommit=True) as connection:
        connection.execute("CHECKPOINT")
        holding = """SELECT relname FROM pg_class
            WHERE NOT relisshared AND pg_relation_size(oid) > 0
            AND position(%s IN pg_read_binary_file(pg_relation_filepath(oid))) > 0"""
        return [name for (name,) in connection.execute(holding, [word.encode()])]
