"""Recordings as doc/recordings.md describes them, read and written without percore."""

import itertools
import json
import struct
import subprocess
from dataclasses import dataclass, replace

from .host import TOP

FIXTURE = TOP / "tests/data/recordings/version-1.percore"
FIXTURE_2 = TOP / "tests/data/recordings/version-2.percore"
FIXTURE_3 = TOP / "tests/data/recordings/version-3.percore"
FIXTURE_4 = TOP / "tests/data/recordings/version-4.percore"
SAMPLE = TOP / "doc/simulated-haswell.percore"
MAGIC = b"\x50\x2a\x4d\x18\x0c\0\0\0percore\0"
HEADER = struct.Struct("<8sIIQQQI")
SYNC_MARK = b"\x51\x2a\x4d\x18\x28\0\0\0"
SCHEMA, SNAPSHOTS, END, DIGEST, GAINS, DICTIONARY, BREAKDOWNS = range(1, 8)
FIRST_SUM = 16
FIELD_BITS = {"enabled": 64, "running": 64, "counted": 64, "watched": 64, "count": 128}
FIELDS = tuple(FIELD_BITS)


def _zstd(data, *options):
    return subprocess.run(["zstd", *options], input=data, capture_output=True, check=True).stdout


def _checksum(data):
    value = 2166136261
    for byte in data:
        value = (value ^ byte) * 16777619 % 2**32
    return value.to_bytes(4, "little")


@dataclass(frozen=True)
class Frame:
    offset: int
    id: int
    kind: int
    schema_offset: int
    first_ns: int
    last_ns: int
    stored: bytes

    @property
    def content(self):
        return _zstd(self.stored, "-d")

    def holding(self, content):
        return replace(self, stored=_zstd(content, "--check", f"--stream-size={len(content)}"))

    def __bytes__(self):
        fields = (self.id, self.kind, self.schema_offset, self.first_ns, self.last_ns)
        header = HEADER.pack(SYNC_MARK, *fields, len(self.stored))
        return header + _checksum(header) + self.stored


def read_frames(data):
    """Those of the file's first run."""
    assert data.startswith(tuple(MAGIC + bytes([version, 0, 0, 0]) for version in (1, 2, 3, 4)))
    frames, offset = [], len(MAGIC) + 4
    while offset < len(data) and not data.startswith(MAGIC, offset):
        _, *fields, length = HEADER.unpack_from(data, offset)
        start = offset + HEADER.size + 4
        frames.append(Frame(offset, *fields, data[start : start + length]))
        assert bytes(frames[-1]) == data[offset : start + length]
        offset = start + length
    return frames


def write_frames(frames):
    """Writes version 1. Frames may have changed in size, so each is told where its schema is."""
    data, moved = MAGIC + b"\1\0\0\0", {}
    for frame in frames:
        moved.setdefault(frame.offset, len(data))
        data += bytes(replace(frame, schema_offset=moved[frame.schema_offset]))
    return data


def with_schemas_changed(data, change):
    """`change` edits each schema's JSON in place."""

    def changed(frame):
        schema = json.loads(frame.content)
        change(schema)
        return frame.holding(json.dumps(schema).encode())

    return write_frames(
        changed(frame) if frame.kind == SCHEMA else frame for frame in read_frames(data)
    )


def _varints(data):
    value = shift = 0
    for byte in data:
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            yield value
            value = shift = 0


def read_snapshots(frame, reading_count):
    """A list of (time in ns, list of readings)."""
    numbers = _varints(frame.content)
    count = next(numbers)
    times = [next(numbers) for _ in range(count)]
    gains = {
        field: [[next(numbers) for _ in range(count)] for _ in range(reading_count)]
        for field in FIELDS
    }
    assert next(numbers, None) is None

    def total(field, reading, index):
        masks = gains["enabled"][reading] if field in FIELDS[1:4] else [0] * count
        return sum(gain ^ mask for gain, mask in zip(gains[field][reading][: index + 1], masks))

    return [
        (
            sum(times[: index + 1]),
            [
                {field: total(field, i, index) % 2 ** bits for field, bits in FIELD_BITS.items()}
                for i in range(reading_count)
            ],
        )
        for index in range(count)
    ]


def _varint(value):
    data = bytearray()
    while value >= 0x80:
        data.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(data) + bytes([value])


def _gains(totals):
    return b"".join(_varint(now - then) for then, now in zip([0, *totals], totals))


def made_recording(times_ns, rates, pinned="", every_sample=()):
    """A run on CPUs 0-5 of the fixture's machine, with a sample at each time.

    `rates` maps each metric of the evidence to a function of the time in seconds and the CPU, which
    gives its value up to the next read. As in a real run, that is in the first sample of each
    second, unless the metric is in `every_sample`.
    """
    schema = json.loads(read_frames(FIXTURE.read_bytes())[0].content)
    count, absent = len(schema["measured"]), [None] * 2
    place = {"unit": "", "scope": "system", "domain": "cpu", "fold": "sum"}
    group = {"since_ns": 0, "shown_events": len(rates), "events": [], "metrics": []}
    schema.update(channels=[], pinned=pinned, readings=count * (len(rates) + 1))
    for index, name in enumerate(rates):
        readings = [count * (index + 1) + cpu for cpu in range(count)] + absent
        channel = {"name": f"e{index}", "source": "made", "scale": 1e-9, "readings": readings}
        bindings = [{"terms": [{"channel": index, "weight": 1.0}], "absent": ""}]
        schema["channels"].append({**place, **channel})
        group["events"].append({**place, "name": f"e{index}", "counter": "", "bindings": bindings})
        group["metrics"].append({"name": name, "formula": f"e{index}/time", "inputs": [index + 2, 0]})
    written = [{"name": it["name"], "formula": it["formula"]} for it in group["metrics"]]
    schema["evidence"], *schema["groups"] = (
        {**group, "definition": {"name": name, "metrics": written}}
        for name in ("EVIDENCE", "Made", "Twin")
    )

    clocks, counts = [times_ns] * count, [[0] * len(times_ns)] * count
    for name, rate in rates.items():
        clock = [0]
        for now in times_ns[1:]:
            is_read = name in every_sample or now // 10**9 > clock[-1] // 10**9
            clock.append(now if is_read else clock[-1])
        for cpu in range(count):
            gains = ((now - then) * rate(then / 1e9, cpu) for then, now in zip(clock, clock[1:]))
            clocks.append(clock)
            counts.append([0, *itertools.accumulate(gains)])

    start = len(MAGIC) + 4
    frames = [Frame(start, 1, SCHEMA, start, 0, 0, b"").holding(json.dumps(schema).encode())]
    for first in range(0, len(times_ns), 2000):
        part = slice(first, first + 2000)
        times = times_ns[part]
        content = _varint(len(times)) + _gains(times)
        content += b"".join(_gains(clock[part]) for clock in clocks)
        content += bytes(3 * len(clocks) * len(times))
        content += b"".join(_gains(totals[part]) for totals in counts)
        frames.append(Frame(0, 1, SNAPSHOTS, start, times[0], times[-1], b"").holding(content))
    return write_frames([*frames, Frame(0, 1, END, start, 0, 0, b"").holding(b"{}")])


def times_ns(length_s, interval_ms=1000):
    return list(range(0, length_s * 10**9 + 1, interval_ms * 10**6))


def heat_during(*periods_s):
    """`rates` in which CPU 2 is throttled from the start of each period up to its end."""
    return {
        "Heat limit [%]": lambda time_s, cpu: 100
        * (cpu == 2 and any(start <= time_s < end for start, end in periods_s))
    }
