"""Running the commands of the help and the manual as a reader would: on a terminal of 80 columns."""

import contextlib
import fcntl
import os
import pty
import re
import select
import shlex
import shutil
import signal
import struct
import termios

from .host import PATIENCE_S, TOP, wait_until
from .results import Result
from .tmux import Screen, ScreenCase

COLUMNS, LINES = 80, 24
PROGRAM = "#!/bin/sh\nexec regions spin solve 60\n"
FAULTS = "percore stat --task -e page-faults"
# What makes the files that the examples take for granted.
STAND_INS = {
    "night.percore": "cp doc/simulated-night.percore night.percore",
    "perf-stat.log": f"cp {shlex.quote(str(TOP))}/tests/data/perf_stat/cores.txt perf-stat.log",
    "before.json": f"{FAULTS} -r 3 -o before.json -- ./old",
    "after.json": f"{FAULTS} -r 3 -o after.json -- ./new",
    "rank*.json": f"for rank in 0 1; do PMI_RANK=$rank {FAULTS} -o rank%r.json -- ./app; done",
}


def is_live(command):
    return bool(re.match(r"percore($| view | -(?!-likwid))", command))


def is_endless(command):
    return command.startswith("percore record") and not re.search(r" -S | -- ", command)


def _read_all(terminal):
    """Reading fails once the last process has closed the other side."""
    data = b""
    with contextlib.suppress(OSError):
        while select.select([terminal], [], [], PATIENCE_S)[0] and (more := os.read(terminal, 65536)):
            data += more
    return data.decode()


def _as_shown(text):
    """Drops the colours, and a line of progress that the next text overwrites."""
    return re.sub(r"\x1b\[[\d;]*[mK]|(?m:^.*\r)", "", text.replace("\r\n", "\n"))


class ExampleCase(ScreenCase):
    def setUp(self):
        super().setUp()
        self.environment |= {"TERM": "xterm-256color", "TZ": "UTC"}
        self.folder_count = 0

    def new_folder(self, command=""):
        """Has the repository's files, some programs, and what else the command reads."""
        self.folder_count += 1
        folder = self.directory / f"example-{self.folder_count}"
        folder.mkdir()
        for name in "doc", "tests":
            (folder / name).symlink_to(TOP / name)
        for name in "app", "old", "new":
            self.write(folder / name, PROGRAM).chmod(0o755)
        for name, recipe in STAND_INS.items():
            if re.search(rf"(?<!-o) {re.escape(name)}", command):
                self.shell(recipe, cwd=folder).expect()
        return folder

    def on_terminal(self, command, folder):
        """The result has both streams in stdout."""
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
        script = f"exec {command}" if is_endless(command) else command
        process = self.start("sh", "-c", script, cwd=folder, stdout=theirs, stderr=theirs)
        os.close(theirs)
        if is_endless(command):
            recording = folder / re.search(r" -o (\S+)", command)[1]
            wait_until(lambda: self.percore("report", recording).status == 0, "the first sample")
            process.send_signal(signal.SIGINT)
        text = _as_shown(_read_all(ours))
        return Result(command, process.wait(PATIENCE_S), text, "")

    def watch_live(self, command, folder):
        """The view shows numbers until q, or until the command has ended and been summed up."""
        screen = Screen(self, COLUMNS, LINES)
        screen.run(f"cd {folder}; {command}")
        if " -- " in command:
            wait_until(lambda: b"\x1b[?1049h" in screen.log.read_bytes(), "the live view")
            screen.expect("Total|Busy")
        else:
            screen.expect(r"(last|interval of) \d")
            screen.press("q")
        screen.expect_exit()
        screen.close()

    def check_runs(self, command):
        folder = self.new_folder(command)
        if is_live(command):
            self.watch_live(command, folder)
        else:
            result = self.on_terminal(command, folder).expect()
            written = re.search(r" -o (\S+)", command)
            self.assertTrue((folder / written[1]).stat().st_size if written else result.stdout.strip())
        shutil.rmtree(folder)
