"""The page as a whole: odd names, themes, phones, print, no scripts, and the live view's dumps."""

import json
import re

from support.page import PageCase, facts, pixel_counts, sheet
from support.recording import SAMPLE, heat_during, made_recording, times_ns, with_schemas_changed
from support.tmux import ScreenCase

TASKS = SAMPLE.with_name("modelled-tasks.percore")
MARKUP = "</script><img src=x onerror=alert(1)><!--<script></noscript></pre>&amp;"
SHORT_MARKUP = "</script><img>"  # A thread's name has at most 15 bytes.
UNFOLD = "dispatchEvent(new Event('beforeprint'))"
ODD_ELEMENTS = "img, main script, body script:not([type='application/json'])"


def contrast(first, second):
    """The ratio that WCAG defines, of two colours such as "rgb(1, 2, 3)"."""

    def luminance(colour):
        shares = [int(it) / 255 for it in re.findall(r"\d+", colour)]
        linear = [it / 12.92 if it <= 0.04045 else ((it + 0.055) / 1.055) ** 2.4 for it in shares]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    darker, lighter = sorted(map(luminance, (first, second)))
    return lighter / darker


class Names(PageCase):
    def assert_text(self, arguments, *names):
        self.percore(arguments[0], "-o", "odd.html", *arguments[1:]).expect()
        tab = self.open("odd.html")
        tab.evaluate(UNFOLD)
        for name in names:
            self.assertIn(name, tab.each("main")[0])
        self.assertEqual(tab.each(ODD_ELEMENTS), [])
        without_scripts = self.open("odd.html", runs_scripts=False)
        self.assertEqual(without_scripts.each(ODD_ELEMENTS), [])

    def test_threads_commands_metrics_and_regions(self):
        metric = f"m{SHORT_MARKUP}"
        script = f"work name '{SHORT_MARKUP}' spin 300; regions spin 'r{MARKUP}' 1"
        arguments = ("stat", "--task", "--metric", f"{metric}={{cpu-clock}}", "--", "sh", "-c", script, f"c{MARKUP}")
        self.assert_text(arguments, metric, f"{SHORT_MARKUP}-", f"r{MARKUP}", f"c{MARKUP}")

    def test_groups_and_metrics_of_a_recording(self):
        def rename(schema):
            schema["groups"][0]["definition"]["name"] = f"g{MARKUP}"

        recording = made_recording(times_ns(5), {f"m{MARKUP}": lambda *_: 1, **heat_during((0, 5))})
        (self.directory / "odd").write_bytes(with_schemas_changed(recording, rename))
        self.assert_text(("report", "odd"), f"g{MARKUP}", f"m{MARKUP} by CPU")

    def test_hosts_labels_functions_and_findings(self):
        (table,) = self.json("report", "--by", "function", SAMPLE.with_name("modelled-functions.percore"))
        table.update(host=f"h{MARKUP}", label=f"l{MARKUP}\x1b\N{RIGHT-TO-LEFT OVERRIDE}")
        table["findings"] = [{"kind": "slow-core", "cpus": [1], "text": f"t{MARKUP}", "who": []}]
        table["keys"][0].update(name=f"f{MARKUP}", file=f"/{MARKUP}")
        table["columns"][0] = f"f{MARKUP}"
        self.write("odd.json", json.dumps(table) + "\n")
        self.assert_text(("report", "odd.json"), *(it + MARKUP for it in "hft"), f"l{MARKUP}??")

    def test_compared_commands(self):
        self.assert_text(("compare", "--run", "true", "--run", f": '{MARKUP}'"), MARKUP)

    def test_the_policy_forbids_requests_and_markup(self):
        policy = self.page("report", TASKS).each("meta[http-equiv=Content-Security-Policy]", "it.content")
        self.assertRegex(policy[0], "^default-src 'none';.*require-trusted-types-for 'script'")


