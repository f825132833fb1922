"""CPU expressions, on two sockets of four cores, where the sibling of CPU n is n + 8."""

import random

from support.host import HostCase
from support.sysroot import Cpu, Sysroot, grid

# What LIKWID gives on this topology.
EXAMPLES = {
    "0,2,4-6": "0,2,4,5,6",
    "3-1": "3,2,1",
    "N:0-3": "0,1,2,3",
    "S0:0-5": "0,1,2,3,8,9",
    "L:S1:0,4": "4,12",
    "M1:0-1": "4,5",
    "C1:0": "4",
    "D1:0": "4",
    "S0": "0,8,1,9,2,10,3,11",
    "E:N:4": "0,8,1,9",
    "E:N:4:1:2": "0,1,2,3",
    "E:N:8:2:4": "0,8,2,10,4,12,6,14",
    "E:N:4:1:2:1": "8,9,10,11",
    "S:scatter": "0,4,1,5,2,6,3,7,8,12,9,13,10,14,11,15",
    "M:scatter:4": "0,4,1,5",
    "S:balanced:4": "0,8,4,12",
    "S:cbalanced:4": "0,1,4,5",
    "S0:0-1@S1:0-1": "0,1,4,5",
}

REFUSALS = {
    "S0:9": "index 9 of S0, which has 8 CPUs",
    "E:S0:10": "index 8 of S0",
    "S0:0-9": "index 8 of S0",
    "L:0-3": "not a CPU list",
    "0,99": "CPU 99",
    "S2:0": "only S0, S1",
    "S:scatter:17": "only 16",
    "S:scater": "nearest is 'scatter'",
    "S0:0@0": "CPU 0 twice",
    "E:N:4:2:1": "CPU 8 twice",
    "E:N:0": "from 1",
    "E:N:4:1": "not a CPU list",
    "E:N:4:1:2:1:1": "not a CPU list",
    "E:N:2:1:18446744073709551615": "from 1",
    "S0:": "not a CPU list",
    "0@": "not a CPU list",
    "X0:1": "not a CPU list",
}


