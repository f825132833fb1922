/* Each rule of doc/findings.md, where it must fire and where it must not. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "percore/base/text.h"
#include "percore/metric/findings/findings.h"
#include "support/made_run.h"

enum {
    MOST_FACTS = 6,
};

/* A metric of the evidence has one value on some CPUs, and another on the rest. */
struct fact {
    const char *metric;
    const char *cpus;
    double value, elsewhere;
};

static const struct scenario {
    const char *name;
    const char *expected; /* "KIND: TEXT"; NULL for no finding */
    struct fact facts[MOST_FACTS];
    const char *pinned, *isolated, *e_cores;
} scenarios[] = {
#define BUSY(cpus, percent)          \
    {                                \
        "Busy [%]", cpus, percent, 1 \
    }
#define CLOCK(cpus, mhz)               \
    {                                  \
        "Clock [MHz]", cpus, mhz, 3500 \
    }
#define NOMINAL                            \
    {                                      \
        "Nominal clock [MHz]", "", 0, 3100 \
    }
#define FACTS(...) .facts = {__VA_ARGS__}
    {"slow core", "slow-core: CPU 2 is 100 % busy at 800 MHz; its base clock is 3100 MHz",
     FACTS(BUSY("2,5", 100), CLOCK("2", 800), NOMINAL)},
    {"slow cores share a line",
     "slow-core: CPUs 2-3 are 100 % busy at 800 MHz; their base clock is 3100 MHz",
     FACTS(BUSY("2-3", 100), CLOCK("2-3", 800), NOMINAL)},
    {"slow but idle", NULL, FACTS(BUSY("2", 40), CLOCK("2", 800), NOMINAL)},
    {"a little below base", NULL, FACTS(BUSY("2", 100), CLOCK("2", 2500), NOMINAL)},
    {"no base known", NULL, FACTS(BUSY("2", 100), CLOCK("2", 800))},
    {"its own base counts", NULL,
     FACTS(BUSY("2", 100), CLOCK("2", 1200), NOMINAL, {"Base clock [MHz]", "", 0, 1200})},
    {"an E-core at its usual clock", NULL, FACTS(BUSY("6", 100), CLOCK("6", 1500), NOMINAL),
     .e_cores = "4-7"},
    {"a slow E-core",
     "slow-core: CPU 6 is 100 % busy at 700 MHz; the P-cores' base clock is 3100 MHz",
     FACTS(BUSY("6", 100), CLOCK("6", 700), NOMINAL), .e_cores = "4-7"},
    {"a measured clock overrules cpufreq", NULL,
     FACTS(BUSY("2", 100), CLOCK("2", 3500), NOMINAL, {"Reported clock [MHz]", "2", 800, 800})},

    {"heat", "throttled: CPUs 4-5 are throttled by heat, at 2000 MHz",
     FACTS({"Heat limit [%]", "4-5", 100, 0}, CLOCK("4-5", 2000),
           {"Core throttles [/s]", "4-5", 9, 0})},
    {"heat, counted", "throttled: CPU 1 is throttled by heat, 9 times a second",
     FACTS({"Core throttles [/s]", "1", 9, 0})},
    {"power", "throttled: CPU 0 is throttled by a power limit",
     FACTS({"Power limit [%]", "0", 100, 0})},
    {"brief limits", NULL, FACTS({"Heat limit [%]", "0", 10, 0}, {"Power limit [%]", "0", 10, 0})},

    {"steal", "steal: CPU 3 loses 25 % of its time to the hypervisor",
     FACTS({"Steal [%]", "3", 25, 0})},
    {"a little steal", NULL, FACTS({"Steal [%]", "3", 3, 1})},

    {"busy sibling",
     "shared-core: CPU 4 shares its core with other work: the SMT sibling is 90 % busy",
     FACTS({"Sibling busy [%]", "4", 90, 0}), .pinned = "4"},
    {"the sibling is the workload's", NULL, FACTS({"Sibling busy [%]", "4-5", 90, 0}),
     .pinned = "4-5"},
    {"nothing is pinned", NULL, FACTS({"Sibling busy [%]", "4", 90, 0})},

    {"other tasks", "disturbed: CPU 2 is pinned to, yet other tasks take 50 % of its time",
     FACTS({"Task time [%]", "2", 100, 100}, {"Workload time [%]", "2", 50, 0}), .pinned = "2"},
    {"only the workload", NULL,
     FACTS({"Task time [%]", "2-3", 100, 100}, {"Workload time [%]", "2-3", 98, 0}),
     .pinned = "2-3"},
    {"isolated", "disturbed: CPU 7 is isolated, yet other tasks take 100 % of its time",
     FACTS({"Task time [%]", "7", 100, 0}, {"Workload time [%]", "", 0, 0}), .isolated = "6-7"},
    {"isolated for one task", NULL, FACTS({"Task time [%]", "7", 100, 0}), .isolated = "6-7"},
    {"interrupts", "disturbed: CPU 6 is disturbed by interrupts, 5000 a second from devices",
     FACTS({"Device interrupts [/s]", "0,6", 5000, 0}), .isolated = "6-7"},
    {"SMIs", "disturbed: CPU 1 is stopped by 8 SMIs a second", FACTS({"SMIs [/s]", "", 0, 8}),
     .pinned = "1"},
    {"interrupts and SMIs on ordinary CPUs", NULL,
     FACTS({"SMIs [/s]", "", 0, 8}, {"IRQ [%]", "", 0, 15})},

    {"imbalance",
     "imbalance: CPUs 1-3 are only 1 % busy, while the busiest pinned CPU is 100 % busy",
     FACTS(BUSY("0", 100)), .pinned = "0-3"},
    {"balance", NULL, FACTS(BUSY("0-3", 100)), .pinned = "0-3"},
    {"all wait", NULL, FACTS(BUSY("7", 100)), .pinned = "0-3"},
};

