"""The built-in event tables against the vendors' lists and libpfm4, and the page made from them."""

import ast
import functools
import itertools
import operator
import os
import re

from support import vendor
from support.host import TOP, HostCase
from support.processors import BY_TITLE, PROCESSORS

PAGE = TOP / "doc/cpus.md"
MARK = "<!-- UPDATE_DOCS=1 tests/run tests/cli/test_event_tables.py writes the rest. -->\n"
GROUPS = (
    "BRANCH DATA L1 L2 L3 TLB TLB_DATA TLB_INSTR FLOPS FLOPS_SP FLOPS_DP MEM NUMA STALLS".split()
)
IN_EVERY_GROUP = {"Runtime (RDTSC) [s]", "Runtime unhalted [s]", "Clock [MHz]", "CPI"}

# The fixed counters are the same on all Intel CPUs, so any list confirms them.
ARCHITECTURAL = {"INST_RETIRED.ANY", "CPU_CLK_UNHALTED.THREAD", "CPU_CLK_UNHALTED.REF_TSC"}

# Linux lists these only from Zen 2 on. For Zen 1, LIKWID has the first and libpfm4 the others.
FILLS = ("ls_refills_from_sys.", "ls_sw_pf_dc_fill.", "ls_hw_pf_dc_fill.")

# Where neither a list at hand nor libpfm4 knows an event, that of the same core or architecture does.
SAME_CORE = {"Cascade Lake": "Skylake server", "Ice Lake to Rocket Lake": "Ice Lake server", "Cortex-A53": "Other Arm"}

# libpfm4 has Sandy Bridge's mask here. Intel's and Linux's lists for these servers have this one.
DISPUTED = {("Ivy Bridge server", "MEM_LOAD_UOPS_LLC_MISS_RETIRED.LOCAL_DRAM"): 0x3D3}

# Intel has dropped the L1 write-back event from its lists. doc/cpus.md says so too.
UNCONFIRMED = {
    ("Skylake to Comet Lake", "L1D.M_EVICT"),
    ("Skylake server", "L1D.M_EVICT"),
    ("Cascade Lake", "L1D.M_EVICT"),
    ("Ice Lake to Rocket Lake", "L2_TRANS.L1D_WB"),
    ("Ice Lake server", "L2_TRANS.L1D_WB"),
}


def expand(name):
    """a.{b,c} is a.b and a.c."""
    parts = [part.split(",") for part in re.split("[{}]", name)]
    return ["".join(choice) for choice in itertools.product(*parts)]


def is_the_kernels(name):
    """Generic and sysfs names, which the table does not encode itself."""
    return "/" in name or "-" in name or name in ("cycles", "cycles:uk", "instructions", "branches")


class TableCase(HostCase):
    def built_in(self, processor):
        listed = processor.listed(self, processor.build(self))
        return {name: event for name, event in listed.items() if event["origin"] == "built-in"}


