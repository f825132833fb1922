"""What goes on in the machine while each measuring example of the manual runs, and what it must then show."""

from dataclasses import dataclass

from .guest import in_guest
from .manual import examples

# Put before a snippet. `program` makes a stand-in from steps of `work`, and `beside` runs something until the
# snippet ends. `show` runs the file `command` on 80 columns, and prints the screen.
ON_TERMINAL = """
export LANG=C.UTF-8
background=
trap 'tmux kill-server; kill $background; wait; eval "$undo"' EXIT
program() {
    name=$1; shift
    ln -sf /w/work /tmp/$name
    printf '#!%s\\nexec /tmp/%s %s\\n' $(which sh) $name "$*" >$name; chmod +x $name
}
beside() { "$@" >/dev/null & background="$background $!"; }
show() {
    tmux -u new-session -d -x 80 -y 99 'sh command; echo status=$?; tmux wait-for -S ended; sleep 99'
    tmux wait-for ended
    until tmux capture-pane -pJ >screen; grep -q ^status= screen; do sleep 0.1; done
    sed '/^status=/,$d; s/ *$//' screen
    return $(sed -n 's/^status=//p' screen)
}
"""
# The simulated Haswell counts as if CPUs 2 and 5 were busy. These scenes use CPU 5, and let CPU 2 rest.
RESTING = "sed -n -E 's/^(rate (cpu|msr) [^ ]+) all /\\1 2 /p' /machine | dd of=/proc/simpmu bs=1M status=none"
INTRUDER = "beside taskset -c 5 sh -c 'exec gzip </dev/zero'"
SERVICE = "/sys/fs/cgroup/system.slice/app.service"
# In percent: of the slots, the nodes of the first two levels; of the cycles, the stalls on memory.
SLOTS = {0x8000: 20, 0x8100: 6, 0x8200: 12, 0x8300: 62, 0x8400: 2, 0x8500: 5, 0x8600: 8, 0x8700: 53, 0x10AD: 0}
STALLS = {0x50021A6: 49, 0x3000347: 44, 0x5000547: 41, 0x9000947: 36, 0x20040A6: 4}
WAITING_FOR_DRAM = {code: 90e6 * share for code, share in SLOTS.items()} | {code: 30e6 * share for code, share in STALLS.items()}
# The next snippet gets back only the rates of the machine's file, so give the others their default.
DEFAULT_RATES = {code: 1000 * (1 + (code & 0xFFFF)) for code in WAITING_FOR_DRAM}


def sim(cpu, rates):
    return "sim " + " ".join(f"'rate cpu {code:#x} {cpu} {rate:.0f}'" for code, rate in rates.items())


@dataclass
class Scene:
    claims: tuple  # patterns that the real output and the page's must both match
    machine: str = ""  # of a guest; empty for this one
    setup: str = ""
    status: int = 0


