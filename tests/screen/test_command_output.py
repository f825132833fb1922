"""The command's output reaches the terminal after the live view, however much there is."""

import os
import pty
import re
import resource
import select
import signal
from pathlib import Path

from support.host import PATIENCE_S, wait_until
from support.tmux import ScreenCase

MIB = 1 << 20


class Printing(ScreenCase):
    def watch_command(self, script, *options, **settings):
        """The live view on a terminal that takes only what the test reads."""
        self.terminal, slave = pty.openpty()
        self.addCleanup(os.close, self.terminal)
        streams = {"stdin": slave, "stdout": slave, "stderr": slave}
        command = ("setsid", "-c", "percore", *options, "--", "sh", "-c", script)
        settings["env"] = {"TERM": "xterm", **settings.get("env", {})}
        process = self.start(*command, start_new_session=False, **streams, **settings)
        os.close(slave)
        return process

    def read(self, until=None):
        """Up to some text, or else to the end of percore."""
        seen = bytearray()
        while not until or until not in seen[-2 * 65536 :]:
            self.assertTrue(select.select([self.terminal], [], [], PATIENCE_S)[0], seen[-2000:])
            try:
                seen += os.read(self.terminal, 65536)
            except OSError:
                self.assertIsNone(until, seen[-2000:])
                break
        return bytes(seen)

    def test_it_needs_no_room_on_a_disk(self):
        def allow_small_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (MIB, MIB))

        wanted = b"".join(b"%d\r\n" % number for number in range(1, 400001))
        for settings in {"preexec_fn": allow_small_files}, {"env": {"TMPDIR": "/nowhere"}}:
            process = self.watch_command("seq 400000", **settings)
            self.assertTrue(wanted in self.read(), "some lines are missing")
            self.assertEqual(process.wait(PATIENCE_S), 0)

    def test_past_the_limit_the_oldest_gives_way_and_percore_says_so(self):
        process = self.watch_command(f"head -c {70 * MIB} /dev/zero; echo last")
        seen = self.read()
        self.assertEqual(seen.count(0), 64 * MIB - len("last\n"))
        self.assertRegex(
            seen[-10000:], re.compile(rb"\0last.*Busy.*first %d bytes" % (6 * MIB + 5), re.DOTALL)
        )
        self.assertEqual(process.wait(PATIENCE_S), 2)

    def test_ctrl_c_ends_the_printing_and_the_tables_follow(self):
        process = self.watch_command("seq 1000000 4000000")
        self.read(until=b"1000100\r\n")
        os.write(self.terminal, b"\x03")
        seen = self.read()
        self.assertFalse(b"\n4000000" in seen, "it printed on")
        self.assertRegex(seen, re.compile(rb"Busy.*of the 24000008 bytes", re.DOTALL))
        self.assertEqual(process.wait(PATIENCE_S), 128 + signal.SIGINT)

    def test_sigterm_ends_it_on_a_terminal_that_takes_nothing_and_the_results_are_kept(self):
        process = self.watch_command("seq 1000000 4000000", "-o", "out.csv")
        self.read(until=b"1000100\r\n")
        process.terminate()
        self.assertEqual(process.wait(PATIENCE_S / 2), 128 + signal.SIGTERM)
        self.assertIn("Busy", (self.directory / "out.csv").read_text())


class Flood(ScreenCase):
    def test_the_view_shows_the_newest_output_and_takes_no_more_room(self):
        script = f"yes | head -c {1024 * MIB}; seq 1000000 9999999; work touch done await never"
        screen = self.screen("--", "sh", "-c", script)
        self.addCleanup(os.kill, screen.pid(), signal.SIGTERM)  # the second ends the printing
        screen.press("5")
        wait_until((self.directory / "done").exists, "the flood")
        screen.expect(r"its last 64 MiB(.*\n)*.*9999999 +│\n╰")
        screen.press("Home")
        screen.expect(r"╮\n│ ?1611392 ")
        status = Path(f"/proc/{screen.pid()}/status").read_text()
        self.assertLess(int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024, 512 * MIB)
        screen.press("q", "y")
        screen.expect(r"^\d{7}$")


class Pipes(ScreenCase):
    def test_a_fifo_is_no_group_file(self):
        os.mkfifo(self.directory / "fifo")
        screen = self.watch()
        screen.press("g")
        screen.enter("./fifo")
        screen.expect("fifo is not a file")
