"""The compact format, as a terminal shows it."""

import fcntl
import json
import os
import re
import struct
import termios
import time
import tty

from support.host import PERCORE, TOP, HostCase
from support.sysroot import grid

TASKS = TOP / "doc/modelled-tasks.percore"
HASWELL = TOP / "doc/simulated-haswell.percore"
FUNCTIONS = TOP / "doc/modelled-functions.percore"
STATS = ["Total", "Min", "Max", "Avg"]
COLOUR = r"\x1b\[[\d;]*m"
NUMBER = re.compile(r"~?(-?\d+(?:\.(\d+))?)([pnumkMGTPE]?)")
EXPONENTS = {prefix: 3 * index - 12 for index, prefix in enumerate([*"pnum", "", *"kMGTPE"])}


class CompactCase(HostCase):
    def terminal(self, *arguments, width=80, **environment):
        """Returns the lines of both streams."""
        ours, theirs = os.openpty()
        tty.setraw(theirs)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
        process = self.start("percore", *arguments, stdout=theirs, stderr=theirs, env=environment)
        os.close(theirs)
        output = b""
        with open(ours, "rb", buffering=0) as terminal, self.assertRaises(OSError):
            while chunk := terminal.read(65536):
                output += chunk
        self.assertEqual(self.finish(process).status, 0, output)
        return output.decode().splitlines()

    def cells(self, lines, name):
        """The words that follow a name, from all blocks."""
        return [word for line in lines if line.split()[:1] == [name] for word in line.split()[1:]]

    def assert_shows(self, text, value):
        """The text is the value, rounded to its last digit."""
        digits, decimals, prefix = NUMBER.fullmatch(text).groups()
        unit = 10.0 ** EXPONENTS[prefix]
        self.assertLessEqual(abs(float(digits) * unit - value), 0.500001 * unit / 10 ** len(decimals or ""), text)

    def assert_fits(self, lines, width):
        for line in lines:
            if not line.startswith("percore: "):
                self.assertLessEqual(len(line), width, line)

    def assert_table(self, lines, table):
        """Every value of the metrics is there, in their order."""
        for index, column in enumerate(table["columns"]):
            values = [row["values"][index] for row in table["metrics"] if row["values"][index] is not None]
            for text, value in zip(self.cells(lines, column), values, strict=True):
                self.assert_shows(text, value)
        for stat in STATS:
            values = [row[stat.lower()] for row in table["metrics"] if row[stat.lower()] is not None]
            for text, value in zip(self.cells(lines, stat), values, strict=True):
                self.assert_shows(text, value)

    def perf_file(self, *columns):
        """The counts of perf stat -A -x, with a list of counts for each event."""
        lines = [f"CPU{cpu},{count},,e{event},1000,100.00,,\n" for event, counts in enumerate(columns)
                 for cpu, count in enumerate(counts)]
        return self.write("perf.csv", "".join(lines))


class Choice(CompactCase):
    def test_a_terminal_gets_it_and_pipes_and_files_keep_the_boxes(self):
        self.assertFalse(any("+--" in line for line in self.terminal("report", TASKS)))
        self.assertFalse(any("+--" in line for line in self.terminal("report", TASKS, "-o", "/dev/stderr")))
        self.assertTrue(any("+--" in line for line in self.terminal("report", TASKS, "--format", "table")))
        self.assertTrue(self.percore("report", TASKS).boxes())
        self.assertEqual(self.terminal("report", TASKS, "-o", "out.txt"), [])
        self.assertIn("+--", (self.directory / "out.txt").read_text())

    def test_in_a_pipe_it_neither_wraps_nor_has_colours(self):
        result = self.percore("report", HASWELL, "-g", "MEM", "--format", "compact", env={"TERM": "xterm"})
        lines = result.expect().stdout.splitlines()
        self.assertEqual(sum(line.startswith("Total") for line in lines), 1)
        self.assertNotIn("\x1b", result.stdout)

    def test_colours_follow_the_values_unless_they_are_refused(self):
        lines = self.terminal("report", TASKS, TERM="xterm")
        busy, idle = (next(line for line in lines if line.startswith(f"{cpu} ")) for cpu in (2, 3))
        self.assertRegex(busy, r"^2 +\x1b\[1;31m100.0\x1b\[m ")
        self.assertRegex(idle, r"^3 +1.0 ")
        plain = [re.sub(COLOUR, "", line) for line in lines]
        self.assertEqual(self.terminal("report", TASKS, TERM="xterm", NO_COLOR="1"), plain)
        self.assertEqual(self.terminal("report", TASKS, TERM="dumb"), plain)
        self.assertEqual(self.terminal("report", TASKS, TERM="xterm", NO_COLOR=""), lines)


