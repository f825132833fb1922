"""Vendor event lists: small ones written here, and the real ones where they are at hand."""

import json

from support import vendor
from support.host import HostCase
from support.processors import BY_TITLE, PROCESSORS, Processor, arm

HASWELL = BY_TITLE["Haswell"]
NEOVERSE = BY_TITLE["Neoverse N1"]
INTEL_MAP = (
    "Family-model,Version,Filename,EventType\nGenuineIntel-6-3C,V1,/HSW/hsw_core.json,core\n"
)
ARM_MAP = "# comment\n0x00000000410fd0c0,v1,arm/n1,core\n"
SIMPLE = {"EventName": "SOME.EVENT", "EventCode": "0x12", "UMask": "0x34"}


def intel_file(*events):
    return json.dumps({"Header": {}, "Events": events})


class VendorCase(HostCase):
    def listed(self, *events, units=()):
        self.write("events/mapfile.csv", INTEL_MAP)
        self.write("events/HSW/hsw_core.json", intel_file(*events))
        return HASWELL.listed(self, HASWELL.build(self, units), "--events-dir", "events")

    def assert_config(self, event, config, config1=0):
        self.assertIsNone(event["refusal"])
        (term,) = event["terms"]
        self.assertEqual((term["config"], term["config1"]), (hex(config), hex(config1)))


class Fields(VendorCase):
    def check(self, config, config1=0, **fields):
        units = ["uncore_cha", "uncore_iio", "uncore_qpi", "amd_l3"]
        event = self.listed({**SIMPLE, **fields}, units=units)["SOME.EVENT"]
        self.assert_config(event, config, config1)
        return event

    def test_core_fields(self):
        self.check(0x3412, Invert="0", Filter="na", MSRIndex="0x00", Errata="null", UMaskExt="0X00")
        self.check(
            0x100AA43412, CounterMask="10", Invert="1", EdgeDetect="1", AnyThread="1", Equal="1"
        )
        self.check(0x10000003412, UMaskExt="0x01")
        self.check(
            0x34B7, 0x10001, EventCode="0xB7, 0xBB", MSRIndex="0x1a6,0x1a7", MSRValue="0x10001"
        )
        self.check(0x3412, 4, MSRIndex="0x3F6", MSRValue="0x4")

    def test_uncore_fields(self):
        self.check(0xC817_02003412, Unit="CHA", UMaskExt="0xc817", CounterMask="2")
        self.check(0x203412, Unit="QPI LL", ExtSel="1")
        self.check(
            0x7_001_000003412, Unit="IIO", PortMask="0x01", FCMask="0x07", UMaskExt="0x70010"
        )
        self.check(0xFF, Unit="CHA", Counter="FIXED")
        self.check(0x3412, 0x40433 << 32, Unit="CHA", Filter="Filter1", FILTER_VALUE="0x40433")
        self.check(
            0x0303_C000_00003412,
            Unit="L3PMC",
            EnAllCores="1",
            EnAllSlices="1",
            SliceId="3",
            ThreadMask="3",
        )
        (term,) = self.check(0x3412, Unit="CHA", PerPkg="1", ScaleUnit="64Bytes")["terms"]
        self.assertEqual([term[key] for key in ("boxes", "scale", "unit")], [2, 64, "Bytes"])

    def test_fixed_counters_go_by_name(self):
        listed = self.listed(
            {"EventName": "INST_RETIRED.ANY", "EventCode": "0x00", "UMask": "0x01"}
        )
        self.assert_config(listed["INST_RETIRED.ANY"], 0xC0)

    def test_only_known_terms_with_numbers_make_a_filter(self):
        self.assertIsNone(
            self.check(0x5003412, 7, Unit="CHA", Filter="thresh=5,config1=0x7")["warning"]
        )
        for text in ("CBoFilter[22:18]", "fc, chnl", "SOME.EVENT", "thresh=5,other=1", "thresh=x"):
            self.assertIn("needs a filter", self.check(0x3412, Unit="CHA", Filter=text)["warning"])

    def test_refusals(self):
        for fields, words in (
            ({"MSRIndex": "0x3E0", "MSRValue": "0x1"}, "MSR 0x3e0"),
            ({"Unit": "M2M"}, "no uncore_m2m PMU"),
            ({"Unit": "iMC", "CounterType": "FREERUN"}, "free-running"),
            ({"EventCode": "0x112"}, "event=0x112"),
            ({"UMask": "many"}, "hsw_core.json, 'many'"),
        ):
            self.assertIn(words, self.listed({**SIMPLE, **fields})["SOME.EVENT"]["refusal"])

    def test_metrics_are_skipped(self):
        listed = self.listed({"MetricName": "SOME.METRIC", "MetricExpr": "1"}, SIMPLE)
        self.assertEqual([name for name in listed if name.startswith("SOME.")], ["SOME.EVENT"])

    def test_the_list_wins_over_the_built_in_table(self):
        listed = self.listed({**SIMPLE, "EventName": "l1d.replacement"})
        self.assert_config(listed["L1D.REPLACEMENT"], 0x3412)
        self.assert_config(listed["L1D_LINES_IN"], 0x151)


