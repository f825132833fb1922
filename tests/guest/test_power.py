"""Clocks, energy, heat, P-states and findings. The true rates stand in machines/."""

import json
import re

from support.guest import GuestCase, in_guest, thrice
from support.results import parse_json

JSON = "percore stat --format json"
BOTH = f"{JSON} -g CLOCK -g ENERGY"
CALLS = "grep CAL: /proc/interrupts"
PASSIVE = f"sleep 2; {CALLS} >before; {JSON} --passive -c 6-7 -t 10ms; {CALLS} >after"
ONLINE = "/sys/devices/system/cpu/cpu%d/online"
HOTPLUG = f"echo 0 >{ONLINE % 5}; echo 1 >{ONLINE % 5}"


def findings(table):
    return [(finding["kind"], finding["cpus"]) for finding in table["findings"]]


def median_findings(result):
    """If two of three runs agree, these are their findings."""
    _, median, _ = sorted(findings(table) for table in result.tables())
    return median


def fire(cpu, *lines):
    quoted = " ".join(f'"pstate {line}"' for line in lines)
    return f"taskset {1 << cpu:x} sh -c 'for line in {quoted}; do echo $line >/proc/simpmu; done'"


class PowerCase(GuestCase):
    def assert_values(self, table, expected):
        for metric, columns in expected.items():
            for column, value in columns.items():
                with self.subTest(metric=metric, column=column):
                    self.assert_median([table], metric, column, value)

    def assert_haswell(self, result):
        clock, energy = result.tables()
        self.assertEqual(findings(clock), [("slow-core", [2])])
        self.assertEqual(findings(energy), [("slow-core", [2])])
        self.assert_values(
            clock,
            {
                "Clock [MHz]": {"2": 800, "5": 3500},
                "Average clock [MHz]": {"0": 35, "5": 3500, "total": (3500 + 800 + 6 * 35) / 8},
                "C7 [%]": {"0": 90, "2": 0, "4": 0, "6": 90, "total": 45},
                "SMI": {"total": 0},
            },
        )
        self.assertAlmostEqual(clock.metric("C1 [%]").value["0"], 100 - 1 - 90, delta=1)
        self.assert_values(
            energy,
            {
                "Power [W]": {"total": 35},
                "Power cores [W]": {"total": 25},
                "Power DRAM [W]": {"total": 3},
                "Package temperature [C]": {"total": 71},
                "Energy per instruction [nJ]": {"total": 35 / (8.75 + 0.8 + 6 * 0.0175)},
            },
        )


