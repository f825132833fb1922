"""Tests whose shell snippets run in a guest, which boots once for all classes that ask for the same."""

import functools
import io
import os
import subprocess
import tarfile
import tempfile
import textwrap
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from .host import LIBRARY, PERCORE, TOP
from .results import Result, ResultCase
from .tmux import table_lines

# Sourced before each snippet.
PRELUDE = r"""
sim() { for line; do echo "$line" >/proc/simpmu || exit 99; done; }
paranoid() { echo "$1" >/proc/sys/kernel/perf_event_paranoid; }
offline() { for cpu; do echo 0 >/sys/devices/system/cpu/cpu$cpu/online; done; }
online() { for cpu; do echo 1 >/sys/devices/system/cpu/cpu$cpu/online; done; }
"""

# Put before a snippet that uses the live view. `settle` prints the screen once it covers 3 s.
TERMINAL = """
    export LANG=C.UTF-8
    trap 'tmux kill-server' EXIT
    start() { tmux -u new-session -d -x 170 -y 40 "percore $*"; }
    await() { until tmux capture-pane -p | grep -Eq "$1"; do sleep 0.2; done; }
    settle() { tmux send-keys c; await 'cumulative, [3-9]'; tmux capture-pane -p; }
"""

# Undoes what the last snippet changed, runs the next, and at last prints an archive of it all.
DRIVER = r"""
mkdir /tmp/results
paranoid_level=$(cat /proc/sys/kernel/perf_event_paranoid)
watchdog=$(grep -x 1 /proc/sys/kernel/nmi_watchdog)
[ -f /machine ] && sed -n -E '/^(rate|msr) /p; s/^pmu ([^ ]+) .*/steal \1 0/p' /machine >/tmp/reset
for snippet in /w/snippets/*; do
    tail -n 1 $snippet >/dev/console # shown if the guest hangs
    echo $paranoid_level >/proc/sys/kernel/perf_event_paranoid
    [ -z "$watchdog" ] || echo $watchdog >/proc/sys/kernel/nmi_watchdog
    for file in /sys/devices/system/cpu/cpu[1-9]*/online; do echo 1 >$file; done
    [ -f /machine ] && echo forget >/proc/simpmu && dd if=/tmp/reset of=/proc/simpmu bs=1M status=none
    mkdir -m 777 /tmp/results/${snippet##*/} && cd /tmp/results/${snippet##*/}
    timeout -s KILL $snippet_limit_s sh $snippet >.stdout 2>.stderr
    echo $? >.status
done >&2
cd /tmp/results
[ -f /machine ] && cat /proc/simpmu >simpmu
tar -c . | gzip -1
"""


# The snippets of the tests that were chosen, by class and test.
CHOSEN = defaultdict(dict)


def in_guest(*unnamed, **named):
    """Runs snippets in order, each in a new directory; the test gets a Result for each."""

    def decorate(test):
        @functools.wraps(test)
        def run(self):
            results = self.results[self._testMethodName]
            test(self, *results[: len(unnamed)], **dict(zip(named, results[len(unnamed) :])))

        run.snippets = [textwrap.dedent(text).strip() for text in (*unnamed, *named.values())]
        return run

    return decorate


def thrice(command):
    """The median of three runs is proof against one pause of the emulator."""
    return f"for run in 1 2 3; do {command} || exit; done"


def figure(result, label, index):
    """A number on the line of that label, in the screen that a snippet printed."""
    return float(table_lines(result.expect().stdout)[label][index].lstrip("~"))


