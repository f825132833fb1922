"""The top-down tree and vendors' metrics, on the real drivers. Each test sets the true rates."""

import re
import unittest

from support.guest import TERMINAL, SiliconCase, in_guest
from support.host import SAMPLES
from support.results import parse_json

LISTS = SAMPLES / "vendor-events"
STAT = "percore stat --format json"
NOBODY = "confine --nobody"
PERFMON, LINUX = "--events-dir /w/lists/perfmon", "--events-dir /w/lists/linux/metrics/x86"
LEVEL_3 = ("L1 bound", "L2 bound", "L3 bound", "DRAM bound", "Store bound")


def sim(rates_by_cpu):
    lines = (f"'rate cpu {code:#x} {cpu} {rate:.0f}'" for cpu, rates in rates_by_cpu.items() for code, rate in rates.items())
    return f"sim {' '.join(lines)}\n"


def shares_of(cpu):
    """Percentages that differ from CPU to CPU. The memory and the DRAM hold back all of them."""
    return {
        "Retiring": 30 - 2 * cpu,
        "Heavy operations": 8 - cpu,
        "Light operations": 22 - cpu,
        "Bad speculation": 12,
        "Branch mispredicts": 9,
        "Machine clears": 3,
        "Front end": 14 - cpu,
        "Fetch latency": 10 - cpu,
        "Fetch bandwidth": 4,
        "Back end": 44 + 3 * cpu,
        "Memory bound": 35 + 3 * cpu,
        "Core bound": 9,
        **dict(zip(LEVEL_3, (8, 3, 4, 20 + 4 * cpu, 12 - cpu))),
    }


def golden_cove(cpu, hz):
    """The front end drops 3 % of the slots, which the hardware counts as front-end bound."""
    share, dropped = shares_of(cpu), 3
    of_slots = {
        0x400: 100,
        0x1A4: 100,
        0x8000: share["Retiring"],
        0x8100: share["Bad speculation"] - dropped,
        0x8200: share["Front end"] + dropped,
        0x8300: share["Back end"],
        0x8400: share["Heavy operations"],
        0x8500: share["Branch mispredicts"],
        0x8600: share["Fetch latency"] + dropped,
        0x8700: share["Memory bound"],
        0x10AD: dropped,
    }
    stalls = [share[name] for name in LEVEL_3]
    of_cycles = {
        0x3C: 100,
        0x50021A6: sum(stalls[0:4]),
        0x3000347: sum(stalls[1:4]),
        0x5000547: sum(stalls[2:4]),
        0x9000947: stalls[3],
        0x20040A6: stalls[4],
    }
    rates = {code: 6 * hz * percent / 100 for code, percent in of_slots.items()}
    return rates | {code: hz * percent / 100 for code, percent in of_cycles.items()}


def gracemont_shares(cpu):
    shares = shares_of(cpu)
    shares["Resource bound"] = shares.pop("Memory bound")
    return {name: share for name, share in shares.items() if "operations" not in name and name not in LEVEL_3}


def gracemont(cpu, hz):
    codes = {
        0xC2: "Retiring",
        0x473: "Branch mispredicts",
        0x373: "Machine clears",
        0x71: "Front end",
        0x7271: "Fetch latency",
        0x8D71: "Fetch bandwidth",
        0x74: "Back end",
        0x174: "Core bound",
    }
    return {0x3C: hz} | {code: 5 * hz * gracemont_shares(cpu)[name] / 100 for code, name in codes.items()}


def zen_shares(cpu):
    """The other thread takes a tenth of the slots."""
    shares = {name: 0.9 * share for name, share in shares_of(cpu).items() if name not in LEVEL_3}
    return shares | {"SMT contention": 10}


