"""Functions get the shares that a program was written to give them, and that perf gives them."""

import math
import re
import shutil
import signal
import unittest

from support.functions import BY_FUNCTION, TIME, FunctionCase, heavy_percent, share_percent
from support.host import CPUS, TOP, needs_root, wait_until

SPIN = ["spin", 0.5]


class SeventyToThirty(FunctionCase):
    def test_each_way_of_linking(self):
        ways = {
            "static": ["-static"],
            "fixed": ["-no-pie", "-fno-pie"],
            "pie": ["-pie", "-fpie"],
            "lld": ["-pie", "-fpie", "-fuse-ld=lld"],
        }
        for name, flags in ways.items():
            with self.subTest(name):
                self.assert_70_to_30(self.functions(self.build(name, *flags), *SPIN), name)

    def test_a_library_that_is_loaded_later(self):
        library = self.build("late.so", "-shared", "-fpic")
        self.assert_70_to_30(self.functions("shares", "library", 0.5, library), "late.so")

    def test_after_a_fork(self):
        self.assert_70_to_30(self.functions("shares", "fork", 0.5), "shares")

    def test_after_an_exec_of_another_program_at_the_same_addresses(self):
        renamed = ["-Dheavy_function=first_heavy", "-Dlight_function=first_light"]
        first, second = self.build("first", "-no-pie", *renamed), self.build("second", "-no-pie")
        table = self.functions(first, "exec", 0.2, second)
        self.assertAlmostEqual(heavy_percent(table), 70, delta=3)
        times = table.metric(TIME).value
        self.assert_near(times["first_heavy"] / times["heavy_function"], 1, 20)

    def test_as_nobody(self):
        table = self.functions("shares", *SPIN, options=(), unprivileged=True)
        self.assert_70_to_30(table, "shares")

    def test_a_process_that_ran_before(self):
        process = self.start("shares", "spin", 60)
        table = self.stat(*BY_FUNCTION, "-p", process.pid, "-S", "2s").table()
        self.assert_70_to_30(table, "shares")

    @needs_root
    def test_among_all_tasks(self):
        self.build("own")
        table = self.functions("./own", *SPIN, options=("-C", CPUS[-1]))
        own = [share_percent(table, "/own", name=f"{name}_function") for name in ("heavy", "light")]
        self.assertAlmostEqual(100 * own[0] / sum(own), 70, delta=3)
        self.assert_near(table.metric(TIME)["total"], table["seconds"], 3)
        self.assertEqual(table["cpus"][0], [CPUS[-1]])


class Counts(FunctionCase):
    def test_one_function_takes_all_page_faults(self):
        for pages, unprivileged in (5000, False), (50000, True):
            table = self.functions(
                "shares", "faults", pages, options=("--task", "-e", "page-faults"), unprivileged=unprivileged
            )
            row = table.event("page-faults")
            self.assert_near(row.value["faulting_function"], pages, 5)
            self.assertAlmostEqual(row["total"], pages + 100, delta=100)
            self.assert_adds_up(row)

    def test_each_cell_has_its_samples_and_is_an_estimate(self):
        for frequency in 999, 4000:
            table = self.functions("shares", *SPIN, options=("--task", "-F", frequency))
            row, column = table.metric(TIME), table["columns"].index("heavy_function")
            self.assert_near(row["samples"][column], row["values"][column] * frequency, 1)
            self.assertLess(row["coverage"][column], 1)
            self.assertEqual({len(it["samples"]) for it in table["events"]}, {len(table["columns"])})

    def test_what_belongs_to_no_function_is_shared(self):
        row = self.functions("shares", "spin", 0.1).metric("Interrupts [/s]")
        self.assertEqual(set(row["absent"]), {"shared"})
        self.assertGreater(row["total"], 0)

    def test_processes_too_short_for_a_sample_stand_under_other(self):
        script = "for i in $(seq 300); do /bin/true; done"
        table = self.functions("sh", "-c", script, options=("--task", "-F", 20))
        self.assertGreater(share_percent(table, kind="other"), 50)
        self.assertRegex(table["notes"][0], "no sample met|between samples")

    def test_without_root_the_time_in_the_kernel_stands_under_other(self):
        table = self.functions("shares", "zeros", 0.3, options=("--task", "--user"), unprivileged=True)
        self.assertGreater(share_percent(table, kind="other"), 70)
        self.assertGreater(table.metric(TIME)["total"], 0.28)
        self.assertIn("in the kernel, which is not sampled", table["notes"][0])


