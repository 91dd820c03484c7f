"""What the measuring scripts share."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("CORPUS_TEST_DATA") or ROOT.parent / "shared" / "data")


def use_venv():
    """Start the script again in .venv, unless this Python has all that it needs."""
    if not all(map(find_spec, ("corpus", "rumorph", "psutil", "conllu"))):
        subprocess.run([ROOT / "scripts" / "setup", "dev"], check=True)
        if Path(sys.prefix) != ROOT / ".venv":
            python = ROOT / ".venv" / "bin" / "python"
            os.execv(python, [python, *sys.argv])


def require_data():
    if not DATA.is_dir():
        raise SystemExit(f"error: the data sets are not in {DATA}. Name their folder in CORPUS_TEST_DATA.")


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print(flush=True)
