"""The live view at 10 ms while everything that can change does. SOAK_S=300 runs it for minutes."""

import os

from support.guest import GuestCase, in_guest
from support.results import parse_json

SOAK_S = int(os.environ.get("SOAK_S", 12))
WARM_ROUNDS = 2  # by then each group has been bound and drawn once
# The heap grows in steps of about 1 MiB, and two may fall into a short run. Each change of a group or a CPU keeps a
# schema and a snapshot, for going back in time.
STEPS_KIB, KEPT_KIB_PER_ROUND = 2048, 20
# The log of breakdowns takes memory as it fills, ten intervals a second, up to its budget and the heap's slack.
LOG_KIB_PER_ROUND, LOG_KIB = 250, 12 * 1024

SOAK = f"""
tmux new -d -x 120 -y 40 'exec percore -t 10ms -g OVERVIEW --record run -o whole.json 2>errors'
until tmux capture-pane -p | grep -q Total; do sleep 0.2; done
pid=$(pidof percore)
end=$(($(date +%s) + {SOAK_S}))
round=0
while [ $round -lt 8 ] || [ $(date +%s) -lt $end ]; do
    round=$((round + 1))
    offline 3; tmux send-keys g TLB_DATA Enter; sleep 0.3
    sim 'steal cpu 1'; tmux resize-window -x $((40 + round % 9 * 20)) -y $((10 + round % 5 * 10))
    online 3; kill -STOP $pid; sleep 0.2; kill -CONT $pid
    tmux send-keys g ENERGY Enter; sleep 0.3; sim 'steal cpu 0'
    offline 6; online 6; tmux send-keys g OVERVIEW Enter; sleep 0.7
    # The tracker keeps up to 256 threads' schedstat open, and so comes to hold more of those.
    for look in 1 2 3; do ls -l /proc/$pid/fd | grep -vc /task/; sleep 0.1; done | sort -n | head -n 1 >>descriptors
    awk '/VmData/ {{ print $2 }}' /proc/$pid/status >>memory
done
tmux send-keys q
while [ -d /proc/$pid ]; do sleep 0.2; done
percore report --format json -g OVERVIEW run >replayed.json
rm run
"""


class Soak(GuestCase):
    machine = "haswell"
    snippet_limit_s = 90 + SOAK_S

    @in_guest(SOAK)
    def test_nothing_grows_and_totals_hold(self, result):
        files = result.expect().files
        descriptors, memory_kib = ([int(n) for n in files[name].split()] for name in ("descriptors", "memory"))
        print(f"\n  {len(memory_kib)} rounds; descriptors {descriptors[::10]}; KiB {memory_kib[::10]}")
        # A few events of the tracker come and go with a CPU's load, but a leak would add one in each round.
        self.assertLess(min(descriptors[-2:]) - descriptors[0], len(descriptors) // 2, descriptors)
        # VmData has the whole ring from the start, however little of it has been written.
        warm_kib = memory_kib[WARM_ROUNDS - 1 :]
        allowed_kib = STEPS_KIB + KEPT_KIB_PER_ROUND * len(warm_kib) + min(LOG_KIB_PER_ROUND * len(warm_kib), LOG_KIB)
        self.assertLess(warm_kib[-1] - warm_kib[0], allowed_kib, memory_kib)
        (whole,) = parse_json(files["whole.json"])
        for cpu, rate in {"5": 8.75e9, "2": 8e8, "0": 1.75e7}.items():
            self.assert_near(whole.event("instructions").value[cpu], rate * whole["seconds"], 0.5, cpu)
        self.assert_near(whole.event("power/energy-pkg/")["total"], 35 * whole["seconds"], 1)
        for cpu in ("3", "6"):
            self.assert_near(whole.metric("IPC").value[cpu], 0.5, 1, cpu)
            self.assertLess(whole.event("instructions").value[cpu], 1.75e7 * whole["seconds"])
        self.assertEqual(parse_json(files["replayed.json"])[0]["metrics"], whole["metrics"])
