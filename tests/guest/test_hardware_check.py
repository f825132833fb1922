"""`make test-hardware` passes where counts are true, and fails where they are not."""

import re

from support.guest import GuestCase, in_guest
from support.host import TOP

FILES = {"check": TOP / "tests/hardware/check"}
CHECK = "PERCORE=percore WORK=work ROUNDS=20000000 sh /w/check"


def verdicts(result, status):
    lines = re.findall(r"^(ok|FAILED|skipped) +(.*?):", result.expect(status).stdout, re.MULTILINE)
    return {what: verdict for verdict, what in lines}


class TrueCounts(GuestCase):
    """QEMU's Arm PMU counts the instructions that ran, but no branches."""

    machine = "arm64"
    options = ("--icount", "--smp", "2")
    files = FILES

    @in_guest(CHECK)
    def test_it_passes(self, result):
        found = verdicts(result, 0)
        self.assertEqual({it for what, it in found.items() if "branch" in what}, {"skipped"})
        self.assertRegex(result.stdout, r"ok +instructions on CPU 1: 50\d{6}, expected 50000000 ")
        self.assertIn("5 passed, 0 failed, 3 skipped", result.stdout)

    @in_guest(f"confine --nobody env {CHECK}")
    def test_it_names_a_missing_right(self, result):
        self.assertRegex(result.expect(3).stdout, "Nothing was checked(?s:.*)perf_event_paranoid")


class FalseCounts(GuestCase):
    """Simulated counts follow time and not the code, so they stand in for a faulty PMU."""

    machine = "haswell"
    files = FILES

    @in_guest(CHECK)
    def test_it_fails(self, result):
        found = verdicts(result, 1)
        self.assertNotIn("skipped", found.values())
        for what in ("instructions on CPU 0", "branches on CPU 0"):
            self.assertEqual(found[what], "FAILED", result)
