"""Libraries that few runs need are loaded only in those."""

import re

from support.host import TOP, HostCase

ON_DEMAND = {"libncursesw", "libzstd", "libtraceevent", "libelf", "liblzma", "libpfm"}


class OnDemand(HostCase):
    def loaded_by(self, *arguments):
        self.percore(*arguments, "-e", "page-faults", "--", "sh", "-c", "cat /proc/$PPID/maps >maps").expect()
        return set(re.findall(r"/(lib[a-z]+)[-.]", (self.directory / "maps").read_text())) & ON_DEMAND

    def test_each_run_loads_only_what_it_needs(self):
        self.assertEqual(self.loaded_by("stat", "--task"), set())
        self.assertEqual(self.loaded_by("record", "--task", "--no-tasks", "-o", "run.percore"), {"libzstd"})

    def test_a_broken_library_is_named_before_anything_is_run_or_written(self):
        self.write("broken/libzstd.so.1", "")
        broken = {"LD_LIBRARY_PATH": str(self.directory / "broken")}
        for arguments in ("record", "-o", "run.percore", "--", "touch", "ran"), ("report", TOP / "doc/modelled-tasks.percore"):
            result = self.percore(*arguments, env=broken).expect(3)
            self.assertRegex(result.stderr, r"cannot load .*libzstd\.so\.1")
        self.assertEqual({path.name for path in self.directory.iterdir()}, {"bin", "broken"})
        self.percore("stat", "--task", "-e", "page-faults", "--", "true", env=broken).expect()
