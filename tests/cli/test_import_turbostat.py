"""turbostat's tables."""

from support.imports import ImportCase, totals


class Turbostat(ImportCase):
    def test_levels_are_averaged_and_counts_summed(self):
        table = self.report("turbostat/tabs.txt").table()
        self.assertEqual((table["start"], table["seconds"]), (998, 4))
        self.assertEqual(table.metric("Busy%").value, {"0": 100, "1": 2, "2": 2, "3": 2})
        self.assertEqual(table.metric("IRQ").value, {"0": 11, "1": 33, "2": 22, "3": 44})
        self.assertEqual(totals(table, "metrics")["PkgWatt"], 40)
        self.assertEqual(table.metric("PkgWatt").absent["2"], "shared")
        self.assertEqual([(it["kind"], it["cpus"]) for it in table["findings"]], [("slow-core", [0])])

    def test_only_what_belongs_to_a_socket_folds_into_it(self):
        table = self.report("turbostat/tabs.txt", "--by", "socket").table()
        self.assertEqual(table.metric("PkgWatt").value, {"socket0": 15, "socket1": 25})
        self.assertEqual(table.metric("Bzy_MHz").absent["socket0"], "undefined")

    def test_a_summary_without_dashes(self):
        table = self.report("turbostat/old.txt").table()
        self.assertEqual((table["seconds"], table.metric("%c0").value), (2.5, {"0": 3, "1": 1}))
        self.assertEqual(totals(table, "metrics")["%c1"], 58)

    def test_cores_of_one_number_keep_their_own_values(self):
        """Two packages, whose column is hidden."""
        rows = ["Core CPU Busy% CoreTmp", "- - 1.00 70"]
        for core, temperature in enumerate((40, 50, 60, 70)):
            rows += [f"{core % 2} {core} 1.00 {temperature}", f"{core % 2} {core + 4} 1.00"]
        text = "".join(row.replace(" ", "\t") + "\n" for row in rows)
        values = self.read(text).table().metric("CoreTmp").value
        self.assertEqual([values[cpu] for cpu in "0123"], [40, 50, 60, 70])
        self.assert_refused(self.read(text, "--by", "socket"), 2, "socket")

    def test_a_counter_that_ran_backwards_has_no_value(self):
        table = self.read("CPU\tC1%\tSYS%LPI\n-\t2.00\t(neg)\n0\t2.00\t(neg)\n").table()
        self.assertEqual(totals(table, "metrics"), {"C1%": 2, "SYS%LPI": None})

    def timeline(self, result, name):
        return [it.metric(name)["total"] for it in result.tables()]

    def test_rows_without_ids(self):
        for text, expected in {
            "Busy%\tPkgWatt\n1.00\t5.00\n3.00\t7.00\n": [{"all": 1}, {"all": 3}],
            "Busy%\n100.00\n100.00\n100.00\n": [{"all": 100}] * 3,
            "Busy%\n1.00\n3.00\nBusy%\n9.00\n7.00\n": [{"all": it} for it in (1, 3, 9, 7)],
            "Busy%\tPkgWatt\n2.00\t5.00\n1.00\t5.00\n3.00\n": [{"row1": 1, "row2": 3}],
            "Busy%\n2.00\n1.00\n3.00\nBusy%\n5.00\n4.00\n6.00\n": [{"row1": 1, "row2": 3}, {"row1": 4, "row2": 6}],
            "Busy%\tIRQ\n2.00\t9\n1.00\t4\n3.00\t5\n5.00\t3\n4.00\t1\n6.00\t2\n": [{"row1": 1, "row2": 3}, {"row1": 4, "row2": 6}],
        }.items():
            with self.subTest(text):
                result = self.read(text, "--timeline")
                self.assertEqual([it.metric("Busy%").value for it in result.tables()], expected)
                self.assertIn("no column tells the CPUs", result.stderr)

    def test_two_starts_with_summaries_alone(self):
        self.assertEqual(self.timeline(self.report("turbostat/two-summaries.txt", "--timeline"), "PkgWatt"), [2, 4, 60, 64])
        self.assertEqual(self.timeline(self.report("turbostat/two-summaries.txt"), "PkgWatt"), [3, 62])

    def test_rows_with_a_remark_or_after_ctrl_c(self):
        self.assertEqual(self.timeline(self.report("turbostat/marked-rows.txt", "--timeline"), "PkgWatt"), [2, 60, 40, 2])
        for text in ("CPU\tBusy%\n^C-\t2.00\t<-- here\n0\t2.00 too low\n", "CPU  Busy%\n  -   2.00 <-- here\n  0   2.00 too low\n"):
            self.assertEqual(self.read(text).table().metric("Busy%").value, {"0": 2})

    def test_headings_in_another_letter_case_are_of_the_same_run(self):
        table = "CPU\tBusy%\tIRQ\n-\t2.00\t5\n0\t2.00\t5\n"
        self.assertEqual(self.read(table + table.lower()).table().metric("IRQ")["total"], 10)

    def test_text_before_a_heading(self):
        metrics = totals(self.report("turbostat/stray-text.txt").table(), "metrics")
        self.assertEqual((metrics["IRQ"], metrics["Busy%"]), (300, 30))
        table = "CPU\tBusy%\tIRQ\n-\t2.00\t5\n0\t2.00\t5\n"
        self.assertEqual(self.read(f"{table}working...{table}^C{table}").table().metric("IRQ")["total"], 15)
        text = f"{table}working...{table}".replace("\t", ";")
        self.assertEqual(self.read(text).table().metric("IRQ")["total"], 10)

    def test_the_time_between_two_starts_weighs_nothing(self):
        rows = ((1000, 10), (1001, 10), (5000, 70), (5001, 10))
        result = self.read("".join(f"Time_Of_Day_Seconds\tCPU\tBusy%\n{end}.0\t0\t{busy}.00\n" for end, busy in rows))
        self.assertEqual(result.table().metric("Busy%").value, {"0": 25})
        self.assertIn("line 6: 3999 s have passed", result.stderr)

    def test_digits_that_may_be_grouped_are_refused(self):
        self.assert_refused(self.read("Busy%\tBzy_MHz\n1.00\t4.000\n"), 2, "line 2", "ambiguous")

    def test_titles_without_a_tab_between(self):
        metrics = totals(self.report("turbostat/joined-titles.txt").table(), "metrics")
        self.assertEqual((metrics["GFXWatt"], metrics["RAMWatt"]), (0.5, 2))
        table = self.read("Busy%\tCPUGFX%Pkg%pc2\n1.00\t2.00\t3.00\n").table()
        self.assertEqual(totals(table, "metrics"), {"Busy%": 1, "CPUGFX%": 2, "Pkg%pc2": 3})

    def test_ratios_are_those_of_the_whole(self):
        """The clock while busy is the cycles over the busy time, and IPC the instructions over the cycles."""
        text = "Avg_MHz\tBusy%\tBzy_MHz\tIPC\n100\t10.00\t1000\t1.00\n3600\t90.00\t4000\t2.00\n"
        expected = {"Avg_MHz": 1850, "Busy%": 50, "Bzy_MHz": 3700, "IPC": (100 + 2 * 3600) / 3700}
        self.assert_close(totals(self.read(text).table(), "metrics"), expected)
        self.assertLess(self.read("Bzy_MHz\n1000\n4000\n").table().metric("Bzy_MHz")["coverage"][0], 1)

    def test_what_is_left_out_gets_a_note(self):
        table = "CPU\tBusy%\tIRQ\n-\t2.00\t5\n0\t2.00\t5\n"
        for text, line in (
            ("1\t3.00\t7\n" + table, 1),
            (table + "done1\t3.00\t7\n", 4),
            ("CPU\tBusy%\tMSR\n-\t2.00\t0x10\n0\t2.00\t0x10\n", 2),
        ):
            with self.subTest(text):
                result = self.read(text)
                self.assertEqual(result.table().metric("Busy%").value, {"0": 2})
                self.assertRegex(result.stderr, f"line {line}: .*left out")
