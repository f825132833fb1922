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

    @in_guest(
        f"""
        for i in $(seq 200); do echo rate cpu 0xc0 1 1000; done >lines
        sh -c 'while :; do cat lines >/proc/simpmu; done' & writer=$!
        level=/proc/sys/kernel/perf_event_paranoid; old=$(cat $level); echo 0 >$level
        for rights in "" --nobody; do
            confine $rights {STAT} --system -e page-faults -- sh -c 'ls -l /proc/$PPID/fd 2>&1 | grep -c bpf-prog >&2; sleep 2'
        done
        kill $writer; echo $old >$level
        """
    )
    def test_a_module_by_asking_the_kernel_and_from_kallsyms(self, result):
        self.assertEqual(result.stderr.split(), ["1", "0"])
        for table in result.tables():
            self.assertGreater(share_percent(table, "[simpmu]"), 0, table["keys"][:9])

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
        self.assertEqual(share_percent(result.table(), name="sched_getcpu@plt"), 0)
        self.assertLess(result.table().metric("CPU time [s]")["total"], 2.1 * result.table()["seconds"])
