"""A table and a frame of the live view, on --sysroot trees of 256 and 4096 CPUs."""

import functools
import importlib
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from live_view import drain, in_terminal
from measure import PERCORE, WINDOW_S, Comparison, Figures

FRAME_TIME = "CPU time a frame [ms]"
FRAMES_PER_S = 4

sys.path.append(str(Path(__file__).resolve().parents[1]))
trees = tempfile.TemporaryDirectory()


@functools.cache
def tree_of(cpu_count: int) -> Any:
    sysroot = importlib.import_module("support.sysroot")
    cpus = sysroot.grid(sockets=cpu_count // 128, cores=64, threads=2)
    return sysroot.Sysroot(f"{trees.name}/{cpu_count}", cpus, busy={n: n % 101 for n in cpus})


def frames(cpu_count: int) -> Callable[[], Figures]:
    """The main thread builds and draws; sampling is another thread's."""

    def used_ns(pid: int) -> int:
        return int(Path(f"/proc/{pid}/task/{pid}/schedstat").read_text().split()[0])

    def measure() -> Figures:
        tree = tree_of(cpu_count)
        options = ["--sysroot", str(tree), "-g", "SCHED", "-t", str(1 / FRAMES_PER_S)]
        with tree.running(step_s=0.1), in_terminal(PERCORE, *options) as (child, master):
            drain(master, 3)
            start_s, start_ns = time.monotonic(), used_ns(child.pid)
            drain(master, WINDOW_S)
            frame_count = (time.monotonic() - start_s) * FRAMES_PER_S
            return {FRAME_TIME: (used_ns(child.pid) - start_ns) / 1e6 / frame_count}

    return measure


COMPARISONS = [
    Comparison("the live view of 4096 CPUs", frames(4096), "256 CPUs", frames(256), {FRAME_TIME: 20})
]
