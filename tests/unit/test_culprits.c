/* Findings name who caused them, from samples, from the log and from digests alike. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/text.h"
#include "percore/metric/findings/digest_writer.h"
#include "percore/metric/findings/findings.h"
#include "percore/snapshot/breakdown_log.h"
#include "percore/snapshot/breakdown_sum.h"
#include "support/made_run.h"

enum {
    MOST_ACTORS = 6,
    CPU = 2, /* Everything happens here, unless it says otherwise. Its sibling is CPU 3. */
};

/* Times are in percent of a second. */
struct task {
    const char *name; /* "" for what stands under `other` */
    int32_t pid;
    double time, wait;
    uint64_t switches;           /* 0 for 100 */
    uint32_t threads, processes; /* The task is there this many times, with rising ids. */
    int32_t cpu_offset;
    enum key_owner owner;
    const char *cgroup;
    uint32_t estimates; /* of its time */
};

struct quota {
    const char *cgroup;
    uint64_t throttled_of_10, percent;
};

struct irq {
    const char *name;
    uint64_t count;
    double time; /* 0 if it is not known */
};

/* The evidence of CPU 2 in percent. All other CPUs idle. */
struct evidence {
    double waiting, busy, irq, workload, sibling, device_interrupts;
};

struct second {
    const char *name, *expected;
    struct evidence evidence;
    struct task tasks[MOST_ACTORS];
    struct quota quotas[MOST_ACTORS];
    struct irq irqs[MOST_ACTORS];
    bool is_pinned, is_isolated;
    enum scope scope;
};

#define EVIDENCE(...) .evidence = {__VA_ARGS__}
#define TASKS(...) .tasks = {__VA_ARGS__}
#define TASK(name_, pid_, ...)                          \
    {                                                   \
        .name = name_, .pid = pid_, .time = __VA_ARGS__ \
    }
#define OURS .owner = OWNER_WORKLOAD
#define CROWD(by, percent)                                                        \
    "oversubscribed: CPU 2 is oversubscribed" by ": threads wait for it " percent \
    " % of the time, with 7 of the machine's CPUs idle"
#define INTRUDED(who) "disturbed: CPU 2 is pinned to, yet other tasks take 50 % of its time" who
#define HALF_TAKEN EVIDENCE(.busy = 100, .workload = 50), .is_pinned = true
#define QUOTA(cpus) "quota: " cpus " work that a CPU quota throttles: "
#define FIFTH " (stopped in 100 % of its periods, at 20 % of a CPU)"
#define IRQ_TIME "interrupts: CPU 2 spends 30 % of its time on interrupts"

