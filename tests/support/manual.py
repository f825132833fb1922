"""The pages of the manual, and the commands and examples in them.

An example is an indented `$ command` with its output. With REWRITE=1 in the environment, a test that
checks an example first writes the real output into the page, unless the example cuts lines.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from .host import TOP

CUT = "[...]"
EXAMPLE = re.compile(r"^    \$ (.*)\n((?:\n*    (?!\$ ).*\n)*)", re.MULTILINE)


def pages():
    return [TOP / "README.md", *sorted(TOP.glob("doc/*.md"))]


def _anchor(heading):
    return re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")


def anchors(page):
    """The anchors that a Markdown renderer gives to the page's headings."""
    return set(map(_anchor, re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)))


def commands_of(name):
    """The indented lines of a page that belong to no example, without their comments."""
    (page,) = (it for it in pages() if it.name == name)
    lines = re.findall(r"^    (\S.*)", EXAMPLE.sub("", page.read_text()), re.MULTILINE)
    return [re.sub(r" +# .*", "", line) for line in lines]


def needs_pmu(command):
    return bool(re.search(r"--level|-g (?!SCHED|OVERVIEW|CLOCK)|instructions", command))


def shape(text):
    """What stays when the numbers change: the titles, the units, and how findings start."""
    return {
        "titles": re.findall(r"^(\w.*?) \([^)]*\d s\b.*\):", text, re.MULTILINE),
        "units": set(re.findall(r"\[[^] ]+\]", text)),
        "findings": re.findall(r"^Finding: ((?:\S+\s+){4})", re.sub(r"[\d.]+", "N", text), re.MULTILINE),
    }


@dataclass
class Example:
    page: Path
    place: str  # the page's name, and the anchor of the section if there is one
    command: str
    shown: str

    def reads_a_file(self):
        return bool(re.match(r"(TZ=\S+ )?percore report ", self.command))

    def measures(self):
        return bool(re.search(r"percore (stat|compare) ", self.command))

    def assert_exact(self, case, printed):
        self._rewrite(printed)
        parts = (r"(?:.*\n)+" if it == CUT else re.escape(it) + "\n" for it in self.shown.splitlines())
        case.assertRegex(printed, rf"\A{''.join(parts)}\n*\Z")

    def assert_alike(self, case, printed, claims, ignored=()):
        """Each claim is a pattern for what the page says that the output shows. `ignored` are parts of the shape."""
        self._rewrite(printed)
        blank = dict.fromkeys(ignored)
        case.assertEqual(shape(printed) | blank, shape(self.shown) | blank, printed)
        for text in printed, self.shown:
            for claim in claims:
                case.assertRegex(re.sub(r"\n  (?=\S)", " ", text), f"(?m){claim}")

    def _rewrite(self, printed):
        if os.environ.get("REWRITE") and CUT not in self.shown:
            self.shown = printed.rstrip("\n") + "\n"
            block = re.sub(r"(?m)^(?=.)", "    ", f"$ {self.command}\n{self.shown}")
            text = EXAMPLE.sub(lambda it: block if it[1] == self.command else it[0], self.page.read_text())
            self.page.write_text(text)


def examples():
    found = []
    for page in pages():
        text = page.read_text()
        for match in EXAMPLE.finditer(text):
            headings = re.findall(r"^##+ (.*)", text[: match.start()], re.MULTILINE)
            place = "#".join([page.name, *map(_anchor, headings[-1:])])
            found.append(Example(page, place, match[1], re.sub(r"(?m)^    ", "", match[2])))
    return found
