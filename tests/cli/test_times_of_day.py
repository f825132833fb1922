"""--from and --to take what local clocks showed."""

from datetime import datetime

from support.host import HostCase
from support.recording import heat_during, made_recording, with_schemas_changed

# The rule of Berlin, which needs no time zone files: clocks change on 29 March and 25 October 2026.
BERLIN = {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}
HOUR_S = 3600


class TimesOfDay(HostCase):
    def make(self, start, hours):
        """A recording with a sample each minute. Without a start, it does not tell its own."""
        start_s = datetime.fromisoformat(start).timestamp() if start else 0
        data = made_recording([60 * 10**9 * i for i in range(60 * hours + 1)], heat_during())
        changed = with_schemas_changed(data, lambda schema: schema.update(start=start_s))
        (self.directory / "run").write_bytes(changed)

    def report(self, *options):
        return self.percore("report", "--format", "json", *options, "run", env=BERLIN)

    def window(self, *options):
        table = self.report(*options).tables()[0]
        return table["time"] - table["seconds"], table["time"]

    def test_past_midnight(self):
        self.make("2026-12-30T23:00+01:00", hours=2)
        for options, expected in {
            ("--from", "23:50", "--to", "00:10"): (3000, 4200),
            ("--from", "0:10"): (4200, 7200),
            ("--to", "23:10:40"): (0, 660),
            ("--from", "10m", "--to", "23:30"): (600, 1800),
            ("--from", "2026-12-30T23:50", "--to", "2026-12-31 00:10:00"): (3000, 4200),
            ("--from", "23:00", "--to", "01:00"): (0, 7200),
            ("--from", "22:00", "--to", "06:00"): (0, 7200),
            ("--from", "00:30", "--to", "2027-01-05T00:00"): (5400, 7200),
            ("--from", "20:00", "--to", "23:10"): (0, 600),
        }.items():
            with self.subTest(options):
                self.assertEqual(self.window(*options), expected)

    def test_the_minute_in_which_a_file_starts_or_ends_is_in_it(self):
        self.make("2026-12-30T03:10:20+01:00", hours=1)
        self.assertEqual(self.window("--from", "03:10", "--to", "04:11"), (0, HOUR_S))
        self.assert_refused(self.report("--from", "03:10:00"), 2, "03:10:20 to 04:10:20")

    def test_several_days(self):
        self.make("2026-12-28T12:00+01:00", hours=50)
        first = self.report("--from", "03:00", "--to", "04:00")
        self.assertEqual(first.tables()[0]["time"], 16 * HOUR_S)
        self.assertIn(f"give its date or {39 * HOUR_S}s", first.stderr)
        second = ("--from", "2026-12-30T03:00", "--to", "04:00")
        self.assertEqual(self.window(*second), (39 * HOUR_S, 40 * HOUR_S))
        self.assertEqual(self.report(*second).stderr.count("takes the first"), 0)

    def test_clocks_skip_an_hour(self):
        self.make("2026-03-29T01:00+01:00", hours=3)
        self.assertEqual(self.window("--from", "01:50", "--to", "03:10"), (3000, 4200))
        self.assert_refused(self.report("--from", "02:30"), 2, "01:00:00 CET to 05:00:00 CEST")

    def test_clocks_repeat_an_hour(self):
        self.make("2026-10-25T01:00+02:00", hours=4)
        self.assertEqual(self.window("--from", "02:50", "--to", "02:10"), (6600, 7800))
        self.assertEqual(self.window("--from", "01:50", "--to", "03:10"), (3000, 11400))
        self.assertIn("10200s", self.report("--from", "2026-10-25T02:50").stderr)

    def test_a_time_outside_says_what_the_file_covers(self):
        self.make("2026-12-30T23:00+01:00", hours=2)
        for options in (
            ["--from", "22:59"],
            ["--to", "01:01"],
            ["--from", "2026-12-29T23:30"],
            ["--from", "00:10", "--to", "23:50"],
            ["--from", "3h"],
            ["--from", "21:00", "--to", "22:00"],
            ["--from", "02:00", "--to", "03:00"],
            ["--from", "02:00", "--to", "00:30"],
        ):
            with self.subTest(options):
                covers = "2026-12-30 23:00:00 to 2026-12-31 01:00:00 CET"
                self.assert_refused(self.report(*options), 2, "run", covers)

    def test_a_file_without_a_start(self):
        self.make(None, hours=1)
        self.assert_refused(self.report("--to", "03:10"), 2, "when it was made", "0 s to 3600 s")

    def test_bad_forms_are_refused_before_the_file_is_read(self):
        for text in ("24:00", "3:60", ":10", "03:10:", "03:10pm", "2026-02-30T03:10", "1-1 3:10"):
            with self.subTest(text):
                self.assert_refused(self.report("--from", text), 2, "--from", "no time of day")

    def test_compare_takes_the_same_hours_of_two_nights(self):
        self.make("2026-12-29T23:00+01:00", hours=2)
        (self.directory / "run").rename(self.directory / "earlier")
        self.make("2026-12-30T23:30+01:00", hours=2)
        options = ["--format", "json", "--from", "23:50", "--to", "00:10", "earlier", "run"]
        rows = self.percore("compare", *options, env=BERLIN).table()["rows"]
        (elapsed,) = [row for row in rows if row["name"] == "Elapsed [s]"]
        self.assertEqual((elapsed["base"], elapsed["value"]), (1200, 1200))
