"""Scopes, modes, events and formulas, on software events whose true counts are known."""

import os
import sys

from support.host import CPUS, HostCase, needs_two_cpus, text_of, wait_until
from support.rights import needs_cpu_counting, needs_task_counting

FIRST, LAST = str(CPUS[0]), str(CPUS[-1])
FAULTS = 50000
# Starting a process costs about 100 faults.
START_FAULTS = 1000
FAULT_GROUP = """SHORT Faults

EVENTSET
PMC0 page-faults
PMC1 minor-faults

METRICS
Runtime (RDTSC) [s] time
Thousands of faults [k] 1.0E-03*PMC0
Minor share [%] 100*PMC1/PMC0

LONG
Page faults.
"""


@needs_task_counting
class ThreadStorm(HostCase):
    def test_a_process_that_keeps_starting_threads_can_be_attached_to(self):
        script = "import threading\nwhile True: t = threading.Thread(); t.start(); t.join()"
        storm = self.start(sys.executable, "-c", script)
        for _ in range(10):
            table = self.stat("-p", storm.pid, "-S", "50ms", "-e", "task-clock,page-faults").table()
            self.assertIsNotNone(table.event("task-clock")["total"])


class FaultCase(HostCase):
    def assert_faults(self, count, expected):
        self.assertTrue(expected <= count < expected + START_FAULTS, f"{count}, not {expected}")

    def faults(self, *arguments):
        return self.stat("-e", "page-faults", *arguments).table()


@needs_task_counting
class Task(FaultCase):
    def test_only_the_command_is_counted(self):
        self.start("work", "fault", 10**9)
        table = self.faults("--task", "--", "work", "fault", FAULTS)
        self.assertEqual((table["scope"], table["mode"]), ("task", "all"))
        self.assertEqual(table.event("page-faults")["scope"], "task")
        self.assert_faults(table.event("page-faults")["total"], FAULTS)

    @needs_two_cpus
    def test_without_columns_one_set_of_counters_follows_the_command(self):
        """The kernel copies every open counter at each fork."""
        script = f"ls -l /proc/$PPID/fd | grep -c perf_event >counters; for cpu in {FIRST} {LAST}; do work cpu $cpu fault {FAULTS}; done"
        counters = {}
        for by in "all", "cpu":
            options = ["--task", "--by", by, "--format", "csv", "-e", "page-faults", "--", "sh", "-c", script]
            total = next(row for row in self.percore("stat", *options).csv() if row["column"] == "total")
            self.assertTrue(0 <= float(total["value"]) - 2 * FAULTS < 2 * START_FAULTS, total)
            counters[by] = int((self.directory / "counters").read_text())
        self.assertEqual(counters["all"] * os.cpu_count(), counters["cpu"])

    def test_threads_and_children_are_counted(self):
        script = f"work threads 2 fault {FAULTS}; work fault {FAULTS}"
        table = self.faults("--task", "--", "sh", "-c", script)
        self.assert_faults(table.event("page-faults")["total"], 3 * FAULTS)

    @needs_two_cpus
    def test_counts_stand_on_the_cpu_where_they_happened(self):
        steps = ("cpu", FIRST, "fault", FAULTS, "cpu", LAST, "fault", 2 * FAULTS)
        row = self.faults("--task", "--", "work", *steps).event("page-faults")
        self.assert_faults(row.value[FIRST], FAULTS)
        self.assert_faults(row.value[LAST], 2 * FAULTS)
        self.assert_near(row.coverage[FIRST], 1, 1)

    @needs_two_cpus
    def test_where_it_did_not_run_the_count_is_a_measured_zero(self):
        table = self.faults("--task", "-C", LAST, "-c", f"{FIRST},{LAST}", "--", "true")
        self.assertEqual(table.event("page-faults").value[FIRST], 0)

    def test_busy_is_cpu_time_over_wall_time(self):
        table = self.stat("--task", "--", "work", "spin", 300, "sleep", 300).table()
        busy_s = table.metric("Busy [%]")["total"] / 100 * table["seconds"]
        self.assertTrue(0.29 < busy_s < table["seconds"] - 0.28, busy_s)

    def test_intervals_add_up(self):
        options = ("--task", "-e", "page-faults", "--timeline", "-t", "5ms")
        tables = self.stat(*options, "--", "work", "fault", FAULTS, "sleep", 30).tables()
        self.assertGreater(len(tables), 1)
        self.assert_faults(sum(table.event("page-faults")["total"] for table in tables), FAULTS)

    def test_modes(self):
        for mode, expected in (("user", FAULTS), ("kernel", 0)):
            with self.subTest(mode):
                table = self.faults("--task", f"--{mode}", "--", "work", "fault", FAULTS)
                self.assertEqual(table["mode"], mode)
                self.assert_faults(table.event("page-faults")["total"], expected)

    def test_user_mode_never_shows_zero_context_switches(self):
        table = self.stat("--task", "--user", "--", "work", "nap", 100).table()
        row = table.metric("Context switches [/s]")
        if row["total"] is None:
            self.assert_absent(row, "denied")
        else:
            self.assertGreaterEqual(row["total"] * table["seconds"], 99)


