"""Results overwrite nothing that the command needs, and a run without results leaves no trace."""

import os
import resource
import shlex
import shutil
import signal
from pathlib import Path

from support.host import CPUS, HostCase, wait_until
from support.recording import SAMPLE
from support.sysroot import grid

GROUP = "METRICS\nMine proc.busy\n"
LIKWID = f"--likwid -c {CPUS[0]}"
# Each ends with the option that names the file.
MEASURING = (
    "stat -o",
    "stat -r 2 -o",
    "stat --format prometheus -o",
    "stat --force --record",
    "record --force -o",
    f"{LIKWID} -g SCHED -o",
)


class Inputs(HostCase):
    def check(self, line, victim, **options):
        with self.subTest(line):
            before = (self.directory / victim).read_bytes()
            result = self.percore(*shlex.split(line), **options)
            after = (self.directory / victim).read_bytes()
            (self.directory / victim).write_bytes(before)
            self.assertEqual(after, before)
            self.assert_refused(result, 2, "would overwrite")
            self.assertFalse((self.directory / "ran").exists())

    def test_a_group_file_under_any_name(self):
        path = self.write("mine.txt", GROUP)
        os.link(path, self.directory / "hard.txt")
        (self.directory / "soft.txt").symlink_to(path)
        for name in ("mine.txt", "hard.txt"):
            for start in MEASURING:
                self.check(f"{start} {name} -g ./soft.txt touch ran", "mine.txt")
        self.check("stat -o soft.txt -g ./mine.txt touch ran", "mine.txt")
        self.check("compare -o mine.txt -g ./mine.txt --run 'touch ran' --run true", "mine.txt")

    def test_a_group_that_is_found_by_its_name(self):
        name = ".config/percore/groups/MINE.txt"
        self.write(name, GROUP)
        self.check(f"stat -g mine -o {name} touch ran", name)

    def test_a_group_for_a_file(self):
        self.write("mine.txt", "METRICS\nMine cycles\n")
        shutil.copy(SAMPLE, self.directory / "run")
        for line in ("report run", "compare run run"):
            self.check(f"{line} -g ./mine.txt -o mine.txt", "mine.txt")

    def test_an_event_list(self):
        tree = self.sysroot(grid())
        self.write("lists/mapfile.csv", "GenuineIntel-6-3C,V1,/core.json,core\n")
        self.write("lists/core.json", '[{"EventName": "MY.EVENT", "EventCode": "0x1"}]')
        options = f"--sysroot {tree} --system --events-dir lists -g ./mine.txt"
        self.write("mine.txt", GROUP + "Other first(MY.EVENT,1)\n")
        for start in MEASURING[:-1]:
            for name in ("lists/mapfile.csv", "lists/core.json"):
                self.check(f"{start} {name} {options} touch ran", name)

    def test_the_program(self):
        self.write("bin/app", "#!/bin/sh\ntouch ran\n").chmod(0o755)
        for word in ("bin/app", "app"):
            for start in MEASURING:
                self.check(f"{start} bin/app {word}", "bin/app")
            self.check(f"compare -o bin/app --run true --run 'true;{word} 1'", "bin/app")

    def test_standard_input(self):
        with self.write("data", "numbers\n").open() as data:
            for start in MEASURING:
                self.check(f"{start} data touch ran", "data", stdin=data)
            self.check("compare -o data --run 'touch ran' --run true", "data", stdin=data)

    def test_a_file_that_the_command_names(self):
        path = self.write("script", "touch ran\n")
        self.check("stat -o script sh ./script", "script")
        self.check("compare -o script --run 'sh <script' --run true", "script")
        self.percore("stat", "--force", "-o", "script", "echo", "script").expect()
        self.assertIn("Busy", path.read_text())

    def test_tables_do_not_go_into_the_recording(self):
        for options in ("-o new", "--format prometheus -o new", ">>new --force"):
            with self.subTest(options):
                result = self.shell(f"percore stat {options} --record ./new touch ran")
                self.assert_refused(result, 2, "same file")
                self.assertFalse((self.directory / "ran").exists())


