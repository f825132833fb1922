"""The live view at 10 ms while everything that can change does. SOAK_S=300 runs it for minutes."""

import os

from support.guest import GuestCase, in_guest
from support.results import parse_json

SOAK_S = int(os.environ.get("SOAK_S", 12))
RING_KIB = 32 * 1024
ROUNDS_TO_FILL = 8  # the ring's last 4 MiB, as that much of the memory is other things

SOAK = f"""
tmux new -d -x 120 -y 40 'exec percore -t 10ms -g OVERVIEW --record run -o whole.json 2>errors'
until tmux capture-pane -p | grep -q Total; do sleep 0.2; done
pid=$(pidof percore)
end=$(($(date +%s) + {SOAK_S}))
round=0
while [ $round -lt 3 ] || [ $(date +%s) -lt $end ]; do
    round=$((round + 1))
    offline 3; tmux send-keys g TLB_DATA Enter; sleep 0.3
    sim 'steal cpu 1'; tmux resize-window -x $((40 + round % 9 * 20)) -y $((10 + round % 5 * 10))
    online 3; kill -STOP $pid; sleep 0.2; kill -CONT $pid
    tmux send-keys g ENERGY Enter; sleep 0.3; sim 'steal cpu 0'
    offline 6; online 6; tmux send-keys g OVERVIEW Enter; sleep 0.7
    for look in 1 2 3; do ls /proc/$pid/fd | wc -l; sleep 0.1; done | sort -n | head -n 1 >>descriptors
    awk '/RssAnon/ {{ print $2 }}' /proc/$pid/status >>memory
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
        self.assertLessEqual(min(descriptors[-2:]), descriptors[0])
        # The ring is touched as it fills; what else is held must not grow.
        self.assertLess(max(memory_kib), memory_kib[0] + RING_KIB + 2048)
        with_full_ring = [kib for kib in memory_kib if kib > RING_KIB][ROUNDS_TO_FILL:]
        self.assertLess(max(with_full_ring, default=0) - min(with_full_ring, default=0), 1024)
        (whole,) = parse_json(files["whole.json"])
        for cpu, rate in {"5": 8.75e9, "2": 8e8, "0": 1.75e7}.items():
            self.assert_near(whole.event("instructions").value[cpu], rate * whole["seconds"], 1, cpu)
        self.assert_near(whole.event("power/energy-pkg/")["total"], 35 * whole["seconds"], 1)
        for cpu in ("3", "6"):
            self.assert_near(whole.metric("IPC").value[cpu], 0.5, 1, cpu)
            self.assertLess(whole.event("instructions").value[cpu], 1.75e7 * whole["seconds"])
        self.assertEqual(parse_json(files["replayed.json"])[0]["metrics"], whole["metrics"])