static const struct second cases[] = {
    {"three spinners", CROWD(" by spin-10, spin-11 and spin-12", "200"),
     EVIDENCE(.waiting = 200, .busy = 100),
     TASKS(TASK("spin", 10, 33, .wait = 67, .threads = 3), TASK("kworker", 5, 0.5, .wait = 2))},
    {"two spinners", CROWD(" by a-10 and b-11", "100"), EVIDENCE(.waiting = 100, .busy = 100),
     TASKS(TASK("a", 10, 50, .wait = 50), TASK("b", 11, 50, .wait = 50))},
    {"a crowd without a breakdown", CROWD("", "200"), EVIDENCE(.waiting = 200, .busy = 100)},
    {"one waiter without a breakdown", "", EVIDENCE(.waiting = 100, .busy = 100)},
    {"a crowd that is hidden", CROWD("", "200"), EVIDENCE(.waiting = 200, .busy = 100),
     TASKS(TASK("mine", 10, 20, .wait = 40))},
    {"many threads are their process", CROWD(" by pool-10", "900"),
     EVIDENCE(.waiting = 900, .busy = 100), TASKS(TASK("pool", 10, 10, .wait = 90, .threads = 10))},
    {"a workload among strangers", CROWD(" by a-10, a-11 and b-20", "201"),
     EVIDENCE(.waiting = 67, .busy = 100),
     TASKS(TASK("a", 10, 33, .wait = 67, .processes = 2), TASK("b", 20, 33, .wait = 67, OURS)),
     .scope = SCOPE_TASK},
    {"an intruder that only /proc shows, while percore's start hides it, is no crowd", "",
     EVIDENCE(.waiting = 100, .busy = 100, .workload = 95), .is_pinned = true,
     TASKS(TASK("a", 10, 50, .wait = 50, .estimates = ESTIMATE_POLLED),
           TASK("b", 20, 50, .wait = 50, OURS))},
    {"a ping-pong", "", EVIDENCE(.waiting = 100, .busy = 100),
     TASKS(TASK("ping", 10, 50, .wait = 50, .switches = 100000, .processes = 2))},
    {"a pipeline", "", EVIDENCE(.waiting = 95, .busy = 100),
     TASKS(TASK("head", 10, 10, .wait = 85), TASK("gzip", 11, 90, .wait = 10))},
    {"background work", "", EVIDENCE(.waiting = 300, .busy = 100),
     TASKS(TASK("job", 10, 95.5, .wait = 4.5),
           TASK("nice", 20, 1.5, .wait = 98.5, .processes = 3))},
    {"a real-time hog", CROWD(" by rt-10 and starved-20", "99"),
     EVIDENCE(.waiting = 99, .busy = 100),
     TASKS(TASK("rt", 10, 95, .wait = 5, .switches = 1), TASK("starved", 20, 5, .wait = 94))},
    {"percore itself", "", EVIDENCE(.waiting = 100, .busy = 100),
     TASKS(TASK("job", 10, 50, .wait = 50),
           TASK("percore", 20, 50, .wait = 50, .owner = OWNER_PERCORE))},
    {"waiting for an idle CPU", "", EVIDENCE(.waiting = 280, .busy = 20)},

    {"a quota", QUOTA("CPU 2 runs") "/a" FIFTH, EVIDENCE(.waiting = 80, .busy = 20),
     TASKS(TASK("job", 10, 20, .wait = 80, .cgroup = "/a")), .quotas = {{"/a", 10, 20}}},
    {"a quota beside a spinner", QUOTA("CPU 2 runs") "/a" FIFTH,
     EVIDENCE(.waiting = 300, .busy = 100),
     TASKS(TASK("job", 10, 7, .wait = 93, .threads = 3, .cgroup = "/a"),
           TASK("spin", 20, 79, .wait = 21)),
     .quotas = {{"/a", 10, 20}}},
    {"two quotas",
     QUOTA("CPUs 2,5 run") "/a" FIFTH " and /b (stopped in 50 % of its periods, at 150 % of a CPU)",
     TASKS(TASK("job", 10, 20, .cgroup = "/a/below"),
           TASK("job", 20, 90, .cgroup = "/b", .cpu_offset = 3),
           TASK("job", 30, 90, .cgroup = "/ab", .cpu_offset = 4)),
     .quotas = {{"/b", 5, 150}, {"/a", 10, 20}}},
    {"a quota that is seldom reached", "", TASKS(TASK("job", 10, 20, .cgroup = "/a")),
     .quotas = {{"/a", 2, 20}}},
    {"only the workload's quota", QUOTA("CPU 2 runs") "/b" FIFTH,
     TASKS(TASK("job", 10, 20, .cgroup = "/a"), TASK("job", 20, 20, .cgroup = "/b", OURS)),
     .quotas = {{"/a", 10, 20}, {"/b", 10, 20}}, .scope = SCOPE_CGROUP},
    {"a quota on a CPU that is not measured", "",
     TASKS(TASK("job", 10, 20, .cgroup = "/a", .cpu_offset = 5)), .quotas = {{"/a", 10, 20}}},

    {"an intruder is told of once", INTRUDED(": cron-20"), EVIDENCE(100, 100, .workload = 50),
     .is_pinned = true,
     TASKS(TASK("job", 10, 45, .wait = 50, OURS), TASK("cron", 20, 49, .wait = 50),
           TASK("percore", 30, 5, .owner = OWNER_PERCORE), TASK("kworker", 5, 1),
           TASK("elsewhere", 40, 100, .cpu_offset = 2))},
    {"percore's time elsewhere hides no intruder", INTRUDED(": cron-20"),
     EVIDENCE(.busy = 100, .workload = 90), .is_pinned = true,
     TASKS(TASK("job", 10, 50, OURS), TASK("cron", 20, 50),
           TASK("percore", 30, 40, .owner = OWNER_PERCORE, .cpu_offset = 2))},
    {"a swarm is its command", INTRUDED(": cc1 and make-9"), HALF_TAKEN,
     TASKS(TASK("cc1", 100, 0.1, .processes = 400), TASK("make", 9, 10))},
    {"one of many is itself", INTRUDED(": postgres-7"), HALF_TAKEN,
     TASKS(TASK("postgres", 100, 0.05, .processes = 100), TASK("postgres", 7, 45))},
    {"a handful at most", INTRUDED(": b-20, b-21, b-22, b-23, a-10 and 3 more"), HALF_TAKEN,
     TASKS(TASK("a", 10, 6, .processes = 4), TASK("b", 20, 6.5, .processes = 4))},
    {"most is under other", INTRUDED(""), HALF_TAKEN, TASKS(TASK("", 0, 40), TASK("sshd", 9, 10))},
    {"most was not seen", INTRUDED(""), HALF_TAKEN, TASKS(TASK("sshd", 9, 10))},
    {"a hostile name", INTRUDED(": {0}[?[2J]{a|b}?%s-9"), HALF_TAKEN,
     TASKS(TASK("{0}[\033[2J]{a|b}\xff%s", 9, 50))},
    {"an isolated CPU",
     "disturbed: CPU 2 is isolated, yet other tasks take 40 % of its time: cron-9",
     EVIDENCE(.busy = 40), TASKS(TASK("cron", 9, 40)), .is_isolated = true},
    {"the sibling",
     "shared-core: CPU 2 shares its core with other work: the SMT sibling is 90 % busy with gzip-9",
     EVIDENCE(.busy = 100, .workload = 100, .sibling = 90), .is_pinned = true,
     TASKS(TASK("job", 10, 100, OURS), TASK("gzip", 9, 90, .cpu_offset = 1))},

    {"interrupts by their number", IRQ_TIME ": NET_RX (9000 a second) and eth0 (8000 a second)",
     EVIDENCE(.busy = 50, .irq = 30),
     .irqs = {{"eth0", 8000, 0}, {"NET_RX", 9000, 0}, {"LOC", 1000, 0}, {"sata", 200, 0}}},
    {"interrupts by their durations", IRQ_TIME ": slow (50 a second, 28 % of a CPU)",
     EVIDENCE(.busy = 30), .irqs = {{"slow", 50, 28}, {"quick", 9000, 1}, {"LOC", 1000, 1}}},
    {"interrupts without a breakdown", "", EVIDENCE(.busy = 50, .irq = 30)},
    {"more than any tick", "interrupts: CPU 2 spends 60 % of its time on interrupts",
     EVIDENCE(.busy = 70, .irq = 60)},
    {"the tick", "", EVIDENCE(.busy = 100, .irq = 30),
     .irqs = {{"LOC", 1000, 0}, {"TIMER", 300, 0}, {"sata", 20, 0}}},
    {"a storm of timers", IRQ_TIME ": LOC (90000 a second)", EVIDENCE(.busy = 100, .irq = 30),
     .irqs = {{"LOC", 90000, 0}}},
    {"interrupts on a pinned CPU are told of once",
     "disturbed: CPU 2 is disturbed by interrupts, 8000 a second from devices, for 30 % of the "
     "time: eth0 (8000 a second)",
     EVIDENCE(.busy = 30, .irq = 30, .device_interrupts = 8000), .is_pinned = true,
     .irqs = {{"eth0", 8000, 0}, {"LOC", 1000, 0}}},
};

