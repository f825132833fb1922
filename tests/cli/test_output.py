"""The formats, and where results go."""

import fcntl
import os
import re
import signal
import socket
import struct
import termios
import time
import tty

from support.host import CPUS, HostCase
from support.results import parse_boxes, parse_csv, parse_json
from support.sysroot import grid

CSV_HEADER = (
    "host,type,label,group,scope,mode,time,seconds,kind,name,column,value,coverage,spread,absent"
)
TABLE_KEYS = set(
    "version type host start command label runs group time seconds scope mode by columns cpus "
    "events metrics".split()
)
ROW_KEYS = set("name domain scope values absent coverage total min max avg".split())


class ClockCase(HostCase):
    """CPUs 0 and 2 at 1000 and 3000 MHz, and CPU 1 offline."""

    def setUp(self):
        super().setUp()
        tree = self.sysroot(grid(cores=3), offline=[1])
        tree.set_clock(0, 1000)
        tree.set_clock(2, 3000)
        self.options = ("stat", "--sysroot", tree, "-c", "0-2", "-S", "20ms")

    def clocks(self, *options, metric="GHz=cpufreq.clock/1000", **keywords):
        return self.percore(*self.options, "--metric", metric, *options, **keywords)


class Formats(ClockCase):
    def test_json(self):
        before = time.time()
        table = self.clocks("--format", "json").table()
        self.assertLessEqual(TABLE_KEYS, set(table))
        self.assertLessEqual(ROW_KEYS, set(table.metric("GHz")))
        self.assertLessEqual(ROW_KEYS | {"counter"}, set(table.event("cpufreq.clock")))
        expected = {
            "version": 1,
            "type": "summary",
            "label": "",
            "runs": 1,
            "group": "CUSTOM",
            "scope": "system",
            "mode": "all",
            "by": "cpu",
            "columns": ["0", "1", "2"],
            "cpus": [[0], [1], [2]],
        }
        self.assertEqual({key: table[key] for key in expected}, expected)
        self.assertTrue(before <= table["start"] <= time.time())
        self.assertEqual(table["time"], table["seconds"])
        self.assertEqual(table.metric("GHz")["coverage"], [1, None, 1])

    def test_json_is_not_rounded(self):
        row = self.clocks("--format", "json", metric="third=cpus/3").table().metric("third")
        self.assertEqual(row.value["0"], 1 / 3)

    def test_csv(self):
        result = self.clocks("--format", "csv")
        self.assertEqual(result.stdout.splitlines()[0], CSV_HEADER)
        lines = [line for line in result.csv() if line["kind"] == "metric"]
        self.assertEqual({(line["type"], line["name"]) for line in lines}, {("summary", "GHz")})
        found = [
            (line["column"], line["value"] and round(float(line["value"]), 3), line["absent"])
            for line in lines
        ]
        cpus = [("0", 1, ""), ("1", "", "offline"), ("2", 3, "")]
        stat = [("total", 2, ""), ("min", 1, ""), ("max", 3, ""), ("avg", 2, "")]
        self.assertEqual(found, cpus + stat)

    def test_four_boxes(self):
        events, event_stat, metrics, metric_stat = self.clocks().boxes()
        self.assertEqual(events[0][:2], ["Event", "Counter"])
        self.assertEqual(event_stat[0], ["Event", "Counter", "Total", "Min", "Max", "Avg"])
        self.assertEqual([cell.split()[-1] for cell in metrics[0]], ["Metric", "0", "1", "2"])
        self.assertEqual(metric_stat[0], ["Metric", "Total", "Min", "Max", "Avg"])
        self.assertEqual([float(cell) for cell in metrics[1][1::2]], [1, 3])
        self.assertNotRegex(metrics[1][2], r"\d|nan")
        self.assertEqual(metric_stat[1][0], "GHz STAT")
        self.assertEqual([float(cell) for cell in metric_stat[1][1:]], [2, 1, 3, 2])

    def test_markdown(self):
        result = self.clocks("--format", "markdown")
        self.assertNotIn("+--", result.stdout)
        for heading, rule, *rows in result.boxes():
            self.assertTrue(all(re.fullmatch(":?-+:?", cell) for cell in rule), rule)
            self.assertEqual({len(row) for row in (rule, *rows)}, {len(heading)})
        self.assertRegex(result.stdout, r"\| *GHz *\| *1(\.0+)? *\|[^|\d]+\| *3(\.0+)? *\|")

    def test_odd_names_stay_text(self):
        name = 'a,"b" | \\ é \x1b[31m'
        run = lambda format: self.clocks("--format", format, metric=f"{name}=cpufreq.clock")
        self.assertTrue(run("json").table()["metrics"][0]["name"].startswith(name[:11]))
        self.assertTrue(run("csv").csv()[-1]["name"].startswith(name[:11]))
        for format in ("table", "markdown", "csv", "json"):
            self.assertNotIn("\x1b", run(format).expect(0).stdout)

    def test_a_command_that_is_not_utf8_leaves_the_json_valid(self):
        table = self.stat("--", "true", os.fsdecode(b'\xff"\n\x1b')).table()
        self.assertTrue(table["command"][1].endswith('"\n\x1b'))


