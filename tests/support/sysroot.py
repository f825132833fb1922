"""Trees for --sysroot: /sys and /proc as Linux shows them on a machine of any shape."""

import contextlib
import itertools
import threading
from dataclasses import dataclass
from pathlib import Path

CPU_DIRECTORY = "sys/devices/system/cpu"
TICKS_PER_SECOND = 100


@dataclass(frozen=True)
class Cpu:
    socket: int = 0
    core: int = 0
    node: int = 0
    cache: int = 0  # the last-level cache, numbered across the machine


def grid(sockets=1, cores=4, threads=1, caches_per_socket=1):
    """CPUs by number, with a node for each socket. Second threads follow all first threads."""
    places = itertools.product(range(threads), range(sockets), range(cores))
    return {
        number: Cpu(socket, core, socket, (socket * cores + core) * caches_per_socket // cores)
        for number, (_, socket, core) in enumerate(places)
    }


def cpu_list(numbers):
    """Linux's notation: 0-3,8."""
    ranges = []
    for _, run in itertools.groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in run)
        ranges.append(f"{first}-{rest[-1]}" if rest else str(first))
    return ",".join(ranges)


class Sysroot:
    """`cpus` maps numbers, which may have gaps, to Cpu. `busy` maps them to percent; default 0."""

    vendor, family, model, flags = "GenuineIntel", 6, 60, "fpu tsc msr constant_tsc"

    def __init__(self, path, cpus, offline=(), allowed=None, isolated=(), busy=None):
        self.path = Path(path)
        self.cpus = cpus
        self.busy = dict(busy or {})
        self.ticks = {number: [1000, 1000] for number in cpus}  # user, idle
        self.write(f"{CPU_DIRECTORY}/possible", cpu_list(cpus))
        self.write(f"{CPU_DIRECTORY}/present", cpu_list(cpus))
        self.write(f"{CPU_DIRECTORY}/isolated", cpu_list(isolated))
        self.write("proc/sys/kernel/hostname", "fixture")
        self.write("proc/sys/kernel/perf_event_paranoid", 2)
        # Without a cpuset, a process starts with every CPU but the isolated ones.
        affinity = set(cpus) - set(isolated) if allowed is None else allowed
        self.write("proc/self/status", f"Name:\tpercore\nCpus_allowed_list:\t{cpu_list(affinity)}")
        self.write("proc/self/cgroup", "0::/" if allowed is None else "0::/job")
        self.write("proc/self/cpuset", "/" if allowed is None else "/job")
        if allowed is not None:
            self.write("sys/fs/cgroup/job/cpuset.cpus.effective", cpu_list(allowed))
        self._lock = threading.Lock()
        self.set_online(set(cpus) - set(offline))

    def __str__(self):
        return str(self.path)

    def write(self, name, text):
        """In place and never empty in between, for a reader that keeps the file open."""
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "r+b" if path.exists() else "wb", buffering=0) as file:
            file.write(f"{text}\n".encode())
            file.truncate()

    def set_online(self, numbers):
        with self._lock:
            self.online = sorted(numbers)
            self._write_topology()
            self._write_cpuinfo()
            self.write("proc/stat", self._stat_text())
            self.write("sys/fs/cgroup/cpuset.cpus.effective", cpu_list(numbers))
            self.write(f"{CPU_DIRECTORY}/offline", cpu_list(set(self.cpus) - set(numbers)))
            self.write(f"{CPU_DIRECTORY}/online", cpu_list(numbers))

    def identify(self, **fields):
        """Changes the vendor, family, model or flags."""
        vars(self).update(fields)
        self._write_cpuinfo()

    def set_clock(self, number, mhz):
        self.write(f"{CPU_DIRECTORY}/cpu{number}/cpufreq/scaling_cur_freq", mhz * 1000)

    def advance(self, into="proc/stat"):
        """Adds a second to /proc/stat, or writes elsewhere what it would then hold."""
        with self._lock:
            for number in self.online:
                self.ticks[number][0] += self.busy.get(number, 0)
                self.ticks[number][1] += TICKS_PER_SECOND - self.busy.get(number, 0)
            self.write(into, self._stat_text())

    @contextlib.contextmanager
    def running(self, step_s=0.02):
        """Keeps advancing, faster than the clock, so that any window has exactly `busy`."""
        done = threading.Event()

        def keep_advancing():
            while not done.wait(step_s):
                self.advance()

        thread = threading.Thread(target=keep_advancing)
        thread.start()
        try:
            yield self
        finally:
            done.set()
            thread.join()

    def _stat_text(self):
        def line(name, user, idle):
            return f"{name} {user} 0 0 {idle} 0 0 0 0 0 0"

        lines = [line("cpu ", *map(sum, zip(*self.ticks.values())))]
        lines += [line(f"cpu{number}", *self.ticks[number]) for number in self.online]
        return "\n".join(lines + ["intr 0", "ctxt 0", "btime 1767225600", "processes 1"])

    def _lists_by(self, key):
        members = {}
        for number in self.online:
            members.setdefault(key(self.cpus[number]), []).append(number)
        return {value: cpu_list(numbers) for value, numbers in members.items()}

    def _write_topology(self):
        cores = self._lists_by(lambda cpu: (cpu.socket, cpu.core))
        sockets = self._lists_by(lambda cpu: cpu.socket)
        caches = self._lists_by(lambda cpu: cpu.cache)
        nodes = self._lists_by(lambda cpu: cpu.node)
        self.write("sys/devices/system/node/online", cpu_list(nodes))
        for node, members in nodes.items():
            self.write(f"sys/devices/system/node/node{node}/cpulist", members)
        online = set(self.online)
        for number, cpu in self.cpus.items():
            directory = f"{CPU_DIRECTORY}/cpu{number}"
            self.write(f"{directory}/online", int(number in online))
            (self.path / directory / f"node{cpu.node}").mkdir(exist_ok=True)
            files = {
                "topology/physical_package_id": cpu.socket,
                "topology/core_id": cpu.core,
                "topology/thread_siblings_list": cores.get((cpu.socket, cpu.core)),
                "topology/core_siblings_list": sockets.get(cpu.socket),
                "cache/index0/level": 3,
                "cache/index0/type": "Unified",
                "cache/index0/shared_cpu_list": caches.get(cpu.cache),
            }
            for name, text in files.items():
                if number in online:
                    self.write(f"{directory}/{name}", text)
                else:
                    (self.path / directory / name).unlink(missing_ok=True)

    def _write_cpuinfo(self):
        entries = (
            f"processor\t: {number}\nvendor_id\t: {self.vendor}\ncpu family\t: {self.family}\n"
            f"model\t\t: {self.model}\n"
            "model name\t: Fixture CPU @ 3.10GHz\nstepping\t: 3\n"
            f"physical id\t: {self.cpus[number].socket}\ncore id\t\t: {self.cpus[number].core}\n"
            f"flags\t\t: {self.flags}\n"
            for number in self.online
        )
        self.write("proc/cpuinfo", "\n".join(entries))
