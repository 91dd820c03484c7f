"""Finding a user's function, which is given as itself or as FILE.py:NAME."""

import inspect
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from corpus.errors import CorpusError, check_name
from corpus.runtime.digests import fingerprint

GivenFunction = Callable[..., Any] | str


@dataclass(frozen=True)
class UserFunction:
    name: str
    call: Callable[..., Any]
    version: str | None  # its attribute `version`
    source_hash: str | None  # of its file if it was named by that, or else of its own source, where Python has it


def load_function(given: GivenFunction) -> UserFunction:
    if isinstance(given, str):
        return _from_file(given)
    if not callable(given):
        raise CorpusError(f"give a function, or FILE.py:NAME, and not a value of type {type(given).__name__}.")
    name = getattr(given, "__name__", type(given).__name__)
    return UserFunction(name, given, _version_of(given), _source_hash(given))


def described(error: BaseException) -> str:
    """An exception of the user's code in a line, with the place where it was raised."""
    message = " ".join(str(error).split())[:300]
    summary = f"{type(error).__name__}: {message}" if message else type(error).__name__
    _, *frames = traceback.extract_tb(error.__traceback__)  # the first is our own call
    frames = [frame for frame in frames if not frame.filename.startswith("<frozen")]
    if not frames:
        return summary
    in_their_file = [frame for frame in frames if frame.filename == frames[0].filename]
    return f"{summary} ({Path(frames[0].filename).name}, line {in_their_file[-1].lineno})"


def _from_file(given: str) -> UserFunction:
    file, _, name = given.rpartition(":")
    if not file.endswith(".py") or not name.isidentifier():
        raise CorpusError(f"name a function as FILE.py:NAME, such as rules.py:is_advert, unlike {given!r}.")
    path = Path(file)
    if not path.is_file():
        raise CorpusError(f"there is no file {file}.")
    function = getattr(_run_file(path), name, None)
    if not callable(function):
        raise CorpusError(f"{file} has no function {name!r}.")
    source_hash = fingerprint(path.read_text("utf-8", errors="replace"))
    return UserFunction(name, function, _version_of(function), source_hash)


def _run_file(path: Path) -> ModuleType:
    """Runs a file as a module, which can import the files beside it."""
    path = path.resolve()
    spec = spec_from_file_location(f"_corpus_function_{fingerprint(str(path))}", path)
    assert spec
    module = module_from_spec(spec)
    sys.modules[spec.name] = module  # dataclasses and pickle look for it there
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        # Python's cached bytecode can miss an edit that was made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise CorpusError(f"{path.name} could not be loaded: {described(error)}") from error
    return module


def _version_of(function: Callable[..., Any]) -> str | None:
    version = getattr(function, "version", None)
    if not isinstance(version, str | int | float):
        return None
    check_name("a version's", str(version))
    return str(version)


def _source_hash(function: Callable[..., Any]) -> str | None:
    try:
        return fingerprint(inspect.getsource(function))
    except (OSError, TypeError):
        return None
