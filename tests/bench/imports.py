"""Ten times the input should cost an importer about ten times the time."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import PERCORE, CannotMeasure, Comparison, Figures

DATA = Path(__file__).resolve().parents[1] / "data"
TIME = "CPU time [ms]"
SMALL_BYTES = 1 << 20


def repeated(name: str) -> Callable[[int], str]:
    """Each copy is a run, or with turbostat two more intervals."""
    return lambda _: (DATA / name).read_text().removeprefix("turbostat")


def perf_interval(step: int) -> str:
    return "".join(
        f"{step + 1}.000000000,CPU{cpu},{step * cpu + 1000},,{event},1000,100.00,,\n"
        for event in ("cycles", "instructions")
        for cpu in range(16)
    )


def likwid_row(step: int) -> str:
    return f"1 4 4 {step + 1}.0000000000001{' 12.3456789' * 16}\n"


def pstate_record(step: int) -> str:
    return (
        f"app 1 [{step % 8:03}] {step / 800:.6f}: power:pstate_sample: core_busy=100 scaled=99"
        " from=20 to=21 mperf=19000000 aperf=19000000 tsc=20000000 freq=2000000\n"
    )


def scarab_file(step: int) -> str:
    stats = "".join(f"STAT_{stat}_count, 0, {stat * step}\n" for stat in range(200))
    return f"Cumulative_Cycles, 0, {step + 1}\nCumulative_Instructions, 0, 5\n{stats}"


def reading(part: Callable[[int], str], size_bytes: int) -> Callable[[], Figures]:
    def measure() -> Figures:
        with tempfile.NamedTemporaryFile("w") as file:
            file.writelines(part(step) for step in range(size_bytes // len(part(100))))
            file.flush()
            command = [str(PERCORE), "report", "--format", "csv", file.name]
            quiet = subprocess.DEVNULL
            with subprocess.Popen(command, stdout=quiet, stderr=quiet) as child:
                _, status, usage = os.wait4(child.pid, 0)
        if status:
            raise CannotMeasure("percore report failed")
        return {TIME: 1000 * (usage.ru_utime + usage.ru_stime)}

    return measure


COMPARISONS = [
    Comparison(
        f"import 10 MiB of {what}",
        reading(part, 10 * SMALL_BYTES),
        "1 MiB of it",
        reading(part, SMALL_BYTES),
        {TIME: 15},
    )
    for what, part in {
        "perf stat reports": repeated("perf_stat/repeated.txt"),
        "perf stat -x -I -A": perf_interval,
        "likwid-perfctr tables": repeated("likwid/boxes.txt"),
        "likwid-perfctr -t": likwid_row,
        "turbostat": repeated("turbostat/tabs.txt"),
        "power:pstate_sample": pstate_record,
        "Scarab": scarab_file,
    }.items()
]
