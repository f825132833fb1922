"""Interrupts by source, from files below a sysroot. tests/guest has a kernel's own."""

from support.host import HostCase
from support.sysroot import grid


def interrupts(**rows):
    lines = (f" {label.lstrip('_')}: {text}" for label, text in rows.items())
    return "\n".join(["  CPU0  CPU2", *lines, "ERR: 0"])


BEFORE = interrupts(_24="100 100 MSI 1-edge  nvme0q3", CAL="100 100 Calls", TLB="100 100 Shootdowns")


class Interrupts(HostCase):
    def changing(self, after):
        """The words that measure a command which turns BEFORE into `after`. CPU 1 is offline."""
        tree = self.sysroot(grid(cores=3), offline=[1])
        tree.write("proc/interrupts", BEFORE)
        tree.write("proc/softirqs", "  CPU0  CPU1  CPU2\n NET_RX: 1 1 1")
        tree.write("next/interrupts", after)
        tree.write("next/softirqs", "  CPU0  CPU1  CPU2\n NET_RX: 1 1 8")
        script = 'for it in interrupts softirqs; do cat "$0/next/$it" 1<>"$0/proc/$it"; done'
        return ("-t", "1h", "--sysroot", tree, "--", "sh", "-c", script, tree)

    def test_sources_add_up_to_the_interrupts_of_the_cpus(self):
        after = interrupts(_24="100 600 MSI 1-edge  nvme0q3", CAL="190 100 Calls", TLB="130 100 Shootdowns")
        expected = {"nvme0q3": 500, "CAL": 60, "TLB": 30, "NET_RX": 7}
        events = ("-e", "proc.interrupts,proc.tlb_shootdowns")
        self.percore("record", "-o", "run.percore", "--by", "irq", *events, *self.changing(after)).expect()
        report = ("report", "run.percore", "--format", "json")
        by_cpu = self.percore(*report).table()
        self.assertEqual(by_cpu.event("proc.interrupts")["total"], 590)
        self.assertEqual(by_cpu.event("proc.tlb_shootdowns")["total"], 30)
        live = self.stat("--by", "irq", *self.changing(after))
        self.assertIn("interrupts are not timed", live.stderr)
        for table in (live.table(), self.percore(*report, "--by", "irq").table()):
            self.assertEqual(table.metric("Interrupts").value, expected)
            self.assertEqual(table.metric("Interrupts")["total"], 597)
            self.assert_absent(table.metric("Time [s]"), "not-counted")

    def test_a_row_that_comes_back_brings_no_old_counts(self):
        after = BEFORE + "\n 25: 900000 900000 MSI 2-edge  eth0"
        by_cpu = self.stat("-e", "proc.interrupts", *self.changing(after)).table()
        self.assertEqual(by_cpu.event("proc.interrupts")["absent"], ["not-counted"] * 2)
        by_source = self.stat("--by", "irq", *self.changing(after)).table()
        self.assertEqual(by_source.metric("Interrupts")["total"], 7)
