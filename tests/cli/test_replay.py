"""Reading recordings: the fixtures, the shipped one, and changed copies of them."""

import json
from dataclasses import replace

from support.host import HostCase
from support.recording import (
    FIXTURE,
    MAGIC,
    SAMPLE,
    SCHEMA,
    SNAPSHOTS,
    read_frames,
    read_snapshots,
    with_schemas_changed,
    write_frames,
)
from support.results import parse_json

ODD_NAME = '=1+1 "a,b" \\ | <b>*x* \x1b[2J\n#'


class ReplayCase(HostCase):
    def report(self, source, *options, **keywords):
        """`source` is a path, or the bytes of a file."""
        if isinstance(source, bytes):
            (self.directory / "run").write_bytes(source)
            source = "run"
        return self.percore("report", "--format", "json", *options, source, **keywords)

    def times_ns(self, source):
        result = self.report(source, "--timeline", "--by", "all", "-g", "OVERVIEW")
        return [round(table["time"] * 1e9) for table in result.tables()], result.stderr


class VersionOne(ReplayCase):
    def test_it_gives_what_stat_printed_when_it_was_made(self):
        expected = parse_json(FIXTURE.with_suffix(".json").read_text())
        result = self.report(FIXTURE)
        self.assertEqual((len(result.tables()), result.stderr), (3, ""))
        for table, then in zip(result.tables(), expected):
            self.assert_keeps(table, then, *then.keys() - {"findings"})
            found = [(finding["kind"], finding["cpus"]) for finding in table["findings"]]
            self.assertIn(("slow-core", [2]), found)

    def test_a_reader_written_from_the_manual_gets_the_same_counts(self):
        frames = read_frames(FIXTURE.read_bytes())
        schemas = {
            frame.offset: json.loads(frame.content) for frame in frames if frame.kind == SCHEMA
        }
        (_, first), *_, (time_ns, last) = (
            snapshot
            for frame in frames
            if frame.kind == SNAPSHOTS
            for snapshot in read_snapshots(frame, schemas[frame.schema_offset]["readings"])
        )
        schema = schemas[max(schemas)]
        event = next(e for e in schema["groups"][0]["events"] if e["name"] == "instructions")
        channel = schema["channels"][event["bindings"][0]["terms"][0]["channel"]]
        index = channel["readings"][5]
        reading = {field: last[index][field] - first[index][field] for field in last[index]}
        table = self.report(FIXTURE).tables()[0]
        self.assertEqual(table["time"], time_ns / 1e9)
        self.assertEqual(
            table.event("instructions").value["5"],
            round(reading["count"] * reading["enabled"] / reading["counted"]),
        )

    def test_added_keys_and_kinds_of_frame_are_passed_over(self):
        def add_keys(schema):
            for place in (schema, schema["machine"], schema["channels"][0], schema["groups"][0]):
                place["from a later release"] = {"list": [1, None]}

        frames = read_frames(with_schemas_changed(FIXTURE.read_bytes(), add_keys))
        frames.insert(3, replace(frames[1], kind=77, offset=-1).holding(b"news"))
        self.assertEqual(self.times_ns(write_frames(frames)), self.times_ns(FIXTURE))
        self.assertEqual(self.report(write_frames(frames)).stdout, self.report(FIXTURE).stdout)

    def test_a_newer_version_is_refused_by_name(self):
        newer = MAGIC + b"\5" + FIXTURE.read_bytes()[len(MAGIC) + 1 :]
        self.assert_refused(self.report(newer), 2, "version 5", "newer release")

    def test_any_locale_gives_the_same_bytes(self):
        self.shell("localedef -i de_DE -f UTF-8 ./de_DE.UTF-8").expect()
        german = {"LOCPATH": str(self.directory), "LC_ALL": "de_DE.UTF-8"}
        custom = ["--metric", "M=0.5*1.0E-06*cycles", "-g", "CUSTOM", "--from", "0.5", "--timeline"]
        for options in (custom, [*custom, "--format", "csv"], ["--format", "prometheus"]):
            plain = self.report(FIXTURE, *options, env={"LC_ALL": "C"}).expect()
            self.assertEqual(self.report(FIXTURE, *options, env=german).stdout, plain.stdout)
        recorded, given = self.report(FIXTURE, *custom, env=german).tables()[:2]
        cycles = given.event("cycles").value["5"]
        self.assert_near(recorded.metric("Small").value["5"], cycles / 1e6, 1e-9)
        self.assert_near(given.metric("M").value["5"], cycles / 2e6, 1e-9)


