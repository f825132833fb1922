"""Machines that people have: containers, unlike cores, odd firmware, and dumps of real ones."""

import csv
import json
import re
import tarfile

from support import machines
from support.host import HostCase, sample_file
from support.processors import CORE_FORMATS, PMU_DIRECTORY
from support.sysroot import CPU_DIRECTORY, Cpu, grid


class MachineCase(HostCase):
    def folded(self, tree, by):
        table = self.stat("--sysroot", tree, "-S", "10ms", "--by", by).table()
        return dict(zip(table["columns"], table["cpus"]))

    def doctor(self, tree):
        report = json.loads(self.percore("doctor", "--sysroot", tree, "--format", "json").expect().stdout)
        return {check["name"]: check["value"] for check in report["checks"]}

    def domains(self, tree, kind):
        return re.findall(rf"^  ({kind}\d+) ", self.percore("list", "cpus", "--sysroot", tree).expect().stdout, re.M)

    def unpack(self, name):
        return machines.unpack(name, self.directory)


class Containers(MachineCase):
    def busy(self, tree):
        command = ["sh", "-c", f"cat {tree}/proc/stat.next 1<>{tree}/proc/stat"]
        return self.stat("--sysroot", tree, "--", *command).table()

    def test_lxcfs_renumbers_the_cpus(self):
        for name, percent in {
            "lxcfs-online": {"3": 80},
            "lxcfs-stat": {"1": 10, "3": 90},
            "lxcfs-host-online": {"1": 30, "2": 70},
        }.items():
            with self.subTest(name):
                table = self.busy(self.unpack(name))
                busy = table.metric("Busy [%]")
                self.assertEqual({cpu: round(value, 6) for cpu, value in busy.value.items()}, percent)
                self.assertAlmostEqual(busy["total"], sum(percent.values()) / len(percent))
                self.assert_absent(table.metric("IPC"), "unsupported")
                self.assert_absent(table.metric("Power [W]"), "unsupported")

    def test_under_a_quota_the_lines_belong_to_no_cpu(self):
        tree = self.unpack("lxcfs-online")
        (tree / "proc/self/status").write_text("Cpus_allowed_list:\t0-3\n")
        self.assert_absent(self.busy(tree).metric("Busy [%]"), "unsupported")

    def test_a_capture_keeps_the_numbering(self):
        self.percore("doctor", "--sysroot", self.unpack("lxcfs-online"), "--capture", "saved").expect()
        self.assertEqual(self.folded("saved", "cpu"), {"3": [3]})

    def test_no_cpu_to_measure_gives_no_table(self):
        tree = self.unpack("lxcfs-online")
        (tree / "proc/self/mounts").write_text("")
        self.assert_refused(self.stat("--sysroot", tree), 2, "none of the CPUs")

    def test_a_cgroup_of_version_1(self):
        tree = self.sysroot(grid())
        folder = "sys/fs/cgroup/cpuacct/docker/abc"
        tree.write(f"{folder}/cpu.stat", "nr_periods 0")
        tree.write(f"{folder}/cpuacct.usage", 10**9)
        tree.write(f"{folder}/cpuacct.stat", "user 100\nsystem 100")
        script = f"cd {tree}/{folder}; echo 3500000000 1<>cpuacct.usage; printf 'user 300\\nsystem 150' 1<>cpuacct.stat"
        events = ["cgroup.time", "cgroup.user", "cgroup.system"]
        options = ["--sysroot", tree, "--cgroup", "/docker/abc", "-e", ",".join(events)]
        table = self.stat(*options, "--", "sh", "-c", script).table()
        self.assertEqual([table.event(name)["total"] for name in events], [2.5, 2, 0.5])


class Relations(MachineCase):
    def test_repeated_core_ids_are_no_smt(self):
        cores = self.folded(self.unpack("repeated-core-id"), "core")
        self.assertEqual(cores, {f"socket0-core{cpu}": [cpu] for cpu in range(4)})

    def test_packages_without_ids(self):
        tree = self.sysroot(grid(sockets=2, cores=2))
        for cpu in range(4):
            tree.write(f"{CPU_DIRECTORY}/cpu{cpu}/topology/physical_package_id", -1)
        self.assertEqual(self.folded(tree, "socket"), {"socket0": [0, 1], "socket1": [2, 3]})

    def test_ids_serve_where_there_are_no_masks(self):
        tree = self.sysroot(grid(sockets=2, cores=1, threads=2))
        for path in tree.path.glob(f"{CPU_DIRECTORY}/*/topology/*_list"):
            path.unlink()
        self.assertEqual(self.folded(tree, "core"), {"socket0-core0": [0, 2], "socket1-core0": [1, 3]})

    def test_one_cache_over_two_packages(self):
        self.assertEqual(self.folded(self.unpack("arm-one-l3"), "cache"), {"cache0": [0, 1, 2, 3]})

    def test_nodes(self):
        for name, nodes in {
            "node-cpumap-only": {"node0": [0, 1], "node1": [2, 3]},
            "node-missing": {"none": [0, 2], "node1": [1, 3]},
            "nodes-overlap": {"node0": [0, 1, 2, 3]},
        }.items():
            with self.subTest(name):
                tree = self.unpack(name)
                numbers = [name.removeprefix("node") for name in nodes if name != "none"]
                self.assertEqual(self.folded(tree, "node"), nodes)
                self.assertEqual(self.domains(tree, "M"), [f"M{number}" for number in numbers])
                self.assertIn(f", {len(numbers)} node", self.doctor(tree)["Topology"])

    def test_tickless_cpus_are_isolated(self):
        tree = self.sysroot(grid(), isolated=[3])
        for text, isolated in {"1-2": "1-3", "  (null)": "3"}.items():
            tree.write(f"{CPU_DIRECTORY}/nohz_full", text)
            self.assertRegex(self.doctor(tree)["Topology"], f"4 CPUs; isolated: {isolated}$")


