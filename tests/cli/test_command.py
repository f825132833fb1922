"""The command runs as it would without percore, and its end becomes percore's."""

import os
import signal
import subprocess
import sys
import unittest

from support.host import CPUS, PERCORE, HostCase, is_running, needs_two_cpus, text_of, wait_until
from support.results import parse_json
from support.sysroot import cpu_list

STAT = ("percore", "stat", "--format", "json")
# Prints the process's own view of what it inherited.
INHERITANCE = (
    "grep -E '^(Sig(Blk|Ign)|Cpus_allowed_list|Umask)' /proc/self/status; "
    "ulimit -Sn; ulimit -Hn; ls /proc/self/fd; env | sort"
)


class ExitStatus(HostCase):
    def test_the_status_is_the_commands(self):
        table = self.stat("--", "sh", "-c", "exit 43").table(43)
        self.assertEqual(table["command"], ["sh", "-c", "exit 43"])

    def test_death_by_signal(self):
        self.stat("--", "sh", "-c", "ulimit -c 0; kill -SEGV $$").table(139)

    def test_a_missing_program(self):
        result = self.stat("--", "no-such-program").expect(127)
        self.assertEqual(result.stdout, "")
        self.assertIn("no-such-program", result.stderr)

    def test_a_file_that_cannot_be_executed(self):
        result = self.stat("--", self.write("plain", "text\n")).expect(126)
        self.assertIn("plain", result.stderr)

    def test_an_ignored_sigchld_does_not_lose_the_status(self):
        ignore = lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        self.stat("--", "sh", "-c", "exit 43", preexec_fn=ignore).table(43)


class Signals(HostCase):
    def read_pid(self):
        return int(wait_until(lambda: text_of(self.directory / "pid"), "the command"))

    def check_signal_ends_everything(self, number, script):
        monitor = self.start(*STAT, "--", "sh", "-c", script)
        pid = self.read_pid()
        monitor.send_signal(number)
        self.assertLess(self.finish(monitor).table(128 + number)["seconds"], 50)
        wait_until(lambda: not is_running(pid), "the end of the command")

    def test_sigterm_ends_the_command_and_keeps_the_results(self):
        self.check_signal_ends_everything(signal.SIGTERM, "echo $$ >pid; exec sleep 600")

    def test_sigterm_leaves_no_grandchild(self):
        self.check_signal_ends_everything(signal.SIGTERM, "sleep 600 & echo $! >pid; wait")

    def test_sighup(self):
        default = signal.signal(signal.SIGHUP, signal.SIG_DFL)
        self.addCleanup(signal.signal, signal.SIGHUP, default)
        self.check_signal_ends_everything(signal.SIGHUP, "echo $$ >pid; exec sleep 600")

    def test_a_signal_ends_a_measurement_without_a_command(self):
        monitor = self.start(*STAT, "--timeline", "-t", "50ms", "-S", "10m")
        os.read(monitor.stdout.fileno(), 1)
        monitor.terminate()
        self.finish(monitor).expect(0)

    def test_after_the_time_limit_the_command_is_waited_for(self):
        table = self.stat("-S", "100ms", "--", "sh", "-c", "sleep 1; exit 7").table(7)
        self.assertGreaterEqual(table["seconds"], 0.099)
        self.assertLess(table["seconds"], 0.9)


class Daemons(HostCase):
    # LeakSanitizer traces a program at its end, which it cannot while percore does.
    DETACHED = "ASAN_OPTIONS=detect_leaks=0 setsid sh -c '{}' >/dev/null 2>&1 &"

    def leave(self, script, *options, status=0):
        """The command ends once it has detached the script, which then waits for the file `go`."""
        daemon = self.DETACHED.format(f"echo $$ >>pids; echo $$ >pid; work await go; {script}")
        command = f"rm -f pid; ({daemon}); until [ -s pid ]; do sleep 0.01; done; exit {status}"
        result = self.stat("-g", "SCHED", *options, "--", "sh", "-c", command)
        self.write("go", "")
        pids = (self.directory / "pids").read_text().split()
        wait_until(lambda: not any(map(is_running, pids)), "the end of the daemons")
        return result.expect(status), int((self.directory / "pid").read_text())

    def test_a_note_names_what_was_left_and_the_status_is_the_commands(self):
        result, pid = self.leave("touch alive", status=43)
        self.assertRegex(result.stderr, rf"left process {pid} \(sh\) running.* -p {pid} ")
        wait_until((self.directory / "alive").exists, "the daemon")

    def test_wait_all_counts_their_work(self):
        command = self.DETACHED.format("work spin 200; (work spin 200 &)") + " exit 43"
        result = self.stat("--task", "--wait-all", "-e", "task-clock", "--", "sh", "-c", command)
        self.assertGreater(result.table(43).event("task-clock")["total"], 0.39e9)
        self.assertNotIn("left process", result.stderr)

    def test_wait_all_leaves_them_running_after_the_time_limit(self):
        result, _ = self.leave("touch alive", "--wait-all", "-S", "300ms")
        self.assertGreaterEqual(result.table()["seconds"], 0.299)
        self.assertIn("left process", result.stderr)
        wait_until((self.directory / "alive").exists, "the daemon")

    def test_a_series_says_it_once(self):
        self.assertEqual(self.leave(":", "-r", "3")[0].stderr.count("left process"), 1)

    def test_children_that_have_ended_need_no_note(self):
        """The command never reaps its child, so percore inherits a zombie."""
        script = "import os; os.waitid(os.P_PID, os.fork() or os._exit(0), os.WEXITED | os.WNOWAIT)"
        self.assertNotIn("left", self.stat("--", sys.executable, "-c", script).expect().stderr)

    @needs_two_cpus
    def test_its_threads_are_still_pinned_once_percore_has_gone(self):
        first, second = map(str, CPUS[:2])
        self.leave("threads 3 >places; touch done", "-C", f"{second},{first}", "--pin-threads")
        wait_until((self.directory / "done").exists, "the daemon")
        self.assertEqual((self.directory / "places").read_text().split(), [second, first] * 2)