class NoResults(HostCase):
    LINES = (
        *(f"{start} out.txt no-such-program" for start in MEASURING),
        "stat -r 2 -o out.txt -e instrutions true",
        "stat --warmup 1 -r 2 -o out.txt false",
        "stat -o out.txt --fail-if 'Bussy>1' true",
        "compare -o out.txt --run true --run false",
        "compare -o out.txt no-such-file other",
        "report -o out.txt no-such-file",
    )

    def fail_with(self, line):
        self.assertNotEqual(self.percore(*shlex.split(line)).status, 0)

    def test_earlier_results_stay(self):
        for line in self.LINES:
            with self.subTest(line):
                path = self.write("out.txt", "earlier results\n")
                self.fail_with(line)
                self.assertEqual(path.read_text(), "earlier results\n")

    def test_no_file_is_left(self):
        for line in self.LINES:
            with self.subTest(line):
                (self.directory / "out.txt").unlink(missing_ok=True)
                self.fail_with(line)
                self.assertEqual(os.listdir(self.directory), ["bin"])

    def test_a_link_to_a_new_file_stays_a_link(self):
        link = self.directory / "link"
        link.symlink_to("target")
        self.fail_with("stat -o link no-such-program")
        self.assertEqual((link.is_symlink(), link.exists()), (True, False))
        self.percore("stat", "-o", "link", "true").expect()
        self.assertIn("Busy", (self.directory / "target").read_text())

    def test_a_killed_run_keeps_earlier_results(self):
        path = self.write("out.txt", "earlier results\n")
        self.percore("stat", "-o", path, "sh", "-c", "sleep 0.1; kill -9 $PPID").expect(-9)
        self.assertEqual(path.read_text(), "earlier results\n")

    def test_results_outlive_a_command_that_cleans_their_folder(self):
        self.write("made/out.json", "earlier results\n")
        self.percore("stat", "-o", "made/out.json", "sh", "-c", "rm -r made; mkdir made").expect()
        self.shell("cat made/out.json").table()


class StuckOutput(HostCase):
    def test_a_full_disk_is_named(self):
        for line in (
            "stat -g SCHED -g OVERVIEW -S 10ms",
            "stat --timeline -t 1ms -S 1h",
            "stat -r 2 -g SCHED -g OVERVIEW true",
            f"report {SAMPLE}",
            f"report --timeline {SAMPLE}",
            f"compare {SAMPLE} {SAMPLE}",
            f"{LIKWID} -g SCHED -S 10ms",
        ):
            for ending in (">/dev/full", "-o full.txt"):
                with self.subTest(line=line, ending=ending):
                    first, rest = line.split(" ", 1)
                    script = f"ln -sf /dev/full full.txt; percore {first} {ending} {rest}"
                    last_note = self.shell(script).expect(2).stderr.splitlines()[-1]
                    self.assertRegex(last_note, "cannot write to .*: No space left on device")

    def test_an_export_that_does_not_fit_keeps_the_last_version(self):
        path = self.write("out.prom", "earlier results\n")
        result = self.percore(
            *("stat", "-o", path, "-S", "10ms"),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
        self.assertIn("File too large", result.expect(2).stderr)
        self.assertEqual(path.read_text(), "earlier results\n")

    def test_a_signal_ends_the_wait_for_a_fifos_reader(self):
        os.mkfifo(self.directory / "fifo.txt")
        terminal, stdout = os.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, stdout)
        for start in ("", "stat", "stat -r 2", f"{LIKWID} -g SCHED"):
            with self.subTest(start):
                words = ("percore", *start.split(), "-o", "fifo.txt", "--", "touch", "ran")
                process = self.start(*words, stdin=stdout, stdout=stdout, env={"TERM": "xterm"})
                waits_in = Path(f"/proc/{process.pid}/wchan")
                wait_until(lambda: waits_in.read_text() in ("wait_for_partner", "fifo_open"), "it")
                process.terminate()
                self.finish(process).expect(-signal.SIGTERM)
                self.assertFalse((self.directory / "ran").exists())
