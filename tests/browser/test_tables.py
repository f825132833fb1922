"""The page's facts, findings and tables, against the JSON of the same data."""

import json
import re

from support.host import TOP
from support.page import STATS, PageCase, facts, sheet
from support.recording import SAMPLE
from support.vendor_metrics import perf_log

TASKS = SAMPLE.with_name("modelled-tasks.percore")
FUNCTIONS = SAMPLE.with_name("modelled-functions.percore")
FAULTS = ("--task", "-e", "page-faults")
NODES = "SLOTS RETIRING BAD_SPECULATION FRONT_END BACK_END MEMORY_BOUND CORE_BOUND".split()
SLOT_PERCENTS = {0: (100, 25, 5, 10, 60, 45, 15), 1: (100, 50, 4, 30, 16, 9, 7)}


class Recordings(PageCase):
    def test_it_says_what_was_measured_and_found(self):
        tab, table = self.page("report", SAMPLE), self.json("report", SAMPLE)[0]
        expected = {
            "Host": "simulated-haswell",
            "Processor": "Simulated Haswell: no real counters",
            "Measured CPUs": "0-7",
            "Command": "sh story",
            "Scope": "system (all tasks)",
            "Mode": "user and kernel",
            "Window": "20.44 s",
        }
        self.assertLessEqual(expected.items(), facts(tab).items())
        self.assertRegex(facts(tab)["Time of day"], r"^\d{4}-\d\d-\d\d [\d:]{8} to [\d:]{8} \S+$")
        self.assertEqual(tab.each(".findings li p"), [it["text"] for it in table["findings"]])

    def test_each_group_has_the_numbers_of_the_json(self):
        for fold in "cpu", "core", "all":
            tab = self.page("report", "--by", fold, SAMPLE)
            for table in self.json("report", "--by", fold, SAMPLE):
                tab.click("[aria-label=Group] button", table["group"])
                tab.click("summary", "Events")
                tab.wait_until(f"document.querySelector('[aria-label^=\"Events of {table['group']} \"]')")
                self.assert_table(tab, table)
                self.assert_table(tab, table, "events")

    def test_a_small_value_keeps_its_digits_beside_a_large_one(self):
        counts = {"0": "2000.50", "1": "0.60", "2": "1.49"}
        self.write("perf.csv", "".join(f"CPU{cpu},{count},Joules,e,1000,100.00,,\n" for cpu, count in counts.items()))
        cells = self.page("report", "perf.csv").each("tbody td")
        self.assertLessEqual({"0.60", "1.5"}, set(cells))

    def test_every_breakdown_comes_without_by(self):
        window = ("--from", 2, "--to", 6)
        tab = self.page("report", *window, TASKS)
        self.assertRegex(facts(tab)["Window"], r"from 2\.\d+ s to 6\.\d+ s")
        for by in "process", "thread", "command", "cgroup", "irq":
            tab.click("[aria-label=Breakdown] button", {"irq": "Interrupt"}.get(by, by.capitalize()))
            self.assert_table(tab, *self.json("report", "--by", by, *window, TASKS))

    def test_a_named_breakdown_comes_first_with_its_options(self):
        options = ("--by", "function", "--top", 3, FUNCTIONS)
        tab = self.page("report", *options)
        self.assertEqual(tab.each(".table h3"), ["By function", "By CPU"])
        self.assert_table(tab, *self.json("report", *options))
        self.assert_table(tab, *self.json("report", FUNCTIONS))
        heavy = sheet(tab, "Metrics of OVERVIEW by function")["heavy_function"]
        self.assertAlmostEqual(float(heavy["Share [%]"][0]), 70, delta=5)
        tab.click("td", heavy["IPC"][0])
        self.assertRegex(tab.each(".hint")[0], r"an estimate: counted \d+ % of the time, \d+ samples")

    def test_a_title_sorts_and_leaves_the_sums_last(self):
        tab = self.page("report", "--by", "process", TASKS)
        ipc = self.json("report", "--by", "process", TASKS)[0].metric("IPC").value
        rest = ["other", "idle", *STATS]

        def order():
            names = list(sheet(tab, "Metrics of OVERVIEW by process"))
            self.assertEqual(names[-len(rest) :], rest)
            return names[: -len(rest)]

        rising = sorted(order(), key=ipc.get)
        tab.click("th button", "IPC")
        self.assertEqual(order(), rising[::-1])
        tab.press("[aria-sort] button", "Enter")
        self.assertEqual(order(), rising)
        tab.click("th button", "Process")
        self.assertEqual((order()[0], order()[-1]), ("backup-104", "solver-99"))

    def test_absent_values_sort_last_both_ways(self):
        tab = self.page("report", TASKS)
        for first in ["CPU 0", "CPU 4"], ["CPU 4", "CPU 0"]:
            tab.click("th button", "Power")
            self.assertEqual(list(sheet(tab, "Metrics of OVERVIEW by cpu"))[:2], first)


