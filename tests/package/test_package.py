"""From a fresh clone of the last commit: `make install` and `make deb`, used outside of it."""

import re
import shutil
import tempfile
from pathlib import Path

from support.clone import clone_into, run
from support.host import CPUS, TOP, HostCase
from support.markers import CALLS, LIKWID_PROGRAM
from support.results import parse_json

UNIT = "lib/systemd/system/percore-prometheus.service"
FILES = {
    "bin/percore",
    "share/bash-completion/completions/percore",
    "share/fish/vendor_completions.d/percore.fish",
    "include/percore/marker.h",
    "include/percore/likwid/likwid-marker.h",
    "share/doc/percore/README.md",
    "share/doc/percore/doc/trust.md",
}
# A block of code that starts with its file's name, and the next command that the page shows.
EXAMPLE = re.compile(r"^```\w+\n(\W+ (solve\.\w+).*?)^```$.*?^    (?:\$ )?(.*?)$", re.MULTILINE | re.DOTALL)
LIKWID_IN_FORTRAN = """
program marked
  use likwid
  call likwid_markerInit()
  call likwid_markerStartRegion("solve")
  call likwid_markerStopRegion("solve")
  call likwid_markerClose()
end program
"""


def files_below(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


class Package(HostCase):
    uses_the_build = False

    def setUp(self):
        super().setUp()
        self.clone = Path(tempfile.mkdtemp(prefix="percore-clone-"))
        self.addCleanup(shutil.rmtree, self.clone, ignore_errors=True)
        clone_into(self.clone)

    def make(self, *arguments):
        return run("make", "-C", self.clone, f"-j{len(CPUS)}", *arguments)

    def assert_it_works(self, prefix):
        """With the clone out of the way, and a shell's loop as the workload."""
        moved = self.clone.rename(self.directory / "moved")
        self.environment["PATH"] = f"{prefix}/bin:/usr/bin:/bin"
        loop = ("--", "timeout", "0.5", "sh", "-c", "while :; do :; done")
        table = self.stat("-C", CPUS[0], "--record", "run", *loop).table(124)
        self.assertGreater(table.metric("Busy [%]").value[str(CPUS[0])], 10)
        again = self.percore("report", "--format", "json", "run").table()
        self.assertEqual(again["metrics"], table["metrics"])
        self.assertIn("nord", self.percore("list", "themes").expect().stdout)
        self.assertIn("hardware counters", run("man", "-M", prefix / "share/man", "percore"))
        self.assert_markers_work(prefix)
        moved.rename(self.clone)

    def calls(self, script):
        self.shell(f"rm -f solve && {script}").expect()
        return self.stat("--by", "region", "--", "./solve").table().metric(CALLS).value

    def assert_markers_work(self, prefix):
        """The manual's examples, built with the manual's commands."""
        examples = EXAMPLE.findall((TOP / "doc/markers.md").read_text())
        self.assertEqual([name for _, name, _ in examples], ["solve.c", "solve.cpp", "solve.f90", "solve.py"])
        commands = [command for code, name, command in examples if self.write(name, code)]
        self.assertEqual(self.calls(commands[0]), {"setup": 1, "solve": 10})
        for command in commands[1:3]:
            self.assertEqual(self.calls(command), {"solve": 1}, command)
        self.shell(commands[3].replace(" -- ", " -o python.json -- ")).expect()
        (table,) = parse_json((self.directory / "python.json").read_text())
        self.assertEqual(table.metric(CALLS).value, {"solve": 1})
        self.assertEqual(self.shell(re.sub("percore stat.*--", "", commands[3])).expect().stderr, "")

        flags = "-o solve $(pkg-config --cflags --libs percore-marker)"
        self.write("marked.c", LIKWID_PROGRAM)
        self.assertEqual(self.calls(f"cc -DLIKWID_PERFMON marked.c {flags}"), {"solve": 6, "my io": 1})
        self.write("marked.f90", LIKWID_IN_FORTRAN)
        module = prefix / "include/percore/likwid/likwid.f90"
        self.assertEqual(self.calls(f"gfortran '{module}' marked.f90 {flags}"), {"solve": 1})

    def test_install_and_uninstall(self):
        stage = self.directory / "a stage"
        places = (f"DESTDIR={stage}", "PREFIX=/opt/percore")
        flags = ("CC=gcc -DFROM_CC", "CFLAGS=-O0 -DFROM_CFLAGS", "LDFLAGS=-Wl,-rpath,/from/ldflags")
        log = self.make("install", *places, *flags)
        prefix = stage / "opt/percore"
        compilations = [line for line in log.splitlines() if " -c -o " in line]
        self.assertGreater(len(compilations), 100)
        for line in compilations:
            self.assertRegex(line, "^gcc -DFROM_CC .* -O0 -DFROM_CFLAGS ")
        self.assertIn(b"/from/ldflags", (prefix / "bin/percore").read_bytes())
        self.assertLessEqual({*FILES, "share/zsh/site-functions/_percore"}, files_below(prefix))
        self.assertRegex((prefix / UNIT).read_text(), "(?m)^ExecStart=/opt/percore/bin/percore ")
        self.assertEqual(run("git", "-C", self.clone, "status", "--porcelain"), "")

        (prefix / "bin/other").touch()
        self.make("uninstall", *places)
        self.assertEqual(files_below(stage), {"opt/percore/bin/other"})
        self.assertFalse((prefix / "share/doc/percore").exists())

        home = self.directory / "home"
        self.make("install", f"PREFIX={home}", *flags)
        self.environment["PKG_CONFIG_PATH"] = str(home / "lib/pkgconfig")
        self.assert_it_works(home)

    def test_the_debian_package(self):
        self.make("deb")
        (package,) = self.clone.glob("build/deb/percore_*.deb")
        run("lintian", "--fail-on", "error,warning", package)

        loaded = set(re.findall(r'"lib([a-z]+)\.so\.(\d+)"', run("git", "-C", self.clone, "grep", "-h", "^REQUIRED_LIBRARY")))
        depends = re.findall(r"lib([a-z]+)(\d+)", run("dpkg-deb", "--field", package, "Depends"))
        self.assertTrue(loaded and loaded <= set(depends), f"{loaded} are loaded, but it depends on {depends}")

        root = self.directory / "root"
        (root / "var/lib/dpkg/updates").mkdir(parents=True)
        dpkg = ("dpkg", f"--root={root}", "--log=/dev/null")
        run(*dpkg, "--force-depends,not-root,script-chrootless", "--install", package)
        expected = {*FILES, "share/zsh/vendor-completions/_percore"}
        self.assertLessEqual(expected, files_below(root / "usr"))
        units = [name for name in files_below(root) if name.endswith(".service")]
        self.assertEqual(units, [UNIT], "a link to it would enable it")
        (library,) = root.glob("usr/lib/*/libpercore-marker.so.0")
        self.environment |= {
            "PKG_CONFIG_PATH": str(library.parent / "pkgconfig"),
            "PKG_CONFIG_SYSROOT_DIR": str(root),
            "LD_LIBRARY_PATH": str(library.parent),
        }
        self.assert_it_works(root / "usr")
        version = run("dpkg-deb", "--field", package, "Version")
        self.assertEqual(self.percore("--version").stdout, f"percore {version}")
