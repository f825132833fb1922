"""Findings of a long window, on the screen and in a dump."""

from support.recording import heat_during, made_recording, times_ns
from support.sysroot import CPU_DIRECTORY, grid
from support.tmux import ScreenCase

WHEN = "(for 240.0 s of 28800.0 s, from 10700.0 s to 10940.0 s)"


class LongWindow(ScreenCase):
    def test_four_minutes_in_eight_hours(self):
        recording = made_recording(times_ns(8 * 3600), heat_during((10700, 10940)))
        (self.directory / "run").write_bytes(recording)
        screen = self.screen("view", "run", size=(140, 30), ready="Heat limit")
        screen.press("}", "c")
        screen.until(lambda text: WHEN in text, "the finding")
        self.dump(screen, "all.json")
        (finding,) = self.shell("cat all.json").table()["findings"]
        self.assertEqual(finding["text"], f"CPU 2 is throttled by heat {WHEN}")

    def test_each_output_has_an_episode_that_the_ring_has_forgotten(self):
        """A snapshot of these CPUs takes over 60 kB, so the ring holds about 500."""
        tree = self.sysroot(grid(cores=256))
        throttles = CPU_DIRECTORY + "/cpu{}/thermal_throttle/core_throttle_count"
        for cpu in range(256):
            tree.write(throttles.format(cpu), 0)
        options = ("--sysroot", tree, "-g", "SCHED", "-t", "1ms", "-o", "summary.json")
        screen = self.screen(*options, size=(140, 30))
        tree.write(throttles.format(2), 1000)
        screen.expect("CPU 2 is throttled")
        screen.press("c")
        screen.expect_no("CPU 2 is throttled")
        screen.wait_for_frames(2)
        self.dump(screen, "dump.json")
        screen.press("w")
        screen.enter("saved")
        screen.expect(r"Saved \d+ samples")
        screen.press("q")
        screen.expect_exit()
        self.percore("report", "-o", "saved.json", "saved").expect()
        for name in ("dump.json", "summary.json", "saved.json"):
            (finding,) = self.shell(f"cat {name}").table()["findings"]
            self.assertEqual((finding["kind"], finding["cpus"]), ("throttled", [2]))
            self.assertRegex(finding["text"], r"from [\d.]+ s to [\d.]+ s\)$")
