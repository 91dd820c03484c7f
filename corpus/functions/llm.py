"""An LLM as a labeller."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any

from corpus.classes import as_settings
from corpus.errors import CorpusError, FatalError, check_name
from corpus.functions.chat import TOKEN_COUNTS, Chat, StoppedError, check_address
from corpus.functions.prompts import class_in, masked, prompt_for, request_for
from corpus.functions.runs import Labels, Run, carry_out, classes_for, origin_for, plan_run
from corpus.labels.guidelines import LONGEST_GUIDELINES, usual_guidelines
from corpus.labels.labellers import LLM, check_free
from corpus.options import FunctionOptions
from corpus.runtime.digests import fingerprint
from corpus.scheme import MODEL
from corpus.store import Store
from corpus.store.records import Labeller, in_batches
from corpus.text.storable import storable
from corpus.workspace import Workspace

if TYPE_CHECKING:
    from pandas import DataFrame

_USUAL_PARALLEL = 4
_TWEETS_PER_THREAD = 10  # in a batch


def plan_llm(
    store: Store, name: str, guidelines: str | None, given_classes: Sequence[str], options: FunctionOptions
) -> Run:
    """What the LLM is to label, and with which prompt. What is not given stays as it was. Stores nothing."""
    _check_options(options)
    check_free(store, name, LLM)
    stored = store.labels.labellers().get(name)
    earlier = stored.settings if stored else {}
    model = options.llm_model or earlier.get("model")
    if not model:
        raise CorpusError("say which of the server's models is to answer: --llm-model NAME")
    check_name("a model's", model)
    classes = classes_for(stored, given_classes)
    own_guidelines = earlier.get("guidelines") if guidelines is None else _checked(guidelines)
    prompt = prompt_for(own_guidelines or usual_guidelines(classes)["en"], classes)

    change = None
    if stored and model != earlier.get("model"):
        change = f"from the model {earlier.get('model')}, and this is {model}"
    elif stored and prompt != earlier.get("prompt"):
        change = "under another prompt, with other guidelines or classes"

    settings = as_settings(classes) | {
        "model": model,
        "prompt": prompt,
        "guidelines": own_guidelines,
        "version": fingerprint([model, prompt]),
    }
    origin = origin_for(stored, MODEL if change else None, MODEL, starts_afresh=change is not None)
    return plan_run(store, Labeller(name, LLM, settings, 0, origin), change, options, options.seed or 0)


def _check_options(options: FunctionOptions) -> None:
    check_address(str(options.llm))
    if options.limit is None:
        raise CorpusError("each tweet is a request, which may cost money. Say how many to send: --limit 100")
    if options.origin not in (None, MODEL):
        raise CorpusError(f"an LLM's labels have the origin {MODEL}.")
    if options.version is not None:
        raise CorpusError("an LLM's version is its model and its prompt, so it takes no --version.")


def _checked(guidelines: str) -> str:
    if not isinstance(guidelines, str) or not 0 < len(guidelines.strip()) <= LONGEST_GUIDELINES:
        raise CorpusError(f"the guidelines must be a text of 1 to {LONGEST_GUIDELINES:,} characters.")
    return "\n".join(storable(guidelines).strip().splitlines())


def first_request(store: Store, run: Run) -> dict[str, Any] | None:
    """The body of the request that the run would begin with."""
    for ids in in_batches(run.tweets, 1):
        for (text,) in store.tweets.shown(ids, "text"):
            if post := masked(text):
                return _request(run.labeller, post)
    return None


def _request(labeller: Labeller, post: str) -> dict[str, Any]:
    return request_for(labeller.settings["model"], labeller.settings["prompt"], labeller.classes, post)


def run_llm(workspace: Workspace, run: Run, options: FunctionOptions) -> dict[str, int]:
    """Labels the run's tweets. It says how many tokens were used even if it stops early."""
    parallel = options.parallel or _USUAL_PARALLEL
    with closing(Chat(str(options.llm), workspace.store.say)) as chat:
        label_batch = partial(_label_batch, chat, run.labeller, parallel, options.where)
        try:
            counts = carry_out(workspace, run, label_batch, options.batch_size or parallel * _TWEETS_PER_THREAD)
        finally:
            _say_tokens(workspace.store, chat)
    return counts | {name: chat.tokens[name] for name in TOKEN_COUNTS}


def _say_tokens(store: Store, chat: Chat) -> None:
    sent, received = (chat.tokens[name] for name in TOKEN_COUNTS)
    if sent or received:
        store.say(f"Tokens used: {sent:,} in prompts and {received:,} in answers. Requests answered: {chat.replies:,}.")
    elif chat.replies:
        store.say(f"The server did not count its tokens. Requests answered: {chat.replies:,}.")


def _label_batch(
    chat: Chat, labeller: Labeller, parallel: int, where: str | None, tweets: DataFrame, labels: Labels
) -> None:
    """Asks about the tweets side by side. After a failure none is sent, but answers on their way are still taken."""

    def label(tweet: int, post: str) -> None:
        try:
            labels[tweet] = _label_of(chat, labeller, tweet, post, where) if post else None
        except StoppedError:
            return
        except BaseException:
            chat.stop()
            raise

    asked = []
    with ThreadPoolExecutor(parallel) as threads:
        try:
            for tweet, text in zip(tweets["id"].tolist(), tweets["text"], strict=True):
                asked.append(threads.submit(label, tweet, masked(text)))
                if not chat.replies:  # one at a time until the key, the address and the model have proved right
                    asked[-1].result()
            wait(asked)
        except BaseException:
            chat.stop()
            raise
    for request in asked:
        request.result()


def _label_of(chat: Chat, labeller: Labeller, tweet: int, post: str, where: str | None) -> str | None:
    advice = _how_to_pass_over(tweet, where)
    try:
        answer = chat.ask(_request(labeller, post))
    except FatalError as error:
        raise FatalError(f"stopped at tweet {tweet}: {error}") from None
    except CorpusError as error:
        raise CorpusError(f"the server refused the request for tweet {tweet}. {error}\n{advice}") from None
    if answer is None:
        return None
    if label := class_in(answer, labeller.classes):
        return label
    raise CorpusError(
        f"the answer on tweet {tweet} is {chat.without_key(answer)[:80]!r}, which is not among "
        f"{', '.join(labeller.classes)}. Does the server keep answers to a JSON schema?\n{advice}"
    )


def _how_to_pass_over(tweet: int, where: str | None) -> str:
    """A second --where would replace the first, and send the posts that it kept here."""
    if where:
        narrower = shlex.quote(f"({where}) AND id <> {tweet}")
        return f"To go on without this tweet, change the condition to: --where {narrower}"
    return f'To go on without this tweet, add: --where "id <> {tweet}"'
