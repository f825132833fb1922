"""Breakdowns from /proc alone, as a user gets them who has no rights to perf events."""

import os
import shutil
from pathlib import Path

from support.host import CPUS, HostCase, needs_root, needs_two_cpus, wait_until

STAT = ["confine", "--seccomp", "percore", "stat", "--format", "json", "-g", "SCHED", "--top", "0"]
IN_NAMESPACE = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
OURS = {"percore", "work", "other", "idle"}
TIME = "CPU time [s]"


def wait_for_zombie(process):
    """It is not reaped, so its files in /proc stay."""
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)


def reap(process):
    _, process.returncode, usage = os.wait4(process.pid, 0)
    return usage


def seconds(usage):
    return usage.ru_utime + usage.ru_stime


class ProcCase(HostCase):
    def measure(self, *options, before=()):
        """Starts percore, and returns a function that ends it and gives its table."""
        percore = self.start(*before, *STAT, *options, "--", "work", "touch", "began", "await", "end")
        wait_until((self.directory / "began").exists, "percore")

        def finish():
            self.write("end", "")
            return self.finish(percore).table()

        return finish

    def run_to_zombie(self, *command):
        process = self.start(*command)
        wait_for_zombie(process)
        return process


class Counts(ProcCase):
    def test_each_process_has_what_getrusage_says(self):
        finish = self.measure("--by", "process")
        pinned = ["taskset", "-c", CPUS[0], "work"]
        children = [
            self.start(*pinned, "fault", 3000 * n, "nap", 40 * n, "spin", 60 * n) for n in (1, 2, 3)
        ]
        for child in children:
            wait_for_zombie(child)
        table = finish()
        for child in children:
            wait_s = int(Path(f"/proc/{child.pid}/schedstat").read_text().split()[1]) / 1e9
            usage = reap(child)
            column = table.column_of(pid=child.pid)
            self.assertEqual(column, f"work-{child.pid}")
            self.assert_near(table.metric(TIME).value[column], seconds(usage), 2)
            for event, expected in {
                "task.wait": wait_s,
                "process.page_faults": usage.ru_minflt + usage.ru_majflt,
                "process.context_switches": usage.ru_nvcsw + usage.ru_nivcsw,
                "task.preemptions": usage.ru_nivcsw,
            }.items():
                self.assert_near(table.event(event).value[column], expected, 2, event)
                self.assertLess(table.event(event).coverage[column], 1, event)
            self.assertAlmostEqual(table.event("process.user").value[column], usage.ru_utime, delta=0.03)
        self.assert_adds_up(table.metric(TIME))

    def test_what_a_process_used_before_the_start_is_left_out(self):
        child = self.start("work", "spin", 200, "touch", "ready", "await", "began", "spin", 100)
        wait_until((self.directory / "ready").exists, "the first spin")
        before_s = int(Path(f"/proc/{child.pid}/schedstat").read_text().split()[0]) / 1e9
        finish = self.measure("--by", "thread")
        wait_for_zombie(child)
        table = finish()
        used_s = table.metric(TIME).value[table.column_of(tid=child.pid)]
        self.assert_near(used_s, seconds(reap(child)) - before_s, 25)

    def test_a_process_keeps_the_time_of_its_ended_threads(self):
        finish = self.measure("--by", "process")
        child = self.run_to_zombie("work", "serial", 40, "spin", 4)
        table = finish()
        used_s = table.metric(TIME).value[table.column_of(pid=child.pid)]
        self.assert_near(used_s, seconds(reap(child)), 2)

    def test_new_threads_have_columns_of_their_own(self):
        finish = self.measure("--by", "thread")
        child = self.start("work", "threads", 3, "spin", 50, "await", "never")
        tasks = Path(f"/proc/{child.pid}/task")

        def used_s():
            files = tasks.glob("*/schedstat")
            return {int(file.parent.name): int(file.read_text().split()[0]) / 1e9 for file in files}

        wait_until(lambda: sum(time >= 0.05 for time in used_s().values()) == 3, "the threads")
        least = used_s()
        table = finish()
        for tid, most_s in used_s().items():
            time_s = table.metric(TIME).value[table.column_of(tid=tid, pid=child.pid)]
            self.assertTrue(least[tid] - 1e-4 <= time_s <= most_s + 1e-4, (least[tid], time_s, most_s))

    def test_children_that_no_read_has_met_count_for_the_workload(self):
        script = "work await began; for i in $(seq 60); do work spin 4; done"
        shell = self.start("sh", "-c", script)
        finish = self.measure("--by", "process", "-p", shell.pid)
        wait_for_zombie(shell)
        table = finish()
        self.assertAlmostEqual(table.metric(TIME)["total"], seconds(reap(shell)), delta=0.06)
        self.assertGreater(table.metric(TIME).value["other"], 0)

    def test_a_reaped_child_does_not_count_twice(self):
        shell = self.start("sh", "-c", "work await began; sh -c 'work spin 200; work spin 100'; true")
        finish = self.measure("--by", "command", "-p", shell.pid)
        wait_for_zombie(shell)
        table = finish()
        self.assertAlmostEqual(table.metric(TIME)["total"], seconds(reap(shell)), delta=0.06)

    @needs_two_cpus
    def test_a_process_on_another_cpu_is_left_out(self):
        finish = self.measure("--by", "process", "-c", CPUS[0])
        os.sched_setaffinity(0, CPUS[-1:])
        self.addCleanup(os.sched_setaffinity, 0, CPUS)
        child = self.run_to_zombie("work", "spin", 100)
        self.assertEqual(finish().columns_of(pid=child.pid), [])

    def test_a_hostile_name_stays_a_name(self):
        name = "a) R 1 (\x1b[2J\n"
        shutil.copy(self.bin / "work", self.bin / name)
        finish = self.measure("--by", "process")
        child = self.run_to_zombie(self.bin / name, "spin", 50)
        table = finish()
        column = table.column_of(pid=child.pid)
        self.assertTrue(column.startswith("a) R 1 ("), column)
        self.assert_near(table.metric(TIME).value[column], seconds(reap(child)), 2)

    def test_it_keeps_no_descriptor_for_a_task(self):
        child = self.start("work", "threads", 60, "await", "began", "spin", 2, "sleep", 60000)
        finish = self.measure("--by", "thread", "-c", CPUS[0], before=["prlimit", "--nofile=50"])
        self.run_to_zombie("work", "spin", 50)
        self.assertGreater(finish().metric(TIME)["total"], 0)
        self.assertIsNone(child.poll())


