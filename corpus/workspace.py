"""What every feature works with, and the base of each feature's part of `Corpus`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, isfunction, signature
from typing import Any

from corpus.errors import check_keywords
from corpus.runtime.progress import Track, untracked
from corpus.runtime.workers import Workers
from corpus.store import Store


@dataclass(frozen=True)
class Workspace:
    store: Store
    workers: Workers
    track: Track = untracked


class Feature:
    """A group of the API's methods. Given a wrong keyword, each of them names the right one."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._store = workspace.store

    def __init_subclass__(cls) -> None:
        for name, method in list(vars(cls).items()):
            if isfunction(method) and (name == "__init__" or not name.startswith("_")):
                setattr(cls, name, _checking_keywords(method))


def _checking_keywords(method: Callable[..., Any]) -> Callable[..., Any]:
    _, *parameters = signature(method).parameters.values()
    if any(parameter.kind is Parameter.VAR_KEYWORD for parameter in parameters):
        return method
    known = [parameter.name for parameter in parameters]

    @wraps(method)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        check_keywords(keywords, known)
        return method(*arguments, **keywords)

    return checked
