"""A machine with no PMU, whose MSRs read 0. Its scheduler, cgroups and cpusets are real."""

from support.guest import GuestCase, in_guest

JSON = "percore stat --format json"
# A loop in a cgroup on CPU 1, and another outside it on CPU 2.
LOOPS = """
mkdir -p /sys/fs/cgroup/job
sh -c 'echo $$ >/sys/fs/cgroup/job/cgroup.procs; exec work cpu 1 touch up spin 60000' &
inside=$!
work cpu 2 spin 60000 &
trap "kill $inside $!" EXIT
work await up
"""
SHOW_AFFINITIES = "sh -c 'grep -h Cpus_allowed_list /proc/$PPID/task/*/status >seen'"
IN_CPUSET = """
mkdir -p /sys/fs/cgroup/set
echo 1,3 >/sys/fs/cgroup/set/cpuset.cpus
echo $$ >/sys/fs/cgroup/set/cgroup.procs
"""


class Amd64(GuestCase):
    machine = "amd64"
    options = ("--smp", "4")

    @in_guest(
        f"{JSON} -C 1 -- work spin 1500",
        f"confine --nobody {JSON} -C 1 -- work spin 1500",
        f"paranoid 2; confine --nobody {JSON} -C 1 -- work spin 1500",
    )
    def test_a_pinned_loop_is_busy_and_nothing_is_made_up(self, *results):
        for result in results:
            with self.subTest(result.command):
                table = result.table()
                self.assertGreater(table.metric("Busy [%]").value["1"], 90)
                for metric in ("IPC", "Clock [MHz]", "Temperature [C]", "Power [W]"):
                    self.assertIn(table.metric(metric).absent["1"], ("unsupported", "denied"))
                self.assertEqual(len(result.stderr.splitlines()), 1, result)
        self.assert_absent(results[0].table().metric("IPC"), "unsupported")

    @in_guest(f"{JSON} -e cycles -- touch ran", f"{JSON} -g TLB_DATA -- touch ran")
    def test_counters_asked_for_by_name(self, *results):
        for result in results:
            self.assert_refused(result, 3, "PMU")
            self.assertEqual(result.files, {})

    @in_guest(f"{JSON} -g SCHED -c 3 -- work cpu 3 nap 200 fault 5000 spin 300")
    def test_sched(self, result):
        table = result.table()
        count = lambda name: table.metric(name).value["3"] * table["seconds"]
        self.assertTrue(380 <= count("Context switches [/s]") < 600, "into and out of each nap")
        self.assertTrue(4750 <= count("Page faults [/s]") < 5600)
        self.assertGreater(count("Interrupts [/s]"), 200)
        self.assertGreater(count("User [%]") / 100, 0.2)

    def check_only_the_inner_loop(self, result, scope):
        table = result.table()
        busy = table.metric("Busy [%]")
        self.assertEqual((table["scope"], busy["scope"]), (scope, scope))
        self.assertEqual(table["columns"], ["0", "1", "2", "3"])
        self.assert_near(busy["total"], 100, 10)
        return busy

    @in_guest(
        task=f"{LOOPS}{JSON} -S 1s -p $inside",
        cgroup=f"{LOOPS}{JSON} -S 1s --cgroup /sys/fs/cgroup/job",
    )
    def test_a_process_or_cgroup_is_counted_on_each_cpu(self, **results):
        for scope, result in results.items():
            with self.subTest(scope):
                busy = self.check_only_the_inner_loop(result, scope)
                self.assert_near(busy.value["1"], 100, 10)
                self.assertEqual([busy.value[cpu] for cpu in "023"], [0, 0, 0])

    @in_guest(
        task=f"{LOOPS}confine --nobody {JSON} -S 1s -p $inside",
        cgroup=f"{LOOPS}confine --nobody {JSON} -S 1s --cgroup /sys/fs/cgroup/job",
    )
    def test_where_perf_is_denied_they_still_have_a_total(self, **results):
        for scope, result in results.items():
            with self.subTest(scope):
                self.assertEqual(self.check_only_the_inner_loop(result, scope)["domain"], "machine")
                self.assertRegex(result.stderr, "/proc.*sudo")

    @in_guest(
        f"{IN_CPUSET}{JSON} -S 50ms",
        f"{IN_CPUSET}{JSON} -C 1-2 -- touch ran",
        f"taskset 1 {JSON} -S 50ms",
    )
    def test_a_cpuset_limits_the_cpus_and_an_affinity_does_not(self, inside, pinned, affine):
        self.assertEqual(inside.table()["columns"], ["1", "3"])
        self.assert_refused(pinned, 2, "2", "1,3")
        self.assertEqual(pinned.files, {})
        self.assertEqual(affine.table()["columns"], ["0", "1", "2", "3"])

    @in_guest(f"offline 1; {JSON} -S 50ms", f"offline 1; {JSON} -C 1 -- touch ran")
    def test_an_offline_cpu(self, measured, pinned):
        self.assertEqual(measured.table()["columns"], ["0", "2", "3"])
        self.assert_refused(pinned, 2, "1")
        self.assertEqual(pinned.files, {})

    @in_guest(f"{JSON} -c 0-2 -- {SHOW_AFFINITIES}")
    def test_the_sampler_keeps_off_the_measured_cpus(self, result):
        self.assertIn("Cpus_allowed_list:\t3", result.expect(0).files["seen"].splitlines())