class Sample(ReplayCase):
    """The true rates stand in tools/sample-recording and tests/guest/machines/haswell."""

    def test_it_says_that_it_is_simulated(self):
        self.assertIn("CPU name: Simulated", self.percore("report", SAMPLE).expect().stdout)

    def test_windows(self):
        for start, end, ipc, watts in ((0, 4, 0.5, 35), (6, 9, 2, 48), (11.5, 14, 0.4, 44)):
            table = self.report(SAMPLE, "-g", "overview", "--from", start, "--to", end).table()
            self.assertAlmostEqual(table["time"], end, delta=0.1)
            self.assertAlmostEqual(table["seconds"], end - start, delta=0.1)
            self.assert_near(table.metric("IPC").value["7"], ipc, 1)
            self.assert_near(table.metric("Power [W]")["total"], watts, 1)
        intervals = self.report(SAMPLE, "-g", "MEM", "--from", "2", "--to", "3", "--timeline")
        self.assertEqual([round(table["time"], 1) for table in intervals.tables()], [2.5, 3])
        for window in (["--from", "99"], ["--from", "3", "--to", "2"]):
            self.assert_refused(self.report(SAMPLE, *window), 2, "no interval", "0 s to 2")

    def test_other_groups_metrics_and_folds(self):
        branch = self.report(SAMPLE, "-g", "BRANCH", "--to", "4").table()
        self.assert_near(branch.metric("Branch misprediction ratio").value["5"], 0.01, 1)
        custom = ["-e", "cpu-cycles", "--metric", "CPI=cycles/INSTR_RETIRED_ANY", "--to", "4"]
        table = self.report(SAMPLE, *custom, "--by", "core").table()
        self.assert_near(table.metric("CPI").value["socket0-core2"], 3535 / 8767.5, 1)
        self.assert_near(table.metric("cpu-cycles [/s]").value["socket0-core1"], 835e6, 1)

    def test_what_was_not_recorded_is_refused_or_absent(self):
        self.assert_refused(self.report(SAMPLE, "-e", "r1234"), 3, "the file has no event r1234")
        self.assert_refused(self.report(SAMPLE, "-g", "OVERVEIW"), 2, "OVERVIEW")
        self.assert_refused(self.report(SAMPLE, "-g", "TLB_DATA"), 3, "the file has no event DTLB_LOAD")
        result = self.report(SAMPLE, "-g", "L3")
        self.assert_absent(result.table().metric("L3 load bandwidth [MBytes/s]"), "not-counted")
        self.assertIn("the file has no event L2_LINES_IN", result.stderr)

    def test_view_without_a_terminal_is_report(self):
        shown = self.percore("view", SAMPLE).expect().stdout
        self.assertEqual(self.shell(f"cat '{SAMPLE}' | percore report -").stdout, shown)


