"""The rules of Linux's own drivers. The truths are those of the machines' files."""

from support.guest import TERMINAL, SiliconCase, figure, in_guest
from support.results import parse_json

STAT = "percore stat --format json"
NOBODY = "confine --nobody"
READ = "Memory read bandwidth [MBytes/s]"


def rate(table, event, column="total"):
    return table.event(event).cell(column) / table["seconds"]


class Zen4(SiliconCase):
    machine = "zen4"

    @in_guest(
        both=f"{STAT} -g MEM --by socket",
        second=f"{STAT} -g MEM -c S1:0-3",
        first=f"offline 4 5 6 7; {STAT} -g MEM",
    )
    def test_each_memory_controller_counts_for_its_own_socket(self, both, second, first):
        for socket, mbytes_per_s in {"socket0": 12800, "socket1": 3200}.items():
            self.assert_near(both.table().metric(READ).value[socket], mbytes_per_s, 1)
        self.assert_near(second.table().metric(READ)["total"], 3200, 1)
        self.assert_near(first.table().metric(READ)["total"], 12800, 1)

    @in_guest(
        f"offline 4 5 6 7; {STAT} -g MEM --by socket --timeline -t 500ms -S 5s &\n"
        "sleep 1; online 4 5 6 7; sleep 1; offline 4; wait"
    )
    def test_memory_controllers_follow_hotplug(self, result):
        tables = result.tables()
        self.assert_near(tables[0].metric(READ)["total"], 12800, 1)
        for socket, mbytes_per_s in {"socket0": 12800, "socket1": 3200}.items():
            self.assert_near(tables[-2].metric(READ).value[socket], mbytes_per_s, 1)

    @in_guest(f"{STAT} -g L1")
    def test_an_event_without_a_metric_takes_no_counter(self, result):
        table = result.table()
        self.assertEqual(set(table.metric("L1D MPKI")["coverage"]), {1})
        self.assert_absent(table.event("LOADS"), "unsupported")

    @in_guest(f"{NOBODY} {STAT} -g BRANCH -C 3 -- work spin 300")
    def test_every_group_has_the_clock_without_root(self, result):
        self.assert_near(result.table().metric("Clock [MHz]")["total"], 3600, 1)


class Zen3(SiliconCase):
    machine = "zen3"

    @in_guest(f"{NOBODY} {STAT} -g MEM -- true", f"{NOBODY} percore list groups")
    def test_a_lack_of_rights_is_named_before_a_lack_of_events(self, stat, listing):
        self.assertIn("use sudo", stat.expect(3).stderr.splitlines()[-1])
        self.assertRegex(listing.expect().stdout, r"(?m)^MEM .*\n.*use sudo")


class AlderLake(SiliconCase):
    machine = "alderlake"

    @in_guest(
        f"offline 4 5 6 7; {STAT} --timeline -t 500ms -S 4s --record late.percore &\n"
        "sleep 1.2; online 4 5 6 7; wait; percore report --format json late.percore >whole; rm late.percore"
    )
    def test_a_core_type_that_comes_late_is_counted(self, result):
        first, last = result.tables()[0], result.tables()[-1]
        self.assertEqual(first["columns"], list("0123"))
        for table in last, *parse_json(result.files["whole"]):
            for cpu, (mhz, ipc) in {"0": (4000, 2), "5": (3000, 1)}.items():
                self.assert_near(table.metric("Clock [MHz]").value[cpu], mhz, 1)
                self.assert_near(table.metric("IPC").value[cpu], ipc, 1)

    @in_guest(
        f"offline 4 5 6 7; {STAT} --task -- sh -c 'sleep 3; taskset -c 5 work spin 1000' &\n"
        "sleep 0.5; online 4 5 6 7; wait"
    )
    def test_a_task_is_counted_on_a_core_type_that_comes_late(self, result):
        self.assert_near(result.table().event("instructions").value["5"], 3e9, 3)

    @in_guest(
        f"""{TERMINAL}
        start
        await 'last [0-9]'
        offline 4 5 6 7; sleep 2
        tmux send-keys g BRANCH Enter
        await 'CPI'
        online 4 5 6 7; sleep 5
        tmux capture-pane -p
        """
    )
    def test_a_group_that_was_chosen_while_a_type_was_offline(self, result):
        self.assert_near(figure(result, "5", 2), 3000, 1, result)


