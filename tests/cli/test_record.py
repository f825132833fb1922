"""Making recordings."""

import contextlib
import fcntl
import os
import resource
import signal
import subprocess
from pathlib import Path

from support.host import NOBODY, TOP, HostCase, needs_root, text_of, wait_until
from support.recording import SNAPSHOTS, read_frames
from support.rights import needs_cpu_counting
from support.sysroot import grid

EVENTS = "cpu-clock,context-switches,cpu-migrations,page-faults"


class RecordCase(HostCase):
    def report(self, *options):
        return self.percore("report", "--format", "json", *options, "run")

    def wait_for_length(self, seconds):
        def is_long_enough():
            result = self.report()
            return result.status == 0 and result.table()["time"] >= seconds

        wait_until(is_long_enough, f"{seconds} s of recording")


class Recording(RecordCase):
    def test_report_prints_what_stat_did(self):
        cases = [["--format", name] for name in ("table", "csv", "json", "markdown", "prometheus")]
        cases += [["--timeline", "--format", "csv"], ["--by", "all"]]
        for shown in cases:
            with self.subTest(shown):
                options = [
                    "-g",
                    "OVERVIEW",
                    "-g",
                    "SCHED",
                    "-t",
                    "30ms",
                    "--record",
                    "run",
                    "--force",
                ]
                live = self.percore("stat", *options, *shown, "--", "sleep", "0.1").expect()
                self.assertIn("Busy", live.stdout)
                self.assertEqual(self.percore("report", *shown, "run").expect().stdout, live.stdout)

    def test_formulas_that_expand_past_the_limits_of_what_is_typed(self):
        """Each is within 8192 bytes and 64 levels as it is typed."""
        tree = self.sysroot(grid(cores=2), busy={0: 40, 1: 40})
        formulas = {
            "long": "(" + "+".join(["best.busy"] * 800) + ")/best.busy",
            "deep": "abs(" * 62 + "1/(2/best.busy)" + ")" * 62 + "/best.busy",
            "numbers": "+".join(["1e9"] * 2000) + "+0*best.busy",
        }
        metrics = [f"--metric={name}={text}" for name, text in formulas.items()]
        with tree.running():
            self.percore("record", "-o", "run", "--sysroot", tree, "-S", "300ms", *metrics).expect()
        table = self.report().table()
        for name, value in {"long": 800, "deep": 0.5, "numbers": 2e12}.items():
            self.assertAlmostEqual(table.metric(name)["total"], value)

    def test_braces_in_the_command_do_not_count_as_the_schemas(self):
        command = ["true", *['"\\' + "{" * 100000] * 3]
        self.percore("record", "-o", "run", "--", *command).expect()
        self.assertEqual(self.report().table()["command"], command)

    def test_hotplug_replays_as_it_was(self):
        tree = self.sysroot(grid(cores=4), offline=[2, 3], busy=dict.fromkeys(range(4), 40))
        options = ["--timeline", "--format", "csv"]
        live = self.directory / "live"
        with tree.running():
            process = self.start(
                "percore",
                "stat",
                "--sysroot",
                tree,
                "-t",
                "100ms",
                *options,
                "-o",
                live,
                "--record",
                "run",
            )
            for online, awaited in (
                ([0, 1], ",1,40"),
                ([0, 1, 2, 3], ",3,40"),
                ([0, 2, 3], ",1,,,,offline"),
                ([0, 1, 2, 3], ",1,40"),
            ):
                start = len(text_of(live))
                tree.set_online(online)
                wait_until(lambda: f"Busy [%]{awaited}" in text_of(live)[start:], awaited)
            process.terminate()
            self.finish(process).expect()
        self.assertEqual(self.percore("report", *options, "run").expect().stdout, live.read_text())

    def test_the_status_is_the_commands_and_the_recording_replays(self):
        for script, status in (("exit 43", 43), ("kill -SEGV $$", 139)):
            self.percore("record", "-o", "run", "--force", "--", "sh", "-c", script).expect(status)
            self.assertEqual(self.report().table()["command"], ["sh", "-c", script])
            self.assertNotIn("breaks off", self.report().stderr)

    def test_sigterm_ends_the_command_and_the_recording(self):
        command = ["sh", "-c", "echo $$ >pid; exec sleep 60"]
        process = self.start("percore", "record", "-o", "run", "-t", "50ms", "--", *command)
        self.wait_for_length(0.5)
        process.terminate()
        self.finish(process).expect(143)
        self.assertFalse(os.path.exists(f"/proc/{int((self.directory / 'pid').read_text())}"))
        self.assertGreater(self.report().table()["time"], 0.5)
        self.assertNotIn("breaks off", self.report().stderr)

    def test_a_closed_pipe_leaves_a_whole_recording(self):
        self.shell("percore stat --timeline -t 20ms --format json --record run | head -1").table()
        self.assertGreater(self.report().table()["time"], 0.01)
        self.assertNotIn("breaks off", self.report().stderr)

    def test_what_was_written_before_a_kill_opens(self):
        process = self.start("percore", "record", "-o", "run", "-t", "10ms")
        self.wait_for_length(1.5)
        process.kill()
        self.finish(process).expect(-signal.SIGKILL)
        self.assertGreater(self.report().table()["time"], 1.5)
        self.assertIn("run breaks off after", self.report().stderr)

    def test_a_full_disk_is_an_error_and_keeps_what_fitted(self):
        def start(*arguments):
            process = self.start("percore", *arguments, "run", "--force", "-t", "10ms")
            self.wait_for_length(0.5)
            room = (self.directory / "run").stat().st_size + 20
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (room, room))
            return process

        result = self.finish(start("record", "-o")).expect(2)
        self.assertIn("cannot write to run: File too large", result.stderr)
        self.assertGreater(self.report().table()["time"], 0.5)

        (self.directory / "run").unlink()
        process = start("stat", "-S", "1m", "--format", "json", "--record")
        next(line for line in process.stderr if b"the recording has stopped" in line)
        process.terminate()
        self.assertGreater(self.finish(process).table(2)["time"], self.report().table()["time"])

    def test_a_full_disk_is_named_wherever_in_a_table_the_write_fails(self):
        sample = TOP / "doc/simulated-haswell.percore"
        for start_s in range(1, 16):
            options = ["--timeline", "--from", start_s, "--by", "all", "-o", "/dev/full"]
            result = self.percore("report", *options, sample).expect(2)
            self.assertIn("No space left on device", result.stderr)

    def test_a_file_is_kept_unless_it_may_go_and_there_is_something_to_record(self):
        record = ("record", "-o", "run")
        self.percore(*record, "--", "no-such-program").expect(127)
        self.assertFalse((self.directory / "run").exists())
        path = self.write("run", "precious" * 10000)
        self.assert_refused(self.percore(*record, "--", "touch", "ran"), 2, "run exists", "--force")
        self.assert_refused(self.percore(*record, "--force", "-g", "NONE"), 2, "NONE")
        self.percore(*record, "--force", "--", "no-such-program").expect(127)
        self.percore("stat", "--force", "--record", "run", "-o", "./run").expect(2)
        self.assertEqual(path.read_text(), "precious" * 10000)
        self.assertFalse((self.directory / "ran").exists())
        self.percore(*record, "--force", "--", "true").expect()
        self.assertEqual(self.report().table()["command"], ["true"])
        self.assertNotIn(b"precious", path.read_bytes())
        self.assert_refused(self.percore("report", "run", "-o", "run"), 2, "overwrite")

    def test_bad_options(self):
        for arguments, word in (
            ("record", "-o FILE"),
            ("record -o run --timeline", "--timeline"),
            ("record -o no/folder", "no/folder"),
            ("stat --record -", "record -o -"),
        ):
            self.assert_refused(self.percore(*arguments.split()), 2, word)

    def test_through_a_pipe_and_under_an_expanded_name(self):
        piped = self.shell("percore record -o - -- echo hello | percore report --format json")
        self.assertEqual(piped.table()["command"], ["echo", "hello"])
        self.assertIn("hello\n", piped.stderr)
        self.percore("record", "-o", "job-%j", "--", "true", env={"SLURM_JOB_ID": "7"}).expect()
        subprocess.run(["zstd", "-qt", self.directory / "job-7"], check=True)

    @needs_root
    def test_under_sudo_the_recording_is_the_callers(self):
        sudo = {"SUDO_UID": str(NOBODY.pw_uid), "SUDO_GID": str(NOBODY.pw_gid)}
        self.percore("record", "-o", "run", "-S", "10ms", env=sudo).expect()
        self.assertEqual((self.directory / "run").stat().st_uid, NOBODY.pw_uid)
        self.percore("record", "-o", "bin/run", "-S", "10ms", env=sudo).expect(2)
        self.assertFalse((self.bin / "run").exists())


