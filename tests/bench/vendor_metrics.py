"""Starting up with vendors' files, on the Sapphire Rapids of tests/silicon, which has a PMU for perf.

The guest's time is the number of instructions that ran, so the host's load does not disturb it.
"""

import functools
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

from measure import PERCORE, CannotMeasure, Comparison, Figures

TOP = Path(__file__).resolve().parents[2]
SILICON = TOP / "tests/silicon/silicon"
LISTS = Path(os.environ.get("PERCORE_SAMPLES", TOP.parent / "shared"), "vendor-events")
WALL_TIME = "Guest's time [ms]"
STARTS = 10
PERFMON, LINUX = "--events-dir vendor-events/perfmon", "--events-dir vendor-events/linux/metrics/x86"


def start_up(command: str) -> Callable[[], Figures]:
    @functools.cache
    def measure() -> Figures:
        if not LISTS.exists():
            raise CannotMeasure("it needs $PERCORE_SAMPLES/vendor-events")
        quiet = f"{command} >/dev/null 2>&1 || exit"
        script = f"{quiet}; cat /proc/uptime; for i in $(seq {STARTS}); do {quiet}; done; cat /proc/uptime"
        guest = [str(SILICON), "sapphirerapids", "--add", str(PERCORE), "--add", str(LISTS)]
        done = subprocess.run([*guest, "--", script], capture_output=True, text=True)
        if done.returncode:
            raise CannotMeasure(f"{command} ended with status {done.returncode}")
        start_s, end_s = (float(line.split()[0]) for line in done.stdout.splitlines())
        return {WALL_TIME: 1000 * (end_s - start_s) / STARTS}

    return measure


COMPARISONS = [
    *(
        Comparison(
            f"stat -M {metric} from {whose} files",
            start_up(f"percore stat --system {files} -M {metric} -- true"),
            f"perf stat -a -M {metric}",
            start_up(f"perf stat -a -M {metric} true"),
            {WALL_TIME: 1},
        )
        for whose, files, metric in (
            ("Intel's", PERFMON, "CPI"),
            ("Intel's", PERFMON, "tma_dram_bound"),
            ("Intel's", PERFMON, "IpLoad"),
            ("Linux's", LINUX, "tma_dram_bound"),
        )
    ),
    Comparison(
        "stat -g OVERVIEW -g TMA beside vendors' files",
        start_up(f"percore stat --system {PERFMON} -g OVERVIEW -g TMA -- true"),
        "the same without the files",
        start_up("percore stat --system -g OVERVIEW -g TMA -- true"),
        {WALL_TIME: 1.05},
    ),
]
