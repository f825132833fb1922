"""Times from /proc and cgroups, in a guest whose clock no other load disturbs."""

from support.guest import SiliconCase, in_guest

STAT = "percore stat --format json"
WITHOUT_PERF = f"confine --nobody --seccomp {STAT}"
BRIEFLY_OFFLINE = "& sleep 0.3; offline 2; sleep 1; online 2; wait"
JOB = "/sys/fs/cgroup/job"
CPU_2 = "/sys/devices/system/cpu/cpu2/online"
WORK_ON_A_NEW_CPU = f"echo 1 >{CPU_2}; work sleep 150 cpu 2 spin 1000"
IN_JOB = f"mkdir {JOB}; {STAT} -t 1m --cgroup {JOB} -- sh -c 'echo $$ >{JOB}/cgroup.procs; {{}}'; rmdir {JOB}"
# A service that is stopped and started again, and computes for half a second each time.
RESTART = f"""
    run() {{ sh -c 'echo $$ >{JOB}/cgroup.procs; exec work cpu 2 spin 500'; }}
    mkdir {JOB}
    {{}} --cgroup {JOB} -S 5s &
    sleep 0.5; run; sleep 0.5; rmdir {JOB}; sleep 1.5; mkdir {JOB}; sleep 0.1; run; wait $!
    rmdir {JOB}
"""
# The guest has no cpuidle driver, so CPU 3 gets files in its place.
CPUIDLE = """
    cp -dR /sys/devices/system/cpu/cpu3 /tmp/cpu3 2>/dev/null
    for state in 1 6; do
        ln -s /tmp/cpu3/cpuidle/state$((state / 6)) c$state; mkdir -p /tmp/cpu3/cpuidle/state$((state / 6))
        echo C$state >c$state/name; echo 0 >c$state/time
    done
    mount --bind /tmp/cpu3 /sys/devices/system/cpu/cpu3
"""