class Fifo(RecordCase):
    WAYS = ("record", "-o", "fifo"), ("stat", "--format", "json", "--record", "fifo")

    def setUp(self):
        super().setUp()
        os.mkfifo(self.directory / "fifo")

    def start_held(self, *arguments):
        """Once the command has been forked, percore has taken its signals."""
        process = self.start("percore", *arguments, "--", "touch", "ran")
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        wait_until(children.read_text, "the held command")
        return process

    def start_stalled(self, way, *command):
        """Returns percore, and the end of a pipe that is too small for its first two frames."""
        fd = os.open(self.directory / "fifo", os.O_RDONLY | os.O_NONBLOCK)
        reader = open(fd, "rb")
        self.addCleanup(reader.close)
        fcntl.fcntl(fd, fcntl.F_SETPIPE_SZ, 4096)
        os.set_blocking(fd, True)
        return self.start("percore", *way, "-t", "10ms", "--", *command), reader

    def test_a_signal_ends_the_wait_for_a_reader(self):
        for way, number in zip(self.WAYS, (signal.SIGTERM, signal.SIGINT)):
            process = self.start_held(*way)
            process.send_signal(number)
            self.assertIn("a reader of fifo", self.finish(process).expect(128 + number).stderr)
            self.assertFalse((self.directory / "ran").exists())

    def test_a_late_reader_gets_the_recording(self):
        process = self.start_held(*self.WAYS[0])
        self.shell("cat fifo >run").expect()
        self.finish(process).expect()
        self.assertEqual(self.report().table()["command"], ["touch", "ran"])

    def test_a_signal_ends_the_wait_for_a_reader_that_has_stopped(self):
        for way in self.WAYS:
            process, reader = self.start_stalled(way, "work", "touch", way[0], "await", "never")
            wait_until((self.directory / way[0]).exists, "the command")
            process.terminate()
            self.assertIn("cut short", self.finish(process).expect(2).stderr)
            reader.close()

    def test_a_reader_that_has_stopped_does_not_prolong_the_measurement(self):
        process, reader = self.start_stalled(self.WAYS[0], "work", "touch", "ran")

        def is_sampling():
            names = Path(f"/proc/{process.pid}/task").glob("*/comm")
            with contextlib.suppress(OSError):
                return any("percore-" in name.read_text() for name in names)
            return True

        wait_until((self.directory / "ran").exists, "the command")
        wait_until(lambda: not is_sampling(), "the end of measuring")
        self.assertIsNone(process.poll())
        (self.directory / "run").write_bytes(reader.read())
        self.finish(process).expect()
        self.assertEqual(self.report().table()["command"], ["work", "touch", "ran"])
        self.assertNotIn("breaks off", self.report().stderr)


