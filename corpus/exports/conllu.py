"""CoNLL-U: a sentence per tweet, with lemmas, parts of speech and features, and no syntax."""

from collections.abc import Iterator
from pathlib import Path

from corpus.exports.examples import Examples


def write_conllu(examples: Examples, split: str, path: Path) -> Iterator[str]:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for number, (label, tweet_id, tokens) in enumerate(examples.tagged(split), 1):
            if not tokens:
                continue
            comments = {
                "sent_id": f"{split}-{number}",
                "tweet_id": tweet_id,
                "label": label,
                "text": " ".join(token[0] for token in tokens),
            }
            file.writelines(f"# {name} = {value}\n" for name, value in comments.items() if value)
            for position, (form, _, lemma, part, features) in enumerate(tokens, 1):
                file.write(f"{position}\t{form}\t{lemma or '_'}\t{part}\t_\t{features}\t_\t_\t_\t_\n")
            file.write("\n")
            yield label