class Looks(PageCase):
    def test_text_stands_out_in_both_themes(self):
        colours = {}
        for scheme in "light", "dark":
            tab = self.page("report", TASKS, scheme=scheme)
            (paper,) = colours[scheme] = tab.each("body", "getComputedStyle(it).backgroundColor")
            for ink in set(tab.each("h1, dt, td, .notes, .ticks, .kind", "getComputedStyle(it).color")):
                self.assertGreater(contrast(ink, paper), 4.5, (scheme, ink))
        self.assertGreater(contrast(*colours["light"], *colours["dark"]), 15)

    def test_the_heat_map_follows_the_theme(self):
        tab = self.page("report", TASKS)
        self.assertGreater(pixel_counts(tab)[0].green, 200)
        tab.set_scheme("dark")
        tab.wait_until("document.querySelector('.scale i').style.background.includes('rgb(28, 30, 46)')")
        self.assertLess(pixel_counts(tab)[0].green, 60)

    def test_a_phone_need_not_scroll_sideways(self):
        commands = ("--run", "true", "--run", f": {'long' * 40}")
        for arguments in ("report", TASKS), ("report", SAMPLE), ("compare", *commands):
            tab = self.page(*arguments, width=360)
            self.assertEqual(tab.evaluate("[innerWidth, document.documentElement.scrollWidth]"), [360, 360])

    def test_print_has_every_group_at_full_width_and_in_light_colours(self):
        tab = self.page("report", SAMPLE, scheme="dark", width=720)
        self.assertTrue(tab.pdf().startswith(b"%PDF"))
        tab.set_scheme("dark", media="print")
        self.assertEqual(tab.each("article", "it.checkVisibility()"), [True] * 5)
        self.assertEqual(tab.each("body", "getComputedStyle(it).backgroundColor"), ["rgb(255, 255, 255)"])
        self.assertLessEqual(max(tab.each("table", "it.getBoundingClientRect().right")), 720)

    def test_without_scripts_it_has_the_text(self):
        text = self.page("report", TASKS, runs_scripts=False).each("body", "it.innerText")[0]
        self.assertRegex(text, r"postgres-98 .* 7\.51")
        self.assertIn("CPU 2 is 100 % busy at 800 MHz", text)


class LiveView(PageCase, ScreenCase):
    def test_each_view_dumps_a_page(self):
        screen = self.screen("view", TASKS, ready="Top thread")
        screen.press("@")
        screen.enter("6")
        for key in "123":
            screen.press(key)
            self.dump(screen, f"{key}.html")
            tab = self.open(f"{key}.html")
            self.assertEqual(tab.each("h4"), ["Busy [%] by CPU", "Busy [%] by process"])
            from_s, to_s = re.findall(r"(?:from|to) ([\d.]+) s", facts(tab)["Window"])
            for by in "cpu", "process":
                self.assert_table(tab, *self.json("report", "--by", by, "--from", from_s, "--to", to_s, TASKS))

    def test_the_list_of_tasks(self):
        screen = self.screen("view", TASKS, ready="Top thread")
        screen.press("4")
        screen.expect("postgres")
        threads = json.loads(self.dump(screen, "tasks.json"))["threads"]
        self.dump(screen, "tasks.html")
        tab = self.open("tasks.html")
        self.assertEqual(facts(tab)["Host"], "modelled-server")
        for line, thread in zip(sheet(tab, "Tasks").values(), threads, strict=True):
            self.assertEqual(line["name"][0], thread["name"])
            self.assert_shows(line["share"][0], thread["share"])

    def test_o_writes_a_page_at_the_end(self):
        screen = self.watch("-o", "end.html")
        screen.wait_for_frames(0.5)
        screen.press("q")
        screen.expect_exit()
        tab = self.open("end.html")
        self.assertEqual((facts(tab)["Host"], tab.each("h4")[0]), ("fixture", "Busy [%] by CPU"))
