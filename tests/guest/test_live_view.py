"""The live view on simulated counters, whose true rates are in machines/haswell."""

import re

from support.guest import TERMINAL, GuestCase, figure, in_guest
from support.tmux import table_lines


class LiveView(GuestCase):
    machine = "haswell"

    @in_guest(TERMINAL + "start; await 'last [0-9]'; for look in 1 2 3; do sleep 1.5; tmux capture-pane -p; done")
    def test_a_finding_stands_above_the_keys(self, result):
        """A pause of the emulator can move the clock of one step, so one of three screens must do."""
        self.assertRegex(result.stdout, r"▲ CPU 2 is \d+ % busy at 800 MHz.*\n \? Help")

    @in_guest(
        TERMINAL
        + """
        sim 'rate cpu 0x1234 all 5000'
        start -g SCHED
        await 'last [0-9]'
        tmux send-keys g BRANCH Enter e r1234 Enter n 'Twice=2*r1234/time' Enter
        await 'Twice on CPU 0'
        settle
        """
    )
    def test_a_group_an_event_and_a_metric_are_added_live(self, result):
        self.assertIn("BRANCH+", result.stdout)
        self.assert_near(figure(result, "3", -2), 5000, 3)
        self.assert_near(figure(result, "3", -1), 10000, 3)

    @in_guest(TERMINAL + "start -e r01,r02,r03,r04,r05,r06,r07,r08; await 'last [0-9]'; settle")
    def test_estimates_are_marked(self, result):
        self.assertEqual([word[0] for word in table_lines(result.stdout)["0"]], ["~"] * 8)
        self.assert_near(figure(result, "0", 0), 2000, 3)
        # The event's set has one turn of two, or of three while the other set's copy is on.
        percent = int(re.search(r"counted (\d+) % of the time", result.stdout)[1])
        self.assertIn(percent, range(30, 56))

    @in_guest(
        TERMINAL
        + """
        start -t 500ms
        await 'Processes on CPU 0'
        tmux send-keys j j j Enter
        await 'all > CPU 3'
        offline 3
        await 'No processes in this window'
        online 3
        taskset -c 3 work spin 100000 &
        tmux send-keys / $! Enter
        await "▸work-$! "
        tmux send-keys Enter
        await 'Threads of'
        tmux capture-pane -p
        kill $!
        """
    )
    def test_the_path_outlasts_the_hotplug_of_its_cpu(self, result):
        self.assertRegex(result.stdout, r"all > CPU 3 > (work-\d+) .*\n.*Threads of \1 on CPU 3 ")
