"""CPU time and context switches from /proc, against what the kernel tells a parent that waits."""

import os
import re
import sys

from support.host import CPUS, HostCase, needs_two_cpus, wait_until
from support.rights import needs_task_counting
from support.sysroot import grid

FIRST, LAST = str(CPUS[0]), str(CPUS[-1])
# Runs a command, and writes its CPU time and context switches to the file "usage".
TIMED = """
import os, sys
_, _, usage = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_nvcsw + usage.ru_nivcsw, file=open("usage", "w"))
"""
CARELESS_PARENT = """
import os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
end = time.monotonic() + 2.5
while time.monotonic() < end:
    if os.fork() == 0:
        os.execvp("work", ["work", "spin", "20"])
    time.sleep(0.025)
"""


def samples_idle_time():
    return [int(number) for number in re.findall(r"\d+", os.uname().release)[:2]] >= [7, 2]


class ProcCase(HostCase):
    def without_perf(self, *arguments):
        return self.finish(self.start("confine", "--seccomp", "percore", "stat", "--format", "json", *arguments))


class Ticks(ProcCase):
    def test_a_load_between_the_ticks_is_busy_time(self):
        command = (sys.executable, "-c", TIMED, "work", "dodge", 300)
        table = self.without_perf("-C", LAST, "--", *command).table()
        used_s = float((self.directory / "usage").read_text().split()[0])
        # Other work only adds to it. A hypervisor's theft from the idle CPU may take from it.
        self.assertGreater(table.event("proc.busy")["total"], used_s * 0.7)
        if not samples_idle_time() or os.path.exists("/sys/fs/cgroup/cpuacct/release_agent"):
            self.assertEqual(table.metric("Busy [%]")["coverage"], [1])

    def test_the_split_is_an_estimate(self):
        table = self.without_perf("-g", "SCHED", "-e", "proc.user,proc.system", "-S", "300ms").tables()[1]
        for name in "proc.user", "proc.system":
            self.assertLess(max(table.event(name)["coverage"]), 1)

    def test_too_few_ticks_give_no_value(self):
        for scope in [], ["-p", os.getpid()]:
            tables = self.without_perf("-g", "SCHED", "-g", "OVERVIEW", *scope, "-S", "4ms").tables()
            if tables[0]["seconds"] < 0.03:  # unless percore had to wait for a CPU
                self.assert_absent(tables[0].metric("User [%]"), "not-counted")
                self.assert_absent(tables[0].metric("System [%]"), "not-counted")
                self.assertEqual(tables[1].metric("Busy [%]")["total"] is None, not scope)


class GrowingFile(HostCase):
    def test_a_file_that_outgrows_its_buffer_is_read_on(self):
        tree = self.sysroot(grid(cores=2))
        tree.write("proc/vmstat", "pgfault 100")
        self.write("grown", "padding 0\n" * 100000 + "pgfault 700\n")
        script = f"cat grown 1<>{tree}/proc/vmstat; sleep 1"
        table = self.stat("--sysroot", tree, "-e", "proc.page_faults", "-t", "50ms", "--", "sh", "-c", script).table()
        self.assertEqual(table.event("proc.page_faults")["total"], 600)


@needs_task_counting
class Command(ProcCase):
    def usage(self, *command):
        return self.stat("--task", "-e", "process.time,process.context_switches,task.time", "--", *command).table()

    def test_context_switches_of_threads_and_children_that_have_ended(self):
        for command in ("work", "sleep", 600, "serial", 100, "nap", 10), ("sh", "-c", "for i in $(seq 100); do work nap 10; done"):
            with self.subTest(command):
                switches = self.usage(sys.executable, "-c", TIMED, *command).event("process.context_switches")
                true_count = int((self.directory / "usage").read_text().split()[1])
                self.assertGreaterEqual(true_count, 1000)
                # The rest is Python's.
                self.assertTrue(true_count <= switches["total"] < true_count + 500, switches)

    def test_a_short_command_has_its_exact_time(self):
        seconds = self.usage("work", "spin", 4).event("process.time")["total"]
        self.assertTrue(0.004 <= seconds < 0.05, seconds)

    def test_what_belongs_to_no_cpu_stands_only_in_total(self):
        row = self.usage("work", "spin", 50).event("process.time")
        self.assertEqual((row["domain"], set(row["absent"])), ("machine", {"shared"}))
        self.assertEqual([row["min"], row["max"], row["avg"]], [None] * 3)
        self.assertGreaterEqual(row["total"], 0.05)

    def test_children_that_vanish_leave_no_number(self):
        table = self.usage(sys.executable, "-c", CARELESS_PARENT)
        self.assertGreater(table.event("task.time")["total"], 0.3)
        self.assert_absent(table.event("process.time"), "not-counted")


