"""perf stat's counts, in text, CSV and JSON."""

import json
import shutil
import subprocess
import unittest

from support.imports import DATA, FOOTER, HEADER, ImportCase, totals


class PerfStat(ImportCase):
    def test_a_counter_that_wrapped_leaves_the_digits_of_the_others(self):
        counts = [17, 99999, 2**64 - 4096]
        text = "".join(f"CPU{cpu},{count},,cs,9,100.00,,\n" for cpu, count in enumerate(counts))
        self.assertEqual(self.read(text).table().event("cs")["values"], counts)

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

    def test_a_number_in_two_pieces_is_refused(self):
        for value in ("2 ,000.00", "2, 000.00", "2000 .00"):
            self.assert_refused(self.read(f"{HEADER} {value} msec cpu-clock\n{FOOTER}"), 2, "line 3", value)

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
                "x_y [%]": None,
            },
            "6,,a,9,100.00,,\n,9,50.00,,,,TopdownL1\n,,,,20.5,%  retiring\n,,,,,\n6,,b,9,100.00,,\n": {
                "retiring [%]": 20.5
            },
            "6;;a;9;100,00;0;CPI\n6;;b;9;100,00;3;GHz\n": {"CPI": None},  # perf has cut 0,50 short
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


class NamedMetrics(ImportCase):
    def test_each_has_the_coverage_that_follows_it(self):
        table = self.report("perf_stat/metric-coverage.txt").table()
        expected = {"cycles_frequency [GHz]": 0.0004, "tma_backend_bound [%]": 0.6, "tma_frontend_bound [%]": 0.4}
        expected |= {"tma_bad_speculation [%]": 0.2, "tma_retiring [%]": 0.2}
        self.assert_close({it["name"]: it["coverage"][0] for it in table["metrics"]}, expected)

    def test_rates_are_absent_like_their_events(self):
        table = self.report("perf_stat/false-zero-rates.txt").table()
        self.assert_absent(table.metric("cs_per_second [cs/sec]"), "denied")
        self.assert_absent(table.metric("migrations_per_second [migrations/sec]"), "denied")
        self.assert_absent(table.metric("branch_frequency [M/sec]"), "not-counted")
        self.assertEqual(table.metric("page_faults_per_second [faults/sec]")["total"], 500)

    def test_so_they_are_in_the_other_forms(self):
        line = '{"counter-value" : "%s", "event" : "%s", "pcnt-running" : %s, "metric-value" : %s, "metric-unit" : "%s"}\n'
        for value, event, share, ratio, reason in (
            ("0", "cs:u", "100.00", "0.0", "denied"),
            ("<not counted>", "branches", "0.00", "0.0", "not-counted"),
            ("<not counted>", "branches", "0.00", "-nan", "not-counted"),
            ("<not supported>", "branches", "100.00", "0.0", "unsupported"),
            ("5", "branches", "100.00", "nan", "undefined"),
        ):
            for text in (
                f"{value},,{event},9,{share},{ratio},M/sec  a_rate\n",
                f"1.000000000,CPU3,{value},,{event},9,{share},{ratio},M/sec  a_rate\n",
                line % (value, event, share, ratio, "M/sec  a_rate"),
            ):
                with self.subTest(text):
                    self.assert_absent(self.read(text).table().metric("a_rate [M/sec]"), reason)

    def test_a_group_may_come_before_any_count_or_after_other_text(self):
        group = "      TopdownL1      #  45.0 %  tma_backend_bound\n     #  15.0 %  tma_retiring\n"
        for lines in (group + "5 cs", "5 cs\nhello\n" + group):
            metrics = totals(self.read(HEADER + lines + FOOTER).table(), "metrics")
            self.assertEqual((metrics["tma_backend_bound [%]"], metrics["tma_retiring [%]"]), (45, 15))

    def test_the_top_down_shares_of_older_versions(self):
        lines = "400  topdown-retiring  #  40.0% Retiring\n600  topdown-be-bound  #  60.0% backend bound"
        self.assertEqual(
            totals(self.read(HEADER + lines + FOOTER).table(), "metrics"), {"retiring [%]": 40, "backend bound [%]": 60}
        )

    def test_a_mean_over_intervals_is_an_estimate(self):
        self.assertLess(self.report("perf_stat/metric-only.txt").table().metric("tma_retiring [%]")["coverage"][0], 1)
        for table in self.report("perf_stat/metric-only.txt", "--timeline").tables():
            self.assertEqual(table.metric("tma_retiring [%]")["coverage"], [1])


