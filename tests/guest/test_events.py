"""Built-in groups and vendor events on the simulated machines, whose files state the true rates."""

import json
import os
import re

from support.guest import GuestCase, in_guest, thrice
from support.host import SAMPLES, sample_file

JSON = "percore stat --format json"
LISTS = SAMPLES / "vendor-events"
VENDOR_SAMPLE = int(os.environ.get("VENDOR_SAMPLE", 200))  # 1000 takes them all
CYCLES = {("cpu", "0x3c", "0x0"), ("cpu", "0x76", "0x0")}
TMA = ("Retiring [%]", "Bad speculation [%]", "Front end [%]", "Back end [%]")
MEM = tuple(f"Memory {part}bandwidth [MBytes/s]" for part in ("read ", "write ", ""))
# By their default rates, a thread would run alone for longer than it runs.
SIBLING_IDLE = "sim 'rate cpu 0x13c 0 1000000' 'rate cpu 0x23c 0 1000000'"


def every_group(cpus="0"):
    return f"""
        offered=$(percore list groups | awk '$2 == "yes" || $2 == "partly" {{print $1}}')
        chosen=$(echo "$offered" | grep -Evx 'OVERVIEW|SCHED|CLOCK|ENERGY|PSTATE' | sed 's/^/-g /')
        {JSON} -S 1s -c {cpus} $chosen
    """


def against_perf(cpus, folder):
    """Opens vendor events that both programs know, spread evenly, with perf and then percore."""
    lists = f"--events-dir /w/lists/{folder}"
    return f"""
        [ -d /w/lists ] || exit 0
        # This spares listing libpfm4's thousands of names.
        LIBPFM_FORCE_PMU=perf percore list events --format json {lists} | grep '"/w/lists' >listed
        perf list --raw-dump | tr ' ' '\\n' >known
        grep '"refusal": null' listed | cut -d'"' -f10 | tr A-Z a-z | sort -u | grep -Fxf known >both
        awk -v n=$(wc -l <both) 'NR * {VENDOR_SAMPLE} % n < {VENDOR_SAMPLE}' both >names
        events=$(xargs <names | tr ' ' ,)
        cat /proc/simpmu >before
        perf stat -C {cpus} -e $events true 2>perf.out || exit
        cat /proc/simpmu >between
        percore stat -c {cpus} -S 10ms {lists} -e $events --format csv >/dev/null || exit
        cat /proc/simpmu >after
    """


def opened(before, after):
    """The (PMU without box number, config, config1) of what was opened between two listings."""
    lines = "\n".join(set(after.splitlines()) - set(before.splitlines()))
    # Findings read the msr PMU beside whatever is asked for.
    return set(re.findall(r"^event (?!msr )(\S+?)(?:_\d+)? (\S+) config1=(\S+)", lines, re.M))


def encoding(term):
    return re.sub(r"_\d+$", "", term["pmu"]), term["config"], term["config1"]


class EventsCase(GuestCase):
    files = {"lists": LISTS} if LISTS.exists() else {}

    def assert_metrics(self, result, column, metrics, values):
        for metric, expected in zip(metrics, values):
            self.assert_median(result.tables(), metric, column, expected)

    def assert_groups(self, result, names):
        """Just these of the counter groups are offered, and each has counted something."""
        tables = {table["group"]: table for table in result.tables()}
        self.assertEqual(set(tables), set(names.split()))
        for table in tables.values():
            own = table["metrics"][4:] or table["metrics"]  # after run time, clock and CPI
            self.assertTrue(any(metric["total"] is not None for metric in own), table)

    def assert_like_perf(self, result, ours=(), perfs=(), refused=()):
        """The exceptions: (PMU, event) that only we open so, what perf opens instead, and the
        reasons for which we refuse an event that perf lists. perf 6.1 carries lists of 2022."""
        sample_file("vendor-events")
        files = result.expect().files
        names, known = set(files["names"].split()), set(files["known"].split())
        events = [json.loads(line) for line in files["listed"].splitlines()]
        events = [event for event in events if event["name"].lower() in known]
        chosen = [event for event in events if event["name"].lower() in names]
        wanted = {(event["name"], encoding(term)) for event in chosen for term in event["terms"]}
        by_perf = opened(files["before"], files["between"])
        by_percore = opened(files["between"], files["after"])
        self.assertGreaterEqual(len(names), 200)
        # Events that take turns are counted beside cycles.
        self.assertEqual({code for _, code in wanted} - CYCLES, by_percore - CYCLES)
        # Another name for the same code can hide a difference here, but not in the next check.
        differing = {(code[0], name) for name, code in wanted if code not in by_perf}
        self.assertEqual(differing - set(ours), set())
        self.assertEqual(by_perf - by_percore - set(perfs), set())
        refusals = [event["refusal"] for event in events if event["refusal"]]
        self.assertEqual([text for text in refusals if not text.startswith(refused)], [])


