"""Each open, read, write and allocation fails in turn: a message or an absent value, no worse."""

import contextlib
import os
import pty
import re
import subprocess
import termios
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from support.host import CPUS, TOP, HostCase
from support.results import parse_json
from support.sysroot import grid

CALLS = ["openat", "read", "pread64", "getdents64", "write", "perf_event_open", "ftruncate"]
# glibc allocates libelf's thread-local error code at its first use. It cannot return a failure from there, so it ends the process.
LOADER_OUT_OF_MEMORY = (127, "cannot allocate memory for thread-local data: ABORT\n")


class FaultCase(HostCase):
    def execute(self, *command):
        return self.finish(self.start(*command))

    def fixture(self):
        """Sockets at 1500 and 3500 MHz and at 40 and 70 C."""
        tree = self.sysroot(grid(sockets=2, cores=2))
        for cpu in range(4):
            tree.set_clock(cpu, 1000 * (cpu + 1))
        for socket, degrees in enumerate([40, 70]):
            sensor = f"sys/class/hwmon/hwmon{socket}"
            tree.write(f"{sensor}/name", "coretemp")
            tree.write(f"{sensor}/temp1_label", f"Package id {socket}")
            tree.write(f"{sensor}/temp1_input", degrees * 1000)
        self.write("mine.txt", "METRICS\nMHz cpufreq.clock\nC hwmon.package_temperature\n")
        return ["--sysroot", tree, "-g", "./mine.txt", "-S", "1ms"]

    def check_fixture(self, text):
        (table,) = parse_json(text)
        self.assertEqual(table["cpus"], [[0, 1], [2, 3]])
        # A column folds the CPUs that have a value.
        for value, allowed in zip(table.metric("MHz")["values"], ([1000, 1500, 2000], [3000, 3500, 4000])):
            self.assertIn(value, [None, *allowed])
        for value, degrees in zip(table.metric("C")["values"], [40, 70]):
            self.assertIn(value, [None, degrees])

    def call_faults(self, arguments):
        """The prefixes of commands that each fail one kernel call, from the end of loading on."""
        traced = self.execute("strace", "-o", "trace", "-e", ",".join(CALLS), "percore", *arguments("all"))
        if "ptrace" in traced.stderr.lower():
            self.skipTest("needs ptrace")
        traced.expect()
        lines = (self.directory / "trace").read_text().splitlines()
        loaded = next(i for i, line in enumerate(lines) if '"/dev/null"' in line)
        before, every = (Counter(line.partition("(")[0] for line in part) for part in (lines[:loaded], lines))
        return [
            ["strace", "-o", "/dev/null", "-e", call, "-e", f"inject={call}:error=EIO:when={number}"]
            for call in CALLS
            for number in range(before[call] + 1, every[call] + 1)
        ]

    def memory_faults(self, arguments):
        library = self.directory / "scarce.so"
        subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, TOP / "tests/faults/scarce.c"], check=True)
        preload = ["env", f"LD_PRELOAD={library}"]
        counted = self.execute(*preload, "percore", *arguments("all")).expect()
        count = int(re.search(r"allocations (\d+)", counted.stderr)[1])
        return [[*preload, f"FAIL_AT={number}"] for number in range(1, count + 1)]

    def sweep(self, arguments, check):
        """Both take a name for the run's own files; `check` also its output, if it succeeded."""
        faults = self.call_faults(arguments) + self.memory_faults(arguments)

        def run(index):
            return self.execute(*faults[index], "percore", *arguments(f"run{index}"))

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = list(pool.map(run, range(len(faults))))
        self.assertGreater(sum(result.status != 0 for result in results), 3)
        for index, result in enumerate(results):
            if (result.status, result.stderr) == LOADER_OUT_OF_MEMORY:
                continue
            with self.subTest(" ".join(faults[index][-1:])):
                self.assertIn(result.status, [0, 2, 3, 126], result)
                if result.status == 0:
                    check(f"run{index}", result.stdout)
                elif "inject=write" not in result.command:
                    self.assertRegex(result.stderr, r"(?m)^percore: \S+ \S+", result)


class Commands(FaultCase):
    def test_stat_on_files(self):
        options = [*self.fixture(), "--by", "socket", "--format", "json"]
        self.sweep(lambda name: ["stat", *options], lambda name, text: self.check_fixture(text))

    def test_record(self):
        options = self.fixture()

        def check(name, _):
            self.check_fixture(self.percore("report", "--by", "socket", "--format", "json", name).expect().stdout)

        self.sweep(lambda name: ["record", "--force", "-o", name, *options], check)

    def test_report(self):
        self.percore("record", "-o", "saved", *self.fixture()).expect()
        options = ["report", "--by", "socket", "--format", "json", "saved"]
        self.sweep(lambda name: options, lambda name, text: self.check_fixture(text))

    def sweep_page_faults(self, by, command, check_row=lambda row: None):
        """The command takes 3000 page faults."""
        options = ["--task", "-e", "page-faults", "--by", by, "--format", "json"]
        if self.stat(*options, "--", "true").status:
            self.skipTest("needs the right to count a task")

        def check(name, _):
            (table,) = parse_json((self.directory / name).read_text())
            faults = table.event("page-faults")
            self.assertTrue(faults["total"] is None or 3000 <= faults["total"] < 3500, faults["total"])
            check_row(faults)

        self.sweep(lambda name: ["stat", *options, "-o", name, "--", *command], check)

    def test_counting_a_command(self):
        self.sweep_page_faults("all", ["work", "fault", "3000"])

    def test_sampling_functions(self):
        def check_row(faults):
            for column, count in faults.value.items():
                self.assertTrue((count or 0) < 1000 or column in ("faulting_function", "shares", "other"), column)

        self.sweep_page_faults("function", ["shares", "faults", "3000"], check_row)

    def test_no_cpu_drops_out_of_a_table_by_function(self):
        work = ["work", "cpu", CPUS[0], "fault", 1500, "cpu", CPUS[-1], "fault", 1500]
        options = ["stat", "--task", "-e", "page-faults", "--by", "function", "--format", "json", "--", *work]
        if self.percore(*options).status:
            self.skipTest("needs the right to count a task")
        for fault in self.call_faults(lambda name: options):
            result = self.execute(*fault, "percore", *options) if "perf_event_open" in fault else None
            if result and result.status == 0:
                self.assertGreaterEqual(result.table().event("page-faults")["total"] or 3000, 3000, result)


class LiveView(FaultCase):
    def execute(self, *command):
        """On a terminal of its own, which must end as it began."""
        ours, theirs = pty.openpty()
        with open(ours, "rb", buffering=0) as screen:
            modes = termios.tcgetattr(screen)
            process = self.start(*command, stdin=theirs, stdout=theirs, env={"TERM": "xterm"})
            os.close(theirs)
            with contextlib.suppress(OSError):  # the end of a terminal's output
                while screen.read(1 << 16):
                    continue
            result = self.finish(process)
            with self.subTest(result.command):
                self.assertTrue(termios.tcgetattr(screen) == modes, result)
        return result

    def test_it_draws_a_few_frames_and_writes_its_table(self):
        options = [*self.fixture(), "-S", "120ms", "-t", "20ms", "--by", "socket", "--format", "json"]
        self.sweep(
            lambda name: [*options, "-o", name],
            lambda name, _: self.check_fixture((self.directory / name).read_text()),
        )
