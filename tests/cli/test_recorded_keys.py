"""Breakdowns in recordings.

The fixture of version 2 is `stat --system --by command` in the guest `haswell`, whose counters are
simulated. From 2 s on, `alpha` spins for 300 ms on CPU 3, beside two threads of `beta` that spin
for 100 ms each in the cgroup /job. CPU 7 is offline for a second. Then `alpha` spins 100 ms on CPU 4.
"""

import collections
import functools
import json
import signal

from support import coded
from support.host import HostCase, wait_until
from support.recording import (
    BREAKDOWNS,
    DICTIONARY,
    FIRST_SUM,
    FIXTURE,
    FIXTURE_2,
    GAINS,
    SNAPSHOTS,
    read_frames,
)
from support.results import parse_json

TIME = "CPU time [s]"


@functools.cache
def fixture_frames():
    return read_frames(FIXTURE_2.read_bytes())


def totals(breakdowns, kind, counter, name_of):
    found = collections.Counter()
    for breakdown in breakdowns:
        for (key, _), counts in breakdown.entries.items():
            if breakdown.kind == kind and counter in counts:
                found[name_of(key)] += counts[counter].count
    return found


class KeysCase(HostCase):
    def report(self, source, by, *options):
        top = [] if by in ("cpu", "all") else ["--top", 0]
        return self.percore("report", "--format", "json", "--by", by, *top, *options, source)


