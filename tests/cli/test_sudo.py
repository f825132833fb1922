"""Under sudo, which leaves root and SUDO_UID, the command and the files are the caller's."""

from support.host import NOBODY, HostCase, needs_root

SUDO = {"SUDO_UID": str(NOBODY.pw_uid), "SUDO_GID": str(NOBODY.pw_gid), "SUDO_USER": "nobody"}
IDENTITY = ("--", "grep", "-E", "^(Uid|Gid|Groups|Cap(Prm|Eff|Amb)):", "/proc/self/status")


@needs_root
class Sudo(HostCase):
    def identity(self, *options):
        result = self.percore("stat", "-o", "out.json", *options, *IDENTITY, env=SUDO).expect(0)
        fields = {name: values for name, *values in map(str.split, result.stdout.splitlines())}
        return fields, (self.directory / "out.json").stat(), result.stderr

    def test_the_command_and_the_file_are_the_callers(self):
        fields, file, notes = self.identity()
        self.assertEqual(fields["Uid:"], [SUDO["SUDO_UID"]] * 4)
        self.assertEqual(fields["Gid:"], [SUDO["SUDO_GID"]] * 4)
        self.assertNotIn("0", fields["Groups:"])
        for name in ("CapPrm:", "CapEff:", "CapAmb:"):
            self.assertEqual(int(fields[name][0], 16), 0)
        self.assertEqual((file.st_uid, file.st_gid), (NOBODY.pw_uid, NOBODY.pw_gid))
        self.assertRegex(notes, "nobody.*--as-root")

    def test_as_root_keeps_root(self):
        fields, file, notes = self.identity("--as-root")
        self.assertEqual((fields["Uid:"], file.st_uid), (["0"] * 4, 0))
        self.assertNotIn("nobody", notes)

    def test_a_file_of_roots_is_not_written(self):
        path = self.write("roots.json", "kept\n")
        self.assert_refused(self.stat("-o", path, "--", "true", env=SUDO), 2, "roots.json")
        self.assertEqual(path.read_text(), "kept\n")

    def test_a_file_of_roots_is_not_read(self):
        path = self.write("roots.txt", "EVENTSET\nPMC0 page-faults\n")
        path.chmod(0o600)
        self.assert_refused(self.stat("-g", path, "--", "true", env=SUDO), 2, "Permission denied")
