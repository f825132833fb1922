"""What doc/trust.md promises. sudo is stood in for by what it leaves: root and SUDO_UID."""

import os
import re
import struct
import unittest

from support.host import NOBODY, PERCORE, SUDO, HostCase, needs_root
from support.sysroot import grid

IDENTITY = ("--", "grep", "-E", "^(Uid|Gid|Groups|Cap(Prm|Eff|Amb)):", "/proc/self/status")
SECRET = "only-for-root"
GROUP = f"SHORT {SECRET}\nEVENTSET\nPMC0 proc.busy\nMETRICS\n{SECRET} PMC0\n"
BRIEFLY = ("-S", "1ms")
CAP_DAC_OVERRIDE, CAP_PERFMON = 1, 38


class Paths:
    """Root's files are out of reach, although percore itself could open them."""

    def setUp(self):
        super().setUp()
        self.closed = self.directory / "closed"
        self.closed.mkdir(mode=0o700)

    def secret(self, name, text=SECRET):
        path = self.write(name, text)
        path.chmod(0o660)  # root's group must not help either
        return path

    def assert_denied(self, *arguments):
        result = self.as_user(*arguments).expect(2)
        self.assertIn("Permission denied", result.stderr, result)
        self.assertNotIn(SECRET, result.stdout + result.stderr, result)

    def test_no_output_is_written_as_root(self):
        self.percore("record", "-o", "run", *BRIEFLY).expect()
        (self.directory / "run").chmod(0o644)
        kept = self.secret("kept")
        for name, target in {"link": kept, "dangling": self.closed / "new"}.items():
            (self.directory / name).symlink_to(target)
        for path in ("kept", "link", "dangling", "closed/new"):
            for command in (
                ("stat", *BRIEFLY, "-o"),
                ("stat", *BRIEFLY, "--force", "--record"),
                ("record", *BRIEFLY, "--force", "-o"),
                ("report", "run", "-o"),
                ("compare", "run", "run", "-o"),
                ("--likwid", "-g", "SCHED", "-c", "0", *BRIEFLY, "-o"),
            ):
                with self.subTest(command=command, path=path):
                    self.assert_denied(*command, path)
        self.assert_denied("stat", *BRIEFLY, "--format", "prometheus", "-o", "closed/new")
        self.assert_denied("doctor", "--capture", "closed/new")
        self.as_user("doctor", "--capture", "closed").expect(2)
        self.assertEqual((kept.read_text(), os.listdir(self.closed)), (SECRET, []))

    def test_new_files_are_the_users(self):
        self.as_user("stat", *BRIEFLY, "-o", "new.json", "--record", "new.run").expect()
        self.as_user("stat", *BRIEFLY, "--format", "prometheus", "-o", "new.prom").expect()
        self.as_user("doctor", "--capture", "new.tree").expect()
        paths = [*self.directory.glob("new.*"), *self.directory.glob("new.tree/**/*")]
        self.assertGreater(len(paths), 10)
        owners = {(path.stat().st_uid, path.stat().st_gid) for path in paths}
        self.assertEqual(owners, {(NOBODY.pw_uid, NOBODY.pw_gid)})

    def test_no_input_is_read_as_root(self):
        group = self.secret("group.txt", GROUP)
        self.percore("record", "-o", "run", "-g", group, *BRIEFLY).expect()
        (self.directory / "run").chmod(0o660)
        self.secret("events/mapfile.csv")
        for command in (
            ("stat", *BRIEFLY, "-g", group),
            ("--likwid", "-c", "0", *BRIEFLY, "-g", group),
            ("list", "groups", group),
            ("list", "events", "--events-dir", "events"),
            ("report", "run"),
            ("compare", "run", "run"),
        ):
            with self.subTest(command):
                self.assert_denied(*command)

    def test_the_users_own_folders_are_read_with_their_rights(self):
        for home in ("open", "closed"):
            self.write(f"{home}/percore/groups/{SECRET}.txt", GROUP)
            self.write(f"{home}/percore/themes/{SECRET}.ini", "")
            for topic in ("groups", "themes"):
                env = {"XDG_CONFIG_HOME": str(self.directory / home)}
                result = self.as_user("list", topic, env=env).expect()
                self.assertEqual(SECRET in result.stdout, home == "open", result)

    def test_a_closed_folder_does_not_tell_what_it_holds(self):
        self.write("closed/present/file", "")
        for words in (
            "stat --sysroot closed/{}",
            "stat --cgroup closed/{}",
            "list events --events-dir closed/{}",
            "report closed/{0}/file -o closed/{0}/file",
            "stat --format prometheus -o closed/{}",
        ):
            present, missing = (
                self.as_user(*words.format(name).split()).expect(2).stderr.replace(name, "")
                for name in ("present", "missing")
            )
            self.assertEqual(*(re.sub(r"\d+", "", text) for text in (present, missing)))

    def test_the_command_inherits_no_descriptor_but_that_of_its_markers(self):
        for options, files in ((), []), (("--record", "run"), ["/memfd:percore-markers (deleted)"]):
            listing = ("sh", "-c", "readlink /proc/$$/fd/*; :")
            result = self.as_user("stat", "-g", "SCHED", "-o", "out", *options, "--", *listing).expect()
            self.assertEqual(result.stdout.splitlines()[3:], files)


