"""LIKWID's own groups on the simulated machines, and pinning beside the real likwid-pin."""

import re

from support.guest import GuestCase, in_guest, thrice
from support.likwid import GROUPS, ROOT, csv_tables, needs_likwid, section
from support.results import parse_json


def install(folder):
    """As personal groups, with percore under LIKWID's name."""
    return f"""
        mkdir -p /tmp/.likwid/groups && ln -sfn /w/{folder} /tmp/.likwid/groups/{folder}
        ln -sf /w/percore /usr/bin/likwid-perfctr
    """


def groups_of(folder):
    """PORT_USAGE needs SMT off, and QPI a PMU that no machine here has."""
    paths = (GROUPS / folder).glob("*")
    return sorted(path for path in paths if path.stem not in ("PORT_USAGE", "QPI"))


def run_all(folder):
    """One run, which lasts until each group has had a turn."""
    groups = groups_of(folder)
    return f"""{install(folder)}
        likwid-perfctr -c 1 -t 20ms -o turns.csv {" ".join(f"-g {path.stem}" for path in groups)} \\
            sh -c 'until grep -q ^{len(groups)}, turns.csv; do sleep 0.3; done' || exit
        cat /proc/simpmu >opened
    """


class GroupsCase(GuestCase):
    def missing_metrics(self, result, folder):
        """By group, the metrics without a value. A note must name each."""
        lines = [line.split(",") for line in result.expect().files["turns.csv"].splitlines()]
        turns = [line for line in lines if not line[0].startswith("#")]
        missing = {}
        for number, path in enumerate(groups_of(folder)):
            names = [" ".join(words[:-1]) for words in section(path, "METRICS")]
            self.assertEqual(turns[number][:3], [str(number + 1), str(len(names)), "1"])
            if absent := [name for name, cell in zip(names, turns[number][4:]) if cell == "-"]:
                missing[path.stem] = absent
            for name in absent:
                self.assertIn(name, result.stderr, path.stem)
        return missing

    def values(self, result, title):
        rows = csv_tables(result.expect().stdout)[title]
        return {
            name: [float(cell) for cell in cells if re.fullmatch(r"[\d.e+-]+(?<=\d)", cell)]
            for name, cells in rows.items()
        }

    def assert_opened(self, result, *events):
        for event in events:
            self.assertIn(f"event {event}", result.files["opened"])


@needs_likwid
class Haswell(GroupsCase):
    machine = "haswell"
    files = {"haswell": GROUPS / "haswell"}

    @in_guest(run_all("haswell"))
    def test_every_group(self, result):
        lacking = {  # the machine has no CBo, no uncore clock and no GPU domain
            "CACHES": [
                f"{way} {measure}"
                for way in ("System to L3", "L3 to system", "L3 to/from system")
                for measure in ("bandwidth [MBytes/s]", "data volume [GBytes]")
            ],
            "CLOCK": ["Uncore Clock [MHz]"],
            "ENERGY": ["Energy PP1 [J]", "Power PP1 [W]"],
        }
        self.assertEqual(self.missing_metrics(result, "haswell"), lacking)

    @in_guest(install("haswell") + thrice("likwid-perfctr -c 2,5 -g ENERGY -S 1s -O"))
    def test_the_header_has_the_clock(self, result):
        _, header, _ = sorted(re.findall(r"Haswell processor\n.*\n", result.expect().stdout))
        self.assertRegex(header, r"Haswell processor\nCPU clock:\t3\.(09|10|11) GHz\n")

    @in_guest(f"{install('haswell')} likwid-perfctr -c 2,5 -g ENERGY -S 1s -O")
    def test_a_socket_stands_in_one_cpu(self, result):
        metrics = self.values(result, "Group 1 Metric")
        self.assertEqual(metrics["Temperature [C]"], [45, 71])
        self.assertEqual(metrics["Power [W]"][1], 0)
        self.assert_near(metrics["Power [W]"][0], 35, 10)
        self.assert_near(metrics["Clock [MHz]"][1], 3500, 2)
        self.assert_near(metrics["CPI"][1], 0.4, 1)

    @in_guest("percore --likwid -c 5 -T 250ms -S 1500ms -O -g r151:PMC0 -g r10f0:PMC0")
    def test_groups_count_only_in_their_turns(self, result):
        seconds = 0
        for number, code in (1, 0x151), (2, 0x10F0):
            events = self.values(result, f"Group {number} Raw")
            (own_s,) = events["Runtime (RDTSC) [s]"]
            shared, own = events["INSTR_RETIRED_ANY"][0], events[f"r{code:x}"][0]
            self.assert_near(shared / own_s, 3500e6 * 2.5, 10)
            self.assert_near(own / shared, 1000 * (1 + code) / (3500e6 * 2.5), 0.1)
            seconds += own_s
        self.assertLess(seconds, 2)  # not 1.5 each

    @in_guest(
        """
        percore --likwid -c 0 -S 10ms -g UOPS_ISSUED_ANY:PMC0:THRESHOLD=10:invert:KERNEL,\\
        GENERIC_EVENT:PMC1:CONFIG=0xab:UMASK=0x02,L2_RQSTS_ALL_CODE_RD:PMC2,MISTAKE:PMC3 -O
        cat /proc/simpmu >opened
        """
    )
    def test_an_event_string(self, result):
        self.assert_opened(
            result,
            "cpu 0x1080010e config1=0x0 user=1 kernel=1",
            "cpu 0x2ab config1=0x0 user=1 kernel=0",
            "cpu 0xe424 config1=0x0 user=1 kernel=0",
        )
        self.assertEqual(csv_tables(result.stdout)["Group 1 Raw"]["MISTAKE"], ["PMC3", "-"])
        self.assertIn("unknown event 'MISTAKE'", result.stderr)
        self.assertIn("is taken as L2_RQSTS.ALL_CODE_RD", result.stderr)


