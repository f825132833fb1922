"""The manual keeps up with the program. With REWRITE=1, its examples get what was printed."""

import re
import shutil
import textwrap

from support.examples import ExampleCase
from support.host import TOP, HostCase, needs_two_cpus
from support.manual import anchors, commands_of, examples, needs_pmu, pages
from support.markers import OUR_FLAGS
from support.rights import needs_cpu_counting
from support.scenes import SCENES

FIRST_PAGES = "README.md", "recipes.md"
# tests/portability runs `make run` on a bare system, and `make test` is what runs this file.
INSTALLING = ["sudo apt-get install -y make && make run", "sudo apt-get install -y make && make test"]


class Manual(HostCase):
    def test_the_man_page_has_every_subcommand_and_option(self):
        page = (TOP / "doc/percore.1").read_text().replace("\\-", "-")
        words = set(re.findall(r"-{0,2}[a-zA-Z][a-z-]*", re.sub(r"\\f.", " ", page)))
        subcommands = re.findall(r"^  ([a-z]+)  ", self.percore("--help").stdout, re.MULTILINE)
        self.assertIn("stat", subcommands)
        for subcommand in subcommands:
            text = self.percore(subcommand, "--help").expect().stdout
            options = re.findall(r"(?:^  |(?<=^  -., ))(--?[a-zA-Z][a-z-]*)", text, re.MULTILINE)
            with self.subTest(subcommand):
                self.assertEqual({subcommand, *options} - words, set())

    def test_the_readme_names_every_page_and_no_link_is_dead(self):
        readme = (TOP / "README.md").read_text()
        for page in sorted(TOP.glob("doc/*.md")):
            self.assertIn(f"(doc/{page.name})", readme)
        for page in pages():
            for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name} links to {target}")

    def test_every_link_to_a_section_finds_its_heading(self):
        for page in pages():
            for target, anchor in re.findall(r"\]\(([^)#:]*)#([^)]+)\)", page.read_text()):
                with self.subTest(page=page.name, link=f"{target}#{anchor}"):
                    self.assertIn(anchor, anchors(page.parent / target if target else page))


class Examples(ExampleCase):
    def test_those_that_read_a_file_show_exactly_what_a_terminal_does(self):
        chosen = [it for it in examples() if it.reads_a_file()]
        self.assertGreater(len(chosen), 10)
        for example in chosen:
            with self.subTest(example.command):
                example.assert_exact(self, self.on_terminal(example.command, self.new_folder()).stdout)

    def test_every_other_example_that_measures_has_a_scene(self):
        """The guests' test_manual.py run the scenes that need a PMU, or a machine to themselves."""
        self.assertEqual({it.place for it in examples() if it.measures()}, set(SCENES))
        self.assertEqual([it for it in examples() if it.page.name in FIRST_PAGES and not it.measures() and not it.reads_a_file()], [])

    def check_scene(self, place, folder=None):
        """The load of this machine may add findings."""
        (example,) = (it for it in examples() if it.place == place and it.measures())
        result = self.on_terminal(example.command, folder or self.new_folder()).expect(SCENES[place].status)
        example.assert_alike(self, result.stdout, SCENES[place].claims, ignored=["findings"])

    def test_each_scene_of_this_machine_has_its_test(self):
        names = {f"test_{re.sub('[.].*', '', place).replace('-', '_')}" for place, it in SCENES.items() if not it.machine}
        self.assertLessEqual(names, set(dir(self)))

    @needs_cpu_counting
    def test_comparing(self):
        self.check_scene("comparing.md")

    def test_events(self):
        self.check_scene("events.md")

    @needs_cpu_counting
    def test_groups(self):
        folder = self.new_folder()
        text = re.search(r"^    SHORT Page faults.*?(?=^\S)", (TOP / "doc/groups.md").read_text(), re.M | re.S)[0]
        self.write(folder / "faults.txt", textwrap.dedent(text))
        self.check_scene("groups.md#writing-a-group-file", folder)

    @needs_cpu_counting
    def test_markers(self):
        folder = self.new_folder()
        source = self.write("solve.c", re.search(r"```c\n(.*?)```", (TOP / "doc/markers.md").read_text(), re.S)[1])
        self.build("gcc", source, "-O2", *OUR_FLAGS, name=folder / "solve")
        self.check_scene("markers.md", folder)

    @needs_cpu_counting
    def test_measuring(self):
        self.check_scene("measuring.md")

    @needs_cpu_counting
    def test_several_files(self):
        if not shutil.which("mpirun.mpich"):
            self.skipTest("needs MPICH")
        self.write(self.bin / "mpirun", '#!/bin/sh\nexec mpirun.mpich "$@"\n').chmod(0o755)
        folder = self.new_folder()
        self.write(folder / "app", "#!/bin/sh\nexec regions spin solve $((50 + 250 * (PMI_RANK == 2)))\n").chmod(0o755)
        self.check_scene("several-files.md", folder)


@needs_two_cpus
@needs_cpu_counting
class Commands(ExampleCase):
    def test_those_of_the_readme_and_the_recipes_run(self):
        """tests/silicon/test_manual.py runs those that need a PMU."""
        commands = [command for name in FIRST_PAGES for command in commands_of(name)]
        self.assertEqual([it for it in commands if not it.startswith("percore")], INSTALLING)
        self.assertGreater(len(commands), 15)
        for command in dict.fromkeys(commands):
            if command not in INSTALLING and not needs_pmu(command):
                with self.subTest(command):
                    self.check_runs(command)
