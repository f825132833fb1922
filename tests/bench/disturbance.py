"""What a thread that spins on one CPU loses for each reading, while the monitor has another CPU."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from statistics import median

from measure import PERCORE, WARM_UP_S, CannotMeasure, Comparison, Figures, running
from timeline import EVENTS

LOST = "Lost per reading [us]"
INTERVAL_MS = 2
WINDOW_MS = 100
ROUNDS = 30
PROGRAMS = PERCORE.parent / "tests/bench"
STAT = f"stat --system --no-tasks -e {EVENTS} --timeline -t {INTERVAL_MS}ms --format csv"
OURS = [str(PERCORE), *STAT.split()]


def lost_us(cpu: int) -> float:
    command = ["taskset", "-c", str(cpu), str(PROGRAMS / "lost_time"), str(WINDOW_MS)]
    return int(subprocess.run(command, capture_output=True, check=True).stdout) / 1000


def lost_beside(monitor: subprocess.Popen[bytes], cpu: int) -> float:
    """Returns the microseconds for each reading, less what the kernel's own ticks take."""
    alone_us = lost_us(cpu)
    monitor.send_signal(signal.SIGCONT)
    time.sleep(0.03)  # floor.c first makes up for the readings that it missed.
    watched_us = lost_us(cpu)
    monitor.send_signal(signal.SIGSTOP)
    if monitor.poll() is not None:
        raise CannotMeasure(f"{monitor.args!r} ended early")
    return (watched_us - alone_us) / (WINDOW_MS / INTERVAL_MS)


def measure_in_turns(commands: list[list[str]]) -> list[Figures]:
    """An interrupt's cost drifts from second to second, so the monitors take short turns."""
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        raise CannotMeasure("it needs two CPUs")
    with tempfile.TemporaryFile() as output, contextlib.ExitStack() as stack:
        pinned = [["taskset", "-c", str(cpus[0]), *command] for command in commands]
        monitors = [stack.enter_context(running(command, output)) for command in pinned]
        time.sleep(WARM_UP_S)
        for monitor in monitors:
            monitor.send_signal(signal.SIGSTOP)
        rounds = [[lost_beside(monitor, cpus[-1]) for monitor in monitors] for _ in range(ROUNDS)]
    return [{LOST: median(losses_us)} for losses_us in zip(*rounds)]


def beside(peer: str, command: list[str], target: float) -> Comparison:
    """One measurement gives both figures, whichever of them the bench asks for first."""
    figures: dict[int, Figures] = {}

    def take(index: int) -> Figures:
        if not figures:
            figures.update(enumerate(measure_in_turns([OURS, command])))
        return figures.pop(index)

    work = f"a spinning thread under stat --timeline -t {INTERVAL_MS}ms --no-tasks"
    return Comparison(work, lambda: take(0), peer, lambda: take(1), {LOST: target}, runs_factor=2)


PERF = f"perf stat -a -A -I {INTERVAL_MS} -x,"
COMPARISONS = [
    # Both make the same one call for each CPU. The tenth above 1 is what two equals can differ by.
    beside("floor.c, which only reads", [str(PROGRAMS / "floor"), str(INTERVAL_MS), "60"], 1.1),
    beside(PERF, [*PERF.split(), "-e", EVENTS], 1),
]