def zen(cpu, hz):
    share = zen_shares(cpu)
    percents = {
        0xC1: share["Retiring"],
        0x1000000C2: share["Heavy operations"],
        0x7AA: share["Retiring"] + share["Bad speculation"],
        0xC3: share["Branch mispredicts"] / 20,
        0x96: share["Machine clears"] / 20,
        0x1000001A0: share["Front end"],
        0x1060001A0: share["Fetch latency"] / 6,
        0x100001EA0: share["Back end"],
        0x2D6: share["Back end"] / 7,
        0xA2D6: share["Memory bound"] / 7,
        0x1000060A0: share["SMT contention"],
    }
    return {0x76: hz} | {code: 6 * hz * percent / 100 for code, percent in percents.items()}


def tree_runs(rates, *task_cpus):
    """Each CPU, then a task without root, and its threads by themselves."""
    tree = "-g TMA --level 3"
    yield f"{sim(rates)} {STAT} {tree} -S 4s"
    for cpu in task_cpus:
        yield f"{sim(rates)} {NOBODY} {STAT} {tree} --task --by all -C {cpu} -- work spin 1000"


class TreeCase(SiliconCase):
    boots_alone = True  # Rates that the machine's file lacks stay set.

    def assert_shares(self, table, column, shares):
        """Within 1 point on levels 1 and 2, and within 3 below. Other nodes have no value."""
        values = {row["name"].removesuffix(" [%]"): table.metric(row["name"]).cell(column) for row in table["metrics"] if "parent" in row}
        self.assertEqual({name for name, value in values.items() if value is not None}, set(shares))
        for name, share in shares.items():
            self.assertAlmostEqual(values[name], share, delta=3 if name in LEVEL_3 else 1, msg=f"{name} of {column}")

    def sentences(self, table):
        return [finding["text"] for finding in table["findings"] if finding["kind"] == "bottleneck"]


SAPPHIRE_RATES = {cpu: golden_cove(cpu, 3e9) for cpu in range(8)}
SAPPHIRE = sim(SAPPHIRE_RATES)
# What loads, stores, branches and cache misses each CPU retires in a second.
RETIRED = {0x81D0: 1.5e9, 0x82D0: 0.5e9, 0xC4: 0.9e9, 0xC5: 9e6, 0x8D1: 90e6, 0x10D1: 45e6, 0x20D1: 9e6, 0xC0: 4.5e9}
# By default an event counts some millions a second. What deep nodes divide by must count more.
DIVISORS = {0x2EC: 3e9, 0x1B1: 5e9, 0x1AE: 7e9, 0x2C2: 4.68e9, 0x10401AD: 12e6, 0x10401C3: 1e6, 0x10009B0: 3e8}
PERF_METRICS = (
    *("tma_retiring", "tma_frontend_bound", "tma_backend_bound", "tma_bad_speculation", "tma_memory_bound", "tma_fetch_latency"),
    *("CPI", "IPC", "IpLoad", "IpStore", "IpMispredict", "L1MPKI", "L2MPKI"),
)
BOTH_TOOLS = f"""
for metric in {" ".join(PERF_METRICS)}; do
    perf stat -C 2 -x, -M $metric -o perf-$metric sleep 2
    {STAT} -c 2 -S 2s {PERFMON} -M $metric >perfmon-$metric
    {STAT} -c 2 -S 2s {LINUX} -M $metric >linux-$metric
done
"""


