"""Poor, lost and shared terminals, and the command that runs behind the screen."""

import os
import pty
import re
import select
import signal
import subprocess
import time
from pathlib import Path

from support.host import wait_until
from support.tmux import BUSY, PROMPT, Screen, ScreenCase

# As in ncurses' xterm-direct256, the lowest 256 numbers index the palette and all others are RGB.
DIRECT_COLOUR = r"%?%p1%{256}%<%t5;%p1%d%e2;%p1%{65536}%/%d;%p1%{256}%/%{255}%&%d;%p1%{255}%&%d%;m"
DIRECT_ENTRY = rf"""test-direct|tmux with direct colours,
	RGB, colors#0x1000000, pairs#0x10000,
	setaf=\E[38;{DIRECT_COLOUR}, setab=\E[48;{DIRECT_COLOUR}, use=tmux-256color,
"""


class PoorTerminal(ScreenCase):
    def test_ascii_only_and_no_clipped_number_at_any_size(self):
        screen = self.watch(size=(73, 41), env={"LC_ALL": "C"})
        screen.expect(r"> 0 .* 10\.0 ")
        for keys in "2", "o", "3", "4", "5", "?", "q", "1":
            screen.press(keys)
            screen.wait_for_frames(0.1)
        start_s = screen.clock_s()
        for width, height in (20, 5), (12, 5):
            screen.resize(width, height)
            screen.expect(r"\A.*\n.*Busy.*\n.*0 +10\.0.*\n ?Total +50\.0.*\n \? Help")
        screen.resize(1, 1)
        time.sleep(0.5)
        screen.resize(200, 50)
        screen.expect(r"^\+- Metrics by CPU -{150,}")
        for cpu, busy in BUSY.items():
            screen.expect(rf" {cpu} [ |:]+ {busy}\.0 ")
        self.assertGreater(screen.clock_s(), start_s + 0.4)
        screen.resize(1, 1)
        screen.press("q")
        screen.until(lambda _: screen.ask("alternate_on") == "0", "the shell")
        self.assertTrue(screen.log.read_bytes().isascii())

    def test_an_unusable_terminal_is_refused_before_the_command_starts(self):
        for name in "dumb", "no-such-terminal":
            screen = self.screen(
                "--",
                "touch",
                "ran",
                env={"TERM": name},
                size=(150, 30),
                ready=f"percore: TERM='{name}'",
            )
            screen.expect_exit(2)
        self.assertFalse((self.directory / "ran").exists())

    def test_a_terminal_without_colours_or_mouse(self):
        screen = self.watch(env={"TERM": "vt100"})
        screen.press("j")
        screen.expect(r"▸ 1 .* 95\.0")

    def test_lines_and_columns_in_the_environment_do_not_defeat_a_resize(self):
        screen = self.watch(env={"LINES": 30, "COLUMNS": 100})
        screen.resize(140, 30)
        screen.expect(r"^╭.{138}╮$")

    def test_redraw_clears_what_others_wrote(self):
        screen = self.watch()
        screen.press("p")
        screen.expect("paused")
        Path(screen.ask("pane_tty")).write_text("\x1b[5;5Hintruder")
        screen.expect("intruder")
        screen.press("C-l")
        screen.expect_no("intruder")


class Drawing(ScreenCase):
    def test_terminfo_alone_decides_the_number_of_colours(self):
        self.write("direct.ti", DIRECT_ENTRY)
        self.shell("tic -x -o . direct.ti").expect()
        tree, theme = self.machine(), self.write("own.ini", "key = #fe8019 on #0000ff\n")
        for env, foreground, background in [
            ({"TERM": "test-direct", "TERMINFO": self.directory}, "38;2;254;128;25", "48;2;0;1;255"),
            ({"COLORTERM": "truecolor"}, "38;5;208", "48;5;21"),
        ]:
            screen = self.watch("--theme", theme, tree=tree, env=env)
            screen.expect(r"\? Help")
            self.assertIn(f"\x1b[{foreground}m\x1b[{background}m ? ", screen.text("-e"))
            screen.end()

    def test_wide_characters_come_and_go_without_a_trace(self):
        screen = self.screen("-t", "100ms", "--", "sh", "-c", "echo a漢字b; exec sleep 60")
        for _ in range(2):
            screen.press("5")
            screen.expect(r"^│ a漢字b {91}│$")
            screen.press("1")
            screen.expect(r"^│  CPU .{92}│$")
            screen.expect_no("^│.*[漢字]")

    def test_the_screen_is_drawn_anew_on_sigcont(self):
        screen = self.watch()
        pid = screen.pid()
        Path(screen.ask("pane_tty")).write_text("\x1b[4;5Hintruder")
        screen.expect("intruder")
        os.kill(pid, signal.SIGCONT)
        screen.expect_no("intruder")


