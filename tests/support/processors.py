"""One sysroot for each kind of CPU that has an event table, with the PMUs that Linux gives it."""

import json
import tempfile
from dataclasses import dataclass

from .sysroot import CPU_DIRECTORY, Sysroot, grid

PMU_DIRECTORY = "sys/bus/event_source/devices"

CONTROL = {"edge": "config:18", "inv": "config:23"}
INTEL_CORE = {
    "event": "config:0-7",
    "umask": "config:8-15,40-47",
    **CONTROL,
    "any": "config:21",
    "cmask": "config:24-31",
    "eq": "config:36",
    "offcore_rsp": "config1:0-63",
    "ldlat": "config1:0-15",
    "frontend": "config1:0-23",
}
AMD_CORE = {"event": "config:0-7,32-35", "umask": "config:8-15", **CONTROL, "cmask": "config:24-31"}
CORE_FORMATS = {"intel": INTEL_CORE, "amd": AMD_CORE, "arm": {"event": "config:0-15"}}
INTEL_BOX = {
    "event": "config:0-7,21",
    "umask": "config:8-15,32-63",
    **CONTROL,
    "thresh": "config:24-31",
}
BOX_FORMATS = {
    "uncore_iio": {**INTEL_BOX, "ch_mask": "config:36-47", "fc_mask": "config:48-50"},
    "uncore_pcu": {**INTEL_BOX, "occ_sel": "config:14-15"},
    "amd_df": {"event": "config:0-7,32-37", "umask": "config:8-15,24-27"},
    "amd_umc": {"event": "config:0-7", "rdwrmask": "config:8-9"},
    "amd_l3": {
        **AMD_CORE,
        "enallslices": "config:46",
        "enallcores": "config:47",
        "sliceid": "config:48-50",
        "threadmask": "config:56-57",
    },
}

SLOTS = {
    "slots": "event=0x00,umask=0x04",
    **{
        f"topdown-{name}": f"event=0x00,umask={0x80 + index:#x}"
        for index, name in enumerate(("retiring", "bad-spec", "fe-bound", "be-bound"))
    },
}
LEVEL_2 = {
    **SLOTS,
    **{
        f"topdown-{name}": f"event=0x00,umask={0x84 + index:#x}"
        for index, name in enumerate(("heavy-ops", "br-mispredict", "fetch-lat", "mem-bound"))
    },
}
ARMV8 = {
    "l1i_cache_refill": 0x01,
    "l1d_cache_refill": 0x03,
    "br_mis_pred": 0x10,
    "l1d_cache_wb": 0x15,
    "l2d_cache_refill": 0x17,
    "l2d_cache_wb": 0x18,
    "br_retired": 0x21,
    "br_mis_pred_retired": 0x22,
    "stall_frontend": 0x23,
    "stall_backend": 0x24,
    "dtlb_walk": 0x34,
    "itlb_walk": 0x35,
    "ll_cache_miss_rd": 0x37,
    "op_retired": 0x3A,
    "op_spec": 0x3B,
    "stall_slot_backend": 0x3D,
    "stall_slot_frontend": 0x3E,
    "stall_slot": 0x3F,
}
ARM_EVENTS = {name: f"event={code:#06x}" for name, code in ARMV8.items()}

CLIENT = {"uncore_imc": {"data_reads": "event=0x01", "data_writes": "event=0x02"}}
FREE_RUNNING = {
    "uncore_imc_free_running": {
        "data_read": "event=0xff,umask=0x20",
        "data_write": "event=0xff,umask=0x30",
    }
}
SERVER = {
    "uncore_imc": {
        "cas_count_read": "event=0x04,umask=0x03",
        "cas_count_write": "event=4,umask=0xc",
    }
}
UNNAMED = {"uncore_imc": {}}
FABRIC = {"amd_df": {}}
CONTROLLERS = {"amd_umc": {}}


