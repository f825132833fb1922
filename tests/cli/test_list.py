"""percore list, as people read it."""

import re

from support.examples import COLUMNS, ExampleCase
from support.host import TOP, HostCase
from support.processors import BY_TITLE
from support.sysroot import grid


class Events(HostCase):
    def search(self, title, *words):
        tree = BY_TITLE[title].build(self)
        return self.percore("list", "events", *words, "--sysroot", tree).expect()

    def test_encoding_and_origin(self):
        self.assertIn(
            "DTLB_STORE_MISSES_WALK_DURATION  [built-in]\n"
            "    Cycles spent in page walks for stores\n"
            "    cpu/config=0x1049/ (DTLB_STORE_MISSES.WALK_DURATION)\n",
            self.search("Haswell", "walk_duration").stdout,
        )

    def test_intels_fixed_counters_need_no_vendor_list(self):
        text = self.search("Sandy Bridge server", "fixed counter").stdout
        self.assertRegex(text, r"INST_RETIRED\.ANY  .*\n.*\n +cpu/config=0xc0/")
        self.assertRegex(text, r"CPU_CLK_UNHALTED\.THREAD  .*\n.*\n +cpu/config=0x3c/")
        self.assertRegex(text, r"CPU_CLK_UNHALTED\.REF_TSC  .*\n.*\n +cpu/config=0x300/")
        self.assertEqual(self.search("Zen 4", "INST_RETIRED.ANY").stdout, "")

    def test_every_word_must_be_in_the_name_or_the_description(self):
        lines = self.search("Zen 4", "mem_read", "DRAM", "BYTES").stdout.splitlines()
        self.assertEqual(lines[0], "MEM_READ_BYTES  [built-in]")
        self.assertEqual(
            lines[2], "    +64 x amd_umc/config=0x10a/ (umc_cas_cmd.rd), summed over 2 boxes"
        )

    def test_core_types_are_marked_where_they_differ(self):
        text = self.search("Meteor Lake, P-cores").stdout
        self.assertIn("\nTMA_SLOTS  [built-in]  [P cores]\n", text)
        self.assertIn("\nTMA_SLOTS  [built-in]  [E cores]\n", text)
        self.assertEqual(text.count("\nMEM_BYTES  [built-in]"), 1)
        self.assertIn("\nuncore_imc_free_running/data_read/  [sysfs]\n", text)

    def test_a_missing_event_gives_its_reason(self):
        self.assertIn("Not here: Haswell does not count", self.search("Haswell", "FLOPS_DP").stdout)

    def test_the_sources_own_quantities(self):
        self.assertIn("proc.steal  [", self.search("Haswell", "steal").stdout)
        self.assertIn("best.clock  [formula]", self.search("Haswell", "best.").stdout)

    def test_no_match(self):
        result = self.search("Haswell", "no-such-words")
        self.assertEqual(result.stdout, "")
        self.assertIn("no event mentions 'no-such-words'", result.stderr)


class Groups(HostCase):
    def listed(self, *words):
        return self.percore("list", "groups", *words, "--sysroot", self.sysroot(grid()))

    def test_without_a_pmu(self):
        text = self.listed().expect().stdout
        self.assertRegex(text, r"\nOVERVIEW +partly ")
        self.assertRegex(text, r"\nBRANCH +no +Branches.*\n +\(.*no PMU")

    def test_help_and_formulas(self):
        text = self.listed("branch").expect().stdout
        self.assertIn("PMC0 = BRANCHES_RETIRED\n", text)
        self.assertRegex(text, r"Branch rate = PMC0 ?/ ?FIXC0\n")
        self.assertIn("\nOnly retired branches count.\n", text)

    def test_the_users_groups(self):
        self.write(
            ".config/percore/groups/MINE.txt", "SHORT a \x1b[2J\nMETRICS\nSteal proc.steal\n"
        )
        self.write(".config/percore/groups/BAD.txt", "SHORT b\nMETRICS\nOdd cycels\n")
        text = self.listed().expect().stdout
        self.assertRegex(text, r"\nMINE +yes +a \?\[2J\n")
        self.assertRegex(text, r"\nBAD +no +.*BAD.txt:3: .*'cycles'")

    def test_a_group_is_offered_only_if_stat_measures_it(self):
        for name, text in {
            "CONSTANT": "METRICS\nRuntime time\nIPC instructions/cycles\n",
            "NOMETRICS": "EVENTSET\nPMC0 cycles\n",
            "HALF": "METRICS\nSteal proc.steal\nIPC instructions/cycles\n",
        }.items():
            self.write(f".config/percore/groups/{name}.txt", f"SHORT Mine\n{text}")
        for machine, unprivileged in ([], False), ([], True), (["--sysroot", self.sysroot(grid())], False):
            text = self.percore("list", "groups", *machine, unprivileged=unprivileged).expect().stdout
            verdicts = dict(re.findall(r"^([A-Z0-9_]+) +(\w+) ", text, re.MULTILINE))
            self.assertLess({"CONSTANT", "NOMETRICS", "HALF", "OVERVIEW"}, set(verdicts))
            # Whether an idle machine changes its P-state within the run is a matter of chance.
            for name in set(verdicts) - {"PSTATE"}:
                with self.subTest(name, machine=machine, unprivileged=unprivileged):
                    result = self.stat("-g", name, "-S", "10ms", *machine, unprivileged=unprivileged)
                    result.expect(0 if verdicts[name] in ("yes", "partly") else 3)

    def test_bad_input(self):
        self.assert_refused(self.listed("BRANCHE"), 2, "'BRANCH'")
        self.assert_refused(self.listed("--format", "csv"), 2, "csv")
        self.assert_refused(self.percore("list", "grops"), 2, "'groups'")
        self.assert_refused(self.percore("list"), 2, "groups, events")


class GroupsOnATerminal(ExampleCase):
    def test_the_reasons_wrap_and_lose_no_word(self):
        command = f"percore list groups --sysroot {self.sysroot(grid())}"
        shown = self.on_terminal(command, self.directory).expect().stdout
        self.assertLessEqual(max(map(len, shown.splitlines())), COLUMNS)
        self.assertEqual(shown.split(), self.shell(command).stdout.split())


class Themes(HostCase):
    def test_built_in_then_the_users(self):
        self.write(".config/percore/themes/mine.ini", "")
        names = self.percore("list", "themes").expect().stdout.split()
        self.assertEqual(set(names[:-1]), {path.stem for path in (TOP / "themes").iterdir()})
        self.assertEqual(names[-1], "mine")