class Jaketown(EventsCase):
    machine = "jaketown"

    @in_guest(*(thrice(f"{JSON} -g MEM --by socket -S 500ms -c {cpus}") for cpus in ("0-7", "3,6")))
    def test_memory_bandwidth_whichever_cpus_are_selected(self, *results):
        for result in results:
            self.assert_metrics(result, "socket0", MEM, (25600, 12800, 38400))
            self.assert_metrics(result, "socket1", MEM, (2560, 1280, 3840))
            self.assert_metrics(result, "total", MEM, (28160, 14080, 42240))

    @in_guest(
        *(
            f"[ -d /w/lists ] || exit 0; {JSON} -S 10ms --events-dir /w/lists/perfmon -e {event}"
            " && cat /proc/simpmu >opened"
            for event in (
                "UNC_C_LLC_LOOKUP.DATA_READ",
                "UNC_C_LLC_LOOKUP.DATA_READ/filter_state=0x1f/",
                "UNC_H_ADDR_OPC_MATCH.FILT",
            )
        )
    )
    def test_an_event_that_needs_a_filter(self, bare, filtered, without_terms):
        sample_file("vendor-events")
        self.assertRegex(
            bare.expect().stderr, r"^percore: UNC_C\S+ needs a filter.*filter_state.*\n$"
        )
        self.assertEqual(filtered.expect().stderr, "")
        self.assertIn("event uncore_cbox_1 0x334 config1=0x7c0000 ", filtered.files["opened"])
        self.assertRegex(without_terms.expect().stderr, "needs a filter.*uncore_ha has no term")

    @in_guest(SIBLING_IDLE + every_group())
    def test_every_group_runs(self, result):
        self.assert_groups(
            result, "BRANCH DATA L1 L2 L3 TLB TLB_DATA TLB_INSTR FLOPS FLOPS_SP FLOPS_DP MEM NUMA TMA"
        )

    @in_guest(against_perf("0", "perfmon"))
    def test_vendor_events(self, result):
        self.assert_like_perf(
            result,
            # perf's list lacks the state, so its three events are one.
            ours=[("uncore_pcu", f"UNC_P_POWER_STATE_OCCUPANCY.CORES_C{n}") for n in (0, 3, 6)],
            perfs=[("uncore_pcu", "0x80", "0x0")],
            # These need ExtSel, which Linux cannot set there; perf fails on them too.
            refused=tuple(
                f"this kernel's uncore_{unit} cannot take event=0x1" for unit in ("pcu", "ubox")
            ),
        )


class AlderLake(EventsCase):
    machine = "alderlake"

    @in_guest(f"{JSON} -g FLOPS_DP -c 0,4 -S 50ms")
    def test_an_event_of_the_p_cores_alone(self, result):
        row = result.table().metric("DP [MFLOP/s]")
        self.assertEqual(row.absent, {"0": None, "4": "unsupported"})
        self.assertEqual(row["total"], row.value["0"])

    @in_guest(every_group("0,4"))
    def test_every_group_runs(self, result):
        self.assert_groups(
            result, "BRANCH DATA L1 L2 L3 TLB TLB_DATA TLB_INSTR FLOPS FLOPS_SP FLOPS_DP TMA"
        )

    @in_guest(against_perf("0,4", "perfmon"))
    def test_vendor_events(self, result):
        # perf's list has these names for the other core type alone.
        new_on_p = ["BACLEARS.ANY", "BR_MISP_RETIRED.INDIRECT"]
        new_on_e = """
            UOPS_ISSUED.ANY L2_REQUEST.ALL L2_REQUEST.MISS OCR.DEMAND_DATA_RD.DRAM
            BR_INST_RETIRED.NEAR_TAKEN BR_MISP_RETIRED.NEAR_TAKEN MISC_RETIRED.LBR_INSERTS
            ARITH.IDIV_ACTIVE ARITH.FPDIV_ACTIVE ARITH.DIV_ACTIVE
        """.split()
        # Intel has since taken a bit from these two, and given ARITH.IDIV_ACTIVE a cmask.
        changed_on_e = ["OCR.DEMAND_DATA_RD.L3_HIT", "OCR.DEMAND_RFO.L3_HIT"]
        self.assert_like_perf(
            result,
            ours=[("cpu_core", name) for name in new_on_p + ["ARITH.IDIV_ACTIVE"]]
            + [("cpu_atom", name) for name in new_on_e + changed_on_e],
            perfs=[
                ("cpu_atom", "0x1b7", "0x3f803c0001"),
                ("cpu_atom", "0x1b7", "0x3f803c0002"),
                ("cpu_core", "0x8b0", "0x0"),
            ],
        )


