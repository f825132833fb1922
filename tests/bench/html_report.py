"""The cost of writing an HTML report of a day on 256 CPUs, its size, and how fast it opens."""

import contextlib
import functools
import importlib
import sys
import time
from pathlib import Path

from measure import PEAK_MEMORY, PERCORE, Comparison, Figures
from recordings import DAY_S, HOUR_S, SIZE, WALL_TIME, long_recording, run, scratch, size_of

sys.path.append(str(Path(__file__).resolve().parents[1]))
chromium = importlib.import_module("support.chromium")

OPENING_TIME = "Opening time [ms]"
TIME_PER_INTERVAL = "Time per interval [us]"
BUDGET = {SIZE: 5000.0, OPENING_TIME: 2000.0}


@functools.cache
def write_page(length_s: int) -> Figures:
    """A day takes minutes, so each page is written only once."""
    name = long_recording(length_s, 0, 256, "bare")
    start_s = time.monotonic()
    notes = run("time", "-f", "%M", PERCORE, "report", "-o", f"page-{length_s}.html", name).stderr
    spent_s = time.monotonic() - start_s
    return {
        WALL_TIME: spent_s * 1000,
        TIME_PER_INTERVAL: spent_s * 1e6 / length_s,
        PEAK_MEMORY: int(notes.split()[-1]) / 1024,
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
        {WALL_TIME: None, TIME_PER_INTERVAL: 1.2, PEAK_MEMORY: 1.2},
    ),
    Comparison(
        "opening that HTML report in Chromium",
        open_day,
        "its budget",
        lambda: BUDGET,
        {SIZE: 1, OPENING_TIME: 1},
    ),
]
