"""The README's first command, on a Debian 13 that has nothing but its base system."""

import os
import shutil
from pathlib import Path

from support.clone import ENVIRONMENT, clone_into, run
from support.host import CPUS, needs_root
from support.results import parse_json
from support.roots import inside, typed_inside
from support.tmux import Screen, ScreenCase


@needs_root
class Debian13(ScreenCase):
    uses_the_build = False

    def test_make_run_installs_builds_and_starts(self):
        root = self.directory / "root"
        environment = {**ENVIRONMENT, **{name: value for name, value in os.environ.items() if "proxy" in name}}
        run("debootstrap", "--variant=minbase", "--include=make", "trixie", root, env=environment)
        shutil.copytree("/etc/apt/apt.conf.d", root / "etc/apt/apt.conf.d", dirs_exist_ok=True, ignore=hooks)
        clone_into(root / "percore")
        make_run = ("make", "-s", "-C", "/percore", "run", "CFLAGS=-O2 -Werror")

        output = run(*inside(root, *make_run, "ARGS=stat --format json -S 100ms"), env=environment)
        (table,) = parse_json(output.splitlines()[-1])
        self.assertIsNotNone(table.metric("Busy [%]").value[str(CPUS[0])])
        self.assertRegex(run(*inside(root, "gcc", "-dumpversion")), "^14")

        screen = Screen(self, 100, 30)
        screen.run(typed_inside(root, *make_run))
        screen.expect(r"last \d")
        screen.press("q")
        screen.expect_exit()


def hooks(directory, names):
    """The host's settings may say how to reach the archive, but its hooks call programs that the root lacks."""
    return [name for name in names if "Invoke" in (Path(directory) / name).read_text()]