class Layouts(VendorCase):
    def test_the_default_folders(self):
        tree = HASWELL.build(self)
        for folder, file, code in (
            (".cache/pmu-events", "GenuineIntel-6-3C-core.json", 1),
            (".local/share/percore/events", "HSW/hsw_core.json", 2),
        ):
            self.write(f"{folder}/mapfile.csv", INTEL_MAP)
            self.write(f"{folder}/{file}", intel_file({**SIMPLE, "EventCode": str(code)}))
            self.assert_config(HASWELL.listed(self, tree)["SOME.EVENT"], 0x3400 + code)

    def test_files_as_windows_saves_them(self):
        self.write("events/mapfile.csv", "\ufeff" + INTEL_MAP.split("\n")[1] + "\r\n\r\n")
        self.write("events/HSW/hsw_core.json", "\ufeff" + intel_file(SIMPLE) + "\r\n")
        self.assertIn(
            "SOME.EVENT", HASWELL.listed(self, HASWELL.build(self), "--events-dir", "events")
        )

    def test_linux_takes_the_first_whole_match_and_parts_the_core_types(self):
        rows = ("6-9,v1,short", "6-97-[1-9],v1,later", "6-(97|9A),v1,right", "6-97,v1,second")
        self.write("arch/x86/mapfile.csv", "".join(f"GenuineIntel-{row},core\n" for row in rows))
        both = [{**SIMPLE, "Unit": "cpu_core"}, {**SIMPLE, "Unit": "cpu_atom", "UMask": "0x56"}]
        self.write("arch/x86/right/pipeline.json", json.dumps(both))
        self.write("arch/x86/right/metricgroups.json", '{"Group": "text"}')
        for cores, config in ("P", 0x3412), ("E", 0x5612):
            processor = BY_TITLE[f"Alder and Raptor Lake, {cores}-cores"]
            listed = processor.listed(self, processor.build(self), "--events-dir", ".")
            self.assert_config(listed["SOME.EVENT"], config)

    def test_local_fields_override_the_standard_event(self):
        self.write("arm64/mapfile.csv", ARM_MAP)
        standard = {"EventName": "STANDARD", "EventCode": "0x4004", "BriefDescription": "general"}
        self.write("arm64/common.json", json.dumps([standard]))
        self.write(
            "arm64/arm/n1/a.json", '[{"ArchStdEvent": "standard", "BriefDescription": "own"}]'
        )
        event = NEOVERSE.listed(self, NEOVERSE.build(self), "--events-dir", "arm64")["STANDARD"]
        self.assert_config(event, 0x4004)
        self.assertEqual(event["description"], "own")