@needs_root
class Namespaces(ProcCase):
    def test_tasks_of_other_namespaces_stand_under_other(self):
        finish = self.measure("--by", "process", before=IN_NAMESPACE)
        self.run_to_zombie("work", "spin", 300)
        table = finish()
        self.assertGreater(table.metric(TIME).value["other"], 0.2)
        self.assertEqual({column.split("-")[0] for column in table["columns"]} - OURS, set())

    def test_a_reused_pid_is_another_process(self):
        for name in ("first", "second"):
            shutil.copy(self.bin / "work", self.bin / name)
        script = """for name in first second; do
            echo 99 >/proc/sys/kernel/ns_last_pid; $name spin 150 sleep 400
        done"""
        run = self.start(*IN_NAMESPACE, *STAT, "--by", "process", "--", "sh", "-c", script)
        table = self.finish(run).table()
        self.assertEqual(sorted(table.columns_of(pid=100)), ["first-100", "second-100"])
        for column in table.columns_of(pid=100):
            self.assert_near(table.metric(TIME).value[column], 0.15, 15, column)

    def test_a_proc_of_another_namespace_is_not_trusted(self):
        options = ["--", "work", "spin", 50]
        run = self.start("unshare", "--pid", "--fork", *STAT[:-2], *options)
        self.assert_absent(self.finish(run).table().metric("Preemptions [/s]"), "not-counted")
