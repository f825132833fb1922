"""--by with a kind of key: its options and refusals, timelines, repeated runs and comparisons."""

import shutil

from support.host import CPUS, TOP, HostCase
from support.recording import FIXTURE
from support.rights import needs_cpu_counting
from support.sysroot import grid

CPU_TIME = "CPU time [s]"
# `slow` uses the most time, and `big` has the most page faults.
THREE = ["--", "sh", "-c", "slow spin 200; big fault 3000; small spin 1"]


class BreakdownCase(HostCase):
    def setUp(self):
        super().setUp()
        for name in ("slow", "big", "small"):
            shutil.copy(self.bin / "work", self.bin / name)


class Refusals(HostCase):
    def test_before_the_command_runs(self):
        for line, words in {
            "stat --by thread --no-tasks": ["--by thread", "--no-tasks"],
            "stat --by cgroup --passive": ["--by cgroup", "--passive"],
            "record -o x --by process --no-tasks": ["--no-tasks"],
            "record -o x --by socket": ["report or view"],
            "stat --top 5": ["--top needs --by"],
            "stat --by core --sort IPC": ["--sort needs --by"],
            "stat --by thread --top -1": ["--top", "not a number"],
            "stat --by thred": ["'thread'"],
            "stat --by thread --sort Busy[%]": ["--sort", "'Busy [%]'"],
            "stat --by irq --sort IPC": ["--sort", "IPC"],
            "stat --by command --fail-if nonsense>1": ["--fail-if", "nonsense"],
            "stat --by thread --format prometheus": ["new series", "--by command"],
            "stat --by process -o x.prom": ["new series"],
            "stat --by cgroup --top 0 --format prometheus": ["--top", "1 to 1000"],
        }.items():
            with self.subTest(line):
                self.assert_refused(self.percore(*line.split(), "--", "touch", "ran"), 2, *words)
                self.assertFalse((self.directory / "ran").exists())

    def test_compare_has_no_columns_of_cpus(self):
        self.assert_refused(self.percore("compare", "--by", "core", FIXTURE, FIXTURE), 2, "--by")

    def test_files_without_a_breakdown(self):
        self.percore("record", "-o", "untracked", "--no-tasks", "-S", "10ms").expect()
        perf = next(TOP.glob("tests/data/**/perf_stat/runs.csv"))
        for path, cause in (FIXTURE, "older"), ("untracked", "--no-tasks"), (perf, "own recordings"):
            for subcommand, by in ("report", "thread"), ("view", "irq"), ("compare", "command"):
                with self.subTest(path=path, subcommand=subcommand):
                    refused = self.percore(subcommand, "--by", by, path)
                    self.assert_refused(refused, 2, f"no breakdown by {by}", cause)

    def test_a_machine_without_one(self):
        tree = self.sysroot(grid(sockets=1, cores=2))
        (tree.path / "proc/interrupts").unlink(missing_ok=True)
        result = self.stat("--sysroot", tree, "--by", "irq", "--", "touch", "ran").expect(3)
        self.assertEqual(result.stdout, "")
        self.assertFalse((self.directory / "ran").exists())


@needs_cpu_counting
class Keys(BreakdownCase):
    def test_top_and_sort(self):
        options = ["--task", "--by", "command", "-e", "page-faults", "--top", "1"]
        by_time = self.stat(*options, *THREE).table()
        self.assertEqual(by_time["columns"], ["slow", "other"])
        self.assertRegex(by_time["notes"][0], r"Under other: .* 3 more commands")
        self.assert_adds_up(by_time.event("page-faults"))
        by_faults = self.stat(*options, "--sort", "PAGE-FAULTS", *THREE).table()
        self.assertEqual(by_faults["columns"], ["big", "other"])

    def test_top_0_keeps_all_and_the_default_is_20(self):
        command = ["--task", "--by", "thread", "--", "work", "threads", "30", "spin", "1"]
        self.assertEqual(len(self.stat(*command).table().columns_of(kind="thread")), 20)
        whole = self.stat("--top", 0, *command).table()
        self.assertGreaterEqual(len(whole.columns_of(kind="thread")), 30)

    def test_all_groups_have_the_keys_of_the_one_that_sorts(self):
        options = ["-g", "OVERVIEW", "-e", "page-faults", "--sort", "page-faults"]
        first, second = self.stat("--task", "--by", "process", "--top", 2, *options, *THREE).tables()
        self.assertEqual(first["columns"], second["columns"])
        self.assertEqual(first["keys"][0]["name"], "big")
        first, second = self.stat("--task", "--by", "command", *options, "--", "true").tables()
        self.assertEqual(first["columns"], second["columns"])

    def test_keys_in_json(self):
        script = f"echo $$ >pid; exec slow cpu {CPUS[-1]} spin 50"
        table = self.stat("-c", CPUS[-1], "--by", "thread", "--top", 0, "--", "sh", "-c", script).table()
        pid = int((self.directory / "pid").read_text())
        key = table.key(f"slow-{pid}")
        expected = {"name": "slow", "kind": "thread", "tid": pid, "pid": pid, "command": "slow"}
        self.assertEqual({name: key[name] for name in expected}, expected)
        self.assertEqual(key["cpus"], [CPUS[-1]])
        self.assertEqual(table["cpus"], [key["cpus"] for key in table["keys"]])
        self.assertEqual((table["by"], table["metrics"][0]["name"]), ("thread", CPU_TIME))

    def test_fail_if_knows_the_rows_of_a_breakdown(self):
        for limit, status in ("CPU time>0.01", 1), ("CPU time [s]>100", 0):
            options = ["--task", "--by", "command", "--fail-if", limit]
            self.stat(*options, "--", "work", "spin", "30").expect(status)

    def assert_gapless(self, tables, start_s):
        for table in tables:
            self.assertAlmostEqual(table["time"] - table["seconds"], start_s)
            start_s = table["time"]
        self.assertGreater(min(table["seconds"] for table in tables[:-1]), 0.08)

    def test_a_timeline_has_the_intervals_of_the_breakdown_live_and_from_a_file(self):
        options = ["--by", "command", "--top", "0", "--format", "json"]
        command = ["-t", "10ms", "--record", "run", "--task", "--", "slow", "spin", "450"]
        live = self.percore("stat", "--timeline", *options, *command).tables()
        replayed = self.percore("report", "--timeline", *options, "run").tables()
        whole = self.percore("report", *options, "run").table().metric(CPU_TIME).value["slow"]
        self.assertGreater(whole, 0.44)
        for tables in live, replayed:
            self.assert_gapless(tables, 0)
            parts = [table.metric(CPU_TIME).value.get("slow", 0) for table in tables]
            self.assertAlmostEqual(sum(parts), whole)

    def test_a_window_of_a_timeline_adds_up_to_its_summary(self):
        self.percore("record", "-o", "run", "-t", "100ms", "--", "slow", "spin", "600").expect()
        options = ["report", "--by", "command", "--format", "json", "--from", "0.2", "--to", "0.5"]
        whole = self.percore(*options, "run").table()
        parts = self.percore(*options, "--timeline", "run").tables()
        self.assertAlmostEqual(sum(table["seconds"] for table in parts), whole["seconds"])


