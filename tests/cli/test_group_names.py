"""Letter case means nothing in the name of a group, wherever the group comes from."""

from support.host import HostCase
from support.recording import SAMPLE
from support.sysroot import grid

GROUP = "METRICS\nMine proc.total\n"
OWN, LIKWIDS = ".config/percore/groups", ".likwid/groups/haswell"


class GroupNames(HostCase):
    def setUp(self):
        super().setUp()
        self.options = ("--sysroot", self.sysroot(grid()), "-S", "1ms")

    def test_every_spelling_is_the_same_group(self):
        self.write(f"{OWN}/Own.txt", GROUP)
        self.write(f"{LIKWIDS}/Theirs.txt", GROUP)
        for name in ("SCHED", "Own", "Theirs"):
            with self.subTest(name):
                spellings = ("-g", name.lower(), "-g", name.upper())
                self.assertEqual(self.stat(*self.options, *spellings).table()["group"], name)
                self.percore("record", *self.options, "-g", name, "-o", name).expect()
                result = self.percore("report", "--format", "json", *spellings, name)
                self.assertEqual(result.table()["group"], name)

    def test_two_files_of_one_name_are_refused(self):
        text = "METRICS\nMine cycles\n"
        first, second = self.write("a/mine.txt", text), self.write("b/MINE.txt", text)
        for start in ("stat", *self.options), ("report", SAMPLE), ("compare", SAMPLE, SAMPLE):
            with self.subTest(start[0]):
                result = self.percore(*start, "-g", first, "-g", second)
                self.assert_refused(result, 2, "two groups", "b/MINE.txt")

    def test_a_file_does_not_pass_for_another_than_a_built_in_group(self):
        result = self.stat(*self.options, "-g", "SCHED", "-g", self.write("sched.txt", GROUP))
        self.assert_refused(result, 2, "two groups", "sched.txt")

    def test_a_folder_that_has_a_name_twice_gives_neither(self):
        for folder, name in (OWN, "own"), (LIKWIDS, "theirs"):
            self.write(f"{folder}/{name}.txt", GROUP)
            self.write(f"{folder}/{name.upper()}.txt", GROUP)
            for start in ("stat",), ("--likwid", "-c", 0):
                with self.subTest(name=name, start=start):
                    result = self.percore(*start, *self.options, "-g", name)
                    self.assert_refused(result, 2, f"{name}.txt", f"{name.upper()}.txt")

    def test_completion_offers_each_case(self):
        self.write(f"{OWN}/scheme.txt", GROUP)
        for typed in ("sch", "SCH", "Sch"):
            _, *lines = self.percore("--complete", "stat", "-g", typed).expect().stdout.splitlines()
            self.assertEqual([it.split()[0].lower() for it in lines], ["sched", "scheme"])