struct stored_digest {
    struct period period;
    const char *text;
};

struct scene {
    struct digest_store store; /* It comes first, so that its address is the scene's. */
    struct stored_digest *digests;
    size_t digest_count;
    struct digest_writer *writer;
    struct made_run *run;
    struct breakdown_log *log;
    uint64_t unwatched_ns;     /* The start of each breakdown is missing. */
    const char *old, *new;     /* In the digests, one text is replaced by the other. */
    const struct table *table; /* of the last search */
};

static void keep_digest(void *context, struct period period, const char *text)
{
    struct scene *const scene = context;

    *ARENA_PUSH(&scene->run->arena, scene->digests, scene->digest_count) =
        (struct stored_digest){period, arena_strdup(&scene->run->arena, text)};
}

static char *find_digest(struct digest_store *store, uint64_t from_ns, uint64_t due_ns,
                         uint64_t *to_ns)
{
    const struct scene *const scene = (const struct scene *)store;

    for (size_t i = 0; i < scene->digest_count; i++) {
        const char *text = scene->digests[i].text;

        if (scene->digests[i].period.from_ns != from_ns || scene->digests[i].period.to_ns != due_ns)
            continue;
        if (scene->old) {
            const char *const place = strstr(text, scene->old);

            assert_non_null(place);
            text = arena_printf(&scene->run->arena, "%.*s%s%s", (int)(place - text), text,
                                scene->new, place + strlen(scene->old));
        }
        *to_ns = due_ns;
        return strdup(text);
    }
    return NULL;
}

