"""What a run of percore printed, and readers for its formats."""

import csv
import io
import json
import re
import unittest
from dataclasses import dataclass, field


def _refuse_constant(word):
    raise AssertionError(f"{word} is not JSON")


class Row(dict):
    """One event or metric of the JSON, with its lists also keyed by column name."""

    def __init__(self, fields, columns):
        super().__init__(fields)
        for key in ("values", "absent", "coverage"):
            assert len(self[key]) == len(columns), f"{key} does not match the columns: {fields}"
        self.value = dict(zip(columns, self["values"]))
        self.absent = dict(zip(columns, self["absent"]))
        self.coverage = dict(zip(columns, self["coverage"]))
        for column in columns:
            has_value, has_reason = self.value[column] is not None, bool(self.absent[column])
            assert has_value != has_reason, f"column {column} needs a value or a reason: {fields}"

    def cell(self, column):
        """`column` may also be total, min, max or avg."""
        return {**self, **self.value}[column]


class Table(dict):
    """One line of the JSON."""

    def event(self, name):
        return self._row("events", name)

    def metric(self, name):
        return self._row("metrics", name)

    def key(self, column):
        """The key object of a column of a breakdown."""
        return self["keys"][self["columns"].index(column)]

    def columns_of(self, **fields):
        """The columns whose keys have these fields, such as pid=812 or command="cc1"."""
        pairs = zip(self["columns"], self["keys"], strict=True)
        return [column for column, key in pairs if fields.items() <= key.items()]

    def column_of(self, **fields):
        columns = self.columns_of(**fields)
        assert len(columns) == 1, f"not one key with {fields} among {self['keys']}"
        return columns[0]

    def who(self, kind):
        """The key objects that the findings of a kind name."""
        findings = [finding for finding in self["findings"] if finding["kind"] == kind]
        return [key for finding in findings for key in finding["who"]]

    def _row(self, kind, name):
        rows = [row for row in self[kind] if row["name"] == name]
        assert len(rows) == 1, f"not one {name!r} among {[row['name'] for row in self[kind]]}"
        return Row(rows[0], self["columns"])


def parse_json(text):
    return [Table(json.loads(line, parse_constant=_refuse_constant)) for line in text.splitlines()]


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))


def parse_boxes(text):
    """Each boxed table as a list of rows of cells, the heading first."""
    return [
        [
            [cell.strip() for cell in line.split("|")[1:-1]]
            for line in box.splitlines()
            if line.startswith("|")
        ]
        for box in re.findall(r"^(?:[+|].*\n)+", text, re.MULTILINE)
    ]


@dataclass
class Result:
    command: str
    status: int
    stdout: str
    stderr: str
    files: dict = field(default_factory=dict)  # what a guest's snippet left in its directory

    def __str__(self):
        return (
            f"\n$ {self.command}\nstatus {self.status}\n"
            f"--- stdout\n{self.stdout[:3000]}\n--- stderr\n{self.stderr[:3000]}"
        )

    def expect(self, status=0):
        assert self.status == status, f"expected status {status}{self}"
        return self

    def tables(self, status=0):
        return parse_json(self.expect(status).stdout)

    def table(self, status=0):
        tables = self.tables(status)
        assert len(tables) == 1, f"expected one table{self}"
        return tables[0]

    def csv(self, status=0):
        return parse_csv(self.expect(status).stdout)

    def boxes(self, status=0):
        return parse_boxes(self.expect(status).stdout)


class ResultCase(unittest.TestCase):
    maxDiff = None

    def assert_near(self, value, expected, percent, what=""):
        self.assertIsNotNone(value, f"{what} is absent; expected {expected}")
        self.assertAlmostEqual(value, expected, delta=abs(expected) * percent / 100, msg=what)

    def assert_adds_up(self, row):
        """The columns of a breakdown, with other and idle, sum to the Total."""
        total = sum(value or 0 for value in row["values"])
        self.assert_near(total, row["total"], 1e-4, row["name"])

    def assert_absent(self, row, reason):
        """In every column and every STAT row."""
        self.assertEqual(set(row["absent"]) - {"shared"}, {reason}, row)
        self.assertEqual([row[key] for key in ("total", "min", "max", "avg")], [None] * 4, row)

    def assert_keeps(self, now, then, *fields):
        """These fields of a stored table are as they were, though rows may have gained keys."""
        for name in fields:
            found = now[name]
            if name in ("events", "metrics"):
                found = [{key: row[key] for key in old} for row, old in zip(found, then[name], strict=True)]
            self.assertEqual(found, then[name], name)

    def assert_refused(self, result, status, *words):
        """No results, and one line that holds each of the words."""
        result.expect(status)
        self.assertEqual(result.stdout, "", result)
        self.assertEqual(len(result.stderr.splitlines()), 1, result)
        for word in words:
            self.assertIn(word, result.stderr, result)
