"""The paths that only the screens take are the caller's under sudo too."""

import os
import re

from support.host import NOBODY, SUDO, needs_root
from support.tmux import ScreenCase


@needs_root
class Sudo(ScreenCase):
    def setUp(self):
        super().setUp()
        self.closed = self.directory / "closed"
        self.closed.mkdir(mode=0o700)

    def test_dumps(self):
        kept = self.write("closed/kept", "kept")
        screen = self.watch(env=SUDO, size=(150, 30))
        for name in ("closed/new", "closed/kept"):
            screen.press("d")
            screen.enter(name)
            screen.expect(f"{name}: Permission denied")
            screen.press("Escape")
        self.assertEqual((os.listdir(self.closed), kept.read_text()), (["kept"], "kept"))
        self.dump(screen, "mine.csv")
        self.assertEqual((self.directory / "mine.csv").stat().st_uid, NOBODY.pw_uid)

    def test_settings(self):
        self.write("percore/percore.ini", "secret = 1\n").chmod(0o600)
        screen = self.watch(env={**SUDO, "XDG_CONFIG_HOME": self.directory}, size=(200, 30))
        screen.expect("percore.ini: Permission denied")

    def test_a_theme_and_a_recording(self):
        self.write("closed/theme.ini", "")
        self.percore("record", "-o", "closed/run", "-S", "1ms").expect()
        for arguments, named in (("--theme", "closed/theme.ini"), "theme.ini"), (("view", "closed/run"), "run"):
            ready = f"{re.escape(named)}: Permission denied"
            self.screen(*arguments, env=SUDO, size=(200, 30), ready=ready).end()
