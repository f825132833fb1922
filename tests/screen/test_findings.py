"""Findings of a long window, on the screen and in a dump."""

from support.recording import heat_during, made_recording, times_ns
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
