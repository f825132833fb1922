#include "made_run.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/number.h"
#include "percore/metric/findings/findings.h"

uint64_t made_ns(double seconds)
{
    return (uint64_t)llround(seconds * 1e9);
}

static const uint32_t *place_readings(struct made_run *run, enum domain domain)
{
    uint32_t *const map = ARENA_NEW(&run->arena, uint32_t, MADE_CPU_COUNT);

    for (uint32_t cpu = 0; cpu < MADE_CPU_COUNT; cpu++)
        map[cpu] = (uint32_t)run->schema.reading_count + run->machine.cpus[cpu].instance[domain];
    run->schema.reading_count += MADE_CPU_COUNT;
    return map;
}

int made_run_setup(void **state)
{
    static struct core_type types[] = {{.name = "P"}, {.name = "E"}};
    struct made_run *const run = *state = must_have(calloc(1, sizeof(*run)));
    struct machine *const machine = &run->machine;

    *machine =
        (struct machine){.cpu_limit = MADE_CPU_COUNT, .core_types = types, .core_type_count = 2};
    machine->cpus = ARENA_NEW(&run->arena, struct cpu, MADE_CPU_COUNT);
    for (uint32_t cpu = 0; cpu < MADE_CPU_COUNT; cpu++) {
        machine->cpus[cpu] = (struct cpu){
            .known = true,
            .socket = cpu / 4,
            .core = cpu / 2 % 2,
            .instance = {cpu, cpu / 2 * 2, cpu / 4 * 4, cpu / 4 * 4, 0},
        };
        cpuset_add(&machine->online, cpu);
    }
    run->ring_bytes = 1 << 22;
    run->group = (struct bound_group){group_new(&run->arena, "MADE"), .events = run->events,
                                      .metrics = run->metrics};
    run->schema = (struct schema){
        .machine = machine,
        .measured = cpuset_to_list(&run->arena, &machine->online),
        .channels = run->channels,
        .groups = &run->group,
        .group_count = 1,
        .evidence = &run->group,
    };
    run->schema.presence_of_cpu = place_readings(run, DOMAIN_CPU);
    return 0;
}

int made_run_teardown(void **state)
{
    struct made_run *const run = *state;

    if (run->ring) {
        findings_log_free(ring_history(run->ring)->findings);
        ring_free(run->ring);
    }
    snapshot_free(&run->now);
    arena_free(&run->arena);
    free(run);
    return 0;
}

size_t made_event(struct made_run *run, const char *name, enum domain domain,
                  enum aggregation aggregation)
{
    const size_t index = run->group.event_count++;
    const struct term term = {index, 1};

    run->group.shown_event_count = run->schema.channel_count = index + 1;
    run->channels[index] = (struct channel){.name = name,
                                            .source = "perf_event",
                                            .scale = 1,
                                            .domain = domain,
                                            .aggregation = aggregation,
                                            .reading_of_cpu = place_readings(run, domain)};
    run->bindings[index][0] = run->bindings[index][1] =
        (struct binding){.terms = ARENA_COPY(&run->arena, &term, 1), .term_count = 1};
    run->events[index] = (struct bound_event){.name = name,
                                              .counter = "",
                                              .domain = domain,
                                              .aggregation = aggregation,
                                              .bindings = run->bindings[index]};
    return index;
}

static const struct formula *bind_name(const struct formula *node, void *context)
{
    struct made_run *const run = context;
    struct bound_metric *const metric = &run->metrics[run->group.metric_count];
    struct formula input = {.kind = FORMULA_INPUT,
                            .name = node->name,
                            .input = strcmp(node->name, "cpus") == 0 ? INPUT_CPUS : INPUT_TIME};

    for (size_t i = 0; i < run->group.event_count; i++) {
        if (strcmp(node->name, run->events[i].name) != 0)
            continue;
        input.input = INPUT_FIRST_EVENT + i;
        *(size_t *)ARENA_PUSH(&run->arena, metric->events, metric->event_count) = i;
    }
    return ARENA_COPY(&run->arena, &input, 1);
}

void made_metric(struct made_run *run, const char *name, const char *formula)
{
    struct error error;
    struct bound_metric *const metric = &run->metrics[run->group.metric_count];

    metric->name = name;
    metric->label = metric_label_parse(&run->arena, name, NULL);
    metric->formula =
        formula_rewrite(&run->arena, formula_parse(&run->arena, formula, &error), bind_name, run);
    run->group.metric_count++;
}

void made_start(struct made_run *run)
{
    if (run->ring)
        return;
    run->ring = ring_new(run->ring_bytes);
    snapshot_set_schema(&run->now, &run->schema);
    ring_reserve(run->ring, &run->schema);
    ring_write(run->ring, &run->now);
    ring_keep(run->ring, &run->now);
}

void made_count(struct made_run *run, size_t event, uint32_t cpu, double count, double enabled_s,
                double running_s)
{
    made_start(run);

    struct reading *const total = &run->now.readings[run->channels[event].reading_of_cpu[cpu]];

    reading_add(total, (uint64_t)llround(count), made_ns(enabled_s), made_ns(running_s));
    total->watched_ns += made_ns(enabled_s);
}

void made_tick(struct made_run *run, double seconds)
{
    made_start(run);
    for (uint32_t cpu = 0; cpu < run->schema.measured.count; cpu++)
        if (!cpuset_has(&run->offline, cpu))
            run->now.readings[run->schema.presence_of_cpu[cpu]].watched_ns += made_ns(seconds);
    run->now.time_ns += made_ns(seconds);
    ring_write(run->ring, &run->now);
    findings_log_update(ring_history(run->ring));
}

void made_follow(struct made_run *run)
{
    made_start(run);
    ring_set_findings(run->ring, findings_log_new(FINDINGS_LIVE));
}

struct table *made_table(struct made_run *run, double from_s, double to_s, enum by by)
{
    const struct history *const history = ring_history(run->ring);
    struct snapshot from = {0}, to = {0};

    history->at(history, made_ns(from_s), &from);
    history->at(history, made_ns(to_s), &to);

    struct table *const table = table_build(&run->arena, &from, &to, &run->group, by);

    snapshot_free(&from);
    snapshot_free(&to);
    return table;
}