class Haswell(PowerCase):
    machine = "haswell"
    options = ("--append", "isolcpus=6-7")

    @in_guest(f"{BOTH} -S 3s")
    def test_through_perf(self, result):
        self.assert_haswell(result)

    @in_guest(thrice(f"{JSON} -g CLOCK -S 3s"))
    def test_the_sentence_of_a_slow_core(self, result):
        _, text, _ = sorted(table["findings"][0]["text"] for table in result.tables())
        self.assertEqual(text, "CPU 2 is 100 % busy at 800 MHz; its base clock is 3100 MHz")

    @in_guest(f"sim 'msr 0x19c 4-5 0x88000001 0 64' 'rate msr 4 all 10'; {JSON} -C 4 -- sleep 1")
    def test_heat_and_smis(self, result):
        self.assertEqual(findings(result.table()), [("throttled", [4]), ("disturbed", [4])])

    @in_guest(
        f"sim 'msr 0x690 all 0x400 0 64'; {JSON} -c 4-5; sim 'msr 0x690 all 0x4000000 0 64'",
        f"{JSON} -c 4-5",
    )
    def test_a_power_limit_but_not_its_log(self, live, logged):
        self.assertEqual(findings(live.table()), [("throttled", [4, 5])])
        self.assertEqual(findings(logged.table()), [])

    @in_guest(
        sibling=f"taskset 80 work spin 99999 & {thrice(f'{JSON} -C 6 -- sleep 1')}; kill $!",
        intruder=f"taskset 40 work spin 99999 & {thrice(f'{JSON} -C 6 -- sleep 1')}; kill $!",
        uneven=thrice(f"{JSON} -C 4-5 -- sleep 1"),
        alone=thrice(f"{JSON} -t 10ms -C 7 -- work spin 1500"),
    )
    def test_findings_about_pinned_cpus(self, sibling, intruder, uneven, alone):
        """Only isolated CPUs stay quiet beside a busy one: the others lose their turn in softirqs."""
        self.assertEqual(median_findings(sibling), [("shared-core", [6])])
        self.assertEqual(median_findings(intruder), [("disturbed", [6])])
        self.assertEqual(median_findings(uneven), [("imbalance", [4])])
        self.assertEqual(median_findings(alone), [])

    @in_guest(
        passive=PASSIVE,
        again=PASSIVE,
        active=f"{CALLS} >before; {JSON} -c 6-7 -t 10ms; {CALLS} >after",
        named="percore stat --passive -c 6-7 -e cycles",
    )
    def test_passive_sends_no_interrupt(self, passive, again, active, named):
        """The kernel unpatches itself some time after an earlier test, so one quiet run will do."""

        def calls(result):
            before, after = (re.findall(r"\d+", result.files[name]) for name in ("before", "after"))
            return [int(after[cpu]) - int(before[cpu]) for cpu in (6, 7)]

        self.assertEqual(min(calls(passive), calls(again)), [0, 0])
        self.assertGreater(min(calls(active)), 20)
        self.assert_values(passive.table(), {"Power [W]": {"total": 35}})
        self.assertEqual(passive.table().metric("Busy [%]")["absent"], [None, None])
        self.assert_absent(passive.table().metric("IPC"), "denied")
        self.assert_refused(named, 3, "--passive")

    @in_guest(
        f"{JSON} -g PSTATE -c 4-5 -- "
        + fire(
            5,
            "26 50 8 20 15500000 4000000 31000000 800000 0",
            "64 50 20 35 15500000 10000000 31000000 2000000 0",
            "113 50 35 35 15500000 17500000 31000000 3500000 0",
        )[:-1]
        + "; sleep 3'",
        f"{JSON} -g PSTATE -S 0.1",
    )
    def test_pstate_records(self, fired, silent):
        table = fired.table()
        self.assert_values(table, {"Clock [MHz]": {"5": 2100}, "Busy [%]": {"5": 50}})
        self.assert_near(table.metric("P-state").value["5"], 35, 2)
        self.assertEqual(table.metric("P-state changes").value, {"4": 0, "5": 2})
        self.assertEqual(table.metric("Clock [MHz]").absent["4"], "undefined")
        self.assert_absent(silent.table(status=3).metric("P-state changes"), "not-counted")
        self.assertIn("-g CLOCK", silent.stderr)

    @in_guest(
        f"""
        record() {{ {fire(5, "1 1 8 8 1 1 1 800000 0")}; }}
        : >out
        {JSON} -g PSTATE -c 5 --timeline -t 1s >>out &
        after() {{ goal=$(($(wc -l <out) + 1)); while [ $(wc -l <out) -lt $goal ]; do sleep 0.05; done; }}
        after; record; after; {HOTPLUG}; record; after; after; echo >>out; record; record; after; after
        kill $!; wait $!
        """
    )
    def test_pstate_records_after_a_quick_hotplug(self, result):
        around, later = (parse_json(text.strip()) for text in result.expect().files["out"].split("\n\n"))
        counts = [table.metric("Records")["total"] for table in around[1:]]
        self.assertIn(None, counts[1:], "a record that nothing caught is no zero")
        self.assertEqual(sum(table.metric("Records")["total"] for table in later), 2)

    @in_guest(
        f"""
        yes 'pstate 1 1 8 8 1 1 1 800000 0' | head -n 3000 >flood
        {JSON} -g PSTATE -C 5 -- sh -c \\
            'dd if=flood of=/proc/simpmu bs=1M status=none; sleep 2; head -n 1 flood >/proc/simpmu'
        """
    )
    def test_lost_records_are_counted(self, result):
        records, lost = (result.table().metric(name)["total"] for name in ("Records", "Lost records"))
        self.assertGreater(lost, 0)
        self.assertEqual(records + lost, 3001)

    @in_guest(
        cycled=f"{JSON} -t 1m -c 5 -e cycles,instructions -- sh -c 'sleep 1; {HOTPLUG}; sleep 2'",
        gone=f"{JSON} -c 0 --metric J=rapl.package -- sh -c 'sleep 1.2; echo 0 >{ONLINE % 1}; sleep 2'",
        clocks="percore stat --task -e task-clock:k -- true",
    )
    def test_no_time_is_lost_unmarked(self, cycled, gone, clocks):
        table = cycled.table()
        for event, rate in {"cycles": 3.5e9, "instructions": 8.75e9}.items():
            self.assert_near(table.event(event)["total"], rate * table["seconds"], 2, event)
            self.assertLess(table.event(event).coverage["5"], 0.6)
        self.assert_near(gone.table().metric("J")["total"], 35 * gone.table()["seconds"], 2)
        self.assert_refused(clocks, 3, "task-clock:k")

    @in_guest(
        f"for pause in .1 .2 .3 .4; do rm -f back; (sleep $pause; {HOTPLUG}; touch back) & "
        f"{JSON} -c 4,5 -t 100ms --by core -e instructions -- work await back sleep 700; done"
    )
    def test_a_cpu_that_goes_while_percore_starts_keeps_its_place(self, result):
        self.assertEqual([table["cpus"] for table in result.tables()], [[[4, 5]]] * 4)

    @in_guest(f"{JSON} --task -g CLOCK -C 1 -c 1,6 -- work spin 500")
    def test_the_nominal_clock_holds_where_a_task_did_not_run(self, result):
        self.assert_values(result.table(), {"C7 [%]": {"1": 90, "6": 90}})

    @in_guest("sim 'steal cpu 1'; percore doctor --format json", "su nobody -c 'percore doctor'")
    def test_doctor(self, root, nobody):
        checks = {check["name"]: check for check in json.loads(root.expect().stdout)["checks"]}
        self.assertIn("3 general counters", checks["Counters"]["value"])
        self.assertEqual([name for name, check in checks.items() if check["fix"]], [])
        self.assertIn("sudo sysctl kernel.perf_event_paranoid=0", nobody.expect().stdout)
        self.assertIn("CAP_PERFMON does not lift level 3", nobody.stdout)


