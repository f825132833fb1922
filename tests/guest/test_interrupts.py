"""Interrupts by source and their durations, against /proc/interrupts and perf."""

import json
import re
from collections import Counter

from support.guest import GuestCase, in_guest

BY_IRQ = "percore stat --format json --by irq --top 0"
COPY = "cat /proc/interrupts /proc/softirqs >"
NAPS = 300


def bracketed(prefix="", steps=f"nap {NAPS}"):
    """What percore counts lies between the gains of the inner and of the outer copies."""
    return f"{COPY}0; {prefix} {BY_IRQ} -c 1 -- sh -c '{COPY}1; work cpu 1 {steps}; {COPY}2'; {COPY}3"


# perf records the interrupts that percore times. All stay on one CPU, as the emulator would
# pause it within interrupts to run the others.
UNDER_PERF = f"""
taskset -c 1 perf record -q -B -N --no-bpf-event --synth no -o /tmp/irq.data -C 1 \
    -e irq_vectors:local_timer_entry,irq_vectors:local_timer_exit -- \
    {BY_IRQ} -c 1 -- work nap {NAPS}
perf script -i /tmp/irq.data --ns -F time,event >records
"""


def perf_durations_s(records):
    pairs = re.findall(r"([\d.]+): +\S+_entry:\s+([\d.]+): +\S+_exit", records)
    return [float(end) - float(start) for start, end in pairs]


def counts_of_cpu_1(text):
    """By label, or for a numbered row by its last word."""
    counts = Counter()
    for label, count, rest in re.findall(r"^ *(\w+): +\d+ +(\d+)(.*)", text, re.MULTILINE):
        counts[rest.split()[-1] if label.isdigit() else label] += int(count)
    return counts


class Checks(GuestCase):
    def check_counts(self, result, timer):
        first, second, third, last = (counts_of_cpu_1(result.files[str(it)]) for it in range(4))
        row = result.table().metric("Interrupts")
        counts = Counter(row.value)
        counts["CAL"] += counts["TLB"]
        self.assertGreaterEqual(counts[timer], NAPS)
        for name in set(first) | set(row.value):
            self.assertTrue(
                third[name] - second[name] <= counts[name] <= last[name] - first[name], f"{name}{result}"
            )
        self.assert_adds_up(row)


class InterruptsOnX86(Checks):
    machine = "amd64"
    options = ("--smp", "4")

    @in_guest(bracketed(), bracketed("confine --nobody"))
    def test_counts_are_the_kernels(self, as_root, as_nobody):
        self.check_counts(as_root, "LOC")
        self.check_counts(as_nobody, "LOC")
        self.assertGreater(as_root.table().metric("Time [s]").coverage["LOC"], 0.8, as_root)
        self.assert_absent(as_nobody.table().metric("Time [s]"), "not-counted")
        self.assertIn("needs root", as_nobody.stderr)

    @in_guest(bracketed(steps="threads 16 nap 400"))
    def test_in_a_storm_the_counts_stay_exact_and_the_times_are_estimates(self, result):
        self.check_counts(result, "LOC")
        self.assertLess(result.table().metric("Time [s]").coverage["LOC"], 1, result)
        self.assertEqual(result.table().metric("Interrupts").coverage["LOC"], 1, result)

    @in_guest(UNDER_PERF)
    def test_durations_are_perfs(self, result):
        """percore's interrupts are a run of perf's, which starts earlier and ends later."""
        table, durations_s = result.table(), perf_durations_s(result.files["records"])
        count, time_s = int(table.metric("Interrupts").value["LOC"]), table.metric("Time [s]").value["LOC"]
        runs_s = [sum(durations_s[start : start + count]) for start in range(len(durations_s) - count + 1)]
        self.assertGreaterEqual(count, NAPS)
        self.assert_near(time_s, min(runs_s, key=lambda run_s: abs(run_s - time_s)), 5)

    @in_guest(
        f"{BY_IRQ} -c 1 -- sh -c 'work sleep 150; echo 0 >$0; work sleep 300; echo 1 >$0; work sleep 1200"
        f" cpu 1 nap {NAPS}' /sys/devices/system/cpu/cpu1/online"
    )
    def test_timing_goes_on_after_hotplug(self, result):
        table = result.table()
        self.assertTrue(NAPS <= table.metric("Interrupts").value["LOC"] < 3 * NAPS, result)
        self.assertGreater(table.metric("Time [s]").coverage["LOC"], 0.8, result)

    @in_guest(
        "perf stat -x, -o by_perf -C 1 -e 'irq_vectors:local_*' --"
        f" percore stat --format json -c 1 --system -e 'irq_vectors:local_*' -- work cpu 1 nap {NAPS}",
        "percore list events 'irq_vectors:local_*' --format json",
    )
    def test_a_wildcard_counts_what_perf_does(self, result, listed):
        lines = re.findall(r"^(\d+),,([\w:]+)", result.files["by_perf"], re.MULTILINE)
        by_perf = {name: int(count) for count, name in lines}
        counts = {row["name"]: row["total"] for row in result.table()["events"]}
        self.assertEqual(list(counts), sorted(by_perf))
        self.assertEqual(list(counts), [json.loads(line)["name"] for line in listed.stdout.splitlines()])
        for name, count in counts.items():
            self.assertTrue(NAPS <= count <= by_perf[name], result)

    @in_guest("percore stat -e 'irq:*' -- true >table 7>mine || exit; ls -l /proc/[0-9]*/fd/; true")
    def test_the_child_that_closes_tracepoints_keeps_no_file(self, result):
        self.assertIn("/.stdout", result.expect().stdout)
        self.assertNotRegex(result.stdout, "/(mine|table)")


class InterruptsOnArm(Checks):
    machine = "arm64"
    options = ("--icount", "--smp", "3")

    @in_guest(bracketed())
    def test_counts_are_the_kernels_and_all_are_timed(self, result):
        self.check_counts(result, "arch_timer")
        table = result.table()
        counts, times = table.metric("Interrupts").value, table.metric("Time [s]").value
        self.assertGreater(times["arch_timer"], 0)
        self.assertTrue(any(times[name] for name in counts if name.startswith("IPI")), result)
