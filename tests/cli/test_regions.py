"""Marked regions of tests/programs/regions, whose CPU times and page faults are known."""

import re
import signal
import sys

from support import coded, prometheus
from support.host import CPUS, SUDO, TOP, HostCase, needs_root, needs_two_cpus
from support.markers import CALLS, ELAPSED, FAULTS, OUR_FLAGS, TIME
from support.recording import FIXTURE_4, read_frames
from support.results import parse_json
from support.rights import needs_task_counting

# The calls, the CPU time in s and the page faults of `regions known`.
KNOWN = {
    "outer": (1, 0.2, 3000),
    "inner": (4, 0.1, 2000),
    "recursive": (1, 0.1, 1000),
    "first": (1, 0.1, 700),
    "second": (1, 0.15, 900),
}

PYTHON = """
import asyncio, contextlib, time
from percore_marker import region

region("plain")(time.sleep)(0.05)
asyncio.run(region("awaited")(asyncio.sleep)(0.06))
with contextlib.suppress(TypeError), region("failing"):
    time.sleep(0.05)
    region("generator")(lambda: (yield))
    raise SystemExit(1)
"""
OPENMP = """
#include <percore/marker.h>
int main(void)
{
    for (int step = 0; step < 100; step++) {
        #pragma omp parallel num_threads(4)
        {
            percore_region_begin("team");
            percore_region_end("team");
        }
    }
}
"""
PLUGIN = """
#include <percore/marker.h>
void *run(void *unused)
{
    percore_region_begin("plugin");
    percore_region_end("plugin");
    return unused;
}
"""
# The second thread ends after the plug-in is gone.
LOADER = """
#include <dlfcn.h>
#include <pthread.h>
static pthread_barrier_t barrier;
static void *(*run)(void *);
static void *outlive(void *unused)
{
    run(unused);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}
int main(void)
{
    pthread_barrier_init(&barrier, 0, 2);
    for (int i = 0; i < 3; i++) {
        void *plugin = dlopen("./plugin.so", RTLD_NOW);
        pthread_t thread;

        run = dlsym(plugin, "run");
        run(0);
        pthread_create(&thread, 0, outlive, 0);
        pthread_barrier_wait(&barrier);
        dlclose(plugin);
        pthread_barrier_wait(&barrier);
        pthread_join(thread, 0);
    }
}
"""


class RegionCase(HostCase):
    def regions(self, *words, options=FAULTS, **how):
        return self.stat("--by", "region", *options, "--", "regions", *words, **how)

    def assert_time(self, tables, column, expected_s):
        """A host that takes the CPU away only adds time, so the least of several runs is truest."""
        self.assert_near(min(it.metric(TIME).cell(column) for it in tables), expected_s, 2, column)


