"""percore --complete. tests/screen/test_shells.py tries the scripts that call it."""

import re

from support.host import HostCase


class Complete(HostCase):
    def complete(self, line):
        kind, *lines = self.percore("--complete", *line.split(" ")).expect().stdout.splitlines()
        return [line.partition("\t")[0] for line in lines] if kind == "words" else kind

    def test_each_place_gets_its_kind(self):
        for line, expected in {
            "re": ["record", "report"],
            "he": ["help"],
            "help re": ["record", "report"],
            "help li": ["list", "likwid"],
            "help stat ": [],
            "--the": ["--theme"],
            "doctor --ca": ["--capture"],
            "stat --ca": [],
            "stat -g tlb_": ["TLB_DATA", "TLB_INSTR"],
            "stat -gSC": ["-gSCHED"],
            "stat -g ./": "files",
            "stat --by=so": ["--by=socket"],
            "stat --by ca": ["cache"],
            "stat --by co": ["core", "command"],
            "compare --by c": ["command", "cgroup"],
            "stat --by thread --sort CPU": ["CPU time [s]"],
            "stat --by thread -g SCHED --sort Pree": ["Preemptions [/s]"],
            "stat --by thread -e page-faults --sort pa": ["page-faults [/s]", "page-faults"],
            "stat -e page-faults,proc.ste": ["page-faults,proc.steal"],
            "stat --event=task-c": ["--event=task-clock"],
            "stat -t ": [],
            "stat -o ": "files",
            "stat -p ": "pids",
            "stat --sysroot ": "folders",
            "stat -- ": "command",
            "stat -- ls -g ": "command",
            "stat ls -g ": "files",
            "compare a ": "files",
            "list t": ["themes"],
            "list groups OV": ["OVERVIEW"],
            "list events proc.ste": ["proc.steal"],
        }.items():
            with self.subTest(line):
                self.assertEqual(self.complete(line), expected)

    def test_the_options_are_those_of_the_help(self):
        for subcommand in self.complete(""):
            text = self.percore(subcommand, "--help").stdout
            listed = re.findall(r"(?:^  |(?<=^  -., ))(--?[a-zA-Z][a-z-]*)", text, re.MULTILINE)
            self.assertEqual(self.complete(f"{subcommand} -"), listed)

    def test_the_users_own_names_are_offered_unless_they_hold_controls(self):
        for name in ("mine", "mine\nfiles", "mine\x1b[2J"):
            self.write(f".config/percore/themes/{name}.ini", "")
        self.assertEqual(self.complete("--theme mi"), ["mine"])