class Haswell(EventsCase):
    machine = "haswell"

    @in_guest(thrice(f"{JSON} -g MEM -S 500ms"))
    def test_memory_bandwidth_of_a_client(self, result):
        self.assert_metrics(result, "total", MEM, (6400, 3200, 9600))

    # CPU 5 has 14e9 slots a second alone, and half as many beside its sibling.
    @in_guest(
        *(
            f"sim 'rate cpu 0x13c 5 100000000' 'rate cpu 0x23c 5 {alone}'"
            " 'rate cpu 0x2c2 5 2800000000' 'rate cpu 0x10e 5 3100000000'"
            " 'rate cpu 0x100030d 5 100000000' 'rate cpu 0x19c 5 1400000000'\n"
            + thrice(f"{JSON} -g TMA -c 5 -S 500ms")
            for alone in (100000000, 0)
        )
    )
    def test_classic_top_down(self, alone, shared):
        # Six events take turns on four counters, and two of the shares are differences.
        for result, shares in (alone, (20, 5, 10, 65)), (shared, (40, 10, 20, 30)):
            for metric, share in zip(TMA, shares):
                self.assert_median(result.tables(), metric, "5", share, percent=200 / share)

    @in_guest(
        "sim 'rate cpu 0x151 5 100000000' 'rate cpu 0x10f0 5 50000000' 'rate cpu 0x280 5 25000000'\n"
        + thrice(f"{JSON} -g L2 -c 5 -S 500ms")
    )
    def test_cache_traffic(self, result):
        names = [f"{name} bandwidth [MBytes/s]" for name in ("L2D load", "L2D evict", "L2")]
        self.assert_metrics(result, "5", names, (6400, 3200, 11200))

    @in_guest(SIBLING_IDLE + every_group())
    def test_every_group_runs(self, result):
        self.assert_groups(result, "BRANCH DATA L1 L2 L3 TLB TLB_DATA TLB_INSTR MEM TMA")

    # A damaged list would be fatal if it were read, and the loader tells what it loads.
    @in_guest(
        *(
            f"""
            mkdir lists; echo GenuineIntel-6-3C,V1,/core.json,core >lists/mapfile.csv
            echo '{content}' >lists/core.json
            export LD_DEBUG=files LD_DEBUG_OUTPUT=$PWD/loaded
            {command}
            """
            for content, command in (
                ("[", "percore list groups --events-dir lists"),
                ("[", f"{JSON} -S 10ms --events-dir lists -g OVERVIEW -g TMA -g MEM -g L2"),
                ("[", f"{JSON} -S 10ms --events-dir lists -e INST_RETIRED:ANY_P"),
                ("[]", f"{JSON} -S 10ms --events-dir lists -e INST_RETIRED:ANY_P"),
            )
        )
    )
    def test_built_in_groups_need_neither_json_nor_libpfm(self, bound, run, damaged, named):
        def loaded(result):
            return "".join(text for name, text in result.files.items() if name.startswith("loaded"))

        self.assertNotIn("core.json", bound.expect().stdout)
        for result in bound, run.expect():
            self.assertIn("libc.so", loaded(result))
            self.assertNotIn("libpfm", loaded(result))
        self.assert_refused(damaged, 2, "lists/core.json")
        self.assertIn("libpfm", loaded(named.expect()))

    @in_guest(against_perf("0", "perfmon"))
    def test_vendor_events(self, result):
        self.assert_like_perf(result)


class SapphireRapids(EventsCase):
    machine = "sapphirerapids"

    @in_guest(*(thrice(f"{JSON} -g {group} -S 300ms") for group in ("MEM", "FLOPS_DP")))
    def test_known_rates(self, memory, flops):
        self.assert_metrics(memory, "total", MEM, (19200, 6400, 25600))
        names = ("DP [MFLOP/s]", "AVX DP [MFLOP/s]", "Vectorization ratio")
        self.assert_metrics(flops, "0", names, (1000, 800, 100 * 175 / 275))

    @in_guest(every_group())
    def test_every_group_runs(self, result):
        self.assert_groups(
            result, "BRANCH DATA L1 L2 L3 TLB TLB_DATA TLB_INSTR FLOPS FLOPS_SP FLOPS_DP MEM NUMA TMA"
        )

    @in_guest(against_perf("0", "perfmon"))
    def test_vendor_events(self, result):
        # Intel has since given ARITH.IDIV_ACTIVE a cmask.
        self.assert_like_perf(
            result, ours=[("cpu", "ARITH.IDIV_ACTIVE")], perfs=[("cpu", "0x8b0", "0x0")]
        )


class Zen3(EventsCase):
    machine = "zen3"

    @in_guest(f"sim 'rate cpu 0x5c44 1 4800000'; {JSON} -S 200ms")
    def test_last_level_misses_are_not_the_generic_l2_misses(self, result):
        self.assert_near(result.table().metric("LLC MPKI").value["1"], 0.5, 1)

    @in_guest(every_group())
    def test_every_group_runs(self, result):
        self.assert_groups(result, "BRANCH DATA L1 L2 L3 TLB TLB_INSTR FLOPS MEM NUMA")

    @in_guest(against_perf("0", "linux"))
    def test_vendor_events(self, result):
        self.assert_like_perf(result)


class Zen4(EventsCase):
    machine = "zen4"

    @in_guest(thrice(f"{JSON} -g L3 -S 500ms"))
    def test_known_rates(self, cache):
        self.assert_metrics(cache, "0", ("LLC MPKI", "Clock [MHz]", "CPI"), (4, 3000, 0.5))

    @in_guest(every_group())
    def test_every_group_runs(self, result):
        self.assert_groups(result, "BRANCH DATA L1 L2 L3 TLB TLB_INSTR FLOPS MEM NUMA TMA")
