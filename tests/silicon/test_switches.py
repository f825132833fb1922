"""Each thread's own hardware counts, read at context switches."""

import re
from itertools import pairwise
from statistics import median

from support.guest import SiliconCase, in_guest, thrice

TIME = "CPU time [s]"
STAT = "percore stat --format json --top 0"
NOBODY = "confine --nobody"
APERF, SECOND_COUNTER = 0xE8, 0x4C2


def rates(cpu, cycles, ipc, retiring=None):
    text = f"rate cpu 0xc0 {cpu} {int(cycles * ipc)}\n"
    if retiring:
        slots = cycles * 6
        shares = {0x8000: retiring, 0x8100: 0.1, 0x8200: 0.1, 0x8300: 0.8 - retiring}
        text += f"rate cpu 0x400 {cpu} {int(slots)}\n"
        text += "".join(f"rate cpu {code:#x} {cpu} {int(slots * share)}\n" for code, share in shares.items())
    return text


def turns(options, cpu=2, duration_ms=200, turn_us=5000, files="/w/fast /w/slow", before=""):
    """percore shares the CPU. On another, it would pause a process that has yet to set its rates."""
    stat = f"taskset -c {cpu} {before} {STAT} --by command {options} -C {cpu}"
    return f"{stat} -- turns {duration_ms} {turn_us} {files}"


def paused(register, command):
    """Every fourth read of the register on CPU 3 comes 2 ms after that of the counter before it."""
    return f"""
        echo pause {register:#x} 3 4 2000 >/proc/simpmu
        {command}
        status=$?; echo pause 0 3 0 0 >/proc/simpmu; exit $status
    """


def highest_waiting_percent(table):
    (finding,) = [it for it in table["findings"] if it["kind"] == "oversubscribed"]
    return int(re.search(r"(\d+) % of the time", finding["text"])[1])


class SwitchCase(SiliconCase):
    def assert_metric(self, table, name, fast, slow, percent=3):
        self.assert_near(table.metric(name).value["fast"], fast, percent, name)
        self.assert_near(table.metric(name).value["slow"], slow, 3 * percent, name)

    def assert_read_at_each_switch(self, table, name):
        """A pause of the emulator may mark the group's hardware counts, but never this one."""
        self.assertEqual(table.event("context-switches").coverage[name], 1)


