"""Recordings as doc/recordings.md describes them, read and written without percore."""

import json
import struct
import subprocess
from dataclasses import dataclass, replace

from .host import TOP

FIXTURE = TOP / "tests/data/recordings/version-1.percore"
SAMPLE = TOP / "doc/simulated-haswell.percore"
MAGIC = b"\x50\x2a\x4d\x18\x0c\0\0\0percore\0"
HEADER = struct.Struct("<8sIIQQQI")
SYNC_MARK = b"\x51\x2a\x4d\x18\x28\0\0\0"
SCHEMA, SNAPSHOTS, END = 1, 2, 3
FIELDS = ("enabled", "running", "counted", "watched", "count")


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
    assert data.startswith(MAGIC + b"\1\0\0\0")
    frames, offset = [], len(MAGIC) + 4
    while offset < len(data):
        _, *fields, length = HEADER.unpack_from(data, offset)
        start = offset + HEADER.size + 4
        frames.append(Frame(offset, *fields, data[start : start + length]))
        assert bytes(frames[-1]) == data[offset : start + length]
        offset = start + length
    return frames


def write_frames(frames):
    """Frames may have changed in size, so each is told anew where its schema is."""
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
                {field: total(field, i, index) % 2 ** (128 if field == "count" else 64) for field in FIELDS}
                for i in range(reading_count)
            ],
        )
        for index in range(count)
    ]
