"""From a CPU, a process or a thread to its functions."""

import re
from pathlib import Path

from support import prometheus
from support.host import CPUS, wait_until
from support.recording import FIXTURE_2, FIXTURE_3
from support.results import parse_csv, parse_json
from support.rights import needs_task_counting
from support.tmux import ScreenCase

CPU = CPUS[-1]
THREADS = ["--task", "-C", CPU, "-t", "300ms", "--", "shares", "threads", 600]


def is_sampling(screen):
    return any(it.read_text() == "percore-symbols\n" for it in Path(f"/proc/{screen.pid()}/task").glob("*/comm"))


@needs_task_counting
class Live(ScreenCase):
    def test_enter_leads_from_a_cpu_to_the_functions_of_one_thread(self):
        screen = self.screen(*THREADS)
        self.assertFalse(is_sampling(screen))
        screen.press("Enter")
        for name in "heavy", "light":
            screen.expect(rf"─ Functions on CPU {CPU} (.*\n)+│ +{name}_function +shares +[━╸─]+ +[2-7]\d\.\d +\d")
        screen.expect(r"▸shares-\d+")
        screen.press("Enter")
        screen.expect(rf"─ Functions of shares-\d+ on CPU {CPU} (.*\n)+│ +heavy_function")
        screen.press("/")
        screen.enter("light")
        screen.expect(r"▸light-\d+")
        screen.press("Enter")
        screen.expect(r"─ Functions of light-\d+ .*\n(.*\n)+│ ▸light_function +shares +[━╸─]+ +(9\d|100)\.\d")
        self.assertNotIn("heavy_function", screen.text())
        screen.expect(r"an estimate from \d+ samples, within \d+ %")
        screen.press("Escape", "Escape", "Escape", "Escape")
        screen.expect("Metrics by CPU")
        wait_until(lambda: not is_sampling(screen), "the end of sampling")

    def test_what_was_sampled_is_saved_though_it_ended_long_before(self):
        screen = self.screen("--task", "-t", "1s", "--", "sh", "-c", "shares spin 3; sleep 600")
        screen.press("4", "u")
        screen.expect("heavy_function")
        screen.press("Escape", "1")
        screen.expect("Metrics by CPU")
        screen.wait_for_frames(20)
        screen.press("w")
        screen.enter("saved")
        screen.expect("Saved")
        table = self.percore("report", "--by", "function", "--format", "json", "saved").table()
        self.assertIn("heavy_function", table["columns"])
        self.assertRegex(" ".join(table["notes"]), r"lacks [1-9]\d\.\d+ s of the window")

    def test_a_new_group_is_sampled_too(self):
        script = "while :; do shares faults 20000; done"
        screen = self.screen("--task", "--by", "function", "-t", "500ms", "--", "sh", "-c", script, size=(160, 30))
        screen.press("g")
        screen.enter("SCHED")
        screen.click(r"(faults) +CPUs")
        screen.expect(r"▸faulting_function +shares +[━╸─]+ +(9\d|100)\.\d")

    def test_it_says_why_there_are_none(self):
        screen = self.screen("--passive", "-t", "200ms")
        screen.press("u")
        screen.expect("No functions: .*--passive")


class Recorded(ScreenCase):
    def view(self, **options):
        screen = self.screen("view", "--by", "function", FIXTURE_3, ready="■", **options)
        screen.press("}", "c")
        screen.expect(r"cumulative(.*\n)+│.?▸heavy_function +shares +[━╸─]+ +66\.1 +3\.2 ")
        return screen

    def test_it_sorts_searches_and_explains(self):
        screen = self.view(size=(160, 44))
        screen.expect(r"heavy_function .* ~(2\.9|3\.0)\d ")
        screen.expect(r"Where +heavy_function, in /w/shares")
        screen.click(r"\bIPC\b")
        screen.press("s")
        screen.expect("▸light_function")
        screen.press("/")
        screen.enter("[kernel")
        screen.expect_no("_function +shares")
        screen.expect("too few samples")

    def test_a_range_has_only_its_own_samples(self):
        screen = self.view()
        screen.press("c", "{", ".", "m", ".", ".")
        seconds = float(screen.expect(r"range 0\.2 s to 0\.4 s (.*\n)+│ +Total +~?([\d.]+)")[2])
        self.assertAlmostEqual(seconds, 0.2, delta=0.02)

    def test_dumps_have_what_is_shown(self):
        screen = self.view(size=(80, 24))
        (table,) = parse_json(self.dump(screen, "all.json"))
        self.assertEqual(table.key("heavy_function")["file"], "/w/shares")
        self.assertIn("light_function", {it["column"] for it in parse_csv(self.dump(screen, "all.csv"))})
        self.assertRegex(self.dump(screen, "all.md"), r"\| heavy\\?_function")
        self.assertTrue(prometheus.parse(self.dump(screen, "all.prom")))
        screen.press("/")
        screen.enter("light")
        screen.expect_no("heavy_function")
        text = self.dump(screen, "found.txt")
        self.assertEqual(re.findall(r"^\| (\w+_function|other) ", text, re.MULTILINE), ["light_function", "other"])

    def test_a_file_without_functions(self):
        screen = self.screen("view", FIXTURE_2, ready="■")
        screen.press("u")
        screen.expect("No functions: the file was recorded without --functions")
