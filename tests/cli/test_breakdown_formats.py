"""Breakdowns in each format, with names that a task chose to do harm."""

import os
import re
import shutil
import signal
import subprocess

from support.host import HostCase, text_of, wait_until
from support.prometheus import UNPACKED, needs_prometheus, parse
from support.results import parse_boxes
from support.rights import needs_cpu_counting

HOSTILE = [
    b"\x1b[2J\x07",
    b"a\nb",
    b"a\tb",
    b"\xff\xfe",
    b'q"u,o;t',
    b"a|b\\",
    b"=1+1",
    b"@sum",
    "\u202eabc".encode(),
    b"<b>*x*",
    b"other",
    b"total",
]
UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e]")


@needs_cpu_counting
class HostileNames(HostCase):
    def setUp(self):
        super().setUp()
        (self.directory / "odd").mkdir()
        for name in HOSTILE:
            os.link(self.bin / "work", bytes(self.directory / "odd") + b"/" + name)
        script = 'for program in odd/*; do "$program" spin 2; done'
        options = ["--task", "-t", "100ms", "-e", "page-faults", "-o", "run"]
        self.percore("record", *options, "--", "sh", "-c", script).expect()

    def report(self, form, *options):
        result = self.percore("report", "--by", "command", "--format", form, *options, "run")
        self.assertNotRegex(result.expect().stdout, UNSAFE)
        return result

    def test_every_format_keeps_them_text_and_apart(self):
        table = self.report("json").table()
        count = len(table["columns"])
        self.assertEqual(len(set(table["columns"])), count)
        self.assertEqual(len(table.columns_of(kind="command")), len(HOSTILE) + 1, table["keys"])
        self.assertLessEqual({"a\nb", "??", "other"}, {key["name"] for key in table["keys"]})

        columns = [it["column"] for it in self.report("csv").csv() if it["name"] == "page-faults"]
        self.assertEqual((len(columns), len(set(columns))), (count + 4, count + 4))
        self.assertLessEqual({'q"u,o;t', "'=1+1", "'@sum"}, set(columns))
        for line in self.report("csv", "--timeline").csv():
            self.assertEqual(len(line), 15)
            self.assertNotIn(None, line.values())

        lines = [it for it in self.report("table").stdout.splitlines() if it[:1] in ("|", "+")]
        self.assertEqual((len(lines), len({len(line) for line in lines})), (count + 9, 1))

        markdown = self.report("markdown").stdout
        self.assertNotIn("<b>", markdown)
        lines = [re.sub(r"\\.", "", it) for it in markdown.splitlines() if it.startswith("|")]
        self.assertEqual((len(lines), len({line.count("|") for line in lines})), (count + 6, 1))

        series = parse(self.report("prometheus").stdout)
        self.assertEqual(sum(it.startswith("percore_cpu_seconds_total") for it in series), count)

    @needs_prometheus
    def test_promtool_takes_them(self):
        checker = self.start(UNPACKED / "promtool", "check", "metrics", stdin=subprocess.PIPE)
        self.finish(checker, self.report("prometheus").stdout.encode()).expect()


@needs_cpu_counting
class Text(HostCase):
    def test_a_line_for_each_key(self):
        options = ["--task", "--by", "command", "-e", "page-faults"]
        result = self.percore("stat", *options, "--", "work", "fault", "2000")
        self.assertIn("Group 1: CUSTOM by command", result.expect().stdout)
        ((titles, *lines),) = parse_boxes(result.stdout)
        names = [title.removesuffix(" ~") for title in titles]
        self.assertEqual(names[:4], ["Command", "CPUs", "CPU time [s]", "page-faults"])
        self.assertEqual([line[0] for line in lines], ["work", "Total", "Min", "Max", "Avg"])
        self.assert_near(float(lines[0][3]), 2100, 10)


@needs_cpu_counting
class Export(HostCase):
    def test_counters_only_grow_while_keys_come_and_go(self):
        for name in "first", "second", "third":
            shutil.copy(self.bin / "work", self.bin / name)
        script = "first spin 1 sleep 150; second spin 300; third spin 200; "
        script += "first spin 100 touch done await end"
        options = ["--task", "--by", "command", "--top", "1", "-t", "100ms", "-o", "a.prom"]
        process = self.start("percore", "stat", *options, "--", "sh", "-c", script)
        highest = {}

        def read():
            text = text_of(self.directory / "a.prom")
            found = parse(text) if text else {}
            counters = {name: value for name, value in found.items() if "_total" in name}
            for name, value in counters.items():
                self.assertGreaterEqual(value, highest.get(name, 0), name)
            highest.update(counters)
            self.assertLessEqual(sum("percore_cpu_seconds" in name for name in counters), 2)
            return (self.directory / "done").exists()

        wait_until(read, "the last command")
        process.send_signal(signal.SIGTERM)
        self.finish(process)
        read()
        seconds = {
            re.search(r'command="(\w+)"', name)[1]: value
            for name, value in highest.items()
            if name.startswith("percore_cpu_seconds_total")
        }
        self.assertLessEqual(len(seconds), 3, "one place, one change of it, and other")
        self.assertGreater(sum(seconds.values()), 0.3, "more than any one interval had")