@needs_cpu_counting
class SeveralRuns(BreakdownCase):
    def test_a_key_counts_0_in_the_runs_that_lack_it(self):
        script = "[ -e a ] && [ ! -e b ] && big fault 3000; [ -e a ] && : >b; : >a"
        options = ["-r", "3", "--by", "command", "-e", "page-faults"]
        *runs, means = self.stat(*options, "--", "sh", "-c", script).tables()
        self.assertEqual(["big" in run["columns"] for run in runs], [False, True, False])
        faults = means.event("page-faults")
        self.assertAlmostEqual(faults.value["big"], runs[1].event("page-faults").value["big"] / 3)
        self.assert_adds_up(faults)

    def test_the_top_keys_stay_although_ids_and_ranks_change(self):
        script = "[ -e a ] && big fault 1500; : >a; slow fault 1000"
        options = ["-r", "2", "--by", "process", "-e", "page-faults", "--sort", "page-faults"]
        tables = self.stat(*options, "--top", "1", "--", "sh", "-c", script).tables()
        for table in tables:
            self.assertEqual([key["name"] for key in table["keys"]], ["slow", "other"])
        first, second, mean = (table.event("page-faults")["values"][0] for table in tables)
        self.assertAlmostEqual(mean, (first + second) / 2)
        self.assert_adds_up(tables[-1].event("page-faults"))

    def test_a_key_that_is_large_only_in_a_later_run_gets_a_column(self):
        script = "[ -e a ] && big fault 5000; : >a; slow fault 1000"
        options = ["-r", "2", "--by", "command", "-e", "page-faults", "--sort", "page-faults"]
        _, second, means = self.stat(*options, "--top", "1", "--", "sh", "-c", script).tables()
        self.assertEqual(means["columns"], ["big", "slow", "other"])
        faults = means.event("page-faults")
        self.assertAlmostEqual(faults.value["big"], second.event("page-faults").value["big"] / 2)
        self.assert_adds_up(faults)

    def test_compare_says_who_changed(self):
        options = ["-r", "2", "--by", "command", "-e", "page-faults", "--sort", "page-faults"]
        commands = ["--run", "slow fault 1000; :", "--run", "slow fault 2000; big fault 3000; :"]
        result = self.percore("compare", "--format", "json", "--top", 2, *options, *commands)
        rows = {row["name"]: row for row in result.table()["rows"] if ": " in row["name"]}
        self.assertEqual(list(rows), ["big: page-faults", "slow: page-faults"])
        self.assertEqual(rows["big: page-faults"]["base"], 0)
        self.assert_near(rows["slow: page-faults"]["value"] - rows["slow: page-faults"]["base"], 1000, 5)


class Interrupts(HostCase):
    def test_one_table_for_all_groups_with_the_counts_of_each_cpu(self):
        options = ["--by", "irq", "--no-tasks", "-g", "OVERVIEW", "-g", "SCHED", "-S", "200ms"]
        table = self.stat(*options).table()
        for key, count in zip(table["keys"], table["metrics"][0]["values"], strict=True):
            self.assertEqual((len(key["counts"]), sum(key["counts"])), (len(key["cpus"]), count))
        ((titles, first, *_),) = self.percore("stat", *options).boxes()
        by_cpu = [int(cell) for title, cell in zip(titles, first) if title.startswith("CPU ")]
        self.assertEqual((titles[0], sum(by_cpu)), ("Source", int(first[1])))
