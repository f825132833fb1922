"""Vendors' metric files, evaluated by Python and without percore's code, for one CPU.

An event is known by a key, which is the same however a file or percore spells the event.
"""

import json
import re
from dataclasses import dataclass

from .vendor import lists_directory

TSC_HZ, SECONDS, BOXES, CORES, SLOTS = 2e9, 2, 2, 2, 5
MIDR_REVISION = 0x00F0000F

SAME_EVENTS = {
    "cycles": ("cpu_clk_unhalted.thread", "cpu_clk_unhalted.core", "ls_not_halted_cyc", "cpu_cycles"),
    "instructions": ("inst_retired.any",),
    "ref-cycles": ("cpu_clk_unhalted.ref_tsc",),
    "slots": ("topdown.slots",),
    "topdown-retiring": ("perf_metrics.retiring",),
    "topdown-bad-spec": ("perf_metrics.bad_speculation",),
    "topdown-fe-bound": ("perf_metrics.frontend_bound",),
    "topdown-be-bound": ("perf_metrics.backend_bound",),
    "topdown-heavy-ops": ("perf_metrics.heavy_operations",),
    "topdown-br-mispredict": ("perf_metrics.branch_mispredicts",),
    "topdown-fetch-lat": ("perf_metrics.fetch_latency",),
    "topdown-mem-bound": ("perf_metrics.memory_bound",),
}
USUAL_NAME = {other: name for name, others in SAME_EVENTS.items() for other in others}
INTEL_TERMS = {"c": "cmask", "e": "edge", "u": "umask", "ocr_msr_val=": "offcore_rsp"}
# Intel's formulas for power take the registers' units.
JOULES = {
    "UNC_PKG_ENERGY_STATUS": ("power/energy-pkg/", 61e-6),
    "FREERUN_PKG_ENERGY_STATUS": ("power/energy-pkg/", 61e-6),
    "FREERUN_DRAM_ENERGY_STATUS": ("power/energy-ram/", 15.6e-6),
}


class NotCountable(Exception):
    pass


def key_of(name):
    """Of an event as perf or percore writes it: NAME:k, NAME/TERMS/ or PMU/NAME,TERMS/k."""
    head, slash, rest = name.lower().partition("/")
    terms, _, mode = rest.partition("/")
    head, _, mode = (head, "", mode) if slash else head.partition(":")
    words = [head, *filter(None, terms.split(","))]
    is_named = re.fullmatch(r"cpu|cpu_core|cpu_atom|cha", head) and "=" not in words[1]
    head, *terms = words[1:] if is_named else words
    pairs = (term.partition("=") for term in terms)
    terms = frozenset((term, int(value or "1", 0)) for term, _, value in pairs)
    return (head if terms else USUAL_NAME.get(head, head)), terms, mode


def intel_key(name):
    name, *suffixes = name.split(":")
    terms, mode, box = [], "", ""
    for suffix in suffixes:
        if match := re.fullmatch(r"(c|e|u|ocr_msr_val=)(\d\w*)", suffix):
            is_threshold = match[1] == "c" and re.match("UNC_(?!ARB)", name)
            terms.append(f"{'thresh' if is_threshold else INTEL_TERMS[match[1]]}={match[2]}")
        elif suffix.startswith("filter1="):
            terms.append(f"config1={int(suffix[8:], 0) << 32}")
        elif suffix == "one_unit":
            box = {"CHA": "uncore_cha_0", "M": "uncore_imc_0"}[name.split("_")[1]]
        elif suffix in ("SUP", "USER"):
            mode = "k" if suffix == "SUP" else "u"
        elif suffix != "perf_metrics":
            raise NotCountable(suffix)
    return key_of(f"{box}/{name}/" if box else f"{name}/{','.join(terms)}/{mode}")


