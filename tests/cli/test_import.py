"""P-state traces, Scarab, and what holds for the output of any tool."""

import subprocess

from support.imports import DATA, FOOTER, HEADER, ImportCase, totals


class Pstate(ImportCase):
    def test_ftrace(self):
        table = self.report("pstate_trace/ftrace.txt").table()
        self.assertEqual((table["group"], table["seconds"]), ("PSTATE", 1))
        self.assertEqual(table.metric("Busy [%]").value, {"1": 10, "3": 100})
        self.assertEqual(table.metric("Clock [MHz]").value, {"1": 3000, "3": 800})
        self.assertEqual(table.metric("P-state changes").value, {"1": 1, "3": 0})
        self.assertEqual([(it["kind"], it["cpus"]) for it in table["findings"]], [("slow-core", [3])])
        self.assertIn("2000 MHz", table["findings"][0]["text"])

    def test_records_without_a_tsc(self):
        table = self.report("pstate_trace/script.txt").table()
        self.assertEqual(table["host"], "bench")
        self.assertAlmostEqual(table.metric("Busy [%]")["total"], 75)
        self.assertAlmostEqual(table.metric("P-state")["total"], 15)

    def test_a_record_without_its_cpu(self):
        text = (DATA / "pstate_trace/script.txt").read_text().replace("[000]", "")
        self.assert_refused(self.read(text), 2, "line 3", "CPU")

    def test_a_trace_whose_line_breaks_were_lost(self):
        table = self.report("pstate_trace/one-line.txt").table()
        metrics = totals(table, "metrics")
        self.assertEqual([metrics[it] for it in ("Records", "Clock [MHz]", "P-state changes")], [6, 2400, 1])
        self.assertEqual(table, self.read((DATA / "pstate_trace/one-line.txt").read_text().replace(" app", "\napp")).table())

    def test_a_wrapped_record_gets_a_note(self):
        text = (DATA / "pstate_trace/script.txt").read_text().replace(" mperf", "\nmperf", 1)
        self.assertRegex(self.read(text).expect().stderr, "line 3: .*part of a record")


class Scarab(ImportCase):
    def test_csv(self):
        table = self.report("scarab/power.csv").table()
        self.assertEqual((table["columns"], totals(table)["LOADS_total_count"]), (["1"], 90))
        expected = {
            "IPC": 1.5,
            "Periodic IPC": 3,
            "Clock [MHz]": 2000,
            "Energy [J]": 12e-6,
            "Power [W]": 6,
            "Energy per instruction [nJ]": 2,
        }
        for name, value in expected.items():
            self.assertAlmostEqual(table.metric(name)["total"], value, msg=name)

    def test_no_energy_without_the_power_model(self):
        text = (DATA / "scarab/power.csv").read_text().replace("0.000012", "0.000000")
        self.assertIsNone(self.read(text).table().metric("Energy [J]")["total"])

    def test_two_columns(self):
        text = "Core, 0\nCumulative Cycles, 8\nCumulative Instructions, 2\nA_total_count, 5\n"
        table = self.read(text).table()
        self.assertEqual((table.metric("IPC")["total"], totals(table)["A_total_count"]), (0.25, 5))

    def test_a_distribution_is_not_taken_for_a_missing_value(self):
        text = (DATA / "scarab/power.csv").read_text()
        cut = "".join(line.rpartition(",")[0] + "\n" for line in text.splitlines())
        self.assert_refused(self.read(cut), 2, "line 2", "column of values")
        self.assert_refused(self.read(text + "STORES_count, 18,\n"), 2, "STORES_count has no value")

    def test_text_and_joined_files(self):
        text = (DATA / "scarab/core.out").read_text()
        table = self.read(text + text.replace("OP_", "X_") + text.replace("Core 0", "Core 1")).table()
        self.assertEqual(table.event("OP_LOAD").value, {"0": 90, "1": 90})
        self.assertEqual(table.event("X_LOAD (periodic)").value["0"], 30)
        self.assertEqual(len(self.read(text + text.replace("4000", "5000")).tables()), 2)

    def test_stats_that_are_left_out_get_a_note(self):
        csv, text = "Cumulative_Cycles, 0, 8\n", "Cumulative: Cycles: 8 Instructions: 2 IPC: 0.25\n"
        for lines, line in (("A_count, 0, 5\n" + csv, 1), (csv + "A_count, 0, 5, 6\n", 2), (text + "A_count  5  x\n", 2)):
            with self.subTest(lines):
                self.assertRegex(self.read(lines).expect().stderr, f"line {line}: A_count is left out")
        self.assert_refused(self.read((DATA / "scarab/core.out").read_text().replace("\n", " ")[49:]), 2, "line breaks")


