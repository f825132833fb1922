"""Who is on each CPU: the first screen, the way down, the Tasks view and the timeline by who ran."""

import csv
import io
import json
import os
import re
import shutil
import sys

from support.host import CPUS, needs_root, needs_two_cpus, wait_until
from support.recording import SAMPLE
from support.results import parse_json
from support.tmux import Screen, ScreenCase

ODD_NAMES = [b"a) R 1 (b", b'x,"y', b"new\nline", b"\x1b]0;owned\x07", "漢字".encode(), b"\xffbyte"]
ODD_NAMES_SHOWN = ["a) R 1 (b", 'x,"y', "new?line", "?]0;owned?", "漢字", "?byte"]
# A child for each name, on the CPU of the first argument; each leaves its ID in a file.
NAMER = f"""
import os, sys, time
for index, name in enumerate({ODD_NAMES!r}):
    if os.fork() == 0:
        os.sched_setaffinity(0, [int(sys.argv[1])])
        with open("/proc/self/comm", "wb") as comm:
            comm.write(name)
        os.symlink(str(os.getpid()), f"pid{{index}}")
        break
time.sleep(120)
"""
FIELDS = ["thread", "process", "name", "cpu", "share", "state", "affinity"]
CPU = CPUS[-1]


class TaskCase(ScreenCase):
    def spinners(self, count=2):
        """A command whose name no other test's task has."""
        self.name = f"w{os.getpid()}"
        program = self.directory / self.name
        program.symlink_to(shutil.which("work", path=self.environment["PATH"]))
        return ["taskset", "-c", CPU, program, "threads", count, "spin", "100000"]


class FirstScreen(TaskCase):
    def test_from_a_cpu_down_to_a_thread_and_back(self):
        command = self.spinners()
        screen = self.screen("--task", "-c", CPU, "-t", "200ms", "--", *command, size=(80, 24))
        screen.expect(r"Top thread")
        screen.expect(rf"▸ {CPU} .* {self.name[:3]}\S*-\d+")
        pid = screen.expect(rf"Processes on CPU {CPU} .*\n.*\n│ {self.name}-(\d+) ")[1]
        screen.press("Enter")
        screen.expect(rf"^ all > CPU {CPU} ")
        screen.expect(rf"▸{self.name}-{pid} ")
        screen.press("Enter")
        screen.expect(rf"^ all > CPU {CPU} > {self.name}-{pid} ")
        for tid in os.listdir(f"/proc/{pid}/task"):
            screen.expect(rf"^│.{self.name}-{tid} ")
        screen.press("i")
        screen.expect(rf"Who +thread \d+ of \S*{pid}, \w+, affinity {CPU}")
        screen.press("i", "Escape")
        screen.expect(rf"▸{self.name}-{pid} ")
        screen.press("Escape")
        screen.expect("Metrics by CPU")
        screen.expect_no("all >")

    def test_without_tracking_it_says_why(self):
        for option in "--no-tasks", "--passive":
            screen = self.screen(option, "--by", "cpu")
            screen.expect_no("Top thread")
            screen.press("4")
            screen.expect(f"No threads: {option} ")

    def test_the_timeline_by_who_ran(self):
        command = self.spinners()
        screen = self.screen("--task", "-c", CPU, "-t", "100ms", "--", *command, size=(80, 24))
        screen.expect(rf"│ {self.name}-\d+ ")  # Before its exec, the process would get a T.
        screen.press("2", "W")
        screen.expect(rf"Top process +W {self.name}-\d+")
        screen.expect(rf"^│. {CPU} .*WW")
        screen.press("K")
        screen.expect(rf"Top command +W {self.name} ")
        tables = parse_json(self.dump(screen, "who.json"))
        times = [table.metric("CPU time [s]").value.get(self.name, 0) for table in tables]
        self.assertGreater(max(times), 0)


