"""What a thread that spins on one CPU loses for each reading, while the monitor has another CPU."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from measure import PERCORE, WARM_UP_S, CannotMeasure, Comparison, Figures, running
from timeline import EVENTS

LOST = "Lost per reading [us]"
INTERVAL_MS = 2
WINDOW_MS = 200
WINDOWS = 12
PROGRAMS = PERCORE.parent / "tests/bench"


def lost_us(cpu: int) -> float:
    command = ["taskset", "-c", str(cpu), str(PROGRAMS / "lost_time"), str(WINDOW_MS)]
    return int(subprocess.run(command, capture_output=True, check=True).stdout) / 1000


def disturbance(*command: str | Path) -> Callable[[], Figures]:
    """The monitor is stopped for every other window, which tells what the kernel's own ticks take."""

    def measure() -> Figures:
        cpus = sorted(os.sched_getaffinity(0))
        if len(cpus) < 2:
            raise CannotMeasure("it needs two CPUs")
        pinned = ["taskset", "-c", str(cpus[0]), *map(str, command)]
        with tempfile.TemporaryFile() as output, running(pinned, output) as child:
            time.sleep(WARM_UP_S)
            differences_us = []
            for _ in range(WINDOWS):
                child.send_signal(signal.SIGSTOP)
                alone_us = lost_us(cpus[-1])
                child.send_signal(signal.SIGCONT)
                time.sleep(0.05)  # floor.c first makes up for the readings that it missed.
                differences_us.append(lost_us(cpus[-1]) - alone_us)
            if child.poll() is not None:
                raise CannotMeasure(f"{command[0]} ended early")
        return {LOST: median(differences_us) / (WINDOW_MS / INTERVAL_MS)}

    return measure


WORK = f"a spinning thread under stat --timeline -t {INTERVAL_MS}ms --no-tasks"
OURS = disturbance(
    PERCORE, *f"stat --system --no-tasks -e {EVENTS} --timeline -t {INTERVAL_MS}ms --format csv".split()
)
FLOOR = disturbance(PROGRAMS / "floor", str(INTERVAL_MS), "60")
PERF = disturbance(*f"perf stat -a -A -I {INTERVAL_MS} -x, -e {EVENTS}".split())

COMPARISONS = [
    Comparison(WORK, OURS, "floor.c, which only reads", FLOOR, {LOST: 1}, runs_factor=2),
    Comparison(WORK, OURS, f"perf stat -a -A -I {INTERVAL_MS} -x,", PERF, {LOST: 1}),
]
