"""Each step down in rights, on the simulated Haswell and Debian's kernel."""

from support.guest import GuestCase, in_guest

JSON = "percore stat --format json"
PINNED = f"{JSON} -C 5 -- work spin 300 nap 20"
SUDO = "SUDO_UID=65534 SUDO_GID=65534 SUDO_USER=nobody"
# The fourth is the folder that ls reads.
DESCRIPTORS = "ls /proc/self/fd >own; ls -l /proc/$PPID/fd >percores; true"
NAMED = (
    "--system",
    "--task",
    "--user",
    "--kernel",
    "-e cycles",
    "--metric x=cycles",
    "-g TLB_DATA",
)
SET_USER_ID = "paranoid 2; cp /w/work suid; chmod 4755 suid;"


class Rights(GuestCase):
    machine = "haswell"

    def check(self, result, scope, mode, denied, remedy):
        """The metrics of OVERVIEW that are not denied have their true values."""
        table = result.table()
        self.assertEqual((table["scope"], table["mode"]), (scope, mode))
        self.assertGreater(table.metric("Busy [%]").value["5"], 25)
        self.assertNotEqual(table.metric("Context switches [/s]")["total"], 0)
        truth = {"IPC": 2.5, "Temperature [C]": 71, "Power [W]": 35}
        for metric, value in truth.items():
            if metric in denied:
                self.assert_absent(table.metric(metric), "denied")
            else:
                # Power is over a short wall time here; test_haswell.py holds it to 1 %.
                percent = 25 if metric == "Power [W]" else 1
                self.assert_near(table.metric(metric).value["5"], value, percent, metric)
        self.assertEqual(len(result.stderr.splitlines()), 1, result)
        self.assertRegex(result.stderr, remedy)

    def check_only_proc(self, result, remedy="perf_event_paranoid"):
        self.check(result, "system", "all", ("IPC", "Temperature [C]", "Power [W]"), remedy)

    @in_guest(
        f"{SET_USER_ID} su nobody -c 'percore stat --format json -- ./suid loop 1000'",
        f"{SET_USER_ID} su nobody -c 'percore stat --task -- ./suid loop 1000'",
    )
    def test_a_set_user_id_command_is_not_counted_in_part(self, default, named):
        self.assertEqual(default.table()["scope"], "system")
        self.assert_absent(default.table().metric("IPC"), "denied")
        self.assert_refused(named, 3, "set-user-ID")

    @in_guest(f"{SET_USER_ID} su nobody -c \"percore stat --task -- sh -c './suid spin 2000; true'\"")
    def test_a_set_user_id_child_is_not_missed_in_silence(self, result):
        self.assertRegex(result.expect().stderr, r"saw only 0\.\d+ s of the command's [12]\.\d+ s")

    @in_guest(f"paranoid 2; confine --perfmon {PINNED}")
    def test_cap_perfmon_lacks_only_the_msr_device(self, result):
        self.check(result, "system", "all", ("Temperature [C]",), "sudo|root")

    @in_guest(f"paranoid 3; confine --perfmon {PINNED}")
    def test_cap_perfmon_does_not_lift_level_3(self, result):
        self.check_only_proc(result)

    @in_guest(f"paranoid 0; confine --nobody {PINNED}")
    def test_level_0_counts_cpus(self, result):
        self.check(result, "system", "all", ("Temperature [C]",), "sudo|root")

    @in_guest(f"paranoid 1; confine --nobody {PINNED}")
    def test_level_1_counts_the_command(self, result):
        self.check(result, "task", "all", ("Temperature [C]", "Power [W]"), "perf_event_paranoid")

    @in_guest(f"paranoid 2; confine --nobody {PINNED}")
    def test_level_2_counts_the_command_in_user_mode(self, result):
        self.check(result, "task", "user", ("Temperature [C]", "Power [W]"), "perf_event_paranoid")

    @in_guest(f"paranoid 2; work cpu 5 spin 9000 & confine --nobody {JSON} -c 5 -S 300ms; kill $!")
    def test_level_2_without_a_command_reads_proc(self, result):
        self.check_only_proc(result)

    @in_guest(*(f"paranoid {level}; confine --nobody {PINNED}" for level in (3, 4)))
    def test_levels_3_and_4_read_proc(self, *results):
        for result in results:
            self.check_only_proc(result)

    @in_guest(f"paranoid 0; confine --nobody --seccomp {PINNED}")
    def test_a_seccomp_filter_is_named(self, result):
        self.check_only_proc(result, "seccomp")

    @in_guest(f"confine --seccomp {PINNED}")
    def test_root_behind_a_seccomp_filter_still_has_the_msrs(self, result):
        self.check(result, "system", "all", ("IPC",), "seccomp")
        self.assert_near(result.table().metric("Clock [MHz]").value["5"], 3500, 10)

    @in_guest(*(f"confine --nobody {JSON} {option} -- touch ran" for option in NAMED))
    def test_what_is_named_does_not_fall_back(self, *results):
        for option, result in zip(NAMED, results):
            with self.subTest(option):
                self.assert_refused(result, 3, "perf_event_paranoid")
                self.assertEqual(result.files, {})

    @in_guest(
        f"paranoid 1; confine --nobody {JSON} --system -- true",
        f"paranoid 2; confine --nobody {JSON} --kernel -- true",
        f"paranoid 2; confine --nobody {JSON} -e cycles -- true",
    )
    def test_only_what_is_named_is_held_to(self, system, kernel, event):
        self.assert_refused(system, 3, "perf_event_paranoid")
        self.assert_refused(kernel, 3, "perf_event_paranoid")
        self.assertEqual((event.table()["scope"], event.table()["mode"]), ("task", "user"))

    @in_guest(f"{SUDO} {JSON} -C 5 -- id -u")
    def test_sudo_measures_as_root_and_runs_the_command_as_the_caller(self, result):
        self.assert_near(result.table().metric("Temperature [C]").value["5"], 71, 1)
        self.assertIn("65534", result.stderr.splitlines())

    @in_guest(
        *(
            f"{prefix} percore stat -g CLOCK -g ENERGY -e power:pstate_sample -o out -- sh -c '{DESCRIPTORS}'"
            for prefix in ("", SUDO)
        ),
        f"{SUDO} percore stat -o out -C 2-3 --pin-threads -- sh -c '{DESCRIPTORS}'",
    )
    def test_no_counter_or_msr_descriptor_is_inherited(self, as_root, *as_caller):
        for result in (as_root, *as_caller):
            self.assertEqual(result.expect().files["own"].split(), ["0", "1", "2", "3"], result)
        self.assertRegex(as_root.files["percores"], r"(?s)(?=.*/dev/cpu/\d/msr).*perf_event")

    @in_guest(
        f"{SUDO} {JSON} -S 1ms -o /proc/sys/kernel/domainname",
        f"{SUDO} percore report /proc/sys/kernel/cad_pid",
        f"{SUDO} percore report /dev/cpu/0/msr",
    )
    def test_sudo_does_not_open_the_kernels_files_as_root(self, *results):
        for result in results:
            self.assert_refused(result, 2, "Permission denied")


