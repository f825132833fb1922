"""report on several files. Those that are made here hold numbers that are easy to check."""

import json
import shutil
import unittest

from support.host import HostCase
from support.markers import CALLS, ELAPSED, FAULTS, OUR_FLAGS
from support.recording import SAMPLE
from support.results import parse_json
from support.rights import needs_task_counting

MPI_PROGRAM = """
#include <mpi.h>
#include <percore/marker.h>
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    volatile char *memory = malloc(1 << 20);
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    percore_region_begin("solve");
    for (int page = 1; page <= 50 * (rank + 1); page++)
        memory[page * 4096] = 1;
    usleep(rank == 2 ? 1000000 : 0);
    percore_region_end("solve");
    return MPI_Finalize();
}
"""


def row(name, value, domain="cpu", scope="task", **more):
    absent = None if value is not None else "not-counted"
    cells = {"values": [value], "absent": [absent], "coverage": [None if absent else 1.0]}
    stats = dict.fromkeys(("total", "min", "max", "avg"), value)
    return {"name": name, "domain": domain, "scope": scope, **cells, **stats, **more}


def table_of(rank, instructions, cycles, host="a", cpu=0, joules=40.0, seconds=2.0, **changes):
    """A rank on one CPU. CPUs 0-1 are socket 0, and 2-3 socket 1."""
    package = {"domain": "package", "scope": "system"}
    ipc = instructions / cycles if instructions is not None else None
    topology = {"name": "Made", "cpu": [cpu], "core": [cpu], "type": [""], "measured": [cpu]}
    topology |= dict.fromkeys(("cache", "node", "socket"), [cpu // 2])
    return {
        **{"version": 1, "type": "summary", "host": host, "rank": rank, "start": 1e9, "command": ["app"]},
        **{"label": "", "runs": 1, "group": "G", "time": seconds, "seconds": seconds, "scope": "task"},
        **{"mode": "all", "by": "cpu", "columns": [str(cpu)], "cpus": [[cpu]], "findings": []},
        "events": [
            row("instructions", instructions, counter="", aggregation="sum"),
            row("cycles", cycles, counter="", aggregation="sum"),
            row("energy", joules, **package, counter="", aggregation="sum"),
        ],
        "metrics": [
            row("IPC", ipc, formula="instructions/cycles", inputs={}),
            row("Power [W]", joules / seconds, **package, formula="energy/time", inputs={"time": seconds}),
        ],
        "topology": topology,
        **changes,
    }


class MadeFiles(HostCase):
    def merge(self, tables, *options):
        names = [self.write(f"r{i}.json", json.dumps(it)).name for i, it in enumerate(tables)]
        return self.percore("report", "--format", "json", *options, *names)

    def test_a_ratio_is_pooled_from_counts(self):
        table = self.merge([table_of(1, 100, 900), table_of(0, 300, 100)]).table()
        self.assertEqual((table["by"], table["columns"]), ("rank", ["a:0", "a:1"]))
        self.assertEqual(table.key("a:1")["rank"], 1)
        ipc = table.metric("IPC")
        self.assertEqual((ipc["values"], ipc["total"], ipc["max"]), ([3, 1 / 9], 0.4, 3))
        self.assert_near(ipc["avg"], (3 + 1 / 9) / 2, 1e-9)

    def test_a_package_counts_once(self):
        places = [("a", 0, 40.0), ("a", 1, 40.0), ("a", 2, 10.0), ("b", 0, 6.0), ("b", 0, 6.0)]
        tables = [table_of(rank, 1, 1, *place) for rank, place in enumerate(places)]
        table = self.merge(tables).table()
        self.assertEqual(table.event("energy")["values"], [40, 40, 10, 6, 6])
        self.assertEqual((table.event("energy")["total"], table.metric("Power [W]")["total"]), (56, 28))
        self.assertEqual(table.event("instructions")["total"], 5)
        self.assertEqual(self.merge(tables, "--by", "host").table().event("energy").value, {"a": 50, "b": 6})

    def test_a_package_counts_once_in_timelines_and_new_metrics(self):
        for changes, options in ({"type": "interval"}, ()), ({}, ("--metric", "Power [W]=energy/time")):
            tables = [table_of(rank, 1, 1, cpu=cpu, **changes) for rank, cpu in enumerate((0, 1, 2))]
            table = self.merge(tables, *options).table()
            self.assertEqual((table["by"], table.metric("Power [W]")["total"]), ("rank", 40))
            folded = [{**it, "by": "socket", "columns": ["socket0"]} for it in tables]
            self.assert_refused(self.merge(folded, *options), 2, "r0.json is by socket")

    def test_a_package_seen_at_other_times_is_estimated(self):
        for delay_s, joules, is_estimate in (0.1, 40, False), (1, 60, True), (2, 80, True):
            table = self.merge([table_of(0, 1, 1), table_of(1, 1, 1, start=1e9 + delay_s)]).table()
            energy = table.event("energy")
            self.assertEqual((energy["total"], energy["total_coverage"] < 1), (joules, is_estimate))
            self.assertEqual(table.metric("Power [W]")["total"], 20)

    def test_an_absent_count_does_not_become_0(self):
        table = self.merge([table_of(0, 300, 100), table_of(1, None, 900)]).table()
        self.assertEqual(table.event("instructions").absent, {"a:0": None, "a:1": "not-counted"})
        ipc = table.metric("IPC")
        self.assertEqual((ipc["total"], ipc["min"], ipc["total_coverage"]), (3, 3, 0.5))

    def test_the_slowest_is_named_and_kept(self):
        tables = [table_of(rank, 1, 1, seconds=3.0 if rank == 37 else 2.0) for rank in range(50)]
        table = self.merge(tables, "--top", 1).table()
        self.assertEqual(table["columns"], ["a:37", "other"])
        self.assertIn("The slowest is rank 37", " ".join(table["notes"]))
        self.assertEqual((table.metric(ELAPSED)["total"], table.event("cycles")["values"]), (3, [1, 49]))

    def test_files_without_a_rank_are_merged_by_host(self):
        result = self.merge([table_of(0, 1, 1), table_of(None, 2, 1, "b")])
        self.assertEqual(result.table().event("instructions").value, {"a": 1, "b": 2})
        self.assertIn("r1.json has no rank", result.stderr)

    def test_missing_ranks_are_named(self):
        result = self.merge([table_of(rank, 1, 1, ranks=8) for rank in (0, 2, 5)])
        self.assertIn("No file has rank 1, 3-4, 6-7", result.expect().stderr)

    def test_files_that_do_not_go_together_are_named(self):
        for second, word in (
            (table_of(0, 1, 1), "rank 0 is there twice"),
            (table_of(1, 1, 1, group="H"), "group"),
            (table_of(1, 1, 1, mode="user"), "mode"),
            (table_of(1, 1, 1, scope="system"), "scope"),
        ):
            with self.subTest(word):
                self.assert_refused(self.merge([table_of(0, 1, 1), second]), 2, "r0.json", "r1.json", word)

    def test_a_limit_applies_to_the_total(self):
        tables = [table_of(0, 300, 100), table_of(1, 100, 900)]
        self.merge(tables, "--fail-if", "IPC<0.39").expect(0)
        self.merge(tables, "--fail-if", "IPC<0.41").expect(1)

    def test_ten_thousand_files(self):
        tables = [table_of(rank, rank, 2, f"n{rank // 100}", rank % 4) for rank in range(10000)]
        table = self.merge(tables).table()
        self.assertEqual(table.event("instructions")["total"], sum(range(10000)))
        self.assertEqual(table.event("energy")["total"], 100 * 2 * 40)

    def test_a_recording_and_its_json_have_seen_the_same(self):
        self.percore("report", "-g", "OVERVIEW", SAMPLE, "-o", "same.json").expect()
        (alone,) = parse_json((self.directory / "same.json").read_text())
        result = self.percore("report", "--format", "json", "-g", "OVERVIEW", SAMPLE, "same.json")
        for name in "IPC", "Power [W]":
            self.assert_near(result.table().metric(name)["total"], alone.metric(name)["total"], 1e-6)
        self.assertEqual(result.table().event("instructions")["total"], alone.event("instructions")["total"])
        self.assertIn("counts once", result.stderr)


@needs_task_counting
@unittest.skipUnless(shutil.which("mpirun.mpich"), "needs MPICH")
class Mpich(HostCase):
    def run_job(self, *options):
        program = self.build("mpicc.mpich", self.write("app.c", MPI_PROGRAM), *OUR_FLAGS)
        self.finish(self.start("mpirun.mpich", "-n", 4, "percore", "stat", *options, "--", program)).expect()

    def test_each_rank_equals_its_file(self):
        self.run_job("--task", "-g", "SCHED", *FAULTS, "-o", "r%r.json")
        merged = self.shell("percore report --format json r*.json").tables()
        for rank in range(4):
            for table, own in zip(merged, parse_json((self.directory / f"r{rank}.json").read_text()), strict=True):
                self.assertEqual((own["rank"], own["ranks"]), (rank, 4))
                column = table.column_of(rank=rank)
                for it in own["events"]:
                    self.assertEqual(table.event(it["name"]).value[column], it["total"], it["name"])
                for it in own["metrics"]:
                    self.assertEqual(table.metric(it["name"]).value[column], it["total"], it["name"])
        self.assert_adds_up(merged[1].event("page-faults"))

    def test_a_region_across_the_ranks(self):
        self.run_job("--by", "region", *FAULTS, "-o", "r%r.json", "--record", "r%r.percore")
        for files in "r*.json", "r*.percore", "r[01].json r[23].percore":
            table = self.shell(f"percore report --format json --region solve {files}").table()
            for found, faults in zip(table.event("page-faults")["values"], (50, 100, 150, 200), strict=True):
                self.assertAlmostEqual(found, faults, delta=4)
            self.assertIn("The slowest is rank 2", " ".join(table["notes"]))
            regions = self.shell(f"percore report --format json --by region {files}").table()
            self.assertEqual(regions.metric(CALLS).value, {"solve": 4})
