"""-M, `list metrics` and deep nodes of the tree, with small metric files that are written here."""

import json

from support.host import HostCase
from support.processors import BY_TITLE
from support.vendor_metrics import perf_log

LINUX_MAP = "GenuineIntel-6-(8F|97),v1,cpu,core\n"
INTEL_MAP = "Family-model,Version,Filename,EventType\nGenuineIntel-6-8F,V1,/cpu/metrics.json,metrics\n"
FILE = "events/cpu/metrics.json"
COUNTS = {"cycles": 1000, "instructions": 4000, "branches": 500, "branch-misses": 0}


def linux(name, expression, groups="", **fields):
    return {"MetricName": name, "MetricExpr": expression, "MetricGroup": groups, **fields}


def intel(name, formula, *events, **fields):
    aliases = [{"Name": event, "Alias": alias} for alias, event in zip("abc", events)]
    return {"MetricName": name, "Formula": formula, "Events": aliases, "Constants": [], "Level": 1, **fields}


METRICS = [
    linux("tma_info_thread_cpi", "1 / tma_info_thread_ipc", "Pipeline"),
    linux("tma_info_thread_ipc", "instructions / cycles", "Pipeline;Summary", BriefDescription="Work in a cycle"),
    linux("branch_share", "branches / instructions", "Summary", ScaleUnit="100%"),
    linux("branches_per_miss", "d_ratio(branches, branch\\-misses)"),
    linux("elsewhere", "NO_SUCH.EVENT / cycles"),
]


class MetricCase(HostCase):
    title = "Sapphire Rapids"

    def setUp(self):
        super().setUp()
        self.machine = ("--sysroot", BY_TITLE[self.title].build(self, threads=1))
        self.options = (*self.machine, "--events-dir", "events")
        self.write("log", perf_log({0: COUNTS}))
        self.give(METRICS)

    def give(self, metrics):
        is_intel = isinstance(metrics, list) and "Formula" in metrics[0]
        self.write("events/mapfile.csv", INTEL_MAP if is_intel else LINUX_MAP)
        self.write(FILE, metrics if isinstance(metrics, str) else json.dumps({"Metrics": metrics} if is_intel else metrics))

    def report(self, names, *options):
        return self.percore("report", "log", "--format", "json", "-M", names, *self.options, *options)

    def totals(self, names):
        return {row["name"]: row["total"] for row in self.report(names).table()["metrics"]}

    def listed(self, *words, **options):
        result = self.percore("list", "metrics", "--format", "json", *words, **options)
        return {metric["name"]: metric for metric in result.tables()}


class Names(MetricCase):
    def test_a_row_has_the_vendors_name_whatever_was_typed(self):
        for typed in "tma_info_thread_cpi", "Info_Thread_CPI", "CPI", "cpi", "cpi,CPI,tma_info_thread_cpi":
            self.assertEqual(self.totals(typed), {"tma_info_thread_cpi": 0.25}, typed)

    def test_a_short_name_leaves_out_just_the_area(self):
        self.give([linux(f"tma_info_{name}", "cycles") for name in ("system_kernel_cpi", "thread_cpi", "inst_mix_ipload")])
        self.assertEqual(list(self.totals("CPI,IpLoad")), ["tma_info_thread_cpi", "tma_info_inst_mix_ipload"])

    def test_a_metric_group_brings_its_members_once(self):
        self.assertEqual(self.totals("summary,IPC"), {"tma_info_thread_ipc": 4, "branch_share": 12.5})
        table = self.report("branch_share").table()
        self.assertEqual((table["group"], table.metric("branch_share")["unit"]), ("METRICS", "%"))

    def test_an_unknown_name_gets_near_ones(self):
        self.assert_refused(self.report("branch_shar"), 2, "'branch_shar'", "try 'branch_share'")
        self.assert_refused(self.report("Sumary"), 2, "try 'Summary'")

    def test_a_zero_divisor_gives_no_value(self):
        self.assert_absent(self.report("branches_per_miss").table().metric("branches_per_miss"), "undefined")

    def test_the_list_describes_and_tells_what_cannot_be_measured(self):
        self.assertEqual(list(self.listed("in a CYCLE", *self.options)), ["tma_info_thread_ipc"])
        listed = self.listed(*self.options)
        self.assertEqual(listed["tma_info_thread_ipc"]["groups"], ["Pipeline", "Summary"])
        self.assertEqual(sorted(listed["tma_info_thread_cpi"]["events"]), ["cycles", "instructions"])
        self.assertIn("NO_SUCH.EVENT", listed["elsewhere"]["refusal"])

    def test_files_as_windows_saves_them(self):
        self.give("\ufeff" + json.dumps(METRICS, indent=1).replace("\n", "\r\n"))
        self.assertEqual(self.totals("IPC"), {"tma_info_thread_ipc": 4})

    def test_text_of_a_file_stays_text(self):
        self.give([linux("a\x1b[2Jb", "cycles", "group\x07", BriefDescription="\x1b]0;title\x07", ScaleUnit="1\x1b[H")])
        for result in self.percore("list", "metrics", *self.options), self.report("group\x07", "--format", "table"):
            self.assertIn("[2Jb", result.expect().stdout)
            self.assertNotRegex(result.stdout + result.stderr, "[\x07\x1b]")

    def test_a_recording_needs_no_file_to_show_its_metrics(self):
        self.give([linux("twice", "duration_time", ScaleUnit="2halves")])
        live = self.stat("-M", "twice", "-S", "100ms", "--record", "run", *self.options).table()
        self.assert_near(live.metric("twice")["values"][0], 2 * live["seconds"], 1)
        self.assertEqual(live["metrics"], self.percore("report", "--format", "json", "run").table()["metrics"])


