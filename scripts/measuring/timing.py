"""Timing a command together with its worker processes."""

import os
import subprocess
import tempfile
import time
from contextlib import suppress
from statistics import median
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float

    def cells(self):
        return f"{self.wall:.1f}", f"{self.cpu:.1f}", f"{self.megabytes:,.0f}"


def measure(*command):
    """Memory is the peak of all processes' resident sizes summed. A database server's share is in neither figure."""
    with tempfile.TemporaryFile() as errors:
        started, peak, ticks = time.perf_counter(), 0, 0
        process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors)
        family = [process]
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            with suppress(psutil.Error):
                family = family if (ticks := ticks + 1) % 10 else [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.025)
        wall = time.perf_counter() - started
        if ended[1]:
            errors.seek(0)
            raise SystemExit(f"{command} failed:\n{errors.read().decode()[-2000:]}")
    return Cost(wall, ended[2].ru_utime + ended[2].ru_stime, peak / 2**20)


def medians(costs):
    return Cost(*map(median, zip(*costs, strict=True)))