@needs_root
class Sudo(Paths, HostCase):
    def as_user(self, *arguments, env=None):
        return self.percore(*arguments, env={**SUDO, **(env or {})})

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

    def test_links_in_a_sysroot_lead_only_where_the_caller_may_go(self):
        tree = self.sysroot(grid())
        self.write("sysroot/sys/fs/cgroup/job/cgroup.procs", "")
        for name, text in {
            "proc/interrupts": SECRET,
            "proc/sys/kernel/hostname": SECRET,
            "sys/fs/cgroup/job/cpu.stat": "usage_usec 1\n",
        }.items():
            (tree.path / name).unlink(missing_ok=True)
            (tree.path / name).symlink_to(self.secret(os.path.basename(name), text))
        self.as_user("doctor", "--sysroot", tree, "--capture", "copy").expect()
        self.assertTrue((self.directory / "copy/proc/stat").exists())
        self.assertFalse((self.directory / "copy/proc/interrupts").exists())
        stat = ("stat", "--format", "json", "--sysroot", tree, "--cgroup", "job", *BRIEFLY)
        self.assertNotIn(SECRET, self.as_user(*stat).expect().stdout)
        self.as_user(*stat, "-e", "cgroup.time").expect(3)
        self.assertIn(SECRET, self.as_user(*stat, "-e", "cgroup.time", "--as-root").expect().stdout)


@needs_root
@unittest.skipIf(b"__sanitizer" in PERCORE.read_bytes(), "sanitizers need to trace the process")
class FileCapabilities(Paths, HostCase):
    """As after `setcap cap_perfmon,cap_dac_override=ep percore`."""

    def setUp(self):
        super().setUp()
        if os.statvfs(self.bin).f_flag & os.ST_NOSUID:
            self.skipTest("needs a temporary folder without nosuid")
        revision_2_effective = 0x02000001
        sets = (1 << CAP_DAC_OVERRIDE, 0, 1 << CAP_PERFMON - 32, 0)
        value = struct.pack("<5I", revision_2_effective, *sets)
        os.setxattr(self.bin / "percore", "security.capability", value)

    def as_user(self, *arguments, **options):
        return self.percore(*arguments, unprivileged=True, **options)

    def test_the_command_gets_none(self):
        script = "grep -h ^Cap[PEIA] /proc/$PPID/status /proc/self/status"
        lines = self.as_user("stat", "-o", "out", "--", "sh", "-c", script).expect().stdout
        held = 1 << CAP_DAC_OVERRIDE | 1 << CAP_PERFMON
        masks = [int(line.split()[1], 16) for line in lines.splitlines()]
        self.assertEqual(masks, [0, held, held, 0, 0, 0, 0, 0])

    def test_a_sysroot_is_refused(self):
        result = self.as_user("stat", "--sysroot", self.sysroot(grid()))
        self.assert_refused(result, 2, "--sysroot", "file capabilities")

    def test_libpfms_variables_do_nothing(self):
        env = {"LIBPFM_FORCE_PMU": "perf_raw", "LIBPFM_VERBOSE": "1", "LIBPFM_DEBUG": "1"}

        def outputs():
            results = (self.as_user("list", "events", env=it).expect() for it in ({}, env))
            return [(result.stdout, result.stderr) for result in results]

        self.assertEqual(*outputs())
        os.removexattr(self.bin / "percore", "security.capability")
        self.assertNotEqual(*outputs())

    def test_setuid_and_setgid_are_refused(self):
        os.removexattr(self.bin / "percore", "security.capability")
        for mode in (0o4755, 0o2755):
            (self.bin / "percore").chmod(mode)
            self.assert_refused(self.as_user("stat", "--", "id"), 2, "setuid or setgid")
