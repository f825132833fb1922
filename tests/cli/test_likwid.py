"""--likwid: the command line and output of likwid-perfctr, with software events."""

import re
import socket

from support.host import CPUS, HostCase, needs_two_cpus
from support.likwid import csv_tables
from support.processors import BY_TITLE
from support.rights import needs_task_counting

RULE = "-" * 80
BANNER = rf"{RULE}\nCPU name:\t.+\nCPU type:\t.+\nCPU clock:\t(\d\.\d\d GHz|-)\n{RULE}\n"
GROUP = (
    "SHORT Faults\nEVENTSET\nPMC0 page-faults\n"
    "METRICS\nRuntime [s] time\nHalf (PMC0+1)/(2*PMC0+2)\nWhole 3\nBroken 8/PM5\n"
)


@needs_task_counting
class Measuring(HostCase):
    def setUp(self):
        super().setUp()
        (self.bin / "likwid-perfctr").symlink_to("percore")
        self.write("MINE.txt", GROUP)
        # N:0 and N:1, as bare numbers mean other CPUs if the tests may use only some.
        order = self.percore("list", "cpus", "N:scatter").expect().stdout.split(",")
        self.first, self.second = ([cpu for cpu in map(int, order) if cpu in CPUS] * 2)[:2]

    def perfctr(self, *words, **options):
        return self.finish(self.start("likwid-perfctr", "-g", "./MINE.txt", *words, **options))

    def test_the_layout_around_a_program(self):
        result = self.perfctr("-C", "N:0", "-f", "-M", 1, "-V", 0, "sh", "-c", "echo hi; exit 5")
        self.assertRegex(result.stdout, rf"^{BANNER}hi\n{RULE}\nGroup 1: MINE\n\+-")
        events, metrics = result.boxes(5)
        self.assertEqual(events[0], ["Event", "Counter", f"HWThread {self.first}"])
        self.assertGreater(int(events[1][2]), 0)
        self.assertEqual(metrics[2:], [["Half", "0.5000"], ["Whole", "3"], ["Broken", "-"]])
        self.assertIn("No Broken: ./MINE.txt:8: 'PM5' is no counter", result.stderr)

    @needs_two_cpus
    def test_csv(self):
        result = self.perfctr("-c", "N:1,0", "-O", "true").expect()
        lines = re.sub(f"^{BANNER}{RULE}\n", "", result.stdout).splitlines()
        self.assertEqual(lines[0], "STRUCT,Info,3,,,")
        self.assertEqual({line.count(",") for line in lines}, {5})
        tables = csv_tables(result.stdout)
        self.assertEqual(len(tables), 4)
        heading = [f"HWThread {self.second}", f"HWThread {self.first}"]
        self.assertEqual(tables["Group 1 Metric"]["Metric"], heading)
        self.assertEqual(tables["Group 1 Metric STAT"]["Whole STAT"], ["6", "3", "3", "3"])
        self.assertEqual(tables["Group 1 Metric STAT"]["Broken STAT"], ["-"] * 4)

    @needs_two_cpus
    def test_numbers_count_the_cpus_that_a_launcher_gave(self):
        words = f"taskset -c {self.second} likwid-perfctr -C 0 -g ./MINE.txt -O true".split()
        tables = csv_tables(self.finish(self.start(*words)).expect().stdout)
        self.assertEqual(tables["Group 1 Metric"]["Metric"], [f"HWThread {self.second}"])

    def test_files(self):
        job = {"SLURM_JOB_ID": "77", "PMI_RANK": "3"}
        for name in "%h_%j_%r.txt", "out.dat":
            result = self.perfctr("-c", "N:0", "--stats", "-o", name, "true", env=job).expect()
            self.assertEqual(result.stdout, "")
        text = (self.directory / f"{socket.gethostname()}_77_3.txt").read_text()
        self.assertRegex(text, rf"(?s)^{BANNER}Group 1: MINE\n.*Whole STAT")
        self.assertRegex((self.directory / "out.dat").read_text(), "^STRUCT,Info,3")

    def test_a_timeline_takes_groups_in_turns(self):
        result = self.perfctr("-g", "page-faults:A", "-c", "N:0", "-t", "50ms", "sleep", 0.5)
        head = f"# HWThreads: {self.first}\n# GID|MetricsCount|CpuCount|Total runtime [s]|Runtime [s]|"
        self.assertIn(head, result.expect().stdout)
        self.assertIn("\n# GID|EventCount|CpuCount|Total runtime [s]|page-faults", result.stdout)
        lines = [line.split(" ") for line in result.stderr.splitlines() if line[0].isdigit()]
        self.assertEqual([line[0] for line in lines[:2]], ["1", "2"])
        self.assertEqual(lines[0][1:], ["4", "1", lines[0][3], lines[0][3], "0.5", "3.0", "-"])

    def test_a_typo_and_a_group_without_a_turn_get_notes(self):
        result = self.perfctr("-g", "faults:A,page-fautls:B", "-c", "N:0", "-T", "60s", "true")
        self.assertIn("the nearest is 'page-faults'", result.expect().stderr)
        self.assertIn("had its turn", result.stderr)

    def test_a_timeline_in_a_file(self):
        self.perfctr("-c", "N:0", "-t", "20ms", "-o", "line.csv", "sleep", 0.2).expect()
        head, names, *lines = (self.directory / "line.csv").read_text().splitlines()
        self.assertEqual(head, f"# HWThreads,{self.first}")
        self.assertRegex(names, "^# GID,MetricsCount,.*,Whole,Broken$")
        rows = [line.split(",") for line in lines]
        self.assert_near(sum(float(row[4]) for row in rows), float(rows[-1][3]), 1e-6)


class Asking(HostCase):
    def test_refusals(self):
        for words, cause in {
            "touch ran": "-g must name",
            "-g SCHED": "give a program",
            "-g SCHED -S 1s -t 1s": "exclude each other",
            "-g SCHED -o x.json touch ran": "percore stat -o",
            "-g SCHED -W 1": "-W is no option",
            "-g": "-g needs a value",
            "-g SHED touch ran": "nearest is 'SCHED'",
            "-g A:PMC0,B touch ran": "EVENT:COUNTER",
            "-g A:PMC0,B:PMC0 touch ran": "PMC0 twice",
            "-g SCHED -C 0,0 touch ran": "twice",
        }.items():
            with self.subTest(words):
                self.assert_refused(self.percore("--likwid", *words.split()), 2, cause)
                self.assertFalse((self.directory / "ran").exists())

    def test_the_cpu_and_its_events(self):
        tree = BY_TITLE["Haswell server"].build(self)

        def ask(*words):
            return self.percore("--likwid", "--sysroot", tree, *words).expect().stdout

        self.assertIn("CPU model:\t63\nCPU short:\thaswellEP\n", ask("-i"))
        self.assertEqual(
            ask("-E", "cas_count_rd"),
            "Found 1 event(s) with search key cas_count_rd:\nCAS_COUNT_RD, 0x4, 0x3, MBOX\n",
        )
        lines = ask("-e").splitlines()
        for line in "MBOX1, uncore_imc_1", "L1D_REPLACEMENT, 0x51, 0x1, PMC":
            self.assertIn(line, lines)
        tree = BY_TITLE["Neoverse N1"].build(self)
        self.assertIn("\nL1D_CACHE_WB, 0x15, 0x0, PMC\n", ask("-E", "l1d"))
