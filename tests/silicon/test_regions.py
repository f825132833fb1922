"""Markers on Linux's own drivers, beside the real LIKWID; and the files of several ranks."""

import functools
import re
import subprocess
from statistics import median

from support.guest import SiliconCase, in_guest, thrice
from support.host import PERCORE
from support.likwid import GROUPS, LIKWID_FLAGS, needs_likwid
from support.markers import CALLS, LIKWID_PROGRAM, TIME
from support.results import parse_boxes, parse_json

STAT = "percore stat --format json"
NO_WATCHDOG = "echo 0 >/proc/sys/kernel/nmi_watchdog"
MARKED = "-C 0,2 -g BRANCH -g ENERGY -m"


@functools.cache
def built_against_likwid():
    path = PERCORE.parent / "tests/marked"
    command = ["gcc", "-O2", "-x", "c", "-", "-o", path, *LIKWID_FLAGS]
    subprocess.run(command, input=LIKWID_PROGRAM, text=True, check=True)
    return path


def without_numbers(text):
    """What follows the banner, with the padding and the rules that depend on the numbers' widths."""
    tables = text[text.index("Region solve") - len("TABLE,") * ("TABLE," in text) :]
    return re.sub(r"(?<=[|,]) *-?\d[\d.e+-]* *(?=[|,\n]|GHz)", "#", re.sub(r" +", " ", re.sub("-+", "-", tables)))


@needs_likwid
class BesideLikwid(SiliconCase):
    """LIKWID programs the counters itself, so it gets a guest of its own."""

    machine = "haswell"
    boots_alone = True
    files = {"marked": built_against_likwid()} if GROUPS.is_dir() else {}

    @in_guest(
        ours=f"{NO_WATCHDOG}; percore --likwid {MARKED} /w/marked",
        our_csv=f"{NO_WATCHDOG}; percore --likwid {MARKED} -O /w/marked",
        theirs=f"{NO_WATCHDOG}; likwid-perfctr -f {MARKED} /w/marked",
        their_csv=f"{NO_WATCHDOG}; likwid-perfctr -f {MARKED} -O /w/marked",
    )
    def test_an_unchanged_binary_gives_likwids_tables(self, ours, our_csv, theirs, their_csv):
        self.assertEqual(without_numbers(ours.expect().stdout), without_numbers(theirs.expect().stdout))
        self.assertEqual(without_numbers(our_csv.expect().stdout), without_numbers(their_csv.expect().stdout))
        boxes = zip(parse_boxes(ours.stdout), parse_boxes(theirs.stdout), strict=True)
        rows = [pair for our_box, their_box in boxes for pair in zip(our_box, their_box, strict=True)]
        self.assertGreater(len(rows), 50)
        for our_row, their_row in rows:
            for our_cell, their_cell in zip(our_row, their_row, strict=True):
                if our_cell != their_cell:
                    self.assert_near(float(our_cell), float(their_cell), 2, our_row[0])


class AlderLake(SiliconCase):
    machine = "alderlake"

    @in_guest(
        p_core=thrice(f"{STAT} --by region -g BRANCH -C 1 -- regions strict 1000"),
        e_core=thrice(f"{STAT} --by region -g BRANCH -C 5 -- regions strict 1000"),
        nobody=thrice(f"confine --nobody {STAT} --by region -e instructions,cycles -C 1 -- regions strict 1000"),
        forbidden=f"""
            set_all() {{ for file in /sys/devices/cpu*/rdpmc; do echo $1 >$file; done; }}
            trap 'set_all 1' EXIT; set_all 0
            {STAT} --by region -g BRANCH -C 1 -- regions spin a 20 5
        """,
    )
    def test_with_rdpmc_a_marker_makes_no_system_call(self, p_core, e_core, nobody, forbidden):
        for result, ipc in (p_core, 2), (e_core, 1), (nobody, 2):
            ipcs = []
            for table in result.tables():
                self.assertEqual(table.metric(CALLS).value, {"strict": 1000})
                instructions, cycles = (row["values"][0] for row in table["events"][:2])
                ipcs.append(instructions / cycles)
            self.assert_near(median(ipcs), ipc, 1)
        self.assert_near(forbidden.table().event("CPU_CLK_UNHALTED_CORE").value["a"], 0.1 * 4e9, 1)

    @in_guest(
        thrice(f"{STAT} --by region -e instructions -C 1,5 -- regions threads 1"),
        thrice(f"{STAT} --by region -e instructions -C 5 -- taskset -c 1,5 regions threads 1"),
        thrice(f"{STAT} --by region -e instructions -- taskset -c 1,5 regions threads 1"),
    )
    def test_a_thread_that_moves_between_core_types(self, *results):
        """Half of the time at 8 instructions a ns, and half at 3."""
        for result in results:
            with self.subTest(result.command):
                self.assert_median(result.tables(), TIME, "solve", 0.1, percent=2)
                rows = [table.event("instructions") for table in result.tables()]
                self.assert_near(median(row.value["solve"] for row in rows), 0.1 * 5.5e9, 3)
                self.assertEqual({row.coverage["solve"] for row in rows}, {1})

    @in_guest(f"{STAT} --by region -g TMA -C 1 -o tree.json -- regions spin a 300 && percore report --format json tree.json")
    def test_a_region_has_a_top_down_tree_that_json_keeps(self, result):
        table = result.table()
        self.assertEqual([table], parse_json(result.files["tree.json"]))
        shares = [row["values"][0] for row in table["metrics"] if row.get("parent", 0) is None]
        self.assert_near(sum(shares), 100, 1)
        self.assertEqual([key["name"] for key in table.who("bottleneck")], ["a"])