class Tasks(TaskCase):
    def test_the_workloads_threads_and_everybodys(self):
        screen = self.screen("--", *self.spinners(), size=(120, 30))
        screen.press("4")
        screen.expect(rf"(│ .{self.name}-\d+ .*\d +{CPU} +running +{CPU} .*\n){{2}}")
        screen.expect(rf"{self.name}-\d+ +{CPU} +sleeping ")
        screen.expect_no(r"│.*percore-\d")
        screen.press("f", "f")
        screen.expect(rf"▸{self.name} ")
        if "all tasks" in screen.text():
            screen.press("F", "o", "c", "/")
            screen.enter(str(screen.pid()))
            screen.expect(rf"percore-{screen.pid()} ")
            screen.expect_no(rf"│.*{self.name}-\d")

    @needs_two_cpus
    def test_a_sleeper_is_found_by_its_id_on_the_selected_cpus(self):
        process = self.start("taskset", "-c", CPUS[0], "work", "sleep", "100000")
        screen = self.screen()
        screen.press("4", "/")
        screen.enter(str(process.pid))
        for cpu, expected in (CPUS[0], rf"work-{process.pid} "), (CPUS[1], "No threads match"):
            screen.press("x")
            screen.enter(str(cpu))
            screen.expect(f"Threads on CPU {cpu} ")
            screen.expect(expected)

    def test_a_thread_that_has_ended_is_not_pinned(self):
        script = "work await go touch done & echo $! >pid; wait; touch reaped; sleep 100"
        screen = self.screen("-t", "200ms", "--", "sh", "-c", script)
        screen.press("4", "/")
        screen.enter("work")
        tid = screen.expect(r"▸work-(\d+) ")[1]
        screen.press("j", "P")
        screen.expect(f"Pin thread {tid}, work")
        self.write("go", "")
        wait_until((self.directory / "reaped").exists, "the end of the thread")
        screen.enter(str(CPU))
        screen.expect("cannot pin: the thread has ended")
        screen.press("Escape")
        screen.expect(rf"▸work-{tid} .* ended")
        screen.press("P")
        screen.expect(f"Thread {tid} has ended")

    @needs_root
    def test_a_thread_whose_id_was_reused_is_not_pinned(self):
        if self.shell("unshare -pf --mount-proc sh -c 'echo 9 >/proc/sys/kernel/ns_last_pid'").status:
            self.skipTest("needs a pid namespace")
        again = "echo 499 >/proc/sys/kernel/ns_last_pid; work"
        script = f"{again} name first spin 300 await go; {again} name second spin 50 sleep 100000"
        self.write("reuse.sh", f"work await begin; {script}")
        screen = Screen(self, 120, 30)
        screen.run("unshare -pf --mount-proc --kill-child percore -t 200ms -- sh reuse.sh")
        screen.expect("Top thread")
        self.write("begin", "")  # Earlier, a thread of percore could take the ID.
        screen.press("4", "c", "/")
        screen.enter("500")
        screen.expect(r"▸first-500 .*\b0\.[23]\d\d .* sleeping")
        self.write("go", "")
        screen.expect(r"second-500 .*\d\.\d.* sleeping")
        screen.expect(r"▸first-500 .* ended")
        screen.press("P")
        screen.expect("Thread 500 has ended")
        screen.press("q", "y")
        screen.expect_no("Help")

    def test_interrupts_by_source(self):
        screen = self.screen("--by", "irq", "-t", "200ms")
        screen.expect(r"─ Interrupts (.*\n)+│ ▸\S.* \d")
        screen.press("F")
        screen.expect("─ Cgroups ")

    def test_a_recording_of_tasks_that_have_ended(self):
        command = [*self.spinners()[:-1], "300"]
        self.percore("record", "-t", "100ms", "-o", "run.percore", "--", *command).expect()
        screen = self.screen("view", "--by", "command", "run.percore", ready="■")
        screen.press("c", "/")
        screen.enter(self.name)
        screen.expect(rf"▸{self.name} +~?0\.\d\d\d ")
        screen.press("Enter")
        screen.expect(rf"▸{self.name}-\d+ ")
        screen.expect_no("Pin")
        threads = json.loads(self.dump(screen, "tasks.json"))["threads"]
        self.assertEqual(
            {(it["name"], it["state"], it["affinity"]) for it in threads}, {(self.name, None, None)}
        )
        self.assertEqual(threads[0]["cpu"], CPU)
        self.assertGreater(threads[0]["metrics"]["CPU time [s]"], 0)

    def test_the_sample_recording_gives_each_process_its_ipc(self):
        screen = self.screen("view", SAMPLE.with_name("modelled-tasks.percore"), ready="Top thread")
        screen.press("@")
        screen.enter("6")
        screen.press("/")
        screen.enter("5")
        screen.expect(r"Processes on CPU 5 .*\n.*\n│ +solver-\d+ .* 2\.80 .*\n│ +backup-\d+ .* 0\.60 ")
        screen.press("g")
        screen.expect(r"FLOPS_DP .* × the file has no event")

    def test_odd_names_stay_text(self):
        command = [sys.executable, self.write("namer.py", NAMER), CPU]
        screen = self.screen("-t", "200ms", "--", *command, size=(120, 30))
        links = [self.directory / f"pid{index}" for index in range(len(ODD_NAMES))]
        wait_until(lambda: all(link.is_symlink() for link in links), "the children")
        pids = [int(os.readlink(link)) for link in links]
        screen.press("4")
        for pid, name in zip(pids, ODD_NAMES_SHOWN):
            screen.expect(rf"{re.escape(name)}-{pid} +{CPU} +sleeping +{CPU} ")
        self.assertEqual(len(re.findall(r"│.* (sleeping|running) ", screen.text())), len(pids) + 1)

        rows = csv.DictReader(io.StringIO(self.dump(screen, "tasks.csv")))
        names = {int(row["thread"]): row["name"] for row in rows}
        self.assertEqual(rows.fieldnames[: len(FIELDS)], FIELDS)
        self.assertIn("CPU time [s]", rows.fieldnames)
        self.assertEqual([names[pid] for pid in pids], ODD_NAMES_SHOWN)
        dumped = json.loads(self.dump(screen, "tasks.json"))
        threads = {it["thread"]: it for it in dumped["threads"]}
        self.assertEqual(dumped["type"], "threads")
        self.assertEqual(threads[pids[2]]["name"], "new\nline")
        self.assertEqual(
            {tuple(threads[pid][it] for it in ("cpu", "state", "affinity")) for pid in pids},
            {(CPU, "S", str(CPU))},
        )
        self.assertNotIn("\x1b", self.dump(screen, "tasks.txt") + self.dump(screen, "tasks.md"))
        screen.press("c", "f", "f")
        screen.expect(r"commands|Commands")
        screen.press("1", "2", "W")
        screen.expect("Top command")
        for forbidden in b"\x1b]", b"\x07", b"\xff", b"new\n":
            self.assertNotIn(forbidden, screen.log.read_bytes())
