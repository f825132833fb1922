"""Themes, colours and percore.ini."""

import re

from support.tmux import ScreenCase

THEMES = ["default", "colourblind", "contrast", "gruvbox", "light", "mono", "nord"]
RED_KEYS = "[theme]\nkey = #ff0000\n"


def colours(screen):
    """The colour codes that the terminal was sent."""
    codes = re.findall(rb"\x1b\[([\d;]+)m", screen.log.read_bytes())
    return {code.decode() for code in codes if re.match(rb"([349]|10)[0-8]", code)}


class Themes(ScreenCase):
    def expect_key_colour(self, screen, code):
        screen.until(
            lambda _: re.search(rf"\[{code}m(\x1b\[[\d;]*m)* \? ", screen.text("-e")), code
        )

    def test_a_key_cycles_through_ours_and_the_users(self):
        self.write(".config/percore/themes/broken.ini", "key = red\ntitle = #12\n")
        self.write(".config/percore/themes/mine.ini", RED_KEYS)
        screen = self.watch(size=(150, 30))
        looks = set()
        for name in THEMES[1:]:
            screen.press("T")
            screen.expect(f"Theme: {name}")
            looks.add(screen.text("-e").splitlines()[-1])
        self.assertEqual(len(looks), len(THEMES) - 1)
        screen.press("T")
        screen.expect(r"Theme: mine; passed over .*broken.ini:2: ")
        self.expect_key_colour(screen, "38;5;196")
        screen.press("T")
        screen.expect("Theme: default")

    def test_colours_degrade_with_the_terminal(self):
        tree, theme = self.machine(), self.write("red.ini", RED_KEYS)
        for env, red, allowed in [
            ({}, "38;5;196", r"[34]8;5;\d+"),
            ({"TERM": "xterm"}, "31", r"[34][0-7]"),
        ]:
            screen = self.watch("--theme", theme, tree=tree, env=env)
            self.expect_key_colour(screen, red)
            self.assertEqual(
                [code for code in colours(screen) if not re.fullmatch(allowed, code)], []
            )
            screen.end()

    def test_no_color(self):
        screen = self.watch(env={"NO_COLOR": 1})
        for view in "2345?":
            screen.press(view)
            screen.wait_for_frames(0.1)
        self.assertEqual(colours(screen), set())

    def test_a_bad_theme_gives_its_line_and_the_default(self):
        screen = self.watch(
            "--theme", self.write("bad.ini", f"{RED_KEYS}titel = red\n"), size=(150, 30)
        )
        screen.expect(r"bad.ini:3: unknown role 'titel'; the nearest is 'title'; using the default")
        self.expect_key_colour(screen, "38;5;81")

    def test_an_unknown_theme_is_refused(self):
        self.screen("--theme", "nort", ready="the nearest is 'nord'").expect_exit(2)


class Settings(ScreenCase):
    SETTINGS = "\ufeff; mine\r\n[Percore]\r\n  Theme = nord\r\n  interval: 250ms\r\ngroup=sched\r\nview = map\r\n"

    def test_defaults_come_from_the_file(self):
        self.write("config/percore/percore.ini", self.SETTINGS)
        screen = self.screen(
            "--sysroot", self.machine(), env={"XDG_CONFIG_HOME": self.directory / "config"}
        )
        screen.expect("SCHED · every 250 ms")
        screen.expect("o Timeline")
        screen.press("T")
        screen.expect("Theme: default")

    def test_options_win_and_stat_ignores_the_file(self):
        self.write(".config/percore/percore.ini", self.SETTINGS)
        self.watch("-g", "OVERVIEW").expect("OVERVIEW · every 100 ms")
        self.assertEqual(self.stat("-S", "50ms").table()["group"], "OVERVIEW")

    def test_a_bad_file_gives_its_line_and_the_defaults(self):
        tree = self.machine()
        for line, cause in [
            ("interval = fast", "'fast' is not a time"),
            ("veiw = map", "the nearest is 'view'"),
            ("nonsense", "expected 'key = value'"),
        ]:
            self.write(".config/percore/percore.ini", f"[percore]\ngroup = SCHED\n{line}\n")
            screen = self.screen("--sysroot", tree, size=(200, 30))
            screen.expect(f"percore.ini:3: .*{cause}.*using the default settings")
            screen.expect("OVERVIEW · every 1 s")
            screen.press("q")
            screen.expect("^percore: .*percore.ini:3: ")