class SapphireRapids(SwitchCase):
    machine = "sapphirerapids"
    files = {"fast": rates(2, 3e9, 3, 0.6), "slow": rates(2, 3e9, 0.5, 0.2)}

    @in_guest(turns(""), turns("--task"), turns("", before=NOBODY))
    def test_each_process_has_its_own_ipc(self, *results):
        for result in results:
            table = result.table()
            self.assert_metric(table, "IPC", 3, 0.5, percent=7)
            self.assert_adds_up(table.event("instructions"))
        self.assert_read_at_each_switch(results[0].table(), "slow")

    @in_guest(thrice(turns("", duration_ms=30)))
    def test_hardware_counts_are_exact_unless_the_emulator_pauses(self, result):
        self.assertEqual(max(table.metric("IPC").coverage["slow"] for table in result.tables()), 1)

    @in_guest(*(paused(register, turns("", 3, 400, 2000, "ping pong")) for register in (APERF, SECOND_COUNTER)))
    def test_a_pause_between_two_counters_distorts_no_ratio(self, *results):
        for table in (result.table() for result in results):
            for name in "ping", "pong", "other":
                self.assert_near(table.metric("Clock [MHz]").value[name], 3000, 0.5, name)
                self.assert_near(table.metric("IPC").value[name], 1.5, 0.5, name)
                self.assert_near(table.metric("Branch misses [%]").value[name], 1, 0.5, name)
            self.assert_adds_up(table.event("instructions"))
            self.assertLess(table.event("instructions").coverage["ping"], 1)
            self.assert_read_at_each_switch(table, "ping")

    @in_guest(turns("-g TMA"))
    def test_top_down(self, result):
        self.assert_metric(result.table(), "Retiring [%]", 60, 20)

    @in_guest(turns("-g OVERVIEW -g L2 -g L3 -g TLB_DATA -g FLOPS_DP", duration_ms=600, turn_us=1500))
    def test_multiplexed_groups_give_estimates_that_are_not_mixed(self, result):
        table = result.tables()[0]
        self.assert_metric(table, "IPC", 3, 0.5, percent=8)
        self.assertLess(table.metric("IPC").coverage["fast"], 1)

    @in_guest(
        turns("-g OVERVIEW -g L2 -g L3 -g TLB_DATA -g FLOPS_DP"),
        *(turns(f"-e {first},context-switches") for first in ("msr/aperf/", "cpu-clock", "sched:sched_switch")),
    )
    def test_a_group_without_hardware_events_is_read_at_each_switch(self, *results):
        tables = [result.tables()[0] for result in results]
        for table in tables:
            for name in self.files:  # Each has 20 turns.
                self.assertGreater(table.event("context-switches").value[name], 15)
        self.assert_metric(tables[0], "Clock [MHz]", 3000, 3000)

    @in_guest(
        f"""
        taskset -c 6 turns 9000 0 ping pong 2>/dev/null &
        {thrice(f"{STAT} --by command -t 100ms -c 2,6 -- taskset -c 2 turns 300 5000 /w/fast /w/slow")}
        kill $!
        """
    )
    def test_a_calm_cpu_stays_exact_beside_a_severe_storm(self, result):
        tables = result.tables()
        for table in tables:
            self.assertLess(table.metric(TIME).coverage["ping"], 1)
            self.assert_read_at_each_switch(table, "slow")
        # Time passes for a process that has yet to write its rates while the other CPU is emulated.
        self.assert_median(tables, "IPC", "fast", 3, percent=15)
        self.assert_median(tables, "IPC", "slow", 0.5, percent=45)

    @in_guest(
        f"""
        mkdir -p /sys/fs/cgroup/job
        taskset -c 2 {STAT} --by command --cgroup job -- sh -c '
            taskset -c 2 sh -c "echo 0 >/sys/fs/cgroup/job/cgroup.procs; exec turns 200 5000 /w/fast /w/slow"'
        status=$?; rmdir /sys/fs/cgroup/job; exit $status
        """
    )
    def test_the_cgroup_scope(self, result):
        table = result.table()
        self.assert_metric(table, "IPC", 3, 0.5)
        self.assert_read_at_each_switch(table, "slow")
        self.assertNotIn("percore", table["columns"])

    @in_guest(
        f"""
        mkdir -p /sys/fs/cgroup/brief
        run() {{
            {STAT} --by cgroup -- sh -c 'sh -c "echo 0 >/sys/fs/cgroup/brief/cgroup.procs; exec work spin 20"'
        }}
        ({thrice("run")})
        status=$?; rmdir /sys/fs/cgroup/brief; exit $status
        """
    )
    def test_a_short_task_that_moves_has_its_new_cgroup(self, result):
        self.assert_median(result.tables(), TIME, "/brief", 0.023, percent=20)

    @in_guest(
        f"""
        taskset -c 2 {STAT} --by command --timeline -t 500ms -C 2 -- sh -c '
            turns 500 40 /w/fast /w/slow; sleep 2; turns 300 5000 /w/fast /w/slow'
        """
    )
    def test_a_storm_is_sampled_until_it_is_over(self, result):
        tables = [table for table in result.tables() if "fast" in table["columns"]]
        storm, calm = tables[0], tables[-1]
        self.assertLess(storm.metric(TIME).coverage["fast"], 1)
        self.assert_near(sum(storm.metric(TIME).value[name] for name in ("fast", "slow")), 0.5, 10)
        ipc = storm.metric("IPC").value
        self.assertGreater(ipc["fast"], 1.5 * ipc["slow"])
        self.assert_read_at_each_switch(calm, "fast")
        self.assert_metric(calm, "IPC", 3, 0.5)

    @in_guest(
        thrice(
            f"""{NOBODY} {STAT} --by command -C 2 -- sh -c '
            turns 300 0 ping pong; sleep 2; work name calm spin 30; true'"""
        )
    )
    def test_a_storm_of_ones_own_tasks_is_polled(self, result):
        rows = [table.metric(TIME) for table in result.tables()]
        # Only switch records can give the time of a process that ends between two reads of /proc.
        self.assertAlmostEqual(median(row.value["calm"] for row in rows), 0.034, delta=0.004)
        self.assertLess(max(row.coverage["ping"] for row in rows), 1)
        self.assert_near(median(row["total"] for row in rows), 0.32, 20)

    @in_guest(
        f"""
        work cpu 3 name steady touch up spin 9000 &
        work await up
        {thrice(f"{STAT} --by command -c 3,4 -S 300ms")}
        kill $!
        """
    )
    def test_a_thread_that_never_leaves_its_cpu(self, result):
        # A kernel thread on the idle CPU keeps it for as long as the busy one is emulated.
        tables = result.tables()
        times = [table.metric(TIME) for table in tables]
        self.assert_median(tables, TIME, "total", 0.6, percent=10)
        self.assert_near(median(row["total"] / table["time"] for row, table in zip(times, tables)), 2, 2)
        for name in ("steady", "idle"):
            self.assert_near(median(row.value[name] / row["total"] for row in times), 0.5, 2, name)
        self.assert_median(tables, "IPC", "steady", 1.5)

    @in_guest(
        "percore stat --format json -e task.wait -C 2 -- work threads 3 spin 100",
        f"{NOBODY} {STAT} --by process -e task.wait -C 2 -- work threads 3 spin 100",
    )
    def test_three_spinners_wait_twice_the_time(self, *results):
        for result in results:
            self.assert_near(result.table().event("task.wait")["total"], 0.6, 8)

    @in_guest(
        f"""
        work cpu 2 threads 2 touch up spin 99999 &
        work await up
        {thrice(f"taskset 1 {NOBODY} percore stat --format json -t 80ms -S 1760ms -- work cpu 2 spin 600")}
        kill $!
        """
    )
    def test_polled_outsiders_count_in_the_step_in_which_they_waited(self, result):
        self.assert_near(median(map(highest_waiting_percent, result.tables())), 200, 10, result)

    @in_guest(f"{STAT} --by command --timeline -t 40ms -S 1240ms")
    def test_an_interval_ends_with_the_step_and_none_is_short(self, result):
        # Intervals of three samples each would end at 0.96 s and 1.08 s. The run's end cuts the last.
        ends_s = [table["time"] for table in result.tables()]
        self.assertLess(min(end_s for end_s in ends_s if end_s >= 1), 1.08, ends_s)
        self.assertGreater(min(end_s - start_s for start_s, end_s in pairwise(ends_s[:-1])), 0.085, ends_s)

    @in_guest(
        thrice(
            f"""{STAT} --by command -c 3 -t 100ms -- taskset -c 0 sh -c '
            taskset -c 3 work name before spin 50
            echo 0 >/sys/devices/system/cpu/cpu3/online; sleep 0.5
            echo 1 >/sys/devices/system/cpu/cpu3/online; sleep 0.5
            taskset -c 3 work name after spin 80'"""
        )
    )
    def test_hotplug(self, result):
        tables = result.tables()
        for name, time_s in (("before", 0.05), ("after", 0.08)):
            times_s = [table.metric(TIME).value[name] for table in tables]
            self.assertAlmostEqual(median(times_s), time_s + 0.003, delta=0.003)
            self.assert_median(tables, "IPC", name, 1.5)
        for table in tables:
            self.assertLess(table.metric(TIME)["total"], table["time"] - 0.3)


class AlderLake(SwitchCase):
    machine = "alderlake"
    files = {"fast": rates(2, 4e9, 3) + rates(6, 3e9, 3), "slow": rates(2, 4e9, 0.5) + rates(6, 3e9, 0.5)}

    @in_guest(turns("", cpu=2), turns("", cpu=6), turns("", cpu=6, before=NOBODY))
    def test_both_core_types(self, *results):
        for result in results:
            self.assert_metric(result.table(), "IPC", 3, 0.5)
