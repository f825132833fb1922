"""What a begin and an end cost the program, and what merging the files of many ranks costs."""

import functools
import json
import subprocess
import tempfile
from pathlib import Path

from imports import MEMORY, TIME, cost
from measure import PERCORE, CannotMeasure, Comparison, Figures

PROGRAM = str(PERCORE.parent / "tests/bench/marker_cost")
SAMPLE = Path(__file__).resolve().parents[2] / "doc/simulated-haswell.percore"
UNDER_PERCORE = [str(PERCORE), "stat", "--by", "region", "-e", "page-faults,context-switches", "-o", "/dev/null", "--"]
PAIR = "CPU time [ns]"


def pair_cost(prefix: list[str], mode: str, threads: int, pairs: int) -> Figures:
    done = subprocess.run([*prefix, PROGRAM, mode, str(threads), str(pairs)], capture_output=True, text=True, check=False)
    if done.returncode:
        raise CannotMeasure(done.stderr.strip())
    return {PAIR: float(done.stdout)}


def merging(count: int) -> Figures:
    """Each file has OVERVIEW on 8 CPUs, and each host 64 ranks."""
    command = [str(PERCORE), "report", "-g", "OVERVIEW", "--format", "json", str(SAMPLE)]
    table = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{rank}.json") for rank in range(count)]
        for rank, path in enumerate(paths):
            path.write_text(json.dumps({**table, "rank": rank, "host": f"node{rank // 64}"}))
        return cost(["report", *map(str, paths)])


COMPARISONS = [
    Comparison(
        "markers: a begin and an end outside percore",
        functools.partial(pair_cost, [], "markers", 1, 10**8),
        "10 ns",
        lambda: {PAIR: 10},
        {PAIR: 1},
    ),
    Comparison(
        "markers: a begin and an end under percore",
        functools.partial(pair_cost, UNDER_PERCORE, "markers", 1, 10**6),
        "two bare reads of the same group",
        functools.partial(pair_cost, [], "reads", 1, 10**6),
        {PAIR: 1.2},
    ),
    Comparison(
        "markers: the same in each of 64 threads",
        functools.partial(pair_cost, UNDER_PERCORE, "markers", 64, 30000),
        "two bare reads in each of 64 threads",
        functools.partial(pair_cost, [], "reads", 64, 30000),
        {PAIR: 1.2},
    ),
    Comparison(
        "merge the JSON of 10,000 ranks",
        functools.partial(merging, 10000),
        "1000 ranks",
        functools.partial(merging, 1000),
        {TIME: 12, MEMORY: 10},
    ),
]