@needs_task_counting
class Process(FaultCase):
    def watch(self, process, *more_options):
        """Creates the file `go` once percore is counting; it must end with the process."""
        options = ("-p", process.pid, *more_options, "-e", "page-faults", "--timeline", "-t", "50ms")
        monitor = self.start("percore", "stat", *options, "-o", "out.json")
        wait_until(lambda: text_of(self.directory / "out.json"), "the first interval")
        self.write("go", "")
        self.finish(monitor).expect(0)
        tables = self.shell("cat out.json").tables()
        self.assertEqual({table["scope"] for table in tables}, {"task"})
        return sum(table.event("page-faults")["total"] for table in tables)

    def test_all_threads_are_counted(self):
        process = self.start("work", "threads", 3, "touch", "up", "await", "go", "fault", FAULTS)
        wait_until((self.directory / "up").exists, "the threads")
        self.assert_faults(self.watch(process), 3 * FAULTS)

    def test_several_processes_add_up_until_the_last_has_ended(self):
        steps = [("fault", FAULTS), ("sleep", 300, "fault", 2 * FAULTS), ("fault", 4 * FAULTS)]
        first, second, third = (self.start("work", "await", "go", *more) for more in steps)
        self.assert_faults(self.watch(first, "-p", f"{second.pid},{third.pid}", "-p", first.pid), 7 * FAULTS)

    def test_a_parent_and_its_child_each_count_once(self):
        script = f"work await go fault {FAULTS} & echo $! >child; wait; work fault {2 * FAULTS}; true"
        parent = self.start("sh", "-c", script)
        child = wait_until(lambda: self.shell("cat child").stdout.strip(), "the child")
        self.assert_faults(self.watch(parent, "-p", child), 3 * FAULTS)

    def test_later_children_are_counted_and_the_past_is_not(self):
        script = f"work fault {FAULTS} touch up await go; work fault {2 * FAULTS}; true"
        process = self.start("sh", "-c", script)
        wait_until((self.directory / "up").exists, "the first child")
        self.assert_faults(self.watch(process), 2 * FAULTS)

    def test_the_process_outlives_the_measurement(self):
        process = self.start("sleep", 600)
        self.stat("-p", process.pid, "-S", "50ms").table()
        self.assertIsNone(process.poll())


class FromProc(HostCase):
    """The rows that need no rights must be of the same tasks as perf's."""

    def faults_of(self, *arguments):
        options = ("-e", "process.page_faults", "--timeline", "-t", "50ms", "-o", "out.json")
        monitor = self.start("percore", "stat", *options, *arguments)
        wait_until(lambda: text_of(self.directory / "out.json"), "the first interval")
        self.write("go", "")
        self.finish(monitor).expect(0)
        rows = [table.event("process.page_faults") for table in self.shell("cat out.json").tables()]
        return sum(row["total"] or 0 for row in rows)

    def test_an_earlier_child_is_counted_neither_alive_nor_when_reaped(self):
        script = f"work touch up await go fault {FAULTS} sleep 300; work sleep 500; true"
        process = self.start("sh", "-c", script)
        wait_until((self.directory / "up").exists, "the child")
        self.assertLess(self.faults_of("-p", process.pid), START_FAULTS)

    @needs_task_counting
    def test_a_commands_orphan_is_counted(self):
        script = f"(work await go fault {FAULTS} touch done &); work await done sleep 200"
        faults = self.faults_of("--task", "--", "sh", "-c", script)
        self.assertTrue(FAULTS <= faults < FAULTS + START_FAULTS, faults)


@needs_cpu_counting
class System(FaultCase):
    def test_other_tasks_are_counted(self):
        self.start("work", "cpu", LAST, "await", "go", "fault", FAULTS, "touch", "done")
        table = self.faults("--system", "-c", LAST, "--", "work", "touch", "go", "await", "done")
        self.assertEqual(table["scope"], "system")
        self.assertGreaterEqual(table.event("page-faults").value[LAST], FAULTS)

    def test_it_is_the_default(self):
        table = self.stat("--", "true").table()
        self.assertEqual((table["scope"], table["mode"]), ("system", "all"))


@needs_task_counting
class Formulas(FaultCase):
    def measure(self, *options):
        return self.stat("--task", "-C", LAST, *options, "--", "work", "fault", FAULTS).table()

    def test_each_event_keeps_its_name_and_gets_a_rate(self):
        table = self.measure("-e", "faults,minor-faults", "--event", "software/config=2/")
        self.assertEqual(table["group"], "CUSTOM")
        for name in ("faults", "minor-faults", "software/config=2/"):
            count = table.event(name)["total"]
            self.assert_faults(count, FAULTS)
            self.assert_near(table.metric(f"{name} [/s]")["total"], count / table["seconds"], 10)

    def test_a_metric_opens_its_events(self):
        table = self.measure("--metric", "Faults [k]={page-faults}*1.0E-03")
        count = table.event("page-faults")["total"]
        self.assert_faults(count, FAULTS)
        self.assertAlmostEqual(table.metric("Faults [k]")["total"], count / 1000)

    def test_division_by_zero_is_undefined(self):
        table = self.measure("--metric", "odd=faults/(faults-faults)")
        self.assert_absent(table.metric("odd"), "undefined")

    def test_group_files_as_editors_save_them(self):
        for name, text in {
            "plain": FAULT_GROUP,
            "crlf": FAULT_GROUP.replace("\n", "\r\n"),
            "bom": f"\ufeff{FAULT_GROUP}",
        }.items():
            with self.subTest(name):
                table = self.measure("-g", self.write(f"{name}.txt", text))
                row = table.event("page-faults")
                self.assertEqual(row["counter"], "PMC0")
                self.assert_faults(row["total"], FAULTS)
                thousands = table.metric("Thousands of faults [k]")["total"]
                self.assertAlmostEqual(thousands, row["total"] / 1000)
                self.assert_near(table.metric("Minor share [%]")["total"], 100, 1)

    def test_a_group_in_the_users_folder_is_found_by_name(self):
        self.write(".config/percore/groups/FAULTS.txt", FAULT_GROUP)
        self.assertEqual(self.measure("-g", "FAULTS")["group"], "FAULTS")
