"""The size of a recording, and the cost of reading a long one."""

import atexit
import functools
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from measure import PEAK_MEMORY, PERCORE, CannotMeasure, Comparison, Figures

EVENTS = "cpu-clock,context-switches,cpu-migrations,page-faults"
MODEL = Path(__file__).resolve().parents[2] / "doc/simulated-haswell.percore"
SIZE = "Size [kB]"
WALL_TIME = "Wall time [ms]"
DAY_S, HOUR_S, TWO_MINUTES_S = 86400, 3600, 120


@functools.cache
def scratch() -> Path:
    """Beside the build, as the long file takes about 2 GB."""
    folder = tempfile.mkdtemp(dir=PERCORE.parent)
    atexit.register(shutil.rmtree, folder)
    return Path(folder)


def run(*command: str | Path) -> str:
    done = subprocess.run(command, cwd=scratch(), capture_output=True, text=True, check=False)
    if done.returncode:
        raise CannotMeasure(done.stderr.strip())
    return done.stderr


def size_of(name: str) -> Figures:
    return {SIZE: (scratch() / name).stat().st_size / 1000}


def record_under_perf() -> Figures:
    perf = f"perf stat -a -A -I 10 -x, -e {EVENTS} -o perf.csv --"
    run(
        *perf.split(), PERCORE, *f"record --system -e {EVENTS} -t 10ms -S 5s -o run --force".split()
    )
    return size_of("run")


@functools.cache
def long_recording(length_s: int) -> str:
    run(PERCORE.parent / "tests/bench/long_recording", MODEL, str(length_s), str(length_s))
    return str(length_s)


def report(length_s: int, seek: bool, form: str) -> Callable[[], Figures]:
    def measure() -> Figures:
        middle_s = length_s * 2 // 3
        window = ["--from", str(middle_s), "--to", str(middle_s + 1)] if seek else []
        name = long_recording(length_s)
        start_s = time.monotonic()
        notes = run("time", "-f", "%M", PERCORE, "report", "--format", form, *window, name)
        return {
            WALL_TIME: (time.monotonic() - start_s) * 1000,
            PEAK_MEMORY: int(notes.split()[-1]) / 1024,
        }

    return measure


COMPARISONS = [
    Comparison(
        "a recording of 5 s at 10 ms",
        record_under_perf,
        "perf stat -a -A -I 10 -x, of the same run",
        lambda: size_of("perf.csv"),
        {SIZE: 0.1},
    ),
    *(
        Comparison(
            f"report of {part} a recording of 256 CPUs and 24 hours",
            report(DAY_S, seek, form),
            "the same on one of 2 minutes",
            report(TWO_MINUTES_S, seek, form),
            {WALL_TIME: 2, PEAK_MEMORY: 1.2},
        )
        for part, seek, form in (("all, as CSV, of", False, "csv"), ("one second of", True, "table"))
    ),
    Comparison(
        "report with the findings of a recording of 256 CPUs and an hour",
        report(HOUR_S, False, "table"),
        "the same on one of 2 minutes",
        report(TWO_MINUTES_S, False, "table"),
        {WALL_TIME: 1.5 * HOUR_S / TWO_MINUTES_S, PEAK_MEMORY: 1.2},
    ),
]
