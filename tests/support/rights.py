"""What this machine lets the tests count, found by asking the kernel and not percore."""

import ctypes
import os
import platform
import struct
import unittest

PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}[platform.machine()]
HARDWARE, SOFTWARE = 0, 1
ATTR_BYTES = 64


def _opens(event_type, config, pid, cpu):
    attr = struct.pack("IIQ", event_type, ATTR_BYTES, config).ljust(ATTR_BYTES, b"\0")
    numbers = map(ctypes.c_long, (pid, cpu, -1, 0))
    fd = ctypes.CDLL(None).syscall(ctypes.c_long(PERF_EVENT_OPEN), attr, *numbers)
    if fd >= 0:
        os.close(fd)
    return fd >= 0


MAY_COUNT_CPUS = _opens(SOFTWARE, 0, -1, min(os.sched_getaffinity(0)))
MAY_COUNT_TASKS = _opens(SOFTWARE, 0, 0, -1)
COUNTS_INSTRUCTIONS = _opens(HARDWARE, 1, 0, -1)

needs_cpu_counting = unittest.skipUnless(MAY_COUNT_CPUS, "may not count whole CPUs")
needs_task_counting = unittest.skipUnless(MAY_COUNT_TASKS, "may not count tasks in kernel mode")
needs_no_pmu = unittest.skipUnless(
    MAY_COUNT_TASKS and not COUNTS_INSTRUCTIONS, "needs the right to count, and no PMU"
)
