"""A limit of --fail-if that no run could decide is refused before the command starts."""

from support.host import HostCase
from support.sysroot import CPU_DIRECTORY, grid

RUNNERS = (
    ("stat", "touch", "ran"),
    ("stat", "-r", 2, "touch", "ran"),
    ("stat", "-o", "out.prom", "touch", "ran"),
    ("compare", "--run", "touch ran", "--run", "true"),
)


class Undecidable(HostCase):
    def setUp(self):
        super().setUp()
        self.tree = self.sysroot(grid(cores=2))
        self.options = ("--sysroot", self.tree, "--system")

    def check(self, options, status, *words):
        for subcommand, *rest in RUNNERS:
            with self.subTest(subcommand=subcommand, rest=rest):
                result = self.percore(subcommand, *self.options, *options, *rest)
                self.assert_refused(result, status, *words)
                self.assertFalse((self.directory / "ran").exists())

    def test_a_metric_that_the_machine_cannot_measure(self):
        self.check(["--fail-if", "ipc<1"], 3, "'ipc<1' cannot be decided", "IPC", "no PMU")

    def test_a_metric_of_which_only_one_event_is_measured(self):
        group = self.write("mine.txt", "METRICS\nFine proc.busy\nMine proc.busy/instructions\n")
        self.check(["-g", group, "--fail-if", "Mine>1"], 3, "Mine", "unsupported")

    def test_a_metric_of_a_package_of_which_one_cpu_is_measured(self):
        for cpu in range(2):
            self.tree.write(f"{CPU_DIRECTORY}/cpu{cpu}/thermal_throttle/package_throttle_count", 0)
        metric = ("--metric", "Mine=throttle.package/(1+proc.busy)", "--fail-if", "Mine>1")
        self.check(["-c", 0, *metric], 3, "Mine", "every CPU")
        self.stat(*self.options, *metric, "true").table(0)

    def test_a_formula_that_never_has_a_value(self):
        self.check(["--metric", "Mine=1/0", "--fail-if", "Mine>1"], 3, "formula")

    def test_a_mistyped_name_comes_first(self):
        self.check(["--fail-if", "IPC<1", "--fail-if", "Bussy>1"], 2, "Bussy")

    def test_a_value_that_depends_on_the_counts_gets_its_run(self):
        metric = ("--metric", "Mine=proc.busy/proc.total", "--fail-if", "Mine>1")
        self.stat(*self.options, *metric, "touch", "ran").table(3)
        self.assertTrue((self.directory / "ran").exists())

    def test_one_group_that_has_the_name_is_enough(self):
        lacking = self.write("a.txt", "METRICS\nFine proc.busy\nMine instructions\n")
        having = self.write("b.txt", "METRICS\nMine 5+proc.busy\n")
        groups = ("-g", lacking, "-g", having)
        self.stat(*self.options, *groups, "--fail-if", "Mine>1", "true").tables(1)
        self.check([*groups, "--fail-if", "Mine#a>1"], 3, "Mine#a", "no PMU")