class VersionTwo(KeysCase):
    def damaged(self, *frames):
        data = bytearray(FIXTURE_2.read_bytes())
        for frame in frames:
            data[frame.offset + 60] ^= 1
        (self.directory / "run").write_bytes(data)
        return "run"

    def test_it_gives_what_stat_printed_when_it_was_made(self):
        (then,) = parse_json(FIXTURE_2.with_suffix(".json").read_text())
        table = self.report(FIXTURE_2, "command").table()
        self.assertEqual(table["columns"], then["columns"])
        for kind in ("events", "metrics"):
            values = {row["name"]: (row["values"], row["total"]) for row in table[kind]}
            for row in then[kind]:
                cells, total = values[row["name"]]
                self.assertEqual(cells, row["values"], row["name"])
                self.assertAlmostEqual(total, row["total"], msg=row["name"])

    def test_windows_cpus_and_cgroups_show_who_ran(self):
        early = self.report(FIXTURE_2, "command", "--to", 10).table().metric(TIME).value
        late = self.report(FIXTURE_2, "command", "--from", 10).table().metric(TIME).value
        self.assert_near(early["alpha"], 0.31, 10)
        self.assert_near(late["alpha"], 0.11, 10)
        self.assertNotIn("beta", late)
        self.assert_near(self.report(FIXTURE_2, "cgroup").table().metric(TIME).value["/job"], 0.21, 10)
        intervals = self.report(FIXTURE_2, "command", "--timeline").tables()
        self.assertEqual(len(intervals), 23)
        self.assertAlmostEqual(
            sum(it.metric(TIME).value.get("alpha", 0) for it in intervals),
            early["alpha"] + late["alpha"],
        )

    def test_a_reader_written_from_the_manual_gets_the_same_breakdowns(self):
        singles, sums = coded.read_breakdowns(fixture_frames())
        times_ns = totals(singles, coded.TASKS, 0, lambda key: key.tid)
        table = self.report(FIXTURE_2, "thread").table()
        for column in table["columns"]:
            if tid := table.key(column).get("tid"):
                self.assertAlmostEqual(table.metric(TIME).value[column], times_ns[tid] / 1e9, 9)
        counts = totals(singles, coded.IRQS, 7, lambda key: key.name.decode())
        by_irq = self.report(FIXTURE_2, "irq").table()
        self.assertEqual(by_irq.event("irq.count").value["LOC"], counts["LOC"])
        self.assertTrue(sums[0].entries)
        for it in sums:
            parts = [part for part in singles if it.from_ns < part.to_ns <= it.to_ns]
            for counter in {counter for counts in it.entries.values() for counter in counts}:
                arguments = it.kind, counter, lambda key: key.thread_serial
                self.assertEqual(totals([it], *arguments), totals(parts, *arguments))

    def test_a_reader_written_from_the_manual_gets_the_same_gains(self):
        schema = json.loads(fixture_frames()[0].content)
        event = next(it for it in schema["groups"][0]["events"] if it["name"] == "instructions")
        index = schema["channels"][event["bindings"][0]["terms"][0]["channel"]]["readings"][5]
        snapshots = coded.read_all_snapshots(fixture_frames())
        tables = self.report(FIXTURE_2, "cpu", "--timeline").tables()
        for (_, before), (time_ns, after), table in zip(snapshots, snapshots[1:], tables):
            gain = {field: after[index][field] - before[index][field] for field in after[index]}
            self.assertEqual(table["time"], time_ns / 1e9)
            self.assertEqual(
                table.event("instructions").value["5"],
                round(gain["count"] * gain["enabled"] / gain["counted"]),
            )
        self.assertEqual(len(snapshots), len(tables) + 1)

    def test_a_sum_or_one_copy_of_the_names_can_be_spared(self):
        whole = self.report(FIXTURE_2, "thread").stdout
        first_copies = [it for it in fixture_frames() if it.kind == DICTIONARY][::2]
        sums = [it for it in fixture_frames() if it.kind >= FIRST_SUM]
        result = self.report(self.damaged(*first_copies, *sums), "thread")
        self.assertEqual(result.stdout, whole)
        self.assertIn("are damaged", result.stderr)

    def test_a_lost_interval_is_left_out_of_the_time(self):
        lost = [it for it in fixture_frames() if it.kind == BREAKDOWNS][7]
        result = self.report(self.damaged(lost), "command", "--from", 1, "--to", 11)
        table = result.table()
        self.assertRegex(result.stderr, f"bytes {lost.offset} to .* who caused")
        self.assert_near(table.metric(TIME)["total"], 9 * 8, 2)
        self.assert_near(table.metric("Busy [%]").value["alpha"], 100 * 0.31 / 9, 10)

    def test_a_lost_base_costs_the_samples_that_depend_on_it(self):
        frames = [it for it in fixture_frames() if it.kind in (SNAPSHOTS, GAINS)]
        for lost, kept in ((3, frames[1:3] + frames[4:]), (0, frames[17:])):
            tables = self.report(self.damaged(frames[lost]), "all", "--timeline").tables()
            self.assertEqual([it["time"] for it in tables], [it.last_ns / 1e9 for it in kept])

    def test_version_1_has_no_breakdown(self):
        self.assertEqual(self.report(FIXTURE, "command").expect(2).stdout, "")


class Live(KeysCase):
    def test_report_prints_what_stat_did(self):
        script = "work fault 100 spin 30 & work threads 2 nap 5 spin 20; wait; sleep 0.2"
        for by, *shown in (["thread"], ["command", "--timeline"], ["cgroup"]):
            with self.subTest(by):
                shown += ["--by", by, "--top", 0, "--format", "csv"]
                options = ["-t", "100ms", "--record", "run", "--force"]
                live = self.percore("stat", *options, *shown, "--", "sh", "-c", script).expect()
                self.assertIn(TIME, live.stdout)
                piped = self.shell(f"cat run | percore report {' '.join(map(str, shown))} -")
                self.assertEqual(piped.stdout, live.stdout)

    def test_a_growing_file_and_a_killed_one_say_who_ran(self):
        def names_work():
            result = self.report("run", "command")
            return result.status == 0 and "work" in result.table()["columns"]

        command = ["work", "spin", 300, "await", "end"]
        process = self.start("percore", "record", "-o", "run", "-t", "200ms", "--", *command)
        try:
            wait_until(names_work, "a breakdown in the file")
            process.kill()
        finally:
            self.write("end", "")
        self.finish(process).expect(-signal.SIGKILL)
        self.assertTrue(names_work())
