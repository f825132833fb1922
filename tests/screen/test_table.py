"""The table and the keys that change what it shows."""

from support.results import parse_boxes, parse_csv, parse_json
from support.sysroot import grid
from support.tmux import BUSY, ScreenCase

STATS = {"Total": "50.0", "Min": "0.0", "Max": "95.0", "Avg": "50.0"}
LINES = {cpu: f"{busy}.0" for cpu, busy in BUSY.items()}


class Table(ScreenCase):
    def test_a_line_for_each_cpu_and_stat(self):
        screen = self.watch(size=(80, 24))
        screen.expect_table({**LINES, **STATS})
        screen.expect(r"percore +Fixture CPU.*OVERVIEW · every 100 ms")
        screen.expect(r"all tasks, user\+kernel")
        screen.expect(r"^ ! .*IPC")
        screen.expect(r"^ \? Help  q Quit")
        screen.press("q")
        screen.expect_exit()

    def test_numbers_come_long_before_a_long_interval_ends(self):
        screen = self.watch("-t", "1m")
        screen.expect_table(LINES)
        screen.expect("every 60 s")

    def test_bars_and_sparklines_follow_the_values(self):
        screen = self.watch()
        screen.expect(r" 3 +─{12} +0\.0 .*▁{5}")
        screen.expect(r" 4 +━{6}─{6} +50\.0 .*▄{5}")
        screen.expect(r" 1 +━{11}╸ +95\.0 .*▇{5}")

    def test_sort(self):
        screen = self.watch()
        screen.press("s")
        screen.expect_order("1 7 6 5 4 2 0 3 Total")
        self.tree.busy[3] = 100
        screen.expect_order("3 1 7")
        screen.expect(r"▸ 3 ")
        screen.press("s")
        screen.expect_order("0 2 4 5 6 7 1 3 Total")
        screen.press("s")
        screen.expect_order("0 1 2 3 4 5 6 7 Total")

    def test_fold_and_unfold_keep_the_cursor(self):
        screen = self.watch()
        screen.press("Down", "j", "Down", "k")
        screen.expect(r"▸ 2 ")
        screen.press("f")
        screen.expect_table({"socket0-core0": "30.0", "socket0-core1": "80.0", "Min": "30.0"})
        screen.expect(r"▸ socket1-core0 ")
        for name in "cache", "node", "socket":
            screen.press("f")
            screen.expect_table({f"{name}0": "55.0", f"{name}1": "45.0", "Total": "50.0"})
        screen.press(*"FFFF")
        screen.expect(r"▸ 2 ")
        screen.press("F")
        screen.expect_table({"all": "50.0"})

    def test_enter_goes_down_into_a_socket_and_escape_back(self):
        screen = self.watch("--by", "socket")
        screen.press("j", "Enter")
        screen.expect("^ all > socket1 ")
        screen.expect_order("2 3 6 7 Total")
        screen.expect_table({6: "70.0", "Total": "45.0", "Max": "80.0"})
        screen.press("Enter")
        screen.expect("No processes: .*--sysroot")
        screen.press("Escape")
        screen.expect("▸ socket1 ")
        screen.expect_table({"Total": "50.0"})
        screen.press("2", "Home", "Enter")
        screen.expect(r"CPU 0 +CPU 4 +CPU 1 +CPU 5 ")
        screen.expect_no("CPU 2")
        screen.click("^ (all) > socket0")
        screen.expect_no("all >")

    def test_what_is_missing_takes_one_line(self):
        screen = self.watch(size=(80, 24))
        screen.expect(r"╯\n ! No .*IPC.*: .* ! for more\n \? Help")

    def test_by_option(self):
        self.watch("--by", "socket").expect_table({"socket0": "55.0", "socket1": "45.0"})

    def test_a_column_for_each_cpu(self):
        screen = self.watch(size=(120, 30))
        screen.press("o")
        screen.expect(r"CPU +0 +1 +2 +3 +4 +5 +6 +7│ Total +Min +Max +Avg")
        screen.expect(
            r"Busy \[%\] +10.0 +95.0 +30.0 +0.0 +50.0 +65.0 +70.0 +80.0│ +50.0 +0.0 +95.0"
        )
        screen.resize(70, 20)
        screen.press("End")
        screen.expect(r"Busy \[%\] .* 80.0│ +50.0 +0.0 +95.0 +50.0")

    def test_stats_stay_while_the_cpus_scroll(self):
        screen = self.watch(tree=self.machine(grid(cores=64), {63: 64}), size=(80, 24))
        stats = {"Total": "1.0", "Min": "0.0", "Max": "64.0", "Avg": "1.0"}
        screen.expect_table({0: "0.0", **stats})
        page = int(screen.expect(r"CPUs 1-(\d+) of 64")[1])
        for keys, cursor in (
            ("NPage", page),
            ("C-f", 2 * page),
            ("PPage C-b", 0),
            ("G", 63),
            ("0", 0),
        ):
            screen.press(*keys.split())
            screen.expect(f"▸ {cursor} ")
            screen.expect_table(stats)

    def test_raw_events(self):
        screen = self.watch()
        screen.press("r")
        screen.expect("Events by CPU")
        screen.expect(r"proc\.\n?.*busy|busy")
        screen.expect_no("Busy")
        screen.press("r")
        screen.expect_table(LINES)

    def test_an_offline_cpu_says_why_and_leaves_the_stats(self):
        screen = self.watch()
        self.tree.set_online({0, 2, 3, 4, 5, 6, 7})
        screen.expect_table({1: "off", "Max": "80.0"})
        screen.press("j")
        screen.expect("CPU 1 is offline: ")
        self.tree.set_online(range(8))
        screen.expect_table({1: "95.0"})

    def test_detail_puts_the_numbers_into_the_formula(self):
        screen = self.watch(size=(80, 24))
        screen.expect_no("Formula")
        screen.press("j", "i")
        screen.expect(r"Busy \[%\] on CPU 1")
        screen.expect(r"Formula +100\*\(?proc.busy/proc.total")
        busy, total = screen.expect(r"Value +95(?:\.0+)? = 100\*\(?([\d.]+)/([\d.]+)").groups()
        self.assertAlmostEqual(float(busy) / float(total), 0.95)
        screen.expect(r"Source .*/proc/stat")
        screen.expect(r"Coverage +counted all of the time")
        screen.press("i")
        screen.expect_no("Formula")

    def test_go_to_a_cpu_or_metric(self):
        screen = self.watch("-g", "SCHED", size=(120, 40))
        screen.press("/")
        screen.enter("steal")
        screen.press("/")
        screen.enter("6")
        screen.expect(r"Steal \[%\] on CPU 6")
        screen.press("[", "h", "Right", "]", "Left")
        screen.expect(r"IRQ \[%\] on CPU 6")
        screen.press("/")
        screen.enter("99")
        screen.expect("CPU 99 is not measured")

    def test_mouse(self):
        screen = self.watch()
        screen.click(r"─ +(30\.0)")
        screen.expect("▸ 2 ")
        screen.mouse(65, 10, 8)
        screen.expect("▸ 5 ")
        screen.mouse(64, 10, 8)
        screen.expect("▸ 2 ")
        screen.click(r"^│ +(6) ")
        screen.click(r"─ +(80\.0)", button=2)
        screen.expect("selected: 6-7")
        screen.click("Busy")
        screen.expect_order("1 7 6")
        screen.click("Fold")
        screen.expect("Metrics by core")
        screen.click("Map")
        screen.expect("o Timeline")

    def test_help_and_notices(self):
        screen = self.watch(size=(80, 24))
        screen.press("?")
        screen.expect(r"Up Down k j +Move up or down")
        screen.press("End")
        screen.expect(r" q +Quit")
        screen.press("q", "!")
        screen.expect(r"IPC +unsupported")
        screen.press("Escape")
        screen.expect_table(LINES)


