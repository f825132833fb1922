"""Bad input gets one line that names it and status 2, before the command starts."""

import os

from support.host import CPUS, HostCase
from support.sysroot import grid

GROUP = "SHORT Bad\n\nEVENTSET\nPMC0 {event}\n\nMETRICS\nRate [/s] {formula}\n\nLONG\nText.\n"
PID = str(os.getpid())
CPU = str(CPUS[0])


class BadInput(HostCase):
    def check(self, arguments, *words):
        with self.subTest(" ".join(map(str, arguments))[:80]):
            result = self.percore("stat", *arguments, "--", "touch", "ran")
            self.assert_refused(result, 2, *words)
            self.assertNotIn("\x1b", result.stderr)
            self.assertFalse((self.directory / "ran").exists())

    def test_options(self):
        self.check(["--timelime"], "--timelime", "--timeline")
        self.check(["-Z"], "-Z")
        self.check(["--by", "sockt"], "sockt", "socket")
        self.check(["--format", "jsn"], "jsn", "json")
        self.check(["--by", "a\n\x1b[2J"])
        self.check(["--sysroot", "no-such-tree"], "no-such-tree")
        self.check(["--events-dir", "no-such-lists"], "no-such-lists")
        self.check(["-e", "best.clock"], "--metric")
        self.assert_refused(self.percore("stat", "-g"), 2, "-g")

    def test_a_misspelt_subcommand(self):
        self.assert_refused(self.percore("stta"), 2, "stta", "stat")

    def test_times(self):
        for text in ("0", "-1", "fast", "10parsecs", "1,5", "nan", "inf", "1e99", ""):
            self.check(["-t", text], text)
            self.check(["-S", text], text)

    def test_cpu_lists(self):
        for text in ("99999", "3-1", "0-", "x", "0,,1", "-1", "1.5", "4294967296", ""):
            for option in ("-c", "-C", "--sampler-cpu"):
                self.check([option, text], text)
        self.check(["-c", "0-4000000000"])
        self.check(["-c", f"{CPU},{CPU}"], CPU)

    def test_options_that_contradict(self):
        self.check(["--system", "--task"], "--system", "--task")
        self.assert_refused(self.percore("stat", "-C", CPU, "-p", PID), 2, "-C", "-p")
        self.assert_refused(self.percore("stat", "-C", CPU, "--cgroup", "/"), 2, "-C", "--cgroup")
        self.assert_refused(self.percore("stat", "--task"), 2, "--task")

    def test_targets(self):
        for text in ("0", "-5", "12x", "99999999"):
            self.assert_refused(self.percore("stat", "-p", text), 2, text)
        self.assert_refused(self.percore("stat", "--cgroup", "no/such"), 2, "no/such")

    def test_events(self):
        self.check(["-e", "instrutions"], "instrutions", "instructions")
        self.check(["-e", "page-faults,context-swiches"], "context-swiches", "context-switches")
        self.check(["-e", "software/nonsense=1/"], "nonsense")
        self.check(["-e", "software/config=2"], "software/config=2")
        self.check(["-e", "rXYZ"], "rXYZ")
        self.check(["-e", ""])

    def test_modifiers_of_perf(self):
        for name, modifier in ("r1a8", ":z"), ("cycles", ":ppp"), ("page-faults", ":uH"):
            self.check(["-e", name + modifier], f"'{modifier}' is no modifier")

    def test_two_groups_of_one_name(self):
        text = GROUP.format(event="faults", formula="PMC0/time")
        first, second = self.write("a/mine.txt", text), self.write("b/mine.txt", text)
        self.check(["-g", first, "-g", second], "two groups", "b/mine.txt")

    def test_tracepoints(self):
        tree = self.sysroot(grid())
        self.check(["--sysroot", tree, "-e", "sched:sched_switch"], "mount -t tracefs")
        tree.write("sys/kernel/tracing/events/sched/sched_switch/id", 316)
        self.check(["--sysroot", tree, "-e", "sched:sched_swich"], "'sched:sched_switch'")

    def test_formulas(self):
        self.check(["--metric", "cycles"], "cycles")
        self.check(["--metric", "x="])
        self.check(["--metric", "Mine=(faults"], "Mine", ")")
        self.check(["--metric", "Mine=faults+"], "Mine")
        self.check(["--metric", "Mine={page-faults"], "Mine", "}")
        self.check(["--metric", "x=sqr(faults)"], "sqr", "sqrt")
        self.check(["--metric", "x=faults/instrutions"], "instrutions", "instructions")
        self.check(["--metric", "x=" + "(" * 20000 + "1" + ")" * 20000])

    def test_group_names(self):
        self.check(["-g", "OVERVEIW"], "OVERVEIW", "OVERVIEW")
        self.check(["-g", "./absent.txt"], "absent.txt")
        self.check(["-g", "./bin"], "bin")
        self.check(["-g", "./bin/work"], "work")
        self.check(["-g", "/dev/zero"], "/dev/zero")
        self.check(["-g", self.write("empty.txt", "")], "empty.txt")

    def test_group_files_name_the_line(self):
        for event, formula, *words in (
            ("page-fautls", "PMC0/time", "bad.txt:4", "page-fautls", "page-faults"),
            ("page-faults", "PMC1/time", "bad.txt:7", "PMC1", "PMC0"),
            ("page-faults", "(PMC0/time", "bad.txt:7"),
            ("", "PMC0/time", "bad.txt:4"),
        ):
            path = self.write("bad.txt", GROUP.format(event=event, formula=formula))
            self.check(["-g", path], *words)

    def test_output_files(self):
        self.check(["-o", "no/such/out.json"], "no/such/out.json")
        self.check(["-o", "out-%q.json"], "%q")

    def test_a_refusal_leaves_the_output_file_alone(self):
        path = self.write("out.json", "earlier results\n")
        self.check(["-o", path, "-e", "instrutions"])
        self.check(["-o", path, "-c", "99999"])
        self.stat("-o", path, "--", "no-such-program").expect(127)
        self.assertEqual(path.read_text(), "earlier results\n")


class Hints(HostCase):
    def test_a_hyphen_in_a_formula_asks_for_braces(self):
        self.assert_refused(self.stat("--metric", "x=page-faults/time"), 2, "'page'", "braces")
        self.assertNotIn("braces", self.stat("--metric", "x=time-fualts").stderr)

    def test_likwid_comes_first(self):
        self.assert_refused(self.stat("--likwid"), 2, "first argument")
