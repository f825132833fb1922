"""LIKWID's folders and event names, on sysroots."""

import csv

from support import vendor
from support.host import HostCase, sample_file
from support.likwid import GROUPS, needs_likwid, section
from support.processors import BY_TITLE
from support.sysroot import grid

CLEAN = (
    "SHORT Busy time\n\nEVENTSET\nPMC0 proc.busy\nPMC1 proc.total\n\n"
    "METRICS\nBusy share [%] 100*PMC0/PMC1\nSockets num_sockets\n\nLONG\nHelp.\n"
)
PERSONAL = ".likwid/groups/haswell"

FOLDERS = {
    "sandybridge": "Sandy Bridge",
    "sandybridgeEP": "Sandy Bridge server",
    "ivybridge": "Ivy Bridge",
    "ivybridgeEP": "Ivy Bridge server",
    "haswell": "Haswell",
    "haswellEP": "Haswell server",
    "broadwell": "Broadwell",
    "broadwellD": "Broadwell server",
    "broadwellEP": "Broadwell server",
    "skylake": "Skylake to Comet Lake",
    "skylakeX": "Skylake server",
    "CLX": "Cascade Lake",
    "ICL": "Ice Lake to Rocket Lake",
    "TGL": "Ice Lake to Rocket Lake",
    "RKL": "Ice Lake to Rocket Lake",
    "ICX": "Ice Lake server",
    "zen": "Zen 1",
    "zen2": "Zen 2",
    "zen3": "Zen 3",
}
UNITS = [f"uncore_{unit}" for unit in "cbox cha ha qpi upi sbox".split()] + ["amd_l3", "amd_df"]


class Folders(HostCase):
    def setUp(self):
        super().setUp()
        self.tree = self.sysroot(grid(2, 1), busy={0: 25, 1: 75})

    def measure(self, group, **options):
        with self.tree.running():
            return self.stat("--sysroot", self.tree, "-S", "200ms", "-g", group, **options)

    def summary(self, *words, **options):
        return self.percore(*words, "--sysroot", self.tree, **options).expect().stdout

    def test_a_file_reads_the_same_however_it_was_saved(self):
        variants = {
            "clean": CLEAN,
            "CRLF": CLEAN.replace("\n", "\r\n"),
            "tabs": CLEAN.replace(" ", "\t"),
            "BOM": f"\ufeff{CLEAN}",
            "blank lines": f"\n{CLEAN}".replace("\n", "\n \n"),
            "no final newline": CLEAN.split("\n\nLONG")[0],
        }
        for name, text in variants.items():
            with self.subTest(name):
                self.write(f"{PERSONAL}/MINE.txt", text)
                result = self.measure("MINE")
                self.assertEqual(result.table().metric("Busy share [%]")["values"], [25, 75])
                self.assertEqual(result.table().metric("Sockets")["values"], [2, 2])
                self.assertNotIn("MINE.txt", result.stderr)

    def test_who_wins_a_name(self):
        module = "opt/likwid/share/likwid/perfgroups/haswell"
        self.write(f"{PERSONAL}/MINE.txt", CLEAN.replace("Busy time", "personal"))
        for name in "MINE", "BRANCH":
            self.write(f"{module}/{name}.txt", CLEAN.replace("Busy time", "installed"))
        self.write(".likwid/groups/skylake/OTHER.txt", CLEAN)
        loaded = {"env": {"PATH": f"{self.bin}:{self.directory}/opt/likwid/bin/"}}
        self.assertRegex(self.summary("list", "groups"), "MINE .* personal")
        ours = self.summary("list", "groups", **loaded)
        self.assertRegex(ours, "MINE .* installed")
        self.assertNotRegex(ours, "BRANCH .* installed|OTHER")
        self.assertIn(" BRANCH\tinstalled\n", self.summary("--likwid", "-a", **loaded))
        self.assertEqual(self.summary("--likwid", "-g", "MINE", "-H"), "Group MINE:\nHelp.\n")

    def test_a_fault_spoils_one_metric_of_likwids_but_refuses_a_file(self):
        for formula, cause in ("8/PM5", "'PM5' is no counter"), ("PMC0)", "expected an operator"):
            path = self.write(f"{PERSONAL}/MINE.txt", CLEAN.replace("num_sockets", formula))
            result = self.measure("MINE")
            self.assertEqual(result.table().metric("Busy share [%]")["values"], [25, 75])
            self.assert_absent(result.table().metric("Sockets"), "undefined")
            self.assertIn(f"No Sockets: {path}:9: {cause}", result.stderr)
            self.assert_refused(self.measure(path), 2, f"{path}:9")

    def test_an_unknown_event_is_never_zero(self):
        self.write(f"{PERSONAL}/MINE.txt", CLEAN.replace("proc.busy", "NO_SUCH_EVENT"))
        result = self.measure("MINE")
        self.assert_absent(result.table().metric("Busy share [%]"), "unsupported")
        self.assertIn("unknown event 'NO_SUCH_EVENT'", result.stderr)

    def test_a_group_may_need_smt_off(self):
        self.write(f"{PERSONAL}/MINE.txt", f"REQUIRE_NOHT\n{CLEAN}")
        self.measure("MINE").expect()
        self.tree = self.sysroot(grid(1, 1, 2))
        self.assert_refused(self.measure("MINE"), 3, "SMT off")


class Names(HostCase):
    def events(self, folder):
        processor = BY_TITLE[FOLDERS[folder]]
        return processor.listed(self, processor.build(self, UNITS))

    def test_names_have_likwids_codes(self):
        with sample_file("reference/likwid-encodings.tsv").open() as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        events = {folder: self.events(folder) for folder in {row["arch"] for row in rows}}
        differences = set()
        for row in rows:
            terms = events[row["arch"]].get(row["event"], {"terms": []})["terms"]
            if [(term["weight"], term["config"]) for term in terms] != [(1, row["config"])]:
                differences.add((row["arch"], row["event"]))
        # Not an event: it lends its counter to the one beside it, which Linux arranges itself.
        self.assertEqual(differences, {("zen2", "MERGE"), ("zen3", "MERGE")})
        self.assertEqual(len(rows), 195)

    def test_an_alias_has_the_code_of_the_vendors_event_that_it_names(self):
        confirmed = 0
        for folder in "sandybridgeEP haswell haswellEP skylake skylakeX ICX zen2 zen3".split():
            processor = BY_TITLE[FOLDERS[folder]]
            listed = vendor.read_events(*processor.lists)
            for event in self.events(folder).values():
                term = event["origin"] == "LIKWID" and event["terms"] and event["terms"][0]
                if term and (reference := listed.get(term["name"].upper())):
                    config = hex(vendor.encode(reference, processor.vendor)[0])
                    self.assertEqual(term["config"], config, f"{folder} {event['name']}")
                    confirmed += 1
        self.assertGreater(confirmed, 200)

    @needs_likwid
    def test_the_events_of_likwids_groups_need_no_guess(self):
        registers = ("PWR", "TMP", "FIXC", "APERF", "MPERF", "PPERF")
        unknown = set()
        for folder in FOLDERS:
            known = {name for name, it in self.events(folder).items() if it["origin"] != "libpfm4"}
            for path in (GROUPS / folder).iterdir():
                lines = section(path, "EVENTSET")
                unknown |= {name for at, name in lines if not at.startswith(registers)} - known
        self.assertEqual(unknown, {"MERGE", "QPI_RATE"})