@needs_cpu_counting
class Fast(RecordCase):
    def test_every_sample_of_1_ms_is_recorded_in_frames_of_about_a_second(self):
        """The live stream is the witness of what the sampler took."""
        options = ["--timeline", "--by", "all", "--format", "csv"]
        live = self.percore(
            "stat", "-e", "cs", "-t", "1ms", "-S", "2s", "--record", "run", *options
        )
        self.assertEqual(self.percore("report", *options, "run").stdout, live.expect().stdout)

        result = self.percore(
            "record", "-e", EVENTS, "-t", "1ms", "-S", "2s", "-o", "run", "--force"
        )
        frames = read_frames((self.directory / "run").read_bytes())
        self.assertIn(sum(frame.kind == SNAPSHOTS for frame in frames), (3, 4))
        intervals = self.report("--timeline", "--by", "all").tables()
        self.assertIn(f"recorded {len(intervals)} samples", result.stderr)
        self.assertEqual(
            sum(table.event("page-faults")["total"] or 0 for table in intervals),
            self.report().table().event("page-faults")["total"],
        )

    def test_missed_samples_are_counted_and_lose_no_count(self):
        process = self.start("percore", "record", "-e", "cpu-clock", "-t", "10ms", "-o", "run")
        self.wait_for_length(0)
        process.send_signal(signal.SIGSTOP)
        self.shell("sleep 0.5")
        process.send_signal(signal.SIGCONT)
        process.terminate()
        self.assertRegex(
            self.finish(process).expect().stderr, r"; ([4-9]\d|\d{3,}) more were missed"
        )
        table = self.report().table()
        self.assert_near(table.event("cpu-clock")["avg"], table["seconds"] * 1e9, 20)
