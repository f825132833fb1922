"""Running the binary that $PERCORE names on this machine."""

import os
import pwd
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from .results import Result, ResultCase
from .sysroot import Sysroot

TOP = Path(__file__).resolve().parents[2]
SAMPLES = Path(os.environ.get("PERCORE_SAMPLES", "/nonexistent")).resolve()
PERCORE = Path(os.environ.get("PERCORE", TOP / "build/percore")).resolve()
LIBRARY = PERCORE.parent / "libpercore-marker.so"
PROGRAMS = PERCORE.parent / "tests/programs"
NOBODY = pwd.getpwnam("nobody")
SUDO = {"SUDO_UID": str(NOBODY.pw_uid), "SUDO_GID": str(NOBODY.pw_gid), "SUDO_USER": "nobody"}
CPUS = sorted(os.sched_getaffinity(0))
PATIENCE_S = 60

needs_root = unittest.skipUnless(os.geteuid() == 0, "needs root")
needs_two_cpus = unittest.skipUnless(len(CPUS) > 1, "needs two CPUs")


def sample_file(name):
    """A reference file that is not ours to ship. Without it the test is skipped."""
    if not (SAMPLES / name).exists():
        raise unittest.SkipTest(f"needs $PERCORE_SAMPLES/{name}")
    return SAMPLES / name


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


def text_of(path):
    """Empty for a missing file. A check beforehand would not do: percore makes and removes its output once."""
    try:
        return Path(path).read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def is_running(pid):
    stat = text_of(f"/proc/{pid}/stat")
    return bool(stat) and stat.rpartition(")")[2].split()[0] != "Z"


class HostCase(ResultCase):
    """Gives each test a directory that anyone may write, which is also its home."""

    uses_the_build = True

    def setUp(self):
        self.directory = Path(tempfile.mkdtemp(prefix="percore-test-"))
        self.addCleanup(shutil.rmtree, self.directory)
        self.directory.chmod(0o777)
        # Copies, because another user may be unable to reach the build directory.
        self.bin = self.directory / "bin"
        self.bin.mkdir()
        self.bin.chmod(0o755)
        for program in [PERCORE, LIBRARY, *PROGRAMS.glob("*")] if self.uses_the_build else []:
            if program == LIBRARY or not program.suffix:
                Path(shutil.copy(program, self.bin)).chmod(0o755)
        self.environment = {
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "HOME": str(self.directory),
            "LANG": "C.UTF-8",
            **{name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")},
        }

    def write(self, name, text):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        path.chmod(0o644)
        return path

    def sysroot(self, cpus, **options):
        return Sysroot(self.directory / "sysroot", cpus, **options)

    def start(self, *command, unprivileged=False, env=None, **options):
        """A Popen that ends with the test. `unprivileged` means nobody, if we are root."""
        defaults = {
            "cwd": self.directory,
            "env": {**self.environment, **(env or {})},
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "start_new_session": True,
        }
        if unprivileged and os.geteuid() == 0:
            defaults.update(user=NOBODY.pw_uid, group=NOBODY.pw_gid, extra_groups=[])
        process = subprocess.Popen([str(word) for word in command], **{**defaults, **options})
        self.addCleanup(_end, process)
        return process

    def finish(self, process, stdin=None):
        """Output that is not UTF-8 fails the test. A death by signal N has status -N."""
        stdout, stderr = process.communicate(stdin, timeout=PATIENCE_S)
        return Result(
            shlex.join(process.args),
            process.returncode,
            (stdout or b"").decode(),
            (stderr or b"").decode(),
        )

    def shell(self, script, **options):
        return self.finish(self.start("sh", "-c", script, **options))

    def build(self, compiler, source, *flags, name="program"):
        """Compiles a program, and skips the test if this machine lacks the compiler or its libraries."""
        if not shutil.which(compiler):
            self.skipTest(f"needs {compiler}")
        result = self.finish(self.start(shutil.which(compiler), source, "-o", name, *flags))
        if result.status:
            self.skipTest(f"needs the libraries for {compiler} {' '.join(map(str, flags))}: {result.stderr[:200]!r}")
        return f"./{name}"

    def percore(self, *arguments, **options):
        return self.finish(self.start("percore", *arguments, **options))

    def stat(self, *arguments, **options):
        """`percore stat` with JSON output."""
        return self.percore("stat", "--format", "json", *arguments, **options)


def _end(process):
    with process:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
