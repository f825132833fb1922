"""`make test-hardware` where it cannot work. tests/guest tries the rest."""

from support.host import TOP, HostCase
from support.rights import needs_no_pmu


class HardwareCheck(HostCase):
    @needs_no_pmu
    def test_without_a_pmu_it_says_so_and_does_not_pass(self):
        env = {"PERCORE": "percore", "WORK": "work"}
        result = self.finish(self.start(TOP / "tests/hardware/check", env=env)).expect(3)
        self.assertRegex(result.stdout, r"^Nothing was checked.*\n.*PMU")
