"""stat -r, compare and --fail-if."""

import os
import pty
import random
import re
import signal
import statistics

from support.host import CPUS, HostCase, wait_until
from support.results import parse_json
from support.rights import needs_task_counting
from support.sysroot import grid

# Student's t for 95 %, by degrees of freedom, from a printed table.
T_4 = 2.776


def perf_log(values, command="./app", event="instructions"):
    return "".join(
        f" Performance counter stats for '{command}':\n\n {value} {event}\n\n"
        " 1.000000000 seconds time elapsed\n"
        for value in values
    )


def row_of(line, name="instructions"):
    return next(row for row in line["rows"] if row["name"] == name)


class Files(HostCase):
    def compare(self, *logs, options=()):
        paths = [self.write(f"log{number}", log).name for number, log in enumerate(logs)]
        return self.percore("compare", "--format", "json", *options, *paths)

    def test_recordings_are_pooled_by_a_part_of_their_names(self):
        for name, cpus in {"old-1": "0", "old-2": "0", "new-1": "0", "new-2": "0-1"}.items():
            tree = self.sysroot(grid())
            self.percore("record", "--sysroot", tree, "-c", cpus, "-S", "1ms", "-o", name).expect(0)
        result = self.shell("percore compare --format json --label '(.*)-' old-? new-?")
        keys = ("base", "base_runs", "label", "runs")
        self.assertEqual([result.table()[key] for key in keys], ["old", 2, "new", 2])
        self.assertIn("CPUs changes from 1 to 2 in new-2", result.stderr)

    def test_welch(self):
        """Both have a variance of 100 in 3 runs, so there are 4 degrees of freedom."""
        line = self.compare(perf_log([990, 1000, 1010]), perf_log([1090, 1100, 1110])).table()
        self.assertEqual([line[key] for key in ("type", "base", "label")], ["comparison", "log0", "log1"])
        row = row_of(line)
        self.assertEqual((row["base"], row["value"], row["verdict"]), (1000, 1100, "higher"))
        margin = T_4 * (200 / 3) ** 0.5 / 1000
        for key, value in {"change": 0.1, "low": 0.1 - margin, "high": 0.1 + margin}.items():
            self.assertAlmostEqual(row[key], value, places=4)

    def test_an_event_is_matched_under_its_other_names(self):
        for base, other in [
            ("cycles", "cpu-cycles"),
            ("branch-instructions:u", "branches:u"),
        ]:
            with self.subTest(other):
                logs = perf_log([100], event=base), perf_log([110], event=other)
                line = self.compare(*logs, options=["--fail-if", f"{other}>+2%"]).table(1)
                self.assertAlmostEqual(row_of(line, base)["change"], 0.1)

    @needs_task_counting
    def test_a_recording_in_user_mode_meets_perfs_suffix(self):
        self.percore("record", "-o", "rec", "--task", "--user", "-e", "faults", "--", "true").expect()
        log = self.write("log", perf_log([100], event="page-faults:u"))
        row = row_of(self.percore("compare", "--format", "json", "rec", log).table(), "faults")
        self.assertEqual(row["value"], 100)
        self.assertGreater(row["base"], 0)

    def test_names_that_one_run_tells_apart_stay_apart(self):
        both = perf_log([100], event="cycles\n 200 cpu-cycles\n 50 cycles:u")
        line = self.compare(both, perf_log([220], event="cpu-cycles")).table()
        self.assertAlmostEqual(row_of(line, "cpu-cycles")["change"], 0.1)
        self.assertEqual([row_of(line, name)["value"] for name in ("cycles", "cycles:u")], [None] * 2)

    def test_a_limit_in_another_letter_case_prefers_the_whole_name(self):
        log = self.write("log", perf_log([100], event="page-faults\n 5 page-faults:k"))
        self.percore("report", "--fail-if", "Page-Faults>50", log).expect(1)

    def test_verdicts(self):
        for base, other, verdict, change in [
            ([100, 120], [90, 140], "noise", 5 / 110),
            ([100, 101], [50, 51], "lower", -50 / 100.5),
            ([100, 100], [100, 100], "noise", 0),
            ([100, 100], [101, 101], "higher", 0.01),
            ([100], [200], "unknown", 1),
            ([100, 100], [200], "unknown", 1),
            ([0, 0], [5, 5], "higher", None),
        ]:
            with self.subTest(base=base, other=other):
                row = row_of(self.compare(perf_log(base), perf_log(other)).table())
                self.assertEqual(row["verdict"], verdict)
                self.assertAlmostEqual(row["change"], change)

    def test_one_run_each_says_that_noise_is_unknown(self):
        result = self.compare(perf_log([1]), perf_log([2]), options=["--format", "table"])
        self.assertIn("noise is unknown", result.expect().stdout)

    def test_a_report_of_runs_pools_like_the_runs_themselves(self):
        values = [900, 1000, 1100, 1000]
        spread = statistics.stdev(values) / 2 / 1000
        report = perf_log([1000], event=f"instructions ( +- {100 * spread:.2f}% )")
        report = report.replace("':", "' (4 runs):") + perf_log([1500])
        other = perf_log([2000, 2100])
        pooled = row_of(self.compare(report, other).table())
        plain = row_of(self.compare(perf_log([*values, 1500]), other).table())
        for key in ("base", "low", "high"):
            self.assertAlmostEqual(pooled[key], plain[key], places=3)

    def test_the_noise_of_a_ratio_does_not_follow_from_a_report_of_runs(self):
        def report(instructions):
            lines = f"cycles ( +- 0.10% )\n {instructions} instructions ( +- 0.10% )"
            log = perf_log([1000], event=lines).replace("':", "' (9 runs):")
            return log.replace("1.000000000 seconds time elapsed", "1.000 +- 0.001 seconds time elapsed ( +- 0.10% )")

        result = self.compare(report(1000), report(2000))
        verdicts = [row_of(result.table(), name)["verdict"] for name in ("instructions", "IPC")]
        self.assertEqual(verdicts, ["higher", "unknown"])
        self.assertIn("taken for means", result.stderr)

    def test_estimates_are_marked(self):
        def log(name, instructions, *shares):
            lines = (f"cycles\n {instructions} instructions ({share}.00%)" for share in shares)
            return "".join(perf_log([1000], name, it) for it in lines)

        pair = log("a", 1000, 100, 100), log("b", 2000, 100, 50)
        expected = {"cycles": (1, 1), "instructions": (1, 0.75), "IPC": (1, 0.75), "Elapsed [s]": (1, 1)}
        for rows in self.compare(*pair).table()["rows"], self.compare(*pair, options=["--format=csv"]).csv():
            found = {it["name"]: (float(it["base_coverage"]), float(it["coverage"])) for it in rows}
            self.assertEqual(found, expected)
        series = *pair, log("c", 2000, 100, 100), log("d", 2000, 100, 100)
        for logs, marked in (
            (pair, ["instructions", "IPC"]),
            (pair[::-1], ["instructions", "IPC"]),
            (series, ["b", "instructions", "IPC"]),  # the input, then its steps
        ):
            for style in ("table", "markdown"):
                with self.subTest(style, inputs=len(logs)):
                    text = self.compare(*logs, options=["--format", style]).expect().stdout
                    lines = [it for it in text.splitlines() if it.startswith("|") and "~" in it]
                    self.assertCountEqual([re.search(r"\w+", it)[0] for it in lines], marked)
                    self.assertRegex(text, "~ Estimated.*: instructions, IPC")

    def test_labels_pool_across_files(self):
        logs = [perf_log([10], "old"), perf_log([20], "new"), perf_log([12], "old")]
        line = self.compare(*logs).table()
        self.assertEqual([line[key] for key in ("base", "base_runs", "label")], ["old", 2, "new"])

    def test_about_one_in_twenty_is_called_different_by_chance(self):
        """Each event is one comparison, with unequal runs and variances."""
        generator = random.Random(7)

        def log(runs, deviation):
            lines = (
                f"{round(generator.gauss(1e6, deviation))},,r{event},1,100.00\n"
                for _ in range(runs)
                for event in range(4000)
            )
            return "".join(lines)

        rows = self.compare(log(5, 1e4), log(8, 3e4)).table()["rows"]
        self.assertEqual(len(rows), 4000)
        different = sum(row["verdict"] != "noise" for row in rows)
        self.assertAlmostEqual(different / len(rows), 0.05, delta=0.012)

    def test_a_series_calls_out_its_largest_step(self):
        levels = {"a": 100, "b": 101, "c": 150, "d": 160}
        log = "".join(perf_log([it, it + 1, it + 2], name) for name, it in levels.items())
        lines = self.compare(log).tables()
        self.assertEqual([[it["name"] for it in line["steps"]] for line in lines], [[], ["instructions"], []])
        series, steps = self.compare(log, options=["--format", "table"]).boxes()
        self.assertEqual([row[0] for row in series[1:]], list(levels))
        self.assertEqual(steps[1][:3], ["instructions", "b", "c"])
        rows = self.compare(log, options=["--format", "csv"]).csv()
        self.assertEqual(
            [(it["label"], it["value"], it["verdict"]) for it in rows if it["kind"] == "event"],
            [("b", "102", "noise"), ("c", "151", "higher"), ("d", "161", "higher")],
        )

    def test_units_of_time_are_converted(self):
        logs = perf_log(["1.50 msec"], event="task-clock"), perf_log([3000000], event="task-clock")
        self.assertAlmostEqual(row_of(self.compare(*logs).table(), "task-clock")["change"], 1)

    def test_refusals(self):
        task, unknown = perf_log([1]), "1,,instructions\n"
        self.assert_refused(self.compare(task, perf_log([1], "system wide")), 2, "scope")
        self.assert_refused(self.compare(unknown, task, perf_log([1], "system wide")), 2, "scope")
        self.assert_refused(self.compare(task, perf_log([1], event="instructions:u")), 2, "mode")
        self.assert_refused(self.compare(task + task), 2, "one input", "--label")
        self.assert_refused(self.compare(unknown, "1,,cycles\n"), 3, "no event or metric")
        self.assert_refused(self.compare(task, task, options=["-r", "2"]), 2, "-r")
        self.assert_refused(self.compare(task, task, options=["-o", "log1"]), 2, "overwrite")
        self.assertEqual((self.directory / "log1").read_text(), task)

    def test_limits(self):
        steady = [1000, 1000]
        for base, other, limit, status in [
            (steady, [1030, 1031], "instructions>+2%", 1),
            (steady, [1000, 1001], "instructions>+2%", 0),
            (steady, [1000, 1040], "instructions>+2%", 3),
            (steady, [1020, 1020], "instructions>+2%", 0),
            ([1000], [1021], "instructions>+2%", 1),
            ([1000], [970], "instructions < -2%", 1),
            ([1000], [990], "instructions<-2%", 0),
            ([0], [1], "instructions>+2%", 1),
            (steady, [500, 500], "instructions>600", 0),
            (steady, [500, 500], "instructions<600", 1),
            (steady, [500, 700], "instructions<600", 3),
            (steady, ["<not counted>"], "instructions>+2%", 3),
            (["<not counted>"], steady, "instructions>+2%", 3),
            (steady, steady, "cycles>+2%", 3),
            (steady, steady, "elapsed>0.5", 1),
        ]:
            with self.subTest(base=base, other=other, limit=limit):
                result = self.compare(perf_log(base), perf_log(other), options=["--fail-if", limit])
                self.assertEqual(len(result.tables(status)), 1)
                self.assertEqual(limit in result.stderr, status != 0, result)

    def test_a_broken_limit_goes_before_an_open_one(self):
        limits = ["--fail-if=instructions>1", "--fail-if=cycles>1"]
        for options in (limits, limits[::-1]):
            self.compare(perf_log([1]), perf_log([2]), options=options).expect(1)

    def test_limits_in_report_and_bad_limits(self):
        path = self.write("log", perf_log([5, 9]))
        self.percore("report", "--fail-if", "instructions>8", path).expect(1)
        self.percore("report", "--fail-if", "instructions>9", path).expect(0)
        for limit in ("IPC", ">1", "IPC>", "IPC>=1", "IPC>2%", "IPC>nan", "IPC>+2%"):
            self.assert_refused(self.percore("report", "--fail-if", limit, path), 2, "--fail-if")