class Inheritance(HostCase):
    def test_limits_descriptors_signals_and_environment_are_the_callers(self):
        self.write("show", INHERITANCE)
        prefix = "ulimit -Sn 32; trap '' USR1; umask 027"
        alone = self.shell(f"{prefix}; sh show").expect(0)
        self.shell(f"{prefix}; percore stat -g OVERVIEW -g SCHED -o out -- sh show >seen").expect(0)
        self.assertIn("\n32\n", alone.stdout)
        self.assertEqual((self.directory / "seen").read_text(), alone.stdout)

    def test_input_and_output_pass_through(self):
        command = ("percore", "stat", "--", "sh", "-c", "cat; echo problem >&2")
        result = self.finish(self.start(*command, stdin=subprocess.PIPE), b"given\n").expect(0)
        self.assertIn("given\n", result.stdout)
        self.assertIn("problem\n", result.stderr)
        self.assertTrue(result.boxes())

    def test_output_stays_out_of_csv_and_json(self):
        for name in ("csv", "json"):
            with self.subTest(name):
                result = self.percore(
                    "stat", "--format", name, "--", "expr", "1000000", "+", "234567"
                )
                self.assertIn("1234567\n", result.expect(0).stderr)
                self.assertNotIn("1234567", result.stdout.splitlines())

    def test_output_stays_on_stdout_when_results_go_to_a_file(self):
        result = self.percore("stat", "-o", "out.json", "--", "echo", "hello").expect(0)
        self.assertEqual(result.stdout, "hello\n")
        self.assertEqual(len(parse_json((self.directory / "out.json").read_text())), 1)

    def test_options_after_the_dashes_are_the_commands(self):
        result = self.stat("--", "echo", "--help", "-S", "--")
        self.assertEqual(result.table()["command"], ["echo", "--help", "-S", "--"])


@needs_two_cpus
class Pinning(HostCase):
    def affinities(self, options, files):
        script = f"cat {files} | sed -n 's/^Cpus_allowed_list:\\s*//p' >affinities"
        table = self.stat(*options, "--", "sh", "-c", script).table()
        return table, (self.directory / "affinities").read_text().split()

    def test_the_command_is_pinned_and_its_cpus_are_measured(self):
        for cpus in (CPUS[:1], CPUS[1:2], CPUS[:2]):
            with self.subTest(cpus):
                table, seen = self.affinities(("-C", cpu_list(cpus)), "/proc/self/status")
                self.assertEqual(seen, [cpu_list(cpus)])
                self.assertEqual(table["cpus"], [[cpu] for cpu in cpus])

    def test_measuring_does_not_pin(self):
        table, seen = self.affinities(("-c", CPUS[1]), "/proc/self/status")
        self.assertEqual((table["cpus"], seen), ([[CPUS[1]]], [cpu_list(CPUS)]))

    def test_pinning_and_measuring_may_differ(self):
        table, seen = self.affinities(("-C", CPUS[0], "-c", CPUS[1]), "/proc/self/status")
        self.assertEqual((table["cpus"], seen), ([[CPUS[1]]], [str(CPUS[0])]))

    def test_the_sampler_runs_where_it_is_told(self):
        for cpu in CPUS[:2]:
            with self.subTest(cpu):
                files = "/proc/self/status /proc/$PPID/task/*/status"
                _, (command, *threads) = self.affinities(("--sampler-cpu", cpu), files)
                self.assertIn(str(cpu), threads)
                self.assertEqual(command, cpu_list(CPUS))


class OldKernel(HostCase):
    def test_a_process_is_followed_without_the_calls_that_linux_4_18_lacks(self):
        calls = "pidfd_open,pidfd_send_signal,pidfd_getfd,clone3,openat2,faccessat2,close_range,epoll_pwait2"
        strace = ["strace", "-f", "-o/dev/null", f"-etrace={calls}", f"-einject={calls}:error=ENOSYS"]
        process = self.start("sh", "-c", "until [ -e measured ]; do sleep 0.05; done")
        command = ["percore", "stat", "--format", "json", "--timeline", "-t", "50ms", "-p", process.pid]
        monitor = self.start(*strace, *command, env={"LSAN_OPTIONS": "detect_leaks=0"})
        self.assertIn(b"Busy", monitor.stdout.readline())
        self.write("measured", "")
        self.finish(monitor).expect()


@unittest.skipIf(b"__tsan_" in PERCORE.read_bytes(), "TSan holds signals back during a write")
class StuckOutput(HostCase):
    def test_a_signal_ends_percore_and_the_command(self):
        script = "echo $$ >pid; exec sleep 60"
        options = ["--timeline", "-t", "1ms", "--format", "csv", "--", "sh", "-c", script]
        process = self.start("percore", "stat", *options)
        pid = int(wait_until(lambda: text_of(self.directory / "pid"), "the command"))
        wait_until(lambda: "pipe_write" in text_of(f"/proc/{process.pid}/wchan"), "a full pipe")
        process.terminate()
        self.assertEqual(process.wait(timeout=30), 143)
        wait_until(lambda: not is_running(pid), "the command's end")
