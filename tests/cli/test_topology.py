"""Machines of other shapes, under --sysroot."""

from support.host import HostCase
from support.results import parse_json
from support.sysroot import Cpu, grid

CLOCK = ("--metric", "MHz=cpufreq.clock")


class TopologyCase(HostCase):
    def measure(self, tree, *options):
        """One second of the tree's time passes while the command runs."""
        tree.advance(into="next-stat")
        command = ("sh", "-c", f"cat {tree}/next-stat >{tree}/proc/stat")
        return self.stat("--sysroot", tree, *options, "--", *command).table()

    def assert_busy(self, table, expected):
        busy = table.metric("Busy [%]").value
        self.assertEqual([(name, round(busy[name], 6)) for name in busy], list(expected.items()))


class Selection(TopologyCase):
    def test_all_online_cpus_by_default(self):
        table = self.measure(self.sysroot(grid(cores=4), busy={0: 10, 1: 20, 2: 30, 3: 100}))
        self.assert_busy(table, {"0": 10, "1": 20, "2": 30, "3": 100})
        for key, expected in {"total": 40, "min": 10, "max": 100, "avg": 40}.items():
            self.assertAlmostEqual(table.metric("Busy [%]")[key], expected)

    def test_no_counter_is_opened(self):
        table = self.measure(self.sysroot(grid()))
        self.assertEqual(table.metric("IPC")["values"], [None] * 4)
        self.assertEqual(table.metric("Context switches [/s]")["total"], 0, "the tree's ctxt")

    def test_columns_follow_the_list(self):
        tree = self.sysroot(grid(cores=8), busy={number: number for number in range(8)})
        self.assert_busy(self.measure(tree, "-c", "6,1-2"), {"6": 6, "1": 1, "2": 2})

    def test_gaps_in_the_possible_cpus(self):
        cpus = {number: Cpu(core=number) for number in (0, 1, 8, 9)}
        tree = self.sysroot(cpus, busy={1: 10, 8: 80})
        self.assert_busy(self.measure(tree), {"0": 0, "1": 10, "8": 80, "9": 0})
        self.assert_refused(self.stat("--sysroot", tree, "-c", "4"), 2, "4")

    def test_an_offline_cpus_stale_clock_appears_nowhere(self):
        tree = self.sysroot(grid(cores=3), offline=[1])
        for number, mhz in {0: 1000, 1: 800, 2: 3000}.items():
            tree.set_clock(number, mhz)
        for selection, absent in ((), [None] * 2), (("-c", "0-2"), [None, "offline", None]):
            with self.subTest(selection):
                clock = self.measure(tree, *CLOCK, *selection).metric("MHz")
                self.assertEqual(clock["absent"], absent)
                found = [clock.value["0"], clock.value["2"]]
                found += [clock[key] for key in ("total", "min", "max", "avg")]
                for value, expected in zip(found, (1000, 3000, 2000, 1000, 3000, 2000)):
                    self.assert_near(value, expected, 0.1)

    def test_a_cpuset_keeps_the_hosts_numbers(self):
        tree = self.sysroot(grid(sockets=2, cores=8), allowed=[10, 12], busy={10: 25, 12: 75})
        self.assert_busy(self.measure(tree), {"10": 25, "12": 75})

    def test_a_pin_outside_the_cpuset_is_refused_and_not_narrowed(self):
        tree = self.sysroot(grid(sockets=2, cores=8), allowed=[10, 12])
        result = self.stat("--sysroot", tree, "-C", "10-11", "--", "touch", "ran")
        self.assert_refused(result, 2, "10,12")
        self.assertRegex(result.stderr, r"(?<!-)\b11\b")
        self.assertFalse((self.directory / "ran").exists())

    def test_isolated_cpus_are_measured(self):
        tree = self.sysroot(grid(cores=4), isolated=[2, 3], busy={3: 100})
        self.assert_busy(self.measure(tree), {"0": 0, "1": 0, "2": 0, "3": 100})