class HaswellRegisters(PowerCase):
    """Only /dev/cpu/N/msr is left."""

    machine = "haswell"
    options = ("--hide", "power", "--hide", "msr", "--hide", "cstate_core")

    @in_guest(f"{BOTH} -- sh -c 'sleep 3'", f"sim 'msr 0x611 all {2**32 - 2 * 573440} 573440 32'; {BOTH} -S 3s")
    def test_registers_alone_and_across_a_wrap(self, plain, wrapping):
        self.assert_haswell(plain)
        self.assert_haswell(wrapping)

    @in_guest(f"sim 'msr 0x611 all 1 {2**31} 32'; {JSON} -g ENERGY -t 1m -S 5s")
    def test_no_wrap_is_missed_in_a_long_interval(self, result):
        self.assert_values(result.table(), {"Power [W]": {"total": 2**31 / 2**14}})


class HaswellServer(PowerCase):
    machine = "haswell"
    options = ("--cpu", "Haswell,model=63", "--hide", "power")

    @in_guest(f"{JSON} -g ENERGY -S 2s")
    def test_dram_has_a_fixed_unit(self, result):
        expected = {"Power [W]": {"total": 35}, "Power DRAM [W]": {"total": 49152 / 2**16}}
        self.assert_values(result.table(), expected)


class Zen3(PowerCase):
    machine = "zen3"

    @in_guest(f"{JSON} -g ENERGY -S 2s")
    def test_each_core_has_its_power(self, result):
        expected = {"Power cores [W]": {"0": 1, "1": 6, "2": 1, "3": 1}, "Power [W]": {"total": 120}}
        self.assert_values(result.table(), expected)
        self.assertEqual(findings(result.table()), [])


class Alderlake(PowerCase):
    machine = "alderlake"

    @in_guest(f"{JSON} -g CLOCK --by type")
    def test_nothing_is_wrong(self, result):
        self.assert_values(result.table(), {"Clock [MHz]": {"P": 4000, "E": 3000}})
        self.assertEqual(findings(result.table()), [])


class ZeroRegisters(PowerCase):
    machine = "amd64"

    @in_guest(f"{JSON} -g CLOCK -S 0.6", f"{JSON} -g ENERGY", f"{JSON} -S 0.6")
    def test_no_zero_is_shown(self, clock, energy, overview):
        shown = [row["name"] for row in clock.table()["metrics"] if row["total"] is not None]
        self.assertEqual(shown, ["Busy [%]"])
        self.assert_refused(energy, 3, "ENERGY")
        for metric in ("Clock [MHz]", "Temperature [C]", "Power [W]"):
            self.assert_absent(overview.table().metric(metric), "unsupported")
        self.assertEqual(findings(overview.table()), [])
