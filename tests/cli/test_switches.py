"""Tracking by context switches, with software events on this machine."""

import functools
import os
import resource
import signal
import unittest
from pathlib import Path

from support.host import CPUS, HostCase, needs_root, wait_until

CPU = CPUS[-1]
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
TIME = "CPU time [s]"
JOBS = [(3000, 60), (6000, 120), (9000, 180)]
THREE = " ".join(f"work fault {faults} spin {ms} usage used &" for faults, ms in JOBS) + " wait"
# Other tests run at the same time, and their tasks are seen too.
BRIEF, FIRST, SECOND, LOST = (f"{name}{os.getpid()}" for name in ("brief", "first", "second", "lost"))
# What a process does after it has looked at its own usage, and while it exits.
EXIT_FAULTS, EXIT_S = 30, 0.002

needs_own_tasks = unittest.skipUnless(PARANOID <= 2, "needs the right to count one's own tasks")


def stolen_s():
    """The time that a hypervisor has taken from the CPUs. Tasks' own clocks leave it out."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


class Storm(Exception):
    """Other work has made a CPU switch so often that percore only sampled it, a sample is missing, or the host has paused."""


def calm(table):
    if any("a timer sampled" in note for note in table["notes"]):
        raise Storm
    return table


def require_within(time_s, low_s, high_s):
    """A hypervisor's pause may fall between the scheduler's clock and a record. A real error shows in every run."""
    if not low_s < time_s < high_s:
        raise Storm(f"{time_s} s is not between {low_s} and {high_s}")


def until_calm(test):
    @functools.wraps(test)
    def run(self):
        def passes():
            for path in self.directory.iterdir():
                if path.is_file():
                    path.unlink()
            try:
                test(self)
            except Storm as cause:
                print("again:", cause)
                return False
            return True

        wait_until(passes, "a run without a storm")

    return run


class SwitchCase(HostCase):
    def setUp(self):
        super().setUp()
        self.stolen_before_s = stolen_s()

    def by(self, kind, *arguments, **options):
        return calm(self.stat("--by", kind, "--top", 0, "-e", "page-faults", *arguments, **options).table())

    def usages(self):
        """Each thread's id, CPU seconds and page faults, as `work usage used` has noted them."""
        lines = (self.directory / "used").read_text().splitlines()
        (self.directory / "used").unlink()
        return [(int(tid), int(ns) / 1e9, int(faults)) for tid, ns, faults, _ in map(str.split, lines)]

    def assert_time(self, value, expected, percent=2):
        slack = stolen_s() - self.stolen_before_s + 0.01 * (self.stolen_before_s > 0) + EXIT_S
        require_within(value, expected * (1 - percent / 100) - EXIT_S, expected * (1 + percent / 100) + slack)

    def assert_faults(self, table, column, expected, delta):
        """A count that is marked as an estimate may be off, and is then measured again."""
        faults = table.event("page-faults")
        if faults.coverage[column] != 1 and abs((faults.value[column] or 0) - expected) > delta:
            raise Storm(f"an estimate of {faults.value[column]} faults for {expected}")
        self.assertAlmostEqual(faults.value[column], expected, delta=delta, msg=table["notes"])

    def assert_usages(self, table, count, id_field="pid"):
        usages = self.usages()
        self.assertEqual(len(usages), count)
        for tid, time_s, faults in usages:
            column = table.column_of(**{id_field: tid})
            self.assert_time(table.metric(TIME).value[column], time_s)
            self.assert_faults(table, column, faults, faults * 0.02 + EXIT_FAULTS)
        self.assert_adds_up(table.event("page-faults"))

    def assert_three_processes(self, *options, **rights):
        table = self.by("process", *options, "-C", CPU, "--", "sh", "-c", THREE, **rights)
        self.assert_usages(table, 3)


@needs_own_tasks
class OwnTasks(SwitchCase):
    @until_calm
    def test_ended_processes_have_their_own_figures(self):
        self.assert_three_processes("--task", unprivileged=True)

    def test_a_time_that_lacks_the_exit_is_marked(self):
        table = self.by("command", "--task", "--", "work", "spin", 5, unprivileged=True)
        if PARANOID > 0:
            self.assertIn("may be under other, or missing", " ".join(table["notes"]))

    @until_calm
    def test_ended_threads_have_their_own_figures(self):
        steps = "work threads 3 fault 2000 spin 30 usage used".split()
        self.assert_usages(self.by("thread", "--task", "--", *steps, unprivileged=True), 3, "tid")

    @until_calm
    def test_short_commands_have_their_own_faults_in_a_recording(self):
        script = "for run in 1 2 3 4 5 6; do work fault 500 usage used; done"
        options = ("--task", "-e", "page-faults", "-o", "r")
        self.percore("record", *options, "--", "sh", "-c", script, unprivileged=True).expect()
        result = self.percore("report", "r", "--format", "json", "--by", "process", "--top", 0)
        self.assert_usages(result.table(), 6)

    def test_counts_from_before_a_storm_are_not_scaled_up(self):
        script = "work fault 2000 spin 20 exec turns 600 0 a b"
        options = ("--task", "-e", "page-faults", "-t", "100ms", "-o", "r", "-C", CPU)
        self.percore("record", *options, "--", *script.split(), unprivileged=True).expect()
        by_cpu, by_key = (
            self.percore("report", "r", "--format", "json", "--by", by).table().event("page-faults")["total"]
            for by in ("cpu", "process")
        )
        self.assert_near(by_key, by_cpu, 2)

    def test_the_threads_of_a_process_have_their_own_counters(self):
        steps = "work threads 2 touch ready await go fault 4000 touch done await never".split()
        process = self.start(*steps, unprivileged=True)
        tasks = Path(f"/proc/{process.pid}/task")
        wait_until(lambda: len(list(tasks.iterdir())) == 3, "the threads")
        threads = [int(path.name) for path in tasks.iterdir() if path.name != str(process.pid)]
        faults = f"cat {tasks}/*/stat | awk '$10 >= 4000' | wc -l"
        script = f'touch go; until [ "$({faults})" = 2 ]; do sleep 0.02; done'
        table = self.by("thread", "-p", process.pid, "--", "sh", "-c", script, unprivileged=True)
        for tid in threads:
            self.assert_near(table.event("page-faults").value[table.column_of(tid=tid)], 4000, 1)


