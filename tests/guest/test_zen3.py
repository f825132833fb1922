"""The simulated Zen 3: no fixed counters, no ref-cycles and AMD's registers."""

from support.guest import GuestCase, in_guest

JSON = "percore stat --format json"


class Zen3(GuestCase):
    machine = "zen3"

    @in_guest(f"{JSON} -S 100ms -e cpu/event=0x18e,umask=0x1f/ && cat /proc/simpmu >opened")
    def test_an_event_code_of_twelve_bits(self, result):
        self.assertIn("event cpu 0x100001f8e ", result.expect(0).files["opened"])

    @in_guest(f"{JSON} -e ref-cycles -- touch ran")
    def test_an_event_that_this_cpu_lacks(self, result):
        self.assert_refused(result, 3, "ref-cycles")
        self.assertEqual(result.files, {})

    @in_guest(
        f"{JSON} -S 100ms -e msr.mperf",
        f"sim 'rate msr 2 all 0'; {JSON} -S 100ms -e msr.mperf",
    )
    def test_a_register_that_a_hypervisor_reads_as_zero(self, real, hidden):
        self.assertGreater(real.table().event("msr.mperf")["total"], 0)
        self.assert_refused(hidden, 3, "msr.mperf", "hypervisor")

    @in_guest(f"{JSON} -e cpu/event=0x1000/ -- true", f"{JSON} -e cpu/evnet=0xc0/ -- true")
    def test_bad_terms(self, too_large, misspelt):
        self.assert_refused(too_large, 2, "0x1000")
        self.assert_refused(misspelt, 2, "evnet", "event")
