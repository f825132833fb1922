"""What tracking who runs costs: the workload's speed, percore's CPU time, and its memory."""

import contextlib
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from live_view import drain, in_terminal, screen
from measure import CPU_TIME, PEAK_MEMORY, PERCORE, Comparison, Figures, peak_memory_mib, running

TOP = Path(__file__).resolve().parents[2]
PROGRAMS = PERCORE.parent / "tests/programs"
CPUS = sorted(os.sched_getaffinity(0))
WARM_UP_S = 1
WORK_TIME = "Time for the work [ms]"
# A difference of 1 % is smaller than the noise of one run.
RUNS_FACTOR = 4
SLEEPERS = 1000

Workload = Callable[[], float]
Monitor = Callable[..., contextlib.AbstractContextManager[None]]


def milliseconds_of(*command: str | Path, given: str = "") -> float:
    start_s = time.perf_counter()
    subprocess.run(command, input=given, text=True, cwd=TOP, check=True)
    return 1000 * (time.perf_counter() - start_s)


def ping_pong() -> float:
    """Returns the time for 100,000 turns of each of two processes on one CPU."""
    command = ["taskset", "-c", str(CPUS[-1]), str(PROGRAMS / "turns"), "1000", "0", "a", "b"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return 1000 * 100_000 / int(report.split()[2])


def build() -> float:
    sources = sorted(str(path) for path in TOP.glob("src/base/*.c"))
    compiler = ("cc", "-O2", "-D_GNU_SOURCE", "-Iinclude", "-c", "-o", "/dev/null")
    return milliseconds_of("xargs", "-n1", f"-P{len(CPUS)}", *compiler, given="\n".join(sources))


def compute() -> float:
    """Fills every CPU, so that percore's own time is taken from the loops."""
    loops = ("xargs", f"-P{len(CPUS)}", "-I{}", PROGRAMS / "work", "cpu", "{}", "loop", "1500000000")
    return milliseconds_of(*loops, given="\n".join(map(str, CPUS)))


@contextlib.contextmanager
def recording(*options: str) -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        with running([str(PERCORE), "record", "-o", f"{folder}/run", *options], output):
            yield


@contextlib.contextmanager
def watching(*options: str) -> Iterator[None]:
    with in_terminal(PERCORE, *options) as (_, master):
        done = threading.Event()

        def keep_reading() -> None:
            while not done.is_set():
                drain(master, 0.25)

        reader = threading.Thread(target=keep_reading)
        reader.start()
        yield
        done.set()
        reader.join()


def beside(monitor: Monitor, workload: Workload, *options: str) -> Callable[[], Figures]:
    def measure() -> Figures:
        with monitor(*options):
            time.sleep(0.1)  # percore starts meanwhile
            warm_s = time.monotonic() + WARM_UP_S
            while time.monotonic() < warm_s:
                workload()
            return {WORK_TIME: workload()}

    return measure


def among_sleepers(measure: Callable[[], Figures]) -> Callable[[], Figures]:
    def with_sleepers() -> Figures:
        with contextlib.ExitStack() as sleepers:
            for _ in range(SLEEPERS):
                sleepers.enter_context(running(["sleep", "600"], sys.stderr.buffer))
            figures = measure()
        return figures

    return with_sleepers


def memory_after(tasks: int) -> Callable[[], Figures]:
    def measure() -> Figures:
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
            with running([str(PERCORE), "record", "-o", f"{folder}/run"], output) as child:
                milliseconds_of(PROGRAMS / "work", "serial", str(tasks), "name", "brief")
                return {PEAK_MEMORY: peak_memory_mib(child.pid)}

    return measure


WORKLOADS = {"a ping-pong": ping_pong, "a parallel build": build, "a compute loop": compute}
MONITORS: dict[str, Monitor] = {"record": recording, "the live view": watching}
VIEWS: dict[str, tuple[tuple[str | Path, ...], float]] = {
    "tracking": ((PERCORE,), 0.1),
    "tracking by /proc": ((PROGRAMS / "confine", "--seccomp", PERCORE), 0.5),
}
PEERS: dict[str, Callable[[int], tuple[str, ...]]] = {
    "htop": lambda interval_ms: ("htop", "-d", str(interval_ms // 100)),
    "btop, CPU and process boxes": lambda _: ("btop",),
}

COMPARISONS = [
    *(
        Comparison(
            f"{work} under the tracking of {name}",
            beside(monitor, workload),
            "--no-tasks",
            beside(monitor, workload, "--no-tasks"),
            {WORK_TIME: 1.01},
            RUNS_FACTOR,
        )
        for work, workload in WORKLOADS.items()
        for name, monitor in MONITORS.items()
    ),
    *(
        Comparison(
            f"the live view among {SLEEPERS} processes, {name}, -t {interval_ms}ms",
            among_sleepers(screen(*command, "-t", f"{interval_ms}ms")),
            peer,
            among_sleepers(screen(*peer_command(interval_ms), btop=("cpu proc", interval_ms))),
            {CPU_TIME: target},
        )
        for name, (command, target) in VIEWS.items()
        for interval_ms in (100, 1000)
        for peer, peer_command in PEERS.items()
    ),
    Comparison(
        "record, tracking a million short-lived threads",
        memory_after(1_000_000),
        "a quarter of a million",
        memory_after(250_000),
        {PEAK_MEMORY: 1.25},
    ),
]
