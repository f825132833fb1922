"""Going back in time, and changing what is measured without a restart."""

import os

from support.host import CPUS, needs_root, needs_two_cpus
from support.results import parse_json
from support.sysroot import grid
from support.tmux import ScreenCase, table_lines


class Time(ScreenCase):
    def watch_a_change(self):
        """CPU 0 was 20 % busy for a while, and now is 80 % busy."""
        screen = self.watch(tree=self.machine(grid(cores=2), {0: 20, 1: 40}))
        screen.expect_table({0: "20.0"})
        screen.wait_for_frames(1)
        self.change(screen, 80)
        return screen

    def change(self, screen, busy):
        self.tree.busy[0] = busy
        screen.expect_table({0: f"{busy}.0"})

    def table(self, screen, name):
        return parse_json(self.dump(screen, name))[0]

    def test_pause_holds_the_table_while_sampling_goes_on(self):
        screen = self.watch_a_change()
        screen.press("p")
        paused_s = float(screen.expect(r"paused at ([\d.]+) s")[1])
        self.tree.busy[0] = 5
        self.assertEqual(self.table(screen, "a.json"), self.table(screen, "b.json"))
        screen.expect_table({0: "80.0"})
        screen.until(lambda text: screen.press(">") or table_lines(text)["0"][0] == "5.0", "later")
        self.assertGreater(screen.clock_s(), paused_s)
        screen.press("p")
        screen.expect_no("paused")

    def test_steps_go_by_single_samples(self):
        screen = self.watch_a_change()
        screen.press("p")
        now = self.table(screen, "now.json")
        screen.press(",")
        before = self.table(screen, "before.json")
        screen.press(",", ".")
        self.assertEqual(self.table(screen, "again.json")["time"], before["time"])
        self.assertLess(before["time"], now["time"])
        screen.press(*"<" * 30, ",")
        screen.expect("oldest sample")
        screen.expect_table({0: "20.0"})
        first = self.table(screen, "first.json")
        self.assertEqual(first["time"], first["seconds"])
        screen.press("Escape")
        screen.expect_table({0: "80.0"})

    def test_cumulative(self):
        screen = self.watch_a_change()
        screen.press("c")
        screen.expect("cumulative")
        table = self.table(screen, "all.json")
        self.assertEqual(table["time"], table["seconds"])
        self.assertTrue(20 < table.metric("Busy [%]").value["0"] < 80)
        screen.expect_table({1: "40.0"})
        screen.press("c")
        screen.expect_table({0: "80.0"})

    def test_a_marked_range(self):
        screen = self.watch_a_change()
        screen.press("m")
        start_s = float(screen.expect(r"range starts at ([\d.]+) s")[1])
        screen.wait_for_frames(0.5)
        screen.press("m")
        screen.expect(rf"range {start_s} s to ")
        screen.expect("paused")
        table = self.table(screen, "range.json")
        self.assertAlmostEqual(table["time"] - table["seconds"], start_s, delta=0.051)
        self.assertGreater(table["seconds"], 0.35)
        self.assertAlmostEqual(table.metric("Busy [%]").value["0"], 80)
        screen.press(*"<" * 30)
        screen.expect(rf"range [\d.]+ s to {start_s} s")
        screen.press("m")
        screen.expect_no("range")

    def test_changes_from_a_baseline(self):
        screen = self.watch_a_change()
        screen.press("m")
        screen.wait_for_frames()
        screen.press("b")
        screen.expect_table({0: "0.0", 1: "0.0"})
        screen.expect_no("range")
        self.tree.busy = {0: 60, 1: 70}
        screen.expect_table({0: "-20.0", 1: "+30.0", "Total": "+5.0"})
        screen.press("m")
        screen.wait_for_frames()
        changes = self.table(screen, "changes.json").metric("Change in Busy [%]")
        self.assertAlmostEqual(changes.value["0"], -20)
        screen.press("%")
        screen.expect_table({0: "-25.0", 1: "+75.0"})
        screen.press("F")
        screen.expect_table({"all": "+8.3"})
        screen.press("b")
        screen.expect_table({"all": "65.0"})

    def test_interval(self):
        screen = self.watch()
        for key, interval in ("+", "200 ms"), ("=", "500 ms"), ("-", "200 ms"):
            screen.press(key)
            screen.expect(f"every {interval}")
        screen.press("t")
        screen.enter("1us")
        screen.expect("the shortest interval is")
        screen.press("BSpace", "BSpace", "Home", "DC")
        screen.enter("0.7")
        screen.expect("every 700 ms")
        screen.expect(r"last [67]\d\d ms")

    def test_the_chart_and_the_detail_pane_agree_with_a_fast_table(self):
        screen = self.watch(tree=self.machine(grid(cores=2), {0: 20, 1: 40}), size=(120, 40))
        pattern = r"▸ 0 +\S+ +([\d.]+) (?:.*\n)+.*CPU 0: ([\d.]+) (?:.*\n)+. Value +([\d.]+) = "
        for busy in range(10, 100, 10):
            self.tree.busy[0] = busy
            screen.expect_table({0: f"{busy}.0"})
            table, chart, detail = map(float, screen.expect(pattern).groups())
            self.assertEqual((chart, round(detail, 1)), (table, table))

    def test_frames_show_the_time_since_the_last_one(self):
        self.watch("-t", "5ms").expect(r"last (9\d|1\d\d)(\.\d)? ms")


