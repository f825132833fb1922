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
TOP = Path(__file__).resolve().parents[2]
MODEL = TOP / "tests/data/recordings/version-2.percore"
SIZE = "Size [kB]"
WALL_TIME = "Wall time [ms]"
DAY_S, HOUR_S, TWO_MINUTES_S = 86400, 3600, 120
HOUR_BUDGET = {SIZE: 5000.0}
TROUBLED_S_OF_TEN = {"never": 0, "on and off": 7, "always": 10}

Window = Callable[[int], dict[str, int]]
WINDOWS: dict[str, Window] = {
    "all of": lambda length_s: {},
    "one second of": lambda length_s: {"from": length_s * 2 // 3, "to": length_s * 2 // 3 + 1},
    # Both ends miss a digest by one second, which leaves the most steps to judge.
    "an awkward window of": lambda length_s: {"from": 1, "to": length_s // 16 * 16 - 1},
}


@functools.cache
def scratch() -> Path:
    """Beside the build, as the long file takes about 1 GB."""
    folder = tempfile.mkdtemp(dir=PERCORE.parent)
    atexit.register(shutil.rmtree, folder)
    return Path(folder)


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, cwd=scratch(), capture_output=True, text=True, check=False)
    if done.returncode:
        raise CannotMeasure(done.stderr.strip())
    return done


def size_of(name: str) -> Figures:
    return {SIZE: (scratch() / name).stat().st_size / 1000}


def record_under_perf() -> Figures:
    perf = f"perf stat -a -A -I 10 -x, -e {EVENTS} -o perf.csv --"
    run(
        *perf.split(), PERCORE, *f"record --system -e {EVENTS} -t 10ms -S 5s -o run --force".split()
    )
    return size_of("run")


def idle_hour_on_silicon() -> Figures:
    """The guest skips idle time, so the hour takes minutes."""
    script = f"percore record -o run -S {HOUR_S}s 2>/dev/null && wc -c <run"
    guest = (TOP / "tests/silicon/silicon", "sapphirerapids", "--timeout", "1800")
    return {SIZE: int(run(*guest, "--add", PERCORE, "--", script).stdout) / 1000}


def long_recording(length_s: int, troubled_s: int, cpus: int, load: str) -> str:
    """Only the latest of each length is kept."""
    name = f"{length_s}-{troubled_s}-{cpus}-{load}"
    if not (scratch() / name).exists():
        for other in scratch().glob(f"{length_s}-*"):
            other.unlink()
        writer = PERCORE.parent / "tests/bench/long_recording"
        run(writer, MODEL, str(cpus), str(length_s), str(troubled_s), load, name)
    return name


def report(
    length_s: int, troubled_s: int, window: Window, by: str = "cpu"
) -> Callable[[], Figures]:
    def measure() -> Figures:
        ends = [f"--{end}={time_s}" for end, time_s in window(length_s).items()]
        machine = (256, "bare") if by == "cpu" else (8, "server")
        name = long_recording(length_s, troubled_s, *machine)
        start_s = time.monotonic()
        notes = run("time", "-f", "%M", PERCORE, "report", "--by", by, *ends, name).stderr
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
    Comparison(
        "a recording of an idle hour on 8 CPUs of silicon",
        functools.cache(idle_hour_on_silicon),
        "its budget",
        lambda: HOUR_BUDGET,
        {SIZE: 1},
    ),
    Comparison(
        "a recording of an hour of a modelled idle server with 8 CPUs",
        lambda: size_of(long_recording(HOUR_S, 0, 8, "server")),
        "its budget",
        lambda: HOUR_BUDGET,
        {SIZE: 1},
    ),
    *(
        Comparison(
            f"report --by command of {part} a recording of that server for 24 hours",
            report(DAY_S, 0, window, "command"),
            "the same on one of 2 minutes",
            report(TWO_MINUTES_S, 0, window, "command"),
            {WALL_TIME: None, PEAK_MEMORY: None},
        )
        for part, window in WINDOWS.items()
    ),
    *(
        Comparison(
            f"report of {part} a recording of 256 CPUs and 24 hours, with findings {how_often}",
            report(DAY_S, troubled_s, window),
            "the same on one of 2 minutes",
            report(TWO_MINUTES_S, troubled_s, window),
            {WALL_TIME: 2, PEAK_MEMORY: 1.2},
        )
        for how_often, troubled_s in TROUBLED_S_OF_TEN.items()
        for part, window in WINDOWS.items()
    ),
]
