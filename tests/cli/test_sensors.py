"""Energy, temperatures, clocks and idle states from sysfs, on trees below --sysroot."""

import json

from support import machines
from support.host import HostCase
from support.sysroot import CPU_DIRECTORY, Cpu, grid

POWERCAP = "sys/class/powercap"
RANGE_UJ = 262143999938
# CPUs 0-3 are the threads of two P-cores, and 4-11 are E-cores.
HYBRID = {cpu: Cpu(core=core) for cpu, core in enumerate([0, 0, 4, 4, *range(8, 16)])}


def add_zone(tree, zone, name, energy_uj, range_uj=RANGE_UJ):
    tree.write(f"{POWERCAP}/{zone}/name", name)
    tree.write(f"{POWERCAP}/{zone}/max_energy_range_uj", range_uj)
    tree.write(f"{POWERCAP}/{zone}/energy_uj", f"{energy_uj:012}")
    return f"{POWERCAP}/{zone}/energy_uj"


def add_hwmon(tree, number, driver, degrees_by_label):
    tree.write(f"sys/class/hwmon/hwmon{number}/name", driver)
    for index, (label, degrees) in enumerate(degrees_by_label.items(), 1):
        tree.write(f"sys/class/hwmon/hwmon{number}/temp{index}_label", label)
        tree.write(f"sys/class/hwmon/hwmon{number}/temp{index}_input", degrees * 1000)


def setting(tree, values):
    """A shell command that rewrites files in place, never leaving one empty."""
    return "; ".join(f"echo {value:012} 1<>{tree}/{path}" for path, value in values.items())