class Groups(ScreenCase):
    def test_pick_a_group(self):
        screen = self.watch(size=(120, 40))
        screen.press("g")
        screen.expect(r"OVERVIEW +Load")
        screen.expect(r"TLB_DATA .* × .*no PMU")
        screen.expect_no(r"SCHED .* × ")
        screen.type("scheduler")
        screen.expect(r"▸ SCHED ")
        screen.press("Enter")
        screen.expect(r"SCHED · every")
        screen.expect_table({1: "95.0 0.0"})
        screen.press("g")
        screen.enter("TLB_DATA")
        screen.expect("can be measured: .*no PMU")
        screen.press("C-w")
        screen.click("OVERVIEW +Load")
        screen.expect(r"Busy \[%\] on CPU 0")

    def test_a_row_of_the_whole_machine_is_starred_among_some_cpus(self):
        self.watch("-c", 1).expect(r"/s\*(.*\n)+.*\* whole machine")

    def test_a_group_file(self):
        self.write("idle.txt", "METRICS\nIdle [%] 100-100*proc.busy/proc.total\n")
        screen = self.watch()
        screen.press("g")
        screen.enter("./idle.txt")
        screen.expect_table({0: "90.0", 1: "5.0"})

    def test_a_new_metric(self):
        screen = self.watch("-g", "SCHED", size=(140, 40))
        screen.press("n")
        screen.enter("Half [%]=50*proc.bussy/proc.total")
        screen.expect("unknown event 'proc.bussy'")
        screen.press("C-u")
        screen.enter("Half [%]=instructions/2")
        screen.expect("cannot measure instructions")
        screen.press("C-u")
        screen.enter("Half [%]=50*proc.busy/proc.total")
        screen.expect(r"SCHED\+ · every")
        screen.expect(r"Half \[%\] on CPU 0")
        screen.until(lambda text: table_lines(text).get("1", [])[-1:] == ["47.5"], "half of 95")
        screen.expect_table({1: "95.0"})

    def test_a_refused_metric_leaves_the_group_counting(self):
        screen = self.watch()
        screen.press("g")
        screen.enter("SCHED")
        screen.expect("SCHED · every")
        screen.press("c")
        screen.expect(r"cumulative, [1-9]")
        before = parse_json(self.dump(screen, "before.json"))[0]
        screen.press("n")
        screen.enter("Half=instructions/2")
        screen.expect("cannot measure instructions")
        screen.press("Escape")
        screen.until(lambda text: "New metric" not in text, "the prompt to close")
        after = parse_json(self.dump(screen, "after.json"))[0]
        self.assertAlmostEqual(after["time"] - after["seconds"], before["time"] - before["seconds"], 6)

    def test_a_metric_without_a_value_is_named_beside_what_is_missing(self):
        screen = self.watch()
        screen.press("n")
        screen.enter("Odd=proc.busy/0")
        screen.expect(r"Not shown: Odd \(undefined\)\. No ")

    @needs_root
    def test_search_and_add_an_event(self):
        screen = self.screen(
            "-t", "100ms", "--task", "--", "work", "nap", "100000000", size=(140, 40)
        )
        screen.press("e")
        screen.type("cpu-clo")
        screen.expect("▸ cpu-clock")
        screen.press("Tab", "Enter")
        screen.expect(r"cpu-clock \[/s\] on CPU")
        screen.press("c")
        screen.expect(r"cumulative, [\d.]+ s")
        table = parse_json(self.dump(screen, "added.json"))[0]
        self.assertGreater(table.metric("cpu-clock [/s]")["total"], 0)
        self.assertLess(table["seconds"], table["time"])


