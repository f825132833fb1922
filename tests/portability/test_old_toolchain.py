"""GCC 8 and glibc 2.28, as on RHEL 8, from conda-forge."""

import os
import re
import shutil
import unittest
from pathlib import Path

from support.clone import clone_into, run
from support.host import CPUS, HostCase

# conda-forge lacks some of our libraries, so the host's stand in for them all.
HEADERS = "curses.h ncurses_dll.h unctrl.h termcap.h jansson*.h ini.h zstd*.h perfmon traceevent"
HEADERS += " gelf.h libelf.h libiberty lzma.h lzma"
LIBRARIES = "ncursesw tinfo jansson inih zstd traceevent elf lzma"


@unittest.skipUnless(shutil.which("micromamba"), "needs micromamba")
class OldToolchain(HostCase):
    uses_the_build = False

    def test_the_source_builds_without_a_warning_and_runs(self):
        prefix, clone, borrowed = (self.directory / name for name in ("prefix", "clone", "borrowed"))
        packages = ("gcc_impl_linux-64=8", "sysroot_linux-64=2.28")
        run("micromamba", "create", "-q", "-y", "-p", prefix, "-c", "conda-forge", *packages, env=os.environ)
        borrowed.mkdir()
        for pattern in HEADERS.split():
            for header in Path("/usr/include").glob(pattern):
                (borrowed / header.name).symlink_to(header)
        for name in LIBRARIES.split():
            library = Path(run("gcc", f"-print-file-name=lib{name}.so").strip())
            for file in library.parent.glob(f"lib{name}.so*"):
                (borrowed / file.name).symlink_to(file)
        (borrowed / "libiberty.a").symlink_to(run("gcc", "-print-file-name=libiberty.a").strip())
        clone_into(clone)
        run(
            *("make", "-s", "-k", "-C", clone, f"-j{len(CPUS)}", f"CC={prefix}/bin/x86_64-conda-linux-gnu-gcc"),
            *("CFLAGS=-O2 -Werror", f"CPPFLAGS=-isystem {borrowed}"),
            f"LDFLAGS=-L{borrowed} -Wl,--allow-shlib-undefined",
        )

        program = shutil.copy(clone / "build/percore", self.bin)
        minors = re.findall(r"GLIBC_2\.(\d+)", run("objdump", "-T", program))
        self.assertLessEqual(max(map(int, minors)), 28)
        loop = ("--", "timeout", "0.5", "sh", "-c", "while :; do :; done")
        self.assertGreater(self.stat("-C", CPUS[0], *loop).table(124).metric("Busy [%]")["total"], 10)
