"""likwid-perfctr's tables and timelines."""

from support.imports import DATA, ImportCase, totals


class Likwid(ImportCase):
    def test_totals_are_computed_anew(self):
        table = self.report("likwid/boxes.txt").table()
        self.assertEqual((table["group"], table["seconds"]), ("BRANCH", 2.5))
        self.assertEqual(table.event("INSTR_RETIRED_ANY").value, {"4": 3000, "1": 1000})
        self.assertEqual(table.metric("CPI").value, {"4": 1 / 3, "1": 9})
        self.assertEqual(
            totals(table, "metrics"),
            {
                "Runtime (RDTSC) [s]": 2.5,
                "Clock [MHz]": round((2000 * 1000 + 3000 * 6000) / 7000),
                "CPI": 2.5,
                "Branch rate": None,  # in percent, so not what our formula of that name gives
                "Instructions per branch": 4000 / 600,
                "Memory bandwidth [MBytes/s]": 100.25004,
                "Skew": -1.5,  # only one CPU has a value
            },
        )
        self.assertEqual(table.metric("Branch rate")["avg"], 10)
        self.assertEqual(table.metric("Skew").value, {"4": -1.5, "1": None})

    def test_regions_in_csv(self):
        load, store = self.report("likwid/regions.csv").tables()
        self.assertEqual((load["label"], store["label"], store["columns"]), ("load", "store", ["1"]))
        self.assertEqual(
            [(row["counter"], row["total"]) for row in load["events"]],
            [("MBOX0C0", 100), ("MBOX1C0", 300)],
        )
        self.assertEqual(load.metric("Reads, in all").value["0"], 400)
        rate = self.report("likwid/regions.csv", "--metric", "rate=MBOX0C0/time").tables()[0]
        self.assertEqual(rate.metric("rate").value["0"], 100 / 0.5)

    def test_groups_of_one_start_are_one_run(self):
        text = (DATA / "likwid/boxes.txt").read_text()
        second = text[text.index("Group 1") :].replace("Group 1: BRANCH", "Group 2: OTHER")
        self.assertEqual([it["group"] for it in self.read(text + second).tables()], ["BRANCH", "OTHER"])
        path = self.write("log", text + second + text)
        line = self.percore("compare", "--format", "json", path, DATA / "likwid/boxes.txt").table()
        self.assertEqual((line["base_runs"], line["runs"]), (2, 1))

    def test_the_numbers_of_groups_tell_the_runs_apart(self):
        def boxes(number, name):
            return f"CPU name:\tX\nGroup {number}: {name}\n| Event | Counter | Core 0 |\n| A | PMC0 | 5 |\n\n"

        def csv(number, name):
            return f"CPU name:,X\nTABLE,Group {number} Raw,{name},1\nEvent,Counter,Core 0\nA,PMC0,5\n"

        for form in (boxes, csv):
            for groups, names, runs in (
                ([(1, "L2"), (2, "L3")], ["L2", "L3"], 1),
                ([(1, "Custom"), (2, "Custom")], ["Custom", "Custom#2"], 1),
                ([(1, "L2"), (1, "L3")], ["L2", "L3"], 2),
            ):
                with self.subTest(form.__name__, groups=groups):
                    path = self.write("log", "".join(form(*it) for it in groups))
                    self.assertEqual([it["group"] for it in self.report(path).tables()], names)
                    other = self.write("other", form(1, "L2"))
                    line = self.percore("compare", "--format", "json", path, other).table()
                    self.assertEqual(line["base_runs"], runs)

    def test_names_of_regions_and_metrics(self):
        text = "TABLE,Region a,b,Group 1 Raw,X,1\nEvent,Counter,Core 0,Core 1\nA,PMC0,5,6\n"
        text += "TABLE,Region a,b,Group 1 Metric,X,4\nMetric,Core 0,Core 1\n"
        table = self.read(text + "L2 [MByte/s],1,2\nL2 [GByte],3,4\nRatio,1,-\nRatio,2,-\n").table()
        self.assertEqual(table["label"], "a,b")
        self.assertEqual(totals(table, "metrics"), {"L2 [MByte/s]": 3, "L2 [GByte]": 7, "Ratio": 1, "Ratio#2": 2})

    def test_a_table_of_other_columns_gets_a_note(self):
        text = (DATA / "likwid/boxes.txt").read_text()
        self.assertEqual(self.read(text).expect().stderr, "")
        result = self.read("Group 1: L2\n| Event | Counter | node7:0:1 |\n| A | PMC0 | 5 |\n\n" + text)
        self.assertRegex(result.expect().stderr, "line 2: 'node7:0:1'")

    def test_a_timeline_of_events_in_a_file(self):
        """With -o, spaces part the names too."""
        text = "# HWThreads 2 6\n# GID EventCount CpuCount Total runtime [s] A TEMP_CORE\n"
        table = self.read(text + "1 2 2 1.0 1.0 2.0 40.0 60.0\n1 2 2 2.0 3.0 4.0 50.0 70.0\n").table()
        self.assertEqual(table.event("A").value, {"2": 4, "6": 6})
        self.assertEqual((table.event("TEMP_CORE").value, totals(table)["TEMP_CORE"]), ({"2": 45, "6": 65}, 65))
        result = self.read(text.replace("EventCount", "MetricsCount") + "1 2 2 1.0 1.0 2.0 40.0 60.0\n")
        self.assertIn("numbered", result.expect().stderr)

    def test_a_damaged_title_keeps_its_region(self):
        text = (DATA / "likwid/regions.csv").read_text().replace("TABLE,", "TABLE.,")
        self.assertEqual([it["label"] for it in self.read(text).tables()], ["load", "store"])

    def test_a_damaged_row(self):
        text = (DATA / "likwid/boxes.txt").read_text()
        self.assert_refused(self.read(text.replace("9000 |", "9o00 |")), 2, "line 11", "9o00")
        self.assert_refused(self.read(text.replace("|       9000 |", "|")), 2, "line 11", "cells")

    def test_timeline(self):
        first, second = self.report("likwid_timeline/joined.txt", "--timeline").tables()
        self.assertEqual(first.metric("CPI").value, {"2": 0.5, "6": 2})
        self.assertEqual(second.metric("CPI").value, {"2": 1.5, "6": None})
        whole = self.report("likwid_timeline/joined.txt").table()
        self.assertAlmostEqual(whole.metric("CPI").value["2"], 1.25, places=5)
        self.assertEqual(whole.metric("L2 data volume [GBytes]")["total"], 4)

    def test_half_a_timeline_says_where_the_rest_is(self):
        lines = (DATA / "likwid_timeline/joined.txt").read_text().splitlines(keepends=True)
        self.assert_refused(self.read("".join(lines[3:])), 2, "standard error")
        result = self.read("".join(lines[:3]))
        self.assertIn("standard output", result.stderr)
        self.assertEqual(result.table()["cpus"], [None, None])

    def test_ratios_of_a_timeline_are_those_of_the_whole(self):
        """1 s at a CPI of 0.5 and 1 s at 2 are 2.5 instructions for every 2 cycles."""
        text = "# HWThreads: 0\n# GID|MetricsCount|CpuCount|Total runtime [s]|Runtime unhalted [s]|CPI|Miss ratio\n"
        table = self.read(text + "1 3 1 1.0 1 0.5 0.1\n1 3 1 2.0 1 2 0.3\n").table()
        self.assertEqual((table.metric("CPI")["total"], table.metric("CPI")["coverage"]), (0.8, [1]))
        self.assertLess(table.metric("Miss ratio")["coverage"][0], 1)

    def test_the_end_of_a_timeline(self):
        text = "# HWThreads: 0\n# GID|EventCount|CpuCount|Total runtime [s]|A\n"
        table = self.read(text + "".join(f"1 1 1 {end}.0 50\n" for end in (601, 602, 603)), "--metric", "rate=A/time").table()
        self.assertEqual((table["seconds"], table.metric("rate")["total"]), (3, 50))

    def test_rows_that_are_left_out_get_a_note(self):
        box = "| Event | Counter | Core 0 |\n| A | PMC0 | 5 |\n"
        timeline = "# HWThreads: 0\n# GID|EventCount|CpuCount|Total runtime [s]|A\n"
        for text, line in (
            (box + "a line of the program\n| B | PMC1 | 6 |\n", 4),
            (box + "\nthe metrics:\n| CPI | 6 |\n", 5),
            ("| B | PMC1 | 6 |\n" + box, 1),
            (timeline + "1 1 1 0.5 4 4\n1 1 1 1.0 5\n", 3),
            (timeline + "1 1 1 1.0 5\nworking...1 1 1 2.0 6\n", 4),
        ):
            with self.subTest(text):
                result = self.read(text)
                self.assertEqual(totals(result.table()), {"A": 5})
                self.assertRegex(result.stderr, f"line {line}: .*left out")
