"""From a fresh clone of the last commit: `make install` and `make deb`, used outside of it."""

import shutil
import tempfile
from pathlib import Path

from support.clone import clone_into, run
from support.host import CPUS, HostCase

UNIT = "lib/systemd/system/percore-prometheus.service"
FILES = {
    "bin/percore",
    "share/bash-completion/completions/percore",
    "share/fish/vendor_completions.d/percore.fish",
    "share/doc/percore/README.md",
    "share/doc/percore/doc/trust.md",
}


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
        moved.rename(self.clone)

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
        self.assert_it_works(prefix)
        self.assertEqual(run("git", "-C", self.clone, "status", "--porcelain"), "")

        (prefix / "bin/other").touch()
        self.make("uninstall", *places)
        self.assertEqual(files_below(stage), {"opt/percore/bin/other"})
        self.assertFalse((prefix / "share/doc/percore").exists())

    def test_the_debian_package(self):
        self.make("deb")
        (package,) = self.clone.glob("build/deb/percore_*.deb")
        run("lintian", "--fail-on", "error,warning", package)

        root = self.directory / "root"
        (root / "var/lib/dpkg/updates").mkdir(parents=True)
        dpkg = ("dpkg", f"--root={root}", "--log=/dev/null")
        run(*dpkg, "--force-depends,not-root,script-chrootless", "--install", package)
        expected = {*FILES, "share/zsh/vendor-completions/_percore"}
        self.assertLessEqual(expected, files_below(root / "usr"))
        units = [name for name in files_below(root) if name.endswith(".service")]
        self.assertEqual(units, [UNIT], "a link to it would enable it")
        self.assert_it_works(root / "usr")
        version = run("dpkg-deb", "--field", package, "Version")
        self.assertEqual(self.percore("--version").stdout, f"percore {version}")
