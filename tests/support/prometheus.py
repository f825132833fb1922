"""Reads the format prometheus, and finds the programs that tools/unpack-prometheus unpacks."""

import os
import unittest
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
UNPACKED = CACHE / "percore-test/prometheus/usr/bin"
needs_prometheus = unittest.skipUnless(UNPACKED.exists(), "needs tools/unpack-prometheus")


def parse(text):
    pairs = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
    assert len(dict(pairs)) == len(pairs), f"a series stands twice:\n{text}"
    return {series: float(value) for series, value in pairs}