class CoreTypes(ImportCase):
    def test_a_cpu_that_did_not_count_keeps_its_type(self):
        table = self.report("perf_stat/hybrid-per-cpu.txt", "--by", "type").table()
        self.assertEqual(table.event("context-switches").value, {"P": 30, "E": 700})

    def test_a_cpu_whose_type_nothing_tells_is_under_neither(self):
        lines = [(0, 5, "core"), (1, "<not counted>", "core"), (2, "<not counted>", "core")]
        lines += [(0, "<not counted>", "atom"), (1, 7, "atom"), (2, "<not counted>", "atom")]
        text = "".join(f"CPU{cpu},{value},,cpu_{pmu}/cycles/,9,100.00\n" for cpu, value, pmu in lines)
        text += "".join(f"CPU{cpu},{10**cpu},,cs,9,100.00\n" for cpu in range(4))
        table = self.read(text, "--by", "type").table()
        self.assertEqual(table.event("cs").value, {"P": 1, "E": 10, "unknown": 1100})

    def test_events_without_a_pmu_come_in_the_order_of_the_named_ones(self):
        table = self.report("perf_stat/hybrid-unnamed.txt").table()
        first, last = table.metric("L1D load misses [%]"), table.metric("LLC load misses [%]")
        self.assertEqual((first.value["P"], first.absent["E"]), (2, "unsupported"))
        self.assertEqual((last.value, last["total"]), ({"P": 40, "E": 10}, 34))

    def test_a_socket_has_a_ratio_only_of_all_its_types(self):
        counts = [(5, "cpu_core/cycles/"), (5, "cpu_atom/cycles/"), (30, "LLC-loads"), (10, "LLC-loads")]
        counts += [(9, "LLC-load-misses"), (1, "LLC-load-misses"), (80, "L1-dcache-loads"), (20, "L1-dcache-loads")]
        counts += [(8, "L1-dcache-load-misses"), ("<not supported>", "L1-dcache-load-misses")]
        text = "".join(f"{n}.000000000,S0,4,{value},,{event},9,100.00\n" for n in (1, 2) for value, event in counts)
        self.assertEqual(totals(self.read(text).table(), "metrics"), {"L1D load misses [%]": None, "LLC load misses [%]": 25})

    def test_pairs_in_no_known_order_give_no_ratio(self):
        result = self.read(HEADER + "10 LLC-loads\n30 LLC-loads\n1 LLC-load-misses\n9 LLC-load-misses" + FOOTER)
        self.assertEqual((list(totals(result.table()).values()), result.table()["metrics"]), ([10, 30, 1, 9], []))
        self.assertRegex(result.stderr, "line 3: LLC-loads .* types of core")

    def test_three_types(self):
        row = self.report("perf_stat/hybrid-three-types.txt").table().metric("IPC")
        self.assertEqual((row.value, row["total"]), ({"P": 2, "E": 0.5, "E2": 0.25}, 1.35))

    def test_the_types_of_arm(self):
        counts = {"a53/cycles": 10, "a72/cycles": 10, "a53/instructions": 5, "a72/instructions": 20}
        text = "".join(f"{value},,armv8_cortex_{event}/,9,100.00\n" for event, value in counts.items())
        self.assertEqual(self.read(text).table().metric("IPC").value, {"armv8_cortex_a53": 0.5, "armv8_cortex_a72": 2})

    def test_metrics_of_a_type_that_did_not_count(self):
        table = self.report("perf_stat/hybrid-not-counted.txt").table()
        for name, value in {"cycles_frequency [GHz]": 2, "branch_miss_rate [%]": 1.5}.items():
            self.assertEqual((table.metric(name).absent["P"], table.metric(name).value["E"]), ("not-counted", value))