class CoreTypes(MachineCase):
    def add_pmu(self, tree, name, number, cpus=None):
        tree.write(f"{PMU_DIRECTORY}/{name}/type", number)
        for field, bits in CORE_FORMATS["intel"].items():
            tree.write(f"{PMU_DIRECTORY}/{name}/format/{field}", bits)
        if cpus is not None:
            tree.write(f"{PMU_DIRECTORY}/{name}/cpus", cpus)

    def encodings(self, tree, event):
        return self.percore("list", "events", event, "--sysroot", tree).expect().stdout

    def test_unlike_arm_cores_without_a_pmu(self):
        tree = self.unpack("big-little-no-pmu")
        self.assertEqual(self.folded(tree, "type"), {"E": [0, 1], "P": [2, 3]})
        self.assertIn("Cortex-A76 + Cortex-A55", self.doctor(tree)["CPU"])

    def test_a_pmu_without_cpus_is_no_type(self):
        tree = self.sysroot(grid())
        tree.identify(model=0x97)
        self.add_pmu(tree, "cpu_core", 4, "0-3")
        self.add_pmu(tree, "cpu_atom", 10, "")
        self.assertEqual(self.folded(tree, "type"), {"all": [0, 1, 2, 3]})
        self.assertNotIn("cpu_atom", self.encodings(tree, "L1D_MISSES"))

    def test_a_hybrid_under_one_pmu_gets_p_core_codes_only_on_p_cores(self):
        tree = self.sysroot({cpu: Cpu(core=cpu) for cpu in range(4)})
        tree.identify(model=0xC5)
        self.add_pmu(tree, "cpu", 4)
        self.assertNotIn("config=", self.encodings(tree, "FP_SP_SCALAR"), "no core is known to be a P-core")
        for cpu, size in enumerate(["48K", "48K", "32K", "32K"]):
            tree.write(f"{CPU_DIRECTORY}/cpu{cpu}/cache/index0/size", size)
        self.assertEqual(self.folded(tree, "type"), {"P": [0, 1], "E": [2, 3]})
        p_cores, _, e_cores = self.encodings(tree, "FP_SP_SCALAR").partition("[E cores]")
        self.assertIn("cpu/config=0x2c7/", p_cores)
        self.assertRegex(e_cores, "^[^/]*Not here: [^/]*$")

    def test_apples_pmus_have_their_own_names(self):
        tree = self.sysroot(grid(cores=2))
        for cpu, name in enumerate(["icestorm", "firestorm"]):
            tree.write(f"{CPU_DIRECTORY}/cpu{cpu}/regs/identification/midr_el1", f"0x00000000611f02{22 + cpu}1")
            tree.write(f"{CPU_DIRECTORY}/cpu{cpu}/cpu_capacity", 500 + 500 * cpu)
            self.add_pmu(tree, f"apple_{name}_pmu", 8 + cpu, cpu)
            tree.write(f"{PMU_DIRECTORY}/apple_{name}_pmu/events/cycles", "event=0x02")
            tree.write(f"{PMU_DIRECTORY}/apple_{name}_pmu/events/instructions", "event=0x8c")
        for event, config in {"INSTR_RETIRED_ANY": "0x8c", "CPU_CLK_UNHALTED_CORE": "0x2"}.items():
            found = re.findall(r"apple_(\w+)_pmu/config=(\w+)/", self.encodings(tree, event))
            self.assertEqual(found, [("firestorm", config), ("icestorm", config)])


class Dumps(MachineCase):
    def test_each_has_the_shape_that_hwloc_or_lscpu_gives(self):
        with sample_file("samples/machines/SOURCES.tsv").open() as file:
            truths = list(csv.DictReader(file, delimiter="\t"))
        self.assertEqual(len(truths), 10)
        for truth in truths:
            with self.subTest(truth["file"]), tarfile.open(sample_file(f"samples/machines/{truth['file']}")) as dump:
                dump.extractall(self.directory)
                tree = self.directory / truth["file"].removesuffix(".tar.xz")
                counts = re.findall(r"(\d+) (?:socket|node|core|CPU)", self.doctor(tree)["Topology"])
                nodes = truth["NUMA nodes"].replace("-", "1")
                self.assertEqual(counts, [truth["sockets"], nodes, truth["cores"], truth["online CPUs"]])
                self.assertEqual(len(self.domains(tree, "M")), int(nodes))
                self.assertEqual(len(self.folded(tree, "cache")), int(truth["L3s"]) or 4)
                self.assertEqual(len(self.folded(tree, "type")), int(truth["core types"]))
