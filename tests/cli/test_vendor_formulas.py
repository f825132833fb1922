"""Every metric of the vendors' real files, and the built-in tree, against Python's own evaluation.

The counts reach percore in a log of perf, on a sysroot that has the CPU's PMUs.
"""

import math
import os
import random
import re
from collections import Counter

from support import vendor
from support.host import HostCase
from support.processors import BY_TITLE, PMU_DIRECTORY
from support.vendor_metrics import SLOTS, MetricFile, NotCountable, key_of, perf_log

ALDER_LAKE = "Alder and Raptor Lake, P-cores"
LINUX = "linux/metrics/x86"
# The processor, the folder for --events-dir, and the files of its metrics.
FILES = [
    ("Skylake server", "perfmon", "perfmon/SKX/metrics/*.json"),
    ("Ice Lake server", "perfmon", "perfmon/ICX/metrics/*.json"),
    ("Sapphire Rapids", "perfmon", "perfmon/SPR/metrics/*.json"),
    (ALDER_LAKE, "perfmon", "perfmon/ADL/metrics/*.json"),
    ("Skylake server", LINUX, f"{LINUX}/skylakex/*-metrics.json"),
    ("Ice Lake server", LINUX, f"{LINUX}/icelakex/*-metrics.json"),
    ("Sapphire Rapids", LINUX, f"{LINUX}/sapphirerapids/*-metrics.json"),
    (ALDER_LAKE, LINUX, f"{LINUX}/alderlake/*-metrics.json"),
    ("Sapphire Rapids", None, "perfmon/SPR/metrics/perf/*.json"),
    ("Sandy Bridge server", "linux", "linux/x86/jaketown/*-metrics.json"),
    *((f"Zen {n}", "linux", f"linux/x86/amdzen{n}/*.json") for n in (2, 3, 4, 5)),
    ("Neoverse N1", "linux", "linux/arm64/arm/neoverse-n1/metrics.json"),
    ("Neoverse N2", "linux", "linux/arm64/arm/neoverse-n2-v2/metrics.json"),
    ("Neoverse N2 to r0p2", "linux", "linux/arm64/arm/neoverse-n2-v2/metrics.json"),
]
UNITS = ("uncore_cha", "uncore_upi", "uncore_iio", "uncore_pcu", "uncore_imc")
SEEDS = range(6)


def random_counts(seed):
    """Cycles and slots are large, so that many shares lie within 100 %. The last seed has zeros."""

    def count(key):
        chance = random.Random(f"{seed} {key[0]} {sorted(key[1])} {key[2]}")
        if seed == SEEDS[-1] and chance.random() < 0.3:
            return 0
        is_large = key[0] in ("cycles", "slots") or key[0].startswith("cpu_clk_unhalted")
        return round(10 ** chance.uniform(*((9.5, 10) if is_large else (9 - seed, 9.3))))

    return count


class EveryMetric(HostCase):
    def machine(self, processor):
        tree = processor.build(self, UNITS if processor.vendor == "intel" else ())
        core = "armv8_pmuv3_0" if processor.vendor == "arm" else processor.role
        tree.write(f"{PMU_DIRECTORY}/{core}/caps/slots", f"{SLOTS:#010x}")
        for pmu in {"cpu": ["cpu"], "cpu_core": ["cpu_core", "cpu_atom"]}.get(core, []):
            for name in "cycles-t", "cycles-ct", "tx-start", "el-start":
                tree.write(f"{PMU_DIRECTORY}/{pmu}/events/{name}", "event=0x3c")
        return tree

    def folder(self, folder, pattern):
        """No mapfile names Intel's metrics in perf's syntax, so they get one."""
        top = vendor.lists_directory()
        if folder:
            return top / folder
        self.write("events/mapfile.csv", "GenuineIntel-6-8F,v1,spr,core\n")
        (self.directory / "events/spr").mkdir(exist_ok=True)
        for path in *top.glob(pattern), *top.glob("perfmon/SPR/events/*.json"):
            (self.directory / "events/spr" / path.name).symlink_to(path)
        return "events"

    def compare(self, file, name, value, absent):
        """Returns what was found."""
        try:
            expected = file.value(name)
        except NotCountable:
            self.assertIsNone(value)
            return "cannot be counted"
        except ZeroDivisionError:
            self.assertEqual(absent, "undefined")
            return "undefined"
        if file.is_node(name) and not -1e-9 <= expected <= 100 + 1e-9:
            self.assertEqual(absent, "not-counted", expected)
            return "out of range"
        self.assertIsNotNone(value, absent)
        self.assertTrue(math.isclose(value, expected, rel_tol=1e-9, abs_tol=1e-9), (value, expected))
        return "equal"

    def check(self, title, folder, pattern):
        processor = BY_TITLE[title]
        options = ("--sysroot", self.machine(processor), "--events-dir", self.folder(folder, pattern))
        listed = self.percore("list", "metrics", "--format", "json", *options).tables()
        units = ("cpu_core", "cpu_atom") if (title, folder) == (ALDER_LAKE, LINUX) else (None,)
        files = [MetricFile.read(pattern, unit, midr=processor.model[0]) for unit in units]
        names = {name for file in files for name in file.metrics}
        self.assertEqual({metric["name"].lower() for metric in listed}, names)
        events = {event for metric in listed for event in metric["events"]} | {"power/energy-pkg/", "power/energy-ram/"}
        events = {event for event in events if not re.search(r":percore$|^source_count", event)}
        for file in files:
            file.knows_boxes = (title, folder) != ("Ice Lake server", LINUX)  # That folder has no uncore events.
        outcomes = {}
        for seed in SEEDS:
            count = random_counts(seed)
            by_cpu = {
                cpu: {event: count(key_of(event)) for event in events if not event.startswith(other)}
                for cpu, other in list(enumerate(("cpu_atom/", "cpu_core/")))[: len(units)]
            }
            self.write("log", perf_log(by_cpu))
            table = self.percore("report", "log", "--format", "json", "-M", ",".join(names), *options).table()
            for cpu, file in enumerate(files):
                file.count = count
                for name, metric in file.metrics.items():
                    row = table.metric(metric["MetricName"])
                    with self.subTest(pattern, metric=name, seed=seed, cpu=cpu):
                        found = self.compare(file, name, row["values"][cpu], row["absent"][cpu])
                        outcomes.setdefault((name, metric.get("Unit")), set()).add(found)
        return outcomes

    def test_each_equals_pythons_value_or_is_absent_for_pythons_reason(self):
        best, undefined = Counter(), 0
        for title, folder, pattern in FILES:
            for found in self.check(title, folder, pattern).values():
                best[next(it for it in ("equal", "out of range", "cannot be counted", "undefined") if it in found)] += 1
                undefined += "undefined" in found
        if os.environ.get("SHOW_COUNTS"):
            print(best, f"{undefined} were undefined with some counts")
        self.assertGreater(best["equal"], 0.95 * best.total())
        self.assertGreater(undefined, 100)


