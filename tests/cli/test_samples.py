"""Real output of other tools, against the values that $PERCORE_SAMPLES/samples/SOURCES.tsv lists."""

import csv

from support.host import HostCase, sample_file

# For each file: the table, the row, the column (None for Total) and the value. The values are also
# looked for in SOURCES.tsv, so that the two cannot drift apart.
SUMMARIES = {
    "likwid/core-20cores-2sockets-l3.txt": [
        (0, "INSTR_RETIRED_ANY", "19", "752519691"),
        (0, "L3 bandwidth [MBytes/s]", "0", "1203.5760"),
    ],
    "likwid/core-single-amd-mem.txt": [
        (0, "RETIRED_INSTRUCTIONS", "0", "15503700975"),
        (0, "CPI", "0", "0.7364"),
    ],
    "likwid/csv-marker-4regions.csv": [
        ("multMatVet_NAO_OTIM", "INSTR_RETIRED_ANY", "3", "103637"),
        ("multMatMat_COM_OTIM", "INSTR_RETIRED_ANY", "3", "14865270"),
    ],
    "likwid/hwthread-marker-3threads.txt": [
        ("saxpy_cpu!", "INSTR_RETIRED_ANY", "1", "47074720"),
        ("saxpy_cpu!", "RDTSC Runtime [s]", "2", "0.178488"),
    ],
    "likwid/hwthread-marker-cpu-and-gpu.txt": [
        ("saxpy_cpu", "INSTR_RETIRED_ANY", "0", "59866700"),
        ("saxpy_gpu", "SP [MFLOP/s]", "GPU 0", "18477.1502"),
    ],
    "likwid/tlb-data-haswell.txt": [
        (0, "INSTR_RETIRED_ANY", "5", "74029060"),
        (0, "CPI", "5", "0.3734"),
    ],
    "perf-stat/csv-plain.csv": [(0, "cycles", "all", "2707404"), (0, "branch-misses", "all", "16004")],
    "perf-stat/hybrid-de-locale.txt": [
        (0, "cpu_core/instructions/", None, "11012810078"),
        (0, "task-clock", None, "1101.01"),
    ],
    "perf-stat/interval-per-cpu.txt": [
        (0, "cpu/event=cpu-cycles,percore/", "3", "1192504"),
        (0, "cpu/event=cpu-cycles,percore/", "5", "430202"),
    ],
    "perf-stat/json-lines.json": [(0, "instructions", "all", "973733")],
    "perf-stat/many-runs-with-program-output.txt": [
        (0, "instructions", "all", "1587005543"),
        (17, "cycles", "all", "417695228"),
    ],
    "perf-stat/per-cpu.txt": [
        (0, "cpu/event=cpu-cycles,percore/", "0", "2453061"),
        (0, "cpu/event=cpu-cycles,percore/", "7", "1102652"),
    ],
    "perf-stat/releases.log": [(0, "instructions", "all", "49674890556")],
    "perf-stat/space-thousands-not-supported.txt": [(0, "cycles", "all", "13044840323")],
    "pstate/ftrace-from-to-tsc.txt": [(0, "pstate.tsc", "1", "29838618")],
    "pstate/stuck-770mhz.txt": [(0, "Records", "5", "105"), (0, "Clock [MHz]", "5", "770")],
    "scarab/core.stat.0.csv": [
        (0, "NODE_UOP_COUNT_total_count", "0", "74266280"),
        (0, "SIM_HOST_WALL_SECONDS_value", "0", "317.047609"),
    ],
    "scarab/inst.stat.0.csv": [
        (0, "Cumulative_Instructions", "0", "59999999"),
        (0, "ST_OP_CF_total_count", "0", "13284240"),
    ],
    "scarab/inst.stat.0.out": [(0, "Cumulative_Cycles", "0", "14408620"), (0, "ST_OP_CF", "0", "13284240")],
    "scarab/old-core.stat.0.out": [(0, "NODE_CYCLE", "0", "2100778"), (0, "RET_BLOCKED_DC_MISS", "0", "279000")],
    "scarab/power.stat.0.csv": [
        (0, "Cumulative_Cycles", "0", "40347914"),
        (0, "Cumulative_Instructions", "0", "9981748"),
    ],
    "turbostat/2024-amd-2packages-128cpus.txt": [(0, "Bzy_MHz", "32", "3550"), (0, "PkgWatt", "0", "102.80")],
}
TIMELINES = {
    "likwid/timeline-l3.stderr.txt": [
        (0, "Value 4", "column0", "0.79708628542826"),
        (5, "Value 9", "column0", "3050.9318975063"),
    ],
    "turbostat/2014-v3.7-fixed-width-3intervals.txt": [(0, "Avg_MHz", "0", "122"), (2, "%Busy", "2", "1.63")],
    "turbostat/2024-hybrid-5intervals.txt": [(0, "Bzy_MHz", "0", "551"), (4, "Bzy_MHz", "15", "1636")],
}
NAMES_ONLY = "likwid/timeline-l3.stdout.txt"