static const char *const metrics[] = {
    "Waiting [%]",       "Idle [%]",         "Task time [%]",          "IRQ [%]",
    "Workload time [%]", "Sibling busy [%]", "Device interrupts [/s]", "Idle CPUs"};

/* CPU 7 is not measured. */
static struct scene *scene_new(const struct second *first)
{
    struct scene *const scene = must_have(calloc(1, sizeof(*scene)));
    void *state;

    made_run_setup(&state);

    struct made_run *const run = scene->run = state;

    run->ring_bytes = 1 << 25;
    run->schema.measured.count--;
    run->schema.scope = first->scope;
    if (first->is_pinned)
        cpuset_add(&run->schema.pinned, CPU);
    if (first->is_isolated)
        cpuset_add(&run->machine.isolated, CPU);
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        const char *const event = arena_printf(&run->arena, "e%zu", i);

        made_event(run, event, DOMAIN_CPU, AGGREGATE_SUM);
        run->events[i].scope = first->scope;
        made_metric(run, metrics[i], arena_printf(&run->arena, "%s/time", event));
    }
    made_follow(run);
    scene->store.find = find_digest;
    scene->log = breakdown_log_new(1 << 30);
    ring_set_breakdowns(run->ring, breakdown_log_store(scene->log));
    scene->writer = digest_writer_new(keep_digest, scene);
    digest_writer_add(scene->writer, ring_history(run->ring), &run->now);
    return scene;
}

static void scene_free(struct scene *scene)
{
    digest_writer_free(scene->writer);
    made_run_teardown(&(void *){scene->run});
    breakdown_log_free(scene->log);
    free(scene);
}

static void add(struct breakdown_sum *sum, const struct key *key, uint32_t cpu,
                enum key_quantity quantity, uint64_t count)
{
    breakdown_sum_add(sum, key, cpu, &(struct key_count){quantity, 0, count, .covered = 0}, 1);
}

static uint64_t ns_of(double percent)
{
    return (uint64_t)llround(percent * 1e7);
}

static void add_task(struct breakdown_sum *sum, const struct task *task)
{
    const uint32_t cpu = (uint32_t)(CPU + task->cpu_offset);

    for (int32_t i = 0; i < (int32_t)(task->threads ?: task->processes ?: 1); i++) {
        const int32_t tid = task->pid + i, pid = task->threads ? task->pid : tid;
        const struct key key = *task->name
                                   ? (struct key){KEY_THREAD, task->owner,   .tid = tid,
                                                  pid,        (uint32_t)tid, (uint32_t)pid,
                                                  task->name, task->name,    task->cgroup ?: "/"}
                                   : key_other(task->owner, OTHER_UNSEEN);

        breakdown_sum_add(
            sum, &key, cpu,
            &(struct key_count){KEY_TIME_NS, task->estimates, ns_of(task->time), .covered = 0}, 1);
        add(sum, &key, cpu, KEY_WAIT_NS, ns_of(task->wait));
        add(sum, &key, cpu, KEY_SWITCHES, task->switches ?: 100);
    }
}