# What a core might count in 1000 cycles. All other events count 7.
COUNTS = {
    "cycles": 1000,
    "instructions": 1500,
    "slots": 5000,
    "topdown-retiring": 1900,
    "topdown-bad-spec": 500,
    "topdown-fe-bound": 1000,
    "topdown-be-bound": 1600,
    "topdown-heavy-ops": 300,
    "topdown-br-mispredict": 410,
    "topdown-fetch-lat": 620,
    "topdown-mem-bound": 930,
    "int_misc.uop_dropping": 110,
    "int_misc.clears_count": 21,
    "int_misc.recovery_cycles": 30,
    "uops_retired.retire_slots": 1600,
    "uops_retired.slots": 1900,
    "uops_retired.macro_fused": 130,
    "uops_issued.any": 2050,
    "uops_decoded.dec0": 90,
    "idq.ms_uops": 120,
    "idq.mite_uops": 700,
    "idq_uops_not_delivered.core": 800,
    "idq_uops_not_delivered.cycles_0_uops_deliv.core": 125,
    "br_misp_retired.all_branches": 17,
    "cycle_activity.stalls_total": 400,
    "cycle_activity.stalls_mem_any": 310,
    "cycle_activity.stalls_l1d_miss": 260,
    "cycle_activity.stalls_l2_miss": 190,
    "cycle_activity.stalls_l3_miss": 80,
    "exe_activity.bound_on_loads": 330,
    "exe_activity.bound_on_stores": 45,
    "exe_activity.1_ports_util": 95,
    "exe_activity.2_ports_util": 140,
    "memory_activity.stalls_l1d_miss": 270,
    "memory_activity.stalls_l2_miss": 180,
    "memory_activity.stalls_l3_miss": 60,
    "memory_stalls.l1": 10,
    "memory_stalls.l2": 20,
    "memory_stalls.l3": 30,
    "memory_stalls.mem": 40,
    "mem_load_retired.l2_hit": 28,
    "mem_load_retired.fb_hit": 19,
    "mem_load_retired.l1_miss": 41,
    **{f"topdown_{name}.all{end}": count for name, count in (("retiring", 2400), ("bad_speculation", 480), ("fe_bound", 720), ("be_bound", 1200)) for end in ("", "_p")},
    "topdown_fe_bound.frontend_latency": 480,
    "topdown_fe_bound.frontend_bandwidth": 240,
    "topdown_bad_speculation.mispredict": 360,
    "topdown_bad_speculation.machine_clears": 120,
    "topdown_be_bound.alloc_restrictions": 240,
    "ex_ret_ops": 2400,
    "ex_ret_ucode_ops": 200,
    "ex_ret_brn_misp": 17,
    "de_src_op_disp.all": 2900,
    "de_no_dispatch_per_slot.no_ops_from_frontend": 1100,
    "de_no_dispatch_per_slot.backend_stalls": 1500,
    "de_no_dispatch_per_slot.smt_contention": 450,
    "ex_no_retire.not_complete": 300,
    "ex_no_retire.load_not_complete": 210,
    "stall_slot": 2500,
    "stall_slot_frontend": 1500,
    "stall_slot_backend": 1200,
    "stall_frontend_flush": 20,
    "stall_backend": 100,
    "stall_backend_membound": 75,
    "op_spec": 2500,
    "op_retired": 2000,
}
TITLES = {
    "Retiring": "retiring",
    "Heavy operations": "heavy_operations retiring_microcode retiring_from_microcode",
    "Light operations": "light_operations retiring_fastpath retiring_from_fastpath",
    "Bad speculation": "bad_speculation",
    "Branch mispredicts": "branch_mispredicts bad_speculation_mispredicts bad_speculation_from_mispredicts",
    "Machine clears": "machine_clears bad_speculation_pipeline_restarts bad_speculation_from_pipeline_restarts",
    "Front end": "frontend_bound",
    "Fetch latency": "fetch_latency ifetch_latency frontend_bound_latency frontend_bound_by_latency",
    "Fetch bandwidth": "fetch_bandwidth ifetch_bandwidth frontend_bound_bandwidth frontend_bound_by_bandwidth",
    "Back end": "backend_bound",
    "Memory bound": "memory_bound backend_bound_memory backend_bound_by_memory",
    "L1 bound": "l1_bound",
    "L2 bound": "l2_bound",
    "L3 bound": "l3_bound",
    "DRAM bound": "dram_bound l3_miss_bound",
    "Store bound": "store_bound",
    "Resource bound": "resource_bound",
    "Core bound": "core_bound backend_bound_cpu backend_bound_by_cpu",
    "SMT contention": "smt_contention",
}