static struct cpuset cpus_of(const char *list)
{
    struct cpuset set;

    assert_true(cpuset_parse(list ? list : "", &set));
    return set;
}

static void declare(struct made_run *run, const struct scenario *scenario)
{
    const struct cpuset e_cores = cpus_of(scenario->e_cores);

    run->schema.pinned = cpus_of(scenario->pinned);
    run->machine.isolated = cpus_of(scenario->isolated);
    CPUSET_EACH(cpu, &e_cores)
        run->machine.cpus[cpu].type = 1;
    for (size_t i = 0; i < MOST_FACTS && scenario->facts[i].metric; i++) {
        const char *const event = arena_printf(&run->arena, "e%zu", i);

        made_event(run, event, DOMAIN_CPU, AGGREGATE_SUM);
        made_metric(run, scenario->facts[i].metric, arena_printf(&run->arena, "%s/time", event));
    }
}

static void play(struct made_run *run, const struct scenario *scenario, double seconds)
{
    for (size_t i = 0; i < run->group.event_count; i++) {
        const struct fact *const fact = &scenario->facts[i];
        const struct cpuset cpus = cpus_of(fact->cpus);

        for (uint32_t cpu = 0; cpu < MADE_CPU_COUNT; cpu++)
            made_count(run, i, cpu,
                       seconds * (cpuset_has(&cpus, cpu) ? fact->value : fact->elsewhere), seconds,
                       seconds);
    }
    made_tick(run, seconds);
}

static const char *found_in(struct made_run *run, struct table *table)
{
    const char *text = NULL;

    findings_add(&run->arena, table, ring_history(run->ring));
    for (size_t i = 0; i < table->finding_count; i++)
        text = text_join(
            &run->arena, text, "\n",
            arena_printf(&run->arena, "%s: %s", table->findings[i].kind, table->findings[i].text));
    return text ? text : "";
}

