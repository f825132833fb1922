"""Driving the live view in a tmux server of the test's own."""

import contextlib
import os
import re
import select
import shlex
import signal
import subprocess
import time
from pathlib import Path

from .host import PATIENCE_S, HostCase, text_of, wait_until
from .sysroot import grid

# Two sockets of two cores of two threads: CPUs 0 and 4 are one core.
SMALL = grid(sockets=2, cores=2, threads=2)
BUSY = {0: 10, 1: 95, 2: 30, 3: 0, 4: 50, 5: 65, 6: 70, 7: 80}
PROMPT = "ready>"


class Screen:
    """A shell in a terminal. All that is sent to the terminal is also kept in a file."""

    def __init__(self, case, width, height):
        self.case = case
        self.socket = case.directory / f"tmux-{id(self)}"
        self.log = self.socket.with_suffix(".log")
        settings = (
            "set -g default-terminal tmux-256color\nset -g status off\nset -s escape-time 0\n"
        )
        shell = f"env PS1='{PROMPT} ' HISTFILE= bash --norc --noprofile"
        size = ["-x", width, "-y", height]
        self.tmux("-f", case.write("tmux.conf", settings), "new-session", "-d", *size, shell)
        case.addCleanup(self.end)
        self.tmux("pipe-pane", f"cat >{self.log}")
        self.expect(PROMPT)

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-S", self.socket, *arguments]
        options = {"cwd": self.case.directory, "env": self.case.environment, "check": True}
        done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, **options)
        return done.stdout.decode()

    def close(self):
        if self.socket.exists():
            self.tmux("kill-server")
            self.socket.unlink(missing_ok=True)

    def end(self):
        """The job ends first: LeakSanitizer can hang in a process that loses its terminal."""
        if not self.socket.exists():
            return
        for pid in self.jobs():
            with contextlib.suppress(ProcessLookupError):
                job = os.pidfd_open(pid)
                self.case.addCleanup(os.close, job)
                for number in signal.SIGTERM, signal.SIGCONT:
                    signal.pidfd_send_signal(job, number)
                if not select.select([job], [], [], PATIENCE_S / 2)[0]:
                    signal.pidfd_send_signal(job, signal.SIGKILL)
        self.close()

    def ask(self, variable):
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    def text(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def press(self, *keys):
        """By tmux's names. Escape followed at once by a key would be read as one key."""
        for key in keys:
            self.tmux("send-keys", "--", key)
            time.sleep(0.15 if key == "Escape" else 0)

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)

    def enter(self, text):
        self.type(f"{text}\r")

    def mouse(self, button, x, y):
        """Buttons as xterm numbers them: 0 left, 2 right, 64 and 65 the wheel."""
        if self.ask("mouse_sgr_flag") == "1":
            report = f"\x1b[<{button};{x + 1};{y + 1}M" + f"\x1b[<{button};{x + 1};{y + 1}m" * (
                button < 64
            )
        else:
            buttons = [button] + [3] * (button < 64)
            report = "".join(f"\x1b[M{chr(32 + b)}{chr(33 + x)}{chr(33 + y)}" for b in buttons)
        self.tmux("send-keys", "-H", *(f"{ord(byte):x}" for byte in report))

    def click(self, pattern, button=0):
        """On the first character of the pattern's last group, or of the whole match."""
        match = self.expect(pattern)
        before = match.string[: match.start(match.lastindex or 0)]
        self.mouse(button, len(before.rpartition("\n")[2]), before.count("\n"))

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def until(self, condition, what):
        """Waits for condition(text) to be true, and returns that."""
        deadline = time.monotonic() + PATIENCE_S / 2
        while not (value := condition(text := self.text())):
            self.case.assertLess(
                time.monotonic(), deadline, f"the screen never showed {what}:\n{text}"
            )
            time.sleep(0.03)
        return value

    def expect(self, pattern):
        return self.until(lambda text: re.search(pattern, text, re.MULTILINE), repr(pattern))

    def expect_no(self, pattern):
        self.until(lambda text: not re.search(pattern, text, re.MULTILINE), f"no {pattern!r}")

    def expect_lines(self, **wanted):
        self.expect_table(wanted)

    def expect_table(self, wanted):
        """`wanted` maps labels to the first figures of their lines."""

        def holds(text):
            lines = table_lines(text)
            return all(
                lines.get(str(label), [])[: len(figures.split())] == figures.split()
                for label, figures in wanted.items()
            )

        self.until(holds, wanted)

    def expect_order(self, labels):
        self.until(
            lambda text: list(table_lines(text))[: len(labels.split())] == labels.split(), labels
        )

    def clock_s(self):
        return float(self.expect(r"\A.* ([\d.]+) s *\n")[1])

    def wait_for_frames(self, seconds=0.3):
        end_s = self.clock_s() + seconds
        wait_until(lambda: self.clock_s() >= end_s, "more samples")

    def jobs(self):
        shell = self.ask("pane_pid")
        return map(int, Path(f"/proc/{shell}/task/{shell}/children").read_text().split())

    def pid(self):
        return next(self.jobs())

    def expect_exit(self, status=0):
        """The shell is back, and the terminal is as it was."""
        self.until(lambda text: text.rstrip().endswith(PROMPT), "the shell's prompt")
        self.enter("echo status=$? modes=$(stty -g)")
        found, modes = self.expect(r"^status=(\d+) modes=(\w+:\w+:\w+:\w+):").groups()
        self.case.assertEqual(int(found), status, self.text())
        self.case.assertTrue(self.modes.startswith(modes), f"{modes} was {self.modes}")
        self.expect_sane()

    def expect_sane(self):
        flags = [self.ask(name) for name in ("alternate_on", "mouse_any_flag", "cursor_flag")]
        self.case.assertEqual(flags, ["0", "0", "1"], "alternate screen, mouse, cursor")

    def run(self, line):
        script = self.case.write(f"{self.socket.name}.sh", line)
        self.enter(f"stty -g >{script}.modes; clear; . {script}")
        self.modes = wait_until(lambda: text_of(f"{script}.modes"), "the shell")


