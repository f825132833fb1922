"""Tracking by context switches on an older kernel, and where ids are not what they seem."""

from statistics import median

from support.guest import GuestCase, in_guest

TIME = "CPU time [s]"
STAT = "percore stat --format json --top 0 -e page-faults"
THREE = "sh -c 'work name a fault 2000 & work name b fault 4000 & work name c fault 6000 & wait'"


class Haswell(GuestCase):
    machine = "haswell"

    @in_guest(f"{STAT} --by command -t 100ms -C 1 -- {THREE}")
    def test_ended_processes_have_their_own_faults(self, result):
        faults = result.table().event("page-faults").value
        for name, count in (("a", 2000), ("b", 4000), ("c", 6000)):
            self.assertAlmostEqual(faults[name], count + 100, delta=100, msg=result)

    @in_guest(
        "percore stat --format json -e cycles --by command -C 5 --"
        " sh -c 'work name a spin 30 & work name b spin 60; wait'"
    )
    def test_processes_that_share_a_cpu_have_their_own_cycles(self, result):
        table = result.table()
        cycles, times = table.event("cycles"), table.metric(TIME)
        for name in "ab":
            self.assert_near(cycles.value[name] / times.value[name], cycles["total"] / times["total"], 2)

    @in_guest(f"paranoid 2; confine --nobody {STAT} --by command -C 1 -- {THREE}")
    def test_counts_whose_thread_this_kernel_does_not_tell_go_to_other(self, result):
        table = result.table()
        self.assertGreater(table.metric(TIME).value["c"], 0)
        self.assertIsNone(table.event("page-faults").value["c"])
        self.assertAlmostEqual(table.event("page-faults").value["other"], 12400, delta=400, msg=result)

    @in_guest(
        f"""
        {STAT} --by process -- sh -c '
            work name first fault 1000 & wait
            echo $(($! - 1)) >/proc/sys/kernel/ns_last_pid
            work name second fault 3000 & wait'
        """
    )
    def test_a_reused_pid_is_another_key(self, result):
        table = result.table()
        first, second = (table.column_of(name=name) for name in ("first", "second"))
        self.assertEqual(table.key(first)["pid"], table.key(second)["pid"])
        faults = table.event("page-faults").value
        self.assertAlmostEqual(faults[second] - faults[first], 2000, delta=50)

    @in_guest(
        f"""
        work cpu 1 touch ready spin 60000 &
        work await ready
        for cpu in 1 2 2 2; do unshare -p -f --mount-proc {STAT} --by command -c $cpu -S 1s; done
        kill $!
        """
    )
    def test_a_task_outside_the_pid_namespace_is_not_idle(self, result):
        # The idle CPU is paused within its interrupts while the busy one is emulated, so it gets three runs.
        busy, *idle = (table.metric(TIME) for table in result.tables())
        for rows, most, least in ([busy], "other", "idle"), (idle, "idle", "other"):
            self.assertGreater(median(row.value[most] / row["total"] for row in rows), 0.6, result)
            self.assertLess(median(row.value.get(least, 0) / row["total"] for row in rows), 0.4, result)

    @in_guest(
        f"""
        paranoid 2
        echo 16 >/proc/sys/kernel/perf_event_mlock_kb
        (ulimit -l 0; confine --perfmon {STAT} --by command -C 1 -- {THREE})
        status=$?; echo 516 >/proc/sys/kernel/perf_event_mlock_kb; exit $status
        """
    )
    def test_little_locked_memory_gives_smaller_rings(self, result):
        table = result.table()
        self.assertAlmostEqual(table.event("page-faults").value["c"], 6100, delta=100, msg=result)
