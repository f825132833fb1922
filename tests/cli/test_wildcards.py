"""Wildcards for tracepoints, on a made-up tracefs. tests/guest counts real ones."""

import json

from support.host import HostCase
from support.sysroot import grid

NAMES = [
    "irq:irq_handler_exit",
    "irq:softirq_entry",
    "irq:softirq_exit",
    "irq_vectors:reschedule_exit",
    "sched:sched_switch",
    "sched:sched_wakeup",
    "sched:sched_waking",
]


class Wildcards(HostCase):
    def tree(self, names):
        tree = self.sysroot(grid())
        tree.write("sys/bus/event_source/devices/tracepoint/type", 2)
        for number, name in enumerate(names):
            system, event = name.split(":")
            tree.write(f"sys/kernel/tracing/events/{system}/{event}/id", number)
            tree.write(f"sys/kernel/tracing/events/{system}/enable", 0)
        return tree

    def test_the_list_and_a_table_have_the_same_matches(self):
        tree = self.tree(NAMES)
        for pattern, expected in {
            "irq:*": NAMES[:3],
            "sched:sched_wak*": NAMES[5:],
            "*:*_exit": [NAMES[0], *NAMES[2:4]],
            "ir?:[s-t]*:k": [f"{name}:k" for name in NAMES[1:3]],
        }.items():
            with self.subTest(pattern):
                listed = self.percore("list", "events", pattern, "--sysroot", tree, "--format", "json")
                lines = listed.expect().stdout.splitlines()
                self.assertEqual([json.loads(line)["name"] for line in lines], expected)
                # Nothing opens under --sysroot, and that does not spoil the events around them.
                events = ["proc.user", *expected, "proc.system"]
                words = ("--sysroot", tree, "-S", "10ms", "-e", f"proc.user,{pattern},proc.system")
                table = self.stat(*words).table()
                self.assertEqual([row["name"] for row in table["events"]], events)
                self.assertEqual([row["name"] for row in table["metrics"]], [f"{it} [/s]" for it in events])
                self.assertIsNone(table.event(expected[0])["total"])

    def test_overlapping_wildcards_give_each_event_once(self):
        words = ("--sysroot", self.tree(NAMES), "-S", "10ms", "-e", "irq:*,*:*_exit,proc.user")
        names = [row["name"] for row in self.stat(*words).table()["events"]]
        self.assertEqual(names, [*NAMES[:4], "proc.user"])

    def test_refusals(self):
        def check(events, *expected):
            self.assert_refused(self.stat("--sysroot", tree, "-S", "10ms", "-e", events), *expected)

        tree = self.sysroot(grid())
        check("irq:*", 2, "mount -t tracefs")
        tree = self.tree([*NAMES, *(f"many:event_{number}" for number in range(129))])
        check("irk:*", 2, "no tracepoint matches 'irk:*'")
        check("many:*", 2, "129", "at most 128")
        check("irq:*", 3, "--sysroot")
        check("proc.user,irq:*,irq:softirq_exit", 3, "softirq_exit")

    def test_a_recording_is_searched_instead_of_the_machine(self):
        words = ("--sysroot", self.tree(NAMES), "-S", "10ms", "-e", "proc.user,sched:*")
        self.percore("record", "-o", "run.percore", *words).expect()
        report = ("report", "run.percore", "--format", "json", "-e")
        table = self.percore(*report, "proc.user,*:*_wak*").table()
        self.assertEqual([row["name"] for row in table["events"]], ["proc.user", *NAMES[5:]])
        self.assert_refused(self.percore(*report, "irq:*"), 2, "no tracepoint in the file matches")
