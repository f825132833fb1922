"""The frames that versions 2 to 4 of a recording add, read as doc/recordings.md describes them."""

import collections
import json

from .recording import (
    BREAKDOWNS,
    DICTIONARY,
    FIELDS,
    FIRST_SUM,
    GAINS,
    SCHEMA,
    SNAPSHOTS,
    read_snapshots,
)

TASKS, CGROUPS, IRQS, FUNCTIONS, REGIONS = range(5)
BASIS = {TASKS: 0, CGROUPS: 9, IRQS: 7, FUNCTIONS: 0, REGIONS: 0}
THREAD, PROCESS, COMMAND, CGROUP, OTHER, IDLE, IRQ, SOFTIRQ = range(8)
FIRST_CHANNEL = 64

Key = collections.namedtuple(
    "Key",
    "kind owner cause pid process_serial tid thread_serial cgroup command name file function detail region lane",
    defaults=[0] * 6 + [b""] * 7 + [0],
)
Count = collections.namedtuple("Count", "count estimates covered samples", defaults=[0])
# `entries` maps a key and a CPU, or None, to a dictionary of Counts by counter.
Breakdown = collections.namedtuple("Breakdown", "kind from_ns to_ns watched_ns entries")


def _signed(number):
    return number >> 1 ^ -(number & 1)