class Hybrid(MetricCase):
    title = "Alder and Raptor Lake, P-cores"

    def test_each_core_type_has_its_own_formula_and_a_mix_has_none(self):
        self.give([linux("used", f"{pmu}@instructions@ / {width}", Unit=pmu) for pmu, width in (("cpu_core", 8), ("cpu_atom", 5))])
        self.write("log", perf_log({0: {"cpu_core/instructions/": 4000}, 1: {"cpu_atom/instructions/": 3000}}))
        row = self.report("used").table().metric("used")
        self.assertEqual((row["values"], row["total"]), ([500, 600], None))


def chain(length, formula):
    return [linux(f"m{i}", formula.format(f"m{i + 1}")) for i in range(length)] + [linux(f"m{length}", "cycles")]


class Damage(MetricCase):
    def assert_named(self, metrics, *words, name="m0"):
        self.give(metrics)
        self.assert_refused(self.report(name), 2, FILE, *words)
        listing = self.percore("list", "metrics", *self.options)
        self.assertIn(FILE, listing.expect(2).stdout + listing.stderr)

    def test_bad_formulas(self):
        for formula, cause in {
            "": "at the end of the formula",
            "cycles +": "at the end of the formula",
            "(cycles": "')'",
            "cycles cycles": "expected an operator",
            "sqrt(cycles)": "unknown function 'sqrt'",
            "min(cycles)": "','",
            "1 if cycles": "'else'",
            "1e999": "1.8e308",
            "cycles $ 2": "'$ 2'",
        }.items():
            with self.subTest(formula):
                self.assert_named([linux("m0", formula)], "'m0'", cause)

    def test_bad_fields(self):
        self.assert_named([linux("m0", 5)], "'m0'", "MetricExpr")
        self.assert_named([linux("m0", "cycles", ScaleUnit="percent")], "'m0'", "ScaleUnit")
        self.assert_named([intel("m0", "a / b", "cycles")], "'m0'", "'b' is in neither")
        self.assert_named([intel("m0", "a", Events=[{"Alias": "a"}])], "'m0'", "needs a Name")
        self.assert_named('[{"MetricName": "m0", "MetricExpr": cycles}]', "'m0'")
        self.assert_named(json.dumps(METRICS)[:-40])

    def test_cycles(self):
        self.assert_named([linux("m0", "1 + m0")], "'m0'", "cycle")
        self.assert_named([*chain(3, "2 * {}")[:-1], linux("m3", "M1")], "'m0'", "'m3'", "'m1'", "cycle")

    def test_parents_in_a_cycle(self):
        self.give([intel(name, "a", "cycles", ParentCategory=parent, Level=3) for name, parent in ("xy", "yx")])
        self.assert_refused(self.stat("--level", 3, *self.options, "-S", "10ms"), 2, FILE, "'x'", "cycle")

    def test_what_would_take_gigabytes_or_for_ever(self):
        self.assert_named(chain(60, "{0} + {0}"), "'m0'", "100000 terms")
        self.assert_named(chain(5000, "{}"), "'m0'", "200 deep")
        self.assert_named([linux("m0", "(" * 100000 + "1")], "'m0'", "200 deep")
        self.assert_named([linux("m0", "+".join(["cycles"] * 2000))], "'m0'", "500 in a chain")
        self.assert_named([linux("m0", "1+" * 200000 + "1")], "'m0'", "262144 bytes")
        self.assert_named([linux(f"m{i}", "1") for i in range(10001)], "'m10000'", "limit of 10000")
        self.assert_named("[" * 1000000)
        self.assert_named(json.dumps(METRICS) + " " * (32 << 20), "33554432 bytes")

    def test_too_many_events(self):
        self.give([linux(f"m{i}", f"A{i} / B{i}", "all") for i in range(600)])
        self.assert_refused(self.report("all"), 2, FILE, "'m512'", "1024 events")

    def test_one_bad_metric_leaves_the_others(self):
        self.give([linux("bad", "1 +"), *METRICS])
        self.assertEqual(self.totals("IPC"), {"tma_info_thread_ipc": 4})


