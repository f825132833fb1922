"""The cost of writing an HTML report of a day on 256 CPUs, its size, and how fast it opens."""

import contextlib
import functools
import importlib
import sys
from pathlib import Path

from measure import PEAK_MEMORY, PERCORE, Comparison, Figures
from recordings import DAY_S, HOUR_S, SIZE, long_recording, run, scratch, size_of

sys.path.append(str(Path(__file__).resolve().parents[1]))
chromium = importlib.import_module("support.chromium")

OPENING_TIME = "Opening time [ms]"
CPU_TIME = "CPU time [s]"
TIME_PER_INTERVAL = "For an interval [us]"
BUDGET = {SIZE: 5000.0, OPENING_TIME: 2000.0}


@functools.cache
def write_page(length_s: int) -> Figures:
    """A day takes minutes, so each page is written only once."""
    name = long_recording(length_s, 0, 256, "bare")
    command = (PERCORE, "report", "-o", f"page-{length_s}.html", name)
    user_s, system_s, peak_kib = map(float, run("time", "-f", "%U %S %M", *command).stderr.split()[-3:])
    return {
        CPU_TIME: user_s + system_s,
        TIME_PER_INTERVAL: (user_s + system_s) * 1e6 / length_s,
        PEAK_MEMORY: peak_kib / 1024,
    }


def open_day() -> Figures:
    write_page(DAY_S)
    name = f"page-{DAY_S}.html"
    with contextlib.closing(chromium.Browser()) as browser:
        tab = chromium.Tab(browser, scratch() / name)
    return {**size_of(name), OPENING_TIME: tab.opening_s * 1000}


COMPARISONS = [
    Comparison(
        "writing an HTML report of 256 CPUs and 24 hours",
        lambda: write_page(DAY_S),
        "the same of one hour",
        lambda: write_page(HOUR_S),
        {CPU_TIME: None, TIME_PER_INTERVAL: 1.2, PEAK_MEMORY: 1.2},
    ),
    Comparison(
        "opening that HTML report in Chromium",
        open_day,
        "its budget",
        lambda: BUDGET,
        {SIZE: 1, OPENING_TIME: 1},
    ),
]
