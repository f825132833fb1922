"""HTML reports, as a reader sees them in Chromium."""

import itertools
import re
from typing import NamedTuple

from .chromium import Browser, Tab
from .host import HostCase

PREFIXES = {"k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15, "E": 1e18}
ABSENT = "\N{EN DASH}"
STATS = ("Total", "Min", "Max", "Avg")
# Each text that is drawn, with its tooltip.
CELLS = "Array.from(it.rows, (row) => Array.from(row.cells, (cell) => [cell.textContent, cell.title]))"
# The canvas is read through a copy, since Chromium warns of one that is read twice.
PIXELS = """{
    const canvas = document.querySelector("canvas");
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    const counts = new Map();
    copy.drawImage(canvas, 0, 0);
    for (const pixel of new Uint32Array(copy.getImageData(0, 0, canvas.width, canvas.height).data.buffer))
        counts.set(pixel, (counts.get(pixel) ?? 0) + 1);
    [...counts].sort((a, b) => b[1] - a[1]).map(([pixel, count]) => [pixel >> 8 & 255, count]);
}"""


class Pixels(NamedTuple):
    green: int
    count: int


def pixel_counts(tab):
    """Each colour of the first heat map, the commonest first."""
    return [Pixels(*it) for it in tab.evaluate(PIXELS)]


def read_number(text):
    """Returns the value of a text such as "~471.2 M", and the size of its last digit."""
    match = re.fullmatch(r"~?([-+]?\d+(?:\.(\d+))?)(?:e([-+]\d+))?(?:\xa0([kMGTPE]))?", text)
    assert match, f"{text!r} is no number"
    digits, decimals, exponent, prefix = match.groups("")
    factor = 10 ** int(exponent or 0) * PREFIXES.get(prefix, 1)
    return float(digits) * factor, 10 ** -len(decimals) * factor


def sheet(tab, label):
    """A table of the page as {line: {title: (text, tooltip)}}, in the order in which it is shown."""
    (found,) = [it for it in tab.each("table", f"[it.ariaLabel, {CELLS}]") if it[0] == label]
    heading, *lines = found[1]
    titles = [text.partition("\xa0")[0] for text, _ in heading]
    return {line[0][0]: dict(zip(titles, map(tuple, line), strict=True)) for line in lines}


def facts(tab):
    return dict(zip(tab.each(".facts dt"), tab.each(".facts dd"), strict=True))


def readout(tab, index=0):
    """What a heat map says of the cell under its cursor: the line's name, the time, and the values."""
    parts = tab.each(".readout", "Array.from(it.children, (span) => span.textContent)")[index]
    return (*parts[0].rsplit(", ", 1), *parts[1:])


def title_of(row):
    return f"{row['name']} [{row['unit']}]" if "unit" in row else row["name"]


class PageCase(HostCase):
    """Every page that a test opens must leave the console empty, and make no request."""

    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)
        cls.page_numbers = itertools.count()

    def open(self, name, **options):
        tab = Tab(self.browser, self.directory / name, **options)
        self.addCleanup(tab.close)
        self.addCleanup(lambda: self.assertEqual((tab.complaints(), tab.requests()), ([], [])))
        return tab

    def page(self, subcommand, *arguments, **options):
        """Runs percore with -o, and opens the result."""
        name = f"page{next(self.page_numbers)}.html"
        self.percore(subcommand, "-o", name, *arguments).expect()
        return self.open(name, **options)

    def json(self, subcommand, *arguments):
        return self.percore(subcommand, "--format", "json", *arguments).tables()

    def assert_shows(self, text, value, slack=1e-12):
        """The text is the value, rounded in its last digit. `slack` is a share of the value."""
        shown, step = read_number(text)
        self.assertAlmostEqual(shown, value, delta=step / 2 + abs(value) * slack, msg=text)

    def assert_cell(self, cell, value, absent, coverage):
        text, tooltip = cell
        if value is None:
            self.assertEqual(text, ABSENT)
            self.assertIn(absent or "", tooltip)
            return
        self.assert_shows(text, value)
        self.assertEqual(float(tooltip.split(",")[0]), value)
        if coverage is not None:
            self.assertEqual([text[0] == "~", "estimate" in tooltip], [coverage < 1] * 2, cell)

    def assert_table(self, tab, table, kind="metrics"):
        """The page has each number of a table of JSON, with its marks."""
        lines = sheet(tab, f"{kind.capitalize()} of {table['group']} by {table['by']}")
        lines = {re.sub(r"^CPU (\d+).*", r"\1", name): line for name, line in lines.items()}
        rows = [row for row in table[kind] if any(it is not None for it in row["values"])]
        self.assertTrue(rows)
        for row in rows:
            cells = zip(table["columns"], row["values"], row["absent"], row["coverage"])
            for column, *cell in cells:
                if column in lines or cell[1] != "shared":
                    self.assert_cell(lines[column][title_of(row)], *cell)
            for stat in STATS if len(table["columns"]) > 1 else STATS[:1]:
                coverage = row.get("total_coverage") if stat == "Total" else None
                self.assert_cell(lines[stat][title_of(row)], row[stat.lower()], None, coverage)