class ListedGroups(GuestCase):
    machine = "haswell"
    # Prints each group's verdict, and the statuses of stat without and with a command.
    BESIDE_STAT = r"""
        $who percore list groups | awk '/^(OVERVIEW|BRANCH|ENERGY|FLOPS|MEM|PSTATE|TMA) / {print $1, $2}' |
        while read group verdict; do
            $who percore stat -g $group -S 20ms >/dev/null; alone=$?
            $who percore stat -g $group -- true >/dev/null
            echo $group $verdict $alone $?
        done
    """

    @in_guest(
        root=f"mount -t tracefs tracefs /sys/kernel/tracing; {BESIDE_STAT}",
        user=f"paranoid 2; who='confine --nobody'; {BESIDE_STAT}",
        barred=f"paranoid 3; who='confine --nobody'; {BESIDE_STAT}",
    )
    def test_the_verdicts_are_what_stat_then_does(self, **results):
        statuses = {"yes": ["0", "0"], "partly": ["0", "0"], "task": ["3", "0"], "no": ["3", "3"]}
        found = {}
        for rights, result in results.items():
            for group, verdict, *seen in map(str.split, result.expect().stdout.splitlines()):
                self.assertEqual(seen, statuses[verdict], f"{group} is '{verdict}' for {rights}")
                found[rights, group] = verdict
        self.assertEqual([found[rights, "BRANCH"] for rights in results], ["yes", "task", "no"])
        self.assertEqual((found["root", "PSTATE"], found["user", "MEM"]), ("no", "no"))