class Process(ProcCase):
    def switches(self, *steps):
        process = self.start("work", "touch", "up", *steps)
        wait_until((self.directory / "up").exists, "the process")
        return self.without_perf("-p", process.pid, "-S", "1s").table().metric("Context switches [/s]")

    def test_threads_that_live_between_two_reads_leave_no_number(self):
        self.assert_absent(self.switches("serial", 100000, "nap", 2), "not-counted")

    def test_several_processes_add_up(self):
        steps = ("await", "go", "spin", 300, "touch")
        pids = [self.start("work", *steps, name, "sleep", 60000).pid for name in ("a", "b")]
        script = "touch go; work await a await b"
        table = self.without_perf("-p", pids[0], "-p", pids[1], "--", "sh", "-c", script).table()
        self.assertTrue(0.6 <= table.event("process.time")["total"] < 0.8, table)

    def test_threads_that_stay_are_counted(self):
        self.assertTrue(100 < self.switches("threads", 2, "nap", 100000)["total"] < 2100)


class PausedRead(HostCase):
    """percore is stopped for a while between taking a count and reading the clock."""

    def setUp(self):
        super().setUp()
        self.pid = self.start("work", "cpu", LAST, "touch", "up", "spin", 60000).pid
        wait_until((self.directory / "up").exists, "the process")

    def check_at_most_one_cpu(self, call, file, formula, *options):
        """strace follows only the main thread, whose last such call belongs to the first sample."""
        command = ["percore", "stat", "--format", "json", "--metric", f"CPUs={formula}", "-S", "1s", *options]

        def traced(*injection):
            strace = ["strace", "-otrace", "-P", file, f"-e{call}", *injection]
            return self.finish(self.start(*strace, *command, env={"LSAN_OPTIONS": "detect_leaks=0"}))

        traced().expect()
        last = (self.directory / "trace").read_text().count(f"{call}(")
        result = traced(f"-einject={call}:delay_exit=300ms:when={last}")
        self.assertTrue(0 < result.table().metric("CPUs")["total"] < 1.1, result)

    @needs_task_counting
    def test_counters(self):
        self.check_at_most_one_cpu("read", "anon_inode:[perf_event]", "{task-clock}/1e9/time", "-p", self.pid)

    def test_a_process_in_proc(self):
        file = f"/proc/{self.pid}/task/{self.pid}/children"
        self.check_at_most_one_cpu("read", file, "process.time/time", "-p", self.pid)

    def test_a_cpu_in_proc(self):
        self.check_at_most_one_cpu("pread64", "/proc/stat", "proc.user/time", "-c", LAST)

    def test_a_pause_between_two_files_loses_no_busy_time(self):
        """Where ticks sample idle time, the scheduler's run times are read after /proc/stat."""
        files = ["-P/sys/fs/cgroup/cpuacct/cpuacct.usage_percpu", "-P/proc/schedstat"]
        command = ["percore", "stat", "--format", "json", "-c", LAST, "-S", "2s", "-t", "200ms"]
        command += ["--metric", "Busy=100*(proc.busy+proc.steal)/proc.total"]
        for delay in "delay_enter", "delay_exit":
            pause = ["strace", "-f", "-o/dev/null", *files, f"-einject=pread64:{delay}=500ms:when=11"]
            result = self.finish(self.start(*pause, *command, env={"LSAN_OPTIONS": "detect_leaks=0"}))
            self.assertGreater(result.table().metric("Busy")["total"], 90, delay)


@needs_task_counting
@needs_two_cpus
class Leaving(HostCase):
    LEAVER = ("--", "taskset", "-c", LAST, "work", "spin", 200)

    def test_total_has_the_work_of_a_command_that_leaves_its_cpu(self):
        result = self.stat("--task", "-C", FIRST, "--record", "run", *self.LEAVER)
        self.assertIn(f"CPU {LAST}", result.stderr)
        for table in result.table(), self.percore("report", "--format", "json", "run").table():
            self.assertEqual(table["columns"], [FIRST, LAST])
            self.assertGreaterEqual(table.event("task.time").value[LAST], 0.19)
            self.assertGreaterEqual(table.event("task.time")["total"], 0.19)

    def test_one_that_stays_has_one_column(self):
        result = self.stat("--task", "-C", LAST, *self.LEAVER)
        self.assertEqual(result.table()["columns"], [LAST])
        self.assertNotIn("left", result.stderr.replace("left out", ""))

    def test_c_narrows_it(self):
        table = self.stat("--task", "-C", FIRST, "-c", FIRST, *self.LEAVER).table()
        self.assertEqual(table["columns"], [FIRST])
        self.assertLess(table.event("task.time")["total"], 0.1)

    def test_compare_sees_a_regression_elsewhere(self):
        runs = [word for ms in (100, 300) for word in ("--run", f"taskset -c {LAST} work spin {ms}")]
        result = self.percore("compare", "-r", 3, "-C", FIRST, "--fail-if", "task.time>+50%", *runs)
        self.assertIn(f"CPU {LAST}", result.expect(1).stderr)


class Disturbance(ProcCase):
    def test_children_that_vanish_are_not_taken_for_other_tasks(self):
        table = self.stat("--no-tasks", "-C", LAST, "--", sys.executable, "-c", CARELESS_PARENT).table()
        self.assertEqual([it["text"] for it in table["findings"] if "other tasks" in it["text"]], [])
