"""Hardware events by function, sampled through the real drivers beside the NMI watchdog."""

from statistics import median

from support.functions import TIME, heavy_percent, share_percent
from support.guest import TERMINAL, SiliconCase, in_guest

STAT = "percore stat --format json --top 0 --by function"
NOBODY = "confine --nobody"
WATCHED = "grep -qx 1 /proc/sys/kernel/nmi_watchdog &&"


def rates(cpu, options="-e instructions,cycles --metric IPC=instructions/cycles", before=""):
    return f"{WATCHED} {before} {STAT} {options} -C {cpu} -- shares rates 0.8 {cpu}"


class FunctionCase(SiliconCase):
    def assert_own_ipcs(self, table):
        """The bounds are two to three times the sampling error."""
        self.assertAlmostEqual(heavy_percent(table), 70, delta=3)
        self.assert_near(table.metric("IPC").value["heavy_function"], 3, 15)
        self.assert_near(table.metric("IPC").value["light_function"], 0.5, 25)
        self.assert_near(table.metric("IPC")["total"], 2.25, 5)
        self.assert_adds_up(table.event("instructions"))


class AlderLake(FunctionCase):
    machine = "alderlake"

    @in_guest(rates(1), rates(5), rates(5, before=NOBODY))
    def test_both_core_types(self, *results):
        for result in results:
            self.assert_own_ipcs(result.table())

    @in_guest(f"{STAT} -g TMA -C 1 -- shares spin 0.2", f"{STAT} -g TMA -C 5 -- shares spin 0.5")
    def test_top_down_can_be_sampled_only_on_the_e_cores(self, p_core, e_core):
        retiring = p_core.table().metric("Retiring [%]")
        self.assertEqual(set(retiring["absent"]), {"shared"})
        self.assert_near(retiring["total"], 40, 2)
        self.assert_near(e_core.table().metric("Back end [%]").value["heavy_function"], 50, 25)
        # This is a small difference of large counts.
        self.assertEqual(e_core.table().metric("Bad speculation [%]").absent["heavy_function"], "not-counted")


class Zen4(FunctionCase):
    machine = "zen4"

    @in_guest(rates(2))
    def test_each_function_has_its_own_ipc(self, result):
        self.assert_own_ipcs(result.table())


class SapphireRapids(FunctionCase):
    machine = "sapphirerapids"

    @in_guest(
        few="percore stat --format json --functions --record run -e instructions,cycles -C 2 -- shares spin 0.3",
        many="percore stat --format json --functions --record run -g OVERVIEW -C 2 -- shares spin 0.5",
    )
    def test_counting_is_undisturbed_or_says_so(self, few, many):
        row = few.table().event("instructions")
        # The model's counters stand still in the handler of their interrupt, which takes 1.7 %.
        self.assert_near(row["total"] / few.table()["seconds"], 4.5e9, 3)
        self.assertEqual(row.coverage["2"], 1)
        self.assert_near(many.table().metric("IPC")["total"], 1.5, 1)
        self.assertLess(many.table().metric("IPC").coverage["2"], 1)
        self.assertEqual(many.table().metric("Context switches [/s]").coverage["2"], 1)

    @in_guest(
        f"""
        {NOBODY} percore record --functions -g OVERVIEW -g L2 -C 2 -o run -- shares threads 0.2
        percore report --format json --by thread run
        """
    )
    def test_a_threads_counts_are_scaled_while_they_take_turns_with_samples(self, result):
        table = result.tables()[0]
        rates = [
            count / seconds
            for count, seconds in zip(table.event("instructions")["values"], table.metric(TIME)["values"])
            if seconds > 0.1
        ]
        self.assertEqual(len(rates), 2)
        self.assert_near(median(rates), 0.75 * 4.5e9, 10)

    @in_guest(
        f"""
        limit=/proc/sys/kernel/perf_event_max_sample_rate; old=$(cat $limit)
        {STAT} -F 4000 -e cycles -C 2 -- sh -c "echo 1000 >$limit; shares spin 0.3"
        {STAT} -C 2 -- sh -c "echo 500 >$limit"
        {STAT} -C 2 -- shares spin 0.2
        echo $old >$limit
        """
    )
    def test_throttled_samples_have_their_reason(self, result):
        throttled, _, slow = result.tables()
        self.assertRegex(throttled["notes"][0], r"\d+ ms in which the kernel throttled the samples")
        self.assertIn("lower -F", throttled["notes"][1])
        self.assert_near(throttled.metric(TIME)["total"], throttled["seconds"], 3)
        self.assert_near(throttled.event("cycles")["total"], 3e9 * throttled["seconds"], 3)
        self.assert_near(slow.metric(TIME)["samples"][0], 500 * slow.metric(TIME)["values"][0], 1)

    @in_guest(
        f"""
        echo 2 >/proc/sys/kernel/kptr_restrict
        {STAT} -c 2,3 -- taskset -c 2 shares zeros 0.2
        echo 0 >/proc/sys/kernel/kptr_restrict
        """
    )
    def test_hidden_kernel_addresses(self, result):
        table = result.table()
        self.assertGreater(share_percent(table, name="[kernel]"), 80)
        self.assertIn("kptr_restrict", table.key("[kernel]")["nameless"])
        self.assert_near(table.metric(TIME).value["idle"], table["seconds"], 20)

    @in_guest(f"""{STAT} -c 2,3 -t 100ms -- sh -c 'file=/sys/devices/system/cpu/cpu3/online
              echo 0 >$file; sleep 0.3; echo 1 >$file; sleep 0.5; taskset -c 3 shares spin 0.2'""")
    def test_a_cpu_that_comes_back_is_sampled_again(self, result):
        table = result.table()
        self.assert_near(table.metric(TIME).value["heavy_function"], 0.14, 15)
        self.assertEqual(table.key("heavy_function")["cpus"], [3])

    @in_guest(
        TERMINAL
        + r"""
        start -C 2 -t 500ms -- shares spin 60
        await 'Processes on CPU'; tmux send-keys u
        await '▸heavy_function .* ~1\.[3-6][0-9] '; tmux capture-pane -p
        """
    )
    def test_the_live_view(self, result):
        self.assertRegex(result.expect().stdout, r"Functions on CPU 2 (.*\n)+.*IPC(.*\n)+.*▸heavy_function +shares")
