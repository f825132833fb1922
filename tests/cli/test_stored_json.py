"""percore's own JSON as input, and stored runs as the baseline of a comparison."""

import json
import os

from support.host import CPUS, TOP, HostCase
from support.imports import DATA
from support.markers import CALLS, FAULTS
from support.recording import FIXTURE, FIXTURE_2, FIXTURE_3, FIXTURE_4, SAMPLE
from support.results import parse_json
from support.rights import needs_task_counting

TASKS = TOP / "doc/modelled-tasks.percore"
AS_JSON = ("--format", "json")
# The options of `report` that give each kind of table.
KINDS = [
    *((SAMPLE, "--by", fold) for fold in ("cpu", "core", "cache", "node", "socket", "type", "all")),
    *((TASKS, "--by", key) for key in ("thread", "process", "command", "cgroup", "irq")),
    (FIXTURE,),
    (FIXTURE_2, "--by", "thread", "--top", 2),
    (FIXTURE_3, "--by", "function"),
    (FIXTURE_4,),
    (FIXTURE_4, "--by", "region"),
    (FIXTURE_4, "--region", "solve"),
    (FIXTURE_4, "--region", "solve", "--by", "thread"),
    (FIXTURE_4, "--by", "rank"),
    (SAMPLE, "--timeline"),
    (SAMPLE, "--from", "8s", "--to", "12s", "--metric", "CPI=cycles/instructions"),
    (TASKS, "--timeline", "--by", "process"),
    *((path,) for tool in ("likwid", "likwid_timeline", "turbostat", "scarab", "pstate_trace") for path in sorted((DATA / tool).iterdir())),
    *((DATA / "perf_stat" / name,) for name in ("cores.txt", "hybrid.txt", "repeated.txt", "runs.csv", "topdown.txt")),
]  # fmt: skip


class JsonCase(HostCase):
    def store(self, *options, name="stored.json"):
        self.percore("report", *options, "-o", name).expect()
        return (self.directory / name).read_text()

    def read(self, *options):
        return self.percore("report", *AS_JSON, *options, "stored.json")


class ReadingBack(JsonCase):
    def test_every_kind_of_table_gives_the_same_json(self):
        for options in KINDS:
            with self.subTest(" ".join(map(str, options))):
                stored = parse_json(self.store(*options))
                self.assertEqual(self.read().tables(), stored)

    def test_every_summary_gives_the_same_csv(self):
        for options in (it for it in KINDS if "--timeline" not in it):
            with self.subTest(" ".join(map(str, options))):
                self.store(*options)
                first, again = (self.percore("report", "--format", "csv", *it).csv() for it in (options, ["stored.json"]))
                # JSON has the spread of only the Total, and the coverage of no Min, Max or Avg.
                fields = ("type", "group", "name", "column", "value")
                self.assertEqual(*([[line[it] for it in fields] for line in lines] for lines in (again, first)))

    def test_the_json_of_earlier_releases_keeps_its_values(self):
        for fixture in FIXTURE, FIXTURE_2, FIXTURE_3:
            path = fixture.with_suffix(".json")
            tables = self.percore("report", *AS_JSON, path).tables()
            for now, then in zip(tables, parse_json(path.read_text()), strict=True):
                self.assert_keeps(now, then, *then.keys() - {"findings"})
                self.assertEqual(*([it["text"] for it in table["findings"]] for table in (now, then)))

    def test_json_that_was_laid_out_anew(self):
        tables = parse_json(self.store(SAMPLE))
        pretty = "\n".join(json.dumps(it, indent=2, sort_keys=True) for it in tables)
        for text in pretty, "\ufeff" + pretty.replace("\n", "\r\n"), json.dumps(tables), f"\n\n{pretty}\n\n":
            self.write("stored.json", text)
            self.assertEqual(self.read().tables(), tables)

    def test_cpus_fold_further_and_give_new_metrics(self):
        for group in "OVERVIEW", "CLOCK":
            self.store(SAMPLE, "-g", group)
            for options in ("--by", "core"), ("--by", "socket"), ("--by", "all", "--metric", "Rate=msr.mperf/time"):
                direct = self.percore("report", *AS_JSON, "-g", group, *options, SAMPLE).tables()[-1]
                self.assert_same_metrics(self.read(*options).tables()[-1], direct)

    def test_folded_columns_fold_into_one(self):
        self.store(SAMPLE, "-g", "OVERVIEW", "--by", "core")
        direct = self.percore("report", *AS_JSON, "-g", "OVERVIEW", "--by", "all", SAMPLE).table()
        table = self.read("--by", "all").table()
        for name in "IPC", "Power [W]", "Temperature [C]":
            self.assert_near(table.metric(name)["total"], direct.metric(name)["total"], 0.1, name)

    def assert_same_metrics(self, table, direct):
        self.assertEqual(table["columns"], direct["columns"])
        for row in (it for it in direct["metrics"] if it["total"] is not None):
            found = table.metric(row["name"])
            for value, expected in zip([found["total"], *found["values"]], [row["total"], *row["values"]]):
                if expected is not None:
                    self.assert_near(value, expected, 0.1, row["name"])

    def test_the_timeline_of_a_breakdown_is_not_added_up(self):
        count = len(parse_json(self.store(TASKS, "-g", "OVERVIEW", "--by", "command", "--timeline")))
        self.assertEqual(self.percore("report", "stored.json").expect().stdout.count("Group 1: "), count)
        self.assert_refused(self.percore("compare", "stored.json", "stored.json"), 2, "cannot be added up")

    def test_new_metrics_of_repeated_runs_are_means(self):
        means = parse_json(self.store(FIXTURE_4))[-1]
        table = self.read("-e", "instructions").tables()[-1]
        self.assertEqual((table["type"], table["runs"], table["rank"]), ("summary", 2, 2))
        self.assert_near(table.event("instructions")["total"], means.event("instructions")["total"], 1e-6)

    def test_a_timeline_adds_up_to_the_summary(self):
        self.store(SAMPLE, "-g", "OVERVIEW", "--timeline")
        direct = self.percore("report", *AS_JSON, "-g", "OVERVIEW", SAMPLE).table()
        self.assert_same_metrics(self.read("--to", "1h").table(), direct)

    def test_one_region_of_a_table_by_region(self):
        means = parse_json(self.store(FIXTURE_4, "--by", "region"))[-1]
        table = self.read("--region", "solve").tables()[-1]
        self.assertEqual(table.metric("IPC")["total"], means.metric("IPC").value["solve"])

    def test_what_the_tables_lack_is_refused(self):
        self.store(SAMPLE, "--by", "socket")
        for options, word in (("--by", "core"), "core"), (("--by", "thread"), "thread"):
            self.assert_refused(self.read(*options), 2, word)
        self.store(TASKS, "--by", "process")
        self.assert_refused(self.read("--top", 2), 2, "--top")

    def test_damage_gets_its_file_and_line(self):
        lines = self.store(SAMPLE, "-g", "OVERVIEW", "--timeline").splitlines()[:5]
        table = json.loads(lines[2])
        row = table["events"][0]
        for damaged in (
            lines[2][:200],
            lines[2].replace(":", ";", 9),
            "[" * 100000,
            json.dumps({**table, "columns": 7}),
            json.dumps({**table, "seconds": "long"}),
            json.dumps({**table, "version": 2}),
            json.dumps({**table, "cpus": [[10**9]] * len(table["columns"])}),
            json.dumps({**table, "events": [{**row, "values": row["values"][1:]}]}),
            json.dumps({**table, "events": [{**row, "values": ["1"] * len(row["values"])}]}),
        ):
            with self.subTest(damaged[:60]):
                self.write("stored.json", "\n".join([*lines[:2], damaged, *lines[3:]]))
                self.assert_refused(self.read(), 2, "stored.json, line 3")