@dataclass
class MetricFile:
    """`count` gives the count of an event's key. `unit` is a hybrid's core type, or None."""

    metrics: dict
    count: object = None
    smt: bool = True
    midr: int = 0
    unit: str = None
    knows_boxes: bool = True

    @classmethod
    def read(cls, pattern, unit=None, **options):
        top = lists_directory()
        standards = json.loads((top / "linux/arm64/sbsa.json").read_text())
        standards = {entry["MetricName"]: entry for entry in standards}
        metrics = {}
        for path in sorted(top.glob(pattern)):
            content = json.loads(path.read_text())
            for entry in content if isinstance(content, list) else content.get("Metrics", []):
                entry = {**standards.get(entry.get("ArchStdEvent"), {}), **entry}
                if "MetricName" in entry and entry.get("Unit", unit) == unit:
                    metrics.setdefault(entry["MetricName"].lower(), entry)
        return cls(metrics, unit=unit, **options)

    def is_node(self, name):
        metric = self.metrics[name.lower()]
        if "Formula" in metric:
            roots = ("Frontend_Bound", "Bad_Speculation", "Backend_Bound", "Retiring")
            return metric["Level"] > 1 or metric["MetricName"] in roots
        return bool(re.search(r"(Topdown|Pipeline)L\d", metric.get("MetricGroup", "")))

    def value(self, name):
        """In the metric's unit. It raises ZeroDivisionError or NotCountable where there is none."""
        metric = self.metrics[name.lower()]
        if "Formula" in metric:
            return self._intel(metric)
        return float(re.match(r"[\d.]+(e-?\d+)?", metric.get("ScaleUnit", "1"))[0]) * self._linux(name)

    def _intel(self, metric):
        constants = {
            "HYPERTHREADING_ON": self.smt,
            "THREADS_PER_CORE": 1 + self.smt,
            "DURATIONTIMEINMILLISECONDS": 1000 * SECONDS,
            "SYSTEM_TSC_FREQ": TSC_HZ * (SECONDS if metric["Category"] == "TMA" else 1),
            "SOCKET_COUNT": 1,
            "CHAS_PER_SOCKET": BOXES,
            "CORES_PER_SOCKET": CORES,
            "system.sockets[0].cpus.count * system.socket_count": 1,
            "20": 20,
        }
        events = {event["Alias"]: event["Name"] for event in metric["Events"]}
        known = {item["Alias"]: constants[item["Name"]] for item in metric["Constants"]}

        def event(name):
            if name in JOULES:
                return self.count(key_of(JOULES[name][0])) / JOULES[name][1]
            return TSC_HZ * SECONDS if name == "TSC" else self.count(intel_key(name))

        text = re.sub(r"\b\w+", lambda word: f"event({events[word[0]]!r})" if word[0] in events else word[0], metric["Formula"])
        return eval(text, {"event": event, "DURATIONTIMEINSECONDS": SECONDS, **known})

    def _linux(self, name):
        constants = {
            "duration_time": SECONDS,
            "TSC": TSC_HZ * SECONDS,
            "#SYSTEM_TSC_FREQ": TSC_HZ,
            "#SMT_on": self.smt,
            "#core_wide": 0,
            "#has_pmem": 0,
            "#num_packages": 1,
            "#num_dies": 1,
            "#num_cores": CORES,
            "#num_cpus_online": 1,
            "#slots": SLOTS,
        }

        def named(word):
            if word in constants:
                return constants[word]
            if word.lower() in self.metrics:
                return self._linux(word)
            return self.count(key_of(word.replace("\\", "").replace("@", "/")))

        def python_for(match):
            if match["function"] == "strcmp_cpuid_str":
                wanted = int(match["argument"], 16)
                return str(int(not (self.midr ^ wanted) & ~MIDR_REVISION and self.midr >= wanted))
            if match["function"] == "source_count" and not self.knows_boxes:
                raise NotCountable(match[0])
            if match["function"]:
                return str(BOXES if match["function"] == "source_count" else 1)
            is_python = re.fullmatch(r"if|else|min|max|d_ratio|[\d.]+(e\d+)?", match[0])
            return match[0] if is_python else f"named({match[0]!r})"

        call = r"(?P<function>source_count|has_event|strcmp_cpuid_str)\((?P<argument>[^)]*)\)"
        text = re.sub(call + r"|(?:[\w.:@#]|\\.)+", python_for, self.metrics[name.lower()]["MetricExpr"])
        return eval(text, {"named": named, "d_ratio": lambda a, b: a / b})


def perf_log(counts_by_cpu):
    """What `perf stat -A -x';'` would print for {cpu: {event: count}}, with the machine's constants."""
    constants = {"rdtsc.hz": TSC_HZ, "msr/tsc/": TSC_HZ * SECONDS, "topology.cores": 1, "topology.packages": 1}
    rows = [("CPU0", SECONDS * 10**9, "ns", "duration_time")]
    for cpu, counts in counts_by_cpu.items():
        rows += [(f"CPU{cpu}", count, "", name) for name, count in {**counts, **constants}.items()]
    rows.sort(key=lambda row: row[3])
    return "".join(f"{cpu};{count:.0f};{unit};{name};{SECONDS * 10**9};100.00;;\n" for cpu, count, unit, name in rows)
