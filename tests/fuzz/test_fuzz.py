"""Runs each libFuzzer target: briefly and with a fixed seed, or for $FUZZ_SECONDS."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from support.host import PERCORE, TOP

HERE = Path(__file__).parent
BUILD = PERCORE.parent / "tests/fuzz"
BRIEF_RUNS = 3000
# Each of their inputs takes milliseconds.
FEWER_RUNS = {
    "fuzz_event": 500,
    "fuzz_event_table": 1000,
    "fuzz_recording_digest": 500,
    "fuzz_recording_frame": 500,
    "fuzz_settings": 1000,
    "fuzz_vendor": 300,
}
LIMITS = ["-timeout=20", "-rss_limit_mb=2048", "-max_len=40000"]


def fuzz(source):
    """The seeds of fuzz_NAME.c are the files in seeds/NAME, which may be a link."""

    def test(self):
        seeds = HERE / "seeds" / source.stem.removeprefix("fuzz_")
        seconds = os.environ.get("FUZZ_SECONDS")
        runs = FEWER_RUNS.get(source.stem, BRIEF_RUNS)
        effort = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", f"-runs={runs}"]
        quiet = ["-close_fd_mask=3", "-verbosity=0", "-print_final_stats=1"]
        with tempfile.TemporaryDirectory() as corpus:
            command = [BUILD / source.stem, *LIMITS, *effort, *quiet]
            command += [f"-artifact_prefix={BUILD}/", corpus, seeds]
            done = subprocess.run(command, cwd=TOP, capture_output=True, check=False)
        report = done.stderr.decode(errors="replace")
        self.assertEqual(done.returncode, 0, report[-6000:])
        self.assertRegex(report, r"number_of_executed_units: [1-9]\d\d")

    return test


class Fuzz(unittest.TestCase):
    pass


for target in sorted(HERE.glob("fuzz_*.c")):
    setattr(Fuzz, f"test_{target.stem}", fuzz(target))