class Summary(CompactCase):
    def test_all_of_overview_for_64_cpus_takes_75_lines_at_most(self):
        maker = PERCORE.parent / "tests/bench/long_recording"
        self.finish(self.start(maker, TASKS, 64, 10, 0, "bare", "wide.percore")).expect()
        table = self.percore("report", "wide.percore", "--format", "json").table()
        lines = self.terminal("report", "wide.percore")
        self.assertEqual(sum(row["total"] is not None for row in table["metrics"]), 10)
        self.assertLessEqual(len(lines), 75, "\n".join(lines))
        self.assert_fits(lines, 80)
        self.assert_table(lines, table)

    def test_so_does_a_live_run_with_its_note_on_what_is_missing(self):
        tree = self.sysroot(grid(sockets=2, cores=16, threads=2), busy={cpu: cpu for cpu in range(64)})
        with tree.running():
            lines = self.terminal("stat", "--sysroot", tree, "-S", "200ms")
        self.assertLessEqual(sum(-(-len(line) // 80) or 1 for line in lines), 75, "\n".join(lines))
        for cpu in range(64):
            self.assert_shows(self.cells(lines, str(cpu))[0], cpu)

    def test_a_narrow_terminal_wraps_the_metrics_and_loses_no_digit(self):
        for group in "OVERVIEW", "ENERGY", "MEM":
            arguments = ("report", TASKS if group == "OVERVIEW" else HASWELL, "-g", group)
            table = self.percore(*arguments, "--format", "json").table()
            for width in 24, 40, 61, 79, 80, 200:
                with self.subTest(group=group, width=width):
                    lines = self.terminal(*arguments, width=width)
                    self.assert_fits(lines, width)
                    self.assert_table(lines, table)

    def test_numbers_end_below_their_titles(self):
        lines = self.terminal("report", TASKS, width=200)
        titles = next(line for line in lines if line.startswith("CPU "))
        ends = {match.end() for match in re.finditer(r"\S(?=  |$)", titles)}
        for name in "0", "5", *STATS:
            line = next(line for line in lines if line.startswith(f"{name} "))
            self.assertLessEqual({match.end() for match in re.finditer(r" \S+", line)}, ends, line)

    def test_prefixes_round_and_carry(self):
        counts = {0: "0", 17: "17", 99999: "99999", 100000: "100k", 999499: "999k", 999500: "1.00M",
                  1234567890: "1.23G", 45600000000000: "45.6T", 18000000000000000000: "18.0E"}
        lines = self.terminal("report", self.perf_file(counts))
        self.assertEqual([self.cells(lines, str(cpu))[0] for cpu in range(len(counts))], [*counts.values()])

    def test_a_small_value_beside_large_ones_is_not_shown_as_zero(self):
        metrics = ("--metric", "small=e0/1e6", "--metric", "negative=0-e0/1e6", "--metric", "vast=e0*1e30")
        lines = self.terminal("report", self.perf_file([80000000, 5000, 20, 0]), *metrics)
        shown = [self.cells(lines, str(cpu))[-3:] for cpu in range(4)]
        self.assertEqual([cells[:2] for cells in shown], [["80.00", "-80.00"], ["5.0m", "-5.0m"], ["20u", "-20u"], ["0.00"] * 2])
        self.assertEqual(float(shown[0][2]), 8e37)

    def test_a_cell_tells_that_it_is_an_estimate_or_why_it_is_absent(self):
        text = "CPU0,100,,e,1000,100.00,,\nCPU1,200,,e,250,25.00,,\nCPU2,<not counted>,,e,0,0.00,,\n"
        lines = self.terminal("report", self.write("perf.csv", text), width=200)
        self.assertEqual([self.cells(lines, cpu)[0] for cpu in "012"], ["100", "~200", "n/c"])
        self.assertRegex("\n".join(lines), r"~ estimated, counted for at least 25 % of the time; n/c it was not")

    def test_another_tools_events_show_beside_the_metrics_made_of_them(self):
        counts = {"cycles": 1000, "instructions": 2000, "page-faults": 77}
        text = "".join(f"{count},,{name},1000,100.00,,\n" for name, count in counts.items())
        self.assertEqual(self.cells(self.terminal("report", self.write("perf.csv", text)), "all"), ["1000", "2000", "77", "2"])

    def test_findings_come_last_and_once(self):
        lines = self.terminal("report", HASWELL, width=200)
        self.assertEqual(sum(line.startswith("Total") for line in lines), 5)
        self.assertEqual([index for index, line in enumerate(lines) if "CPU 2 is" in line], [len(lines) - 1])

    def test_one_column_has_no_stats_but_a_spread(self):
        lines = self.terminal("stat", "-r", "2", "--by", "all", "-e", "page-faults", "--", "true")
        self.assertEqual([name for name in ("all", *STATS, "Spread") if self.cells(lines, name)], ["all", "Spread"])

    def test_a_tree_has_a_line_for_each_node(self):
        table = self.percore("report", TASKS, "-g", "OVERVIEW", "--format", "json").table()
        nodes = {"Back end [%]": None, "Memory bound [%]": "Back end [%]", "L1 bound [%]": "Memory bound [%]"}
        rows = [{**table["metrics"][0], "name": name, "parent": parent, "threshold": "0"} for name, parent in nodes.items()]
        stored = self.write("tree.json", json.dumps({**table, "group": "TMA", "metrics": rows}))
        lines = self.terminal("report", stored, width=200)
        for depth, name in enumerate(nodes):
            line = next(line for line in lines if line.startswith("  " * depth + name))
            for text, value in zip(line.split("]")[1].split(), [*rows[0]["values"], *(rows[0][it.lower()] for it in STATS)], strict=True):
                self.assert_shows(text, value)


class Keys(CompactCase):
    def test_processes_fit_one_block_and_keep_their_ids(self):
        table = self.percore("report", TASKS, "--by", "process", "--format", "json").table()
        lines = self.terminal("report", TASKS, "--by", "process")
        self.assert_fits(lines, 80)
        first = next(index for index, line in enumerate(lines) if line.startswith(table["columns"][0]))
        self.assertEqual(sum(line.startswith("Total") for line in lines), 1)
        for line, column, seconds in zip(lines[first:], table["columns"], table["metrics"][0]["values"]):
            head, _, tail = line.split()[0].partition("..")
            self.assertTrue(column.startswith(head) and column.endswith(tail) and len(tail or head) >= 4, line)
            self.assert_shows(line.split()[2], seconds)

    def test_names_that_differ_only_in_the_middle_stay_apart(self):
        table = self.percore("report", TASKS, "--by", "command", "--top", "2", "--format", "json").table()
        for index, middle in enumerate("AB"):
            table["columns"][index] = table["keys"][index]["name"] = f"{'x' * 12}{middle}{'y' * 30}"
        lines = self.terminal("report", self.write("keys.json", json.dumps(table)))
        self.assert_fits(lines, 80)
        self.assertEqual({line[12] for line in lines if line.startswith("xxx")}, {"A", "B"})

    def test_even_if_they_take_most_of_the_line(self):
        table = self.percore("report", TASKS, "--by", "command", "--top", "2", "--format", "json").table()
        for index, middle in enumerate("AB"):
            table["columns"][index] = table["keys"][index]["name"] = f"{'x' * 30}{middle}{'y' * 60}"
        lines = self.terminal("report", self.write("keys.json", json.dumps(table)))
        self.assertEqual({line[30] for line in lines if line.startswith("xxx")}, {"A", "B"})

    def test_a_function_wraps_the_metrics_before_it_loses_its_name(self):
        lines = self.terminal("report", FUNCTIONS, "--by", "function")
        self.assert_fits(lines, 80)
        self.assertTrue(self.cells(lines, "__raw_spin_unlock_irqrestore"))


class Timeline(CompactCase):
    def intervals(self, lines):
        return [line.split() for line in lines if re.match(r" *\d+\.\d{3} ", line)]

    def test_one_column_takes_one_line_for_each_interval(self):
        arguments = ("report", TASKS, "--timeline", "--by", "all")
        tables = self.percore(*arguments, "--format", "json").tables()
        lines = self.terminal(*arguments)
        first = next(index for index, line in enumerate(lines) if self.intervals([line]))
        self.assert_fits(lines, 80)
        self.assertLessEqual(first, 5)
        self.assertEqual(len(self.intervals(lines)), len(tables))
        self.assertTrue(lines[-2].startswith(f"Finding at 0.520 s, and in {len(tables) - 1} more intervals"))
        for line, table in zip(lines[first:], tables):
            for text, value in zip(line.split(), [table["time"], *(row["total"] for row in table["metrics"])], strict=True):
                self.assert_shows(text, value)

    def test_a_live_one_has_its_groups_side_by_side_under_one_heading(self):
        groups = ("-g", "OVERVIEW", "--metric", "answer=42*cpus")
        tree = self.sysroot(grid(cores=2), busy={1: 70})
        with tree.running():
            lines = self.terminal("stat", "--sysroot", tree, "--timeline", "-c", "1", "-t", "100ms", "-S", "1s", *groups)
        self.assertEqual(sum("answer" in line for line in lines), 1)
        self.assertTrue(any("(CPU 1, started 20" in line for line in lines))
        self.assertTrue(2 <= len(self.intervals(lines)) <= 10)
        self.assertEqual({words[-1] for words in self.intervals(lines)}, {"42"})

    def test_intervals_of_seconds_have_the_time_of_day_and_steady_decimals(self):
        arguments = ("report", TOP / "doc/simulated-night.percore", "--timeline", "--by", "all")
        tables = self.percore(*arguments, "--format", "json").tables()
        lines = [line.split() for line in self.terminal(*arguments, TZ="UTC") if re.match(r"\d\d:", line)]
        ends = [time.strftime("%T", time.gmtime(table["start"] + table["time"])) for table in tables]
        self.assertEqual([words[0] for words in lines], ends)
        self.assertEqual(len({len(words[1].partition(".")[2]) for words in lines if float(words[1]) < 99}), 1)

    def test_each_cpu_has_a_line_in_each_interval(self):
        tables = self.percore("report", TASKS, "--timeline", "--format", "json").tables()
        lines = self.terminal("report", TASKS, "--timeline")
        self.assertEqual(sum("Time" in line for line in lines), 1)
        expected = [(f"{table['time']:.3f}", *pair) for table in tables
                    for pair in zip(table["columns"], table["metrics"][0]["values"])]
        for words, (end, cpu, busy) in zip(self.intervals(lines), expected, strict=True):
            self.assertEqual(words[:2], [end, cpu])
            self.assert_shows(words[2], busy)

    def test_a_value_that_no_cpu_has_stands_in_a_total(self):
        tree = self.sysroot(grid(cores=2))
        lines = self.terminal("stat", "--sysroot", tree, "--timeline", "-S", "50ms", "-e", "proc.context_switches")
        self.assertEqual([words[1] for words in self.intervals(lines)], ["0", "1", "Total"])

    def test_so_does_it_beside_a_group_that_needs_none(self):
        tree = self.sysroot(grid(cores=2))
        self.write("mine.txt", "METRICS\nanswer 42*cpus\n")
        groups = ("-g", "./mine.txt", "-e", "proc.context_switches")
        lines = self.terminal("stat", "--sysroot", tree, "--timeline", "-S", "50ms", *groups)
        self.assertEqual([words[1:3] for words in self.intervals(lines)], [["0", "42"], ["1", "42"], ["Total", "84"]])

    def test_a_metric_keeps_its_column_while_it_has_too_few_samples(self):
        lines = self.terminal("report", FUNCTIONS, "--timeline", "--by", "function", "--top", "2", width=200)
        self.assertEqual(sum("Function" in line for line in lines), 1)
        self.assertEqual([line for line in lines if line.startswith("Left out")],
                         ["Left out, as nobody has a share: Waiting [%], Temperature [C], Power [W], Interrupts [/s]"])

    def test_a_finding_is_the_same_only_while_nothing_but_its_figures_change(self):
        tables = self.percore("report", TASKS, "--timeline", "--by", "process", "--format", "json").tables()[:5]
        paths = ["L1 bound 60 %", "L1 bound 7.5 %", "L3 bound 60 %", "L3 bound 50-54 %", "L3 bound 1 % (for 0.2 s of 0.5 s)"]
        for table, path in zip(tables, paths):
            table["findings"] = [{"kind": "bottleneck", "cpus": [5], "text": f"It is {path}", "who": []}]
        stored = self.write("phases.json", "".join(json.dumps(table) + "\n" for table in tables))
        self.assertEqual(self.terminal("report", "--timeline", stored, width=200)[-2:], [
            "Finding at 0.520 s, and in 1 more interval up to 1.000 s: It is L1 bound 60 %",
            "Finding at 1.500 s, and in 2 more intervals up to 2.504 s: It is L3 bound 60 %",
        ])
        page = self.percore("report", stored, "--format", "html").expect().stdout
        self.assertEqual([path for path in paths if f'"It is {path}"' in page], [paths[0], paths[2]])

    def test_the_blocks_of_a_wrapped_line_are_numbered(self):
        arguments = ("report", TASKS, "--timeline", "--by", "all", "--to", "1")
        wide, narrow = self.terminal(*arguments), self.terminal(*arguments, width=40)
        self.assert_fits(narrow, 40)
        first = next(index for index, line in enumerate(narrow) if self.intervals([line]))
        mark, *rest = narrow[first + 1].split()
        self.assertEqual((mark, narrow[first].split() + rest), ("(2)", self.intervals(wide)[0]))

    def test_each_run_of_a_log_has_its_own_timeline(self):
        run = "# started on Thu Jan  1 00:00:0{} 2026\n\n     0.100,{},,e,1000,100.00,,\n     0.200,8,,e,1000,100.00,,\n"
        lines = self.terminal("report", "--timeline", self.write("perf.csv", run.format(0, 5) + run.format(5, 6)))
        self.assertEqual([words[:2] for words in self.intervals(lines)],
                         [["0.100", "5"], ["0.200", "8"], ["0.100", "6"], ["0.200", "8"]])
        self.assertEqual(sum("Time" in line for line in lines), 2)


class Comparison(CompactCase):
    def test_it_has_the_same_form(self):
        for name, counts in ("old", (1000000, 1002000, 998000)), ("new", (1500000, 1503000, 1497000)):
            files = [self.percore("report", self.perf_file([count]), "--format", "json").table() for count in counts]
            self.write(f"{name}.json", "".join(json.dumps({**table, "type": "run"}) + "\n" for table in files))
        lines = self.terminal("compare", "old.json", "new.json")
        self.assert_fits(lines, 80)
        self.assertFalse(any("|" in line for line in lines))
        cells = self.cells(lines, "e0")
        self.assertEqual([*cells[:3], cells[-1]], ["1.000M", "1.500M", "+50.00", "higher"])
