"""Linux's own Arm PMU driver on QEMU's PMU, which counts the instructions that really ran."""

import re

from support.guest import GuestCase, in_guest, thrice
from support.host import TOP

# QEMU would add the instructions of the tracker's thread to those of the loop.
COUNT = "percore stat --no-tasks --format json --user -e instructions"
INSTRUCTIONS = 2 * 10**8
ROUNDS = INSTRUCTIONS // 2
MOVING = " ".join(f"cpu {cpu} loop {ROUNDS // 4}" for cpu in (0, 1, 2, 1))


def least(result, event, column):
    """QEMU adds some of what other CPUs run meanwhile, so the least of several runs is truest."""
    return min(table.event(event).cell(column) for table in result.tables())


class Arm64(GuestCase):
    machine = "arm64"
    options = ("--icount", "--smp", "3")

    @in_guest(thrice(f"{COUNT} -C 1 -c 0-2 -- work loop {ROUNDS}"))
    def test_a_pinned_loop(self, result):
        self.assert_near(least(result, "instructions", "1"), INSTRUCTIONS, 0.5)
        for cpu in ("0", "2"):
            self.assertLess(least(result, "instructions", cpu), INSTRUCTIONS / 100)

    @in_guest(
        thrice(f"{COUNT} --task -- work {MOVING}"),
        "paranoid 2; " + thrice(f"confine --nobody {COUNT} -t 10ms -- work {MOVING}"),
    )
    def test_a_task_that_moves(self, *results):
        for result in results:
            with self.subTest(result.command):
                self.assertEqual({table["scope"] for table in result.tables()}, {"task"})
                self.assert_near(least(result, "instructions", "total"), INSTRUCTIONS, 0.5)
                for cpu, share in {"0": 0.25, "1": 0.5, "2": 0.25}.items():
                    self.assert_near(least(result, "instructions", cpu), INSTRUCTIONS * share, 1)

    @in_guest(*(thrice(f"{COUNT} --by region -C 1 -- regions loop loop {count}") for count in (1000, 10**6)))
    def test_a_region_has_its_loops_instructions_and_the_constant_of_the_manual(self, short, long):
        constant = int(re.search(r"Arm guest that is (\d+)", (TOP / "doc/markers.md").read_text())[1])
        extra = least(short, "instructions", "loop") - 2 * 1000
        self.assertEqual(least(long, "instructions", "loop"), 2 * 10**6 + extra)
        self.assert_near(extra, constant, 10, "another compiler may take a few more")

    @in_guest(f"percore stat --format json -C 1 -- work loop {ROUNDS}")
    def test_overview(self, result):
        """With --icount, an instruction takes one cycle."""
        table = result.table()
        self.assertGreater(table.metric("Busy [%]").value["1"], 90)
        self.assert_near(table.metric("IPC").value["1"], 1, 1)
        self.assert_absent(table.metric("Power [W]"), "unsupported")

    @in_guest(thrice(f"{COUNT},inst_retired,r8 --task -C 1 -- work loop {ROUNDS}"))
    def test_sysfs_and_raw_names(self, result):
        for name in ("inst_retired", "r8"):
            self.assert_near(least(result, name, "total"), INSTRUCTIONS, 0.5, name)

    @in_guest(
        "percore stat -e r3 -- true",
        "percore stat -e armv8_pmuv3/event=0x3/ -- true",
        "percore stat -e L1D_CACHE_REFILL -- true",
    )
    def test_a_common_event_that_the_pmu_lacks_is_not_read_as_0(self, *results):
        """QEMU has no caches, so no L1D_CACHE_REFILL."""
        for result in results:
            self.assert_refused(result, 3, "0x03", "implemented")


class Idle(GuestCase):
    """Without --icount, QEMU counts cycles while a CPU sleeps, as some real cores do."""

    machine = "arm64"

    @in_guest("percore stat --format json -g CLOCK -c 1 -S 500ms", "percore doctor")
    def test_nothing_is_made_up(self, clock, doctor):
        self.assert_absent(clock.table().metric("Average clock [MHz]"), "undefined")
        self.assertRegex(doctor.stdout, r"[67] general counters free")
