import builtins
import sys
from types import ModuleType

import pytest

from corpus.runtime.progress import usual_track

pytestmark = pytest.mark.filterwarnings("error")


class ZMQInteractiveShell:
    """rich knows a notebook by the name of this class."""


@pytest.fixture
def notebook(monkeypatch):
    monkeypatch.setitem(sys.modules, "ipykernel", ModuleType("ipykernel"))
    monkeypatch.setattr(builtins, "get_ipython", ZMQInteractiveShell, raising=False)


@pytest.mark.parametrize(("total", "ending"), [(10, "100%"), (None, " 10 ")])
def test_a_notebook_gets_one_line_of_plain_text(notebook, capsys, total, ending):
    with usual_track()("Reading", total) as advance:
        assert capsys.readouterr().out.startswith("\rReading")
        advance(10)
    out, err = capsys.readouterr()
    assert ending in out
    assert "\x1b" not in out
    assert (out.count("\n"), err) == (1, "")


def test_work_that_fails_is_not_shown_as_done(notebook, capsys):
    with pytest.raises(KeyboardInterrupt), usual_track()("Reading", 10) as advance:
        advance(4)
        raise KeyboardInterrupt
    assert "40%" in capsys.readouterr().out.split("\r")[-1]


def test_no_work_gets_no_bar(notebook, capsys):
    with usual_track()("Reading", 0):
        pass
    assert capsys.readouterr() == ("", "")