static const char *found(struct made_run *run, double from_s, double to_s)
{
    return found_in(run, made_table(run, from_s, to_s, BY_CPU));
}

/* Every rule is also tried on an episode that the ring has long forgotten. */
static void assert_episode_is_found(const struct scenario *scenario)
{
    struct scenario quiet = *scenario;
    void *state;

    made_run_setup(&state);

    struct made_run *const run = state;

    for (size_t i = 0; i < MOST_FACTS; i++)
        quiet.facts[i].value = quiet.facts[i].elsewhere = 0;
    run->ring_bytes = 0;
    declare(run, scenario);
    made_follow(run);
    for (int second = 0; second < 300; second++)
        play(run, second == 100 ? scenario : &quiet, 1);
    assert_string_equal(found(run, 0, 300),
                        scenario->expected
                            ? text_join(&run->arena, scenario->expected, " ",
                                        "(for 1.0 s of 300.0 s, from 100.0 s to 101.0 s)")
                            : "");
    made_run_teardown(&state);
}

static void test_scenario(void **state)
{
    const struct scenario *const scenario = *state;
    void *run;

    assert_episode_is_found(scenario);
    made_run_setup(&run);
    declare(run, scenario);
    play(run, scenario, 1);
    assert_string_equal(found(run, 0, 1), scenario->expected ? scenario->expected : "");
    made_run_teardown(&run);
}

static void evidence_must_last_half_a_second(void **state)
{
    declare(*state, &scenarios[0]);
    for (int i = 0; i < 3; i++)
        play(*state, &scenarios[0], 0.2);
    assert_string_equal(found(*state, 0, 0.4), "");
    /* A short interval looks back beyond its own start. */
    assert_string_equal(found(*state, 0.4, 0.6), scenarios[0].expected);
}

static void an_episode_shows_in_a_long_run_and_then_passes(void **state)
{
    const struct scenario healthy = {FACTS(BUSY("2", 100), CLOCK("", 0), NOMINAL)};
    struct made_run *const run = *state;

    declare(run, &healthy);
    for (int second = 0; second < 30; second++)
        play(run, second == 10 || second == 11 ? &scenarios[0] : &healthy, 1);
    assert_string_equal(found(run, 0, 30),
                        arena_printf(&run->arena, "%s (for 2.0 s of 30.0 s, from 10.0 s to 12.0 s)",
                                     scenarios[0].expected));
    assert_string_equal(found(run, 9, 10), "");
    assert_string_equal(found(run, 11, 12), scenarios[0].expected);
    assert_string_equal(found(run, 12, 13), "");
}

/* So high that a millisecond still has a whole count. */
static const struct scenario hot = {FACTS({"Heat limit [%]", "2", 1000, 0})},
                             cool = {FACTS({"Heat limit [%]", "2", 0, 0})};

#define HOT "throttled: CPU 2 is throttled by heat"

static void an_episode_shows_when_the_ring_holds_a_few_milliseconds(void **state)
{
    struct made_run *const run = *state;

    run->ring_bytes = 0;
    declare(run, &hot);
    made_follow(run);
    for (int ms = 0; ms < 3100; ms++)
        play(run, ms >= 2000 && ms < 3000 ? &hot : &cool, 0.001);
    assert_string_equal(found(run, 3.099, 3.1), HOT);
    for (int ms = 3100; ms < 6000; ms++)
        play(run, &cool, 0.001);
    assert_string_equal(found(run, 5.999, 6), "");
    assert_string_equal(found(run, 0, 6), HOT " (for 1.0 s of 6.0 s, from 2.0 s to 3.0 s)");
}

/* The first 7 of every 10 seconds, and all of those from 5000 s to 5100 s. */
static const struct scenario *on_and_off(int second)
{
    return second % 10 < 7 || second / 100 == 50 ? &hot : &cool;
}