class LostTerminal(ScreenCase):
    def lose_terminal(self, prelude, *arguments):
        master, slave = pty.openpty()
        script = f'{prelude} exec setsid -c percore -t 100ms "$@"'
        streams = {"stdin": slave, "stdout": slave, "stderr": slave}
        # setsid(1) makes the terminal the controlling one, and forks only in a group's leader.
        process = self.start(
            "sh",
            "-c",
            script,
            "sh",
            *arguments,
            env={"TERM": "xterm"},
            start_new_session=False,
            **streams,
        )
        os.close(slave)
        seen = b""
        while b"last" not in seen:
            self.assertTrue(select.select([master], [], [], 30)[0], seen)
            seen += os.read(master, 65536)
        os.close(master)
        lost = time.monotonic()
        wait_until(
            lambda: os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT),
            "the exit",
        )
        self.assertLess(time.monotonic() - lost, 2)

    def test_it_exits_and_still_writes_its_results(self):
        for name, prelude in ("default.csv", ""), ("ignored.csv", "trap '' HUP;"):
            self.lose_terminal(prelude, "-o", name)
            self.assertIn("Busy", (self.directory / name).read_text())

    def test_the_command_is_hung_up_too(self):
        self.lose_terminal("", "--", "sh", "-c", "echo $$ >pid; exec sleep 60")
        self.assertFalse(Path("/proc", (self.directory / "pid").read_text().strip()).exists())


class Restoring(ScreenCase):
    def test_suspend_and_resume(self):
        screen = self.watch()
        screen.press("C-z")
        screen.expect("Stopped")
        screen.expect_sane()
        screen.resize(90, 25)
        screen.enter("fg")
        screen.expect(r"^╭.{88}╮$")
        screen.press("Down")
        screen.expect("▸ 1 ")
        self.assertEqual(screen.ask("mouse_any_flag"), "1")
        screen.press("q")
        screen.expect_exit()

    def test_a_crash(self):
        tree = self.machine()
        for number in signal.SIGSEGV, signal.SIGABRT:
            screen = self.watch(
                tree=tree, env={"ASAN_OPTIONS": "handle_segv=0", "UBSAN_OPTIONS": "handle_segv=0"}
            )
            os.kill(screen.pid(), number)
            screen.expect_exit(128 + number)

    def test_interrupt(self):
        screen = self.watch()
        screen.press("C-c")
        screen.until(lambda text: text.rstrip().endswith(PROMPT), "the prompt")
        screen.expect_sane()

    def test_the_time_limit_ends_the_view_and_prints_the_tables(self):
        screen = self.watch("-S", "1s", size=(150, 60), ready=r"^OVERVIEW \(.*\n(.*\n)+Total +50\b")
        screen.expect_exit()


class Command(ScreenCase):
    def test_its_output_is_kept_for_the_end_and_its_status_is_ours(self):
        script = "echo to-stdout; echo to-stderr >&2; work await go; exit 43"
        screen = self.screen("-t", "100ms", "--", "sh", "-c", script, size=(100, 60))
        screen.wait_for_frames()
        screen.expect_no(r"^to-std")
        self.write("go", "")
        screen.expect_exit(43)
        self.assertRegex(
            screen.text("-S", "-"), re.compile(r"to-stdout\nto-stderr\n.*Busy", re.DOTALL)
        )

    def test_a_child_that_outlives_it_goes_on_writing(self):
        script = "(work await go; echo late-$?; touch alive) &"
        screen = self.screen("--", "sh", "-c", script, size=(100, 60), ready="Busy")
        screen.expect("percore: the command left process")
        screen.expect_exit()
        self.write("go", "")
        screen.expect("late-0")
        wait_until((self.directory / "alive").exists, "the child")

    def test_quit_asks_before_it_ends_the_command(self):
        screen = self.screen("-t", "100ms", "--", "sleep", "60")
        screen.press("q")
        screen.expect(r"End sleep and quit\?")
        screen.press("n")
        screen.expect_no("and quit")
        screen.wait_for_frames()
        screen.press("q", "y")
        screen.expect_exit(128 + signal.SIGTERM)

    def test_piped_input_is_the_commands_and_keys_still_work(self):
        screen = Screen(self, 100, 30)
        screen.run("echo piped-in | percore -- sh -c 'tr a-z A-Z; sleep 60'")
        screen.expect("Metrics by CPU")
        screen.press("5")
        screen.expect("PIPED-IN")

    def test_an_attached_process_is_left_running(self):
        process = self.start("sleep", "60", stdout=subprocess.DEVNULL)
        screen = self.screen("-p", process.pid)
        screen.expect(f"process {process.pid}")
        screen.press("q")
        screen.expect_exit()
        self.assertIsNone(process.poll())