@needs_root
class WholeCpus(SwitchCase):
    @until_calm
    def test_ended_processes_have_their_own_figures(self):
        self.assert_three_processes()

    @until_calm
    def test_the_same_holds_if_a_clock_is_the_first_event(self):
        for clock in "cpu-clock", "task-clock":
            options = ("--by", "process", "--top", 0, "-e", f"{clock},page-faults", "-C", CPU)
            self.assert_usages(calm(self.stat(*options, "--", "sh", "-c", THREE).table()), 3)

    @until_calm
    def test_the_same_holds_in_the_task_scope(self):
        self.assert_three_processes("--task")

    @until_calm
    def test_the_same_holds_in_a_recording_of_a_task(self):
        script = "for run in 1 2 3 4 5 6; do work fault 500 usage used; done"
        self.percore("record", "--task", "-e", "page-faults", "-o", "r", "--", "sh", "-c", script).expect()
        result = self.percore("report", "r", "--format", "json", "--by", "process", "--top", 0)
        self.assert_usages(calm(result.table()), 6)

    def test_keys_add_up_to_what_the_cpus_counted(self):
        events = ("-e", "page-faults,context-switches")
        self.percore("record", *events, "-t", "100ms", "-o", "r", "--", "sh", "-c", THREE).expect()
        by_cpu, by_key = (
            self.percore("report", "r", "--format", "json", "--by", *by).table()
            for by in (["cpu"], ["command", "--top", 0])
        )
        for name in ("page-faults", "context-switches"):
            self.assertEqual(by_key.event(name)["total"], by_cpu.event(name)["total"], name)

    @until_calm
    def test_short_processes_keep_their_name_and_time(self):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        steps = f"work name {BRIEF} forks 300 spin 1 usage used".split()
        table = self.by("command", "--", *steps)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        time_s = table.metric(TIME).value[table.column_of(name=BRIEF)]
        most_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        least_s = sum(usage[1] for usage in self.usages())
        require_within(time_s, least_s * 0.99, most_s * 1.05 + stolen_s() - self.stolen_before_s + 0.01)

    @until_calm
    def test_a_thread_keeps_its_key_through_an_exec(self):
        steps = f"work name {FIRST} threads 1 fault 2000 exec work name {SECOND} fault 3000".split()
        for scope in ("--system", "--task"):
            table = self.by("thread", scope, "--", *steps)
            faults = table.event("page-faults").value
            self.assert_faults(table, table.column_of(name=SECOND), 5100, 102)
            self.assertLess(faults[table.column_of(name=FIRST)], 500, scope)

    @until_calm
    def test_a_task_from_before_the_start_keeps_its_name(self):
        process = self.start(*"work name early touch ready await go fault 3000".split())
        wait_until((self.directory / "ready").exists, "the task")
        script = f"touch go; until grep -q ') Z' /proc/{process.pid}/stat; do sleep 0.02; done"
        table = self.by("process", "--", "sh", "-c", script)
        column = table.column_of(pid=process.pid, name="early")
        self.assert_faults(table, column, 3000, 30)

    @until_calm
    def test_names_are_only_text(self):
        name = "a\x1b[2J\n) R\"'\\"
        self.assertTrue(self.by("command", "--", "work", "name", name, "spin", 50).columns_of(name=name))
        result = self.percore("stat", "--by", "command", "--top", 0, "--", "work", "name", name, "spin", 50)
        self.assertNotIn("\x1b", result.expect().stdout + result.stderr)

    def test_lost_records_go_to_other(self):
        steps = f"touch ready; work await go; work forks 3000 loop 1; work name {LOST} fault 5000"
        steps += "; touch done; work await end"
        options = ("-e", "page-faults", "-t", "100ms", "-o", "r", "-C", CPU)
        process = self.start("percore", "record", *options, "--", "sh", "-c", steps)
        wait_until((self.directory / "ready").exists, "the command")
        process.send_signal(signal.SIGSTOP)
        self.write("go", "")
        wait_until((self.directory / "done").exists, "the ring to overflow")
        process.send_signal(signal.SIGCONT)
        self.write("end", "")
        self.finish(process).expect()
        by_cpu, by_key = (
            self.percore("report", "r", "--format", "json", "--by", *by).table()
            for by in (["cpu"], ["command", "--top", 0])
        )
        faults = by_key.event("page-faults")
        self.assertEqual(faults["total"], by_cpu.event("page-faults")["total"])
        self.assertNotIn(LOST, by_key["columns"])
        self.assertGreater(faults.value["other"], 5000)
