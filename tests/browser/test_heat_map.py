"""Heat maps: their cells against the JSON's timeline, their cursor, and runs that are long or short."""

import json
import re

from support.host import PERCORE
from support.page import ABSENT, PageCase, pixel_counts, readout
from support.recording import FIXTURE_2, SAMPLE, made_recording, times_ns
from support.sysroot import grid

TASKS = SAMPLE.with_name("modelled-tasks.percore")
LONG_RECORDING = PERCORE.parent / "tests/bench/long_recording"
# A heat map keeps 16 bits of each value.
PACKING = 2**-16
# Walks over all cells of a heat map with the arrow keys, and gives the readout of each.
WALK = """{
    const [map, readout] = [".map", ".readout"].map((it) => document.querySelectorAll(it)[%d]);
    const read = () => Array.from(readout.children, (span) => span.textContent);
    const moves = (key) => {
        const before = read()[0];
        map.dispatchEvent(new KeyboardEvent("keydown", {key}));
        return read()[0] !== before;
    };
    const cells = [];
    while (moves("PageUp"));
    do {
        moves("Home");
        do cells.push(read()); while (moves("ArrowRight"));
    } while (moves("ArrowDown"));
    cells;
}"""


class HeatMapCase(PageCase):
    def walk(self, tab, index=0):
        """Returns {line: [the texts of each cell's values]}."""
        lines = {}
        for place, *values in tab.evaluate(WALK % index):
            lines.setdefault(place.rsplit(", ", 1)[0], []).append(values)
        return lines

    def buckets(self, name):
        """From, to and the number of intervals of each bucket by CPU, as the file has them."""
        parts = re.findall(r'<script type="application/json">(.*)</script>', (self.directory / name).read_text())
        (timeline,) = (it for it in map(json.loads, parts) if "buckets" in it and it["by"] == "cpu")
        return timeline["buckets"]

    def assert_line(self, cells, tables, metric, column):
        for (text,), table in zip(cells, tables, strict=True):
            row = table.metric(metric)
            if row.value[column] is None:
                self.assertTrue(text.startswith(f"{ABSENT} ({row.absent[column]}"), text)
            else:
                self.assert_shows(text.split(" ")[0], row.value[column], PACKING)
                self.assertEqual([text[0] == "~", "estimate" in text], [row.coverage[column] < 1] * 2)


class Cells(HeatMapCase):
    def test_each_cell_is_an_interval_of_the_json(self):
        tab = self.page("report", "-g", "OVERVIEW", SAMPLE)
        tables = self.json("report", "-g", "OVERVIEW", "--timeline", SAMPLE)
        self.assertIn("offline", [it.metric("IPC").absent["1"] for it in tables])
        for metric in "Busy [%]", "IPC", "Context switches [/s]":
            tab.click(".card", metric)
            self.assertEqual(tab.each("h4"), [f"{metric} by CPU"])
            lines = self.walk(tab)
            for cpu in tables[0]["columns"]:
                self.assert_line(lines[f"CPU {cpu}"], tables, metric, cpu)

    def test_estimates_keep_their_marks(self):
        recording = SAMPLE.with_name("modelled-functions.percore")
        tab, tables = self.page("report", recording), self.json("report", "--timeline", recording)
        tab.click(".card", "IPC")
        self.assertLess(min(it.metric("IPC").coverage["1"] for it in tables), 1)
        self.assert_line(self.walk(tab)["CPU 1"], tables, "IPC", "1")
        self.assertIn("estimates", tab.each(".legend")[0])

    def test_processes_have_a_map_of_their_own(self):
        options = ("--by", "process", "--timeline", TASKS)
        self.percore("report", "-o", "keys.json", *options).expect()
        for tab, index in (self.page("report", TASKS), 1), (self.page("report", "keys.json"), 0):
            tab.press("select", "Home", *["ArrowDown"] * (1 - index))
            self.assertEqual(tab.each("h4")[index], "Busy [%] by process")
            self.assert_line(self.walk(tab, index)["solver-99"], self.json("report", *options), "Busy [%]", "solver-99")

    def test_both_maps_keep_to_the_window(self):
        window = ("--from", 2, "--to", 6, TASKS)
        tab = self.page("report", *window)
        lines = self.walk(tab, 0)["CPU 5"], self.walk(tab, 1)["solver-99"]
        for cells, by, column in zip(lines, ("cpu", "process"), ("5", "solver-99")):
            self.assert_line(cells, self.json("report", "--timeline", "--by", by, *window), "Busy [%]", column)

    def test_a_timeline_of_json_gives_a_heat_map_and_a_table(self):
        self.percore("report", "-g", "OVERVIEW", "--timeline", "-o", "steps.json", SAMPLE).expect()
        tab = self.page("report", "--timeline", "steps.json")
        self.assert_line(self.walk(tab)["CPU 7"], self.json("report", "steps.json"), "Busy [%]", "7")
        self.assertEqual(tab.each(".table h3"), ["By CPU"])


