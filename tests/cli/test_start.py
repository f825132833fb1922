"""percore starts with whatever rights and counters this machine has."""

import os

from support.host import CPUS, HostCase, needs_root
from support.rights import needs_no_pmu

CPU = str(CPUS[-1])
SPIN_S = 0.6
OVERVIEW = {
    "Busy [%]",
    "Clock [MHz]",
    "IPC",
    "Branch misses [%]",
    "LLC MPKI",
    "Temperature [C]",
    "Power [W]",
    "Context switches [/s]",
}
SCHED = {
    "User [%]",
    "System [%]",
    "IRQ [%]",
    "Steal [%]",
    "Context switches [/s]",
    "Migrations [/s]",
    "Page faults [/s]",
    "Interrupts [/s]",
}


class Start(HostCase):
    def check_busy_loop(self, **options):
        table = self.stat("-C", CPU, "--", "work", "spin", int(SPIN_S * 1000), **options).table()
        self.assertEqual(table["columns"], [CPU])
        busy = table.metric("Busy [%]")
        # A task's figure is its own share of the CPU, which other load on this machine lowers.
        share = SPIN_S / table["seconds"] if busy["scope"] == "task" else 1
        self.assertGreater(busy.value[CPU], 90 * share)
        self.assertLessEqual(busy.value[CPU], 100.5)
        self.assertIn(table.metric("IPC").absent[CPU], (None, "unsupported", "denied"))

    @needs_root
    def test_a_pinned_loop_is_busy_for_root(self):
        self.check_busy_loop()

    def test_a_pinned_loop_is_busy_without_privilege(self):
        self.check_busy_loop(unprivileged=True)

    @needs_no_pmu
    def test_without_a_pmu_ipc_is_absent_and_a_note_says_so(self):
        result = self.stat("--", "true")
        self.assert_absent(result.table().metric("IPC"), "unsupported")
        self.assertRegex(result.stderr, "PMU|counters")

    @needs_no_pmu
    def test_without_a_pmu_the_tables_leave_ipc_out(self):
        result = self.percore("stat", "-S", "100ms")
        names = [row[0] for box in result.boxes() for row in box]
        self.assertIn("Busy [%]", names)
        self.assertNotIn("IPC", names)
        self.assertIn("IPC", result.stdout + result.stderr)

    def test_a_seccomp_filter_leaves_proc(self):
        result = self.shell(
            f"confine --seccomp percore stat --format json -C {CPU} -- work spin 300"
        )
        table = result.table()
        self.assertEqual(table["scope"], "system")
        self.assertGreater(table.metric("Busy [%]").value[CPU], 90)
        self.assertIn(table.metric("IPC").absent[CPU], ("denied", "unsupported"))
        self.assertNotEqual(result.stderr, "")

    def test_what_is_named_does_not_fall_back(self):
        for option in ("--system", "--task", "--user", "--kernel", "-e page-faults"):
            with self.subTest(option):
                result = self.shell(f"confine --seccomp percore stat {option} -- touch ran")
                self.assert_refused(result, 3)
                self.assertFalse(os.path.exists(self.directory / "ran"))

    def test_built_in_groups_have_their_metrics(self):
        tables = self.stat("-g", "OVERVIEW", "-g", "SCHED", "-S", "50ms").tables()
        self.assertEqual([table["group"] for table in tables], ["OVERVIEW", "SCHED"])
        for table, names in zip(tables, (OVERVIEW, SCHED)):
            self.assertLessEqual(names, {row["name"] for row in table["metrics"]})

    def test_sched_tells_user_from_system_time(self):
        table = self.stat("-g", "SCHED", "-C", CPU, "--", "work", "spin", 500).table()
        user_s = table.metric("User [%]").value[CPU] / 100 * table["seconds"]
        self.assertGreater(user_s, 0.4)
        self.assertLess(user_s, table["seconds"] * 1.1)

    def test_in_a_pipe_the_live_view_is_stat(self):
        table = self.percore("--format", "json", "--", "true").table()
        self.assertEqual((table["type"], table["group"]), ("summary", "OVERVIEW"))

    def test_help_names_the_options(self):
        text = self.percore("--help").expect(0).stdout
        options = "--event --metric --system --task --cgroup --user --kernel --timeline --by"
        for option in f"{options} --format --sampler-cpu --sysroot --as-root".split():
            self.assertIn(option, text)
