"""percore-static in a root that holds nothing else."""

import shutil

from support.clone import run
from support.host import CPUS, PERCORE, SUDO, needs_root
from support.roots import inside, typed_inside
from support.tmux import Screen, ScreenCase

STATIC = PERCORE.with_name("percore-static")


@needs_root
class EmptyRoot(ScreenCase):
    def setUp(self):
        super().setUp()
        self.root = self.directory / "root"
        self.root.mkdir()
        self.root.chmod(0o777)
        shutil.copy(STATIC, self.root / "percore")

    def inside(self, *arguments, **options):
        return self.finish(self.start(*inside(self.root, "/percore", *arguments), **options))

    def test_it_needs_no_shared_library(self):
        self.assertNotRegex(run("objdump", "-p", STATIC), "NEEDED|INTERP")

    def test_stat_record_and_report(self):
        table = self.inside("stat", "--format", "json", "--record", "run", "-S", "200ms").table()
        self.assertIsNotNone(table.metric("Busy [%]").value[str(CPUS[0])])
        self.assertEqual(self.inside("report", "--format", "json", "run").table()["metrics"], table["metrics"])

    def test_under_sudo_the_files_are_the_callers(self):
        (self.root / "etc").mkdir()
        shutil.copy("/etc/passwd", self.root / "etc")
        self.inside("stat", "-S", "10ms", "-o", "out.json", env=SUDO).expect()
        self.assertEqual((self.root / "out.json").stat().st_uid, int(SUDO["SUDO_UID"]))

    def test_libpfm_is_linked_in(self):
        listing = self.inside("list", "events", "PERF_COUNT_SW_PAGE_FAULTS")
        self.assertEqual(listing.expect().stdout, self.percore("list", "events", "PERF_COUNT_SW_PAGE_FAULTS").stdout)

    def test_the_live_view_without_a_terminfo_database(self):
        screen = Screen(self, 100, 30)
        screen.run(typed_inside(self.root, "/percore", "-t", "100ms"))
        screen.expect(r"(?s)last \d.*Busy.*Total")
        screen.press("F1")
        screen.expect("Pick a group")
        screen.press("Escape")
        screen.expect_no("Pick a group")
        screen.press("q")
        screen.expect_exit()


class UnknownTerminal(ScreenCase):
    def test_the_screen_works_and_the_command_keeps_its_environment(self):
        shutil.copy(STATIC, self.bin / "percore")
        script = 'echo "$TERM ${TERMINFO-unset}" >seen; exec sleep 60'
        screen = self.screen("--", "sh", "-c", script, env={"TERM": "xterm-of-next-year"})
        screen.expect("Busy")
        self.assertEqual((self.directory / "seen").read_text(), "xterm-of-next-year unset\n")
