"""What annotators read where a task has no guidelines of its own."""

from collections.abc import Sequence

from corpus.scheme import CLASSES
from corpus.store import Store

LONGEST_GUIDELINES = 20_000

_FOR_SENTIMENT = {
    "ru": """Оцените, какое чувство или оценку выражает автор, а не то, хороша ли сама новость.

Позитивный: радость, похвала, благодарность, надежда, нежность.
Негативный: злость, грусть, страх, жалоба, оскорбление, насмешка.
Нейтральный: сообщение, вопрос или реклама без чувства и оценки.
Смешанный: есть и то и другое, и ни одно не перевешивает.
Пропустить: текст непонятен или написан не по-русски.

Иронию размечайте по смыслу: «ну спасибо, удружили» — негативный. Смайлик из вежливости не делает текст позитивным.
Сообщение, на которое отвечает автор, дано только для контекста: его оценивать не нужно.
Работайте самостоятельно. Если сомневаетесь, выберите ближайшее и оставьте заметку.""",
    "en": """Judge the feeling or opinion that the author expresses, not whether the news is good.

Positive: joy, praise, thanks, hope, affection.
Negative: anger, sadness, fear, complaint, insult, mockery.
Neutral: a statement, question or advertisement with no feeling or opinion.
Mixed: both are there, and neither outweighs the other.
Skip: the text cannot be understood, or is not in Russian.

Label irony by what it means: «ну спасибо, удружили» is negative. A polite smiley does not make a text positive.
The post that the author answers is there for context only: do not judge it.
Work alone. If in doubt, choose the nearest label and leave a note.""",
}


_FOR_OWN_CLASSES = {
    "ru": """Выберите один класс, который лучше всего подходит к сообщению: {classes}.

Смешанный: подходят несколько, и ни один не перевешивает.
Пропустить: текст непонятен или написан не по-русски.

Сообщение, на которое отвечает автор, дано только для контекста: его оценивать не нужно.
Работайте самостоятельно. Если сомневаетесь, выберите ближайшее и оставьте заметку.""",
    "en": """Choose the one class that fits the post best: {classes}.

Mixed: several fit, and none outweighs the others.
Skip: the text cannot be understood, or is not in Russian.

The post that the author answers is there for context only: do not judge it.
Work alone. If in doubt, choose the nearest label and leave a note.""",
}


def guidelines_of(store: Store, task: str) -> dict[str, str]:
    """By language."""
    if own := store.tasks.find(task).guidelines:
        return dict.fromkeys(_FOR_SENTIMENT, own)
    return usual_guidelines(store.labels.labeller(task).classes)


def usual_guidelines(classes: Sequence[str]) -> dict[str, str]:
    """The guidelines for these classes, by language."""
    if set(classes) == set(CLASSES):
        return dict(_FOR_SENTIMENT)
    return {language: text.format(classes=", ".join(classes)) for language, text in _FOR_OWN_CLASSES.items()}