@needs_task_counting
class Counts(RegionCase):
    def check_known(self, **how):
        tables = [self.regions("known", **how).table() for _ in range(3)]
        table = tables[0]
        for name, (calls, time_s, faults) in KNOWN.items():
            self.assertEqual(table.metric(CALLS).value[name], calls, name)
            self.assert_time(tables, name, time_s)
            self.assert_near(table.event("page-faults").value[name], faults, 2, name)
        self.assertLess(table.metric(TIME).value["asleep"], 0.01)
        self.assertGreaterEqual(table.metric(ELAPSED).value["asleep"], 0.1)
        self.assertEqual(table.key("outer")["kind"], "region")
        # The regions add up to 650 ms and 7600 faults.
        self.assert_time(tables, "total", 0.553)
        self.assertTrue(5900 <= table.event("page-faults")["total"] < 6200, table.event("page-faults"))

    def check_threads(self, **how):
        tables = [self.regions("threads", 8, **how).table() for _ in range(3)]
        self.assertEqual(tables[0].metric(CALLS).value["solve"], 16)
        self.assert_time(tables, "solve", 0.8)
        self.assert_near(tables[0].event("page-faults").value["solve"], 8000, 2)

    def test_nested_recursive_and_overlapping(self):
        self.check_known()

    def test_eight_threads_that_move(self):
        self.check_threads()

    @needs_root
    def test_as_nobody(self):
        self.check_known(unprivileged=True)
        self.check_threads(unprivileged=True)

    @needs_root
    def test_under_sudo(self):
        self.check_threads(env=SUDO)

    def test_the_threads_of_one_region(self):
        options = ("--region", "solve", "--by", "thread", *FAULTS, "--", "regions", "uneven")
        runs = [self.stat(*options).table() for _ in range(3)]
        self.assertEqual([key["name"] for key in runs[0]["keys"]], ["part3", "part2", "part1"])
        self.assertEqual(runs[0]["region"], "solve")
        for column, time_s in {"total": 0.3, "max": 0.15, "min": 0.05}.items():
            self.assert_time(runs, column, time_s)
        self.assertEqual(runs[0].metric(ELAPSED)["total"], runs[0].metric(ELAPSED)["max"])

    @needs_two_cpus
    def test_a_call_belongs_to_the_cpu_on_which_it_ends(self):
        script = f"taskset -c {CPUS[0]} regions spin a 1 3; taskset -c {CPUS[1]} regions spin a 1 5"
        table = self.stat("--region", "a", *FAULTS, "--", "sh", "-c", script).table()
        self.assertEqual([table.metric(CALLS).value[str(cpu)] for cpu in CPUS[:2]], [3, 5])
        self.assert_near(table.event("page-faults").value[str(CPUS[1])], 500, 2)

    def test_finished_calls_outlive_sigkill(self):
        table = self.regions("killed").table(128 + signal.SIGKILL)
        self.assertEqual(table.metric(CALLS).value["step"], 5)
        self.assert_near(table.event("page-faults").value["step"], 500, 2)
        self.assertRegex(" ".join(table["notes"]), "Left open.*: step")

    def test_children_of_fork_count_themselves(self):
        table = self.regions("forked").table()
        self.assertEqual(table.metric(CALLS).value, {"parent": 2, "child": 2})
        self.assert_near(table.event("page-faults").value["child"], 200, 5)

    def test_programs_that_follow_each_other_add_their_elapsed_times(self):
        """By exec, and as children that nobody waits for."""
        table = self.regions("successors", 3).table()
        self.assertEqual(table.metric(CALLS).value, {"exec": 3, "child": 3})
        # The program spins by its CPU clock, and NTP may slow the elapsed time's by 500 ppm.
        self.assertGreaterEqual(table.metric(ELAPSED)["min"], 0.15 * (1 - 500e-6))

    def test_runs_match_threads_by_their_start_and_not_by_their_first_marker(self):
        options = ("-r", 3, "--region", "solve", "--by", "thread", *FAULTS)
        means = self.stat(*options, "--", "regions", "reversed").tables()[-1]
        for column, faults in ("regions", 1000), ("regions#2", 2000), ("regions#3", 3000):
            self.assert_near(means.event("page-faults").value[column], faults, 2, column)

    def test_one_set_of_counters_for_all_cpus_will_do(self):
        """CSV has no findings, so percore does not count on each CPU."""
        for options, column in (("--by", "region"), "a"), (("--region", "a"), "total"):
            result = self.percore("stat", "--format", "csv", *options, *FAULTS, "--", "regions", "spin", "a", 1, 9)
            values = {it["column"]: it["value"] for it in result.csv() if it["name"] == "page-faults"}
            self.assert_near(float(values[column]), 900, 1)

    @needs_root
    def test_under_sudo_an_event_of_the_kernel_takes_no_other_with_it(self):
        table = self.regions("spin", "a", 1, 9, options=("-e", "page-faults,context-switches"), env=SUDO).table()
        self.assert_near(table.event("page-faults").value["a"], 900, 1)

    def test_python(self):
        env = {"PYTHONPATH": str(TOP / "bindings"), "PYTHONDONTWRITEBYTECODE": "1"}
        table = self.stat("--by", "region", "--", sys.executable, "-c", PYTHON, env=env).table()
        self.assertEqual(table.metric(CALLS).value, {"plain": 1, "awaited": 1, "failing": 1})
        self.assertGreaterEqual(table.metric(ELAPSED)["min"], 0.05)

    def test_a_timeline_adds_up(self):
        options = (*FAULTS, "--timeline", "-t", "100ms")
        result = self.stat("--by", "region", *options, "--", "sh", "-c", "sleep 0.3; regions spin a 20 25; sleep 0.3")
        tables = [it for it in result.tables() if "a" in it["columns"]]
        self.assertEqual(result.stderr, "")
        self.assertGreater(len(tables), 2)
        self.assertEqual(sum(it.metric(CALLS).value["a"] for it in tables), 25)
        self.assert_near(sum(it.event("page-faults").value["a"] for it in tables), 2500, 2)


