"""The manual keeps up with the program."""

import re

from support.host import TOP, HostCase

# An indented command that reads a file of the repository, and the output below it.
EXAMPLE = re.compile(r"^    \$ (percore report [^|\n]*)\n((?:\n*    .*\n)*)", re.MULTILINE)
CUT = "[...]"


def pages():
    return [TOP / "README.md", *sorted(TOP.glob("doc/*.md"))]


def anchors(page):
    """The anchors that a Markdown renderer gives to the page's headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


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

    def test_the_examples_of_report_show_what_it_prints(self):
        for folder in "doc", "tests":
            (self.directory / folder).symlink_to(TOP / folder)
        examples = [example for page in pages() for example in EXAMPLE.findall(page.read_text())]
        self.assertGreater(len(examples), 5)
        for command, shown in examples:
            lines = [line[4:] for line in shown.splitlines()]
            pattern = "".join(r"(?:.*\n)+" if it == CUT else re.escape(it) + "\n" for it in lines)
            with self.subTest(command):
                self.assertRegex(self.shell(f"exec 2>&1; {command}").stdout, rf"\A{pattern}\n*\Z")