class Failures(FunctionCase):
    def test_lost_samples_stand_under_other(self):
        """percore is stopped, so the ring of the command's CPU overflows."""
        script = "touch began; shares spin 2; touch ended; exec sleep 0.3"
        options = [*BY_FUNCTION, "--task", "-C", CPUS[-1], "-F", 9000]
        run = self.start("percore", "stat", "--format", "json", *options, "--", "sh", "-c", script)
        wait_until((self.directory / "began").exists, "the command")
        run.send_signal(signal.SIGSTOP)
        wait_until((self.directory / "ended").exists, "the command's end")
        run.send_signal(signal.SIGCONT)
        table = self.finish(run).table()
        self.assertRegex(table["notes"][0], r"[\d.]+ m?s whose samples were lost")
        self.assertGreater(table.metric(TIME)["total"], 1.9)
        self.assertAlmostEqual(heavy_percent(table), 70, delta=5)

    def test_a_refused_mapping_gives_a_smaller_ring_or_the_reason(self):
        def with_failures(when):
            inject = f"inject=mmap:error=EPERM:when={when}"
            command = ["strace", "-o", "/dev/null", "-P", "anon_inode:[perf_event]", "-e", inject]
            options = ["stat", "--format", "json", "--no-tasks", "--task", *BY_FUNCTION]
            return self.finish(self.start(*command, "percore", *options, "--", "shares", *SPIN, env={"ASAN_OPTIONS": "detect_leaks=0"}))

        self.assert_70_to_30(with_failures("1..2").table(), "shares")
        refused = with_failures("1+").expect(3)
        self.assertRegex(refused.stderr, "cannot sample functions: .* refuses to map .*ulimit -l")

    def test_without_perf_events_it_is_refused(self):
        result = self.finish(self.start("confine", "--seccomp", "percore", "stat", "--by", "function", "--", "touch", "ran"))
        self.assertRegex(result.expect(3).stderr, "cannot sample functions: a seccomp filter")
        self.assertFalse((self.directory / "ran").exists())

    def test_bad_options(self):
        for arguments, status, words in (
            (["stat", "-F", 0, "--by", "function"], 2, "from 1 to"),
            (["stat", "-F", 99], 2, "needs --by function"),
            (["record", "-o", "run", "-F", 99], 2, "--functions"),
            (["stat", "--functions"], 2, "needs --record"),
            (["stat", "--by", "function", "--passive"], 2, "--passive"),
            (["stat", "--by", "function", "-F", 1000000, "--task", "--", "true"], 3, "perf_event_max_sample_rate"),
        ):
            with self.subTest(arguments):
                self.assert_refused(self.percore(*arguments), status, words)


@needs_root
@unittest.skipUnless(shutil.which("perf"), "needs perf")
class BesidePerf(FunctionCase):
    def test_the_top_ten_of_a_compiler_agree(self):
        """Both sample the same run. Debian's compiler has the names of its global functions."""
        sources = " ".join(map(str, sorted((TOP / "src/metric").glob("*.c"))))
        script = f"exec gcc -O2 -D_GNU_SOURCE -I{TOP}/include -c {sources}"
        perf = ["perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", 3989, "-o", "perf.data", "sh", "-c", script]
        table = self.functions(*perf, options=("--task", "-F", 4001))
        report = self.tool("perf", "report", "-q", "--dsos", "cc1", "-F", "sample,sym", "-t", "|", "-i", "perf.data")
        theirs, ours = {}, {}
        for samples, name in re.findall(r"^ *(\d+) *\|\[\.\] (.*?) *$", report, re.MULTILINE):
            name = "cc1" if name.startswith("0x") else name
            theirs[name] = theirs.get(name, 0) + int(samples)
        for key, samples in zip(table["keys"], table.metric(TIME)["samples"]):
            if key.get("file", "").endswith("/cc1"):
                ours[key["name"]] = ours.get(key["name"], 0) + samples
        for side in ours, theirs:
            for name in sorted(side, key=side.get, reverse=True)[:11]:
                a, b = (it.get(name, 0) * sum(ours.values()) / sum(it.values()) for it in (ours, theirs))
                self.assertLess(abs(a - b), 5 * math.sqrt(a + b), f"{name}: {a:.0f} and {b:.0f} samples")
