"""Local workers by themselves. tests/test_faults.py kills them under whole commands."""

import subprocess
import sys
from pathlib import Path

import pytest

from corpus import CorpusError
from corpus.runtime.workers import Workers

DIE_AT_ONCE = "import os, signal; os.kill(os.getpid(), signal.SIGKILL)"
DIE_HALFWAY_THROUGH_THE_RESULT = """
from multiprocessing.connection import Connection

def send_half(connection, data):
    import os, signal
    os.write(connection.fileno(), (10**6).to_bytes(4) + b"half")
    os.kill(os.getpid(), signal.SIGKILL)

Connection.send_bytes = send_half
"""


@pytest.mark.parametrize("death", [DIE_AT_ONCE, DIE_HALFWAY_THROUGH_THE_RESULT], ids=["at once", "halfway"])
def test_a_worker_that_dies_hangs_nothing_and_the_next_work_gets_new_workers(death):
    workers = Workers(2)
    with pytest.raises(CorpusError, match="died"):
        list(workers.map(exec, ["pass", death, "pass", "pass"]))
    assert list(workers.map(abs, range(8))) == list(range(8))
    workers.close()


def test_a_script_needs_no_main_guard():
    Path("script.py").write_text("""
from corpus.runtime.workers import Workers
print("started")
workers = Workers(2)
print(sum(workers.map(abs, range(8))))
workers.close()
""")
    result = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("started\n28\n", "")