class Cursor(HeatMapCase):
    """In the sample, CPU 7 works from 5 s to 15 s, and CPU 1 is offline from 16 s to 18 s."""

    def test_mouse_and_keys(self):
        tab = self.page("report", SAMPLE)
        tab.hover(".map", 7.25 / 20.44, 7.5 / 8)
        self.assertRegex(" ".join(readout(tab)), r"^CPU 7 7(\.0\d*)? s to 7\.5\d* s 100")
        tab.press("select", "ArrowDown", "ArrowDown")
        self.assertEqual(tab.each(".card[aria-pressed=true] .name"), ["IPC"])
        tab.hover(".map", 12.25 / 20.44, 7.5 / 8)
        self.assert_shows(readout(tab)[2], 0.4, 0.01)
        tab.press(".map", "Home", "ArrowUp", "ArrowUp")
        self.assertRegex(" ".join(readout(tab)), r"^CPU 5 0 s to 0\.5\d* s 2\.500")

    def test_touch(self):
        tab = self.page("report", SAMPLE, width=390)
        tab.touch(".map", 17.25 / 20.44, 1.5 / 8)
        self.assertEqual(readout(tab)[::2], ("CPU 1", f"{ABSENT} (offline: the CPU was offline)"))


class LongAndShort(HeatMapCase):
    def test_a_bucket_has_its_counts_and_its_extremes(self):
        """An hour at 1 s has buckets of 5 s. Each has 1 + 1 + 1 + 1 + 96 events."""
        rates = {"Rate": lambda time_s, cpu: 96 if time_s % 5 == cpu % 5 else 1}
        (self.directory / "hour").write_bytes(made_recording(times_ns(3600), rates))
        tab = self.page("report", "hour")
        for keys in ["Home"], ["End", "ArrowDown"], ["ArrowLeft"] * 3:
            tab.press(".map", *keys)
            self.assertEqual(readout(tab)[2:], ("over 5 intervals 20", "highest 96", "lowest 1"))
        tab.click("[aria-label=Value] button", "Whole bucket")
        self.assertEqual(tab.each("h4") + tab.each(".scale span"), ["Rate by CPU", "0", "10", "20"])

    def test_a_day_of_256_cpus_is_small_and_shows_a_spike(self):
        """Intervals of a minute keep the test short. The page has as many buckets as at 1 s."""
        steps = (60, 77, 16 * 3600 + 60)  # the interval, and the CPU and end of the spike
        self.finish(self.start(LONG_RECORDING, FIXTURE_2, 256, 86400, 0, "bare", "day", *steps)).expect()
        self.percore("report", "-o", "day.html", "day").expect()
        self.assertLess((self.directory / "day.html").stat().st_size, 5_000_000)
        self.assertEqual([it[2] for it in self.buckets("day.html")], [15] * 96)
        for width in 1280, 390:
            tab = self.open("day.html", width=width)
            tab.click(".card", "Context switches")
            name, time, _, highest, _ = readout(tab)
            self.assertEqual((name, highest), ("CPU 77", "highest 1.000\xa0M"))
            self.assertIn("(57600 s to 58500 s)", time)
            usual, spike = pixel_counts(tab)
            self.assertGreater(usual.green - spike.green, 200)
            self.assert_near(usual.count / spike.count, 256 * 96, 25)

    def test_a_live_run_is_whole_though_its_ring_wraps(self):
        """The ring has 16 MiB, which is about 200 snapshots of 512 CPUs."""
        tree = self.sysroot(grid(sockets=4, cores=128))
        options = ("--sysroot", tree, "-g", "SCHED", "-t", "2ms", "-S", "3s", "--no-tasks")
        self.percore("stat", "-o", "long.html", *options).expect()
        buckets = self.buckets("long.html")
        self.assertEqual([it[0] for it in buckets], [0] + [it[1] for it in buckets[:-1]])
        self.assertGreaterEqual(buckets[-1][1], 3)
        self.assertGreater(sum(it[1] < 1.5 for it in buckets), 1)
        self.assertLess((self.directory / "long.html").stat().st_size, 5_000_000)
        self.assertEqual(len(self.open("long.html").each(".map")), 1)

    def test_a_run_of_a_second_has_short_intervals(self):
        self.percore("stat", "-o", "second.htm").expect()
        ends_s = [to_s for _, to_s, _ in self.buckets("second.htm")]
        self.assertLess(ends_s[0], 0.9)
        self.assertGreaterEqual(ends_s[-1], 1)
        self.assertEqual(self.open("second.htm").each("h4")[0], "Busy [%] by CPU")

    def test_a_single_interval_has_no_heat_map(self):
        tab = self.page("stat", "-t", "1h", "--", "true")
        self.assertEqual((tab.each(".map"), tab.each(".table h3")[0]), ([], "By CPU"))
