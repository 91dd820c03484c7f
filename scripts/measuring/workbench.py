"""Timing the workbench's pages through its own server."""

import subprocess
import time
from statistics import median

import requests

_LATER_VISITS = 9
_STILL_WORKING = 202


def page_times(corpus, db, snapshot):
    """Yields each page's address, the seconds of its first visit, and their median over later ones."""
    sections = ("snapshot", "audit", "plots", "vocabulary", "experiments")
    paths = ["/", *(f"/{section}?name={snapshot}" for section in sections)]
    paths += [f"/term?name={snapshot}&term=кот", "/search?q=кот", "/tweet?id=1", "/shares?labels=distant&by=day"]
    command = [*corpus, "serve", "--port", "0", "--no-browser", "--db", db]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            link = server.stdout.readline().strip()
            origin = link.partition("/?")[0]
            browser = requests.Session()
            browser.trust_env = False  # no proxy
            browser.get(link).raise_for_status()
            for path in paths:
                first, *later = (_visit(browser, origin + path) for _ in range(1 + _LATER_VISITS))
                yield path, first, median(later)
        finally:
            server.terminate()


def _visit(browser, address):
    started = time.perf_counter()
    while (response := browser.get(address)).status_code == _STILL_WORKING:
        time.sleep(0.05)
    response.raise_for_status()
    return time.perf_counter() - started
