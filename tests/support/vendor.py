"""The vendors' event lists and libpfm4, read without percore's code, for expected encodings."""

import ctypes
import functools
import json
import os
import re
from pathlib import Path

from .host import sample_file

PMUS = {
    "CBO": "uncore_cbox",
    "SBO": "uncore_sbox",
    "QPI LL": "uncore_qpi",
    "UPI LL": "uncore_upi",
    "HAC_CBO": "uncore_hac_cbox",
    "NCU": "uncore_clock",
    "L3PMC": "amd_l3",
    "DFPMC": "amd_df",
    "UMCPMC": "amd_umc",
}
# Where the hardware has each field, by the vendors' manuals.
SHIFTS = {
    "EdgeDetect": 18,
    "AnyThread": 21,
    "Invert": 23,
    "CounterMask": 24,
    "Equal": 36,
    "PortMask": 36,
    "FCMask": 48,
    "EnAllSlices": 46,
    "EnAllCores": 47,
    "SliceId": 48,
    "ThreadMask": 56,
    "RdWrMask": 8,
}
# Linux's codes for Intel's fixed counters.
FIXED = {
    "INST_RETIRED.ANY": 0xC0,
    "CPU_CLK_UNHALTED.THREAD": 0x3C,
    "CPU_CLK_UNHALTED.CORE": 0x3C,
    "CPU_CLK_UNHALTED.THREAD_ANY": 0x20003C,
    "TOPDOWN_BAD_SPECULATION.ALL": 0x73,
    "TOPDOWN_FE_BOUND.ALL": 0x19C,
    "TOPDOWN_RETIRING.ALL": 0x2C2,
}
# Where libpfm4 spells a name otherwise than Intel.
LIBPFM_NAMES = {
    "L2_LINES_IN.ALL": ["L2_LINES_IN:ANY"],
    "FP_COMP_OPS_EXE.SSE_PACKED_DOUBLE": ["FP_COMP_OPS_EXE:SSE_FP_PACKED_DOUBLE"],
    "FP_COMP_OPS_EXE.SSE_SCALAR_SINGLE": ["FP_COMP_OPS_EXE:SSE_FP_SCALAR_SINGLE"],
}


def lists_directory():
    """$VENDOR_EVENTS may name another folder that holds perfmon/ and linux/."""
    return Path(os.environ.get("VENDOR_EVENTS") or sample_file("vendor-events"))


def _entries(path):
    content = json.loads(path.read_text())
    return content if isinstance(content, list) else content.get("Events", [])


@functools.cache
def read_events(*patterns):
    """By name in upper case. The patterns name files below lists_directory()."""
    top = lists_directory()
    standard = {
        entry["EventName"].upper(): entry
        for path in top.glob("linux/arm64/*.json")
        for entry in _entries(path)
        if "EventName" in entry
    }
    events = {}
    for path in (path for pattern in patterns for path in sorted(top.glob(pattern))):
        for entry in _entries(path):
            entry = {**standard.get(entry.get("ArchStdEvent", "").upper(), {}), **entry}
            if "EventName" in entry:
                events.setdefault(entry["EventName"].upper(), entry)
    return events


def pmu_of(event):
    """None for the core PMU."""
    unit = event.get("Unit")
    return unit and PMUS.get(unit, f"uncore_{unit.lower()}")


def encode(event, vendor):
    """(config, config1) as the vendor's control registers want them."""

    def number(key):
        text = event.get(key, "0").split(",")[0]
        return int(text, 16 if text.lower().startswith("0x") else 10)

    code, mask, unit = number("EventCode"), number("UMask"), event.get("Unit")
    if vendor == "arm":
        return code, 0
    if unit and "FIXED" in (event.get("Counter", "").upper(), event.get("CounterType")):
        return 0xFF, 0
    if not code and event["EventName"] in FIXED:
        return FIXED[event["EventName"]], 0
    config = code & 0xFF | (code >> 8) << 32 | (mask & 0xFF) << 8 | (mask >> 8) << 24
    config |= number("ExtSel") << 21
    if not number("PortMask") and not number("FCMask"):
        config |= number("UMaskExt") << (32 if unit else 40)
    for key, shift in SHIFTS.items():
        config |= number(key) << shift
    if match := re.fullmatch(r"occ_sel=(\d)", event.get("Filter", "")):
        config |= int(match[1]) << 14
    return config, number("FILTER_VALUE") << 32 | (number("MSRValue") if number("MSRIndex") else 0)


@functools.cache
def _libpfm():
    os.environ["LIBPFM_ENCODE_INACTIVE"] = "1"
    library = ctypes.CDLL("libpfm.so.4")
    library.pfm_initialize()
    return library


def libpfm_config(model, name):
    """None if libpfm4 does not know the event, as on a host of another architecture."""
    both_modes, control_bits = 0x9, 0x530000
    codes = (ctypes.c_uint64 * 8)()
    room = ctypes.byref(ctypes.pointer(codes)), ctypes.byref(ctypes.c_int(len(codes)))
    for spelling in name, *LIBPFM_NAMES.get(name, []):
        event = f"{model}::{spelling}".encode()
        if _libpfm().pfm_get_event_encoding(event, both_modes, None, None, *room) == 0:
            return codes[0] & ~control_bits
    return None