static void add_quota(struct breakdown_sum *sum, const struct quota *quota)
{
    const struct key key = {KEY_CGROUP, .name = "", .command = "", .cgroup = quota->cgroup};

    add(sum, &key, NO_CPU, KEY_PERIODS, 10);
    add(sum, &key, NO_CPU, KEY_THROTTLED_PERIODS, quota->throttled_of_10);
    add(sum, &key, NO_CPU, KEY_PERIOD_NS, NS_PER_S);
    add(sum, &key, NO_CPU, KEY_QUOTA_NS, ns_of((double)quota->percent));
}

static void add_irq(struct breakdown_sum *sum, const struct irq *irq)
{
    const struct key key = {KEY_IRQ, .name = irq->name, .command = "", .cgroup = ""};

    add(sum, &key, CPU, KEY_INTERRUPTS, irq->count);
    if (irq->time > 0)
        add(sum, &key, CPU, KEY_INTERRUPT_NS, ns_of(irq->time));
}

static void add_breakdown(struct scene *scene, const struct second *it, enum breakdown_kind kind)
{
    struct breakdown_sum *const sum = breakdown_sum_new(kind, STORED_KEY_LIMIT);
    const uint64_t now_ns = scene->run->now.time_ns;

    for (size_t i = 0; i < MOST_ACTORS; i++) {
        if (kind == BREAKDOWN_TASKS && it->tasks[i].name)
            add_task(sum, &it->tasks[i]);
        if (kind == BREAKDOWN_CGROUPS && it->quotas[i].cgroup)
            add_quota(sum, &it->quotas[i]);
        if (kind == BREAKDOWN_IRQS && it->irqs[i].name)
            add_irq(sum, &it->irqs[i]);
    }
    breakdown_sum_append(sum, &(struct breakdown){kind,
                                                  {now_ns + scene->unwatched_ns, now_ns + NS_PER_S},
                                                  .watched_ns = NS_PER_S - scene->unwatched_ns});
    if (breakdown_sum_result(sum)->item_count)
        breakdown_log_append(scene->log, breakdown_sum_result(sum));
    breakdown_sum_free(sum);
}

static void play(struct scene *scene, const struct second *it, int seconds)
{
    const struct evidence *const is = &it->evidence;
    const double here[] = {is->waiting,  100 - is->busy, is->busy - is->irq,    is->irq,
                           is->workload, is->sibling,    is->device_interrupts, 7};
    const double elsewhere[COUNT_OF(metrics)] = {0, 100};

    while (seconds--) {
        for (size_t i = 0; i < COUNT_OF(metrics); i++)
            for (uint32_t cpu = 0; cpu < MADE_CPU_COUNT; cpu++)
                made_count(scene->run, i, cpu, (cpu == CPU ? here : elsewhere)[i], 1, 1);
        for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++)
            add_breakdown(scene, it, kind);
        made_tick(scene->run, 1);
        digest_writer_add(scene->writer, ring_history(scene->run->ring), &scene->run->now);
    }
}

/* A ring whose log, digests and breakdowns can each be hidden. */
enum way {
    BY_LOG = 1,
    BY_DIGESTS = 2,
    BY_BREAKDOWNS = 4,
};

static const char *search(struct scene *scene, uint32_t ways)
{
    struct made_run *const run = scene->run;
    struct history *const history = (struct history *)ring_history(run->ring);
    const struct history whole = *history;
    struct table *const table = made_table(run, 0, seconds_from_ns(run->now.time_ns), BY_CPU);
    const char *text = NULL;

    history->findings = ways & BY_LOG ? whole.findings : NULL;
    history->digests = ways & BY_DIGESTS ? &scene->store : NULL;
    history->breakdowns = ways & BY_BREAKDOWNS ? whole.breakdowns : NULL;
    findings_add(&run->arena, table, history);
    *history = whole;
    scene->table = table;
    for (size_t i = 0; i < table->finding_count; i++)
        text = text_join(
            &run->arena, text, "\n",
            arena_printf(&run->arena, "%s: %s", table->findings[i].kind, table->findings[i].text));
    return text ?: "";
}

/* The run must last a multiple of 16 s, so that digests cover all of it. */
static void assert_found(struct scene *scene, const char *expected)
{
    assert_string_equal(search(scene, BY_BREAKDOWNS), expected);
    assert_string_equal(search(scene, BY_LOG), expected);
    assert_string_equal(search(scene, BY_DIGESTS), expected);
}

