"""A command pinned to CPU 3, measured by `stat` and by the live view, beside the NMI watchdog.

Each class repeats what its machine's file states for that CPU and its socket.
"""

import re

from support.guest import TERMINAL, SiliconCase, figure, in_guest

TMA = ("Retiring [%]", "Bad speculation [%]", "Front end [%]", "Back end [%]")
MEM = tuple(f"Memory {part}bandwidth [MBytes/s]" for part in ("read ", "write ", ""))
CLOCK, IPC, POWER, TEMPERATURE = "Clock [MHz]", "IPC", "Power [W]", "Temperature [C]"


def stat(group):
    return f"percore stat --format json -g {group} -C 3 -- work spin 200 sleep 800"


def live(group):
    return f"""{TERMINAL}
    start -g {group} -C 3 -- work spin 200 sleep 100000
    await 'last [0-9]'
    settle
    """


class MainJob:
    def assert_stat(self, result, truths, percent):
        table = result.table()
        self.assertEqual(table["columns"], ["3"])
        for metric, truth in truths.items():
            self.assert_near(table.metric(metric).value["3"], truth, percent, metric)

    def assert_live(self, result, stat_result, truths, percent):
        """The screen leaves out the metrics that `stat` gives as unsupported, and shows the sensors last."""
        metrics = stat_result.table()["metrics"]
        shown = [row["name"] for row in metrics if row["absent"] != ["unsupported"]]
        shown.sort(key=lambda name: name in (TEMPERATURE, POWER))
        for metric, truth in truths.items():
            self.assert_near(figure(result, "3", shown.index(metric)), truth, percent, metric)

    @in_guest(
        "cat /proc/sys/kernel/nmi_watchdog >watchdog; sim forget\n"
        "percore stat --format json -C 3 -- work spin 200 sleep 800 && cat /proc/simpmu >used",
        live("OVERVIEW"),
    )
    def test_overview(self, result, screen):
        self.assertEqual(result.files["watchdog"], "1\n")
        self.assert_stat(result, self.overview, 1)
        self.assert_live(screen, result, self.overview, 1)
        self.assertEqual(set(re.findall(r"writes=(\d+)", result.files["used"])) - {"0"}, set())
        if TEMPERATURE not in self.overview:
            self.assert_absent(result.table().metric(TEMPERATURE), "unsupported")


class TopDown:
    @in_guest(stat("TMA"), live("TMA"))
    def test_top_down(self, result, screen):
        self.assert_stat(result, dict(zip(TMA, self.top_down)), 3)
        self.assert_live(screen, result, dict(zip(TMA, self.top_down)), 3)


class Memory:
    @in_guest(stat("MEM"), live("MEM"))
    def test_memory_bandwidth(self, result, screen):
        self.assert_stat(result, self.memory, 3)
        self.assert_live(screen, result, self.memory, 3)
        for metric in set(MEM) - set(self.memory):
            self.assert_absent(result.table().metric(metric), "unsupported")


class Haswell(MainJob, TopDown, SiliconCase):
    machine = "haswell"
    overview = {CLOCK: 3500, IPC: 2, POWER: 35, TEMPERATURE: 45}
    top_down = 40, 10, 20, 30


class SapphireRapids(MainJob, TopDown, SiliconCase):
    machine = "sapphirerapids"
    overview = {CLOCK: 3000, IPC: 1.5, POWER: 150, TEMPERATURE: 45}
    top_down = 40, 6.67, 20, 33.33


class AlderLake(MainJob, TopDown, SiliconCase):
    machine = "alderlake"
    overview = {CLOCK: 4000, IPC: 2, POWER: 65, TEMPERATURE: 71}
    top_down = 40, 6.67, 20, 33.33

    @in_guest(
        "percore stat --format json --by type -g OVERVIEW -g TMA",
        "percore stat --format json --by type -g OVERVIEW -g TMA --task -- work cpu 0 spin 500 cpu 4 spin 500",
    )
    def test_each_core_type_for_all_tasks_and_for_one_that_moves(self, *results):
        for overview, top_down in (result.tables() for result in results):
            for column, (ipc, *shares) in {"P": (2, *self.top_down), "E": (1, 20, 5, 25, 50)}.items():
                self.assert_near(overview.metric(IPC).value[column], ipc, 1)
                self.assert_near(overview.metric("LLC MPKI").value[column], 1, 1)
                for metric, share in zip(TMA, shares):
                    self.assert_near(top_down.metric(metric).value[column], share, 3, metric)


class Zen3(MainJob, Memory, SiliconCase):
    machine = "zen3"
    overview = {CLOCK: 3600, IPC: 2, POWER: 200}
    memory = {MEM[2]: 25600}


class Zen4(MainJob, TopDown, Memory, SiliconCase):
    machine = "zen4"
    overview = {CLOCK: 3600, IPC: 2, POWER: 200}
    top_down = 40, 10, 20, 30
    memory = dict(zip(MEM, (12800, 6400, 19200)))