class SapphireRapids(SiliconCase):
    machine = "sapphirerapids"

    @in_guest(
        f"{STAT} -c 0 -S 3s -e topdown-retiring:u,topdown-fe-bound:k",
        f"{STAT} -c 0 -S 3s -e slots,topdown-retiring:u",
    )
    def test_top_down_events_keep_their_own_modes(self, two_modes, beside_slots):
        self.assert_near(rate(two_modes.table(), "topdown-retiring:u"), 0.75 * 3.6e9, 3)
        self.assert_near(rate(two_modes.table(), "topdown-fe-bound:k"), 0.25 * 1.8e9, 3)
        self.assert_near(rate(beside_slots.table(), "topdown-retiring:u"), 0.75 * 3.6e9, 3)
        self.assert_near(rate(beside_slots.table(), "slots"), 9e9, 3)

    @in_guest(
        f"{NOBODY} percore stat --format csv --by all -g OVERVIEW -g TMA -- work cpu 1 spin 300 cpu 6 spin 300"
    )
    def test_one_set_of_counters_follows_a_task(self, result):
        totals = {row["name"]: row["value"] for row in result.csv() if row["column"] == "total"}
        for name, truth in {"Clock [MHz]": 3000, "IPC": 1.5, "Retiring [%]": 40, "task.time": 0.6}.items():
            self.assert_near(float(totals[name]), truth, 3, name)

    @in_guest(f"{STAT} -g ENERGY", f"sim 'msr 0x64d all 1 2 32'; {STAT} -g ENERGY -t 100ms -S 30s")
    def test_an_energy_counter_that_never_moves_measures_nothing(self, dead, slow):
        self.assert_absent(dead.table().metric("Power platform [W]"), "not-counted")
        self.assert_near(slow.table().metric("Power platform [W]")["total"], 2, 3)


class Haswell(SiliconCase):
    machine = "haswell"

    @in_guest(f"{STAT} -g L1 -S 3s", f"{STAT} -g L1 --timeline -t 100ms -S 2s")
    def test_siblings_that_share_their_counters_both_count(self, whole, timeline):
        for event in whole.table()["events"]:
            self.assertGreater(min(event["coverage"]), 0.25, event)
        cells = [cell for table in timeline.tables() for row in table["events"] for cell in row["absent"]]
        self.assertNotIn("not-counted", cells)

    @in_guest(f"{STAT} -g CLOCK")
    def test_c1_without_a_counter_is_each_threads_own(self, result):
        c1 = result.table().metric("C1 [%]").value
        self.assertEqual([round(c1[cpu]) for cpu in "045"], [0, 0, 50])

    @in_guest(f"{STAT} -g ENERGY -g CLOCK -S 5s &\nsleep 1.5; offline 5; sleep 1.3; online 5; wait")
    def test_a_cpu_that_was_offline_for_a_while_spoils_no_metric(self, result):
        energy, clock = result.tables()
        joules, instructions = energy.metric("Energy [J]")["total"], energy.event("instructions")["total"]
        self.assert_near(energy.metric("Energy per instruction [nJ]")["total"], 1e9 * joules / instructions, 0.1)
        self.assert_near(joules / instructions, 35 / (7 * 7e9 + 0.875e9), 2)
        self.assert_near(clock.metric("C1 [%]").value["5"], 50, 1)

    @in_guest(
        f"sim 'msr 0x3fe 6-7 1000000000000 775000000 64'; {STAT} -g CLOCK -t 500ms -S 3s &\n"
        "sleep 1.2; sim 'msr 0xe8 0 0 3500000000 64' 'msr 0x3fe 6-7 0 775000000 64'; wait"
    )
    def test_registers_that_start_again_as_after_a_suspend(self, result):
        table = result.table()
        self.assert_near(table.metric("Clock [MHz]").value["0"], 3500, 1)
        self.assert_near(table.metric("C7 [%]").value["6"], 25, 1)
        self.assertLess(table.metric("C7 [%]").coverage["6"], 1)


class HaswellWithoutCstatePmu(SiliconCase):
    machine = "haswell"
    options = ("--append", "initcall_blacklist=cstate_pmu_init")

    @in_guest(f"sim 'msr 0xe7 6-7 0 1550000000 64'; {STAT} -g CLOCK")
    def test_c1_leaves_out_the_cores_deeper_states(self, result):
        c1 = result.table().metric("C1 [%]").value
        self.assertEqual([round(c1[cpu]) for cpu in "4567"], [0, 50, 25, 25])