static void test_case(void **state)
{
    const struct second *const it = *state;
    struct scene *const scene = scene_new(it);

    play(scene, it, 16);
    assert_found(scene, it->expected);
    scene_free(scene);
}

static struct second intruder(const char *name, int32_t pid)
{
    return (struct second){HALF_TAKEN, TASKS(TASK(name, pid, 50))};
}

static void play_intruder(struct scene *scene, const char *name, int32_t pid, int seconds)
{
    const struct second it = intruder(name, pid);

    play(scene, &it, seconds);
}

static int setup(void **state)
{
    *state = scene_new(&(struct second){.is_pinned = true});
    return 0;
}

static int teardown(void **state)
{
    scene_free(*state);
    return 0;
}

static void who_has_the_keys_that_the_sentence_names(void **state)
{
    struct scene *const scene = *state;

    play(scene,
         &(struct second){HALF_TAKEN, TASKS(TASK("a\033", 10, 10, .threads = 2),
                                            TASK("pool", 20, 3, .threads = 10))},
         16);
    assert_found(scene, INTRUDED(": pool-20, a?-10 and a?-11"));

    const struct key *const who = scene->table->findings->who;

    assert_int_equal(scene->table->findings->who_count, 3);
    assert_true(who[0].kind == KEY_PROCESS && who[0].pid == 20);
    assert_true(who[2].kind == KEY_THREAD && who[2].pid == 10 && who[2].tid == 11);
    assert_string_equal(who[2].name, "a\033");
}

static void a_task_has_its_last_name(void **state)
{
    play_intruder(*state, "sh", 9, 15);
    play_intruder(*state, "gzip", 9, 1);
    assert_found(*state, INTRUDED(": gzip-9"));
}

static void one_process_after_another_is_a_swarm(void **state)
{
    for (int32_t i = 0; i < 64; i++)
        play_intruder(*state, "cc1", 100 + i, 1);
    assert_found(*state, INTRUDED(": cc1"));
}

static void a_brief_intruder_is_a_bystander_of_a_long_window(void **state)
{
    play_intruder(*state, "cron", 8, 1);
    play_intruder(*state, "backup", 9, 31);
    assert_found(*state, INTRUDED(": backup-9"));
}

static void a_late_intruder_gets_into_a_full_list(void **state)
{
    struct scene *const scene = *state;

    for (int32_t i = 0; i < 32; i++)
        play_intruder(scene, arena_printf(&scene->run->arena, "early%d", i), 100 + i, 3);
    play_intruder(scene, "late", 9, 160);
    assert_found(scene, INTRUDED(": late-9"));
}

static void those_who_found_no_room_are_counted(void **state)
{
    struct second it = {HALF_TAKEN};

    for (int32_t i = 0; i < 5; i++)
        it.tasks[i] = (struct task)TASK(&"abcde"[i], 10 * (i + 1), 2, .processes = 5);
    play(*state, &it, 16);
    assert_found(
        *state,
        INTRUDED(": abcde-10, abcde-11, abcde-12, abcde-13, abcde-14 and at least 20 more"));
}

static void a_name_must_hold_for_half_of_the_time(void **state)
{
    play_intruder(*state, "cron", 9, 7);
    play_intruder(*state, "", 0, 9);
    assert_found(*state, INTRUDED(""));
}

static void a_breakdown_must_cover_a_quarter_of_the_step(void **state)
{
    struct scene *const scene = *state;

    scene->unwatched_ns = 800 * NS_PER_MS;
    play_intruder(scene, "cron", 9, 1);
    assert_string_equal(search(scene, BY_BREAKDOWNS), INTRUDED(""));
    scene->unwatched_ns = 100 * NS_PER_MS;
    play(scene, &(struct second){HALF_TAKEN, TASKS(TASK("cron", 9, 45))}, 1);
    assert_string_equal(search(scene, BY_BREAKDOWNS), INTRUDED(": cron-9"));
    assert_string_equal(search(scene, 0), INTRUDED(""));
}

static void a_full_log_keeps_the_names(void **state)
{
    play_intruder(*state, "cron", 8, 512);
    play_intruder(*state, "backup", 9, 1536);
    assert_found(*state, INTRUDED(": backup-9 and cron-8"));
}

