"""Waiting, quotas and pressure on a real scheduler, in a guest that nothing else disturbs."""

from support.guest import GuestCase, in_guest, thrice

# Emulated, percore is slow enough to add to the wait on a CPU that it shares.
STAT = "taskset -c 0 percore stat --format json -g SCHED"
NOBODY = f"confine --nobody {STAT}"
SPINNERS = """
work cpu 1 threads 3 touch up spin 60000 &
spinners=$!
trap "kill $spinners" EXIT
work await up
"""
# Emulated, reading these for the first time takes far longer than the run.
SHORT_RUNS = thrice(f"{NOBODY} --by process -S 500ms -p $spinners")
MANY_THREADS = f"""
for n in $(seq 20); do work threads 60 touch up$n sleep 60000 & sleepers="$sleepers $!"; work await up$n; done
{SHORT_RUNS}; kill $sleepers
"""
MANY_CGROUPS = f"""
mkdir $(seq 1500 | sed 's|^|/sys/fs/cgroup/many|')
({SHORT_RUNS}); rmdir /sys/fs/cgroup/many*
"""
WITHOUT_SCHEDSTAT = "unshare -m sh -c 'mount --bind /dev/null /proc/schedstat && exec {}'"
POD = "/sys/fs/cgroup/pod"
QUOTA = f"""
echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
make_pod() {{ mkdir -p {POD}/job; echo 20000 100000 >{POD}/cpu.max; }}
in_job() {{ exec sh -c 'echo $$ >{POD}/job/cgroup.procs; exec "$@"' sh "$@"; }}
remove_pod() {{ wait; rmdir {POD}/job {POD}; echo -cpu >/sys/fs/cgroup/cgroup.subtree_control; }}
"""
THROTTLED_JOB = f"""{QUOTA}
make_pod; in_job work cpu 1 touch up spin 60000 &
job=$!
trap "kill $job; remove_pod" EXIT
work await up
"""
BRIEF_JOB = f"""{QUOTA}
{NOBODY} --by cgroup -t 1m -- work touch up await down &
work await up; make_pod; (in_job work spin 400); rmdir {POD}/job {POD}; touch down; wait
echo -cpu >/sys/fs/cgroup/cgroup.subtree_control
"""


class Waiting(GuestCase):
    machine = "amd64"
    options = ("--smp", "4")

    @in_guest(
        schedstat=f"{SPINNERS}{STAT} -S 2s",
        tracked=SPINNERS + WITHOUT_SCHEDSTAT.format(f"{STAT} -S 2s"),
        polled=SPINNERS + WITHOUT_SCHEDSTAT.format(f"{NOBODY} -S 2s"),
        task=f"{SPINNERS}{NOBODY} -S 2s -p $spinners",
    )
    def test_three_spinners_on_one_cpu_make_200(self, **results):
        for name, result in results.items():
            with self.subTest(name):
                table = result.table()
                table.event("proc.wait" if name == "schedstat" else "task.wait")
                self.assert_near(table.metric("Waiting [%]").value["1"], 200, 15)
                self.assertGreater(table.metric("Preemptions [/s]").value["1"], 20)
                self.assertGreater(table.metric("Pressure CPU [%]")["total"], 50)
                self.assertLess(table.metric("Pressure memory [%]")["total"], 5)

    @in_guest(threads=SPINNERS + MANY_THREADS, cgroups=SPINNERS + MANY_CGROUPS)
    def test_a_short_run_on_a_large_machine_has_nothing_from_after_its_end(self, **results):
        for name, result in results.items():
            with self.subTest(name):
                self.assert_median(result.tables(), "Waiting [%]", "total", 200, percent=35)

    @in_guest(
        cgroup=f"{THROTTLED_JOB}{STAT} -S 1s --cgroup pod/job",
        task=f"{THROTTLED_JOB}{NOBODY} -S 1s -p $job",
    )
    def test_the_quota_of_an_ancestor_throttles(self, **results):
        for name, result in results.items():
            with self.subTest(name):
                self.assertGreater(result.table().metric("Throttled [%]")["total"], 75)

    @in_guest(lasting=f"{THROTTLED_JOB}{NOBODY} -S 1s --by cgroup", removed=BRIEF_JOB)
    def test_a_table_by_cgroup_has_the_quota(self, **results):
        for name, result in results.items():
            with self.subTest(name):
                self.assertGreater(result.table().metric("Throttled [%]").value["/pod/job"], 70)
