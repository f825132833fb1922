"""Recording, starting up, and keeping up with a millisecond."""

import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from measure import CPU_TIME, PERCORE, CannotMeasure, Comparison, Figures, monitor
from timeline import EVENTS

WALL_TIME = "Wall time [ms]"
MISSED = "Samples missed [%]"
STARTS = 20
FLOOR = monitor(PERCORE.parent / "tests/bench/floor", "10", "60")


def recording(interval: str, duration: str, directory: str) -> list[str]:
    options = ["--system", "-e", EVENTS, "-t", interval, "-S", duration]
    return [str(PERCORE), "record", *options, "-o", f"{directory}/run"]


def record_at_10_ms(*options: str) -> Figures:
    with tempfile.TemporaryDirectory() as directory:
        return monitor(*recording("10ms", "1m", directory), *options)()


def record_at_1_ms() -> Figures:
    """What the file lacks must be what the note says was missed."""
    with tempfile.TemporaryDirectory() as directory:
        done = subprocess.run(recording("1ms", "10s", directory), capture_output=True, text=True)
        report = [str(PERCORE), "report", "--timeline", "--format", "json", f"{directory}/run"]
        taken = subprocess.run(report, capture_output=True).stdout.count(b"\n")
    missed = sum(map(int, re.findall(r"(\d+) more w\w+ missed", done.stderr)))
    if done.returncode or abs(10000 - taken - missed) > 0.01 * missed + 2:
        raise CannotMeasure(f"{taken} samples in the file; {done.stderr.strip()}")
    return {MISSED: (10000 - taken) / 100}


def start_up(*command: str | Path) -> Callable[[], Figures]:
    def once() -> float:
        start_s = time.perf_counter()
        done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        if done.returncode:
            raise CannotMeasure(f"{command[0]} ended with status {done.returncode}")
        return 1000 * (time.perf_counter() - start_s)

    return lambda: {WALL_TIME: median(once() for _ in range(STARTS))}


COMPARISONS = [
    Comparison(
        "record -t 10ms --no-tasks",
        lambda: record_at_10_ms("--no-tasks"),
        "floor.c, which only reads",
        FLOOR,
        {CPU_TIME: 1.1},
    ),
    Comparison("record -t 10ms", record_at_10_ms, "floor.c, which only reads", FLOOR, {CPU_TIME: None}),
    Comparison(
        "stat --no-tasks -- true",
        start_up(PERCORE, "stat", "--system", "--no-tasks", "-e", EVENTS, "--", "true"),
        "perf stat -a -A true",
        start_up("perf", "stat", "-a", "-A", "-e", EVENTS, "true"),
        {WALL_TIME: 0.3},
    ),
    Comparison(
        "stat -- true",
        start_up(PERCORE, "stat", "--system", "-e", EVENTS, "--", "true"),
        "perf stat -a -A true",
        start_up("perf", "stat", "-a", "-A", "-e", EVENTS, "true"),
        {WALL_TIME: None},
    ),
    Comparison(
        "record -t 1ms for 10 s", record_at_1_ms, "a limit of 1 %", lambda: {MISSED: 1}, {MISSED: 1}
    ),
]