@needs_task_counting
class Baseline(JsonCase):
    def compare(self, *words, status=0):
        line = self.percore("compare", *AS_JSON, *words).table(status)
        return line, {row["name"]: row for row in line["rows"]}

    def test_the_command_is_measured_as_the_baseline_was(self):
        for name, option in ("base.json", "-o"), ("base.percore", "--record"):
            self.percore("stat", "-r", 4, "--user", *FAULTS, option, name, "--", "work", "fault", 1000).expect()
            line, rows = self.compare(name, "--run", "work fault 2000", "--fail-if", "page-faults>+50%", status=1)
            self.assertEqual((line["base_runs"], line["runs"]), (4, 4))
            # A shell would add some 60 faults.
            self.assertAlmostEqual(rows["page-faults"]["value"] - rows["page-faults"]["base"], 1000, delta=15)
            self.assertEqual(rows["page-faults"]["verdict"], "higher")

    def test_the_baselines_pinning_is_kept(self):
        self.percore("stat", "-r", 2, "-C", CPUS[-1], *FAULTS, "-o", "base.json", "--", "true").expect()
        for options in (), FAULTS:
            self.compare("base.json", *options, "--run", "grep Cpus_allowed_list /proc/self/status >cpus")
            self.assertEqual((self.directory / "cpus").read_text().split()[1], str(CPUS[-1]))

    def test_a_command_that_needs_a_shell_gets_one(self):
        self.percore("stat", *FAULTS, "--task", "-o", "base.json", "--", "true").expect()
        self.compare("base.json", "--run", "echo one 'two  three' >words")
        self.assertEqual((self.directory / "words").read_text(), "one two  three\n")
        self.compare("base.json", "--run", "exit 0")

    def test_the_baselines_region_is_kept(self):
        self.percore("stat", "-r", 2, "--region", "a", *FAULTS, "-o", "base.json", "--", "regions", "spin", "a", 1, 2).expect()
        for options in (), FAULTS:
            _, rows = self.compare("base.json", *options, "--run", "regions spin a 1 3")
            self.assertEqual((rows[CALLS]["base"], rows[CALLS]["value"]), (2, 3))
            self.assert_near(rows["page-faults"]["change"], 0.5, 3)
            self.assert_refused(self.percore("compare", *options, "base.json", "base.json"), 2, "only the region")

    def test_a_recording_has_each_run_that_counts(self):
        script = "echo >>runs; [ $(wc -l <runs) -lt 5 ]"
        live = self.stat("-r", 5, "--warmup", 1, *FAULTS, "--record", "run", "--", "sh", "-c", script).tables(1)
        again = self.percore("report", *AS_JSON, "run")
        self.assertEqual([it["type"] for it in again.tables()], ["run"] * 3 + ["summary"])
        self.assert_keeps(again.tables()[-1], live[-1], "runs", "events", "metrics")
        self.assertEqual(again.stderr, "")

    def test_runs_are_not_recorded_into_a_pipe(self):
        os.mkfifo(self.directory / "pipe")
        self.assert_refused(self.stat("-r", 2, "--record", "pipe", "--", "true"), 2, "-r")
