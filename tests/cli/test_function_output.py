"""Tables by function in each format, in recordings and in comparisons.

The fixture of version 3 is `stat -C 1 -t 100ms --by function -- shares rates 0.8 1` on the modelled Alder Lake of
tests/silicon. There heavy_function has 70 % of the time at an IPC of 3, and light_function the rest at 0.5.
"""

import json

from support import coded, prometheus
from support.functions import BY_FUNCTION, TIME, FunctionCase, heavy_percent, share_percent
from support.host import HostCase
from support.recording import FIXTURE_2, FIXTURE_3, read_frames
from support.results import parse_json


class Fixture(HostCase):
    def report(self, *options):
        return self.percore("report", "--by", "function", *options, FIXTURE_3)

    def test_it_gives_what_the_run_printed(self):
        (then,) = parse_json(FIXTURE_3.with_suffix(".json").read_text())
        now = self.report("--format", "json").table()
        self.assert_keeps(now, then, "columns", "keys", "events", "metrics")

    def test_each_function_has_its_own_ipc(self):
        table = self.report("--format", "json", "--top", 0).table()
        self.assertAlmostEqual(heavy_percent(table), 70, delta=3)
        ipc = table.metric("IPC")
        self.assert_near(ipc.value["heavy_function"], 3, 10)
        self.assert_near(ipc.value["light_function"], 0.5, 10)
        self.assertEqual({ipc.absent[it] for it in table["columns"][2:]}, {"not-counted"})
        by_cpu = self.percore("report", "--format", "json", FIXTURE_3).table()
        for name in "instructions", "cycles":
            self.assert_adds_up(table.event(name))
            self.assert_near(table.event(name)["total"], by_cpu.event(name)["total"], 0.01)

    def test_a_value_that_a_formula_cuts_off_is_not_taken_for_sure(self):
        """The IPC is 2.98, with a standard error of 6 %."""
        for formula, absent in (
            ("share(100*(1-instructions/cycles/2.9))", "not-counted"),
            ("max(0,2.9-instructions/cycles)", "not-counted"),
            ("max(0,1-instructions/cycles)", None),
        ):
            row = self.report("--format", "json", "--metric", f"Cut={formula}").table().metric("Cut")
            self.assertEqual(row.absent["heavy_function"], absent, formula)

    def test_a_reader_that_follows_the_manual_gets_the_same(self):
        singles, _ = coded.read_breakdowns(read_frames(FIXTURE_3.read_bytes()))
        counts = [
            counts[0]
            for it in singles
            for (key, _), counts in it.entries.items()
            if it.kind == coded.FUNCTIONS and key.function == b"heavy_function"
        ]
        row = self.report("--format", "json").table().metric(TIME)
        self.assertEqual(sum(it.samples for it in counts), row["samples"][0])
        self.assert_near(sum(it.count for it in counts) / 1e9, row["values"][0], 1e-6)

    def test_the_boxes_have_the_file_and_the_share_with_its_error(self):
        (heading, heavy, *_), = self.report().boxes()
        self.assertEqual(heading[:4], ["Function", "File", "Share [%]", "+-"])
        self.assertEqual(heavy[:2], ["heavy_function", "shares"])
        table = self.report("--format", "json", "--top", 0).table()
        share, samples = float(heavy[2]) / 100, table.metric(TIME)["samples"][0]
        self.assert_near(100 * share, share_percent(table, name="heavy_function"), 0.1)
        self.assertAlmostEqual(float(heavy[3]), 196 * (share * (1 - share) / (samples / share)) ** 0.5, delta=0.06)

    def test_the_share_is_of_the_sorting_row_if_that_adds_up(self):
        by_instructions = self.report("--sort", "instructions")
        self.assertIn("Share: of instructions", by_instructions.stdout)
        heavy, light = (float(line[2]) for line in by_instructions.boxes()[0][1:3])
        self.assertAlmostEqual(heavy / (heavy + light), 0.7 * 3 / (0.7 * 3 + 0.3 * 0.5), delta=0.02)
        by_misses = self.report("--sort", "LLC MPKI")
        self.assertIn("Share: of CPU time", by_misses.stdout)
        self.assertEqual(by_misses.boxes()[0][1][0], "light_function")

    def test_the_other_formats(self):
        lines = self.report("--format", "csv").csv()
        self.assertIn(("IPC", "heavy_function"), {(it["name"], it["column"]) for it in lines if it["value"]})
        self.assertRegex(self.report("--format", "markdown").expect().stdout, r"\| heavy\\?_function +\| +shares")
        text = self.report("--format", "prometheus").expect().stdout
        prometheus.parse(text)
        self.assertRegex(text, r'percore_cpu_seconds_total{function="heavy_function",file="/w/shares",by="function"} 0\.5')

    def test_a_timeline_adds_up_to_the_whole(self):
        options = ["--format", "json", "--top", 0]
        parts = [it.metric(TIME).value.get("heavy_function", 0) for it in self.report(*options, "--timeline").tables()]
        self.assertGreater(len(parts), 3)
        self.assert_near(sum(parts), self.report(*options).table().metric(TIME).value["heavy_function"], 1e-6)

    def test_a_recording_without_functions_says_how_to_get_them(self):
        self.assert_refused(self.percore("report", "--by", "function", FIXTURE_2), 2, "record with --functions")


class Runs(FunctionCase):
    def changes(self, *arguments):
        result = self.percore("compare", "--by", "function", "--format", "json", *arguments).expect()
        return {it["name"].removesuffix(f": {TIME}"): it for it in json.loads(result.stdout)["rows"] if ": " in it["name"]}

    def test_a_recording_needs_none_of_the_files(self):
        program = self.build("program")
        self.percore("record", "--task", "--functions", "-o", "run", "--", program, "spin", 0.5).expect()
        program.unlink()
        self.assert_70_to_30(self.percore("report", "--format", "json", *BY_FUNCTION, "run").table(), "program")
        self.percore("report", "--by", "thread", "run").expect()

    def test_repeated_runs_give_means(self):
        table = self.stat(*BY_FUNCTION, "-r", 3, "--", "shares", "spin", 0.2).tables()[-1]
        self.assertAlmostEqual(heavy_percent(table), 70, delta=3)
        self.assert_near(table.metric(TIME)["samples"][0], 3 * 999 * table.metric(TIME)["values"][0], 1)

    def test_two_builds_at_two_paths_are_compared_by_name(self):
        self.build("old")
        self.build("new")
        rows = self.changes("-r", 4, "--run", "./old spin 0.2", "--run", "./new even 0.2")
        self.assertEqual(set(list(rows)[:2]), {"heavy_function", "light_function"})
        self.assertEqual((rows["heavy_function"]["verdict"], rows["light_function"]["verdict"]), ("lower", "higher"))
        self.assertAlmostEqual(rows["heavy_function"]["change"], -0.5, delta=0.1)

    def test_functions_of_one_name_in_two_programs_stay_apart(self):
        self.build("a")
        self.build("b")
        for name, script in ("before", "./a spin 0.4; ./b spin 0.2"), ("after", "./b spin 0.4; ./a spin 0.4"):
            self.percore("record", "--task", "--functions", "-o", name, "--", "sh", "-c", script).expect()
        rows = self.changes("before", "after")
        self.assertEqual(next(iter(rows)), "heavy_function (b)")
        self.assertAlmostEqual(rows["heavy_function (b)"]["change"], 1, delta=0.25)
        self.assertAlmostEqual(rows["heavy_function (a)"]["change"], 0, delta=0.15)
