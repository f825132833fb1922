"""The view of the top-down tree, on a log of perf. tests/silicon has the live one."""

from support.tmux import ScreenCase
from support.vendor_metrics import perf_log

NAMES = "SLOTS RETIRING BAD_SPECULATION FRONT_END BACK_END MEMORY_BOUND CORE_BOUND".split()
PERCENTS = {0: (100, 25, 5, 10, 60, 45, 15), 1: (100, 50, 4, 30, 16, 9, 7)}


class TopDown(ScreenCase):
    def view(self):
        counts = {cpu: {f"TMA_{name}": 10**8 * percent for name, percent in zip(NAMES, percents)} for cpu, percents in PERCENTS.items()}
        self.write("log", perf_log(counts))
        screen = self.screen("view", "log", "--level", "2", ready="Retiring")
        screen.press("6")
        screen.expect("tree of CPU 0")
        return screen

    def test_flags_follow_the_cpu_and_nodes_close(self):
        screen = self.view()
        screen.expect(r"Back end +60\.0 ▲ ─+━+")
        screen.expect(r"Memory bound +45\.0 ▲")
        screen.expect(r"Front end +10\.0  ")
        screen.press("]")
        screen.expect(r"tree of CPU 1(.*\n)+.*Front end +30\.0 ▲")
        screen.expect(r"Memory bound +9\.0  ")
        screen.press("End", "Left", "Left")
        screen.expect(r"▸ \+ Back end +16\.0(.*\n)+.*Slots whose operation had to wait")
        screen.expect_no(r"Memory bound +9")

    def test_small_screens_keep_the_cursors_node(self):
        screen = self.view()
        for width, height in (1, 1), (9, 3), (200, 2), (3, 60), (24, 6), (40, 10):
            screen.resize(width, height)
            screen.press("End", "Home", "Down")
        screen.press("End")
        screen.expect(r"▸ +Core bound +15\.0")

    def test_a_machine_without_the_events_says_why(self):
        screen = self.watch()
        screen.press("6")
        screen.expect("Nothing of the group TMA can be measured")
        screen.press("1")
        screen.expect("Metrics by CPU")
