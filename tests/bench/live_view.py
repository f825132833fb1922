"""The default view at 160x50 and ten frames a second, and how soon a key is answered."""

import contextlib
import fcntl
import os
import pty
import select
import shutil
import struct
import subprocess
import sys
import tempfile
import termios
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import CPU_TIME, PEAK_MEMORY, PERCORE, CannotMeasure, Comparison, Figures, running, steady_state

COLUMNS, LINES = 160, 50
WARM_UP_S = 3
SLOWEST_KEY = "Slowest key [ms]"
KEY_LIMIT_MS = 50
KEYS = "jlksffFFo1o2o3451rr?qgq\x1bp,."
# Random bursts of work make nearly every cell of the plots change in every frame.
NOISE = """
import random, time
while True:
    end = time.monotonic() + random.uniform(0, 0.08)
    while time.monotonic() < end: pass
    time.sleep(random.uniform(0, 0.08))
"""
PLOTS_FULL_S = 30
BTOP_SETTINGS = 'shown_boxes = "{}"\nupdate_ms = {}\n'
BTOP_CPU_BOX = ("cpu", 100)


@contextlib.contextmanager
def in_terminal(
    *command: str | Path, btop: tuple[str, int] = BTOP_CPU_BOX
) -> Iterator[tuple[subprocess.Popen[bytes], int]]:
    """Yields the process and the terminal's other end. The user's settings play no part."""
    if not shutil.which(command[0]):
        raise CannotMeasure(f"{command[0]} is not installed")
    master, slave = pty.openpty()
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
    with tempfile.TemporaryDirectory() as home:
        Path(home, ".config/btop").mkdir(parents=True)
        Path(home, ".config/btop/btop.conf").write_text(BTOP_SETTINGS.format(*btop))
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": home,
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
        }
        with subprocess.Popen(
            ["setsid", "--ctty", *command], stdin=slave, stdout=slave, stderr=slave, env=environment
        ) as child:
            os.close(slave)
            try:
                yield child, master
            finally:
                child.kill()
                os.close(master)


def drain(master: int, seconds: float) -> None:
    """Reads and discards the program's output for so long."""
    end_s = time.monotonic() + seconds
    while (left_s := end_s - time.monotonic()) > 0 and select.select([master], [], [], left_s)[0]:
        try:
            os.read(master, 1 << 16)
        except OSError as error:
            raise CannotMeasure("the program ended early") from error


def screen(
    *command: str | Path, warm_up_s: float = WARM_UP_S, btop: tuple[str, int] = BTOP_CPU_BOX
) -> Callable[[], Figures]:
    def measure() -> Figures:
        figures: Figures = {}
        with in_terminal(*command, btop=btop) as (child, master):
            drain(master, warm_up_s)
            meter = threading.Thread(target=lambda: figures.update(steady_state(child.pid)))
            meter.start()
            while meter.is_alive():
                drain(master, 0.1)
        return figures

    return measure


def screen_beside_noise(*command: str | Path) -> Callable[[], Figures]:
    def measure() -> Figures:
        with running([sys.executable, "-c", NOISE], sys.stderr.buffer):
            return screen(*command, warm_up_s=PLOTS_FULL_S)()

    return measure


def slowest_key() -> Figures:
    """With an interval of a minute, whatever is written answers the key."""
    delays_ms = []
    with in_terminal(PERCORE, "-t", "1m") as (_, master):
        drain(master, 1)
        for key in KEYS:
            start_s = time.monotonic()
            os.write(master, key.encode())
            if select.select([master], [], [], 1)[0]:
                delays_ms.append(1000 * (time.monotonic() - start_s))
            drain(master, 0.05)
    if len(delays_ms) < len(KEYS) / 2:
        raise CannotMeasure("most keys were not answered")
    return {SLOWEST_KEY: max(delays_ms)}


OURS = screen(PERCORE, "-t", "100ms")
WORK = f"the live view at {COLUMNS}x{LINES}, -t 100ms"

COMPARISONS = [
    Comparison(
        f"{WORK} --no-tasks",
        screen(PERCORE, "-t", "100ms", "--no-tasks"),
        "btop, CPU box only",
        screen("btop"),
        {CPU_TIME: 1.0, PEAK_MEMORY: None},
    ),
    Comparison(WORK, OURS, "btop, CPU box only", screen("btop"), {CPU_TIME: None, PEAK_MEMORY: None}),
    Comparison(WORK, OURS, "htop -d 1", screen("htop", "-d", "1"), {CPU_TIME: 0.25}),
    Comparison(
        f"{WORK}, with its plots full of noise",
        screen_beside_noise(PERCORE, "-t", "100ms"),
        "btop, CPU box only",
        screen_beside_noise("btop"),
        {CPU_TIME: None},
    ),
    Comparison(
        "the live view, -t 1m",
        slowest_key,
        f"a limit of {KEY_LIMIT_MS} ms",
        lambda: {SLOWEST_KEY: KEY_LIMIT_MS},
        {SLOWEST_KEY: 1},
    ),
]