class Cpus(ScreenCase):
    def test_measure_only_the_selected(self):
        screen = self.watch()
        screen.press("M")
        screen.expect("Select CPUs first")
        screen.press("a")
        screen.expect("selected: 0-7")
        screen.press("a", "j", "Space", "G", "Space", "k", "Space", "Space")
        screen.expect("selected: 1,7 ")
        screen.press("M")
        screen.expect_order("1 7 Total")
        screen.expect_table({"Total": "87.5"})
        screen.expect("2 of 8 CPUs")
        screen.press("M")
        screen.expect_table({3: "0.0", "Total": "50.0"})

    def test_the_final_tables_keep_what_was_counted_before(self):
        screen = self.watch("-o", "out.json", size=(140, 40))
        screen.expect_table({"Total": "50.0"})
        screen.press("Space", "M")
        screen.expect_order("0 Total")
        screen.press("q")
        screen.expect("the measured CPUs changed")
        screen.expect_exit()
        table = parse_json((self.directory / "out.json").read_text())[0]
        self.assertEqual(table["seconds"], table["time"])
        self.assertEqual([round(table.metric("Busy [%]").value[cpu]) for cpu in "137"], [95, 0, 80])

    def test_select_by_expression(self):
        screen = self.watch()
        screen.press("x")
        screen.enter("2-9")
        screen.expect(r"CPU 8|8.* not exist")
        screen.press("C-u")
        screen.enter("S1")
        screen.expect("selected: 2-3,6-7")
        screen.press("Escape")
        screen.expect_no("selected")

    @needs_two_cpus
    def test_pin_the_workload_and_a_thread(self):
        first, second = CPUS[:2]
        script = "echo $$ >pid; exec work threads 2 sleep 100000"
        screen = self.screen("--", "sh", "-c", script, size=(120, 30))
        screen.press("4")
        screen.expect(r"(.*work-\d+ .*\n){3}")
        threads = sorted(
            map(int, os.listdir(f"/proc/{(self.directory / 'pid').read_text().strip()}/task"))
        )
        screen.press("1", "x")
        screen.enter(str(second))
        screen.press("P", "Enter")
        screen.expect(f"Pinned the workload to {second}")
        screen.expect(f"pinned to {second}")
        self.assertEqual([os.sched_getaffinity(it) for it in threads], [{second}] * 3)
        screen.press("4")
        screen.click(rf"work-{threads[2]} ")
        screen.press("P")
        screen.expect(f"Pin thread {threads[2]}, work")
        screen.enter(str(first))
        screen.expect(rf"▸work-{threads[2]} .* sleeping +{first} ")
        self.assertEqual(
            [os.sched_getaffinity(it) for it in threads], [{second}, {second}, {first}]
        )

    def test_a_refusal_to_pin_says_why(self):
        screen = self.screen()
        screen.press("P")
        screen.expect("There is no workload to pin")
        screen = self.screen("--", "sleep", "100")
        screen.press("P")
        screen.enter("8000")
        screen.expect(r"│ [^>]*8000")
