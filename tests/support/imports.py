"""Reading other tools' output. The files in tests/data are made up, with values that are easy to check."""

from .host import TOP, HostCase

DATA = TOP / "tests/data"
HEADER = " Performance counter stats for './app':\n\n"
FOOTER = "\n       2.000000000 seconds time elapsed\n"


def totals(table, kind="events"):
    return {row["name"]: row["total"] for row in table[kind]}


class ImportCase(HostCase):
    def report(self, path, *options):
        return self.percore("report", "--format", "json", *options, DATA / path)

    def read(self, text, *options):
        return self.report(self.write("input", text), *options)

    def assert_close(self, found, expected):
        """Two dictionaries, whose numbers may differ by rounding."""
        self.assertEqual(list(found), list(expected))
        for key, value in expected.items():
            self.assertAlmostEqual(found[key], value, places=4, msg=key)
