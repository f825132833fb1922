"""Ten times the input should cost about ten times the time, and memory stays near the file's size."""

import functools
import itertools
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import PERCORE, CannotMeasure, Comparison, Figures

DATA = Path(__file__).resolve().parents[1] / "data"
TIME = "CPU time [ms]"
MEMORY = "Memory [MiB]"
SMALL_BYTES = 1 << 20
QUIET = subprocess.DEVNULL


def repeated(name: str) -> Callable[[int], str]:
    """Each copy is a run, or with turbostat two more intervals."""
    text = (DATA / name).read_text().removeprefix("turbostat")
    return lambda _: text


def perf_interval(step: int) -> str:
    return "".join(
        f"{step + 1}.000000000,CPU{cpu},{step * cpu + 1000},,{event},1000,100.00,,\n"
        for event in ("cycles", "instructions")
        for cpu in range(16)
    )


def perf_short_report(step: int) -> str:
    return f"Performance counter stats for 'app{step % 10}':\n{step} cycles\n1.0 seconds time elapsed\n"


def perf_own_label(step: int) -> str:
    """Each run is an input of its own for compare."""
    return perf_short_report(step).replace("app", f"app{step}")


def perf_line(step: int) -> str:
    """Each is a run."""
    return f"{step},,cycles,1000,100.00,,\n"


def perf_metrics(step: int) -> str:
    titles = "time,cpu," + "".join(f"%  tma_{metric}," for metric in range(12)) + "\n"
    rows = (f"{step + 1}.000000000,CPU{cpu}," + f"{step % 90}.5," * 12 + "\n" for cpu in range(4))
    return titles * (step == 0) + "".join(rows)


def turbostat_idle(step: int) -> str:
    """Most cells of an idle machine have one digit."""
    titles = "CPU\tBusy%" + "".join(f"\tC{state}" for state in range(12)) + "\n"
    return titles + "".join(f"{cpu}\t0.{step % 100:02}" + "\t0" * 12 + "\n" for cpu in ["-", *range(64)])


def turbostat_summary(step: int) -> str:
    return "Busy%\tPkgWatt\n" * (step == 0) + f"{step % 100}.00\t{step % 7}.25\n"


def likwid_row(step: int) -> str:
    return f"1 4 4 {step + 1}.0000000000001{' 12.3456789 0 0 0' * 4}\n"


def pstate_record(step: int) -> str:
    return (
        f"app 1 [{step % 8:03}] {step / 800:.6f}: power:pstate_sample: core_busy=100 scaled=99"
        " from=20 to=21 mperf=19000000 aperf=19000000 tsc=20000000 freq=2000000\n"
    )


def scarab_file(step: int) -> str:
    stats = "".join(f"STAT_{stat}_count, 0, {stat * step}\n" for stat in range(200))
    return f"Cumulative_Cycles, 0, {step + 1}\nCumulative_Instructions, 0, 5\n{stats}"


def cost(arguments: list[str]) -> Figures:
    """GNU time forks it, as a child of Python would start with Python's memory as its peak."""
    with tempfile.NamedTemporaryFile("r") as result:
        command = ["time", "-o", result.name, "-f", "%U %S %M", str(PERCORE), *arguments]
        if subprocess.run(command, stdout=QUIET, stderr=QUIET, check=False).returncode:
            raise CannotMeasure(f"percore {arguments[0]} failed")
        user_s, system_s, peak_kib = map(float, result.read().split())
    return {TIME: 1000 * (user_s + system_s), MEMORY: peak_kib / 1024}


def reading(command: str, part: Callable[[int], str], size_bytes: int) -> Figures:
    """The memory is what it takes beyond that for a tiny file."""

    def run(size_bytes: int) -> Figures:
        with tempfile.NamedTemporaryFile("w") as file, tempfile.NamedTemporaryFile("w") as other:
            other.write(part(0) + part(1))
            other.flush()
            for step in itertools.count():
                if (size_bytes := size_bytes - file.write(part(step))) <= 0 < step:
                    break
            file.flush()
            return cost([*command.split(), file.name, *[other.name] * (command == "compare")])

    figures = run(size_bytes)
    return {TIME: figures[TIME], MEMORY: figures[MEMORY] - run(0)[MEMORY]}


SHAPES = {
    "perf stat reports": repeated("perf_stat/repeated.txt"),
    "perf stat reports of one event": perf_short_report,
    "perf stat reports of as many commands": perf_own_label,
    "perf stat -x of one event": perf_line,
    "perf stat -x -I -A": perf_interval,
    "perf stat -x -I -A --metric-only": perf_metrics,
    "likwid-perfctr tables": repeated("likwid/boxes.txt"),
    "likwid-perfctr -t": likwid_row,
    "turbostat": repeated("turbostat/tabs.txt"),
    "turbostat, idle": turbostat_idle,
    "turbostat --Summary": turbostat_summary,
    "power:pstate_sample": pstate_record,
    "Scarab": scarab_file,
}

COMPARISONS = [
    Comparison(
        f"import 10 MiB of {what}",
        functools.partial(reading, "report --format csv", part, 10 * SMALL_BYTES),
        "1 MiB of it",
        functools.partial(reading, "report --format csv", part, SMALL_BYTES),
        {TIME: 15},
    )
    for what, part in SHAPES.items()
] + [
    Comparison(
        f"import 10 MiB of {what}, for {command}",
        functools.partial(reading, command, part, 10 * SMALL_BYTES),
        "the file's size",
        lambda: {MEMORY: 10},
        {MEMORY: 10},
    )
    for what, part in SHAPES.items()
    for command in ("report", "report --timeline --format csv", "compare")
]
