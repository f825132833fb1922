"""Findings name the culprit, under a real scheduler on a quiet machine."""

from support.guest import GuestCase, in_guest

JSON = "percore stat --format json"
NOBODY = f"confine --nobody {JSON}"
JOB = "/sys/fs/cgroup/culprits"
# Runs `work` in the cgroup JOB until the snippet ends. The files `pid` and `tids` tell who it is.
START = f"""
echo +cpu >/sys/fs/cgroup/cgroup.subtree_control; mkdir {JOB}
trap 'kill $job; wait; rmdir {JOB}; echo -cpu >/sys/fs/cgroup/cgroup.subtree_control' EXIT
start() {{
    sh -c "echo \\$\\$ >{JOB}/cgroup.procs; exec work $* touch up spin 99999" & job=$!
    work await up sleep 100; echo $job >pid; ls /proc/$job/task >tids
}}
"""
SPINNERS = f"{START}start cpu 1 threads 3\n"
QUOTA = f"{START}echo 20000 100000 >{JOB}/cpu.max; start cpu 1\n"
# Beside a busy CPU, the emulator can take most of the first second to open the events for tracking.
TIME = "-S 3s"


class FindingsCase(GuestCase):
    def only(self, table, kind, cpu):
        self.assertEqual([(it["kind"], it["cpus"]) for it in table["findings"]], [(kind, [cpu])])
        (finding,) = table["findings"]
        for key in finding["who"]:
            self.assertIn(key["name"], finding["text"])
        return finding


class Waiting(FindingsCase):
    machine = "amd64"
    options = ("--smp", "4")

    @in_guest(
        plain=f"{SPINNERS}{JSON} {TIME}",
        nobody_without_schedstat=f"""{SPINNERS}unshare -m sh -c \
            'mount --bind /dev/null /proc/schedstat; {NOBODY} {TIME}'""",
        recording=f"{SPINNERS}percore record {TIME} -o run --cgroup {JOB} && percore report --format json run",
    )
    def test_three_spinning_threads_are_named(self, **results):
        for name, result in results.items():
            with self.subTest(name):
                finding = self.only(result.tables()[0], "oversubscribed", 1)
                threads = set(map(int, result.files["tids"].split())) - {int(result.files["pid"])}
                self.assertEqual({key["tid"] for key in finding["who"]}, threads)
                self.assertRegex(finding["text"], r"with [\d-]+ of the machine's CPUs idle")

    @in_guest(f"{NOBODY} -- work cpu 1 threads 3 spin 1000")
    def test_so_are_those_of_a_command(self, result):
        who = self.only(result.table(), "oversubscribed", 1)["who"]
        self.assertEqual([key["name"] for key in who], ["work"] * 3)

    @in_guest(f"{START}start cpu 1\ntaskset 1 {JSON} --system -c 1 -- work cpu 1 name hog fifo 1 spin 6000")
    def test_a_real_time_hog_is_named_with_the_thread_that_it_starves(self, result):
        (finding,) = [it for it in result.table()["findings"] if it["kind"] == "oversubscribed"]
        # The hog may starve one of the kernel's threads too.
        names = {key["name"].split("-")[0] for key in finding["who"] if "/" not in key["name"]}
        self.assertEqual(names, {"hog", "work"})

    @in_guest(
        root=f"{QUOTA}{JSON} {TIME}",
        cgroup=f"{QUOTA}{NOBODY} {TIME} --cgroup {JOB}",
    )
    def test_a_throttled_cgroup_is_named_and_is_no_crowd(self, **results):
        for name, result in results.items():
            with self.subTest(name):
                finding = self.only(result.table(), "quota", 1)
                self.assertEqual([key["name"] for key in finding["who"]], ["/culprits"])
                self.assertIn("at 20 % of a CPU", finding["text"])

    @in_guest(
        one_for_each_cpu=f"{JSON} --system -- sh -c 'for n in 0 1 2 3; do work cpu $n spin 1000 & done; wait'",
        pipeline=f"{JSON} -- taskset 2 sh -c 'timeout 1 yes | gzip >/dev/null'",
        background=f"{START}start cpu 1; renice -n 19 -p $job >&2; echo $$ >{JOB}/cgroup.procs\n"
        f"{JSON} --system -- work cpu 1 spin 1000; echo $$ >/sys/fs/cgroup/cgroup.procs",
    )
    def test_a_healthy_machine_has_no_finding(self, **results):
        for name, result in results.items():
            with self.subTest(name):
                self.assertEqual(result.table()["findings"], [])


class Pinned(FindingsCase):
    machine = "haswell"
    options = ("--append", "isolcpus=6-7")

    @in_guest(
        intruder=f"{START}start cpu 6\n{JSON} -C 6 -- work spin 1500",
        as_nobody=f"{START}start cpu 6\n{NOBODY} -C 6 -- work spin 1500",
        sibling=f"{START}start cpu 7\n{JSON} -C 6 -- sleep 3",
    )
    def test_an_intruder_is_named(self, **results):
        for name, result in results.items():
            with self.subTest(name):
                finding = self.only(result.table(), "shared-core" if name == "sibling" else "disturbed", 6)
                self.assertEqual([key["pid"] for key in finding["who"]], [int(result.files["pid"])])

    @in_guest(f"""{START}start cpu 7
        {JSON} --timeline -t 2s -C 6 -- sleep 6.5 >lines & percore=$!
        until [ -s lines ]; do sleep 0.1; done
        late=/sys/fs/cgroup/late; mkdir $late; echo threaded >$late/cgroup.type
        grep -l percore-tracker /proc/$percore/task/*/comm | cut -d / -f 5 >$late/cgroup.threads
        echo 1 >$late/cgroup.freeze; sleep 2.5; echo 0 >$late/cgroup.freeze
        wait $percore; rmdir $late; cat lines
    """)
    def test_so_it_is_if_the_tracker_is_late_for_a_sample(self, result):
        for table in result.tables()[:3]:
            finding = self.only(table, "shared-core", 6)
            self.assertEqual([key["pid"] for key in finding["who"]], [int(result.files["pid"])], table["time"])
