"""Debian's likwid, which is not ours to ship, and readers for the output of --likwid."""

import unittest

from .host import TOP

ROOT = TOP / "build/likwid"
GROUPS = ROOT / "usr/share/likwid/perfgroups"
# For a compiler, after the source. The program then needs liblikwid.so.5.2, which LIBRARIES lacks by that name.
LIBRARIES = ROOT / "usr/lib/x86_64-linux-gnu"
LIKWID_FLAGS = ("-DLIKWID_PERFMON", f"-I{ROOT}/usr/include", f"-L{LIBRARIES}", "-llikwid", "-pthread")
LIKWID_FLAGS += ("-Wl,--allow-shlib-undefined",)

needs_likwid = unittest.skipUnless(GROUPS.is_dir(), "needs Debian's likwid: tools/unpack-likwid")


def section(path, keyword):
    """The words of each line under EVENTSET or METRICS."""
    text = path.read_text().split(f"\n{keyword}", 1)[1].split("\n", 1)[1]
    lines = text.split("\nMETRICS")[0].split("\nLONG")[0].splitlines()
    return [line.split() for line in lines if line.strip()]


def csv_tables(text):
    """By title, such as "Group 1 Metric": the cells of each row by its name, with the heading."""
    lines = [line.rstrip(",").split(",") for line in text.splitlines()]
    return {
        line[1]: {row[0]: row[1:] for row in lines[at + 1 : at + 2 + int(line[3])]}
        for at, line in enumerate(lines)
        if line[0] == "TABLE"
    }