class SapphireRapids(SiliconCase):
    machine = "sapphirerapids"

    @in_guest(
        f"{STAT} --region a -C 1 -- regions spin a 50 2",
        f"SUDO_UID=65534 SUDO_GID=65534 SUDO_USER=nobody {STAT} --region a -C 1 -- regions spin a 50 2",
        f"confine --nobody {STAT} --region a -C 1 -- regions spin a 50 2",
    )
    def test_a_region_has_the_default_groups_counters_with_any_rights(self, *results):
        for result in results:
            self.assert_near(result.table().metric("IPC")["total"], 1.5, 1, result.command)

    @in_guest("percore compare --format json --region a -e instructions --run 'regions spin a 50' --run 'regions spin a 100'")
    def test_compare_has_a_regions_counts(self, result):
        rows = {row["name"]: row for row in result.table()["rows"]}
        self.assert_near(rows["instructions"]["base"], 0.05 * 3e9 * 1.5, 2)
        self.assert_near(rows["instructions"]["change"], 1, 2)

    @in_guest(
        """
        for rank in 0 1 2 3; do
            set -- 0 2 4 5; shift $rank
            PMI_RANK=$rank PMI_SIZE=4 percore stat -c $1 -g OVERVIEW -S 2s -o r%r.json &
        done
        wait; percore report --format json r*.json
        """
    )
    def test_ipc_is_pooled_and_each_package_counts_once(self, result):
        """CPUs 0-3 are socket 0. CPU 5 is half busy at 2400 MHz with an IPC of 0.5."""
        table = result.table()
        files = [parse_json(result.files[f"r{rank}.json"])[0] for rank in range(4)]
        for name in "IPC", "Power [W]":
            self.assertEqual(table.metric(name)["values"], [it.metric(name)["total"] for it in files])
        self.assert_near(table.metric("IPC")["total"], (3 * 3000 * 1.5 + 1200 * 0.5) / (3 * 3000 + 1200), 1)
        watts = table.metric("Power [W]")
        self.assert_near(watts["total"], watts["values"][0] + watts["values"][2], 0.5)

    @in_guest(
        """
        for rank in 0 1 2; do
            PMI_RANK=$rank percore stat -g ENERGY -S 1s --record r%r.percore -o /dev/null &
        done
        wait
        for options in '' '--by thread' '--timeline'; do
            for rank in 0 1 2; do percore report r$rank.percore $options -o r$rank.json; done
            percore report --format json r?.json || exit
        done
        """
    )
    def test_both_packages_count_once_whatever_the_files_are_by(self, result):
        self.assertEqual(len(result.tables()), 3)
        for table in result.tables():
            self.assert_near(table.metric("Power [W]")["total"], 150 + 100, 0.5)

    @in_guest(
        *(
            f"""
            percore stat -g ENERGY -c 0 --by {fold} -o part.json >&2 && percore report part.json >boxes
            percore report --format json --metric 'x={{power/energy-pkg/}}/instructions' part.json
            """
            for fold in ("cpu", "socket")
        )
    )
    def test_json_knows_that_only_a_part_of_a_package_was_measured(self, *results):
        for result in results:
            self.assertIn("Not only of the measured CPUs: Energy [J]", result.files["boxes"])
            self.assert_absent(result.table().metric("x"), "undefined")