def switches(*ends, clock=None):
    """Intervals of -x with 4000 context switches each."""
    line = "{0:.9f},4000,,cs,9,100.00\n" + ("{0:.9f},{1:.2f},msec,cpu-clock,9,100.00\n" if clock else "")
    return "".join(line.format(end, clock and clock[index]) for index, end in enumerate(ends))


class Intervals(ImportCase):
    def lengths(self, text):
        return [it["seconds"] for it in self.read(text, "--timeline").tables()]

    def test_the_end_of_a_log(self):
        result = self.report("perf_stat/interval-cut.txt")
        self.assertEqual(result.table().metric("Context switches [/s]")["total"], 4000)
        self.assertIn("line 1: this is the end of a longer log", result.stderr)
        tables = self.report("perf_stat/interval-cut.txt", "--timeline").tables()
        self.assertEqual([(it["time"], it["seconds"]) for it in tables], [(601, 1), (602, 1)])
        self.assertEqual(self.report("perf_stat/interval-cut.txt", "--from", "601").table().event("context-switches")["total"], 5000)

    def test_when_the_first_interval_began(self):
        for text, expected in (
            (switches(2, 3, 4), [1, 1, 1]),
            (switches(7.25, 7.5, 7.75), [0.25, 0.25, 0.25]),
            (switches(31, 32), [1, 1]),
            (switches(5, 6, clock=(2000, 2000)), [1, 1]),
            (switches(5, 6, clock=(10000, 2000)), [5, 1]),
            (switches(1, 1.25), [1, 0.25]),
            (switches(601), [None]),
            ("# started on Monday\n\n" + switches(601), [601]),
        ):
            with self.subTest(text):
                self.assertEqual(self.lengths(text), expected)

    def test_intervals_that_were_cut_out(self):
        result = self.read(switches(1, 2, 601, 602, clock=[2000] * 4))
        self.assertEqual(result.table().metric("Context switches [/s]")["total"], 4000)
        self.assertIn("line 5: intervals are missing", result.stderr)
        self.assertIn("line 3: this interval is taken to last 599 s", self.read(switches(1, 2, 601)).stderr)

    def test_a_cut_within_an_interval_skews_no_ratio(self):
        lines = [f"{n}.000000000,{it},9,100.00\n" for n in range(1, 11) for it in ("100,,cycles", "200,,instructions")]
        for kept in (lines[1:], lines[:-1]):
            result = self.read("".join(kept))
            self.assertEqual(result.table().metric("IPC")["total"], 2)
            self.assertAlmostEqual(result.table().metric("IPC")["coverage"][0], 0.9)
            self.assertIn("lacks 1 of its lines", result.stderr)

    def test_a_thread_has_no_line_while_it_sleeps(self):
        lines = [(1, "a-1"), (1, "b-2"), (2, "a-1"), (3, "a-1"), (4, "a-1")]
        text = "".join(f"{n}.000000000,{thread},100,,cs,9,100.00\n" for n, thread in lines)
        self.assertEqual(self.read(text).table().metric("Context switches [/s]").value, {"a-1": 100, "b-2": 25})

    def test_the_interval_after_ctrl_c(self):
        self.assertEqual(self.lengths("  1.000000000  5  cs\n^C  1.500000000  2  cs\n"), [1, 0.5])


