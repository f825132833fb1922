"""The format prometheus, alone and behind Debian's node exporter and Prometheus."""

import contextlib
import json
import os
import re
import shlex
import socket
import subprocess
import time
import urllib.parse
import urllib.request

from support.host import TOP, HostCase, text_of, wait_until
from support.prometheus import UNPACKED, needs_prometheus, parse
from support.recording import FIXTURE, SAMPLE, with_schemas_changed
from support.rights import needs_cpu_counting, needs_task_counting
from support.sysroot import grid


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


class PrometheusCase(HostCase):
    def exposition(self, *arguments):
        return self.percore("report", "--format", "prometheus", *arguments).expect().stdout

    def export(self, tree, path, *options):
        path.parent.mkdir(exist_ok=True)
        command = ["stat", "--sysroot", tree, "-t", "100ms", "--format", "prometheus", "-o", path]
        process = self.start("percore", *command, *options)
        wait_until(lambda: text_of(path), "the first file")
        return process


class Format(PrometheusCase):
    def test_base_units_and_labels(self):
        """The rates are those of tests/guest/machines/haswell."""
        found = parse(self.exposition(SAMPLE, "--to", "4"))
        seconds = found["percore_measured_seconds_total"]
        five = 'cpu="5",core="2",socket="0"'
        for series, expected in {
            f'percore_event_total{{event="instructions",{five}}}': 8.75e9 * seconds,
            'percore_event_joules_total{event="power/energy-pkg/",socket="0"}': 35 * seconds,
            f'percore_event_coverage_ratio{{event="instructions",{five}}}': 1,
            f'percore_level_celsius{{event="msrdev.temperature",{five}}}': 71,
            f'percore_metric{{group="OVERVIEW",metric="IPC",{five}}}': 2.5,
            'percore_metric_overall{group="OVERVIEW",metric="Power [W]"}': 35,
            'percore_finding{kind="slow-core",cpu="2",core="1",socket="0"}': 1,
        }.items():
            self.assert_near(found.get(series), expected, 2, series)

    def test_folds(self):
        for by, cycles, energy in (
            ("core", ',core="2",socket="0"', ',socket="0"'),
            ("cache", ',cache="0",socket="0"', ',socket="0"'),
            ("node", ',node="0"', ',node="0"'),
            ("socket", ',socket="0"', ',socket="0"'),
            ("type", ',type="all"', ""),
            ("all", "", ""),
        ):
            found = parse(self.exposition(SAMPLE, "--by", by))
            self.assertIn(f'percore_event_total{{event="cycles"{cycles}}}', found)
            self.assertIn(f'percore_event_joules_total{{event="power/energy-pkg/"{energy}}}', found)

    def test_cores_of_one_number_stay_apart(self):
        def renumber(schema):
            for cpu in schema["machine"]["cpus"]:
                cpu.update(core=cpu["core"] % 2, die=cpu["core"] // 2)

        (self.directory / "run").write_bytes(with_schemas_changed(SAMPLE.read_bytes(), renumber))
        found = parse(self.exposition("run", "--by", "core"))
        self.assertEqual(
            sum(name.startswith('percore_event_total{event="cycles"') for name in found), 4
        )

    def test_runs_of_one_label_each_have_their_series(self):
        run = " Performance counter stats for 'app':\n\n {} instructions\n\n 1.0 seconds time elapsed\n"
        result = self.percore(
            "report", "--format", "prometheus", self.write("log", run.format(5) + run.format(7))
        )
        self.assertRegex(result.expect().stdout, r'percore_event_total\{.*run="app"\} 5\n')
        self.assertRegex(result.stdout, r'percore_event_total\{.*run="app#2"\} 7\n')

    def test_names_that_differ_only_in_control_bytes_stay_apart(self):
        run = " Performance counter stats for '{}':\n\n{}\n\n 1.0 seconds time elapsed\n"
        log = run.format("x\x01", "1 a\x01b\n2 a\x02b\n3 a?b\n4 a?b") + run.format("x\x02", "5 a\x02b")
        found = parse(self.exposition(self.write("log", log)))
        counts = {
            value: re.findall('(?:event|run)="(.*?)"', series)
            for series, value in found.items()
            if series.startswith("percore_event_total")
        }
        self.assertEqual(sorted(counts), [1, 2, 3, 4, 5])
        self.assertEqual([counts[it] for it in (1, 2, 5)], [["a?b", "x?"], ["a?b#2", "x?"], ["a?b#2", "x?#2"]])

    def test_events_of_one_name_stay_apart(self):
        found = parse(self.exposition(TOP / "tests/data/likwid/regions.csv", "--by", "all"))
        counts = {
            re.search('counter="(.*?)"', series)[1]: value
            for series, value in found.items()
            if series.startswith("percore_event_total") and 'run="load"' in series
        }
        self.assertEqual(counts, {"MBOX0C0": 100, "MBOX1C0": 300})

    def test_an_event_that_groups_share_stands_once(self):
        found = parse(self.exposition(SAMPLE, "--by", "all", "-g", "OVERVIEW", "-g", "CLOCK"))
        self.assertFalse([it for it in found if it.startswith("percore_event") and "group=" in it])

    def test_the_file_is_replaced_whole_and_counters_only_rise(self):
        tree = self.sysroot(grid(sockets=2, cores=2), busy={3: 40})
        path = self.directory / "text/percore.prom"
        busy = 'percore_event_seconds_total{event="proc.busy",cpu="3",core="1",socket="1"}'
        versions = []
        with tree.running():
            process = self.export(tree, path)
            with open(path, encoding="utf-8") as first:
                text = first.read()
                while len({version[busy] for version in versions}) < 4:
                    versions.append(parse(path.read_text()))
                    time.sleep(0.01)
                first.seek(0)
                self.assertEqual(first.read(), text)
            tree.set_online([0, 1, 2])
            wait_until(lambda: 'cpu="3"' not in path.read_text(), "CPU 3 to go")
            tree.set_online([0, 1, 2, 3])
            versions.append(
                wait_until(lambda: busy in (now := parse(path.read_text())) and now, busy)
            )
        counts = [version[busy] for version in versions]
        self.assertEqual(counts, sorted(counts))
        process.terminate()
        self.assertEqual(self.finish(process).expect().stdout, "")
        self.assertEqual(os.listdir(path.parent), [path.name])

    def test_a_file_that_cannot_be_replaced_is_an_error(self):
        path = self.directory / "text/percore.prom"
        process = self.export(self.sysroot(grid()), path)
        path.parent.rename(self.directory / "gone")
        self.assertIn(f"cannot write {path}", self.finish(process).expect(2).stderr)
        os.mkfifo(self.directory / "pipe.prom")
        (self.directory / "link.prom").symlink_to("pipe.prom")
        for arguments, word in (
            ("-o pipe.prom", "not a plain file"),
            ("-o link.prom", "not a plain file"),
            ("-o no/folder.prom -- touch ran", "no/folder.prom"),
            ("-o x.prom --timeline", "--timeline"),
            ("-o x.prom -r 2 -- true", "-r"),
            ("-o x.prom --record x.prom", "same file"),
        ):
            self.assert_refused(self.percore("stat", *arguments.split()), 2, word)
        self.assertFalse((self.directory / "ran").exists())

    @needs_task_counting
    def test_a_commands_output_stays_out_of_ours(self):
        options = ["--task", "--user", "-e", "task-clock", "--by", "all", "--format", "prometheus"]
        result = self.percore("stat", *options, "--", "sh", "-c", "echo hello; exit 7").expect(7)
        series = 'percore_event_seconds_total{event="task-clock",target="the command",mode="user"}'
        self.assertTrue(0 < parse(result.stdout)[series] < 10, result)

    @needs_cpu_counting
    def test_the_services_command(self):
        unit = (TOP / "systemd/percore-prometheus.service").read_text()
        start, stop = re.findall(r"^Exec(?:Start|StopPost)=(.*)", unit, re.MULTILINE)
        settings = re.findall(r"^Environment=(.*)", unit, re.MULTILINE)
        env = dict(shlex.split(setting)[0].split("=", 1) for setting in settings)
        env.update(FILE="percore.prom", OPTIONS=f"{env['OPTIONS']} -S 100ms")
        self.shell(start, env=env).expect()
        self.assertIn('percore_info{scope="system"', (self.directory / "percore.prom").read_text())
        self.shell(stop, env=env).expect()
        self.assertFalse((self.directory / "percore.prom").exists())


@needs_prometheus
class Scraped(PrometheusCase):
    def test_promtool_finds_no_fault(self):
        def rename(schema):
            schema["groups"][0]["metrics"][0]["name"] = schema["label"] = '"}\\ 1\n# \x1b é'

        (self.directory / "odd").write_bytes(with_schemas_changed(FIXTURE.read_bytes(), rename))
        for source in (SAMPLE, "odd"):
            checker = self.start(UNPACKED / "promtool", "check", "metrics", stdin=subprocess.PIPE)
            self.finish(checker, self.exposition(source).encode()).expect()

    def serve(self, program, *options):
        address = free_address()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.start(UNPACKED / program, f"--web.listen-address={address}", *options, **quiet)
        return address

    def serve_folder(self, name):
        (self.directory / name).mkdir(exist_ok=True)
        only_files = ["--collector.disable-defaults", "--collector.textfile"]
        return self.serve(
            "prometheus-node-exporter", *only_files, f"--collector.textfile.directory={name}"
        )

    def query(self, text):
        """Waits for an answer, and gives it as a list of labels and values."""
        url = f"http://{self.server}/api/v1/query?{urllib.parse.urlencode({'query': text})}"
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def ask():
            with contextlib.suppress(OSError), direct.open(url, timeout=10) as answer:
                return json.load(answer)["data"]["result"]
            return None

        return [(item["metric"], float(item["value"][1])) for item in wait_until(ask, text)]

    def test_the_manuals_queries_and_a_live_run(self):
        def replay(end):
            self.write("draft", self.exposition(SAMPLE, "--from", "0", "--to", end))
            (self.directory / "draft").rename(self.directory / "replay/percore.prom")
            self.query(f'percore_measured_seconds_total{{instance="{replayed}"}} > {end - 0.3}')

        replayed, live = self.serve_folder("replay"), self.serve_folder("live")
        job = {
            "job_name": "node",
            "scrape_interval": "1s",
            "static_configs": [{"targets": [replayed, live]}],
        }
        settings = self.write("prometheus.yml", json.dumps({"scrape_configs": [job]}))
        self.server = self.serve(
            "prometheus", f"--config.file={settings}", "--storage.tsdb.path=data"
        )
        tree = self.sysroot(grid(), busy={3: 40})
        with tree.running():
            self.export(tree, self.directory / "live/percore.prom")
            replay(2)
            replay(4)
            rate = 'rate(percore_event_seconds_total{{event="proc.{}",cpu="3",instance="{}"}}[5m])'
            share = self.query(
                f"{rate.format('busy', live)} / on (cpu) {rate.format('total', live)}"
            )
        self.assert_near(share[0][1], 0.4, 1)
        self.assertEqual([value for _, value in self.query("node_textfile_scrape_error")], [0, 0])

        page = (TOP / "doc/fleets.md").read_text()
        ipc, watts, slow, hottest, findings = map(
            self.query, re.findall(r"```promql\n(.*?)```", page, re.S)
        )
        self.assert_near(ipc[0][1], (8750 + 800 + 105) / (3500 + 800 + 210), 2)
        self.assert_near(watts[0][1], 35, 3)
        self.assertEqual([labels["cpu"] for labels, _ in slow], ["2"])
        self.assertEqual(hottest, [({"instance": replayed}, 71)])
        self.assertIn(({"instance": replayed, "kind": "slow-core"}, 1), findings)