static void each_quota_keeps_its_own_figures_over_time(void **state)
{
    struct second it = {
        TASKS(TASK("job", 10, 20, .cgroup = "/a"), TASK("job", 20, 20, .cgroup = "/b")),
        .quotas = {{"/a", 10, 20}}};

    play(*state, &it, 31);
    it.quotas[0].throttled_of_10 = 8;
    it.quotas[1] = (struct quota){"/b", 3, 50};
    play(*state, &it, 1);
    assert_found(*state, QUOTA("CPU 2 runs") "/a (stopped in 80-100 % of its periods, at 20 % of a "
                                             "CPU) and /b (stopped in 30 % of its periods, at 50 % "
                                             "of a CPU)");
}

static void a_digest_with_impossible_culprits_is_passed_over(void **state)
{
    static const char *const edits[][2] = {
        {"\"known_ns\":", "\"known_ns\":1"},   {"\"met\":", "\"met\":-"},
        {"\"keys\":", "\"keys\":1,\"x\":"},    {"\"thread\"", "\"idle\""},
        {"\"name\":", "\"name\":1,\"x\":"},    {"\"tid\":", "\"tid\":-"},
        {"\"serials\":[", "\"serials\":[-"},   {"\"weight_ns\":", "\"weight_ns\":-"},
        {"\"credit_ns\":", "\"credit_ns\":1"}, {"\"lowest\":[null", "\"lowest\":[1"},
    };
    struct scene *const scene = *state;

    play_intruder(scene, "cron", 9, 16);
    scene->old = "\"name\":\"cron";
    scene->new = "\"name\":\"digest";
    assert_string_equal(search(scene, BY_DIGESTS | BY_BREAKDOWNS), INTRUDED(": digest-9"));
    memcpy(strstr(scene->digests->text, "cron"), "CRON", 4);
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        scene->old = edits[i][0];
        scene->new = edits[i][1];
        assert_string_equal(search(scene, BY_DIGESTS | BY_BREAKDOWNS), INTRUDED(": cron-9"));
    }
}

/* The text is as release 0.1 wrote it, and then with names that this build cannot read. */
static void a_finding_that_only_a_digest_has_is_kept(void **state)
{
    struct scene *const scene = *state;

    play(scene, &(struct second){0}, 16);
    scene->digests->text =
        "{\"rules\":1,\"lacks_samples\":true,\"found\":[{\"rule\":\"tasks-on-pinned\",\"cpus\":"
        "\"2\","
        "\"episodes\":1,\"held_ns\":16000000000,\"first\":[0,16000000000],"
        "\"longest\":[0,16000000000],\"last\":[0,16000000000],"
        "\"lowest\":[50.0,null,null,null,null,null],\"highest\":[50.0,null,null,null,null,null]}]}";
    assert_string_equal(search(scene, BY_DIGESTS), INTRUDED(""));
    scene->old = "\"cpus\"";
    scene->new = "\"who\":7,\"cpus\"";
    assert_string_equal(search(scene, BY_DIGESTS), INTRUDED(""));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    const struct CMUnitTest own[] = {
        TEST(who_has_the_keys_that_the_sentence_names),
        TEST(a_task_has_its_last_name),
        TEST(one_process_after_another_is_a_swarm),
        TEST(a_brief_intruder_is_a_bystander_of_a_long_window),
        TEST(a_late_intruder_gets_into_a_full_list),
        TEST(those_who_found_no_room_are_counted),
        TEST(a_name_must_hold_for_half_of_the_time),
        TEST(a_breakdown_must_cover_a_quarter_of_the_step),
        TEST(a_full_log_keeps_the_names),
        TEST(each_quota_keeps_its_own_figures_over_time),
        TEST(a_digest_with_impossible_culprits_is_passed_over),
        TEST(a_finding_that_only_a_digest_has_is_kept),
    };
    struct CMUnitTest tests[COUNT_OF(own) + COUNT_OF(cases)];

    memcpy(tests, own, sizeof(own));
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        tests[COUNT_OF(own) + i] = (struct CMUnitTest){
            .name = cases[i].name, .test_func = test_case, .initial_state = (void *)&cases[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
