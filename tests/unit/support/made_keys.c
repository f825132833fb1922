#include "made_keys.h"

#include <stdlib.h>
#include <string.h>

#include "percore/bind/bind.h"
#include "percore/snapshot/breakdown_log.h"
#include "percore/snapshot/breakdown_sum.h"

struct made_keys {
    struct breakdown_log *log;
    struct breakdown_sum *sums[BREAKDOWN_KIND_COUNT];
};

int made_keys_setup(void **state)
{
    made_run_setup(state);

    struct made_run *const run = *state;

    run->keys = ARENA_NEW(&run->arena, struct made_keys, 1);
    run->keys->log = breakdown_log_new(1 << 26);
    return 0;
}

int made_keys_teardown(void **state)
{
    const struct made_run *const run = *state;

    for (size_t kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++)
        breakdown_sum_free(run->keys->sums[kind]);
    breakdown_log_free(run->keys->log);
    return made_run_teardown(state);
}

static bool resolve(const struct resolver *resolver, const struct group_event *wanted,
                    struct suggestion *suggestion, struct named_event *named, struct error *error)
{
    static struct binding absent[2] = {{.absence = ABSENT_UNSUPPORTED, .cause = "it was not made"},
                                       {.absence = ABSENT_UNSUPPORTED, .cause = "it was not made"}};
    struct made_run *const run = resolver->context;

    (void)suggestion, (void)error;
    *named = (struct named_event){{wanted->name, .bindings = absent}, .bindings = absent};
    for (size_t i = 0; i < run->schema.channel_count; i++)
        if (strcmp(run->events[i].name, wanted->name) == 0)
            *named = (struct named_event){run->events[i], .bindings = run->bindings[i]};
    named->event.counter = wanted->counter;
    named->event.unit = named->event.unit ?: "";
    return true;
}

void made_group(struct made_run *run, const char *text)
{
    struct error error;
    const struct group *const group = group_parse(&run->arena, "MADE", NULL, text, &error);
    const struct resolver resolver = {&run->arena, &run->machine,
                                      schema_measured_types(&run->arena, &run->schema), resolve,
                                      .context = run};

    if (!group || !bind_group(&resolver, group, &run->group, &error))
        abort();
}

struct key made_thread(const char *name, int32_t tid, const char *command, int32_t pid)
{
    return (struct key){KEY_THREAD,
                        .tid = tid,
                        .pid = pid,
                        .thread_serial = (uint32_t)tid,
                        .process_serial = (uint32_t)pid,
                        .name = name,
                        .command = command,
                        .cgroup = "/"};
}

struct key made_irq(enum key_kind kind, const char *name)
{
    return (struct key){kind, .name = name, .command = "", .cgroup = ""};
}

struct key made_cgroup(const char *path)
{
    return (struct key){KEY_CGROUP, .name = "", .command = "", .cgroup = path};
}

void made_key_count(struct made_run *run, struct key key, uint32_t cpu, struct key_count count)
{
    enum breakdown_kind kind = key.kind >= KEY_IRQ ? BREAKDOWN_IRQS : BREAKDOWN_TASKS;

    if (count.counter >= KEY_POLLED_NS && count.counter < KEY_QUANTITY_COUNT)
        kind = BREAKDOWN_CGROUPS;
    if (!run->keys->sums[kind])
        run->keys->sums[kind] = breakdown_sum_new(kind, WINDOW_KEY_LIMIT);
    breakdown_sum_add(run->keys->sums[kind], &key, cpu, &count, 1);
}

void made_key_ran(struct made_run *run, struct key key, uint32_t cpu, double time_s, double wait_s)
{
    const uint64_t time_ns = made_ns(time_s);

    made_key_count(run, key, cpu, (struct key_count){KEY_TIME_NS, 0, time_ns, .covered = time_ns});
    made_key_count(run, key, cpu,
                   (struct key_count){KEY_WAIT_NS, 0, made_ns(wait_s), .covered = time_ns});
}

void made_key_tick(struct made_run *run, double seconds)
{
    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++) {
        if (!run->keys->sums[kind])
            continue;

        struct breakdown breakdown = *breakdown_sum_result(run->keys->sums[kind]);

        breakdown.watched_ns = made_ns(seconds);
        breakdown.period = (struct period){run->now.time_ns, run->now.time_ns + made_ns(seconds)};
        breakdown_log_append(run->keys->log, &breakdown);
        breakdown_sum_free(run->keys->sums[kind]);
        run->keys->sums[kind] = breakdown_sum_new(kind, WINDOW_KEY_LIMIT);
    }
    made_start(run);
    ring_set_breakdowns(run->ring, breakdown_log_store(run->keys->log));
    made_tick(run, seconds);
}

struct table *made_key_table(struct made_run *run, double from_s, double to_s,
                             struct key_table_request request)
{
    return table_keys_build(&run->arena, ring_history(run->ring),
                            (struct period){made_ns(from_s), made_ns(to_s)}, &run->group, &request);
}