class Dump(ScreenCase):
    def test_the_name_decides_the_format(self):
        screen = self.watch()
        screen.press("c")  # one interval may miss the fixture's steps
        screen.expect_table(LINES)
        (table,) = parse_json(self.dump(screen, "a.json"))
        for cpu, busy in BUSY.items():
            self.assertAlmostEqual(table.metric("Busy [%]").value[str(cpu)], busy)
        screen.press("f")
        rows = [row for row in parse_csv(self.dump(screen, "a.csv")) if row["name"] == "Busy [%]"]
        self.assertEqual(rows[1]["column"], "socket0-core1")
        self.assertAlmostEqual(float(rows[1]["value"]), 80)
        self.assertRegex(self.dump(screen, "a.md"), r"\| *:?-+")
        self.assertEqual(len(parse_boxes(self.dump(screen, "a.txt"))), 4)

    def test_a_name_is_offered(self):
        screen = self.watch()
        screen.press("d", "Enter")
        self.assertIn("Busy", open(screen.expect(r"Wrote (\S+/percore-[\d-]+\.txt)")[1]).read())

    def test_a_file_is_replaced_only_on_request(self):
        path = self.write("kept.csv", "precious")
        screen = self.watch()
        for answer in "n", "y":
            self.assertEqual(path.read_text(), "precious")
            screen.press("d")
            screen.enter("kept.csv")
            screen.expect(r"kept.csv exists. Replace it\?")
            screen.press(answer)
            screen.expect_no("Replace")
        screen.expect("Wrote")
        self.assertIn("Busy", path.read_text())

    def test_a_failure_is_told(self):
        screen = self.watch()
        screen.press("d")
        screen.enter("missing/a.csv")
        screen.expect("No such file")
        screen.press("C-u")
        screen.enter("/dev/full")
        screen.expect("No space left")