class SapphireRapids(TreeCase):
    machine = "sapphirerapids"

    @in_guest(*tree_runs(SAPPHIRE_RATES, 5))
    def test_the_tree_of_each_cpu_and_of_a_task(self, cpus, task):
        for cpu in range(8):
            self.assert_shares(cpus.table(), str(cpu), shares_of(cpu))
        self.assert_shares(task.table(), "total", shares_of(5))
        self.assertEqual(cpus.table().metric("L3 bound [%]")["parent"], "Memory bound [%]")
        self.assertIsNone(cpus.table().metric("Back end [%]")["parent"])
        flagged = [row["name"] for row in cpus.table()["metrics"] if any(row["flagged"])]
        self.assertEqual(flagged, ["Back end [%]", "Memory bound [%]", "DRAM bound [%]"])
        (sentence,) = self.sentences(task.table())
        self.assertRegex(sentence, r"Back end 59 %.*Memory bound 50 %.*DRAM bound 40 %")

    @in_guest(
        f"""{SAPPHIRE}
percore record -g TMA --level 3 -o run -- sh -c 'work name one cpu 1 spin 600; work name six cpu 6 spin 600'
percore report --format json --by thread run >threads; percore report --format json run >cpus; rm run"""
    )
    def test_a_recording_keeps_the_tree_of_each_thread(self, result):
        (threads,), (cpus,) = (parse_json(result.expect().files[name]) for name in ("threads", "cpus"))
        self.assert_shares(cpus, "3", shares_of(3))
        for name, cpu in {"one": 1, "six": 6}.items():
            self.assert_shares(threads, threads.column_of(command=name), shares_of(cpu))

    @in_guest(f"{sim({1: {0x1D3: 9e6, 0x2D3: 1e6}, 6: {0x1D3: 1e6, 0x2D3: 3e6}})} {STAT} -g NUMA -c 1,6")
    def test_numa(self, result):
        self.assertEqual([round(value) for value in result.table().metric("Remote DRAM [%]")["values"]], [10, 75])
        self.assert_near(result.table().metric("Local DRAM [%]")["total"], 100 * 10 / 14, 1)

    @in_guest(
        f"""{TERMINAL}{SAPPHIRE}{sim({3: RETIRED})}
look() {{ echo forget >/proc/simpmu; tmux send-keys $2; await "$3"; sleep 2; tmux capture-pane -p >$1; cat /proc/simpmu >$1-events; }}
start -C 3 -- work sleep 100000
await 'last [0-9]'
look roots 6 'Back end .*[0-9]'
look level2 'End Enter' 'Memory bound .*[0-9]'
look level3 'Down Enter' 'DRAM bound .*[0-9]'
look leaf 'Down Down Down Down Enter' 'Functions'
"""
    )
    def test_the_view_counts_what_is_open_and_samples_a_leaf(self, result):
        files = result.expect().files
        for name, shown, hidden in ("roots", "Back end", "Memory"), ("level2", "Memory bound", "L3"), ("level3", "DRAM bound", "Fetch"):
            share = re.search(rf"^\W*{shown}\b\D+([\d.]+)", files[name], re.MULTILINE)
            self.assertAlmostEqual(float(share[1]), shares_of(3)[shown], delta=1, msg=files[name])
            self.assertNotRegex(files[name], rf"(?m)^\W*{hidden}")
        self.assertNotIn("0x9000947", files["roots-events"] + files["level2-events"])
        self.assertIn("0x9000947", files["level3-events"])
        self.assertRegex(files["leaf"], "DRAM bound(.*\n)+.*L3_LOAD_MISSES")
        self.assertIn("0x20d1", files["leaf-events"])