class Sensors(HostCase):
    def measure(self, tree, group, script, *options):
        return self.stat("--sysroot", tree, "-g", group, *options, "--", "sh", "-c", script).table()

    def test_energy_across_a_wrap(self):
        tree = self.sysroot(grid())
        counter = add_zone(tree, "intel-rapl:0", "package-0", 262100000000)
        table = self.measure(tree, "ENERGY", f"sleep 1; {setting(tree, {counter: 56000062})}")
        self.assertAlmostEqual(table.metric("Energy [J]")["total"], 100)
        self.assert_near(table.metric("Power [W]")["total"], 100 / table["seconds"], 5)

    def test_energy_is_polled_when_nothing_is_printed(self):
        """160 W for an hour, played in three steps, wraps twice."""
        tree = self.sysroot(grid())
        counter = add_zone(tree, "intel-rapl:0", "package-0", 0)
        steps = [setting(tree, {counter: step * 192 * 10**9 % RANGE_UJ}) for step in (1, 2, 3)]
        table = self.measure(tree, "ENERGY", "; sleep 2; ".join(steps), "-t", "1h")
        self.assertAlmostEqual(table.metric("Energy [J]")["total"], 576000)

    def test_passive_is_blamed_only_for_what_the_machine_has(self):
        tree = self.sysroot(grid())
        add_zone(tree, "intel-rapl:0", "package-0", 1000)
        table = self.measure(tree, "OVERVIEW", "true", "--passive")
        self.assert_absent(table.metric("Power [W]"), "denied")
        self.assert_absent(table.metric("Temperature [C]"), "unsupported")

    def test_zones_are_found_by_name_and_dies_add_up(self):
        tree = self.sysroot(grid(sockets=2, cores=2))
        joules = {
            add_zone(tree, "intel-rapl:0", "package-1-die-0", 0): 20,
            add_zone(tree, "intel-rapl:1", "package-1-die-1", 0): 30,
            add_zone(tree, "intel-rapl:2", "package-0", 0): 7,
            add_zone(tree, "intel-rapl:2:0", "dram", 0): 3,
            add_zone(tree, "intel-rapl:3", "psys", 0): 90,
            add_zone(tree, "intel-rapl-mmio:0", "package-0", 0): 7,
        }
        script = setting(tree, {path: value * 10**6 for path, value in joules.items()})
        table = self.measure(tree, "ENERGY", script, "--by", "socket")
        self.assertEqual(table.metric("Energy [J]")["values"], [7, 50])
        self.assertEqual(table.event("powercap.dram")["values"], [3, None])
        self.assertEqual(table.event("powercap.platform")["total"], 90)

    def test_temperatures_join_on_core_id(self):
        tree = self.sysroot(HYBRID)
        cores = {f"Core {core}": 40 + core for core in (15, 14, 13, 12, 11, 10, 9, 8, 4, 0)}
        add_hwmon(tree, 0, "nvme", {"Core 0": 99})
        add_hwmon(tree, 3, "coretemp", {"Package id 0": 60, **cores})
        table = self.measure(tree, "ENERGY", "sleep 0.01")
        temperature = table.metric("Temperature [C]")
        self.assertEqual(temperature["values"], [40, 40, 44, 44, *range(48, 56)])
        self.assertEqual(temperature["total"], 55)
        self.assertEqual(table.metric("Package temperature [C]")["total"], 60)

    def test_temperatures_join_on_package(self):
        tree = self.sysroot(grid(sockets=2, cores=2))
        add_hwmon(tree, 1, "coretemp", {"Package id 1": 80, "Core 0": 70, "Core 1": 71})
        add_hwmon(tree, 2, "coretemp", {"Package id 0": 50, "Core 0": 40, "Core 1": 41})
        table = self.measure(tree, "OVERVIEW", "sleep 0.01")
        self.assertEqual(table.metric("Temperature [C]")["values"], [40, 41, 70, 71])

    def test_amd_temperature_is_the_packages_and_without_the_fan_offset(self):
        tree = self.sysroot(grid(sockets=2, cores=1))
        add_hwmon(tree, 0, "k10temp", {"Tctl": 87, "Tdie": 60})
        add_hwmon(tree, 1, "k10temp", {"Tctl": 45})
        for number, slot in enumerate(["19", "18"]):
            tree.write(f"sys/class/hwmon/hwmon{number}/device/uevent", f"PCI_SLOT_NAME=0000:00:{slot}.3")
        temperature = self.measure(tree, "ENERGY", "sleep 0.01").metric("Temperature [C]")
        self.assertEqual((temperature["domain"], temperature["values"]), ("package", [45, 60]))

    def test_without_aperf_cpufreq_tells_only_the_request(self):
        tree = self.sysroot(grid(cores=3), offline=[1])
        for cpu, mhz in enumerate([1000, 800, 3000]):
            tree.set_clock(cpu, mhz)
        table = self.measure(tree, "CLOCK", "sleep 0.01")
        requested = table.metric("Requested clock [MHz]")
        self.assertEqual((requested.value, requested["total"]), ({"0": 1000, "2": 3000}, 2000))
        self.assert_absent(table.metric("Clock [MHz]"), "unsupported")

    def test_with_aperf_cpufreq_gives_an_estimate_of_the_clock(self):
        tree = self.sysroot(grid(cores=2))
        tree.identify(flags="fpu aperfmperf")
        for cpu, mhz in enumerate([1000, 3000]):
            tree.set_clock(cpu, mhz)
        for group in "OVERVIEW", "CLOCK":
            table = self.measure(tree, group, "sleep 0.1")
            clock = table.metric("Clock [MHz]")
            self.assertEqual(clock["values"], [1000, 3000])
            self.assertTrue(all(0 < coverage < 1 for coverage in clock["coverage"]), clock)
        self.assert_absent(table.metric("Requested clock [MHz]"), "unsupported")

    def test_an_idle_cpus_last_clock_has_no_weight(self):
        tree = self.sysroot(grid(cores=3), busy={0: 0, 1: 75, 2: 25})
        tree.identify(flags="fpu aperfmperf")
        for cpu, mhz in enumerate([800, 4000, 2000]):
            tree.set_clock(cpu, mhz)
        tree.advance(into="next")
        table = self.measure(tree, "OVERVIEW", f"cat {tree}/next >{tree}/proc/stat; sleep 0.1")
        self.assert_near(table.metric("Clock [MHz]")["total"], 0.75 * 4000 + 0.25 * 2000, 0.001)

    def test_a_sleeping_read_of_the_clock_dilutes_no_rate(self):
        """Each read of a clock takes 0.2 s, so a round takes as long as the command."""
        tree = self.sysroot(grid(cores=8))
        tree.write("proc/vmstat", "pgfault 0000")
        delay = ["strace", "-f", "-o/dev/null", "-epread64", "-einject=pread64:delay_exit=200ms"]
        for cpu in range(8):
            tree.set_clock(cpu, 1000)
            delay += ["-P", f"{tree}/{CPU_DIRECTORY}/cpu{cpu}/cpufreq/scaling_cur_freq"]
        script = f"date +%s.%N; echo pgfault 1000 1<>{tree}/proc/vmstat; sleep 1.2; date +%s.%N"
        metrics = ["--metric", "MHz=cpufreq.clock", "--metric", "Faults=proc.page_faults/time"]
        command = ["percore", "stat", "--sysroot", tree, "--format", "json", *metrics, "--", "sh", "-c", script]
        result = self.finish(self.start(*delay, *command, env={"LSAN_OPTIONS": "detect_leaks=0"}))
        start_s, end_s = map(float, result.stderr.split()[-2:])
        window_s = 1000 / result.table().metric("Faults")["total"]
        self.assertLess(window_s, end_s - start_s + 1)
        self.assertEqual(result.table().metric("MHz")["values"], [1000] * 8)

    def test_passive_reads_no_file_that_interrupts(self):
        tree = self.sysroot(grid(cores=1))
        tree.identify(flags="aperfmperf")
        tree.set_clock(0, 1000)
        tree.write(f"{CPU_DIRECTORY}/cpu0/cpufreq/base_frequency", 3100000)
        self.write("clocks.txt", "SHORT Clocks\nMETRICS\nNow cpufreq.clock\nBase cpufreq.base\nBusy proc.busy\n")
        for release, now in {"4.12.14": 1000, "4.18.0-553.el8": None, "5.18.19": None, "5.19.0": 1000}.items():
            with self.subTest(release):
                tree.write("proc/sys/kernel/osrelease", release)
                table = self.measure(tree, "./clocks.txt", "true", "--passive")
                self.assertEqual(table.metric("Now")["total"], now)
                self.assert_absent(table.metric("Base"), "denied")

    def test_no_interrupt_counts_twice(self):
        def lines(count):
            names = ["24", "NMI", "LOC", "PMI", "RTR", "CAL", "TLB", "MCP"]
            return "\n".join(["CPU0 CPU1", *(f" {name}: {count} {count} Some" for name in names)])

        tree = self.sysroot(grid(cores=2))
        tree.write("proc/interrupts", lines(100))
        tree.write("next", lines(110))
        command = ["sh", "-c", f"cat {tree}/next 1<>{tree}/proc/interrupts"]
        table = self.stat("--sysroot", tree, "-e", "proc.interrupts", "--", *command).table()
        self.assertEqual(table.event("proc.interrupts")["values"], [40, 40])

    def test_every_idle_state_has_a_row(self):
        rows = {"C1_ACPI": "C1", "C2_ACPI": "ACPI C2", "C3_ACPI": "ACPI C3", "C8": "C8", "C10": "C10"}
        rows |= {"C6-SKX": "C6", "cpu-sleep-0": "Other idle states"}
        tree = self.sysroot(grid(cores=1))
        gains_us = {}
        for state, name in enumerate(rows):
            tree.write(f"{CPU_DIRECTORY}/cpu0/cpuidle/state{state}/name", name)
            tree.write(f"{CPU_DIRECTORY}/cpu0/cpuidle/state{state}/time", 0)
            gains_us[f"{CPU_DIRECTORY}/cpu0/cpuidle/state{state}/time"] = 1000 * (state + 1)
        table = self.measure(tree, "CLOCK", f"{setting(tree, gains_us)}; sleep 0.5")
        shares = [table.metric(f"{row} [%]")["total"] for row in rows.values()]
        for state, share in enumerate(shares):
            self.assert_near(share, shares[0] * (state + 1), 10)
        self.assert_absent(table.metric("C3 [%]"), "unsupported")

    def test_idle_states_are_summed_by_name(self):
        tree = self.sysroot(grid(cores=1))
        gains_us = {}
        for state, (name, gain_us) in enumerate({"POLL": 1, "C1": 20, "C1E": 300, "C7s": 4000, "C10": 50000}.items()):
            tree.write(f"{CPU_DIRECTORY}/cpu0/cpuidle/state{state}/name", name)
            tree.write(f"{CPU_DIRECTORY}/cpu0/cpuidle/state{state}/time", 0)
            gains_us[f"{CPU_DIRECTORY}/cpu0/cpuidle/state{state}/time"] = gain_us
        table = self.measure(tree, "CLOCK", f"{setting(tree, gains_us)}; sleep 0.5")
        self.assertAlmostEqual(table.event("cpuidle.c1")["total"], 320e-6)
        self.assert_near(table.metric("C7 [%]")["total"], 0.4 / table["seconds"], 10)
        self.assert_absent(table.metric("C6 [%]"), "unsupported")

    def test_a_slow_core_is_found_from_files_alone(self):
        tree = self.sysroot(grid(cores=2), busy={0: 100, 1: 100})
        for cpu, mhz in enumerate([3000, 800]):
            tree.set_clock(cpu, mhz)
            tree.write(f"{CPU_DIRECTORY}/cpu{cpu}/cpufreq/base_frequency", 3100000)
            tree.write(f"{CPU_DIRECTORY}/cpu{cpu}/cpufreq/scaling_governor", "powersave")
        with tree.running():
            (finding,) = self.measure(tree, "SCHED", "sleep 0.6")["findings"]
        self.assertEqual((finding["kind"], finding["cpus"]), ("slow-core", [1]))
        self.assertRegex(finding["text"], "800 MHz.*3100 MHz.*powersave")

    def test_pstate_says_why_it_cannot_fire(self):
        tree = self.sysroot(grid(cores=1))
        for driver, governor, flags, why in [
            ("acpi-cpufreq", "ondemand", "", "acpi-cpufreq"),
            ("intel_pstate", "performance", "", "performance"),
            ("intel_pstate", "powersave", " hwp", "HWP"),
        ]:
            with self.subTest(why):
                tree.write(f"{CPU_DIRECTORY}/cpu0/cpufreq/scaling_driver", driver)
                tree.write(f"{CPU_DIRECTORY}/cpu0/cpufreq/scaling_governor", governor)
                tree.write("proc/cpuinfo", f"vendor_id\t: GenuineIntel\nflags\t: fpu{flags}")
                self.assert_refused(self.stat("--sysroot", tree, "-g", "PSTATE"), 3, why, "CLOCK")