class Damage(VendorCase):
    def assert_both_refuse(self, processor, *words):
        options = ("--sysroot", processor.build(self), "--events-dir", "events")
        for command in ("stat", "-e", "SOME.EVENT"), ("list", "events"):
            self.assert_refused(self.percore(*command, *options), 2, *words)

    def test_damaged_files_are_named(self):
        self.write("events/mapfile.csv", INTEL_MAP)
        for text in (
            intel_file(SIMPLE)[:-20],
            "",
            '"text"',
            '{"Events": 5}',
            "[5]",
            intel_file({**SIMPLE, "EventCode": 18}),
            intel_file({"EventName": ["SOME.EVENT"]}),
            "[" * 10000 + "]" * 10000,
        ):
            self.write("events/HSW/hsw_core.json", text)
            self.assert_both_refuse(HASWELL, "events/HSW/hsw_core.json")

    def test_a_standard_event_that_refers_to_itself(self):
        self.write("events/mapfile.csv", ARM_MAP)
        loop = json.dumps([{"EventName": "SOME.EVENT", "ArchStdEvent": "SOME.EVENT"}])
        self.write("events/arm/n1/a.json", loop)
        self.assert_both_refuse(NEOVERSE, "events/arm/n1/a.json", "refers to itself")
        self.write("events/common.json", loop)
        self.assert_both_refuse(NEOVERSE, "events/common.json", "refers to itself")

    def test_patterns_that_would_take_gigabytes_or_for_ever(self):
        for pattern in ("a" + "+" * 28, "(" * 22 + "a+" + ")+" * 22, "(|)*" * 28, "(^|$)" * 40):
            self.write("events/mapfile.csv", f"{pattern},v1,folder,core\n")
            self.assert_both_refuse(HASWELL, "mapfile.csv:1", "is no CPU pattern")

    def test_a_missing_or_damaged_mapfile(self):
        (self.directory / "events").mkdir()
        self.assert_both_refuse(HASWELL, "events/mapfile.csv")
        self.write("events/mapfile.csv", "\nGenuineIntel-6-(3C,V1,/a.json,core\n")
        self.assert_both_refuse(HASWELL, "events/mapfile.csv:2")

    def test_a_folder_without_a_list_for_this_cpu(self):
        self.write("events/mapfile.csv", INTEL_MAP)
        options = ("--sysroot", HASWELL.build(self), "--events-dir", "events")
        self.assert_refused(self.percore("stat", "-e", "A.B", *options), 2, "GenuineIntel-6-3C")


class RealLists(VendorCase):
    def test_every_event_is_encoded_as_the_vendor_says_or_refused_with_a_reason(self):
        top = vendor.lists_directory()
        others = [
            Processor("Linux's Jaketown", "intel", (6, 0x2D, 7), ("linux/x86/jaketown/*.json",)),
            arm("Cortex-A72", 0x410FD083, "cortex-a57-a72"),
        ]
        unread = {path for path in top.glob("*/*/**/*.json") if "metrics" not in path.parts}
        for processor in PROCESSORS + others:
            if processor.lists and processor.lists != ("linux/arm64/*.json",):
                unread -= {path for pattern in processor.lists for path in top.glob(pattern)}
                self.check(processor, top / processor.lists[0].split("/")[0])
        self.assertEqual(unread, set(top.glob("linux/arm64/*.json")))

    def check(self, processor, folder):
        events = vendor.read_events(*processor.lists)
        if not events:
            return
        tree = processor.build(self, filter(None, map(vendor.pmu_of, events.values())))
        listed = processor.listed(self, tree, "--events-dir", folder)
        for name, event in events.items():
            with self.subTest(processor.title, event=name):
                if event.get("CounterType") == "FREERUN":
                    self.assertIn("free-running", listed[name]["refusal"])
                else:
                    self.assert_config(listed[name], *vendor.encode(event, processor.vendor))

    def test_jaketown_has_35_events_that_need_a_filter(self):
        processor = BY_TITLE["Sandy Bridge server"]
        units = filter(None, map(vendor.pmu_of, vendor.read_events(*processor.lists).values()))
        folder = vendor.lists_directory() / "perfmon"
        listed = processor.listed(self, processor.build(self, units), "--events-dir", folder)
        self.assertEqual(sum(bool(event["warning"]) for event in listed.values()), 35)