class Folds(TopologyCase):
    def setUp(self):
        """CPU n is 4n % busy. Its sibling is n + 8; each socket has 4 cores and 2 caches."""
        super().setUp()
        cpus = grid(sockets=2, cores=4, threads=2, caches_per_socket=2)
        self.tree = self.sysroot(cpus, busy={number: 4 * number for number in cpus})

    def test_each_fold(self):
        cores = {f"socket{core // 4}-core{core % 4}": [core, core + 8] for core in range(8)}
        caches = {f"cache{n}": [2 * n, 2 * n + 1, 2 * n + 8, 2 * n + 9] for n in range(4)}
        halves = ([0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15])
        folds = {
            "core": cores,
            "cache": caches,
            "node": dict(zip(("node0", "node1"), halves)),
            "socket": dict(zip(("socket0", "socket1"), halves)),
            "all": {"all": list(range(16))},
        }
        for fold, columns in folds.items():
            with self.subTest(fold):
                table = self.measure(self.tree, "--by", fold)
                self.assertEqual((table["by"], table["cpus"]), (fold, list(columns.values())))
                means = {name: 4 * sum(cpus) / len(cpus) for name, cpus in columns.items()}
                self.assert_busy(table, means)
                self.assertAlmostEqual(table.metric("Busy [%]")["total"], 30)

    def test_one_core_type_is_one_column(self):
        self.assertEqual(self.measure(self.tree, "--by", "type")["cpus"], [list(range(16))])

    def test_total_folds_cpus_and_avg_folds_columns(self):
        table = self.measure(self.tree, "--by", "socket", "-c", "0-2,15")
        self.assert_busy(table, {"socket0": 4, "socket1": 60})
        self.assertAlmostEqual(table.metric("Busy [%]")["total"], (0 + 4 + 8 + 60) / 4)
        self.assertAlmostEqual(table.metric("Busy [%]")["avg"], (4 + 60) / 2)


class HugeMachines(TopologyCase):
    def check_every_cpu_is_there(self, sockets, cores):
        cpus = grid(sockets, cores, threads=2)
        tree = self.sysroot(cpus, busy={number: number % 101 for number in cpus})
        self.assert_busy(self.measure(tree), {str(number): number % 101 for number in cpus})
        return tree

    def test_512_cpus_are_one_table_in_a_pipe(self):
        tree = self.check_every_cpu_is_there(2, 128)
        with tree.running():
            boxes = self.percore("stat", "--sysroot", tree, "-S", "200ms").boxes()
        self.assertEqual([len(box[0]) for box in boxes], [2 + 512, 6, 1 + 512, 5])

    def test_4096_cpus(self):
        tree = self.check_every_cpu_is_there(16, 128)
        self.assert_busy(self.measure(tree, "-c", "1279,4095"), {"1279": 67, "4095": 55})


class Hotplug(HostCase):
    def test_rows_appear_go_offline_and_return(self):
        tree = self.sysroot(grid(cores=4), offline=[2, 3], busy={0: 10, 1: 90, 2: 30, 3: 50})
        options = ("--sysroot", tree, "--format", "json", "--timeline", "-t", "50ms", "-S", "30s")
        true_busy = {"0": 10, "1": 90, "2": 30, "3": 50}
        monitor = self.start("percore", "stat", *options)

        def first_row_of(online):
            tree.set_online(online)
            for line in monitor.stdout:
                busy = parse_json(line.decode())[0].metric("Busy [%]")
                present = {name: value for name, value in busy.value.items() if value is not None}
                for name, value in present.items():
                    self.assertAlmostEqual(value, true_busy[name])
                settled = set(busy["absent"]) <= {None, "offline"}
                if settled and list(present) == [str(number) for number in online]:
                    return busy
            self.fail(f"no interval had just CPUs {online}")

        with tree.running():
            self.assertEqual(list(first_row_of([0, 1]).value), ["0", "1"])
            self.assertAlmostEqual(first_row_of([0, 1, 2, 3])["avg"], 45)
            without = first_row_of([0, 2, 3])
            self.assertEqual(without.absent["1"], "offline")
            self.assertAlmostEqual(without["avg"], 30)
            self.assertAlmostEqual(without["max"], 50)
            self.assertAlmostEqual(first_row_of([0, 1, 2, 3])["avg"], 45)