class OtherFiles(PageCase):
    def test_the_top_down_tree(self):
        counts = {
            cpu: {f"TMA_{name}": 10**8 * percent for name, percent in zip(NODES, percents)}
            for cpu, percents in SLOT_PERCENTS.items()
        }
        tab = self.page("report", "--level", 2, self.write("log", perf_log(counts)))

        def nodes():
            parts = "[...it.querySelectorAll('.name, strong, .flags')].map((part) => part.textContent)"
            return {name: rest for name, *rest in tab.each(".node", parts)}

        self.assertEqual(nodes()["Back end [%]"], ["38.0", "flagged in CPU 0"])
        tab.press(".tree select", "End")
        self.assertEqual(nodes()["Front end [%]"], ["30.0", "flagged"])
        self.assertEqual(nodes()["Memory bound [%]"], ["9.0", ""])
        bars = dict(zip(nodes(), tab.each(".track i", "[it.style.marginLeft, it.style.width]")))
        self.assertEqual(bars["Core bound [%]"], ["93%", "7%"])

    def test_other_tools_logs(self):
        for name in "turbostat/tabs.txt", "perf_stat/hybrid-per-cpu.txt", "scarab/core.out":
            path = TOP / "tests/data" / name
            self.assert_table(self.page("report", path), *self.json("report", path))

    def test_a_log_of_several_runs_shows_the_chosen_one(self):
        log = "".join(f"# started on Mon Jan  4 10:00:0{i} 2027\n\n{i}00,,cycles,1000,100.00,,\n" for i in (1, 2, 3))
        tab = self.page("report", self.write("log", log))
        self.assertEqual([line["cycles"][0] for line in sheet(tab, "Runs").values()], ["100", "200", "300"])
        tab.press("select", "End")
        self.assertEqual(sheet(tab, "Events of PERF by all")["Total"]["cycles"][0], "300")

    def test_merged_ranks(self):
        for rank in 0, 1:
            command = ("-o", "rank%r.json", *FAULTS, "--", "work", "fault", 1000 * (rank + 1))
            self.stat(*command, env={"PMI_RANK": str(rank)}).expect()
        files = "rank0.json", "rank1.json"
        self.assert_table(self.page("report", *files), *self.json("report", *files))


class Runs(PageCase):
    def test_a_command_shows_what_its_recording_holds(self):
        tab = self.page("stat", "--record", "saved", *FAULTS, "--", "work", "fault", 3000)
        self.assertEqual(facts(tab)["Command"], "work fault 3000")
        self.assert_table(tab, *self.json("report", "saved"))

    def test_regions_come_without_by(self):
        tab = self.page("stat", "--task", "--", "regions", "spin", "solve", 1, 7)
        tab.click("[aria-label=Breakdown] button", "Region")
        self.assertEqual(sheet(tab, "Metrics of OVERVIEW by region")["solve"]["Calls"][0], "7")

    def test_repeated_runs_have_their_means_and_each_run(self):
        tab = self.page("stat", "-r", 3, "--record", "saved", *FAULTS, "--", "work", "fault", 3000)
        *runs, means = self.json("report", "saved")
        self.assertIn("mean of 3 runs", facts(tab)["Window"])
        self.assert_table(tab, means)
        for line, run in zip(sheet(tab, "Runs").values(), runs, strict=True):
            self.assert_cell(line["page-faults [/s]"], run["metrics"][0]["total"], None, 1)
        spread = sheet(tab, "Metrics of CUSTOM by cpu")["Spread [%]"]["page-faults [/s]"]
        self.assert_shows(spread[0], 100 * means["metrics"][0]["spread"])


class Comparisons(PageCase):
    def inputs(self, *fault_counts):
        for count in fault_counts:
            self.stat("-r", 3, "-o", count, *FAULTS, "--", "work", "fault", count).expect()
        return fault_counts

    def test_a_pair(self):
        files = self.inputs(1000, 5000)
        tab, (pair,) = self.page("compare", *files), self.json("compare", *files)
        lines = sheet(tab, "5000 against 1000")
        self.assertEqual(lines["page-faults"]["Verdict"][0], "higher")
        for row in pair["rows"]:
            line = lines[row["name"]]
            self.assert_cell(line["Base"], row["base"], None, row["base_coverage"])
            self.assert_cell(line["Value"], row["value"], None, row["coverage"])
            self.assert_shows(line["Change [%]"][0], 100 * row["change"])
            for text, end in zip(line["95 % interval"][0].split(" to "), ("low", "high"), strict=True):
                self.assert_shows(text, 100 * row[end])
        host = json.loads((self.directory / "1000").read_text().splitlines()[0])["host"]
        self.assertEqual(sheet(tab, "Where they were measured")["5000"]["Host"][0], host)

    def test_a_series_and_its_largest_step(self):
        files = self.inputs(1000, 1010, 9000, 9010)
        tab = self.page("compare", *files)
        for pair in self.json("compare", *files):
            (row,) = (it for it in pair["rows"] if it["name"] == "page-faults")
            self.assert_shows(sheet(tab, "Changes")[pair["label"]]["page-faults"][0], 100 * row["change"])
        step = sheet(tab, "The largest steps from one input to the next")["page-faults"]
        self.assertEqual((step["From"][0], step["To"][0]), ("1010", "9000"))

    def test_commands(self):
        tab = self.page("compare", "-e", "page-faults", "--run", "work fault 10", "--run", "work fault 9000")
        line = sheet(tab, "work fault 9000 against work fault 10")["page-faults"]
        self.assertEqual(line["Verdict"][0], "unknown")
        self.assertTrue(any(re.match("Noise is unknown", it) for it in tab.each(".notes li")))