class Thermometers(HostCase):
    def temperature(self, tree):
        return self.stat("--sysroot", tree, "-S", "10ms").table().metric("Temperature [C]")

    def test_each_family_of_sensors_and_its_capture(self):
        for name, degrees in {
            "coretemp-no-package": [41, 43, 61, 63],
            "zenpower": [52.5, None],
            "rk3588-zones": [55, 55, 55, 55, 71, 71, 78, 78],
            "qualcomm-zones": [58, 58, 47, 47],
        }.items():
            with self.subTest(name):
                tree = machines.unpack(name, self.directory)
                self.percore("doctor", "--sysroot", tree, "--capture", f"{name}.saved").expect()
                for temperature in self.temperature(tree), self.temperature(f"{name}.saved"):
                    self.assertEqual(temperature["values"], degrees)
                    self.assertEqual(temperature["total"], max(filter(None, degrees)))

    def test_other_names_of_the_zones(self):
        for name, renamed, degrees in [
            ("rk3588-zones", {0: "package_thermal", 2: "bigcore2_thermal"}, [55] * 4 + [71, 71, 78, 78]),
            ("rk3588-zones", {2: "npu_thermal", 3: "little_core_thermal"}, [55] * 4 + [71] * 4),
            ("qualcomm-zones", dict(enumerate(f"cpu{cpu}_top_thermal" for cpu in range(4))), [39, 58, 44, 47]),
            # Numbers that do not cover the CPUs are those of clusters.
            ("qualcomm-zones", {1: "cpu0_thermal", 3: "cpu1_thermal"}, [None] * 4),
        ]:
            with self.subTest(renamed):
                tree = machines.unpack(name, self.directory)
                for number, zone in renamed.items():
                    (tree / f"sys/class/hwmon/hwmon{number}/name").write_text(zone)
                row = self.temperature(tree)
                self.assertEqual((row["values"], row["total"]), (degrees, max(filter(None, degrees), default=58)))

    def test_512_cpus_open_a_few_files_of_hwmon_each(self):
        tree = self.sysroot(grid(sockets=2, cores=128, threads=2))
        for socket in range(2):
            cores = {f"Core {core}": 100 * socket + core for core in range(128)}
            add_hwmon(tree, socket, "coretemp", {f"Package id {socket}": 50, **cores})
        command = ["percore", "stat", "--sysroot", tree, "--format", "json", "-S", "10ms"]
        trace = ["strace", "-f", "-otrace", "-eopenat,openat2"]
        table = self.finish(self.start(*trace, *command, env={"LSAN_OPTIONS": "detect_leaks=0"})).table()
        self.assertEqual(table.metric("Temperature [C]")["values"], [*range(128), *range(100, 228)] * 2)
        self.assertLess((self.directory / "trace").read_text().count("/hwmon"), 12 * 512)