def plausible_count(key):
    name, terms, _ = key
    name = {"branch-misses": "br_misp_retired.all_branches"}.get(name, name)
    return 10**6 * (COUNTS.get(name, 7) // (11 if terms else 1))


class BuiltInTree(HostCase):
    def nodes(self, title):
        """The nodes that have a value, with SMT off."""
        processor = BY_TITLE[title]
        listed = processor.listed(self, processor.build(self, threads=1))

        def count(term):
            name, _, mask = term["name"].strip("/").partition(":c")
            return term["weight"] * plausible_count(key_of(f"{name}/{mask and 'cmask=' + mask}/"))

        portable = {it["name"]: sum(map(count, it["terms"])) for it in listed.values() if it["origin"] == "built-in" and it["terms"]}
        self.write("log", perf_log({0: {name: count for name, count in portable.items() if "." not in name}}))
        table = self.percore("report", "log", "--level", 3, "--format", "json").table()
        return {row["name"].removesuffix(" [%]"): row["total"] for row in table["metrics"] if row["total"] is not None}

    def test_the_vendors_own_formulas_give_the_same(self):
        cases = [(title, pattern, None) for title, _, pattern in FILES[:4]]
        cases += [(title, pattern, None) for title, _, pattern in FILES if title in ("Zen 4", "Zen 5", "Neoverse N2", "Neoverse N2 to r0p2")]
        cases += [("Alder and Raptor Lake, E-cores", FILES[7][2], "cpu_atom")]
        for title, pattern, unit in cases:
            file = MetricFile.read(pattern, unit, count=plausible_count, smt=False, midr=BY_TITLE[title].model[0])
            names = {name.removeprefix("tma_"): name for name in file.metrics}
            expected = {node: file.value(names[name]) for node, known in TITLES.items() for name in known.split() if name in names}
            nodes = self.nodes(title)
            with self.subTest(title):
                self.assertEqual(set(nodes), set(expected))
                for node, share in expected.items():
                    self.assertAlmostEqual(nodes[node], share, 6, node)

    def assert_shares(self, title, *expected):
        """In the order of TITLES."""
        self.assertEqual([round(share, 4) for share in self.nodes(title).values()], list(expected))

    def test_cores_whose_files_are_not_here_by_arithmetic(self):
        self.assert_shares("Meteor Lake, E-cores", 40, 8, 6, 2, 12, 8, 4, 20, 16, 4)
        for title in "Lunar and Arrow Lake, E-cores", "Panther Lake, E-cores", "Clearwater Forest":
            self.assert_shares(title, 30, 6, 4.5, 1.5, 9, 6, 3, 15, 12, 3)
        for title in "Lunar and Arrow Lake, P-cores", "Panther Lake, P-cores":
            self.assert_shares(title, 38, 6, 32, 10, 8.2, 1.8, 20, 12.4, 7.6, 32, 18.6, 1, 2, 3, 4, 4.5, 13.4)
        self.assert_shares("Neoverse V2", 55, 16.55, 18.05, 12.9)
        self.assert_shares("Neoverse V3", 60, 17, 13, 12, 9, 3)
        self.assert_shares("Neoverse N3", 40, 12, 28, 24, 18, 6)