class Commands(HostCase):
    def lines(self):
        return (self.directory / "trace").read_text().splitlines()

    def test_means_and_spread(self):
        result = self.stat("-r", 4, "--warmup", 2, "--", "sh", "-c", "echo ran >>trace; echo out")
        *runs, summary = result.tables()
        self.assertEqual(len(self.lines()), 6)
        self.assertEqual([it["type"] for it in runs], ["run"] * 4)
        self.assertEqual([summary[key] for key in ("type", "runs", "scope")], ["summary", 4, "task"])
        self.assertEqual(summary["start"], runs[0]["start"])
        self.assertAlmostEqual(summary["seconds"], statistics.mean(it["seconds"] for it in runs))
        values = [it.metric("Busy [%]")["total"] for it in runs]
        mean, row = statistics.mean(values), summary.metric("Busy [%]")
        self.assertAlmostEqual(row["total"], mean)
        self.assertAlmostEqual(row["spread"] * mean, statistics.stdev(values) / 2)
        notes = [line for line in result.stderr.splitlines() if line != "out"]
        self.assertEqual(len(notes), len(set(notes)), result)

    def test_spread_in_csv_and_tables(self):
        rows = self.percore("stat", "-r", 2, "--format", "csv", "--", "true").csv()
        totals = [it for it in rows if it["name"] == "Busy [%]" and it["column"] == "total"]
        self.assertEqual([(it["type"], bool(it["spread"])) for it in totals], [("run", False)] * 2 + [("summary", True)])
        result = self.percore("stat", "-r", 2, "--", "true")
        self.assertEqual(result.boxes()[-1][0][-1], "Spread [%]")
        self.assertIn("mean of 2 runs", result.stdout)

    def test_every_run_gets_what_the_shell_gave(self):
        show = "grep -hE 'Sig(Blk|Ign)|Cpus_allowed:|open files' /proc/self/status /proc/self/limits"
        self.shell(f"ulimit -Sn 200; {show} >trace; percore stat -r 3 -o /dev/null -- {show} >>trace").expect()
        self.assertEqual(self.lines(), self.lines()[:4] * 4)

    def test_a_failed_run_ends_the_series(self):
        result = self.stat("-r", 5, "--", "sh", "-c", "echo >>trace; test $(wc -l <trace) -lt 3 || exit 7")
        self.assertEqual(result.tables(7)[-1]["runs"], 2)
        self.assertEqual(len(self.lines()), 3)
        self.assertIn("run 3 of 5 ended with status 7", result.stderr)
        self.stat("-r", 2, "--", "no-such-command").expect(127)

    def test_a_signal_ends_the_series_even_if_the_command_survives(self):
        script = "trap 'exit 0' INT; echo >>trace; test $(wc -l <trace) -lt 3 || while :; do sleep 0.02; done"
        process = self.start("percore", "stat", "--format=json", "-r", 99, "--", "sh", "-c", script)
        wait_until(lambda: (self.directory / "trace").exists() and len(self.lines()) == 3, "run 3")
        process.send_signal(signal.SIGINT)
        self.assertEqual(self.finish(process).tables(130)[-1]["runs"], 2)
        self.assertEqual(len(self.lines()), 3)

    def test_progress_is_shown_only_on_a_terminal(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        result = self.stat("-r", 2, "--warmup", 1, "--", "true", stderr=theirs)
        os.close(theirs)
        self.assertEqual(len(parse_json(result.stdout)), 3)
        self.assertRegex(os.read(ours, 1 << 16).decode(), "(?s)warm-up 1 of 1.*run 2 of 2")
        self.assertNotIn("run 1", self.stat("-r", 2, "--", "true").stderr)

    def test_commands_take_turns(self):
        commands = ["--run", "echo a >>trace", "--run", "echo b >>trace; echo out; sleep 0.3"]
        line = self.percore("compare", "--format", "json", "-r", 2, "--warmup", 1, *commands).table()
        self.assertEqual(self.lines(), list("ababab"))
        self.assertEqual((line["base"], line["base_runs"], line["runs"]), ("echo a >>trace", 2, 2))
        self.assertGreater(row_of(line, "Elapsed [s]")["value"], 0.3)

    def test_a_failed_command_is_not_compared(self):
        result = self.percore("compare", "--run", "true", "--run", "exit 1")
        self.assertEqual(result.expect(3).stdout, "")
        self.assertIn("'exit 1' ended with status 1", result.stderr)

    def test_limits_in_stat(self):
        self.stat("--fail-if", "Elapsed>0.01", "--", "sleep", "0.02").table(1)
        self.stat("--fail-if", "Elapsed>1000", "--", "true").table(0)
        self.stat("--fail-if", "Elapsed>0", "--", "sh", "-c", "exit 9").table(9)

    def test_a_mistyped_limit_costs_no_run(self):
        for words in ["stat"], ["stat", "-r", 2], ["compare", "--run", "true", "--run"]:
            command = ["touch ran"] if "--run" in words else ["touch", "ran"]
            result = self.percore(words[0], "--fail-if", "Bussy>0", *words[1:], *command)
            self.assert_refused(result, 2, "Bussy", "Busy")
            self.assertFalse((self.directory / "ran").exists())

    def test_a_limit_holds_for_each_metric_of_its_name(self):
        low, high = (self.write(f"{it}.txt", f"METRICS\nMine {it}+0*faults\n") for it in (1, 9))
        for groups in (low, high), (high, low):
            options = ("--task", "-g", groups[0], "-g", groups[1], "--fail-if")
            self.stat(*options, "Mine>5", "--", "true").tables(1)
            self.stat(*options, "Mine>10", "--", "true").tables(0)
            self.stat(*options, "Mine#1>5", "--", "true").tables(0)
            self.percore("record", "-o", groups[0].stem, *options[:-1], "--", "true").expect(0)
        line = self.percore("compare", "--format", "json", 1, 9).table()
        self.assertEqual([row_of(line, name)["change"] for name in ("Mine#1", "Mine#9")], [0, 0])

    def test_the_options_that_need_a_command_take_that_of_run(self):
        commands = ("--run", "true", "--run", "true")
        self.percore("compare", "--task", "-C", CPUS[0], "--pin-threads", *commands).expect()

    def test_bad_options(self):
        for word, arguments in {
            "needs a command": ["stat", "-r", "2"],
            "from 1": ["stat", "-r", "0", "--", "true"],
            "--timeline": ["stat", "-r", "2", "--timeline", "--", "true"],
            "two or more": ["compare", "--run", "true"],
            "missing": ["compare", "--run", "true", "missing"],
        }.items():
            with self.subTest(word):
                self.assert_refused(self.percore(*arguments), 2, word)