static void a_full_log_keeps_the_episodes_of_a_run_and_of_a_later_group(void **state)
{
    struct made_run *const run = *state;

    run->ring_bytes = 0;
    declare(run, &hot);
    made_follow(run);
    for (int second = 0; second < 20000; second++) {
        if (second == 1003) {
            run->group.since_ns = run->now.time_ns;
            ring_keep(run->ring, &run->now);
        }
        play(run, on_and_off(second), 1);
    }
    assert_string_equal(found(run, 0, 20000),
                        HOT " (for 14030.0 s of 20000.0 s, in 1990 episodes from 0.0 s to "
                            "19997.0 s, the longest from 5000.0 s to 5107.0 s)");
    assert_string_equal(found(run, 1003, 20000),
                        HOT " (for 13327.0 s of 18997.0 s, in 1890 episodes from 1003.0 s to "
                            "19997.0 s, the longest from 5000.0 s to 5107.0 s)");
}

static void a_window_may_cut_what_the_log_has_merged(void **state)
{
    struct made_run *const run = *state;

    run->ring_bytes = 1 << 24;
    declare(run, &hot);
    made_follow(run);
    for (int second = 0; second < 10000; second++)
        play(run, on_and_off(second), 1);
    assert_string_equal(found(run, 102, 104), HOT);
    assert_string_equal(found(run, 107, 110), "");
    assert_string_equal(found(run, 102, 123),
                        HOT " (for 15.0 s of 21.0 s, in 3 episodes from 102.0 s "
                            "to 123.0 s, the longest from 110.0 s to 117.0 s)");
}

static void the_governor_and_limits_are_named(void **state)
{
    const struct scenario capped = {FACTS(BUSY("2", 100), {"Reported clock [MHz]", "2", 800, 3000},
                                          NOMINAL, {"Lowest clock [MHz]", "", 0, 400},
                                          {"Highest clock [MHz]", "2", 800, 3900})};
    struct made_run *const run = *state;

    run->machine.cpus[2].governor = "powersave";
    declare(run, &capped);
    play(run, &capped, 1);
    assert_string_equal(found(run, 0, 1),
                        "slow-core: CPU 2 is 100 % busy at 800 MHz, by cpufreq; its base clock is "
                        "3100 MHz; the governor is powersave; the limits are 400 to 800 MHz");
}

static void coverage_is_low_below_15_percent(void **state)
{
    struct made_run *const run = *state;
    const size_t event = made_event(run, "r1", DOMAIN_CPU, AGGREGATE_SUM);

    run->channels[event].source = "perf_event";
    made_count(run, event, 3, 100, 1, 0.25);
    made_tick(run, 1);
    made_count(run, event, 3, 100, 1, 0.05);
    made_tick(run, 1);
    assert_string_equal(found(run, 0, 1), "");
    assert_string_equal(found(run, 1, 2), "low-coverage: CPU 3 counted r1 for as little as 5 % of "
                                          "the time; count fewer events at once");
    run->channels[event].source = "task tracking";
    assert_string_equal(found(run, 1, 2), "");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, made_run_setup, made_run_teardown)

int main(void)
{
    enum {
        OWN_TESTS = 7
    };
    struct CMUnitTest tests[OWN_TESTS + COUNT_OF(scenarios)] = {
        TEST(evidence_must_last_half_a_second),
        TEST(an_episode_shows_in_a_long_run_and_then_passes),
        TEST(an_episode_shows_when_the_ring_holds_a_few_milliseconds),
        TEST(a_full_log_keeps_the_episodes_of_a_run_and_of_a_later_group),
        TEST(a_window_may_cut_what_the_log_has_merged),
        TEST(the_governor_and_limits_are_named),
        TEST(coverage_is_low_below_15_percent),
    };

    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        tests[OWN_TESTS + i] = (struct CMUnitTest){.name = scenarios[i].name,
                                                   .test_func = test_scenario,
                                                   .initial_state = (void *)&scenarios[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
