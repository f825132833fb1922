"""What a comparison is, and how a program's cost is measured."""

import contextlib
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

PERCORE = Path(os.environ.get("PERCORE", "build/percore")).resolve()
WARM_UP_S = 1
WINDOW_S = 4

CPU_TIME = "CPU time [ms/s]"
PEAK_MEMORY = "Peak memory [MiB]"

Figures = dict[str, float]


class CannotMeasure(Exception):
    pass


@dataclass(frozen=True)
class Comparison:
    work: str
    ours: Callable[[], Figures]
    peer: str
    theirs: Callable[[], Figures]
    # The figures to show, each with the highest allowed ratio of ours to theirs, or None.
    targets: dict[str, float | None] = field(default_factory=dict)
    runs_factor: int = 1  # for a target that needs more runs than the others


def cpu_time_ns(pid: int) -> int:
    """Of all threads, also those that have ended. The clock's number is that of clock_getcpuclockid."""
    return time.clock_gettime_ns(~pid << 3 | 2)


def peak_memory_mib(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def steady_state(pid: int) -> Figures:
    """The cost of a process that has finished starting."""
    start_s, start_ns = time.monotonic(), cpu_time_ns(pid)
    time.sleep(WINDOW_S)
    used_ms = (cpu_time_ns(pid) - start_ns) / 1e6
    return {CPU_TIME: used_ms / (time.monotonic() - start_s), PEAK_MEMORY: peak_memory_mib(pid)}


@contextlib.contextmanager
def running(command: list[str], output: IO[bytes]) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output) as child:
        try:
            yield child
        finally:
            child.kill()


@contextlib.contextmanager
def pipe_to(file: IO[bytes]) -> Iterator[IO[bytes]]:
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=file) as cat:
        assert cat.stdin
        yield cat.stdin


def monitor(*command: str | Path, piped: bool = False) -> Callable[[], Figures]:
    """Measures a command that runs until it is stopped. Its output ends up in a file."""

    def measure() -> Figures:
        with (
            tempfile.TemporaryFile() as output,
            pipe_to(output) if piped else contextlib.nullcontext(output) as stream,
            running(list(map(str, command)), stream) as child,
        ):
            time.sleep(WARM_UP_S)
            with contextlib.suppress(OSError, IndexError):
                figures = steady_state(child.pid)
                if child.poll() is None:
                    return figures
            output.seek(0)
            raise CannotMeasure(f"{command[0]} ended early: {output.read(500).decode().strip()}")

    return measure
