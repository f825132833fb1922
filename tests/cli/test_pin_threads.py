"""--pin-threads, on two of this machine's CPUs."""

import os
import signal
from pathlib import Path

from support.host import CPUS, TOP, HostCase, needs_two_cpus, wait_until

A, B = (str(cpu) for cpu in (CPUS * 2)[:2])
# LeakSanitizer traces the program at its end, which it cannot while percore does.
THREADS = ("env", "ASAN_OPTIONS=detect_leaks=0", "threads")

OPENMP = r"""
#define _GNU_SOURCE
#include <omp.h>
#include <sched.h>
#include <stdio.h>
int main(void) {
    #pragma omp parallel for ordered schedule(static, 1)
    for (int i = 0; i < omp_get_max_threads(); i++) {
        cpu_set_t cpus;
        sched_getaffinity(0, sizeof(cpus), &cpus);
        #pragma omp ordered
        printf("%d\n", CPU_COUNT(&cpus) == 1 ? sched_getcpu() : -1);
    }
}
"""


@needs_two_cpus
class Pinning(HostCase):
    def pinned(self, *words, **options):
        """The list descends, so that an order by number would show."""
        prefix = ("stat", "-g", "SCHED", "-o", "/dev/null", "-C", f"{B},{A}", "--pin-threads")
        return self.start("percore", *prefix, *words, **options)

    def places(self, *words, **options):
        self.result = self.finish(self.pinned(*words, **options)).expect()
        return self.result.stdout.split()

    def test_each_thread_is_pinned_before_it_runs(self):
        self.assertEqual(self.places("--", *THREADS, 199), [B, A] * 100)
        self.assertIn("198 more threads went round", self.result.stderr)

    def test_skipped_threads_keep_the_whole_list(self):
        both = f"{A},{B}"
        self.assertEqual(self.places("-s", "0x3", "--", *THREADS, 3), [B, both, both, A])
        self.assertNotIn("went round", self.result.stderr)

    def test_each_process_starts_the_list_anew(self):
        script = f"for run in 1 2; do {' '.join(THREADS)} 1; done"
        self.assertEqual(self.places("--", "sh", "-c", script, unprivileged=True), [B, A, B, A])

    def test_a_static_program(self):
        source = TOP / "tests/programs/threads.c"
        program = self.build("gcc", source, "-static", "-pthread", "-D_GNU_SOURCE")
        self.assertEqual(self.places("--", program, 1), [B, A])

    def check_openmp(self, compiler):
        program = self.build(compiler, self.write("openmp.c", OPENMP), "-fopenmp")
        self.assertEqual(self.places("--", program), [B, A])
        self.assertIn("OMP_NUM_THREADS=2 and KMP_AFFINITY=disabled", self.result.stderr)
        self.assertEqual(self.places("--", program, env={"OMP_NUM_THREADS": "3"}), [B, A, B])
        self.assertNotIn("OMP_NUM_THREADS", self.result.stderr)
        bound = {"OMP_PROC_BIND": "true", "OMP_PLACES": "threads"}
        self.assertCountEqual(self.places("--", program, env=bound), [A, B])
        self.assertIn("OMP_PROC_BIND is set", self.result.stderr)
        self.assertCountEqual(self.places("--", "env", "OMP_PROC_BIND=true", program), [A, B])
        self.assertIn("OMP_PROC_BIND is set", self.result.stderr)

    def test_gcc_openmp(self):
        self.check_openmp("gcc")

    def test_clang_openmp(self):
        self.check_openmp("clang")

    def test_only_this_option_changes_the_environment(self):
        result = self.percore("stat", "-g", "SCHED", "-C", f"{A},{B}", "--", "env").expect()
        self.assertNotRegex(result.stdout, "OMP_|KMP_")

    def test_statuses_pass_through(self):
        for script, status in ("exit 7", 7), ("kill -SEGV $$", 128 + signal.SIGSEGV):
            self.finish(self.pinned("--", "sh", "-c", script)).expect(status)
        self.finish(self.pinned("--", "no-such-program")).expect(127)

    def test_the_command_stops_continues_and_ends_by_signals(self):
        process = self.pinned("--", "sh", "-c", "echo $$; kill -STOP $$; echo on; exec sleep 60")
        pid = int(process.stdout.readline())

        def is_stopped():
            return Path(f"/proc/{pid}/stat").read_text().split()[2] in "tT"

        def goes_on():
            os.kill(pid, signal.SIGCONT)
            return Path(f"/proc/{pid}/comm").read_text() == "sleep\n"

        wait_until(is_stopped, "the stop")
        wait_until(goes_on, "the command to go on")
        process.terminate()
        self.finish(process).expect(128 + signal.SIGTERM)

    def test_a_command_that_cannot_be_traced_is_not_run(self):
        inner = f"percore stat -C {A},{B} --pin-threads -- touch ran".split()
        result = self.finish(self.pinned("--", *THREADS[:2], *inner)).expect(3)
        self.assertIn("cannot pin the command's threads: ptrace", result.stderr)
        self.assertFalse((self.directory / "ran").exists())

    def test_refusals(self):
        for words, cause in {
            "--pin-threads -- true": "needs -C",
            f"--pin-threads -C {A}": "and a command",
            f"-C {A} -s 1 -- true": "--pin-threads",
            f"-C {A} --pin-threads -s -1 -- true": "hexadecimal",
        }.items():
            self.assert_refused(self.percore("stat", *words.split()), 2, cause)
