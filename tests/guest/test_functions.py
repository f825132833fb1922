"""Functions on arm64, in a kernel module, and in a cgroup."""

from support.functions import heavy_percent, share_percent
from support.guest import GuestCase, in_guest

STAT = "percore stat --format json --top 0 --by function"


class Arm64(GuestCase):
    machine = "arm64"
    options = ("--icount", "--smp", "3")

    @in_guest(f"{STAT} -C 1 -e cycles -- shares spin 0.3", f"{STAT} --task -- shares stub 0.05")
    def test_shares_and_stubs(self, spin, stub):
        """QEMU's overflows come unevenly while a counter sits beside them, so cycles only add up."""
        table = spin.table()
        self.assertAlmostEqual(heavy_percent(table), 70, delta=3)
        self.assert_adds_up(table.event("cycles"))
        self.assertGreater(share_percent(stub.table(), name="sched_getcpu@plt"), 0)


class Haswell(GuestCase):
    machine = "haswell"

    @in_guest(f"{STAT} --task -- sh -c 'for i in $(seq 200); do echo rate cpu 0xc0 1 1000; done >lines; timeout 2 sh -c \"while :; do cat lines >/proc/simpmu; done\"; true'")
    def test_a_module(self, result):
        self.assertGreater(share_percent(result.table(), "[simpmu]"), 0, result.table()["keys"][:9])

    @in_guest(
        f"""
        mkdir /sys/fs/cgroup/sampled
        shares stub 60 & outsider=$!
        sh -c 'echo $$ >/sys/fs/cgroup/sampled/cgroup.procs; exec shares threads 60' & insider=$!
        {STAT} --cgroup /sampled -S 1s
        kill $outsider $insider
        """
    )
    def test_a_cgroup_has_only_its_own(self, result):
        self.assertEqual(result.table().columns_of(kind="idle"), [])
        self.assertGreater(share_percent(result.table(), name="heavy_function"), 0)
        self.assertEqual(share_percent(result.table(), name="run_stub"), 0)
        self.assertLess(result.table().metric("CPU time [s]")["total"], 2.1 * result.table()["seconds"])