class Repeats(ImportCase):
    def repeated(self, lines, runs=4):
        footer = "\n 1.00000 +- 0.00100 seconds time elapsed  ( +-  0.10% )\n"
        return self.read(HEADER.replace(":", f" ({runs} runs):") + lines + footer)

    def test_sums_are_no_noise(self):
        path = DATA / "perf_stat/repeat-sums.log"
        result = self.percore("compare", "--format", "json", "--fail-if", "instructions>+10%", path)
        row = next(it for it in json.loads(result.expect(1).stdout)["rows"] if it["name"] == "instructions")
        self.assertEqual((row["base"], row["value"], row["verdict"]), (10e9, 18e9, "unknown"))

    def test_sums_where_the_number_of_runs_is_not_told(self):
        """Five equal runs give sqrt(6 / 12) / 5."""
        table = self.read("500,,cycles,14.14%,9,100.00\n1000,,instructions,14.14%,9,100.00\n").table()
        self.assertEqual((table["runs"], totals(table)), (5, {"cycles": 100, "instructions": 200}))

    def test_sums_of_single_cpus(self):
        table = self.repeated("CPU0  4000.00 msec cpu-clock\nCPU0  80  cs").table()
        self.assertEqual(totals(table), {"cpu-clock": 1000, "cs": 20})

    def test_spreads_near_those_of_sums_are_not_trusted(self):
        result = self.repeated("800  cycles  ( +- 15.20% )\n80  cs  ( +- 17.00% )")
        self.assertEqual([(it["total"], it["spread"]) for it in result.table()["events"]], [(800, None), (80, None)])
        self.assertIn("sums of its runs", result.stderr)

    def test_the_counts_of_the_last_run_are_estimates(self):
        """The rate is over the mean CPU time, which is 1000 ms."""
        for clock, rate, spread, coverage in (("1000.00", "5.000", 0.02, 1), ("1100.00", "5.000", 0.04, 0.25)):
            lines = f"{clock} msec task-clock  ( +- 3.00% )\n5000  page-faults  #  {rate} K/sec  ( +- 2.00% )"
            row = self.repeated(lines).table().event("page-faults")
            self.assertEqual((row["total"], row["spread"], round(row["coverage"][0], 6)), (5000, spread, coverage))


class MetricOnly(ImportCase):
    TOP_DOWN = {"retiring [%]": [40, 15], "bad speculation [%]": [10, 5], "frontend bound [%]": [20, 35]}

    def cells(self, table):
        return {it["name"]: it["values"] for it in table["metrics"]}

    def test_cores_in_text(self):
        table = self.report("perf_stat/topdown-per-core.txt").table()
        self.assertEqual(table["columns"], ["socket0-core0", "socket0-core1"])
        self.assertEqual(self.cells(table), {**self.TOP_DOWN, "backend bound [%]": [30, 45]})

    def test_cores_in_csv(self):
        table = self.report("perf_stat/topdown.csv").table()
        self.assertEqual(self.cells(table), {**self.TOP_DOWN, "backend bound [%]": [30, None]})

    def test_intervals(self):
        tables = [totals(it, "metrics") for it in self.report("perf_stat/metric-only.txt", "--timeline").tables()]
        self.assertEqual([(it["tma_retiring [%]"], it["tma_backend_bound [%]"]) for it in tables], [(40, 30), (20, 50)])

    def test_forms(self):
        def padded(*words):
            return "".join(f"{word:>20} " for word in words) + "\n"

        misses = "branch-misses of all branches"
        usual = {"GHz": [3.2], "insn per cycle": [2], f"{misses} [%]": [1.5]}
        for text, expected in (
            (HEADER + padded("GHz", "insn per cycle", misses) + padded("3.200", "2.00", "1.50%") + FOOTER, usual),
            (HEADER + padded("GHz", "insn per cycle", misses) + padded("3,200", "2,00", "1,50%") + FOOTER, usual),
            (f" time,socket,cpusGHz,insn per cycle,{misses},\n  1.000000000,S0,8,3.200,2.00,1.50,\n", usual),
            ("cpu\tGHz\tinsn per cycle\nCPU1\t3.200\t\t\n", {"GHz": [3.2], "insn per cycle": [None]}),
            (f"cpu,GHz;insn per cycle;{misses};\nCPU1;3.200;2.00;1.50;\n", usual),
            (f'{{"cpu" : "1", "GHz" : "3.200", "insn per cycle" : "2.00", "{misses}" : "1.50"}}\n', usual),
            (HEADER + padded("IPC", "CPI") + padded("", "0.50") + FOOTER, {"IPC": [None], "CPI": [0.5]}),
            (HEADER + padded("IPC", "CPI") + padded("2.00", "") + FOOTER, {"IPC": [2], "CPI": [None]}),
            ("#           time   IPC   CPI\n     1.000000000  2.00  0.50\n", {"IPC": [2], "CPI": [0.5]}),
            (
                HEADER + padded("GHz  cycles_frequency", "%  tma_bad_speculation") + padded("3.0", "-0.8") + FOOTER,
                {"cycles_frequency [GHz]": [3], "tma_bad_speculation [%]": [-0.8]},
            ),
        ):
            with self.subTest(text):
                result = self.read(text)
                self.assertEqual((self.cells(result.table()), result.stderr), (expected, ""))

    def test_each_cgroup_and_each_start_is_a_run(self):
        tables = self.read(HEADER + "     IPC\n/a   2.00\n/b   0.50\n" + FOOTER).tables()
        self.assertEqual([(it["label"], self.cells(it)) for it in tables], [("./app /a", {"IPC": [2]}), ("./app /b", {"IPC": [0.5]})])
        tables = self.read("GHz,insn per cycle,\n3.0,2.00,\nGHz,insn per cycle,\n3.0,1.00,\n").tables()
        self.assertEqual([self.cells(it)["insn per cycle"] for it in tables], [[2], [1]])

    def test_values_that_fit_no_title_are_not_guessed(self):
        for text, words in (
            ("cpu,GHz,insn per cycle,\nCPU0,3.000,n/a,\n", ["line 2", "does not fit"]),
            ("node,GHz,insn per cycle,\nN0,32,0.335,2.10,0.65,\n", ["line 2", "does not fit"]),
            (HEADER + f"{'IPC':>20} {'CPI':>20}\n{'2.00':>20}\n" + FOOTER, ["line 4", "does not fit"]),
            ('{"%  tma_retiring" : "1.0", "%  tma_retiring" : "2.0"}\n', ["line 1", "twice"]),
            ('{"unit" : "GHz"}\n{"metric-value" : "3.861"}{"metric-value" : "0.79"}\n', ["line 2", "use -x"]),
        ):
            with self.subTest(text):
                self.assert_refused(self.read(text), 2, *words)