class Samples(HostCase):
    def report(self, name, *options):
        return self.percore("report", "--format", "json", *options, sample_file(f"samples/{name}"))

    def check(self, tables, which, name, column, text):
        table = tables[which] if isinstance(which, int) else next(it for it in tables if it["label"] == which)
        row = table.event(name) if any(it["name"] == name for it in table["events"]) else table.metric(name)
        # To the last digit that is listed, or to ten where a timeline has more.
        delta = max(0.5 * 10 ** -len(text.partition(".")[2]), float(text) * 1e-10 * ("." in text))
        self.assertAlmostEqual(row.cell(column or "total"), float(text), delta=delta)

    def test_every_listed_value(self):
        with sample_file("samples/SOURCES.tsv").open() as stream:
            listed = {row[0]: " ".join(row[4:]) for row in csv.reader(stream, delimiter="\t")}
        self.assertEqual({*SUMMARIES, *TIMELINES, NAMES_ONLY, "file"}, set(listed))
        for name, checks in {**SUMMARIES, **TIMELINES}.items():
            with self.subTest(name):
                tables = self.report(name, *["--timeline"] * (name in TIMELINES)).tables()
                for check in checks:
                    self.assertIn(check[-1], listed[name])
                    self.check(tables, *check)

    def test_coverage_spread_and_absence(self):
        def first(name):
            return self.report(f"perf-stat/{name}").tables()[0]

        self.assertAlmostEqual(first("csv-plain.csv").event("cycles").coverage["all"], 0.4323)
        hybrid = first("hybrid-de-locale.txt")
        self.assertAlmostEqual(hybrid.event("cpu_core/instructions/").coverage["P"], 0.8871)
        self.assertEqual([round(it, 2) for it in hybrid.metric("IPC")["values"]], [2.22, 1.31])
        self.assert_absent(first("json-lines.json").event("system_time"), "not-counted")
        self.assert_absent(first("space-thousands-not-supported.txt").event("stalled-cycles-frontend"), "unsupported")
        self.assertAlmostEqual(first("releases.log").event("instructions")["spread"], 0.1475)
        self.assertEqual(first("releases.log")["seconds"], 9.883043488)
        self.assertEqual(first("interval-per-cpu.txt")["time"], 1.000425421)

    def test_both_halves_of_a_timeline(self):
        halves = [sample_file(f"samples/{it}").read_text() for it in (NAMES_ONLY, "likwid/timeline-l3.stderr.txt")]
        for text in ("".join(halves), "".join(reversed(halves))):
            tables = self.percore("report", "--timeline", "--format", "json", self.write("both", text)).tables()
            self.assertAlmostEqual(tables[0]["time"], 0.50054023316713)
            self.check(tables, 0, "CPI", "0", "0.79708628542826")
            self.check(tables, 5, "L3 bandwidth [MBytes/s]", "0", "3050.9318975063")

    def test_what_is_derived(self):
        findings = self.report("pstate/stuck-770mhz.txt").table()["findings"]
        self.assertEqual([(it["kind"], it["cpus"]) for it in findings], [("slow-core", [5])])
        self.check(self.report("pstate/ftrace-from-to-tsc.txt").tables(), 0, "Clock [MHz]", "1", "2474.476")
        self.check(self.report("likwid/tlb-data-haswell.txt").tables(), 0, "CPI", None, "0.3740")
        self.check(self.report("scarab/power.stat.0.csv").tables(), 0, "IPC", None, "0.2474")

    def test_releases_as_a_series(self):
        path = sample_file("samples/perf-stat/releases.log")
        blocks = path.read_text().split("branch=")[1:]
        measured = [block.split()[0] for block in blocks if "instructions" in block]
        lines = self.percore("compare", "--format", "json", "--label", "branch=(.*)", path).tables()
        self.assertEqual(len(measured), 29)
        self.assertEqual([lines[0]["base"], *[it["label"] for it in lines]], measured)
        self.assertEqual({it["runs"] for it in lines}, {5})
        row = next(it for it in lines[0]["rows"] if it["name"] == "instructions")
        self.assertEqual((lines[0]["label"], row["verdict"]), ("RELEASE_1_9_0", "noise"))
        self.assertAlmostEqual(row["base"], (4 * 49674890556 + 57010235078) / 5, delta=1)
        series = self.percore("compare", "--label", "branch=(.*)", path).boxes()[0]
        self.assertEqual([it[0] for it in series[1:]], measured)