class AnyFormat(ImportCase):
    def test_windows_and_a_pipe_change_nothing(self):
        tools = ("perf_stat", "likwid", "likwid_timeline", "turbostat", "pstate_trace", "scarab")
        paths = [path for tool in tools for path in (DATA / tool).iterdir()]
        self.assertGreater(len(paths), 10)
        for path in paths:
            with self.subTest(path.name):
                text = "\ufeffMy notes\r\n\r\n" + path.read_text().replace("\n", "\r\n")
                process = self.start("percore", "report", "--format=json", stdin=subprocess.PIPE)
                self.assertEqual(self.finish(process, text.encode()).tables(), self.report(path).tables())

    def test_a_file_that_ends_within_a_number_gets_a_note(self):
        text = (DATA / "turbostat/tabs.txt").read_text()
        self.assertEqual(self.read(text).expect().stderr, "")
        self.assertIn("cut short", self.read(text[: text.rindex("30.00") + 1]).expect().stderr)

    def test_names_stay_text(self):
        path = self.write("log", HEADER.replace("./app", "=1+1|<b>\x07") + "5 @x|y\x1b" + FOOTER)
        row = self.percore("report", "--format", "csv", path).csv()[0]
        self.assertEqual((row["label"], row["name"]), ("'=1+1|<b>?", "'@x|y?"))
        for command in (["report", path], ["compare", path, path]):
            markdown = self.percore(*command, "--format", "markdown").expect().stdout
            self.assertIn("@x\\|y?", markdown)
            self.assertNotIn("<b>", markdown)
            self.assertNotRegex(self.percore(*command).stdout, "[\x07\x1b]")
        self.assertEqual(self.percore("compare", "--format", "csv", path, path).csv()[0]["name"], "'@x|y?")

    def test_limits(self):
        events = "".join(f"1 e{number}\n" for number in range(16385))
        self.assert_refused(self.read(HEADER + events + FOOTER), 2, "16384")
        self.assert_refused(self.read(f"{HEADER}1 {'e' * 1025}{FOOTER}"), 2, "1024")

    def test_the_output_of_a_second_tool_gets_a_note(self):
        text = (DATA / "turbostat/tabs.txt").read_text() + HEADER + "5 cs" + FOOTER
        self.assertIn("of perf stat is left out", self.read(text).expect().stderr)

    def test_a_log_of_very_many_runs(self):
        """Each is unpacked only while it is read, also where it is bound to a formula."""
        path = self.write("log", "".join(f"{n},,cycles,9,100.00\n" for n in range(100_001)))
        (line,) = self.percore("compare", "--format", "json", path, self.write("one", "5,,cycles,9,100.00\n")).tables()
        self.assertEqual(line["base_runs"], 100_001)
        self.assertAlmostEqual(line["rows"][0]["base"], 50_000)
        tables = self.read("".join(f"{n},,cycles,9,100.00\n" for n in range(9)), "--metric", "x=2*cycles").tables()
        self.assertEqual([it.metric("x")["total"] for it in tables], list(range(0, 18, 2)))

    def test_every_window_of_a_long_timeline(self):
        """Values of any length, over many more intervals than are kept summed up."""
        values = [round(1.37**n % 1e12, n % 3) for n in range(100)]
        text = "".join(f"{n + 1}.000000000,{value:.2f},MiB,reads,9,100.00\n" for n, value in enumerate(values))
        self.assertEqual([totals(it)["reads"] for it in self.read(text, "--timeline").tables()], values)
        self.assertAlmostEqual(totals(self.read(text, "--from", "31", "--to", "65").table())["reads"], sum(values[31:65]), 4)
