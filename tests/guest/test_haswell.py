"""Counting on the simulated Haswell, whose true rates stand in machines/haswell."""

import re

from support.guest import GuestCase, in_guest, thrice
from support.host import sample_file
from support.results import parse_boxes, parse_json

JSON = "percore stat --format json"
CPUS = [str(cpu) for cpu in range(8)]
COMPARED = "instructions,cycles,ref-cycles,branch-misses,msr/aperf/,power/energy-pkg/"
# Without a `rate` line, an event counts 1000 * (1 + its code) a second.
RAW_RATES = {f"r{code:x}": 1000 * (1 + code) for code in range(0x1101, 0x110D)}

# What LIKWID counted on an i7-4770S: each event's code, and its count on CPUs 0 to 7.
TLB_COUNTS = {
    "INSTR_RETIRED_ANY": (0xC0, [7567, 1973, 1048, 1983, 2026, 74029060, 8915, 1048]),
    "CPU_CLK_UNHALTED_CORE": (0x3C, [16478, 2245, 1983, 2282, 4192, 27642500, 24019, 1630]),
    "CPU_CLK_UNHALTED_REF": (0x300, [14260, 1984, 1767, 2046, 3720, 24483428, 21297, 1426]),
    "DTLB_LOAD_MISSES_CAUSES_A_WALK": (0x108, [153, 1, 16, 1, 1, 6399, 83, 1]),
    "DTLB_STORE_MISSES_CAUSES_A_WALK": (0x149, [6, 0, 0, 0, 0, 18, 2, 0]),
    "DTLB_LOAD_MISSES_WALK_DURATION": (0x1008, [3378, 3, 225, 3, 33, 26534, 2279, 2]),
    "DTLB_STORE_MISSES_WALK_DURATION": (0x1049, [89, 0, 0, 0, 0, 614, 56, 0]),
}
TLB_STOP = "".join(f"rate cpu {code:#x} all 0\n" for code, _ in TLB_COUNTS.values())
TLB_FEED = "".join(
    f"add cpu {code:#x} {cpu} {count}\n"
    for code, counts in TLB_COUNTS.values()
    for cpu, count in enumerate(counts)
)
TLB_RUN = "cp /w/tlb-stop /proc/simpmu; percore stat -g TLB_DATA {} -- cp /w/tlb-feed /proc/simpmu"