class Isolated(GuestCase):
    machine = "amd64"
    options = ("--smp", "4", "--append", "isolcpus=2-3")

    @in_guest(f"{JSON} -S 50ms", f"{JSON} -C 3 -- work spin 1500")
    def test_isolated_cpus_can_be_measured_and_pinned_to(self, default, pinned):
        self.assertEqual(default.table()["columns"], ["0", "1", "2", "3"])
        self.assertGreater(pinned.table().metric("Busy [%]").value["3"], 90)

    @in_guest(f"{JSON} -c 0,2 -- {SHOW_AFFINITIES}")
    def test_the_sampler_keeps_off_measured_and_isolated_cpus(self, result):
        self.assertIn("Cpus_allowed_list:\t1", result.expect(0).files["seen"].splitlines())


class ManyCpus(GuestCase):
    machine = "amd64"
    options = ("--smp", "34")
    COMMAND = "-e page-faults -- sh -c 'ls -l /proc/$PPID/fd | grep -c perf_event >counters; work cpu 9 fault 5000'"

    def assert_counted(self, result, columns, counters):
        table = result.table()
        self.assertEqual((table["columns"], int(result.files["counters"])), (columns, counters))
        self.assert_near(table.event("page-faults")["total"], 5500, 10)

    @in_guest(
        default=f"{JSON} --task {COMMAND}",
        named=f"{JSON} --task --by cpu {COMMAND}",
        confined=f"""
        cd /sys/fs/cgroup; echo +cpuset >cgroup.subtree_control; mkdir job; echo 8-9 >job/cpuset.cpus
        echo $$ >job/cgroup.procs; cd - >/dev/null
        {JSON} --task {COMMAND}
        """,
    )
    def test_a_fork_copies_few_counters(self, default, named, confined):
        per_cpu = int(named.files["counters"]) // 34
        self.assert_counted(default, ["all"], per_cpu)
        self.assertIn("--by cpu", default.stderr)
        self.assert_counted(named, [str(cpu) for cpu in range(34)], 34 * per_cpu)
        self.assert_counted(confined, ["8", "9"], 2 * per_cpu)


class CgroupsOfVersion1(GuestCase):
    machine = "amd64"
    boots_alone = True

    @in_guest(
        f"""
        umount /sys/fs/cgroup; mount -t tmpfs cgroups /sys/fs/cgroup
        for name in perf_event cpuacct; do
            mkdir /sys/fs/cgroup/$name && mount -t cgroup -o $name $name /sys/fs/cgroup/$name || exit
            mkdir -p /sys/fs/cgroup/$name/docker/abc
        done
        join='for name in perf_event cpuacct; do echo $$ >/sys/fs/cgroup/$name/docker/abc/cgroup.procs; done'
        {JSON} --cgroup /docker/abc -e page-faults,task.time,cgroup.time -- sh -c "$join; exec work fault 20000 spin 500"
        """
    )
    def test_a_name_is_found_in_both_hierarchies(self, result):
        table = result.table()
        self.assert_near(table.event("page-faults")["total"], 20000, 2)
        self.assertGreater(table.event("cgroup.time")["total"], 0.5)
        self.assert_near(table.event("task.time")["total"], table.event("cgroup.time")["total"], 10)