class FromPerf(MetricCase):
    def install_perf(self, output):
        self.write("printed", output)
        script = f'#!/bin/sh\necho "$PERF_CPUID $*" >>{self.directory}/calls\ncat {self.directory}/printed\n'
        self.write("bin/perf", script).chmod(0o755)

    def calls(self):
        return (self.directory / "calls").read_text().splitlines()

    def test_perf_is_asked_once_and_again_after_an_upgrade(self):
        event = {"EventName": "own.event", "Encoding": "cpu/event=0x12,umask=0x34/", "Unit": "cpu"}
        printed = [event, linux("own", "OWN.EVENT / cycles", "One"), linux("own", "OWN.EVENT / cycles", "Two")]
        self.install_perf(json.dumps(printed))
        for _ in range(2):
            (metric,) = self.listed(*self.machine).values()
            self.assertEqual(metric["groups"], ["One", "Two"])
            self.assertNotIn("OWN.EVENT", metric["refusal"] or "")
        self.assertEqual(self.calls(), ["GenuineIntel-6-8F-0 list -j"])
        with (self.bin / "perf").open("a") as script:
            script.write("# A newer one\n")
        self.listed(*self.machine)
        self.assertEqual(len(self.calls()), 2)

    def test_an_old_perf_leaves_one_line_on_how_to_get_the_files(self):
        self.install_perf("Usage: perf list\n")
        self.assert_refused(self.stat("-M", "CPI", *self.machine), 2, "git clone", "percore/events")

    def test_files_and_built_in_groups_need_no_perf(self):
        self.install_perf("[]")
        self.listed(*self.options)
        self.percore("list", "groups", *self.machine).expect()
        self.assertFalse((self.directory / "calls").exists())


class Bottleneck(MetricCase):
    def table(self, **percents):
        """Of Sapphire Rapids, whose slots are known."""
        names = {"retiring": 100 - sum(percents.get(name, 0) for name in ("fe_bound", "be_bound"))}
        names |= dict.fromkeys(("bad_spec", "fe_bound", "be_bound", "heavy_ops", "br_mispredict", "fetch_lat", "mem_bound"), 0)
        share = {name: 10**8 * percent for name, percent in {**names, **percents}.items()}
        counts = {
            "TMA_SLOTS": 10**10,
            "TMA_RETIRING": share["retiring"],
            "TMA_BAD_SPECULATION": 0,
            "TMA_FRONT_END": share["fe_bound"],
            "TMA_BACK_END": share["be_bound"],
            "TMA_MEMORY_BOUND": share["mem_bound"],
            "TMA_CORE_BOUND": share["be_bound"] - share["mem_bound"],
            "TMA_FETCH_LATENCY": share["fetch_lat"],
            "TMA_FETCH_BANDWIDTH": share["fe_bound"] - share["fetch_lat"],
        }
        self.write("log", perf_log({0: counts}))
        return self.percore("report", "log", "--level", 2, "--format", "json").table()

    def flagged(self, **percents):
        return [row["name"].removesuffix(" [%]") for row in self.table(**percents)["metrics"] if row["flagged"][0]]

    def test_a_node_is_flagged_above_its_threshold_if_its_parent_is(self):
        self.assertEqual(self.flagged(be_bound=19, mem_bound=5, fe_bound=14, fetch_lat=12), [])
        self.assertEqual(self.flagged(be_bound=21, mem_bound=5, fe_bound=14), ["Back end", "Core bound"])
        self.assertEqual(self.flagged(be_bound=30, mem_bound=21), ["Back end", "Memory bound"])

    def test_the_sentence_follows_the_flagged_nodes(self):
        (finding,) = self.table(be_bound=60, mem_bound=45, fe_bound=16, fetch_lat=12)["findings"]
        self.assertEqual(finding["kind"], "bottleneck")
        self.assertRegex(finding["text"], "Back end 60 %.*Memory bound 45 %")
        self.assertEqual(self.table(be_bound=19, fe_bound=14)["findings"], [])
