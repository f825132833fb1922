"""Other tools' output. The files in tests/data are made up, with values that are easy to check."""

import shutil
import subprocess
import unittest

from support.host import TOP, HostCase

DATA = TOP / "tests/data"
HEADER = " Performance counter stats for './app':\n\n"
FOOTER = "\n       2.000000000 seconds time elapsed\n"


def totals(table, kind="events"):
    return {row["name"]: row["total"] for row in table[kind]}


class ImportCase(HostCase):
    def report(self, path, *options):
        return self.percore("report", "--format", "json", *options, DATA / path)

    def read(self, text, *options):
        return self.report(self.write("input", text), *options)


class PerfStat(ImportCase):
    def test_a_stamp_before_each_line_is_not_taken_for_a_count(self):
        lines = (HEADER + "   0.97 msec task-clock\n   102      page-faults\n" + FOOTER).splitlines()
        for stamp in ("2024-05-01T10:00:00.123Z", "10:00:01", "0:", "1714557600.123"):
            with self.subTest(stamp):
                text = "".join(f"{stamp} {line}\n" for line in lines)
                self.assert_refused(self.read(text), 2, "line 1", "before each line")

    def test_a_stamped_box_is_not_taken_for_csv(self):
        text = "1700000000 | INSTR_RETIRED_ANY | FIXC0 | 7567 | 1973 |\n"
        self.assert_refused(self.read(text), 2, "none of the formats")

    def test_two_numbers_are_no_count(self):
        for value in ("12   0.97", "12\t970"):
            with self.subTest(value):
                text = f"{HEADER}{value} msec task-clock\n{FOOTER}"
                self.assert_refused(self.read(text), 2, "line 3", "not a number")

    def test_switches_in_user_mode_are_no_measured_zero(self):
        lines = "0 context-switches:u\n0 migrations:u\n0 page-faults:u\n"
        table = self.read(HEADER + lines + FOOTER).table()
        self.assert_absent(table.event("context-switches:u"), "denied")
        self.assert_absent(table.event("migrations:u"), "denied")
        self.assertEqual(table.event("page-faults:u")["total"], 0)
        self.assertEqual(totals(self.read(HEADER + "0 cs\n" + FOOTER).table()), {"cs": 0})

    def test_a_report_between_program_output(self):
        table = self.report("perf_stat/repeated.txt").table()
        self.assertEqual(
            [table[key] for key in ("label", "command", "runs", "seconds", "scope", "mode")],
            ["./sort big", ["./sort", "big"], 5, 4, "task", "all"],
        )
        self.assertEqual([table[key] for key in ("host", "start", "cpus")], [None, None, [None]])
        self.assertEqual(
            totals(table),
            {
                "task-clock": 2000,
                "context-switches": 1234,
                "cpu-migrations": 0,
                "cycles": 6e9,
                "instructions": 9e9,
                "branches": 1e9,
                "branch-misses": 25e6,
                "ref-cycles": None,
                "cache-misses": None,
            },
        )
        self.assert_absent(table.event("ref-cycles"), "unsupported")
        self.assert_absent(table.event("cache-misses"), "not-counted")
        self.assertAlmostEqual(table.event("instructions")["spread"], 0.02)
        self.assertAlmostEqual(table.event("instructions").coverage["all"], 0.6)
        self.assertEqual(table.event("cpu-migrations")["spread"], 0)
        self.assertIsNone(table.metric("IPC")["spread"])
        expected = {"IPC": 1.5, "Branch misses [%]": 2.5, "Busy [%]": 50, "Clock [MHz]": 3000}
        for name, value in expected.items():
            self.assertAlmostEqual(table.metric(name)["total"], value, msg=name)

    def test_each_kind_of_core_has_its_own_ratios(self):
        table = self.report("perf_stat/hybrid.txt").table()
        self.assertEqual(table["mode"], "user")
        self.assertEqual(table.metric("IPC").value, {"P": 3, "E": 1})
        self.assertIsNone(table.metric("IPC")["total"])
        self.assertEqual(totals(table)["task-clock:u"], 500.25)
        self.assertEqual(totals(table)["page-faults:u"], 1500)
        self.assertEqual(totals(table, "metrics")["System time [s]"], 0.1)

    def test_intervals_of_cores_fold_into_sockets(self):
        first, second = self.report("perf_stat/cores.txt", "--timeline").tables()
        self.assertEqual(
            first.metric("IPC").value,
            {"socket0-core0": 2, "socket0-core4": 1, "socket1-core0": 0.5},
        )
        self.assertEqual((second["time"], second["seconds"]), (1.5, 1))
        self.assertEqual(second.event("cycles").absent["socket1-core0"], "not-counted")
        whole = self.report("perf_stat/cores.txt", "--by", "socket").table()
        self.assertEqual(whole.event("cycles").value, {"socket0": 8e6, "socket1": 1e5})
        self.assertEqual(whole.metric("IPC").value, {"socket0": 2, "socket1": 0.5})

    def test_what_a_file_cannot_show_is_refused(self):
        self.assert_refused(self.report("perf_stat/cores.txt", "--by", "node"), 2, "node")
        self.assert_refused(self.report("perf_stat/runs.csv", "--to", "1"), 2, "times")
        table = self.report("perf_stat/runs.csv", "--metric", "rate=cycles/time").tables()[0]
        self.assert_absent(table.metric("rate"), "undefined")

    def test_runs_of_csv_that_follow_each_other(self):
        first, second = self.report("perf_stat/runs.csv").tables()
        self.assertEqual([first[key] for key in ("seconds", "scope")], [None, None])
        self.assertEqual(totals(first)["cpu/event=0xa3,umask=0x4,cmask=4/"], 77)
        self.assertEqual(first.metric("IPC").coverage["all"], 0.5)
        self.assertEqual([totals(it)["task-clock"] for it in (first, second)], [10.5, 11.5])

    def test_json_of_cpus(self):
        table = self.report("perf_stat/cpus.json").table()
        self.assertEqual(table.event("cycles").value, {"2": 900, "7": 500})
        self.assertAlmostEqual(table.event("cycles").coverage["2"], 0.5)
        self.assertEqual(table.metric("Power [W]")["total"], 10)

    def test_forms_of_a_line(self):
        for text, expected in {
            "1234,50,msec,task-clock,1,25%,1234500,100,00,0,9,CPUs": {"task-clock": 1234.5},
            "1234,50;msec;task-clock;1234500;100,00;;": {"task-clock": 1234.5},
            '"12"\t""\t"cs"\t"100"\t"100.00"': {"cs": 12},
            "5\t\tcs\n\t\t\t\t0.2\tper insn\n6\t\tr1": {"cs": 5, "r1": 6},
            '5,,cs\n"","","","","0.2","per insn"\n6,,r1': {"cs": 5, "r1": 6},
            "5;;cpu/event=1;umask=2/;9;100.00\n6;;cs;9;100.00": {"cpu/event=1,umask=2/": 5, "cs": 6},
            "5,cycles\n6,r1a2": {"cycles": 5, "r1a2": 6},
            "5,,cycles\n6,,r1\n7,,cycles\n8,,r2": {"cycles": 5, "r1": 6, "cycles#2": 7, "r2": 8},
            "   1,234,567      cycles\n  12  my/event/": {"cycles": 1234567, "my/event/": 12},
            '{"counter-value" : "2,500000", "event" : "e", "pcnt-running" : 100,00}': {"e": 2.5},
            HEADER + "12,34,56,789 cycles" + FOOTER: {"cycles": 123456789},
            HEADER + "1'234'567 cycles" + FOOTER: {"cycles": 1234567},
            HEADER + "1\u202f234\u202f567 cycles" + FOOTER: {"cycles": 1234567},
            HEADER + "1\u00a0234 cycles # \x1b[31m1,0\x1b[m GHz" + FOOTER: {"cycles": 1234},
            HEADER + "  Web Content-71  5  cs\n  7z-8  6  cs" + FOOTER: {"cs": 11},
            "a-1,9,ns,duration_time\nb-2,9,ns,duration_time": {"duration_time": 9},
            HEADER + "     5      cycles\n\n100 items sorted\n": {"cycles": 5},
        }.items():
            with self.subTest(text):
                self.assertEqual(totals(self.read(text + "\n").table()), expected)

    def test_any_separator(self):
        lines = [
            ["2.50", "msec", "task-clock", "1.50%", "2500000", "100.00", "0.900", "CPUs utilized"],
            ["800", "", "instructions:u", "2.00%", "1250000", "50.00", "2.00", "insn per cycle"],
            ["", "", "", "", "0.25", "stalled cycles per insn"],
            ["", "", "", "", "12.5", "%  tma_retiring"],
            ["<not counted>", "", "cycles:u", "0.00%", "0", "0.00", "", ""],
            ["3", "", "sched:sched_switch", "0.00%", "2500000", "100.00", "", ""],
            ["1.25", "MiB", "data_read [uncore_imc_0]", "0.00%", "2500000", "100.00", "", ""],
        ]
        events = {"task-clock": 2.5, "instructions:u": 800, "cycles:u": None}
        events |= {"sched:sched_switch": 3, "data_read [uncore_imc_0]": 1.25}
        for separator in (",", ";", "\t", "|", ":", " ", "'", "#", "::", ", "):
            for prefix in ([], ["     1.000000000"], ["     1.000000000", "S0-D0-C1", "2"]):
                with self.subTest(separator=separator, prefix=prefix):
                    result = self.read("".join(separator.join(prefix + it) + "\n" for it in lines))
                    table = result.table()
                    self.assertEqual((totals(table), result.stderr), (events, ""))
                    self.assertEqual(totals(table, "metrics")["tma_retiring [%]"], 12.5)
                    self.assertEqual(table.event("instructions:u")["coverage"], [0.5])

    def test_names_of_columns_and_cgroups(self):
        for text, columns, label in (
            ("kworker/0:1-7:5::cs:9:100.00::", ["kworker/0:1-7"], ""),
            ("Web Content-71 5  cs 9 100.00  ", ["Web Content-71"], ""),
            ("a,b-3,5,,cs,9,100.00,,", ["a,b-3"], ""),
            ("S36-D-1-C2,1,5,,cs,9,100.00,,", ["socket36-core2"], ""),
            ("S0-D0-L3-ID4,8,5,,cs,9,100.00,,", ["S0-D0-L3-ID4"], ""),
            ("S0-D0-C2,5,,cpu/event=1,percore=1/,9,100.00,,", ["socket0-core2"], ""),
            (HEADER + "S0-D0-C2     5      cpu/event=1,percore=1/" + FOOTER, ["socket0-core2"], "./app"),
            ("5,,cs,4fa9,9000,100.00,,", ["all"], "4fa9"),
            ("5,,cs,1000,9000,100.00,,", ["all"], "1000"),
            ("5,,cs,9000,100,1.53,insn per cycle", ["all"], ""),
            ("5,,cs,1000,1.50%,9,100.00,,", ["all"], "1000"),
        ):
            with self.subTest(text):
                table = self.read(text + "\n").table()
                self.assertEqual((table["columns"], table["label"]), (columns, label))
                self.assertEqual([(it["total"], it["coverage"]) for it in table["events"]], [(5, [1])])

    def test_events_keep_their_pmu(self):
        lines = ("4      cycles [cpu]", "8      instructions [cpu]", "1.50 MiB  rd [imc_0]", "2.50 MiB  rd [imc_1]")
        table = self.read(HEADER + "\n".join(lines) + FOOTER).table()
        self.assertEqual(list(totals(table).items())[2:], [("rd [imc_0]", 1.5), ("rd [imc_1]", 2.5)])
        self.assertEqual(table.metric("IPC")["total"], 2)

    def test_a_group_of_metrics_lends_its_coverage_to_no_event(self):
        first, second = self.report("perf_stat/topdown.txt", "--timeline").tables()
        for table, backend, coverages in ((first, 30, [1, 1, 1, 0.5]), (second, 10, [1, 0.25, 1, 0.4])):
            rows = [*table["events"], table.metric("tma_backend_bound [%]")]
            self.assertEqual([round(row["coverage"][0], 6) for row in rows], coverages)
            self.assertEqual(
                totals(table, "metrics"),
                {"tma_backend_bound [%]": backend, "tma_retiring [%]": 100 - backend, "IPC": 2},
            )

    def test_named_metrics_are_given(self):
        count = '"counter-value" : "6.000000", "unit" : "", "event" : "%s", "pcnt-running" : 100.00'
        ratio = '"metric-value" : "%s", "metric-unit" : "%s"}\n'
        for text, expected in {
            HEADER + "6  a  #  0.50 CPI\n   #  1.5 MB/s  dram_bw\n6  b  #  nan %  x_y" + FOOTER: {
                "CPI": 0.5,
                "dram_bw [MB/s]": 1.5,
            },
            "6,,a,9,100.00,,\n,9,50.00,,,,TopdownL1\n,,,,20.5,%  retiring\n,,,,,\n6,,b,9,100.00,,\n": {
                "retiring [%]": 20.5
            },
            "6;;a;9;100,00;0;CPI\n6;;b;9;100,00;3;GHz\n": {},  # perf has cut 0,50 short
            f"{{{count % 'a'}, {ratio % (3, 'GHz')}{ratio % (0.5, 'CPI')}"
            '{"pcnt-running" : 50.00, "metricgroup" : "TopdownL1"}\n'
            f"{{{ratio % (20.5, '%  retiring')}{{{count % 'b'}}}\n": {"CPI": 0.5, "retiring [%]": 20.5},
        }.items():
            with self.subTest(text):
                table = self.read(text).table()
                self.assertEqual((totals(table), totals(table, "metrics")), ({"a": 6, "b": 6}, expected))
                self.assertEqual([it["coverage"] for it in table["events"]], [[1], [1]])

    def test_each_kind_of_core_has_its_own_named_metrics(self):
        lines = [f"5   {pmu}/cycles/" for pmu in ("cpu_atom", "cpu_core")]
        lines += [f"TopdownL1 (cpu_{pmu})   #  {n}.0 %  tma_retiring" for pmu, n in (("core", 40), ("atom", 20))]
        row = self.read(HEADER + "\n".join(lines) + FOOTER).table().metric("tma_retiring [%]")
        self.assertEqual((row.value, row["total"]), ({"P": 40, "E": 20}, None))

    def test_a_report_of_only_the_time(self):
        table = self.read(HEADER + FOOTER + "\n 1.500000000 seconds user\n").table()
        self.assertEqual((table["seconds"], totals(table)), (2, {"duration_time": 2e9}))
        self.assertEqual(totals(table, "metrics"), {"User time [s]": 1.5})
        text = HEADER.replace(":", " (3 runs):") + "  0,250 +- 0,025 seconds time elapsed  ( +- 10,00% )\n"
        table = self.read(text).table()
        self.assertEqual((table["runs"], table["seconds"], table["events"][0]["spread"]), (3, 0.25, 0.1))

    def test_metric_only_is_refused_by_name(self):
        for text, line in {
            HEADER + "   IPC   CPI\n  2.00  0.50\n" + FOOTER: 3,
            "#           time   IPC   CPI\n     1.000000000  2.00  0.50\n": 1,
            "time,GHz,insn per cycle,\n     1.000000000,3.200,2.00,\n": 1,
            '\n{"GHz" : "3.200", "insn per cycle" : "2.00"}\n': 2,
        }.items():
            with self.subTest(text):
                self.assert_refused(self.read(text), 2, f"line {line}:", "--metric-only")
                result = self.read(text + HEADER + "5 cs" + FOOTER)
                self.assertEqual(totals(result.table()), {"cs": 5})
                self.assertRegex(result.stderr, f"line {line}: .*--metric-only")

    def test_a_count_that_cannot_be_read_gets_a_note(self):
        for text, line in {
            HEADER + "a-1  5  cs\na b c d e f-2  6  cs" + FOOTER: 4,
            "a-1,5,,cs,9,100.00,,\n1,2-2,6,,cs,9,100.00,,\n": 2,
            " 1.000000000  a-1  5  cs\n 1.000000000  a b c d e f-2  6  cs\n": 2,
        }.items():
            with self.subTest(text):
                result = self.read(text)
                self.assertEqual(totals(result.table()), {"cs": 5})
                self.assertRegex(result.stderr, f"line {line}: .*cannot be read")

    def test_only_a_true_summary_is_passed_over(self):
        intervals = "".join(f"{n}.000000000,0.05,msec,task-clock\n{n}.000000000,500,,cs\n" for n in (1, 2))
        for clock, switches, runs in (("0.11", 1000, 1), ("0.10", 1001, 2)):
            text = f"{intervals}{clock},msec,task-clock\n{switches},,cs\n"
            self.assertEqual(len(self.read(text).tables()), runs)
        self.assertEqual(len(self.read(intervals + HEADER + FOOTER).tables()), 2)

    def test_each_cgroup_is_a_run(self):
        tables = self.read("5,,cycles,/a,9,100.00\n7,,cycles,/b,9,100.00\n").tables()
        self.assertEqual(
            [(it["label"], it["scope"], totals(it)) for it in tables],
            [("/a", "cgroup", {"cycles": 5}), ("/b", "cgroup", {"cycles": 7})],
        )

    def test_ratios_never_mix_modes(self):
        text = "8,,cycles:u\n4,,instructions:u\n2,,cycles:k\n100,,instructions\n"
        table = self.read(text).table()
        self.assertEqual((table["mode"], totals(table, "metrics")), (None, {"IPC:u": 0.5}))
        self.assertEqual(self.read("8,,cycles\n4,,instructions:G\n").table()["metrics"], [])

    def test_labels(self):
        text = "".join(f"size={n}\n{HEADER}{n} cycles{FOOTER}" for n in (1, 2))
        tables = self.read(text, "--label", "size=([0-9]+)").tables()
        self.assertEqual([it["label"] for it in tables], ["1", "2"])
        self.assert_refused(self.read(text, "--label", "("), 2, "--label")

    def test_nothing_is_misread_in_silence(self):
        for text, words in {
            HEADER + "1,234 cycles\n": ["line 3", "1,234", "ambiguous"],
            HEADER + "1.234 cycles" + FOOTER: ["line 3", "ambiguous"],
            HEADER + "5 cs\n12,34 5x cycles" + FOOTER: ["line 4", "not a number"],
            HEADER + "CPU0 5 cs\n6 cs" + FOOTER: ["line 4", "column"],
            HEADER + "CPU99999 5 cs" + FOOTER: ["line 3", "8191"],
            '{"counter-value" : "1", "event" : "a"}\n{"counter-value" : "2\n': ["line 2", "JSON"],
            "5,,cs,9,100.00\nn/a,,cycles,9,100.00\n": ["line 2", "n/a"],
            "5,,cs,9,100.00\n,,cycles,9,100.00\n": ["line 2", "not a number"],
            "0.5,100,iterations_done\n": ["none of the formats"],
            "\nname,age\n3,,apples\n": ["none of the formats", "line 2", "name,age"],
        }.items():
            with self.subTest(text):
                self.assert_refused(self.read(text), 2, *words)

    @unittest.skipUnless(shutil.which("perf"), "needs perf")
    def test_what_this_machine_s_perf_prints(self):
        """The same command in each form has the same page faults, within a few."""
        faults = []
        for form in ([], ["-x,"], ["-x;"], ["-x:"], ["-x", " "], ["-j"], ["-I100", "--summary"]):
            command = ["perf", "stat", *form, "-e", "page-faults,task-clock", "sleep", "0.01"]
            run = subprocess.run(command, capture_output=True, text=True, check=False)
            if run.returncode == 0:
                faults.append(self.read(run.stderr).table()["events"][0]["total"])
        if not faults:
            self.skipTest("perf cannot count here")
        self.assertLess(max(faults), 1.5 * min(faults), faults)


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

    def test_rows_without_ids(self):
        for text, expected in {
            "Busy%\tPkgWatt\n1.00\t5.00\n3.00\t7.00\n": [1, 3],
            "Busy%\tPkgWatt\n2.00\t5.00\n1.00\t5.00\n3.00\n": [2],
            "Busy%\n2.00\n1.00\n3.00\nBusy%\n5.00\n4.00\n6.00\n": [2, 5],
        }.items():
            with self.subTest(text):
                result = self.read(text, "--timeline")
                self.assertEqual([it.metric("Busy%").value["all"] for it in result.tables()], expected)
                self.assertIn("no column tells the CPUs", result.stderr)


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
