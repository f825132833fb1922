"""The manual keeps up with the program."""

import re

from support.host import TOP, HostCase


class Manual(HostCase):
    def test_the_man_page_has_every_subcommand_and_option(self):
        page = (TOP / "doc/percore.1").read_text().replace("\\-", "-")
        words = set(re.findall(r"-{0,2}[a-zA-Z][a-z-]*", re.sub(r"\\f.", " ", page)))
        subcommands = re.findall(r"^  percore ([a-z]+)", self.percore("--help").stdout, re.MULTILINE)
        self.assertIn("stat", subcommands)
        for subcommand in subcommands:
            text = self.percore(subcommand, "--help").expect().stdout
            options = re.findall(r"(?:^  |^  -., )(--?[a-zA-Z][a-z-]*)", text, re.MULTILINE)
            with self.subTest(subcommand):
                self.assertEqual({subcommand, *options} - words, set())

    def test_the_readme_names_every_page_and_no_link_is_dead(self):
        readme = (TOP / "README.md").read_text()
        for page in sorted(TOP.glob("doc/*.md")):
            self.assertIn(f"(doc/{page.name})", readme)
        for page in [TOP / "README.md", *TOP.glob("doc/*.md")]:
            for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name} links to {target}")