class DecimalComma(ClockCase):
    def test_numbers_are_read_and_written_alike_in_any_locale(self):
        self.shell("localedef -i de_DE -f UTF-8 ./de_DE.UTF-8").expect(0)
        german = {"LOCPATH": str(self.directory), "LC_ALL": "de_DE.UTF-8"}
        options = ("--timeline", "-t", "0.5", "-S", "0.5", "--metric", "small=cpus*1.0E-06")
        command = ("--", "sh", "-c", "locale decimal_point >point; sleep 0.6")
        times = {"json": r'"(start|time|seconds)": ?[\d.]+', "csv": r",all,[\d.]+,[\d.]+,"}
        for format, pattern in times.items():
            texts = []
            for env in ({"LC_ALL": "C"}, german):
                result = self.percore(
                    *self.options,
                    *options,
                    "--metric",
                    "half=cpus*0.5",
                    "--format",
                    format,
                    *command,
                    env=env,
                ).expect(0)
                texts.append(re.sub(pattern, "TIME", result.stdout))
            self.assertEqual(texts[0], texts[1])
            self.assertEqual((self.directory / "point").read_text(), ",\n")
            if format == "json":
                table = result.table()
                self.assertEqual(table.metric("small").value["0"], 1e-6)
                self.assertEqual(table.metric("half").value["0"], 0.5)
                self.assertGreater(table["seconds"], 0.49)


class Files(ClockCase):
    def written(self, name, *options):
        self.assertEqual(self.clocks("-o", name, *options).expect(0).stdout, "")
        return (self.directory / name).read_text()

    def test_the_extension_chooses_the_format(self):
        self.assertEqual(parse_json(self.written("out.json"))[0]["group"], "CUSTOM")
        self.assertEqual(parse_csv(self.written("out.csv"))[0]["group"], "CUSTOM")
        self.assertRegex(self.written("out.md"), r"\n\| *:?-+")
        self.assertIn("\n+--", self.written("out.txt"))

    def test_format_overrides_the_extension(self):
        self.assertTrue(self.written("out.json", "--format", "csv").startswith(CSV_HEADER))

    def test_a_longer_file_is_replaced(self):
        self.write("out.json", "old\n" * 10000)
        self.assertEqual(len(parse_json(self.written("out.json"))), 1)

    def test_a_dash_is_standard_output(self):
        self.assertEqual(self.clocks("-o", "-", "--format", "json").table()["group"], "CUSTOM")

    def test_our_own_descriptors_are_added_to(self):
        for path, number in ("/dev/stdout", 1), ("/dev/stderr", 2):
            self.write("log", "earlier\n")
            command = f"sh -c 'echo theirs >&{number}'"
            self.shell(f"percore stat -g SCHED -o {path} -- {command} {number}>>log").expect(0)
            log = (self.directory / "log").read_text()
            self.assertRegex(log, r"(?s)\Aearlier\n.*theirs\n.*Group 1: SCHED")

    def test_a_recording_is_overwritten_only_by_force(self):
        self.percore("record", "-o", "old", "-S", "10ms").expect(0)
        self.assert_refused(self.clocks("-o", "old"), 2, "--force")
        self.percore("report", "old").expect(0)
        self.assertIn("\n+--", self.written("old", "--force"))

    def test_placeholders(self):
        process = self.start("percore", "stat", "-S", "10ms", "-o", "%h-%p-100%%.json")
        self.finish(process).expect(0)
        name = f"{socket.gethostname()}-{process.pid}-100%.json"
        self.assertEqual([path.name for path in self.directory.glob("*.json")], [name])

    def test_a_failed_write_is_an_error(self):
        for words in "--help", "list groups", "doctor":
            self.assertIn("No space left", self.shell(f"percore {words} >/dev/full").expect(2).stderr)
        with open("/dev/full", "wb") as full:
            result = self.clocks(stdout=full)
        self.assertNotEqual(result.status, 0)
        self.assertIn("No space left", result.stderr)