def table_lines(text):
    """The figures of each line of the first box, by label, in order."""
    lines = {}
    for line in text.partition("╰")[0].splitlines()[1:]:
        label, *words = re.sub(r"[│▸●━─╸▁-█|]|^.?>", " ", line).split() or [""]
        words = words[1:] if words[:1] in (["P"], ["E"]) else words
        figures = [
            word
            for word in words
            if re.fullmatch(r"~?[-+]?[\d.]+[a-zA-Zµ]?|off|n/[ac]|denied|[-·]", word)
        ]
        if figures and words[0] == figures[0]:
            lines[label] = figures
    return lines


class ScreenCase(HostCase):
    def screen(self, *arguments, size=(100, 30), env=None, ready=r"(last|cumulative,) \d"):
        """Starts the live view and waits for its first numbers."""
        screen = Screen(self, *size)
        settings = [f"{name}={shlex.quote(str(value))}" for name, value in (env or {}).items()]
        screen.run(" ".join([*settings, shlex.join(["percore", *map(str, arguments)])]))
        screen.expect(ready)
        return screen

    def machine(self, cpus=None, busy=None, step_s=0.02):
        """A --sysroot whose CPUs are exactly so busy."""
        tree = self.sysroot(cpus or SMALL, busy=BUSY if busy is None else busy)
        running = tree.running(step_s)
        running.__enter__()
        self.addCleanup(running.__exit__, None, None, None)
        return tree

    def watch(self, *arguments, tree=None, **options):
        """The live view of a machine(), by default the small one."""
        self.tree = tree or self.machine()
        return self.screen("--sysroot", self.tree, "-t", "100ms", *arguments, **options)

    def dump(self, screen, name):
        screen.press("d")
        screen.enter(name)
        screen.expect(f"Wrote {re.escape(os.path.realpath(self.directory / name))}")
        return (self.directory / name).read_text()
