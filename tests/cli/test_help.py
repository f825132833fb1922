"""percore help, and each --help."""

import re

from support.examples import COLUMNS, ExampleCase
from support.host import HostCase, needs_two_cpus
from support.rights import needs_cpu_counting

SUBCOMMANDS = "stat record view report compare list doctor help".split()
# The words before --help.
PAGES = [[], *([name] for name in SUBCOMMANDS), ["--likwid"]]


def sections(text):
    """The lines below each heading."""
    return dict(re.findall(r"^(\w[\w ]*):\n((?:  .*\n)+)", text, re.MULTILINE))


def examples(text):
    return re.findall(r"^  (percore.*)\n      \S", sections(text)["Examples"], re.MULTILINE)


class Help(HostCase):
    def help_of(self, *words):
        return self.percore(*words, "--help").expect().stdout

    def test_help_prints_what_the_option_does(self):
        for words in [*PAGES, ["likwid"]]:
            with self.subTest(words):
                wanted = self.help_of(*(["--likwid"] if words == ["likwid"] else words))
                self.assertEqual(self.percore("help", *words).expect().stdout, wanted)

    def test_the_overview_names_every_subcommand(self):
        names = re.findall(r"^  (\S+)", sections(self.help_of())["Subcommands"], re.MULTILINE)
        self.assertEqual(names, [*SUBCOMMANDS, "--likwid"])

    def test_each_page_starts_with_three_examples_of_its_own_and_fits(self):
        for words in PAGES:
            with self.subTest(words):
                text = self.help_of(*words)
                self.assertEqual(list(sections(text))[:2], ["Examples", "Usage"])
                self.assertEqual([it.split()[1:][: len(words)] for it in examples(text)], [words] * 3)
                self.assertLessEqual(max(map(len, text.splitlines())), COLUMNS)

    def test_options_stand_once_in_short_sections(self):
        for words in PAGES:
            with self.subTest(words):
                text = self.help_of(*words)
                groups = [re.findall(r"^  (-\S+)", it, re.MULTILINE) for it in sections(text).values()]
                self.assertEqual(sum(groups, []), re.findall(r"^  (-\S+)", text, re.MULTILINE))
                self.assertEqual(len(set(sum(groups, []))), len(sum(groups, [])))
                self.assertLessEqual(max(map(len, groups)), 8)

    def test_a_subcommand_shows_only_what_it_takes(self):
        self.assertNotIn("Whose work to count", sections(self.help_of("report")))
        self.assertNotIn("prometheus", self.help_of("compare"))
        self.assertNotIn("socket", self.help_of("record"))
        self.assertRegex(self.help_of("doctor"), r"--format FORMAT +table or json ")

    def test_the_formats_are_those_that_the_option_takes(self):
        taken = self.percore("--complete", "stat", "--format", "").stdout.split()[1:]
        listed = re.search(r"--format FORMAT([^(]*)", self.help_of("stat"))[1]
        self.assertLessEqual(set(taken), set(re.findall(r"\w+", listed)))

    def test_a_wrong_name_gets_the_nearest(self):
        self.assert_refused(self.percore("help", "repot"), 2, "'repot'", "'report'")
        self.assert_refused(self.percore("help", "top"), 2, "--by function")


@needs_two_cpus
@needs_cpu_counting
class Examples(ExampleCase):
    def test_each_example_runs(self):
        texts = [self.percore(*words, "--help").stdout for words in PAGES]
        for command in sorted({command for text in texts for command in examples(text)}):
            with self.subTest(command):
                self.check_runs(command)
