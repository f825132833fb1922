"""Each run of a series gets the same input."""

import hashlib
import os
import pty
import random
import socket
import subprocess

from support.host import CPUS, SUDO, HostCase, needs_root, needs_two_cpus

REPEAT = "percore stat -g SCHED -o /dev/null -r 3"


class SameInput(HostCase):
    def lines(self, script, **options):
        return self.finish(self.start("bash", "-c", script, **options)).expect().stdout.split()

    def test_a_file_from_its_offset(self):
        self.write("in", "head\na\nb\n")
        self.assertEqual(self.lines(f"(read x; {REPEAT} --warmup 1 -- cat) <in"), ["a", "b"] * 4)

    def test_a_pipe_byte_for_byte(self):
        for size in 0, 1, 4096, 4097, 3_000_001:
            data = random.Random(size).randbytes(size)
            (self.directory / "in").write_bytes(data)
            digest = hashlib.sha256(data).hexdigest()
            self.assertEqual(self.lines(f"cat in | {REPEAT} -- sha256sum"), [digest, "-"] * 3)

    def test_a_socket(self):
        ours, theirs = socket.socketpair()
        with ours, theirs:
            process = self.start(*REPEAT.split(), "--", "wc", "-c", stdin=theirs)
            ours.sendall(bytes(100000))
        self.assertEqual(self.finish(process).expect().stdout.split(), ["100000"] * 3)

    def test_each_command_of_compare_however_much_the_others_read(self):
        runs = "--run true --run 'read x; echo $x' --run 'head -n 50000 | tail -n 1' --run 'wc -l'"
        self.assertEqual(
            self.lines(f"seq 200000 | percore compare -g SCHED -o /dev/null -r 2 {runs}"),
            ["1", "50000", "200000"] * 2,
        )

    def test_descriptors_that_the_command_names(self):
        self.write("in", "c\n")
        self.assertEqual(self.lines(f"{REPEAT} -- cat <(echo a) <(echo b)"), ["a", "b"] * 3)
        self.assertEqual(self.lines(f"{REPEAT} -- sh -c 'cat <&3' 3<in"), ["c"] * 3)

    @needs_two_cpus
    def test_the_pinner_does_not_hold_the_pipe_open(self):
        pin = f"-C {CPUS[0]},{CPUS[1]} --pin-threads"
        self.assertEqual(self.lines(f"seq 5 | {REPEAT} {pin} -- wc -l"), ["5"] * 3)

    @needs_root
    def test_under_sudo_the_command_can_open_it_by_name(self):
        self.assertEqual(self.lines(f"echo a | {REPEAT} -- cat /dev/stdin", env=SUDO), ["a"] * 3)

    def test_a_pipe_that_never_ends_is_read_only_as_far_as_the_command_does(self):
        script = f"ulimit -f 2000; seq inf | {REPEAT} -- sh -c 'head -n 30000 | tail -n 1'"
        self.assertEqual(self.lines(script), ["30000"] * 3)

    def test_a_pipe_that_stays_open_and_silent(self):
        process = self.start(*REPEAT.split(), "--", "head", "-n", "1", stdin=subprocess.PIPE)
        process.stdin.write(b"a\n")
        process.stdin.flush()
        self.assertEqual(process.wait(timeout=30), 0)
        self.assertEqual(process.stdout.read(), b"a\n" * 3)
        process = self.start(*REPEAT.split(), "--", "true", stdin=subprocess.PIPE)
        self.assertEqual(process.wait(timeout=30), 0)

    def test_what_no_run_reads_is_left_for_the_script(self):
        script = f"seq 3 | ({REPEAT} -- true; {REPEAT} -- sh -c 'read x; echo run-$x'; cat)"
        self.assertEqual(self.lines(script, env={"TMPDIR": "/nowhere"}), ["run-1"] * 3 + ["2", "3"])

    def test_devices_and_a_closed_input_are_passed_as_they_are(self):
        show = f"{REPEAT} -- sh -c 'readlink /proc/$$/fd/0 || echo closed'"
        self.assertEqual(self.lines(f"{show} </dev/null"), ["/dev/null"] * 3)
        self.assertEqual(self.lines(f"{show} <&-"), ["closed"] * 3)
        master, slave = pty.openpty()
        with open(master), open(slave):
            self.assertEqual(self.lines(show, stdin=slave), [os.ttyname(slave)] * 3)

    def test_input_that_cannot_be_kept_ends_the_command_before_it_sees_an_end(self):
        for prefix, cause in (
            ("ulimit -f 100;", "File too large"),
            ("export TMPDIR=/nowhere;", "/nowhere: No such file"),
            ("", "more than 1024 MiB"),
        ):
            result = self.shell(f"{prefix} yes | {REPEAT} -- sh -c 'cat >/dev/null; echo end'")
            self.assertIn(cause, result.expect(2).stderr)
            self.assertEqual(result.stdout, "")
