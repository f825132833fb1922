"""A finding is found however long its window and however short the intervals, and says when."""

import signal

from support.host import HostCase, wait_until
from support.recording import heat_during, made_recording, times_ns
from support.results import parse_json
from support.sysroot import CPU_DIRECTORY, grid

HOT = "CPU 2 is throttled by heat"
WHEN = ("from", "to", "seconds", "episodes", "longest_from", "longest_to")


class Recordings(HostCase):
    def make(self, *arguments, **options):
        (self.directory / "run").write_bytes(made_recording(*arguments, **options))

    def findings(self, *options):
        """Both groups of the file have the same."""
        first, second = self.percore("report", "--format", "json", *options, "run").tables()
        self.assertEqual(first["findings"], second["findings"])
        return first["findings"]

    def texts(self, *options):
        return [finding["text"] for finding in self.findings(*options)]

    def test_four_minutes_in_eight_hours(self):
        self.make(times_ns(8 * 3600), heat_during((10700, 10940)))
        (finding,) = self.findings()
        self.assertEqual(
            finding["text"], f"{HOT} (for 240.0 s of 28800.0 s, from 10700.0 s to 10940.0 s)"
        )
        self.assertEqual([finding[key] for key in WHEN], [10700, 10940, 240, 1, 10700, 10940])
        self.assertEqual(
            self.texts("--from", "3h", "--to", "7h"),
            [f"{HOT} (for 140.0 s of 14400.0 s, from 10800.0 s to 10940.0 s)"],
        )
        self.assertEqual(self.texts("--from", 10700, "--to", 10940), [HOT])
        self.assertEqual(self.texts("--to", 10700), [])
        self.assertEqual(self.texts("--from", 10940), [])

    def test_several_episodes(self):
        self.make(times_ns(600), heat_during((10, 11), (200, 205), (598, 600)))
        (finding,) = self.findings()
        self.assertEqual(
            finding["text"],
            f"{HOT} (for 8.0 s of 600.0 s, in 3 episodes from 10.0 s to 600.0 s, "
            "the longest from 200.0 s to 205.0 s)",
        )
        self.assertEqual([finding[key] for key in WHEN], [10, 600, 8, 3, 200, 205])

    def test_evidence_that_was_not_read_ends_no_episode(self):
        self.make(times_ns(10, interval_ms=100), heat_during((0, 10)))
        self.assertEqual(self.texts("--from", "1.2", "--to", "7.8"), [HOT])

    def test_a_window_between_two_reads_blames_nobody(self):
        """The workload is alone, and stops after 0.4 s. Only its own time is read more often."""
        rates = {
            "Task time [%]": lambda time_s, cpu: 40 * (cpu == 2 and time_s < 1),
            "Workload time [%]": lambda time_s, cpu: 100 * (cpu == 2 and time_s < 0.4),
        }
        self.make(times_ns(3, 100), rates, pinned="2", every_sample=["Workload time [%]"])
        self.assertEqual(self.texts("--from", "0.4"), [])


class Live(HostCase):
    def test_an_episode_outlives_the_ring_at_the_shortest_intervals(self):
        """A snapshot of these CPUs takes over 30 kB, so the ring holds about 500."""
        tree = self.sysroot(grid(cores=128))
        throttles = f"{CPU_DIRECTORY}/cpu2/thermal_throttle/core_throttle_count"
        for cpu in range(128):
            tree.write(throttles.replace("cpu2", f"cpu{cpu}"), 0)
        options = ("--sysroot", tree, "-g", "SCHED", "-t", "1ms", "-S", "1h", "--record", "run")
        process = self.start("percore", "stat", "--format", "json", *options)

        def recorded_s():
            result = self.percore("report", "--format", "json", "--by", "all", "run")
            return 0 if result.status else parse_json(result.stdout)[0]["time"]

        before_s = wait_until(recorded_s, "the first second")
        tree.write(throttles, 100)
        wait_until(lambda: HOT in self.percore("report", "run").stdout, "the episode")
        after_s = recorded_s()
        wait_until(lambda: recorded_s() > after_s + 2, "the ring to forget it")
        process.send_signal(signal.SIGINT)
        (finding,) = self.finish(process).table()["findings"]
        self.assertEqual((finding["kind"], finding["cpus"]), ("throttled", [2]))
        self.assertTrue(int(before_s) <= finding["from"] < finding["to"] <= after_s, finding)
        replayed = self.percore("report", "--format", "json", "run").table()["findings"]
        self.assertEqual([it["kind"] for it in replayed], ["throttled"])

    def test_two_findings_of_a_kind_count_once_each_in_repeated_runs(self):
        tree = self.sysroot(grid(cores=1), isolated=[0], busy={0: 50})
        tree.write("proc/interrupts", "  CPU0\n 9: 0 device")
        storm = "n=$(($(tail -1 $0 | cut -d' ' -f3) + 900000)); echo \"  CPU0\n 9: $n device\" >$0"
        options = ("--sysroot", tree, "--system", "-c", 0, "-t", "1h", "-r", 2)
        command = ("sh", "-c", f"{storm}; sleep 0.6", tree.path / "proc/interrupts")
        with tree.running():
            means = self.stat(*options, "--", *command).tables()[-1]
        found = [(it["kind"], it["text"][:14]) for it in means["findings"]]
        self.assertEqual(found, [("disturbed", "In 2 of 2 runs")] * 2)

    def test_a_groups_slow_source_is_read_together_with_the_evidence(self):
        """Read at other times, a workload's time and its CPUs' would differ, as if by strangers."""
        tree = self.sysroot(grid(cores=1))
        options = ("--sysroot", tree, "-e", "proc.total", "-t", "2ms", "-S", "1s", "--timeline")
        *intervals, _ = self.stat(*options).tables()
        reads = [it for it in intervals if it.event("proc.total")["total"] is not None]
        self.assertTrue(reads)
        for read in reads:
            end_ns, length_ns = round(read["time"] * 1e9), round(read["seconds"] * 1e9)
            self.assertLess(end_ns % 50_000_000, length_ns, "no multiple of 50 ms has passed")
