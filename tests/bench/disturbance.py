"""What a sample does to a measured CPU of the simulated Haswell, whose kernel is a real one."""

import functools
import subprocess
from pathlib import Path

from measure import PERCORE, CannotMeasure, Comparison, Figures

GUEST = Path(__file__).resolve().parents[1] / "guest/guest"
CALLS = "Interrupts a sample"
SWITCHES = "Switches a sample"
MOST_CALLS = 2.1
INTERVAL_MS, WINDOW_S = 100, 10
EVENTS = (
    "{instructions,cycles,branches,branch-misses,cache-misses,msr/aperf/,msr/mperf/,msr/tsc/,cs},"
    "power/energy-pkg/"
)
TOOLS = {
    "nothing": "sleep 999",
    "percore": f"percore stat -c 4-7 --timeline -t {INTERVAL_MS}ms",
    "perf": f"perf stat -A -C 4-7 -I {INTERVAL_MS} -e '{EVENTS}'",
}
# Prints CPU 5's function-call interrupts and context switches in the window.
WINDOW = f"""
calls() {{ awk '/CAL:/ {{ print $7 }}' /proc/interrupts; }}
window() {{
    "$@" >/dev/null 2>&1 &
    sleep 3
    before=$(calls)
    switches=$(taskset 1 percore stat -c 5 -e cs -t 1m -S {WINDOW_S} --format csv | grep -m 1 ,event,)
    echo $(($(calls) - before)) $(echo $switches | cut -d, -f12)
    kill $! && wait
}}
"""


@functools.cache
def counts() -> dict[str, list[float]]:
    script = WINDOW + "".join(f"window {command} 2>/dev/null\n" for command in TOOLS.values())
    command = [str(GUEST), "haswell", "--timeout", "300", "--add", str(PERCORE), "--", script]
    done = subprocess.run(command, capture_output=True, text=True)
    lines = [[float(word) for word in line.split()] for line in done.stdout.splitlines()]
    if [len(line) for line in lines] != [2] * len(TOOLS):
        raise CannotMeasure(f"the guest said: {done.stdout}{done.stderr}")
    return dict(zip(TOOLS, lines))


def each_sample(tool: str) -> Figures:
    """Less what the idle guest and the measuring itself cause."""
    samples = WINDOW_S * 1000 / INTERVAL_MS
    pairs = zip((CALLS, SWITCHES), counts()[tool], counts()["nothing"])
    return {name: max(count - idle, 0) / samples for name, count, idle in pairs}


WORK = f"OVERVIEW every {INTERVAL_MS} ms, on a simulated CPU"

COMPARISONS = [
    Comparison(
        WORK,
        lambda: each_sample("percore"),
        "perf stat, without the temperature",
        lambda: each_sample("perf"),
        {CALLS: None, SWITCHES: None},
    ),
    Comparison(
        WORK,
        lambda: each_sample("percore"),
        f"a limit of {MOST_CALLS}",
        lambda: {CALLS: MOST_CALLS},
        {CALLS: 1},
    ),
]