class Doctor(HostCase):
    def checks(self, *options, **how):
        report = json.loads(self.percore("doctor", "--format", "json", *options, **how).expect().stdout)
        self.assertEqual((report["version"], report["type"]), (1, "doctor"))
        return {check["name"]: check for check in report["checks"]}

    def test_it_fits_one_screen(self):
        lines = self.percore("doctor", unprivileged=True).expect().stdout.splitlines()
        self.assertLessEqual(len(lines), 24)
        self.assertIn("Topology", lines[1])

    def test_each_missing_thing_has_its_command(self):
        tree = self.sysroot(grid(sockets=2, cores=2, threads=2), offline=[7], isolated=[3])
        tree.write("proc/sys/kernel/nmi_watchdog", 1)
        checks = self.checks("--sysroot", tree)
        self.assertEqual(checks["Topology"]["value"], "2 sockets, 2 nodes, 4 cores, 7 CPUs; offline: 7; isolated: 3")
        self.assertEqual(checks["Paranoid level"]["fix"], "sudo sysctl kernel.perf_event_paranoid=0")
        self.assertEqual(checks["msr module"]["fix"], "sudo modprobe msr")
        self.assertEqual(checks["NMI watchdog"]["fix"], "sudo sysctl kernel.nmi_watchdog=0")
        self.assertEqual(checks["Temperature"]["fix"], "sudo modprobe coretemp")

    def test_amd_without_its_uncore_driver(self):
        tree = self.sysroot(grid())
        tree.identify(vendor="AuthenticAMD", family=25, model=17)
        tree.write("sys/bus/event_source/devices/cpu/type", 4)
        self.assertEqual(self.checks("--sysroot", tree)["PMUs"]["fix"], "sudo modprobe amd_uncore")
        self.assertIn("modprobe amd_uncore", self.percore("list", "groups", "MEM", "--sysroot", tree).stdout)
        tree.write("sys/bus/event_source/devices/amd_df/type", 10)
        self.assertIsNone(self.checks("--sysroot", tree)["PMUs"]["fix"])

    def test_cap_perfmon_does_not_lift_level_3(self):
        tree = self.sysroot(grid())
        tree.write("proc/self/status", f"CapEff:\t{1 << 38:016x}")
        self.assertIsNone(self.checks("--sysroot", tree)["Paranoid level"]["fix"])
        tree.write("proc/sys/kernel/perf_event_paranoid", 3)
        self.assertRegex(self.checks("--sysroot", tree)["Paranoid level"]["fix"], "paranoid=2.*does not lift")

    def test_a_capture_gives_the_same_tables_and_names_nobody(self):
        tree = self.sysroot(grid(sockets=2, cores=2, threads=2, caches_per_socket=2), isolated=[3])
        add_hwmon(tree, 1, "coretemp", {"Package id 0": 50, "Core 0": 40, "Core 1": 41})
        add_zone(tree, "intel-rapl:0", "package-0", 5)
        tree.set_clock(0, 1200)
        tree.write("proc/sys/kernel/hostname", "secret-host")
        tree.write("proc/self/status", "Name:\tsecret-user\nUid:\t4242\nCapEff:\t0")
        self.percore("doctor", "--sysroot", tree, "--capture", "saved").expect()

        def seen(root):
            options = ["--sysroot", root, "-S", "10ms", "-g", "CLOCK", "-g", "ENERGY", "--by", "cache"]
            tables = self.stat(*options).tables()
            # The inputs hold the length of the run.
            return [(it["cpus"], [{**row, "inputs": 0} for row in it["metrics"]]) for it in tables]

        self.assertEqual(seen("saved"), seen(tree))
        saved = "".join(path.read_text() for path in self.directory.glob("saved/**/*") if path.is_file())
        self.assertNotRegex(saved, "secret|4242")
        self.assert_refused(self.percore("doctor", "--capture", "saved"), 2, "saved", "empty")

    def test_a_capture_of_this_machine_has_its_topology(self):
        self.percore("doctor", "--capture", "saved", unprivileged=True).expect()
        ours, saved = self.checks(), self.checks("--sysroot", "saved")
        self.assertEqual(saved["PMUs"]["value"], ours["PMUs"]["value"])
        self.assertEqual(*(checks["Topology"]["value"].split(";")[0] for checks in (saved, ours)))


class LargeMachine(HostCase):
    def test_several_threads_read_it_and_every_value_is_its_own(self):
        tree = self.sysroot(grid(sockets=2, cores=64, threads=2, caches_per_socket=4))
        for cpu in range(256):
            tree.set_clock(cpu, 1000 + cpu)
        script = "sleep 0.2; cat /proc/$PPID/task/*/comm >threads"
        options = ["--sysroot", tree, "-g", "CLOCK", "-t", "50ms", "--", "sh", "-c", script]
        clock = self.stat(*options).table().metric("Requested clock [MHz]")
        self.assertEqual(clock["values"], list(range(1000, 1256)))
        threads = (self.directory / "threads").read_text().split()
        self.assertEqual(threads.count("percore-reader") + threads.count("percore-sampler"), 8)
