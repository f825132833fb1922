"""Events that take turns, under a load whose phases may fall in step with the turns."""

from support.guest import SiliconCase, in_guest

GROUPS = "-g TMA -g BRANCH -g L2 -g TLB_DATA"
CYCLES, INSTRUCTIONS = 3.5e9, 7e9
# What does not depend on how much the program gets done, by its code.
CLOCKS = {0x3C: CYCLES, 0x300: 3.1e9, 0x13C: 1e8, 0x2C2: 2.8e9, 0x10E: 3.22e9, 0x100030D: 7e7, 0x19C: 1.4e9}
WORK = {0xC0: INSTRUCTIONS, 0xC4: 1.75e9, 0xC5: 3.5e7, 0x151: 2e8, 0x7F1: 7e7, 0x3F24: 7e7}
WORK |= {0x108: 7e6, 0x149: 3.5e6, 0x1008: 2.1e8, 0x1049: 7e7}
SHARES = {"Retiring [%]": 40, "Bad speculation [%]": 10, "Front end [%]": 20, "Back end [%]": 30}
RATIOS = {
    "Branch rate": 0.25,
    "Branch misprediction rate": 0.005,
    "Branch misprediction ratio": 0.02,
    "L2 MPKI": 10,
    "L1 DTLB load miss rate": 0.001,
    "L1 DTLB load miss duration [Cyc]": 30,
    "L1 DTLB store miss rate": 0.0005,
    "L1 DTLB store miss duration [Cyc]": 20,
    "Clock [MHz]": 3500,
}
PHASES_US = [*range(4000, 16001, 1000), 4667, 9333]


def lines(rates, divisor=1):
    return "".join(f"rate cpu {code:#x} 2 {int(rate / divisor)}\n" for code, rate in rates.items())


def under_phases(options, lengths_us, low="all-low"):
    return f"""
        for length in {" ".join(map(str, lengths_us))}; do
            taskset -c 0 phases $length /w/high /w/{low} &
            sleep 0.05
            percore stat --format json {GROUPS} {options} || exit
            kill $!
        done
    """


class Haswell(SiliconCase):
    machine = "haswell"
    files = {
        "high": lines(CLOCKS | WORK),
        "all-low": lines(CLOCKS | WORK, 100),
        "work-low": lines(WORK, 100),
        "branches-low": lines({0xC4: WORK[0xC4]}, 5),
    }

    def assert_truths(self, result, runs, ratios):
        tables = result.tables()
        self.assertEqual(len(tables), 4 * runs)
        for index, table in enumerate(tables):
            for row in table["metrics"]:
                with self.subTest(run=index // 4, group=table["group"], metric=row["name"]):
                    if row["name"] in SHARES:
                        self.assertAlmostEqual(row["total"], SHARES[row["name"]], delta=5)
                    elif row["name"] in ratios:
                        self.assert_near(row["total"], ratios[row["name"]], 10)

    @in_guest(
        under_phases("-c 2", PHASES_US),
        "echo 0 >/proc/sys/kernel/nmi_watchdog" + under_phases("-c 2", PHASES_US),
    )
    def test_all_rates_rise_and_fall_together(self, with_watchdog, without):
        for result in with_watchdog, without:
            self.assert_truths(result, len(PHASES_US), RATIOS | {"CPI": 0.5})
            for table in result.tables()[2::4]:
                mbytes_per_s = table.metric("L2D load bandwidth [MBytes/s]")["total"]
                self.assert_near(mbytes_per_s, 64 * 200 * (1 + 0.01) / 2, 10)

    @in_guest(under_phases("-c 2", PHASES_US, low="work-low"))
    def test_the_work_rises_and_falls_while_the_clock_stays(self, result):
        self.assert_truths(result, len(PHASES_US), RATIOS)

    @in_guest(under_phases("-c 2 -S 4s", [4667, 7000, 14000], low="branches-low"))
    def test_no_set_sees_only_one_of_two_unlike_phases(self, result):
        for table in result.tables()[1::4]:
            self.assert_near(table.metric("Branch rate")["total"], (0.25 + 0.05) / 2, 30)

    @in_guest(under_phases("-c 2 -t 3ms", [8000, 12000, 14000, 16000]))
    def test_a_run_of_intervals_that_are_shorter_than_a_round_of_turns(self, result):
        self.assert_truths(result, 4, RATIOS)

    @in_guest(under_phases("--task -C 2 -- work spin 500", [8000, 14000]))
    def test_a_task(self, result):
        self.assert_truths(result, 2, RATIOS)