@unittest.skipUnless(LISTS.exists(), "needs $PERCORE_SAMPLES/vendor-events")
class VendorsFiles(TreeCase):
    machine = "sapphirerapids"
    files = {"lists": LISTS}

    @in_guest(SAPPHIRE + sim({2: RETIRED}) + BOTH_TOOLS)
    def test_metrics_agree_with_perf(self, result):
        for name in PERF_METRICS:
            printed = re.search(rf"([\d.]+),(% +)?{name}$", result.files[f"perf-{name}"], re.MULTILINE)
            last_digit = 10 ** -len(printed[1].partition(".")[2])
            for layout in "perfmon", "linux":
                (row,) = parse_json(result.files[f"{layout}-{name}"])[0]["metrics"]
                with self.subTest(name, layout=layout):
                    self.assertAlmostEqual(row["total"], float(printed[1]), delta=last_digit + row["total"] / 200)

    @in_guest(
        *(f"{SAPPHIRE} {STAT} -c 2 {files} -M {names}" for files in (PERFMON, LINUX) for names in ("TMA_RETIRING,cpi", "rEtIrInG,Cpi")),
        unknown=f"{STAT} {PERFMON} -M retirng",
    )
    def test_names_in_any_letter_case(self, *results, unknown):
        for result in results:
            totals = {row["name"].lower().removeprefix("tma_"): row["total"] for row in result.table()["metrics"]}
            self.assertAlmostEqual(totals["retiring"], 26, delta=1)
            self.assert_near(totals["cpi"], 3 / 4.5, 1)
        self.assert_refused(unknown, 2, "'Retiring'")

    @in_guest(
        f"""{SAPPHIRE}{sim({2: RETIRED | DIVISORS})}
grep -qx 1 /proc/sys/kernel/nmi_watchdog && {STAT} {PERFMON} -g TMA --level 6 -c 2 -S 20s"""
    )
    def test_a_tree_of_more_events_than_counters_gives_every_node(self, result):
        table = result.table()
        self.assertGreater(len(table["events"]), 100)
        self.assertGreater(len(table["metrics"]), 90)
        self.assertEqual({row["absent"][0] for row in table["events"]}, {None})
        for row in table["metrics"]:
            with self.subTest(row["name"]):
                self.assertTrue(row["total"] is not None and 0 <= row["total"] <= 100, row)
                self.assertTrue(0 < row["coverage"][0] <= 1, row)
        for name, share in shares_of(2).items():
            self.assertAlmostEqual(table.metric(f"{name} [%]")["total"], share, delta=3 if name in LEVEL_3 else 1, msg=name)

    @in_guest(
        *(f"{sim({2: {0x3C: 3e9, 0x10009B0: rate}})} {STAT} {PERFMON} {what} -c 2" for what in ("-M Divider", "-g TMA --level 3") for rate in (1.5e9, 3.1e9, 4.5e9))
    )
    def test_a_share_beyond_100_percent_is_not_shown_as_measured(self, *results):
        half, little, much, half_in_tree, little_in_tree, much_in_tree = (
            result.table().metric(name) for result, name in zip(results, 3 * ["Divider"] + 3 * ["Divider [%]"])
        )
        self.assert_near(half["total"], 50, 1)
        self.assertAlmostEqual(half_in_tree["total"], 50, delta=3)
        for row in little, much, much_in_tree:
            self.assert_absent(row, "not-counted")
        self.assertTrue(little_in_tree["total"] <= 100 and little_in_tree.coverage["2"] < 1, little_in_tree)


class AlderLake(TreeCase):
    machine = "alderlake"
    rates = {cpu: golden_cove(cpu, 4e9) if cpu < 4 else gracemont(cpu, 3e9) for cpu in range(8)}

    @in_guest(*tree_runs(rates, 1, 6))
    def test_the_tree_of_each_cpu_and_of_a_task(self, cpus, on_p_core, on_e_core):
        for cpu in range(8):
            self.assert_shares(cpus.table(), str(cpu), shares_of(cpu) if cpu < 4 else gracemont_shares(cpu))
        self.assert_shares(on_p_core.table(), "total", shares_of(1))
        self.assert_shares(on_e_core.table(), "total", gracemont_shares(6))
        self.assertRegex("\n".join(self.sentences(cpus.table())), r"(?s)(?=.*0-3.*DRAM bound)(?=.*4-7.*Resource bound)")


class Zen4(TreeCase):
    machine = "zen4"

    @in_guest(*tree_runs({cpu: zen(cpu, 3.6e9) for cpu in range(8)}, 5))
    def test_the_tree_of_each_cpu_and_of_a_task(self, cpus, task):
        for cpu in range(8):
            self.assert_shares(cpus.table(), str(cpu), zen_shares(cpu))
        self.assert_shares(task.table(), "total", zen_shares(5))

    @in_guest(f"{sim({1: {0x843: 3e6, 0x4043: 1e6}})} {STAT} -g NUMA -c 1", f"{STAT} -e ref-cycles -c 1")
    def test_numa_and_reference_cycles(self, numa, reference):
        self.assert_near(numa.table().metric("Remote DRAM [%]")["total"], 25, 1)
        self.assert_near(reference.table().event("ref-cycles")["total"], 2.4e9 * reference.table()["seconds"], 1)
