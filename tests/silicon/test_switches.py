"""Each thread's own hardware counts, read at context switches."""

from support.guest import SiliconCase, in_guest

TIME = "CPU time [s]"
STAT = "percore stat --format json --top 0"
NOBODY = "confine --nobody"


def rates(cpu, cycles, ipc, retiring=None):
    text = f"rate cpu 0xc0 {cpu} {int(cycles * ipc)}\n"
    if retiring:
        slots = cycles * 6
        shares = {0x8000: retiring, 0x8100: 0.1, 0x8200: 0.1, 0x8300: 0.8 - retiring}
        text += f"rate cpu 0x400 {cpu} {int(slots)}\n"
        text += "".join(f"rate cpu {code:#x} {cpu} {int(slots * share)}\n" for code, share in shares.items())
    return text


def turns(options, cpu=2, duration_ms=200, turn_us=5000, files="/w/fast /w/slow", before=""):
    return f"{before} {STAT} --by command {options} -C {cpu} -- turns {duration_ms} {turn_us} {files}"


class SwitchCase(SiliconCase):
    def assert_metric(self, table, name, fast, slow, percent=3):
        self.assert_near(table.metric(name).value["fast"], fast, percent, name)
        self.assert_near(table.metric(name).value["slow"], slow, 2 * percent, name)


class SapphireRapids(SwitchCase):
    machine = "sapphirerapids"
    files = {"fast": rates(2, 3e9, 3, 0.6), "slow": rates(2, 3e9, 0.5, 0.2)}

    @in_guest(turns(""), turns("--task"), turns("", before=NOBODY))
    def test_each_process_has_its_own_ipc(self, *results):
        for result in results:
            table = result.table()
            self.assert_metric(table, "IPC", 3, 0.5)
            self.assertEqual(table.metric("IPC").coverage["slow"], 1, result)
            self.assert_adds_up(table.event("instructions"))

    @in_guest(turns("-g TMA"))
    def test_top_down(self, result):
        self.assert_metric(result.table(), "Retiring [%]", 60, 20)

    @in_guest(turns("-g OVERVIEW -g L2 -g L3 -g TLB_DATA -g FLOPS_DP", duration_ms=600, turn_us=1500))
    def test_multiplexed_groups_give_estimates_that_are_not_mixed(self, result):
        table = result.tables()[0]
        self.assert_metric(table, "IPC", 3, 0.5, percent=8)
        self.assertLess(table.metric("IPC").coverage["fast"], 1)

    @in_guest(
        f"""
        mkdir -p /sys/fs/cgroup/job
        {STAT} --by command --cgroup job -- sh -c '
            taskset -c 2 sh -c "echo 0 >/sys/fs/cgroup/job/cgroup.procs; exec turns 200 5000 /w/fast /w/slow"'
        status=$?; rmdir /sys/fs/cgroup/job; exit $status
        """
    )
    def test_the_cgroup_scope(self, result):
        table = result.table()
        self.assert_metric(table, "IPC", 3, 0.5)
        self.assertNotIn("percore", table["columns"])

    @in_guest(
        f"""
        mkdir -p /sys/fs/cgroup/brief
        {STAT} --by cgroup -- sh -c 'sh -c "echo 0 >/sys/fs/cgroup/brief/cgroup.procs; exec work spin 20"'
        status=$?; rmdir /sys/fs/cgroup/brief; exit $status
        """
    )
    def test_a_short_task_that_moves_has_its_new_cgroup(self, result):
        self.assert_near(result.table().metric(TIME).value["/brief"], 0.023, 20)

    @in_guest(
        f"""
        {STAT} --by command --timeline -t 500ms -C 2 -- sh -c '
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
        self.assertEqual(calm.metric("IPC").coverage["fast"], 1)
        self.assert_metric(calm, "IPC", 3, 0.5)

    @in_guest(f"taskset -c 3 work name steady await go spin 9000 & touch go; sleep 0.1; {STAT} --by command -c 3,4 -S 300ms; kill $!")
    def test_a_thread_that_never_leaves_its_cpu(self, result):
        table = result.table()
        self.assert_near(table.metric(TIME).value["steady"], 0.3, 2)
        self.assert_near(table.metric(TIME).value["idle"], 0.3, 2)
        self.assert_near(table.metric("IPC").value["steady"], 1.5, 1)

    @in_guest(f"{STAT} -e task.wait -C 2 -- work threads 3 spin 150", f"{STAT} --by process -e task.wait -C 2 -- work threads 3 spin 150")
    def test_three_spinners_wait_twice_the_time(self, *results):
        for result in results:
            self.assert_near(result.table().event("task.wait")["total"], 0.9, 5)

    @in_guest(
        f"""
        {STAT} --by command -c 3 -t 100ms -- sh -c '
            taskset -c 3 work name before spin 50
            echo 0 >/sys/devices/system/cpu/cpu3/online; sleep 0.5
            echo 1 >/sys/devices/system/cpu/cpu3/online; sleep 0.5
            taskset -c 3 work name after spin 80'
        """
    )
    def test_hotplug(self, result):
        table = result.table()
        for name, time_s in (("before", 0.05), ("after", 0.08)):
            self.assertAlmostEqual(table.metric(TIME).value[name], time_s + 0.002, delta=0.003)
            self.assert_near(table.metric("IPC").value[name], 1.5, 1)
        self.assertLess(table.metric(TIME)["total"], table["time"] - 0.3)

    @in_guest(
        f"""
        {STAT} --by process -- sh -c '
            work name first spin 20 & wait
            echo $(($! - 1)) >/proc/sys/kernel/ns_last_pid
            work name second spin 40 & wait'
        """
    )
    def test_a_reused_pid_is_another_key(self, result):
        table = result.table()
        first, second = (table.column_of(name=name) for name in ("first", "second"))
        self.assertEqual(table.key(first)["pid"], table.key(second)["pid"])
        times = table.metric(TIME).value
        self.assertAlmostEqual(times[second] - times[first], 0.02, delta=0.002)

    @in_guest(
        f"""
        taskset -c 3 work spin 9000 &
        unshare -p -f --mount-proc {STAT} --by command -c 3,4 -S 500ms; kill $!
        """
    )
    def test_a_task_outside_the_pid_namespace_is_not_idle(self, result):
        times = result.table().metric(TIME).value
        self.assert_near(times["other"], 0.5, 6)
        self.assert_near(times["idle"], 0.5, 6)


class AlderLake(SwitchCase):
    machine = "alderlake"
    files = {"fast": rates(2, 4e9, 3) + rates(6, 3e9, 3), "slow": rates(2, 4e9, 0.5) + rates(6, 3e9, 0.5)}

    @in_guest(turns("", cpu=2), turns("", cpu=6), turns("", cpu=6, before=NOBODY))
    def test_both_core_types(self, *results):
        for result in results:
            self.assert_metric(result.table(), "IPC", 3, 0.5)