class Haswell(SiliconCase):
    machine = "haswell"

    @in_guest(f"work cpu 2 dodge 1000 & sleep 0.2; {WITHOUT_PERF} -g OVERVIEW -g SCHED -c 2-3 -S 2s; kill $!")
    def test_half_of_each_tick_is_half_busy(self, result):
        overview, sched = result.tables()
        self.assertAlmostEqual(overview.metric("Busy [%]").value["2"], 50, delta=3)
        self.assertLess(overview.metric("Busy [%]").value["3"], 2)
        self.assertEqual(sched.metric("User [%]").absent["2"], "not-counted")
        self.assertLess(sched.metric("User [%]").value["3"], 2)

    @in_guest(f"{WITHOUT_PERF} -c 2 -t 2s -S 2s {BRIEFLY_OFFLINE}", f"{WITHOUT_PERF} -c 2-3 --by all -t 2s -S 2s {BRIEFLY_OFFLINE}")
    def test_time_offline_is_not_busy_time(self, alone, folded):
        self.assert_absent(alone.table().metric("Busy [%]"), "not-counted")
        self.assertLess(folded.table().metric("Busy [%]")["total"], 2)
        self.assert_near(folded.table().metric("Busy [%]").coverage["all"], 0.5, 1, "one of two CPUs is missing")

    @in_guest(
        f"""
        work sleep 300 spin 500 sleep 19000 spin 500 sleep 60000 & worker=$!
        confine --seccomp {STAT} -p $worker -S 22s & sleep 1; kill -STOP $!; sleep 18; kill -CONT $!; wait $!
        kill $worker
        """
    )
    def test_a_long_stop_adds_no_cpu_time(self, result):
        self.assert_near(result.table().event("process.time")["total"], 1, 3)

    @in_guest(counters=RESTART.replace("{}", STAT), account=RESTART.replace("{}", WITHOUT_PERF))
    def test_a_cgroup_that_is_made_again_is_followed(self, counters, account):
        self.assert_near(counters.table().event("task.time")["total"], 1, 10)
        self.assert_near(account.table().event("cgroup.time")["total"], 1, 15)

    @in_guest(
        f"""
        {CPUIDLE}
        (sleep 1.5; echo 300000 >c1/time; echo 2700000 >c6/time) &
        {WITHOUT_PERF} -g CLOCK -c 3 --timeline -S 2s; umount /sys/devices/system/cpu/cpu3
        """
    )
    def test_a_long_sleep_is_booked_by_cpuidle_only_when_it_ends(self, result):
        asleep, woken = result.tables()[:2]
        self.assert_absent(asleep.metric("C6 [%]"), "not-counted")
        self.assertAlmostEqual(woken.metric("C6 [%]")["total"], 90, delta=2)
        self.assertAlmostEqual(woken.metric("C1 [%]")["total"], 10, delta=2)

    @in_guest(f"{STAT} --task -C 2 -g BRANCH -- work spin 100 cpu 6 spin 300")
    def test_a_task_that_leaves_its_cpu_keeps_its_counts(self, result):
        row = result.table().event("INSTR_RETIRED_ANY")
        self.assert_near(row.value["6"], 0.3 * 7e9, 5)
        self.assert_near(row["total"], 0.4 * 7e9, 10)

    @in_guest(
        task=f"offline 2; {STAT} -t 1m --task -- sh -c '{WORK_ON_A_NEW_CPU}'",
        new_to_cgroup=f"offline 2; {IN_JOB.format(WORK_ON_A_NEW_CPU)}",
        back_to_cgroup=IN_JOB.format(f"echo 0 >{CPU_2}; sleep 0.2; {WORK_ON_A_NEW_CPU}"),
    )
    def test_work_on_a_cpu_that_has_just_come_is_counted(self, **results):
        for name, result in results.items():
            with self.subTest(name):
                self.assert_near(result.table().event("task.time").value["2"], 1, 2)

    @in_guest(f"{STAT} -g FLOPS_DP -- touch ran")
    def test_run_time_clock_and_cpi_alone_are_no_result(self, result):
        self.assert_refused(result, 3, "FLOPS_DP", "does not count floating-point")
        self.assertEqual(result.files, {})


class SampledIdleTime(SiliconCase):
    """With nohz=off the kernel samples idle time at its ticks, as Linux 7.2 does in short sleeps."""

    machine = "haswell"
    options = ("--append", "nohz=off")

    @in_guest(f"work cpu 2 dodge 1000 & sleep 0.2; {WITHOUT_PERF} -c 2-3 -S 2s; kill $!")
    def test_half_of_each_tick_is_half_busy(self, result):
        busy = result.table().metric("Busy [%]")
        self.assertAlmostEqual(busy.value["2"], 50, delta=3)
        self.assertLess(busy.value["3"], 2)
        self.assertLess(busy.coverage["2"], 1)

    @in_guest(f'work cpu 2 spin 60000 & sleep 1; confine --seccomp {STAT} -c 2 -t 100ms -- sh -c "sleep 0.5; kill $!; sleep 1"')
    def test_a_time_slice_counts_only_from_the_start_of_the_run(self, result):
        self.assertAlmostEqual(result.table().event("proc.busy")["total"], 0.6, delta=0.2)

    @in_guest(f"work cpu 2 sleep 300 spin 1000 & {WITHOUT_PERF} -c 2 -t 200ms -S 2s --timeline")
    def test_a_long_time_slice_shows_while_it_lasts(self, result):
        tables = result.tables()
        intervals = [table.metric("Busy [%]")["total"] for table in tables]
        self.assertGreater(min(intervals[2:5]), 94)
        self.assertLess(max(intervals[7:]), 6)
        # A late sample makes the intervals differ in length, so their percentages have no plain mean.
        self.assertAlmostEqual(sum(table.event("proc.busy")["total"] for table in tables), 1, delta=0.06)
