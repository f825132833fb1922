"""Sampling four software events on every CPU, 100 times a second."""

from measure import CPU_TIME, PEAK_MEMORY, PERCORE, Comparison, monitor

EVENTS = "cpu-clock,context-switches,cpu-migrations,page-faults"
STAT = f"stat --system --no-tasks -e {EVENTS} --timeline -t 10ms --format csv -S 1m".split()
PERF = f"perf stat -a -A -I 10 -x, -e {EVENTS}".split()

COMPARISONS = [
    Comparison(
        "stat --timeline -t 10ms --no-tasks --format csv",
        monitor(PERCORE, *STAT),
        "perf stat -a -A -I 10 -x,",
        monitor(*PERF),
        {CPU_TIME: 0.2, PEAK_MEMORY: 0.25},
    ),
    Comparison(
        "stat --timeline -t 10ms --no-tasks --format csv | cat",
        monitor(PERCORE, *STAT, piped=True),
        "perf stat -a -A -I 10 -x, | cat",
        monitor(*PERF, piped=True),
        {CPU_TIME: 0.2},
    ),
    Comparison(
        "stat --timeline -t 10ms --no-tasks --format csv",
        monitor(PERCORE, *STAT),
        "floor.c, which only reads",
        monitor(PERCORE.parent / "tests/bench/floor", "10", "60"),
        {CPU_TIME: None},
    ),
]