class Haswell(GuestCase):
    machine = "haswell"
    files = {"tlb-stop": TLB_STOP, "tlb-feed": TLB_FEED}

    @in_guest(thrice(f"{JSON} -S 1s"))
    def test_overview(self, result):
        tables = result.tables()
        self.assertEqual(result.stderr, "")
        for metric, columns in {
            "IPC": {"5": 2.5, "2": 1, "0": 0.5, "total": (8750 + 800 + 105) / (3500 + 800 + 210)},
            "Clock [MHz]": {"5": 3500, "2": 800, "0": 3500},
            "Busy [%]": {"5": 100, "2": 100, "0": 1, "total": 206 / 8},
            "Branch misses [%]": {"5": 1},
            "LLC MPKI": {"5": 1},
            "Temperature [C]": {"5": 71, "0": 45, "total": 71},
            "Power [W]": {"0": 35, "total": 35, "min": 35, "max": 35, "avg": 35},
        }.items():
            for column, expected in columns.items():
                with self.subTest(metric=metric, column=column):
                    self.assert_median(tables, metric, column, expected)
        power = tables[0].metric("Power [W]")
        self.assertEqual((power["domain"], power["absent"]), ("package", [None] + ["shared"] * 7))

    @in_guest(thrice(f"{JSON} -S 1s -e {COMPARED}"), f"perf stat -a -A -x, -e {COMPARED} sleep 1")
    def test_rates_agree_with_perf(self, ours, perfs):
        lines = [line.split(",") for line in perfs.expect(0).stderr.splitlines()]
        self.assertEqual(len(lines), 5 * 8 + 1, perfs)
        for cpu, count, _, event, running_ns, *_ in lines:
            with self.subTest(cpu=cpu, event=event):
                rate = float(count) / int(running_ns) * 1e9
                self.assert_median(ours.tables(), f"{event} [/s]", cpu.removeprefix("CPU"), rate)

    @in_guest(thrice(f"{JSON} -S 1s -c 4-5,2 --by core"))
    def test_a_fold_divides_sums_and_power_counts_once(self, result):
        tables = result.tables()
        self.assertEqual(sorted(tables[0]["columns"]), ["socket0-core1", "socket0-core2"])
        self.assert_median(tables, "IPC", "socket0-core2", (8750 + 17.5) / (3500 + 35), 0.1)
        self.assert_median(tables, "Temperature [C]", "socket0-core2", 71)
        self.assert_median(tables, "Power [W]", "total", 35)

    @in_guest(TLB_RUN.format("--format json"))
    def test_tlb_data_is_exact(self, result):
        table = result.table()
        counts = {name: counts for name, (_, counts) in TLB_COUNTS.items()}
        self.assertEqual({name: table.event(name)["values"] for name in counts}, counts)
        self.assertEqual(round(table.metric("CPI")["total"], 4), 0.3740)
        duration = table.metric("L1 DTLB store miss duration [Cyc]")
        stat = [round(duration[key], 4) for key in ("total", "min", "max", "avg")]
        self.assertEqual(stat, [29.1923, 14.8333, 34.1111, 25.6481])
        self.assertEqual(duration["absent"].count("undefined"), 5)

    @in_guest(TLB_RUN.format(""))
    def test_tlb_data_prints_what_likwid_printed(self, result):
        sample = parse_boxes(sample_file("samples/likwid/tlb-data-haswell.txt").read_text())
        events, event_stat, metrics, _ = result.boxes()
        self.assertEqual(events[1:], sample[0][1:])
        self.assertEqual(event_stat[1:], sample[1][1:])
        self.assertEqual([row[0] for row in metrics], [row[0] for row in sample[2]])
        # The first three metrics depend on the run time and the base clock.
        for ours, theirs in zip(metrics[4:], sample[2][4:]):
            numbers = [cell if re.match(r"\d", cell) else "nan" for cell in ours[1:]]
            self.assertEqual(numbers, theirs[1:], ours[0])

    @in_guest("sim 'steal cpu 1'; " + thrice(f"{JSON} -S 1s -e {','.join(RAW_RATES)}"))
    def test_twelve_events_on_three_free_counters(self, result):
        tables = result.tables()
        for name, rate in RAW_RATES.items():
            with self.subTest(name):
                for cpu in CPUS:
                    self.assert_median(tables, f"{name} [/s]", cpu, rate, 2)
                    self.assertTrue(0 < tables[0].event(name).coverage[cpu] < 1)

    @in_guest(
        f"""
        {JSON} -c 5 -e {','.join(RAW_RATES)} --timeline -t 200ms -- \
            sh -c 'sleep 0.7; echo steal cpu 4 >/proc/simpmu; sleep 1'
        """
    )
    def test_an_event_that_did_not_run_is_not_counted(self, result):
        rows = [table.event("r1101") for table in result.tables()]
        self.assertGreater(rows[0].value["5"], 0)
        self.assert_absent(rows[-2], "not-counted")
        self.assertNotIn(0, [row.value["5"] for row in rows])

    @in_guest(
        f"""
        sim 'rate cpu 0x1201 all 0'
        {JSON} -c 5 -e r1201 -- sh -c 'echo add cpu 0x1201 5 10000000000000 >/proc/simpmu'
        """
    )
    def test_a_huge_count_does_not_overflow(self, result):
        self.assertEqual(result.table().event("r1201")["values"], [10**13])

    @in_guest(
        f"""
        samples() {{ for sample in 1 2 3; do rm -f out.prom; until [ -e out.prom ]; do sleep 0.05; done; done; }}
        percore stat -c 0 -e power/energy-pkg/ -t 100ms --format prometheus -o out.prom --record run &
        for step in 1 2 3 4 5; do samples; sim 'add power 2 all {1 << 62}'; done
        samples; kill $!; wait $! && percore report --format json run
        """
    )
    def test_sums_go_on_past_64_bits(self, result):
        table = result.table()
        exported = re.search(r"(?m)^percore_event_joules_total.* (\S+)$", result.files["out.prom"])
        for joules in table.event("power/energy-pkg/")["total"], float(exported[1]):
            self.assertAlmostEqual(joules, 5 * 2**30 + 35 * table["seconds"], delta=35)

    @in_guest(
        f"""
        sim 'rate cpu 0xc0 all 0' 'rate cpu 0x3c all 0' 'rate power 2 all 0'
        printf 'add %s\\n' 'cpu 0xc0 0 9000000000' 'cpu 0x3c 0 3000000000' 'cpu 0xc0 1 100000000' \
            'cpu 0x3c 1 1000000000' 'power 2 all {100 << 32}' >feed
        {JSON} -c 0-2 --metric IPC=instructions/cycles --metric 'Joules={{power/energy-pkg/}}' \
            --metric 'Mixed={{power/energy-pkg/}}/instructions' -- cp feed /proc/simpmu
        """
    )
    def test_stat_rows_with_a_missing_value(self, result):
        table = result.table()
        ipc, joules = table.metric("IPC"), table.metric("Joules")
        self.assertEqual(ipc["absent"], [None, None, "undefined"])
        for key, expected in {"min": 0.1, "max": 3, "avg": 1.55, "total": 2.275}.items():
            self.assertAlmostEqual(ipc[key], expected)
            self.assertAlmostEqual(joules[key], 100)
        self.assert_absent(table.metric("Mixed"), "undefined")

    @in_guest(
        f"""
        sim 'rate cpu 0x2c2 5 2800000000' 'rate cpu 0x10e 5 100000000' 'rate cpu 0x100030d 5 0'
        sim 'rate cpu 0x13c 5 100000000' 'rate cpu 0x23c 5 0' 'rate cpu 0x19c 5 7100000000'
        {JSON} -c 5 -g TMA
        """
    )
    def test_a_share_far_outside_its_range_is_no_number(self, result):
        """Of 7e9 slots, fewer operations are issued than retire, and the front end has 101 %."""
        table = result.table()
        self.assert_absent(table.metric("Bad speculation [%]"), "not-counted")
        self.assert_near(table.metric("Retiring [%]")["total"], 40, 3)
        self.assert_near(table.metric("Front end [%]")["total"], 99, 1.1)

    @in_guest(
        f"""
        {JSON} -c 5 -S 300ms -e rc4,branches,cpu/event=0xc4/,cpu/branch-instructions/ \
            -e BR_INST_RETIRED:ALL_BRANCHES -e cpu/event=0xa3,umask=0x04,cmask=4,inv/
        cat /proc/simpmu >opened
        """
    )
    def test_each_way_to_name_an_event(self, result):
        table = result.table()
        branches = table.event("rc4").value["5"]
        self.assert_near(branches / table["seconds"], 1750e6, 25)
        for row in table["events"][1:5]:
            self.assert_near(row["total"], branches, 2, row["name"])
        self.assertIn("event cpu 0x48004a3 ", result.files["opened"])

    @in_guest(
        f"{JSON} -S 50ms --user -e r1301 && cat /proc/simpmu >opened",
        f"{JSON} -S 50ms --kernel -e r1302 && cat /proc/simpmu >opened",
    )
    def test_modes_reach_the_counter(self, user, kernel):
        self.assertEqual((user.table()["mode"], kernel.table()["mode"]), ("user", "kernel"))
        self.assertRegex(user.files["opened"], "cpu 0x1301 .* user=1 kernel=0")
        self.assertRegex(kernel.files["opened"], "cpu 0x1302 .* user=0 kernel=1")

    @in_guest(
        f"{JSON} -r 3 -C 5 -- work spin 200",
        "percore compare --format json -r 2 -C 5 --run 'work spin 200' --run 'work spin 600'",
    )
    def test_repeated_and_compared_runs(self, repeated, compared):
        means = repeated.tables()[-1]
        self.assertEqual((means["runs"], means["scope"]), (3, "task"))
        self.assert_near(means.metric("IPC")["total"], 2.5, 1)
        self.assertLess(means.metric("IPC")["spread"], 0.01)
        rows = {row["name"]: row for row in compared.table()["rows"]}
        self.assert_near(rows["IPC"]["value"], rows["IPC"]["base"], 2)
        # The shell's start counts too, and is slow in a guest.
        gained = rows["instructions"]["value"] - rows["instructions"]["base"]
        self.assert_near(gained, 0.4 * 3.5e9 * 2.5, 25)

    @in_guest(f"{JSON} --task -C 5 -c 4-5 -- work spin 500 sleep 500")
    def test_a_task_counts_only_while_it_runs(self, result):
        table = result.table()
        self.assert_near(table.metric("IPC").value["5"], 2.5, 1)
        self.assert_near(table.metric("Clock [MHz]").value["5"], 3500, 1)
        self.assertTrue(20 < table.metric("Busy [%]").value["5"] < 75)
        self.assertEqual(table.metric("Busy [%]").value["4"], 0)
        self.assertEqual(table.metric("Power [W]")["scope"], "system")

    @in_guest(
        f"""
        ulimit -Sn 32; ulimit -Hn 4096
        {JSON} -e {','.join(RAW_RATES)},cycles -- sh -c 'ulimit -Sn; ls /proc/self/fd; sleep 0.2'
        """,
        f"ulimit -n 32; {JSON} -e {','.join(RAW_RATES)},cycles -- touch ran",
    )
    def test_more_counters_than_the_open_file_limit(self, soft, hard):
        self.assertNotIn(None, soft.table().event("cycles")["values"])
        self.assertEqual(soft.stderr.split()[-5:], ["32", "0", "1", "2", "3"])
        self.assert_refused(hard, 3, "32")
        self.assertGreaterEqual(max(map(int, re.findall(r"\d+", hard.stderr))), 13 * 8, hard)
        self.assertEqual(hard.files, {})

    @in_guest(
        f"""
        offline 2 3 4 5 6 7
        : >out
        {JSON} -e instructions,cycles --timeline -t 500ms -S 80s --record run >>out &
        after() {{
            goal=$(($(wc -l <out) + $1))
            while [ $(wc -l <out) -lt $goal ] && kill -0 $!; do sleep 0.05; done
        }}
        after 1; online 2 3; echo >>out
        after 2; offline 1; echo >>out
        after 3; online 1; echo >>out
        after 3; offline 3; online 3; echo >>out
        after 3; kill $!; wait $! && percore report --format json --timeline run
        """
    )
    def test_hotplug(self, result):
        """An empty line follows each change. The second interval after it must show it."""
        phases = [parse_json(text.strip()) for text in result.expect(0).files["out"].split("\n\n")]
        self.assertEqual(result.tables(), sum(phases, []), "the replay")
        rows = [[table.metric("instructions [/s]") for table in phase] for phase in phases]
        self.assertEqual(list(rows[0][0].value), ["0", "1"])
        self.assertEqual(rows[2][1].absent, {"0": None, "1": "offline", "2": None, "3": None})
        self.assertAlmostEqual(rows[2][1]["avg"], sum(filter(None, rows[2][1]["values"])) / 3, 3)
        for phase in (1, 3, 4):
            self.assertEqual(rows[phase][1]["absent"], [None] * 4, f"phase {phase}")
            self.assertGreater(rows[phase][1]["min"], 0)
        for table in (table for phase in phases for table in phase):
            for cpu, count in table.event("instructions").value.items():
                rate = 800e6 if cpu == "2" else 17.5e6
                # CPUs are read one after another, and the emulator may pause in between.
                self.assertTrue(0 <= (count or 0) <= rate * (table["seconds"] + 0.2), table)

    @in_guest(
        f"""
        {JSON} -t 100ms -- sh -c 'sleep 0.3; echo 0 >$0; sleep 0.5; echo 1 >$0; sleep 0.5' \
            /sys/devices/system/cpu/cpu5/online
        """
    )
    def test_a_run_with_an_offline_spell_keeps_its_ratios(self, result):
        for metric, expected in {"IPC": 2.5, "Clock [MHz]": 3500, "Temperature [C]": 71}.items():
            self.assert_near(result.table().metric(metric).value["5"], expected, 1, metric)

    # Such samples read only counters, which must tell of a CPU's going by themselves.
    BRIEF_SAMPLES = """
        percore stat --format csv --no-tasks --timeline -t 20ms -c 5 -e {} -- sh -c '
            sleep 0.3; echo 0 >$0; sleep 0.5; echo 1 >$0; sleep 0.5; echo 0 >$0; echo 1 >$0; sleep 1' \
            /sys/devices/system/cpu/cpu5/online
        """

    @in_guest(BRIEF_SAMPLES.format("instructions"), BRIEF_SAMPLES.format("instructions,cycles"))
    def test_a_cpu_that_goes_between_brief_samples_is_never_taken_for_idle(self, *results):
        for result in results:
            cells = [line for line in result.csv() if line["name"] == "instructions"]
            self.assertIn("offline", [cell["absent"] for cell in cells])
            self.assertNotIn("0", [cell["value"] for cell in cells])
            self.assertEqual([cell["absent"] for cell in cells[-3:]], [""] * 3)
