"""What users of perf, turbostat and mpstat type either works, or gets its replacement."""

import os
import re
import shlex

from support.host import CPUS, TOP, HostCase
from support.rights import needs_cpu_counting

RECORDING = TOP / "doc/modelled-tasks.percore"
# What is typed, and what the error must offer.
REPLACED = {
    "top": "percore --by function",
    "diff a b": "percore compare",
    "script": "percore report --timeline",
    "list cache": "percore list events cache",
    "stat -x';' true": "--format csv",
    "stat -j true": "--format json",
    "stat -ddd true": "-g L1 -g L3 -g TLB",
    "stat -aAd true": "-g L1 -g L3 -g TLB",
    "stat -a -G docker true": "--cgroup PATH",
    "stat -D 100 true": "percore report --from TIME",
    "stat --per-core true": "--by core",
    "stat --per-socket true": "--by socket",
    "stat --per-node true": "--by node",
    "stat --per-thread -p 1": "--by thread",
    "stat --for-each-cgroup a,b true": "--by cgroup",
    "stat --topdown true": "-g TMA",
    "stat --td-level=2 true": "--level N",
    "stat -l3 true": "--level N",
    "stat --repeat 5 true": "-r N",
    "stat --pid=1": "-p PID",
    "stat --tid 1": "-p PID --by thread",
    "stat --cpu 0": "-c CPUS",
    "stat --metrics CPI true": "-M LIST",
    "stat --timeout 100 true": "-S TIME",
    "stat --all-user true": "--user",
    "stat --all-kernel true": "--kernel",
    "stat --output x true": "-o FILE",
    "stat -v true": "percore doctor",
    "record -g -p 1": "--by function",
    "record -g -- true": "--by function",
    "record --call-graph dwarf true": "--by function",
    "record -I 100 true": "-t TIME",
    "report -i perf.data": "without an option",
    "report -s comm": "--sort NAME",
    "report --time 1,2": "--from TIME --to TIME",
    "--interval 1": "-t TIME",
    "-i 1": "-t TIME",
    "-S -i 1": "--by all",
    "--Summary": "--by all",
    "--show Busy%": "-g NAME",
    "-P ALL": "-c CPUS",
    "-I ALL": "--by irq",
}


class Replaced(HostCase):
    def test_the_error_has_the_replacement_and_no_guess(self):
        for typed, replacement in REPLACED.items():
            with self.subTest(typed):
                result = self.percore(*shlex.split(typed))
                self.assert_refused(result, 2, replacement)
                self.assertNotIn("nearest", result.stderr)

    def test_each_offered_option_belongs_to_that_subcommand(self):
        for typed, replacement in REPLACED.items():
            words = replacement.split()[1:] if replacement.startswith("percore") else typed.split()
            text = self.percore(*(word for word in words[:1] if word.isalpha()), "--help").stdout
            for option in re.findall(r"(?<!\S)-\S+", replacement):
                with self.subTest(typed):
                    self.assertRegex(text, rf"(?m)^  {option} ")

    def test_a_faulty_number_is_not_taken_for_a_habit(self):
        self.assertNotIn("turbostat", self.percore("stat", "-S", "5x").expect(2).stderr)
        self.assertNotIn("mpstat", self.percore("stat", "-I", "0").expect(2).stderr)

    def test_a_threads_id_after_t_is_pointed_out(self):
        ids = (self.start("sleep", "60").pid for _ in range(200))
        thread = next(it for it in ids if it > 120 and it % 60)
        self.assertIn("-p PID --by thread", self.stat("-t", thread, "--", "true").expect().stderr)
        self.assertNotIn("-p PID", self.stat("-t", os.getpid() * 60, "--", "true").expect().stderr)


class Mistyped(HostCase):
    def test_a_near_name_is_offered(self):
        for typed, meant in {
            "--timelime": "--timeline",
            "--time": "--timeline",
            "--tpo": "--top",
            "--formt=csv": "--format",
            "-by": "--by",
        }.items():
            with self.subTest(typed):
                self.assert_refused(self.percore("stat", typed), 2, f"the nearest is '{meant}'")

    def test_without_one_the_help_is(self):
        for words in ["stat", "-Z"], ["stat", "-aZ"], ["stat", "--frobnicate"], ["doctor", "--timelime"]:
            with self.subTest(words):
                self.assert_refused(self.percore(*words), 2, f"see 'percore {words[0]} --help'")
        self.assertIn("'-Z'", self.percore("stat", "-aZ").stderr)
        self.assert_refused(self.percore("sleep", "1"), 2, "after --; see 'percore help'")


class Accepted(HostCase):
    @needs_cpu_counting
    def test_a_cluster_gives_each_cpu_at_each_interval(self):
        for options in "-aA -I 50", "-aAI50", "--all-cpus --no-aggr --interval-print=50":
            with self.subTest(options):
                tables = self.stat(*options.split(), "-e", "cs", "-S", "1s").tables()
                self.assertEqual({(it["type"], it["scope"]) for it in tables}, {("interval", "system")})
                self.assertLessEqual(set(map(str, CPUS)), set(tables[0]["columns"]))
                # A busy machine may miss samples, but never adds any.
                self.assertIn(len(tables), range(3, 22))

    @needs_cpu_counting
    def test_a_keeps_repeated_runs_on_the_whole_machine(self):
        self.assertEqual(self.stat("-a", "-r", "2", "-e", "cs", "true").tables()[-1]["scope"], "system")

    def test_a_is_a_scope(self):
        self.assert_refused(self.percore("stat", "-a", "--task", "true"), 2, "only one of")

    def test_no_aggr_is_by_cpu(self):
        wanted = self.percore("report", RECORDING, "--by", "cpu").expect().stdout
        self.assertEqual(self.percore("report", RECORDING, "--by", "all", "-A").stdout, wanted)

    def test_a_comma_is_csv(self):
        wanted = self.percore("report", RECORDING, "--format", "csv").expect().stdout
        for options in "-x,", "-x ,", "--field-separator=,":
            self.assertEqual(self.percore("report", RECORDING, *options.split()).stdout, wanted)