class Safety(RegionCase):
    def test_outside_percore_nothing_is_printed(self):
        for env in {}, {"PERCORE_MARKERS": "1 1 1"}, {"PERCORE_MARKERS": "nonsense"}:
            result = self.shell("regions misused && regions forked", env=env).expect()
            self.assertEqual(result.stdout + result.stderr, "")

    def test_without_perf_events_there_are_calls_and_times(self):
        script = "confine --seccomp percore stat --format json --by region -- regions threads 2"
        tables = [self.shell(script).table() for _ in range(3)]
        self.assertEqual(tables[0].metric(CALLS).value["solve"], 4)
        self.assert_time(tables, "solve", 0.2)
        self.assertGreaterEqual(tables[0].metric(ELAPSED).value["solve"], 0.1)

    @needs_task_counting
    def test_a_count_that_the_program_is_denied_is_absent(self):
        result = self.stat("--by", "region", *FAULTS, "--", "confine", "--seccomp", "regions", "spin", "a", 10)
        self.assertIsNone(result.table().event("page-faults").value["a"])
        self.assertEqual(result.table().metric(CALLS).value["a"], 1)
        self.assertIn("lacked counters", result.stderr)

    def test_misused_markers_are_named(self):
        result = self.regions("misused", options=())
        self.assertEqual(result.table().metric(CALLS).value, {"good": 2})
        self.assertRegex(result.stderr, r"Left open.*: left open\.\n.*never begun \(2 times\)")

    @needs_task_counting
    def test_a_program_that_closes_all_descriptors_keeps_its_files(self):
        table = self.regions("closed").table()
        self.assertEqual(table.metric(CALLS).value, {"before": 1, "after": 1})
        self.assertIsNone(table.event("page-faults").value["after"])

    def test_a_marker_that_interrupts_another_is_dropped_and_counted(self):
        result = self.regions("signalled", options=())
        main, handled = map(int, re.search(r"calls (\d+) (\d+)", result.stderr).groups())
        dropped = re.search(r"(\d+) calls of regions are left out", result.stderr)
        calls = result.table().metric(CALLS).value
        self.assertEqual(calls["main"], main)
        self.assertEqual(calls.get("handler", 0) + int(dropped[1] if dropped else 0), handled)

    def test_names_beyond_the_limit_are_counted(self):
        result = self.regions("names", 5000, options=("--top", 0))
        self.assertEqual(len(result.table()["columns"]), 4096)
        self.assertIn("904 calls of regions are left out", result.stderr)

    def test_long_names_stay_apart(self):
        self.assertEqual(self.regions("names", 3, 300, options=()).table().metric(CALLS)["values"], [1] * 3)

    def test_threads_that_come_and_go_give_their_records_back(self):
        """They need more records than there are, and all in one interval."""
        result = self.regions("serial", 10000, options=("-t", "60s"))
        self.assertEqual(result.table().metric(CALLS)["values"], [10000] * 8)

    def test_a_name_stays_text(self):
        name = "\x1b[31m|=<b>"
        for form in "table", "markdown", "csv", "prometheus":
            result = self.percore("stat", "--by", "region", "--format", form, "--", "regions", "spin", name, 1)
            self.assertNotIn("\x1b", result.expect().stdout + result.stderr)
        self.assertEqual(self.regions("spin", name, 1, options=()).table()["columns"], [name])

    def test_overwritten_memory_does_no_harm(self):
        for seed in range(20):
            options = ("--record", f"run{seed}") if seed % 2 else ()
            result = self.regions("scribble", seed, options=options)
            self.assertIn(result.status, (0, 3), result)
            self.assertIn("overwrote the memory", result.stderr, result)
            parse_json(result.stdout)
            if options:
                self.assertIn(self.percore("report", "--by", "region", f"run{seed}").status, (0, 2))

    def test_openmp(self):
        program = self.build("gcc", self.write("team.c", OPENMP), "-fopenmp", *OUR_FLAGS)
        table = self.stat("--region", "team", "--by", "thread", "--", program).table()
        self.assertEqual(table.metric(CALLS)["values"], [100] * 4)

    def test_a_plug_in_that_is_unloaded(self):
        self.build("gcc", self.write("plugin.c", PLUGIN), "-shared", "-fPIC", *OUR_FLAGS, name="plugin.so")
        program = self.build("gcc", self.write("loader.c", LOADER), "-ldl", "-pthread")
        self.assertEqual(self.stat("--by", "region", "--", program).table().metric(CALLS).value, {"plugin": 6})


