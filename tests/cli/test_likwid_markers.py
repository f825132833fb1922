"""LIKWID's markers, from source and in a program that was built against LIKWID."""

import math
import re

from support.host import CPUS, HostCase
from support.likwid import LIBRARIES, LIKWID_FLAGS, csv_tables, needs_likwid
from support.markers import CALLS, FAULTS, LIKWID_PROGRAM, OUR_FLAGS
from support.rights import needs_task_counting

GROUP = "SHORT Faults\nEVENTSET\nPMC0 page-faults\nMETRICS\nRuntime [s] time\nTwice 2*PMC0\n"
RESET = """
#include <likwid.h>
int main(void)
{
    for (int i = 0; i < 5; i++) {
        LIKWID_MARKER_START("a");
        LIKWID_MARKER_STOP("a");
        if (i == 2)
            LIKWID_MARKER_RESET("a");
    }
    return likwid_markerStopRegion("a") == 0;
}
"""


@needs_task_counting
class FromSource(HostCase):
    flags = ("-DLIKWID_PERFMON", *OUR_FLAGS)

    def setUp(self):
        super().setUp()
        self.write("MINE.txt", GROUP)
        self.program = self.build("gcc", self.write("marked.c", LIKWID_PROGRAM), *self.flags)

    def perfctr(self, *words):
        command = ("percore", "--likwid", "-C", 0, "-g", "./MINE.txt", "-m", *words)
        return self.finish(self.start("taskset", "-c", CPUS[-1], *command))

    def test_the_boxes_of_each_region(self):
        result = self.perfctr(self.program)
        titles = re.findall(r"^Region .*", result.stdout, re.MULTILINE)
        self.assertEqual(titles, ["Region solve, Group 1: MINE", "Region my io, Group 1: MINE"])
        info, events, metrics = result.boxes()[:3]
        self.assertEqual(info[0], ["Region Info", f"HWThread {CPUS[-1]}"])
        self.assertEqual((info[1][0], info[2]), ("RDTSC Runtime [s]", ["call count", "6"]))
        self.assertGreaterEqual(float(info[1][1]), 0.3)
        self.assert_near(int(events[1][2]), 1200, 2)
        self.assertEqual(metrics[2], ["Twice", str(2 * int(events[1][2]))])

    def test_get_gives_the_threads_own_totals(self):
        got = re.search(r"got (\d+) (\d+) ([\d.]+) (\d+)", self.perfctr(self.program).expect().stderr)
        self.assertEqual((got[1], got[4]), ("1", "3"))
        self.assert_near(int(got[2]), 600, 2)
        self.assertGreaterEqual(float(got[3]), 0.15)

    def test_get_gives_a_clock_and_no_0_for_what_is_not_counted(self):
        def first_event(*words):
            return float(re.search(r"got \d+ (\S+)", self.stat("--by", "region", *words).expect().stderr)[1])

        self.assertGreater(first_event("-e", "task-clock", "--", self.program), 1e6)
        self.assertTrue(math.isnan(first_event(*FAULTS, "--", "confine", "--seccomp", self.program)))

    def test_switch_goes_on_to_the_next_group_and_csv_has_both(self):
        text = self.perfctr("-O", "-g", "minor-faults:PMC0", self.program).expect().stdout
        titles = re.findall(r"^TABLE,(Region [^,]*),(Group \d Raw)", text, re.MULTILINE)
        self.assertEqual(titles, [("Region solve", "Group 1 Raw"), ("Region my io", "Group 2 Raw")])
        self.assertRegex(text, r"\ncall count,6,")

    def test_percores_own_table(self):
        table = self.stat("--by", "region", *FAULTS, "--", self.program).table()
        self.assertEqual(table.metric(CALLS).value, {"solve": 6, "my io": 1})

    def test_reset_takes_calls_back_and_a_stray_stop_fails(self):
        program = self.build("gcc", self.write("reset.c", RESET), *self.flags, name="reset")
        self.assertEqual(self.stat("--by", "region", "--", program).table().metric(CALLS).value, {"a": 2})

    def test_a_program_without_markers_is_named(self):
        result = self.perfctr("true").expect(3)
        self.assertIn("-DLIKWID_PERFMON", result.stderr)
        self.assertEqual(csv_tables(result.stdout), {})


@needs_likwid
class LinkedAgainstLikwid(FromSource):
    flags = LIKWID_FLAGS

    def setUp(self):
        super().setUp()
        (self.bin / "liblikwid.so.5.2").symlink_to(LIBRARIES / "liblikwid.so")
        self.environment["LD_LIBRARY_PATH"] = f"{self.bin}:{LIBRARIES}"