MEMORY_BOUND = Scene(
    (r"Back end 6\d % > Memory bound 5\d % > DRAM bound 3\d %",),
    "sapphirerapids",
    f'program app spin 1000; {sim(2, WAITING_FOR_DRAM)}; undo="{sim(2, DEFAULT_RATES)}"',
)
SCENES = {
    "recipes.md#who-disturbs-my-pinned-thread": Scene(
        (r"^gzip-\d+ ", r"other tasks take [45]\d\S* % of its time: gzip"), "haswell", f"program app spin 1500; {INTRUDER}"
    ),
    "recipes.md#is-my-container-throttled": Scene(
        (r"Throttled", r"quota throttles: /system.slice/app.service \(stopped in (100|9\d) % of its periods, at 20 % of a CPU"),
        "amd64",
        f"""
        mkdir -p {SERVICE}
        for it in . system.slice; do echo +cpu >/sys/fs/cgroup/$it/cgroup.subtree_control; done
        undo='rmdir {SERVICE} {SERVICE.rpartition("/")[0]}; echo -cpu >/sys/fs/cgroup/cgroup.subtree_control'
        echo 20000 100000 >{SERVICE}/cpu.max
        program app cpu 1 spin 60000; beside sh -c 'echo $$ >{SERVICE}/cgroup.procs; exec ./app'; sleep 1
        """,
    ),
    "recipes.md#why-is-my-job-slow-while-cpus-are-idle": Scene(
        (r"CPU 5 is oversubscribed by solver-\d+, solver-\d+ and solver-\d+: threads wait for it (19|20)\d\S* %",),
        "haswell",
        f"{RESTING}; program solver cpu 5 threads 3 spin 60000; beside ./solver; sleep 0.5",
    ),
    "recipes.md#which-interrupts-hit-this-cpu": Scene(
        (r"^LOC ",),
        "amd64",
        """
        mount -t tracefs tracefs /sys/kernel/tracing && undo='umount /sys/kernel/tracing'
        beside taskset -c 1 work nap 9999999; sleep 0.5
        """,
    ),
    "recipes.md#is-this-loop-bound-by-memory": MEMORY_BOUND,
    "recipes.md#how-much-memory-bandwidth-is-in-use": Scene((r"^socket0 ", r"^socket1 "), "zen4"),
    "recipes.md#why-is-one-core-slower-than-the-others": Scene(
        (r"^2 +100 +\S+ +800 ", r"CPU 2 is 100 % busy at 800 MHz"),
        "sapphirerapids",
        f"{sim(2, {0x3C: 8e8, 0xC0: 12e8})}; sim 'msr 0xe8 2 0 800000000 64'",
    ),
    "recipes.md#did-this-commit-make-it-slower": Scene(
        (r"^task-clock \[ns\] .* higher$", r"the limit .* is broken for ./new"),
        "amd64",
        "program old spin 100; program new spin 110",
        status=1,
    ),
    "breakdowns.md#who-is-on-a-cpu": Scene(
        (r"^gzip-\d+ ", r"^Under other: .* more processes"),
        "haswell",
        f"{INTRUDER}; program cc1 spin 20; beside taskset -c 5 sh -c 'while ./cc1; do :; done'; sleep 0.5",
    ),
    "findings.md": Scene(
        (r"other tasks take [45]\d\S* % of its time: gzip-\d+ \(for ",),
        "amd64",
        "program benchmark spin 3000; beside taskset -c 1 sh -c 'sleep 2.2; exec gzip </dev/zero'",
    ),
    "top-down.md": MEMORY_BOUND,
    "trust.md": Scene(
        (r"^percore: Counting only the command, in user mode: kernel.perf_event_paranoid is 2",),
        "amd64",
        "paranoid 2; sed -i 's/^/confine --nobody /' command",
    ),
    "comparing.md": Scene((r"^page-faults .* higher$",)),
    "events.md": Scene((r"the nearest is 'page-faults'",), status=2),
    "groups.md#writing-a-group-file": Scene((r"Faults", r"^all ")),
    "markers.md": Scene((r"^solve +\S+ +\S+ +10 ", r"^setup +\S+ +\S+ +1 ")),
    "measuring.md": Scene((r"page-faults", r": the command\b")),
    "several-files.md": Scene((r"^\S+:3 ", r"^The slowest is rank \d")),
}


def _test_of(example, scene):
    @in_guest(f"{ON_TERMINAL}cat >command <<'END'\n{example.command}\nEND\n{scene.setup}\nshow")
    def test(self, result):
        example.assert_alike(self, result.expect(scene.status).stdout, scene.claims)

    return test


def with_its_scenes(case):
    """Gives a class a test for each example whose scene is on the class's machine."""
    for example in examples():
        scene = SCENES.get(example.place)
        if scene and scene.machine == case.machine and example.measures():
            name = "".join(letter if letter.isalnum() else "_" for letter in example.place)
            setattr(case, f"test_{name}", _test_of(example, scene))
    return case