class LostLines(ImportCase):
    def test_a_report_whose_start_was_cut_off(self):
        tables = self.read("  5  cs\n" + FOOTER.replace("2.0", "3.0") + HEADER + "  6  cs" + FOOTER).tables()
        self.assertEqual([(it["seconds"], totals(it)) for it in tables], [(3, {"cs": 5}), (2, {"cs": 6})])

    def test_a_report_without_its_header_lends_no_time_to_the_one_before(self):
        result = self.read(HEADER + "  5  cs" + FOOTER + "  6  cs\n" + FOOTER.replace("2.0", "3.0"))
        self.assertEqual((result.table()["seconds"], totals(result.table())), (2, {"cs": 5}))
        self.assertIn("line 5: this line looks like perf's", result.stderr)

    def test_intervals_after_a_program_s_unfinished_line(self):
        for line in (
            "     %d.000000000     5      cs   #  1.000 K/sec\n",
            "     %d.000000000,5,,cs,9,100.00,,\n",
            '{"interval" : %d.000000000, "counter-value" : "5", "event" : "cs"}\n',
        ):
            with self.subTest(line):
                result = self.read(line % 1 + "50 % done..." + line % 2 + line % 3)
                self.assertEqual((totals(result.table()), result.stderr), ({"cs": 15}, ""))

    def test_each_gets_a_note(self):
        for text, line, words in (
            (HEADER + "  5  cs\nhello\n  6  my_event\n", 5, "lacks its last line"),
            (HEADER + "5  cs\ndone.     6  cycles     #  1.0 GHz" + FOOTER, 4, "cannot be read"),
            (HEADER + "5  cs\ndone." + FOOTER[1:], 4, "time cannot be read"),
            ("  7  my_event\n  5  cs\n", 1, "belongs to no report"),
            ("5,,cs,9,100.00,,\n6,,cs,9,100.00,, 7,,cycles,9,100.00,,\n", 2, "line breaks were lost"),
            (HEADER + "5  cs\n6  cycles  # 1.0 GHz 7 instructions" + FOOTER, 4, "line breaks were lost"),
            ('{"counter-value" : "5", "event" : "cs"}\n' + '{"counter-value" : "6", "event" : "a"} ' * 2, 2, "line breaks"),
            ("5;;cs;9;100,00;0;CPI\n", 1, "decimal comma"),
        ):
            with self.subTest(text):
                result = self.read(text)
                self.assertEqual(totals(result.table()), {"cs": 5})
                self.assertRegex(result.stderr, f"line {line}: .*{words}")
