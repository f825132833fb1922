"""Marked regions, live and from files."""

from support.markers import CALLS
from support.recording import FIXTURE_4, SAMPLE
from support.results import parse_json
from support.rights import needs_task_counting
from support.tmux import ScreenCase


@needs_task_counting
class Live(ScreenCase):
    def test_enter_leads_from_a_region_to_its_threads(self):
        script = "regions uneven; regions spin step 10 25; sleep 600"
        screen = self.screen("--by", "region", "-t", "200ms", "--", "sh", "-c", script, size=(120, 30))
        screen.press("c")
        screen.expect(r"─ Regions .*cumulative(.*\n)+│ .step +[━╸─]+ +0\.\d+ +[━╸─]+ +25\.0 ")
        (table,) = parse_json(self.dump(screen, "regions.json"))
        self.assertEqual(table.metric(CALLS).value, {"solve": 3, "step": 25, "other work": 3})
        screen.press("/")
        screen.enter("solve")
        screen.press("Enter")
        screen.expect(r"─ Threads of solve (.*\n)+│ ▸part3-\d+ .*\n│  part2-\d+ .*\n│  part1-\d+ ")
        screen.press("Escape")
        screen.expect("─ Regions")

    def test_regions_are_a_kind_of_key_once_a_command_has_marked_one(self):
        screen = self.screen("-t", "200ms", "--by", "thread", "--", "regions", "spin", "step", 10, 60000)
        screen.wait_for_frames(0.6)
        screen.press("F")
        screen.expect(r"─ Regions (.*\n)+│ ▸step ")

    def test_it_says_why_there_are_none(self):
        self.screen("--by", "region", "-t", "200ms", "--", "sleep", 600, ready="no command has used a marker")


class Stored(ScreenCase):
    def test_a_recording_has_them(self):
        screen = self.screen("view", "--by", "region", FIXTURE_4, ready="■", size=(140, 30))
        screen.press("}", "c")
        screen.expect(r"cumulative(.*\n)+│ ▸solve +[━╸─]+ +0\.3\d\d ")

    def test_json_opens_in_the_table(self):
        self.percore("report", "-g", "OVERVIEW", SAMPLE, "-o", "stored.json").expect()
        (table,) = parse_json((self.directory / "stored.json").read_text())
        screen = self.screen("view", "stored.json", size=(160, 30), ready="■")
        screen.expect(rf"^│.?[ ▸]*5 .* {table.metric('IPC').value['5']:.2f} ")
