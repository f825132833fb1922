"""The map, the graph and the output."""

from support.results import parse_json
from support.sysroot import grid
from support.tmux import ScreenCase


class Map(ScreenCase):
    def test_tiles_stand_by_socket_and_core(self):
        screen = self.watch(size=(120, 40))
        screen.press("2")
        screen.expect(r"S0 ▸CPU 0 +CPU 4 +CPU 1 +CPU 5 (.*\n){2}.* 10.0 % +50.0 % +95.0 % +65.0 %")
        screen.expect(r"S1 +CPU 2 +CPU 6 +CPU 3 +CPU 7 ")
        screen.expect(r"CPU 0: 10.0 % +Total 50.0 +Min 0.0 +Max 95.0 +Avg 50.0 +0.0 ·\S+█ 100.0")

    def test_moving_and_selecting(self):
        screen = self.watch(size=(120, 40))
        screen.press("2")
        for key, cpu in ("Right", 4), ("Down", 6), ("l", 3), ("Up", 1), ("End", 7), ("Home", 0):
            screen.press(key)
            screen.expect(rf"^│ CPU {cpu}: ")
        screen.click("CPU 6")
        screen.expect(r"^│ CPU 6: 70.0")
        screen.click("CPU 6")
        screen.expect("●CPU 6")
        screen.expect("selected: 6")
        screen.click("Context")
        screen.expect(r"^│ CPU 6: .* /s")

    def test_zoom_stretches_the_scale(self):
        screen = self.watch(tree=self.machine(grid(cores=2), {0: 41, 1: 47}))
        screen.press("2", "z")
        screen.expect(r" 4[01].0 ·\S+█ 4[78].0")

    def test_one_cell_for_each_cpu_tells_its_value_without_colour(self):
        tree = self.machine(grid(sockets=2, cores=256), {7: 100, 300: 40}, step_s=0.05)
        screen = self.watch("-t", "300ms", tree=tree, size=(80, 24), env={"NO_COLOR": 1})
        screen.press("2")
        screen.expect(r"S0 ◆◆·{12}██·{48} ")
        screen.expect(r"S1 ·{64} .*\n│ +·{24}▒▒·{38} ")
        screen.press("x")
        screen.enter("299-300")
        screen.expect(r"│ +·{22}◆◆(33|44)·{38} ")

    def test_a_migration_is_a_streak_in_the_timeline(self):
        screen = self.watch(tree=self.machine(grid(cores=2), {0: 100}))
        screen.press("2", "o")
        screen.expect(r" 0 +█{9}")
        self.tree.busy = {1: 100}
        screen.expect(r" 0 +█+[░▒▓]*·{9}")
        screen.expect(r" 1 +·+[░▒▓]*█{9}")
        screen.press("p")
        screen.expect("paused")
        screen.click(r" 0 +(█)")
        screen.expect("CPU 0: 100.0 %")
        tables = parse_json(self.dump(screen, "timeline.json"))
        busy = [table.metric("Busy [%]").value["0"] for table in tables]
        self.assertEqual({table["type"] for table in tables}, {"interval"})
        busy = [value for value in busy if value is not None]  # the fixture may stall
        self.assertEqual((busy[0], busy[-1]), (100, 0))


class Graph(ScreenCase):
    def test_lines_stand_at_their_values_over_the_band(self):
        screen = self.watch(tree=self.machine(grid(cores=4), {0: 25, 1: 75, 2: 25, 3: 75}))
        screen.press("3")
        screen.expect(r"Busy \[%\] +⠒ CPU 0: 25.0 +⠒ Avg: 50.0 +⢕ Min to Max")
        screen.expect(r"100.0┤ +│")
        screen.expect(r" 50.0┤ *([⠉⠒⠤⣀])\1{9,} +Avg")
        screen.expect(r" 25.0┤ *([⠉⠒⠤⣀])\1{9,} +0 ")
        screen.expect(r"│ *⢕{9,}")
        screen.expect(r"  0.0┤ +│\n│ +.*[\d.]+ s")

    def test_chosen_cpus_and_metrics(self):
        screen = self.watch("-g", "SCHED", size=(120, 40))
        screen.press("3", "j", "Space", "j", "Space", "j", "v", "l")
        screen.expect(r"● User \[%\] +⠒ CPU 3: 0.0 +⠒ CPU 1: 95.0 +⠒ CPU 2: 30.0")
        screen.expect(r"System \[%\] +⠒ CPU 3: 0.0")
        screen.press("h", "v", "l")
        screen.expect_no(r"User \[%\]")


class Output(ScreenCase):
    def test_it_follows_scrolls_and_searches(self):
        script = "seq -f 'line %g.' 500; work await go; echo the-end >&2; sleep 100"
        screen = self.screen("--", "sh", "-c", script, size=(80, 24))
        screen.press("5")
        screen.expect(r"line 500\. +│\n╰")
        self.write("go", "")
        screen.expect(r"the-end +│\n╰")
        for keys, top in ("Home", 1), ("j j", 3), ("NPage", 22), ("k", 21):
            screen.press(*keys.split())
            screen.expect(rf"╮\n│line {top}\. ")
        screen.press("/")
        screen.enter("77.")
        screen.expect(r"╮\n│line 77\. ")
        screen.press("/", "Enter")
        screen.expect(r"╮\n│line 177\. ")
        screen.press("End")
        screen.expect("following")
        self.assertEqual(len(self.dump(screen, "output.log").splitlines()), 501)

    def test_control_sequences_never_reach_the_terminal(self):
        lines = [
            r"\033[31mred\033[0m\tend",
            r"\033]0;owned\007title",
            r"\033[2J\033[?1049lclear",
            r"old\rnew\r",
            r"\302\233c1 \377 \000 \033c",
            "x" * 100 + "far-right",
        ]
        script = "".join(f"printf '{line}\\n'; " for line in lines) + "sleep 100"
        screen = self.screen("--", "sh", "-c", script)
        screen.press("5")
        screen.expect(
            r"red     end .*\n.*\?]0;owned\?title.*\n│ clear .*\n│ new .*\n│ \?c1 \? \? \?c "
        )
        screen.press("l", "l", "l")
        screen.expect("xfar-right")
        for forbidden in b"\x1b]", b"\x07", b"\x1b[31m", b"1049l", b"\xc2\x9b", b"\xff", b"\x1bc":
            # percore itself leaves the alternate screen once, as it starts.
            self.assertNotIn(forbidden, screen.log.read_bytes().replace(b"1049l", b"", 1))

    def test_without_a_command_it_says_how_to_start_one(self):
        screen = self.watch()
        screen.press("BTab")
        screen.expect("There is no command")
        screen.press("Tab")
        screen.expect("Metrics by CPU")