@needs_likwid
class SandyBridgeServer(GroupsCase):
    machine = "jaketown"
    files = {"sandybridgeEP": GROUPS / "sandybridgeEP"}

    @in_guest(run_all("sandybridgeEP"))
    def test_every_group(self, result):
        self.assert_opened(
            result,
            "uncore_cbox_1 0x334 config1=0x7c0000",
            "cpu 0x1b7 config1=0x3fffc00081",
            "cpu 0x1bb config1=0x10081",
        )
        self.assertEqual(self.missing_metrics(result, "sandybridgeEP"), {})
        self.assertIn("CACHES leaves out the boxes that this machine lacks: CBOX2", result.stderr)

    @in_guest(f"{install('sandybridgeEP')} likwid-perfctr -c 0 -g QPI -S 20ms")
    def test_a_group_without_its_pmu_is_refused(self, result):
        self.assert_refused(result, 3, "QPI", "no uncore_qpi PMU")

    @in_guest(f"{install('sandybridgeEP')} likwid-perfctr -c 0,1,4 -g MEM_DP -S 1s -O")
    def test_a_socket_enters_the_formula_of_each_of_its_cpus(self, result):
        metrics = self.values(result, "Group 1 Metric")
        first, shared, second = metrics["Memory bandwidth [MBytes/s]"]
        self.assert_near(first, 38400, 10)
        self.assert_near(second, 3840, 10)
        self.assertEqual(shared, 0)
        self.assert_near(*metrics["Operational intensity"][:2], 10)

    @in_guest(f"{install('sandybridgeEP')} percore stat --format json -g CACHES -c 0 -S 20ms")
    def test_our_own_tables_need_every_box(self, result):
        (table,) = parse_json(result.expect().stdout)
        self.assert_absent(table.metric("System to L3 bandwidth [MBytes/s]"), "unsupported")
        self.assertGreater(table.metric("Memory bandwidth [MBytes/s]")["total"], 0)
        self.assertIn("no uncore_cbox_2", result.stderr)


@needs_likwid
class Zen3(GroupsCase):
    machine = "zen3"
    files = {"zen3": GROUPS / "zen3"}

    @in_guest(run_all("zen3"))
    def test_every_group(self, result):
        self.assert_opened(result, "amd_df 0x1000038c7 ", "amd_l3 0xff04 ")
        self.assertNotIn("0xf000000ff", result.files["opened"])
        faulty = {"L2CACHE": ["Runtime unhalted [s]"], "L3CACHE": ["CPI"]}
        self.assertEqual(self.missing_metrics(result, "zen3"), faulty)

    @in_guest(f"{install('zen3')} likwid-perfctr -c 1,2 -g ENERGY -S 1s -O")
    def test_registers(self, result):
        metrics = self.values(result, "Group 1 Metric")
        self.assert_near(metrics["Clock [MHz]"][0], 3200, 2)
        self.assert_near(metrics["Power Core [W]"][0], 6, 10)
        self.assert_near(metrics["Power Core [W]"][1], 1, 10)
        self.assert_near(metrics["Power PKG [W]"][0], 120, 10)


# Options, and how many threads the program creates.
PINNINGS = (
    ("0,2,4-6", 4),
    ("3-1", 2),
    ("N:2-5", 3),
    ("S1", 3),
    ("L:S1:0,3", 1),
    ("M1:0-1", 1),
    ("C1:1-2", 1),
    ("E:N:4:1:2", 3),
    ("E:N:4:2:4:1", 3),
    ("S:scatter", 7),
    ("S:balanced:4", 3),
    ("S0:0-1@S1:0-1", 3),
    ("0-7 -s 0x5", 5),
)


def each_pinning(command):
    return "\n".join(f"{command.format(cpus)} threads {n} || exit" for cpus, n in PINNINGS)


@needs_likwid
class Pinning(GuestCase):
    machine = "amd64"
    options = ("--smp", "8,sockets=2,cores=4")
    files = {"likwid": ROOT}

    @in_guest(
        "cp -r /w/likwid/usr/* /usr/; cp -r /w/likwid/lib/* /lib/\n"
        + each_pinning("likwid-pin -q -c {}"),
        each_pinning("percore stat -g SCHED -o /dev/null --pin-threads -C {} --"),
    )
    def test_threads_land_where_likwid_pin_puts_them(self, theirs, ours):
        self.assertEqual(ours.expect().stdout, theirs.expect().stdout)
        self.assertEqual(len(ours.stdout.split()), sum(1 + count for _, count in PINNINGS))

    @in_guest(
        """
        mkdir /sys/fs/cgroup/job && echo 3,5-7 >/sys/fs/cgroup/job/cpuset.cpus
        echo $$ >/sys/fs/cgroup/job/cgroup.procs
        OMP_NUM_THREADS=2 percore --likwid -C 0-3 -g page-faults:PMC0 -o out.csv threads 1
        """
    )
    def test_likwids_numbers_count_the_cpus_of_a_cpuset(self, result):
        self.assertEqual(result.expect().stdout.split(), ["3", "5"])
        self.assertIn("\nEvent,Counter,HWThread 3,HWThread 5,,\n", result.files["out.csv"])