class Terminal(HostCase):
    def test_wide_tables_wrap_into_blocks(self):
        tree = self.sysroot(grid(cores=32))
        ours, theirs = os.openpty()
        tty.setraw(theirs)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        options = ("--sysroot", tree, "-S", "10ms", "--metric", "one=cpus", "--format", "table")
        process = self.start("percore", "stat", *options, stdout=theirs)
        os.close(theirs)
        output = b""
        with open(ours, "rb", buffering=0) as terminal, self.assertRaises(OSError):
            while chunk := terminal.read(4096):
                output += chunk
        self.finish(process).expect(0)
        self.assertLessEqual(max(map(len, output.decode().splitlines())), 80)
        blocks = [box for box in parse_boxes(output.decode()) if box[1][0] == "one"]
        numbers = [int(cell.split()[-1]) for box in blocks for cell in box[0][1:]]
        self.assertEqual(numbers, list(range(32)))


class Timeline(HostCase):
    def test_intervals_tile_the_run(self):
        tables = self.stat("--timeline", "-t", "20ms", "-S", "1s").tables()
        self.assertEqual({table["type"] for table in tables}, {"interval"})
        self.assertTrue(10 <= len(tables) <= 50, len(tables))
        end_s = 0
        for table in tables:
            self.assertAlmostEqual(table["time"] - table["seconds"], end_s, places=6)
            end_s = table["time"]
        self.assertTrue(0.999 <= end_s < 1.5, end_s)

    def test_deadlines_do_not_drift(self):
        """Wake-ups are late, never early, so the best of the last ones shows the schedule."""
        tables = self.stat("--timeline", "-t", "10ms", "-S", "1s", "-c", CPUS[0]).tables()
        self.assertLess(min(table["time"] % 0.01 for table in tables[-30:-1]), 0.002)

    def test_each_unit_of_time(self):
        for text, seconds in {"30000us": 0.03, "40ms": 0.04, "0.05s": 0.05, "0.06": 0.06}.items():
            with self.subTest(text):
                measured_s = self.stat("-S", text).table()["seconds"]
                self.assertTrue(seconds * 0.99 <= measured_s < seconds + 0.5, measured_s)

    def test_a_bare_stat_takes_a_second(self):
        self.assertTrue(0.999 <= self.stat().table()["seconds"] < 1.9)

    def test_csv_has_one_header_and_no_stat_lines(self):
        result = self.percore("stat", "--timeline", "-t", "20ms", "-S", "200ms", "--format", "csv")
        self.assertEqual({line["type"] for line in result.csv()}, {"interval"})
        self.assertTrue(all(line["column"].isdigit() for line in result.csv()))

    def test_each_sample_is_flushed_and_a_closed_pipe_ends_quietly(self):
        options = ("--timeline", "-t", "300ms", "-S", "10m", "-c", CPUS[0], "--metric", "one=cpus")
        for disposition in (signal.SIG_DFL, signal.SIG_IGN):
            with self.subTest(disposition):
                process = self.start(
                    "percore",
                    "stat",
                    *options,
                    "--format",
                    "csv",
                    preexec_fn=lambda: signal.signal(signal.SIGPIPE, disposition),
                )
                first = os.read(process.stdout.fileno(), 1 << 16)
                self.assertTrue(first.endswith(b"\n") and len(first) < 2048, first)
                process.stdout.close()
                self.assertIn(process.wait(30), (0, 128 + signal.SIGPIPE, -signal.SIGPIPE))
                self.assertNotRegex(process.stderr.read().decode(), "(?i)pipe|write")

    def test_a_slow_reader_loses_no_time(self):
        options = ("--timeline", "-t", "1ms", "-S", "1s", "--format", "json")
        process = self.start("percore", "stat", *options)
        time.sleep(1.5)
        tables = self.finish(process).tables()
        self.assertAlmostEqual(sum(table["seconds"] for table in tables), tables[-1]["time"])
        self.assertTrue(0.999 <= tables[-1]["time"] < 1.4, tables[-1]["time"])


class Reach(HostCase):
    def test_a_value_of_more_than_the_measured_cpus_is_named(self):
        note = "Not only of the measured CPUs: Context switches [/s] (the whole machine)"
        options = ("stat", "--sysroot", self.sysroot(grid()), "-S", "100ms")
        self.assertIn(note, self.percore(*options, "-c", 1).stdout)
        self.assertNotIn("Not only", self.percore(*options).stdout)


class WithoutSubcommand(HostCase):
    def test_it_takes_the_options_of_stat(self):
        options = ("-g", "SCHED", "--format", "json", "-r", 2, "--fail-if", "Steal<1e9")
        result = self.percore(*options, "--", "work", "sleep", 100).expect(1)
        self.assertEqual(parse_json(result.stdout)[-1]["runs"], 2)