class Bytes:
    def __init__(self, data):
        self.data, self.place = data, 0

    def __bool__(self):
        return self.place < len(self.data)

    def number(self):
        value = shift = 0
        while True:
            byte, self.place = self.data[self.place], self.place + 1
            value, shift = value | (byte & 0x7F) << shift, shift + 7
            if byte < 0x80:
                return value

    def string(self):
        length = self.number()
        self.place += length
        return self.data[self.place - length : self.place]

    def key(self, before):
        def id_near(guess):
            return (guess + _signed(self.number())) % 2**32

        def name_like(guess):
            shared = self.number()
            return guess[: shared - 1] + self.string() if shared else guess

        head = self.number()
        kind, ids = head % 16, [0] * 4
        if kind <= PROCESS:
            ids[:2] = id_near(before.pid), id_near(before.process_serial)
        if kind == THREAD:
            ids[2:] = id_near(ids[0]), id_near(ids[1])
        cgroup, command = name_like(before.cgroup), name_like(before.command)
        name = name_like(command or before.name)
        names = []
        if head // 1024 == 3:
            names = [b"", b"", b"", name_like(before.region), self.number()]
        elif head // 1024:
            names = [name_like(before.file), name_like(before.function)]
            names.append(name_like(names[1]))
        return Key(kind, head // 16 % 8, head // 128 % 8, *ids, cgroup, command, name, *names)


class Coded:
    """Any hashable value names a model."""

    def __init__(self, source):
        self.flags = iter(source.string() + bytes(3))
        self.raw_bits = int.from_bytes(source.data[source.place :], "little")
        self.low, self.high = 0, 2**32 - 1
        self.point = int.from_bytes([next(self.flags) for _ in range(4)], "big")
        self.seen = collections.defaultdict(lambda: [0, 0])
        self.means = collections.defaultdict(int)

    def flag(self, *model):
        seen = self.seen[model]
        middle = self.low + (self.high - self.low) // (2 * sum(seen) + 2) * (2 * seen[True] + 1)
        flag = self.point <= middle
        self.low, self.high = (self.low, middle) if flag else (middle + 1, self.high)
        while self.low >> 24 == self.high >> 24:
            self.low, self.high = (self.low << 8) % 2**32, (self.high << 8 | 255) % 2**32
            self.point = (self.point << 8 | next(self.flags)) % 2**32
        seen[flag] += 1
        if sum(seen) == 128:
            seen[:] = seen[False] // 2, seen[True] // 2
        return flag

    def raw(self, count):
        self.raw_bits, bits = divmod(self.raw_bits, 2**count)
        return bits

    def number(self, *model):
        if self.flag(model, "zero"):
            return 0
        mean, steps = self.means[model], 0
        if mean:
            usual = (mean + 8) // 16
            longer = usual < 64 and self.flag(model, "longer")
            length = usual + longer
            while length != (64 if longer else 1) and self.flag(model, longer, min(steps, 3)):
                length, steps = length + (1 if longer else -1), steps + 1
        else:
            length = 1 + self.raw(6)
        self.means[model] = (3 * mean + 16 * length) // 4 if mean and steps < 8 else 16 * length
        return 2 ** (length - 1) + self.raw(length - 1)

    def near(self, guess, *model):
        return (guess + _signed(self.number(*model))) % 2**64


def _add_gains(coded, schema, readings, elapsed_ns):
    cpus = {}
    for channel in schema["channels"]:
        for cpu, index in enumerate(channel["readings"]):
            cpus[index] = min(cpu, cpus.get(index, cpu))
    recents = collections.defaultdict(lambda: [(0, 0, 0, 0)] * 3)
    before, count, choice, guessed = (elapsed_ns, 0, 0, 0), 0, 0, False
    for index, reading in enumerate(readings):
        recent = recents[cpus.get(index)]
        choice = next((i for i in range(4) if coded.flag("choice", choice, i)), 4)
        if choice < 4:
            times = [*recent, before][choice]
        else:
            enabled = coded.near(before[0], "time", 0)
            times = (enabled, *(coded.near(enabled, "time", i) for i in (1, 2, 3)))
        del recent[min(choice, 2)]
        recent.insert(0, times)
        guess = count * times[0] // before[0] % 2**64 if before[0] else 0
        guessed = bool(guess) and coded.flag("guessed", guessed)
        count = coded.near(guess, "near") if guessed else coded.number("count")
        before = times
        yield {field: reading[field] + gain for field, gain in zip(FIELDS, (*times, count))}


def read_all_snapshots(frames):
    """A list of (time in ns, list of readings)."""
    schemas = {it.offset: json.loads(it.content) for it in frames if it.kind == SCHEMA}
    snapshots, bases = [], {}
    for frame in frames:
        schema = schemas[frame.schema_offset]
        if frame.kind == SNAPSHOTS:
            snapshots += read_snapshots(frame, schema["readings"])
            bases[frame.offset] = snapshots[-1]
        elif frame.kind == GAINS:
            source = Bytes(frame.content)
            time_ns, readings = bases[frame.offset - source.number()]
            later = _add_gains(Coded(source), schema, readings, frame.last_ns - time_ns)
            snapshots.append((frame.last_ns, list(later)))
    return snapshots


class _Column:
    def __init__(self, coded, least):
        self.counter, self.guess = least + coded.number("counter"), coded.number("guess")
        self.ratio = coded.near(65536, "ratio") if self.guess > 1 else 0
        self.present, self.count, self.estimates, self.weight = True, 0, 0, 0


def _read_counts(coded, columns, kind):
    if not coded.flag("same columns"):
        for it in columns:
            it.present = coded.flag(it, "present")
    for index, it in enumerate(columns):
        if not it.present:
            it.count = 0
        elif it.guess > 1:
            it.count = coded.near(columns[index + 1 - it.guess].count * it.ratio >> 16, it, "count")
        else:
            it.count = coded.near(it.count, it, "count") if it.guess else coded.number(it, "count")
    covered = basis = next((it.count for it in columns if it.counter == BASIS[kind]), 0)
    counts = {}
    for it in (it for it in columns if it.present):
        if coded.flag(it, "plain"):
            covered = basis
        else:
            it.estimates = coded.number("estimates")
            covered = covered if coded.flag(it, "as before") else coded.number(it, "covered")
        samples = coded.near(it.weight and it.count // it.weight, it, "samples") if kind == FUNCTIONS else 0
        it.weight = it.count // samples if samples else it.weight
        counts[it.counter] = Count(it.count, it.estimates, covered, samples)
    return counts


def _read_entries(source, kind, dictionary):
    if not source:
        return {}
    keys, coded = Bytes(source.string()), Coded(source)
    column_sets, entries, spelled = ([], []), {}, Key(IDLE)
    for columns in column_sets:
        for _ in range(coded.number("size")):
            columns.append(_Column(coded, columns[-1].counter + 1 if columns else 0))
    for _ in range(coded.number("size")):
        if coded.flag("known"):
            key = dictionary[coded.number("key")]
        else:
            key = spelled = keys.key(spelled)
        cpu, count = -1, 1 + coded.number("entries")
        for i in range(count):
            has_cpu = i + 1 < count or coded.flag("has cpu")
            cpu = cpu + 1 + coded.number("cpu", i > 0) if has_cpu else None
            entries[key, cpu] = _read_counts(coded, column_sets[key.kind == IDLE], kind)
    return entries


def read_breakdowns(frames):
    """Two lists of Breakdowns: the single intervals, and the sums."""
    dictionaries, singles, sums = {0: []}, [], []
    for frame in frames:
        if frame.kind not in (DICTIONARY, BREAKDOWNS) and frame.kind - FIRST_SUM not in BASIS:
            continue
        source = Bytes(frame.content)
        offset = source.number()
        if frame.kind == DICTIONARY:
            keys = [Key(IDLE)]
            while source:
                keys.append(source.key(keys[-1]))
            dictionaries[offset] = keys[1:]
        elif frame.kind == BREAKDOWNS:
            end_ns, length_ns = frame.first_ns, 0
            while source:
                kind, end_ns = source.number(), end_ns + source.number()
                length_ns = source.number() or length_ns
                watched_ns = length_ns - source.number()
                entries = _read_entries(Bytes(source.string()), kind, dictionaries[offset])
                singles.append(Breakdown(kind, end_ns - length_ns, end_ns, watched_ns, entries))
        else:
            kind = frame.kind - FIRST_SUM
            watched_ns = frame.last_ns - frame.first_ns - source.number()
            entries = _read_entries(source, kind, dictionaries[offset])
            sums.append(Breakdown(kind, frame.first_ns, frame.last_ns, watched_ns, entries))
    return singles, sums
