"""512 and 4096 CPUs at 80x24."""

import re

from support.results import parse_json
from support.sysroot import grid
from support.tmux import ScreenCase, table_lines


class HugeMachines(ScreenCase):
    def check(self, cpus, step_s):
        last = len(cpus) - 1
        tree = self.machine(cpus, {last: 100, last // 2: 50}, step_s)
        screen = self.watch("-t", "500ms", tree=tree, size=(80, 24))
        screen.press("End")
        screen.expect_table({last: "100.0", "Min": "0.0", "Max": "100.0"})
        screen.expect(f"-{last + 1} of {last + 1}")
        screen.press("/")
        screen.enter(str(last // 2))
        screen.expect_table({last // 2: "50.0", "Max": "100.0"})
        self.assertEqual(list(table_lines(screen.text()))[-4:], ["Total", "Min", "Max", "Avg"])
        self.assertEqual(len(parse_json(self.dump(screen, "all.json"))[0]["columns"]), len(cpus))
        screen.press("?")
        screen.expect("Moving")
        screen.press("Escape", "2", "End")
        screen.expect(f"CPU {last}: 100.0 %")
        return screen

    def test_512_cpus_fit_the_map(self):
        screen = self.check(grid(sockets=2, cores=128, threads=2, caches_per_socket=16), 0.05)
        tiles = re.findall(r"^│.*?([░▒▓█◆·][░▒▓█◆· ]*)│$", screen.text(), re.MULTILINE)
        cells = "".join(tiles).replace(" ", "")
        self.assertIn(len(cells) / 512, (1, 2))
        screen.expect_no(r"lines \d+-\d+ of")

    def test_4096_cpus_scroll(self):
        self.check(grid(sockets=16, cores=128, threads=2), 0.1).expect(r"lines \d+-(\d+) of \1")