class Damage(ReplayCase):
    def test_a_damaged_frame_costs_that_frame(self):
        data = FIXTURE.read_bytes()
        times, _ = self.times_ns(FIXTURE)
        for frame in read_frames(data)[:-1]:
            for place in (frame.offset + 12, frame.offset + 70):
                with self.subTest(kind=frame.kind, place=place):
                    damaged = data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]
                    found, warning = self.times_ns(damaged)
                    kept = [
                        t
                        for t in [0, *times]
                        if frame.kind == SCHEMA or not frame.first_ns <= t <= frame.last_ns
                    ]
                    self.assertEqual(found, kept[1:])
                    if frame.kind == SNAPSHOTS or frame.offset == frame.schema_offset:
                        self.assertRegex(warning, rf"^percore: run: bytes {frame.offset} to .*\n$")

    def test_a_second_recording_behind_the_first_is_not_mixed_in(self):
        result = self.report(FIXTURE.read_bytes() + SAMPLE.read_bytes())
        self.assertEqual(result.stdout, self.report(FIXTURE).stdout)
        self.assertIn("goes on after the end", result.stderr)

    def test_files_that_hold_nothing(self):
        self.assert_refused(self.report(b""), 2, "run is empty")
        self.assert_refused(self.report(FIXTURE.read_bytes()[:100]), 2, "no sample")
        self.assert_refused(self.report(b"hello\n"), 2, "none of the formats")
        self.assert_refused(self.report(self.bin), 2, "directory")

    def test_sizes_and_indexes_are_checked(self):
        def setting(*path):
            def change(schema):
                for key in path[:-2]:
                    schema = schema[key]
                schema[path[-2]] = path[-1]

            return change

        event = ("groups", 0, "events", 0)
        for words, change in (
            ("limit of 1048576", setting("readings", 2**40)),
            ("at most 8192", setting("machine", "cpus", [{}] * 8193)),
            ("262144 brackets", setting("later", [[]] * 2**18)),
            ("reading", setting("channels", 0, "readings", 0, 2**20)),
            ("CPU", setting("measured", [0, 8])),
            ("domain", setting("machine", "cpus", 0, "core_instance", 8)),
            ("channel", setting(*event, "bindings", 0, "terms", 0, "channel", 9999)),
            ("core type", setting(*event, "bindings", [])),
            ("'domain' is not a name", setting(*event, "domain", "galaxy")),
            ("formula", setting("groups", 0, "metrics", 0, "formula", "1")),
            ("no group", setting("groups", [])),
        ):
            with self.subTest(words):
                result = self.report(with_schemas_changed(FIXTURE.read_bytes(), change)).expect(2)
                self.assertIn(words, result.stderr.splitlines()[-1])

    def test_values_and_machines_at_the_edge(self):
        def enlarge(schema):
            schema["groups"][0]["metrics"][0].update(formula="1e308", inputs=[])

        def forget_topology(schema):
            for cpu in schema["machine"]["cpus"]:
                cpu["known"] = False

        huge = self.report(with_schemas_changed(FIXTURE.read_bytes(), enlarge))
        row = huge.tables()[0]["metrics"][0]
        self.assertEqual((row["max"], row["avg"]), (1e308, None))
        unknown = with_schemas_changed(FIXTURE.read_bytes(), forget_topology)
        self.assertEqual(self.report(unknown, "--by", "core").tables()[0]["by"], "cpu")

    def test_names_stay_text(self):
        def rename(schema):
            group = schema["groups"][0]
            for place in (group["definition"], group["events"][0], group["metrics"][0]):
                place["name"] = ODD_NAME
            schema["machine"].update(name=ODD_NAME, host=ODD_NAME)
            schema.update(label=ODD_NAME, target=ODD_NAME)

        data = with_schemas_changed(FIXTURE.read_bytes(), rename)
        self.assertEqual(self.report(data).tables()[0]["metrics"][0]["name"], ODD_NAME)
        texts = {
            name: self.report(data, "--format", name).expect()
            for name in ("table", "csv", "json", "markdown", "prometheus")
        }
        for result in texts.values():
            self.assertNotIn("\x1b", result.stdout)
        for line in texts["csv"].csv():
            self.assertFalse([value for value in line.values() if value.startswith("=")], line)
        self.assertNotRegex(texts["markdown"].stdout, r"[^\\](<b>|\*x\*)")
        self.assertIn(r'metric="=1+1 \"a,b\" \\ | <b>*x* ?[2J?#"', texts["prometheus"].stdout)
