"""Waiting, Throttled and Pressure, from files below a sysroot that change once during a run."""

from support.host import HostCase
from support.sysroot import grid

V1, V2 = "sys/fs/cgroup/cpu", "sys/fs/cgroup"


def schedstat(*waits_s):
    lines = ["version 17", "timestamp 4295"]
    for cpu, wait_s in enumerate(waits_s):
        lines += [f"cpu{cpu} 0 0 0 0 0 0 777 {int(wait_s * 1e9)} 5", "domain0 MC 3 1 2 3 4 5 6 7 8 9"]
    return "\n".join(lines)


def pressure(some_s):
    line = "{} avg10=0.00 avg60=0.00 avg300=0.00 total={}"
    return f"{line.format('some', int(some_s * 1e6))}\n{line.format('full', 3)}"


def cpu_stat(periods, throttled):
    return f"nr_periods {periods}\nnr_throttled {throttled}\nthrottled_time 9"


class Files(HostCase):
    def setUp(self):
        super().setUp()
        self.tree = self.sysroot(grid(cores=2))

    def change(self, files, *options, shown=("-g", "SCHED")):
        """`files` maps names to a text, or to the texts before and after. The command changes them."""
        steps = []
        for name, texts in files.items():
            self.tree.write(name, texts if isinstance(texts, str) else texts[0])
            if not isinstance(texts, str):
                self.tree.write(f"{name}.new", texts[1])
                steps.append(f"cat {self.tree}/{name}.new 1<>{self.tree}/{name}")
        script = "; ".join([*steps, "true"])
        return self.stat("--sysroot", self.tree, *shown, *options, "--", "sh", "-c", script).table()

    def test_a_built_in_group_does_not_warn_of_untracked_tasks_or_of_having_no_quota(self):
        for options in (["-g", "SCHED"], ["--no-tasks"], ["-r", "2"], ["-r", "2", "-g", "SCHED"]):
            with self.subTest(options):
                result = self.stat(*options, "--", "true").expect()
                self.assertNotRegex(result.stderr, "Waiting|Preemptions|Throttled")

    def test_waiting_is_the_wait_of_each_run_queue(self):
        for group in ("OVERVIEW", "SCHED"):
            files = {"proc/schedstat": (schedstat(1, 2), schedstat(4, 2))}
            table = self.change(files, shown=("-g", group))
            self.assertEqual(table.event("proc.wait")["values"], [3, 0])
            waiting = table.metric("Waiting [%]")
            self.assertGreater(waiting.value["0"], 0)
            self.assertEqual((waiting.value["1"], waiting["total"]), (0, waiting.value["0"]))

    def test_without_a_source_waiting_is_absent(self):
        table = self.change({}, "--no-tasks")
        self.assert_absent(table.metric("Waiting [%]"), "unsupported")

    def test_the_pressure_of_the_machine(self):
        stalls = {"cpu": 1, "memory": 2, "io": 4}
        files = {f"proc/pressure/{name}": (pressure(1), pressure(1 + s)) for name, s in stalls.items()}
        table = self.change(files)
        for name, stall_s in stalls.items():
            self.assertAlmostEqual(table.event(f"pressure.{name}")["total"], stall_s)
        self.assert_near(
            table.metric("Pressure IO [%]")["total"], 4 * table.metric("Pressure CPU [%]")["total"], 50
        )

    def test_pressure_that_is_switched_off_is_absent(self):
        self.assert_absent(self.change({"proc/pressure/cpu": ""}).metric("Pressure CPU [%]"), "unsupported")

    def test_a_cgroup_has_its_own_pressure(self):
        files = {
            "proc/pressure/cpu": (pressure(1), pressure(9)),
            f"{V2}/job/cpu.stat": "usage_usec 0",
            f"{V2}/job/cpu.pressure": (pressure(1), pressure(3)),
        }
        table = self.change(files, "--cgroup", "job")
        self.assertAlmostEqual(table.event("pressure.cpu")["total"], 2)
        self.assertEqual(table.metric("Pressure CPU [%]")["scope"], "cgroup")
        self.assert_absent(table.metric("Throttled [%]"), "unsupported")

    def test_a_quota_of_version_1_however_the_cgroup_is_spelled(self):
        files = {
            f"{V1}/pod/job/cpu.cfs_quota_us": "20000",
            f"{V1}/pod/job/cpu.cfs_period_us": "100000",
            f"{V1}/pod/job/cpu.stat": (cpu_stat(10, 10), cpu_stat(50, 40)),
        }
        for name in ("pod/job", "/pod//job/", f"/{V1}/pod/job"):
            table = self.change(files, "--cgroup", name)
            self.assertEqual(table.metric("Throttled [%]")["total"], 75, name)

    def test_the_ancestor_that_throttles_counts(self):
        files = {
            f"{V2}/pod/cpu.max": "20000 100000",
            f"{V2}/pod/cpu.stat": (cpu_stat(10, 10), cpu_stat(50, 46)),
            f"{V2}/pod/box/cpu.max": "max 100000",
            f"{V2}/pod/box/job/cpu.max": "400000 100000",
            f"{V2}/pod/box/job/cpu.stat": (cpu_stat(10, 10), cpu_stat(50, 10)),
        }
        table = self.change(files, "--cgroup", "pod/box/job", "-t", "1m")
        self.assertEqual(table.metric("Throttled [%]")["total"], 90)

    def test_the_idle_time_of_the_machine_includes_unmeasured_cpus(self):
        self.tree.busy = {0: 100, 1: 25}
        before = (self.tree.path / "proc/stat").read_text()
        self.tree.advance(into="later")
        files = {"proc/stat": (before.strip(), (self.tree.path / "later").read_text().strip())}
        table = self.change(files, "-c", "0", shown=("-e", "proc.machine_idle"))
        self.assertAlmostEqual(table.event("proc.machine_idle")["total"], 0.75)