class Encodings(TableCase):
    def reference(self, processor, name):
        """(PMU or None, config, config1) from the list, else from libpfm4; None if neither knows it."""
        whole, (name, _, counter_mask) = name, name.partition(":c")
        listed = vendor.read_events(*processor.lists)
        if name in ARCHITECTURAL and name not in listed:
            listed = vendor.read_events(*BY_TITLE["Haswell"].lists)
        if name.startswith(FILLS) and processor.title in ("Zen 1", "Hygon"):
            listed = vendor.read_events(*BY_TITLE["Zen 2"].lists)
        events = [listed.get(part.upper()) for part in expand(name)]
        if all(events):
            configs, extras = zip(*(vendor.encode(event, processor.vendor) for event in events))
            config, extra = functools.reduce(operator.or_, configs), extras[0]
            return vendor.pmu_of(events[0]), config | int(counter_mask or 0) << 24, extra
        config = vendor.libpfm_config(processor.libpfm, name) if processor.libpfm else None
        config = DISPUTED.get((processor.title, name), config)
        if not config and processor.title in SAME_CORE:
            return self.reference(BY_TITLE[SAME_CORE[processor.title]], whole)
        return config and (None, config | int(counter_mask or 0) << 24, None)

    def test_every_encoding_is_confirmed_or_named(self):
        vendor.lists_directory()
        if vendor.libpfm_config("ivb", "L1D.REPLACEMENT") is None:
            self.skipTest("needs a libpfm4 with the tables of x86")
        unconfirmed, confirmed = set(), 0
        # $VENDOR_EVENTS may name whole checkouts, which have the lists of the newest CPUs too.
        checked = [it for it in PROCESSORS if it.libpfm or not it.lists or vendor.read_events(*it.lists)]
        for processor in checked:
            events = self.built_in(processor).values()
            terms = {term["name"]: term for event in events for term in event["terms"]}
            for name, term in terms.items():
                if is_the_kernels(name):
                    continue
                if not (reference := self.reference(processor, name)):
                    unconfirmed.add((processor.title, name))
                    continue
                unit = term["pmu"] if term["boxes"] > 1 else None
                with self.subTest(processor.title, event=name):
                    self.assertEqual((unit, term["config"]), (reference[0], hex(reference[1])))
                    if reference[2] is not None:
                        self.assertEqual(term["config1"], hex(reference[2]))
                confirmed += 1
        self.assertEqual(unconfirmed, UNCONFIRMED)
        self.assertGreater(confirmed, 20 * len(checked))

    def test_every_row_of_every_table_is_reached(self):
        events = (event for cpu in PROCESSORS for event in self.built_in(cpu).values())
        reached = {term["name"] for event in events for term in event["terms"]}
        folder = TOP / "data/events"
        portable = set(re.findall(r"^\w+", (folder / "portable.txt").read_text(), re.M))
        for path in set(folder.iterdir()) - {folder / "portable.txt"}:
            for line in re.findall(r"^(?!#|title |base |cpu\w* ).+", path.read_text(), re.M):
                row = re.fullmatch(r"(\w+|\+)(?:\[no-smt])? +(?:none .+|-?\d+ +(\S+) +\S+)", line)
                self.assertTrue(row, f"{path.name}: {line}")
                self.assertIn(row[1], portable | {"+"}, path.name)
                # No Arm core with a list counts these two.
                self.assertIn(row[2], reached | {"-", None, "LD_RETIRED", "ST_RETIRED"}, path.name)

    def weights(self, title, name):
        terms = self.built_in(BY_TITLE[title])[name]["terms"]
        return [(term["weight"], int(term["config"], 16)) for term in terms]

    def test_an_operation_counts_for_each_element_of_its_vector(self):
        single = [(1, 0x2C7), (4, 0x8C7), (8, 0x20C7)]
        self.assertEqual(self.weights("Skylake to Comet Lake", "FLOPS_SP"), single)
        self.assertEqual(self.weights("Skylake server", "FLOPS_SP"), single + [(16, 0x80C7)])

    def test_zen_has_reference_cycles_from_zen_4_on(self):
        """The code is the one that Linux 6.12's driver uses."""
        for title, config in ("Zen 3", "0x9"), ("Zen 4", "0x100000120"), ("Zen 5", "0x100000120"):
            listed = BY_TITLE[title].listed(self, BY_TITLE[title].build(self))
            self.assertEqual(listed["REF-CYCLES"]["terms"][0]["config"], config)

    def test_the_stall_erratum_ends_with_revision_r0p3(self):
        for title, cycles in ("Neoverse N2 to r0p2", 6), ("Neoverse N2", 5), ("Neoverse V2", 8):
            self.assertEqual(self.weights(title, "TMA_USED_SLOTS"), [(cycles, 0), (-1, 0x3F)])


def metrics_of(group):
    """Each metric's name and parsed formula, with events in place of counters."""
    text = (TOP / f"data/groups/{group}.txt").read_text().split("\nLONG\n")[0]
    head, metrics = text.split("\nMETRICS\n")
    counters = dict(re.findall(r"^((?:FIXC|PMC)\d) +(\w+)", head, re.M))
    for name, formula in (line.rsplit(" ", 1) for line in metrics.splitlines()):
        if name not in IN_EVERY_GROUP:
            yield name, ast.parse(
                re.sub(r"\w+", lambda word: counters.get(word[0], word[0]), formula)
            )


def measurable(node, events):
    if isinstance(node, ast.Name):
        return node.id == "time" or not events[node.id]["refusal"]
    if isinstance(node, ast.Call):
        combine = any if node.func.id == "first" else all
        return combine(measurable(argument, events) for argument in node.args)
    return all(measurable(child, events) for child in ast.iter_child_nodes(node))


class Page(TableCase):
    def tree_levels(self, processor, events):
        """A hybrid's tree has the nodes of both core types, and only P-cores have level 3."""
        options = ("--sysroot", processor.build(self), "--level", 3)
        text = self.percore("list", "groups", "TMA", *options).expect().stdout
        depth = 1 + max(map(len, re.findall(r"^( *)[\w ]+: (?:Slots|Cycles)", text, re.M))) // 2
        if events["TMA_FRONT_END"]["refusal"]:
            return "-"
        return str(2 if processor.cores == "E" else depth)

    def row(self, processor):
        events = self.built_in(processor)
        cells = []
        for group in GROUPS:
            found = [measurable(formula, events) for _, formula in metrics_of(group)]
            cells.append(
                "yes" if all(found) else f"{sum(found)}/{len(found)}" if any(found) else "-"
            )
        cells.append(self.tree_levels(processor, events))
        reference = "libpfm4" if processor.libpfm else "list" if processor.lists else "-"
        return [processor.title, *cells, reference, processor.guest or "-"]

    def test_the_table_of_groups_by_cpu_is_current(self):
        heading = ["CPU", *GROUPS, "TMA", "Checked against", "Guest"]
        rows = [heading, ["---"] * len(heading), *map(self.row, PROCESSORS)]
        table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
        expected = f"{PAGE.read_text().split(MARK)[0]}{MARK}\n{table}"
        if os.environ.get("UPDATE_DOCS"):
            PAGE.write_text(expected)
        self.assertEqual(PAGE.read_text(), expected)