class GuestCase(ResultCase):
    """Runs on a machine of tests/guest, whose PMUs are simulated."""

    launcher = TOP / "tests/guest/guest"
    machine = None
    snippet_limit_s = 45
    options = ()  # for the launcher
    files = {}  # name: text or Path; they appear in /w, beside percore and tests/programs
    boots_alone = False  # for a class that changes more of its guest than DRIVER undoes

    def __init__(self, name="runTest"):
        """Notes the tests that were chosen, so that only their snippets run."""
        super().__init__(name)
        if not getattr(self, "__unittest_skip__", False):
            CHOSEN[type(self)][name] = getattr(getattr(self, name, None), "snippets", [])

    @classmethod
    def setUpClass(cls):
        results, cls.simpmu = _start_guests()[cls].result()
        cls.results = results[cls]

    @classmethod
    def tearDownClass(cls):
        if (cls.launcher.parent / "machines" / cls.machine).exists():
            assert "msr-writes 0" in cls.simpmu.splitlines(), f"an MSR was written:\n{cls.simpmu}"

    def assert_median(self, tables, metric, column, expected, percent=1):
        rows = [table.metric(metric) for table in tables]
        values = [row.cell(column) for row in rows]
        self.assertNotIn(None, values, rows[0])
        self.assert_near(median(values), expected, percent, f"{metric} of {column}")


class SiliconCase(GuestCase):
    """Runs on a machine of tests/silicon: Linux's own drivers on modelled counters."""

    launcher = TOP / "tests/silicon/silicon"
    snippet_limit_s = 120  # of the guest's time, which passes quickly while it idles

    @classmethod
    def tearDownClass(cls):
        """The drivers write registers too, so only a single test can tell whose write it was."""


def _result(files, prefix, snippet):
    own = {name[len(prefix) :]: text for name, text in files.items() if name.startswith(prefix)}
    return Result(snippet, int(own.pop(".status")), own.pop(".stdout"), own.pop(".stderr"), own)


@functools.cache
def _start_guests():
    """Runs $JOBS guests at a time, the busiest first. Gives each class the future of its guest."""
    guests = defaultdict(list)
    for case in CHOSEN:
        guests[case.launcher, case.machine, case.options, case.boots_alone and case].append(case)
    pool = ThreadPoolExecutor(int(os.environ.get("JOBS", 1)))
    futures = {}
    for cases in sorted(guests.values(), key=lambda cases: -len(_snippets_of(cases))):
        futures |= dict.fromkeys(cases, pool.submit(_run_guest, cases))
    return futures


def _snippets_of(cases):
    return [text for case in cases for texts in CHOSEN[case].values() for text in texts]


def _run_guest(cases):
    """The results by class and test, and what /proc/simpmu held at the end."""
    snippets = _snippets_of(cases)
    given = {name: content for case in cases for name, content in case.files.items()}
    assert all(case.files.items() <= given.items() for case in cases), f"{cases} use one name for two files"
    files = _boot(cases[0], given, snippets, max(case.snippet_limit_s for case in cases))
    results = (_result(files, f"{index:04}/", text) for index, text in enumerate(snippets))
    by_class = {
        case: {name: [next(results) for _ in texts] for name, texts in CHOSEN[case].items()} for case in cases
    }
    return by_class, files.get("simpmu")


def _boot(case, files, snippets, snippet_limit_s):
    binary = PERCORE.parent / "arm64/percore" if case.machine == "arm64" else PERCORE
    added = [binary, binary.parent / LIBRARY.name]
    added += [path for path in binary.parent.glob("tests/programs/*") if not path.suffix]
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        (directory / "snippets").mkdir()
        for index, text in enumerate(snippets):
            (directory / f"snippets/{index:04}").write_text(f"{PRELUDE}{text}\n")
        for file, content in files.items():
            if isinstance(content, Path):
                (directory / file).symlink_to(content)
            else:
                (directory / file).write_text(content)
        added += directory.iterdir()
        limit_s = 2 * snippet_limit_s + 3 * len(snippets)
        command = [case.launcher, case.machine, *case.options, "--timeout", str(limit_s)]
        command += [word for path in added for word in ("--add", path)]
        command += ["--", f"exec 2>/tmp/errors\nsnippet_limit_s={snippet_limit_s}\n{DRIVER}"]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        return {
            member.name.removeprefix("./"): archive.extractfile(member)
            .read()
            .decode(errors="surrogateescape")
            for member in archive
            if member.isfile()
        }