@dataclass(frozen=True)
class Processor:
    title: str
    vendor: str
    model: tuple  # x86: family, model, stepping; Arm: the MIDR
    lists: tuple = ()  # patterns for vendor.read_events
    libpfm: str = ""  # the model that confirms what the lists do not
    guest: str = ""
    events: dict = None  # of the core PMU
    boxes: dict = None  # unit: its events
    role: str = "cpu"  # a hybrid has cpu_core and cpu_atom, and this is the one described

    @property
    def cores(self):
        return {"cpu_core": "P", "cpu_atom": "E"}.get(self.role, "all")

    def build(self, case, units=(), threads=2):
        """A Sysroot of four CPUs, with two boxes for each of its own units and of `units`."""
        tree = Sysroot(tempfile.mkdtemp(dir=case.directory), grid(cores=4 // threads, threads=threads))
        cores = {"cpu_core": "0,2", "cpu_atom": "1,3"} if self.cores != "all" else {"cpu": None}
        if self.vendor == "arm":
            cores = {"armv8_pmuv3_0": "0-3"}
            for number in range(4):
                path = f"{CPU_DIRECTORY}/cpu{number}/regs/identification/midr_el1"
                tree.write(path, f"{self.model[0]:#018x}")
        else:
            name = {"intel": "GenuineIntel", "amd": "AuthenticAMD"}[self.vendor]
            name = "HygonGenuine" if self.title == "Hygon" else name
            keys = zip(("vendor_id", "cpu family", "model", "stepping"), (name, *self.model))
            tree.write("proc/cpuinfo", "\n".join(f"{key}\t: {value}" for key, value in keys))
        pmus = {
            name: ({"cpus": cpus} if cpus else {}, CORE_FORMATS[self.vendor], self.events or {})
            for name, cpus in cores.items()
        }
        for unit, events in {**dict.fromkeys(units, {}), **(self.boxes or {})}.items():
            for box in range(2):
                pmus[f"{unit}_{box}"] = {"cpumask": 0}, BOX_FORMATS.get(unit, INTEL_BOX), events
        for number, (name, (files, formats, events)) in enumerate(pmus.items()):
            files = {"type": 10 + number, **files}
            files.update({f"format/{term}": bits for term, bits in formats.items()})
            files.update({f"events/{event}": terms for event, terms in events.items()})
            for file, text in files.items():
                tree.write(f"{PMU_DIRECTORY}/{name}/{file}", text)
        return tree

    def listed(self, case, tree, *options):
        """What `list events` says for this processor's cores, by name in upper case."""
        result = case.percore("list", "events", "--format", "json", "--sysroot", tree, *options)
        events = map(json.loads, result.expect().stdout.splitlines())
        return {
            event["name"].upper(): event
            for event in events
            if event["cores"] in (self.cores, "all")
        }


def intel(title, model, folder, core="", stepping=0, **rest):
    files = (f"perfmon/{folder}/events/*{core}_core.json", f"perfmon/{folder}/events/*_uncore.json")
    return Processor(title, "intel", (6, model, stepping), files, **rest)


def hybrid(title, model, folder, big, small, **rest):
    rest["boxes"] = FREE_RUNNING
    yield intel(f"{title}, P-cores", model, folder, big, role="cpu_core", events=LEVEL_2, **rest)
    yield intel(f"{title}, E-cores", model, folder, small, role="cpu_atom", **rest)


def amd(title, family, model, folder, **rest):
    return Processor(title, "amd", (family, model, 0), (f"linux/x86/{folder}/*.json",), **rest)


def arm(title, midr, folder, events=ARM_EVENTS):
    return Processor(title, "arm", (midr,), (f"linux/arm64/arm/{folder}/*.json",), events=events)


PROCESSORS = [
    intel("Sandy Bridge", 0x2A, "SNB", libpfm="snb", boxes=CLIENT),
    intel("Sandy Bridge server", 0x2D, "JKT", guest="jaketown", boxes=SERVER),
    intel("Ivy Bridge", 0x3A, "IVB", libpfm="ivb", boxes=CLIENT),
    intel("Ivy Bridge server", 0x3E, "IVT", libpfm="ivb_ep", boxes=SERVER),
    intel("Haswell", 0x3C, "HSW", guest="haswell", boxes=CLIENT),
    intel("Haswell server", 0x3F, "HSX", boxes=SERVER),
    intel("Broadwell", 0x3D, "BDW", libpfm="bdw", boxes=CLIENT),
    intel("Broadwell server", 0x4F, "BDX", libpfm="bdw_ep", boxes=SERVER),
    intel("Skylake to Comet Lake", 0x5E, "SKL", boxes=CLIENT),
    intel("Skylake server", 0x55, "SKX", stepping=4, boxes=SERVER),
    intel("Cascade Lake", 0x55, "CLX", stepping=7, libpfm="clx", boxes=SERVER),
    intel("Ice Lake to Rocket Lake", 0x7E, "ICL", libpfm="icl", events=SLOTS, boxes=CLIENT),
    intel("Ice Lake server", 0x6A, "ICX", events=SLOTS, boxes=SERVER),
    intel("Sapphire Rapids", 0x8F, "SPR", guest="sapphirerapids", events=LEVEL_2, boxes=UNNAMED),
    intel("Emerald Rapids", 0xCF, "EMR", events=LEVEL_2, boxes=UNNAMED),
    intel("Granite Rapids", 0xAD, "GNR", events=LEVEL_2, boxes=UNNAMED),
    intel("Sierra Forest", 0xAF, "SRF", boxes=UNNAMED),
    intel("Clearwater Forest", 0xDD, "CWF", boxes=UNNAMED),
    *hybrid("Alder and Raptor Lake", 0x97, "ADL", "goldencove", "gracemont", guest="alderlake"),
    *hybrid("Meteor Lake", 0xAA, "MTL", "redwoodcove", "crestmont"),
    *hybrid("Lunar and Arrow Lake", 0xBD, "LNL", "lioncove", "skymont"),
    *hybrid("Panther Lake", 0xCC, "PTL", "cougarcove", "darkmont"),
    Processor("Other Intel", "intel", (18, 1, 0), events=SLOTS, boxes=FREE_RUNNING),
    amd("Zen 1", 23, 0x01, "amdzen1", boxes=FABRIC),
    amd("Hygon", 24, 0x01, "amdzen1", boxes=FABRIC),
    amd("Zen 2", 23, 0x71, "amdzen2", boxes=FABRIC),
    amd("Zen 2 server", 23, 0x31, "amdzen2", boxes=FABRIC),
    amd("Zen 3", 25, 0x21, "amdzen3", boxes=FABRIC),
    amd("Zen 3 server", 25, 0x01, "amdzen3", guest="zen3", boxes=FABRIC),
    amd("Zen 4", 25, 0x11, "amdzen4", guest="zen4", boxes=CONTROLLERS),
    amd("Zen 5", 26, 0x02, "amdzen5", boxes=CONTROLLERS),
    Processor("Other AMD", "amd", (21, 1, 0)),
    arm("Neoverse N1", 0x413FD0C1, "neoverse-n1"),
    arm("Neoverse N2 to r0p2", 0x410FD490, "neoverse-n2-v2"),
    arm("Neoverse N2", 0x410FD493, "neoverse-n2-v2"),
    Processor("Neoverse V1", "arm", (0x411FD401,), ("linux/arm64/*.json",), events=ARM_EVENTS),
    arm("Neoverse V2", 0x410FD4F0, "neoverse-n2-v2"),
    arm("Neoverse N3", 0x410FD8E0, "neoverse-n3"),
    arm("Neoverse V3", 0x410FD841, "neoverse-v3"),
    arm("Cortex-A53", 0x410FD034, "cortex-a53", {name: ARM_EVENTS[name] for name, code in ARMV8.items() if code < 0x20}),
    Processor("Other Arm", "arm", (0xC00FAC30,), ("linux/arm64/*.json",), events=ARM_EVENTS),
]
BY_TITLE = {processor.title: processor for processor in PROCESSORS}
