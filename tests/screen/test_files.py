"""percore view, and recordings that the live view makes."""

import datetime
import os
import signal

from support.host import TOP, is_running, wait_until
from support.recording import SAMPLE, with_schemas_changed
from support.tmux import BUSY, SMALL, Screen, ScreenCase

FIRST = {str(cpu): f"{busy}.0" for cpu, busy in BUSY.items()}
SECOND = dict.fromkeys(FIRST, "40.0")


class View(ScreenCase):
    def record(self):
        """Three seconds: as in FIRST until a frame is written, and then as in SECOND."""
        tree = self.machine()
        options = ["--sysroot", tree, "-g", "OVERVIEW", "-g", "SCHED", "-t", "100ms", "-S", "3s"]
        process = self.start("percore", "record", *options, "-o", "run.percore")
        wait_until(lambda: self.length_s() > 0.5, "the first frame")
        tree.busy = dict.fromkeys(SMALL, 40)
        self.finish(process).expect()
        return "run.percore"

    def length_s(self):
        result = self.percore("report", "--format", "json", "run.percore")
        return 0 if result.status else result.tables()[0]["time"]

    def test_the_header_has_the_interval_that_was_asked_for(self):
        """Both were made with -t 500ms. One starts with a late sample, and one ends with a short one."""
        for name, end in ("modelled-tasks", "7.5"), ("simulated-haswell", "20.4"):
            screen = self.screen("view", TOP / f"doc/{name}.percore")
            for key, time in ("}", end), ("{", "0.5"), (".", "1.0"):
                screen.press(key)
                screen.expect(f"every 500 ms · ■ {time} s of")
        summary = self.screen("view", TOP / "tests/data/perf_stat/repeated.txt", ready=r"4\.0 s of 4")
        self.assertNotIn("every", summary.text().splitlines()[0])

    def test_plays_steps_seeks_and_marks(self):
        name = self.record()
        screen = self.screen("view", name, ready=r"s of 3\.0 s", env={"TZ": "UTC"})
        screen.expect(r"■ 3\.0 s of 3\.0 s")  # by itself
        screen.expect_table(SECOND)
        screen.press("{")
        screen.expect(r" 0\.[1-4] s of 3\.0 s")
        screen.press(".")
        screen.expect_table(FIRST)

        screen.press("@")
        screen.enter("1")
        screen.expect(r" 1\.0 s of 3\.0 s")
        screen.press("m", "@")
        screen.enter("2s")
        screen.expect(r"range 1\.0 s to 2\.0 s")
        self.dump(screen, "range.json")
        report = self.percore("report", "--from", "1", "--to", "2", "--format", "json", name)
        shown = self.shell("cat range.json").table()
        self.assertEqual(shown["metrics"], report.tables()[0]["metrics"])

        screen.press("Escape", "@")
        screen.enter("9")
        screen.expect("after the newest sample, at 3.0 s")
        moment = datetime.datetime.fromtimestamp(int(shown["start"]) + 2, datetime.timezone.utc)
        screen.press("Escape", "{", "@")
        screen.enter(f"{moment:%T}")
        screen.expect(r" (1\.\d|2\.0) s of 3\.0 s")

        screen.press("{", "+", "+", "p")
        screen.expect(r"4x.* 3\.0 s of 3\.0 s")
        screen.press("q")
        screen.expect_exit()

    def test_a_short_file_has_its_times_in_milliseconds(self):
        self.percore("record", "-t", "5ms", "-S", "13ms", "-o", "run.percore").expect()
        length_s = self.length_s()
        screen = self.screen("view", "run.percore", ready=r" s of ")
        shown_s = float(screen.expect(r" s of ([\d.]+) s")[1])
        # A loaded machine can stretch the run until tenths of a second suffice.
        self.assertAlmostEqual(shown_s, length_s, delta=0.00051 if length_s < 0.09 else 0.051)

    def test_a_range_can_be_ended_while_paused(self):
        screen = self.screen("view", SAMPLE, ready=r" s of ")
        screen.press("{", "m", ">", "m")
        screen.expect("The range ends at")
        screen.expect(r"range 0\.5 s to 5\.5 s")
        screen.press("m")
        screen.expect_no(r"range 0\.5 s")

    def test_other_groups_metrics_folds_and_views(self):
        screen = self.screen("view", "--from", "2", self.record(), ready=r"3\.0 s of 3\.0 s")
        screen.press("g")
        screen.enter("SCHED")
        screen.expect(r"SCHED.*\n(.*\n)+.*User")
        screen.press("n")
        screen.enter("Twice=200*proc.busy/proc.total")
        screen.expect(r"Twice(.*\n)+.* 80\.0")
        screen.press("g")
        screen.enter("TLB_DATA")
        screen.expect("nothing of the group TLB_DATA")
        screen.press("Escape", "f")
        screen.expect("socket1-core1")
        screen.press("4")
        screen.expect("This file holds no tasks")
        screen.press("3")
        screen.expect("Min to Max")
        screen.press("Tab")
        screen.expect("^│ +Total ")
        os.kill(screen.pid(), signal.SIGTERM)
        screen.expect_exit()

    def test_a_new_metric_needs_all_its_events_on_one_core_type(self):
        def make_hybrid(schema):
            """CPUs 0-3 count only instructions, and CPUs 4-7 only cycles."""
            machine = schema["machine"]
            machine["core_types"] = [{**machine["core_types"][0], "name": name} for name in "PE"]
            for number, cpu in enumerate(machine["cpus"]):
                cpu["type"] = number // 4
            absent = {"terms": [], "absent": "unsupported", "cause": "this core type lacks it"}
            for group in (*schema["groups"], schema["evidence"]):
                for event in group["events"]:
                    (own,) = event["bindings"]
                    by_name = {"instructions": [own, absent], "cycles": [absent, own]}
                    event["bindings"] = by_name.get(event["name"], [own, own])

        hybrid = with_schemas_changed(SAMPLE.read_bytes(), make_hybrid)
        (self.directory / "hybrid").write_bytes(hybrid)
        screen = self.screen("view", "hybrid", ready=r" s of ")
        screen.press("n")
        screen.enter("Both=instructions/cycles")
        screen.expect("cannot measure Both: this core type lacks it")
        screen.press("C-u")
        screen.enter("One=cycles/time")
        screen.expect(r"OVERVIEW\+")

    def test_names_from_a_piped_file_stay_text(self):
        def rename(schema):
            group = schema["groups"][0]
            group["metrics"][0]["name"] = group["definition"]["name"] = "a\x1b]2;x\x07\nb"
            schema.update(label="\x1b]2;x\x07", command=["\x1b]2;x\x07"])

        (self.directory / "odd").write_bytes(with_schemas_changed(SAMPLE.read_bytes(), rename))
        screen = Screen(self, 120, 30)
        screen.run("cat odd | percore view")
        screen.expect(r"standard input.*a\?\]2;x\?\?b")
        screen.press("q")
        screen.expect_exit()
        self.assertNotIn(b"\x1b]2;x", screen.log.read_bytes())

    def test_the_live_view_saves_its_ring_and_records_its_changes(self):
        screen = self.watch("--record", "whole.percore")
        screen.wait_for_frames()
        screen.press("g")
        screen.enter("SCHED")
        screen.expect("User")
        screen.wait_for_frames()
        screen.press("w")
        screen.enter("ring.percore")
        screen.expect(r"Saved \d+ samples in ring.percore")
        screen.press("w")
        screen.enter("ring.percore")
        screen.expect(r"exists\. Replace it\?")
        screen.press("n", "q")
        screen.expect_exit()

        intervals = {}
        for name in ("ring.percore", "whole.percore"):
            added, first = self.percore("report", "--format", "json", name).tables()
            self.assertEqual([added["group"], first["group"]], ["SCHED", "OVERVIEW"])
            self.assertLess(added["seconds"], first["seconds"] - 0.2)
            self.assertEqual(round(added.metric("User [%]").value["1"], 6), BUSY[1])
            intervals[name] = self.percore("report", "--timeline", "--format", "csv", name).stdout
        self.assertTrue(intervals["whole.percore"].startswith(intervals["ring.percore"]))

        # Before SCHED began there is nothing of it, and the view goes there all the same.
        screen = self.screen("view", "-g", "SCHED", "ring.percore", ready="SCHED")
        screen.press("}")
        screen.expect_lines(**{"1": "95.0"})
        screen.press("m", "{", "c", "}", "q")
        screen.expect_exit()

    def test_a_dump_spares_a_recording(self):
        screen = self.watch("--record", "run.percore")
        screen.press("d")
        screen.enter("run.percore")
        screen.expect("is a recording")

    def test_a_lost_terminal_leaves_a_whole_recording(self):
        screen = self.watch("--record", "run.percore")
        screen.wait_for_frames()
        pid = screen.pid()
        screen.close()
        wait_until(lambda: not is_running(pid), "the end of percore")
        result = self.percore("report", "--format", "json", "run.percore")
        self.assertNotIn("breaks off", result.stderr)
        self.assertEqual(round(result.table().metric("Busy [%]").value["1"], 6), BUSY[1])