class Expressions(HostCase):
    def cpus(self, tree, *expression):
        return self.percore("list", "cpus", "--sysroot", tree, *expression)

    def assert_means(self, tree, examples):
        for expression, expected in examples.items():
            with self.subTest(expression):
                self.assertEqual(self.cpus(tree, expression).expect().stdout, f"{expected}\n")

    def test_examples(self):
        self.assert_means(self.sysroot(grid(2, 4, 2)), EXAMPLES)

    def test_nothing_wraps_or_is_dropped(self):
        tree = self.sysroot(grid(2, 4, 2))
        for expression, cause in REFUSALS.items():
            with self.subTest(expression):
                self.assert_refused(self.cpus(tree, expression), 2, expression, cause)

    def test_columns_follow_the_expression(self):
        tree = self.sysroot(grid(2, 4, 2))
        table = self.stat("--sysroot", tree, "-S", "1ms", "-c", "S1:0,4@s0:1").table()
        self.assertEqual(table["columns"], ["4", "12", "1"])

    def test_siblings_side_by_side_and_ids_with_gaps(self):
        cpus = {n: Cpu(36 + n // 4 * 100, n // 2 % 2 * 8, n // 4 * 2, n // 4) for n in range(8)}
        self.assert_means(
            self.sysroot(cpus),
            {"N:0-3": "0,2,4,6", "S1": "4,5,6,7", "M2:1": "6", "S:scatter": "0,4,2,6,1,5,3,7"},
        )

    def test_a_cpuset_narrows_domains(self):
        tree = self.sysroot(grid(2, 4, 2), allowed={5, 6, 13, 15})
        self.assert_means(tree, {"N:0-3": "5,6,15,13", "S:scatter:2": "5,6", "0": "0"})
        self.assert_refused(self.cpus(tree, "S0"), 2, "no CPU of S0 is in our cpuset")
        self.assert_refused(self.cpus(tree, "S1:4"), 2, "4 CPUs in our cpuset")

    def test_domains_hold_only_online_cpus(self):
        tree = self.sysroot(grid(2, 2, 1), offline={1})
        self.assert_means(tree, {"N": "0,2,3", "S:scatter": "0,2,3", "0-1": "0,1"})
        self.assert_refused(self.cpus(tree, "S:balanced:3"), 2, "index 1 of S0")

    def test_topology(self):
        tree = self.sysroot(grid(2, 4, 2, caches_per_socket=2), offline={15})
        lines = self.cpus(tree).expect().stdout.splitlines()
        self.assertIn("Offline: 15", lines)
        self.assertIn("  S1   [4 12] [5 13] [6 14] [7]", lines)
        self.assertIn("  C1   [2 10] [3 11]", lines)


class Properties(HostCase):
    """Seeded machines, cpusets and expressions, against what doc/cpu-expressions.md says."""

    def make_machine(self, rng):
        shape = grid(rng.randint(1, 3), rng.choice((2, 4, 6)), rng.choice((1, 2, 4)), 2)
        self.cpus = dict(zip(rng.sample(range(len(shape)), len(shape)), shape.values()))
        self.allowed = rng.sample(sorted(self.cpus), rng.randint(len(shape) // 2, len(shape)))
        self.tree = Sysroot(self.directory / str(rng.random()), self.cpus, allowed=self.allowed)

    def core_of(self, number):
        return self.cpus[number].socket, self.cpus[number].core

    def domain(self, rng):
        """Its name, its CPUs core by core, and the same with first threads first."""
        kind, socket = rng.choice("NSM"), self.cpus[rng.choice(self.allowed)].socket
        members = [it for it in self.allowed if kind == "N" or self.cpus[it].socket == socket]
        by_core = sorted(members, key=lambda it: (self.core_of(it), it))
        by_thread = sorted(
            by_core,
            key=lambda it: sum(self.core_of(it) == self.core_of(x) and x < it for x in members),
        )
        return "N" if kind == "N" else f"{kind}{socket}", by_core, by_thread

    def part(self, rng):
        """An expression and its CPUs, with None for an index that is out of range."""
        name, by_core, by_thread = self.domain(rng)
        first, last = (rng.randint(0, len(by_core)) for _ in range(2))
        span = range(first, last + 1) if first <= last else range(first, last - 1, -1)
        count, chunk, stride, offset = (rng.randint(least, 4) for least in (1, 1, 1, 0))
        chunks = [offset + i // chunk * stride + i % chunk for i in range(count)]
        text, order, indexes = rng.choice(
            [
                (f"{first}-{last}", sorted(self.cpus), span),
                (name, by_core, range(len(by_core))),
                (f"{name}:{first}-{last}", by_thread, span),
                (f"L:{name}:{first},{last}", by_thread, (first, last)),
                (f"E:{name}:{count}:{chunk}:{stride}:{offset}", by_core, chunks),
            ]
        )
        return text, [order[i] if i < len(order) else None for i in indexes]

    def list(self, text):
        return self.percore("list", "cpus", "--sysroot", self.tree, text)

    def test_an_expression_means_its_parts_in_order_or_is_refused(self):
        accepted = 0
        for seed in range(6):
            rng = random.Random(seed)
            self.make_machine(rng)
            for _ in range(25):
                parts = [self.part(rng) for _ in range(rng.choice((1, 1, 2)))]
                text = "@".join(text for text, _ in parts)
                expected = [cpu for _, cpus in parts for cpu in cpus]
                with self.subTest(seed=seed, text=text):
                    if None in expected or len(set(expected)) < len(expected):
                        self.assert_refused(self.list(text), 2, text)
                        continue
                    accepted += 1
                    self.assertEqual(self.list(text).stdout, ",".join(map(str, expected)) + "\n")
            scattered = self.list("S:scatter").expect().stdout.split(",")
            self.assertEqual(sorted(map(int, scattered)), sorted(self.allowed))
        self.assertGreater(accepted, 50)


class Repeated(HostCase):
    def test_several_options_add_up_in_their_order(self):
        tree = self.sysroot(grid(cores=8))
        for option in "-c", "-C":
            table = self.stat("--sysroot", tree, option, "6,1", option, "N:0-2", "--", "true").table()
            self.assertEqual(table["columns"], list("6102"))

    def test_two_cgroups_are_refused(self):
        self.assert_refused(self.stat("--cgroup", "a", "--cgroup", "b"), 2, "only one cgroup")
