"""The command line: argument parsing and printing only."""

import io
import os
import sys
from contextlib import suppress
from importlib import import_module

from corpus.cli.app import app
from corpus.cli.output import say
from corpus.errors import CorpusError
from corpus.runtime.process import prepare_for_batches

__all__ = ["app", "main"]

# Importing a module adds its commands.
_MODULES = (
    "building",
    "updating",
    "snapshots",
    "labellers",
    "collecting",
    "analysis",
    "shares",
    "annotating",
    "tasks",
    "models",
    "experiments",
    "lexicons",
    "vectors",
    "exports",
    "forgetting",
    "database",
)
for _module in _MODULES:
    import_module(f"corpus.cli.{_module}")


def main() -> None:
    prepare_for_batches()
    _use_utf8()
    try:
        app(prog_name="corpus")
    except BrokenPipeError:  # corpus sql ... | head
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except CorpusError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    except UnicodeError:
        _fail("an argument or standard input is not valid UTF-8.")
    except OverflowError:
        _fail("a number is too large.")


def _use_utf8() -> None:
    """Sets the standard streams to UTF-8. On Windows, pipes and files would be in the ANSI code page."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    if isinstance(sys.stdin, io.TextIOWrapper):
        with suppress(io.UnsupportedOperation):  # a program that calls us has already read from it
            sys.stdin.reconfigure(encoding="utf-8-sig")  # Windows' own tools begin with a byte order mark


def _fail(message: str) -> None:
    say(f"error: {message}")
    sys.exit(1)
