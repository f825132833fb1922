"""The scripts in completions/, each in its own shell, with the Tab key."""

import os
import shutil

from support.host import TOP, wait_until
from support.tmux import Screen, ScreenCase

SCRIPTS = TOP / "completions"
BASH_COMPLETION = "/usr/share/bash-completion/bash_completion"
# What is typed before Tab, and the arguments that the command then gets.
CASES = {
    "doc": ["doctor"],
    "stat --timel": ["stat", "--timeline"],
    "stat -g TLB_I": ["stat", "-g", "TLB_INSTR"],
    "stat -g overv": ["stat", "-g", "OVERVIEW"],
    "stat -g ./a-fi": ["stat", "-g", "./a-file"],
    "stat -e page-faults,proc.ste": ["stat", "-e", "page-faults,proc.steal"],
    "stat --by=so": ["stat", "--by=socket"],
    "stat --record=a-fi": ["stat", "--record=a-file"],
    "--theme gru": ["--theme", "gruvbox"],
    "--theme my": ["--theme", "my $(own):theme"],
    "--theme my\\ ": ["--theme", "my $(own):theme"],
    "report a-fi": ["report", "a-file"],
    "stat --by=cpu -- confi": ["stat", "--by=cpu", "--", "confine"],
}
# Completes as percore does, and otherwise notes its arguments.
WRAPPER = """#!/bin/sh
[ "$1" = --complete ] && exec percore.real "$@"
printf '%s\\n' "$@" >arguments.new && mv arguments.new arguments
"""


class Shells(ScreenCase):
    def check(self, needed, start):
        if not (shutil.which(needed) or os.path.exists(needed)):
            self.skipTest(f"needs {needed}")
        (self.bin / "percore").rename(self.bin / "percore.real")
        self.write("bin/percore", WRAPPER).chmod(0o755)
        self.write("a-file", "")
        self.write(".config/percore/themes/my $(own):theme.ini", "")
        screen = Screen(self, 120, 30)
        screen.enter(f"clear; exec {start}")
        screen.expect("(?m)^ready>")
        noted = self.directory / "arguments"
        for typed, expected in CASES.items():
            with self.subTest(typed):
                screen.type(f"percore {typed}")
                screen.press("Tab", "Enter")
                wait_until(noted.exists, f"'{typed}' to run")
                found = noted.read_text().splitlines()
                noted.unlink()
                screen.expect(r"ready> *\s*\Z")
                self.assertEqual(found, expected, screen.text())

    def test_bash(self):
        self.write("rc", f"PS1='ready> '; . {BASH_COMPLETION}; . {SCRIPTS}/percore.bash")
        self.check(BASH_COMPLETION, "bash --rcfile rc")

    def test_zsh(self):
        self.write("functions/_percore", (SCRIPTS / "percore.zsh").read_text())
        self.write(".zshrc", "PS1='ready> '; fpath+=~/functions; autoload compinit; compinit -u")
        self.check("zsh", "zsh")

    def test_fish(self):
        self.write(".config/fish/completions/percore.fish", (SCRIPTS / "percore.fish").read_text())
        self.write(".config/fish/config.fish", "function fish_prompt; echo 'ready> '; end")
        # Without this folder, fish would start reading every man page.
        (self.directory / ".local/share/fish/generated_completions").mkdir(parents=True)
        self.check("fish", "fish")
