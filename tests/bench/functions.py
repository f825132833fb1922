"""Sampling functions at 999 Hz with every CPU busy, beside perf."""

import contextlib
import os
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from live_view import drain, in_terminal
from measure import CPU_TIME, PEAK_MEMORY, PERCORE, CannotMeasure, Comparison, Figures, cpu_time_ns, peak_memory_mib, running

SHARES = PERCORE.parent / "tests/programs/shares"
WATCHED_S = 10
ADDED_TIME = "Added time [ms]"
FIRST_FUNCTION = "First function [ms]"
FIRST_FUNCTION_LIMIT_MS = 1000
LOOP = "while :; do {}; done"
# One CPU runs a large program with many functions, which starts again and again.
COMPILER = "cc -O2 -D_GNU_SOURCE -Iinclude -c -o /dev/null src/metric/table_keys.c"
CPUS = sorted(os.sched_getaffinity(0))


@contextlib.contextmanager
def busy_cpus(spinning: list[int]) -> Iterator[None]:
    """The other CPUs compile."""
    with contextlib.ExitStack() as stack:
        for cpu in CPUS:
            command = [str(SHARES), "spin", "600"] if cpu in spinning else ["sh", "-c", LOOP.format(COMPILER)]
            stack.enter_context(running(["taskset", "-c", str(cpu), *command], sys.stderr.buffer))
        yield


def top(*command: str | Path) -> Callable[[], Figures]:
    """The cost of the first seconds, which includes loading the symbols."""

    def measure() -> Figures:
        with busy_cpus(CPUS[1:]), in_terminal(*command) as (child, master):
            drain(master, WATCHED_S)
            return {CPU_TIME: cpu_time_ns(child.pid) / 1e6 / WATCHED_S, PEAK_MEMORY: peak_memory_mib(child.pid)}

    return measure


def seconds_of(script: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start_s = time.monotonic()
        done = subprocess.run(["sh", "-ec", script], cwd=folder, env={**os.environ, "HOME": folder}, capture_output=True, check=False)
        seconds = time.monotonic() - start_s
    if done.returncode:
        raise CannotMeasure(f"{script}: {done.stderr.decode().strip()[:300]}")
    return seconds


def added_time(script: str) -> Callable[[], Figures]:
    """From the start to the table, less the time of the work alone."""
    work = f"sh -c 'for cpu in {' '.join(map(str, CPUS))}; do taskset -c $cpu {SHARES} spin 2 & done; wait'"
    return lambda: {ADDED_TIME: 1000 * (seconds_of(script.format(work)) - seconds_of(work))}


def first_function() -> Figures:
    with busy_cpus(CPUS), in_terminal(PERCORE) as (_, master):
        drain(master, 1.5)
        start_s, output = time.monotonic(), b""
        os.write(master, b"\r")
        while b"heavy_function" not in output:
            if not select.select([master], [], [], 5)[0] or time.monotonic() > start_s + 5:
                raise CannotMeasure("no function was shown")
            output += os.read(master, 1 << 16)
        return {FIRST_FUNCTION: 1000 * (time.monotonic() - start_s)}


COMPARISONS = [
    Comparison(
        f"the live view --by function, for {WATCHED_S} s",
        top(PERCORE, "--by", "function"),
        "perf top -F 999",
        top("perf", "top", "-F", "999", "-d", "1"),
        {CPU_TIME: 0.25, PEAK_MEMORY: 0.25},
    ),
    *(
        Comparison(
            f"stat {ours} --by function",
            added_time(f"{PERCORE} stat {ours} --by function -- {{}}"),
            f"perf record {theirs}-F 999, and perf report",
            added_time(f"perf record {theirs}-F 999 -o data -- {{}}; perf report --stdio -i data"),
            {ADDED_TIME: 0.5},
        )
        for ours, theirs in (("--system", "-a "), ("--task", ""))
    ),
    Comparison(
        "Enter on a CPU, until it shows a function",
        first_function,
        f"a limit of {FIRST_FUNCTION_LIMIT_MS} ms",
        lambda: {FIRST_FUNCTION: FIRST_FUNCTION_LIMIT_MS},
        {FIRST_FUNCTION: 1},
    ),
]