@needs_task_counting
class Subcommands(RegionCase):
    def test_what_has_no_region_is_refused(self):
        for words, status, cause in (
            ("--by region -- true", 3, "has used no marker"),
            ("--region slove -- regions spin solve 1", 3, "solve"),
            ("--by region -S 10ms", 2, "command"),
            ("--region a --by irq -- true", 2, "--region"),
            ("--by rank -- true", 2, "report"),
        ):
            with self.subTest(words):
                self.assert_refused(self.stat(*FAULTS, *words.split()), status, cause)

    def test_a_recording_gives_the_same_tables(self):
        live = self.regions("known", options=(*FAULTS, "--record", "run")).table()
        again = self.percore("report", "--format", "json", "--by", "region", "run").table()
        self.assert_keeps(again, live, "columns", "events", "metrics")
        inner = self.percore("report", "--format", "json", "--region", "inner", "run").table()
        self.assertEqual(inner.event("page-faults")["total"], live.event("page-faults").value["inner"])

    def test_record_takes_regions_without_being_asked(self):
        self.percore("record", "-o", "run", "--", "regions", "spin", "a", 10, 7).expect()
        table = self.percore("report", "--format", "json", "--by", "region", "run").table()
        self.assertEqual(table.metric(CALLS).value, {"a": 7})
        self.assertEqual(table.metric(TIME)["scope"], "task")
        self.assertEqual(table.metric("Interrupts [/s]")["scope"], "system")
        self.assertRegex(self.percore("report", "--by", "region", "run").stdout, "Of the whole machine.*Interrupts")

    def test_repeated_runs(self):
        *runs, means = self.regions("spin", "a", 5, 4, options=(*FAULTS, "-r", 3)).tables()
        self.assertEqual([it["type"] for it in runs], ["run"] * 3)
        self.assertEqual(means.metric(CALLS).value, {"a": 4})
        self.assert_near(means.event("page-faults").value["a"], 400, 2)

    def test_limits_and_comparisons_are_of_the_region(self):
        """The whole command has about 100 faults more."""
        options = ("--region", "a", *FAULTS)
        for limit, status in ("page-faults>310", 0), ("page-faults>290", 1), ("Calls<4", 1):
            self.stat(*options, "--fail-if", limit, "--", "regions", "spin", "a", 1, 3).expect(status)
        commands = ("--run", "regions spin a 1 2", "--run", "regions spin a 1 3")
        result = self.percore("compare", "--format", "json", "-r", 3, *options, *commands, "--fail-if", "page-faults>+40%")
        changes = {row["name"]: row["change"] for row in result.table(1)["rows"]}
        self.assert_near(changes["page-faults"], 0.5, 3)
        self.assertEqual(changes[CALLS], 0.5)

    def test_prometheus_labels_the_region(self):
        words = ("--format", "prometheus", *FAULTS, "--", "regions", "spin", "a", 1, 3)
        for options in ("--by", "region"), ("--region", "a", "--by", "command"):
            samples = prometheus.parse(self.percore("stat", *options, *words).expect().stdout)
            self.assertTrue(any('region="a"' in series for series in samples), samples)


class Fixture(HostCase):
    """Two runs of `regions uneven` as rank 2 of 4, on the modelled Haswell."""

    def test_it_gives_what_the_runs_printed(self):
        stored = parse_json(FIXTURE_4.with_suffix(".json").read_text())
        tables = self.percore("report", "--format", "json", "--by", "region", FIXTURE_4).tables()
        self.assertEqual([it["type"] for it in tables], ["run", "run", "summary"])
        for now, then in zip(tables, stored, strict=True):
            self.assert_keeps(now, then, *then.keys() - {"topology"})
        self.assertEqual((tables[2]["rank"], tables[2]["ranks"]), (2, 4))
        self.assertEqual(tables[2].metric(CALLS).value, {"solve": 3, "other work": 3})

    def test_a_reader_that_follows_the_manual_gets_the_same(self):
        singles, _ = coded.read_breakdowns(read_frames(FIXTURE_4.read_bytes()))
        entries = [entry for it in singles if it.kind == coded.REGIONS for entry in it.entries.items()]
        time_ns = sum(counts[0].count for (key, _), counts in entries if key.region == b"solve")
        first = self.percore("report", "--format", "json", "--by", "region", FIXTURE_4).tables()[0]
        self.assert_near(time_ns / 1e9, first.metric(TIME).value["solve"], 1e-6)
