/*
 * The log has an entry for each step in which a rule held. When there are too many, old neighbours
 * are merged into one entry, which still has their exact episodes, CPUs and values, and their
 * culprits.
 */
#include "log.h"

#include <stdlib.h>
#include <sys/param.h>

#include "walk.h"

/* A period of this length is walked in less time than a frame takes. */
#define BRIEF_NS (8 * EVIDENCE_PERIOD_NS)

enum {
    MOST_ENTRIES = 4096,
    MOST_NAMING_ENTRIES = 1536, /* An entry with a few culprits takes three times the room. */
};

/* Like a rule_result, but consecutive entries share one set of CPUs, since a set is large. */
struct log_entry {
    struct period period; /* All that was checked, which for a digest is more than its episodes. */
    struct episodes episodes;
    struct value_ranges values;
    const struct cpuset *cpus;
    struct culprits *who;
};

struct rule_log {
    struct arena arena;
    struct log_entry *entries; /* Oldest first. */
    size_t count;
};

struct findings_log {
    enum findings_filling filling;
    uint64_t start_ns;
    struct step_walk walk; /* Its history is NULL until it has begun. */
    struct rule_log rules[RULE_COUNT];
};

/* The culprits stay the entry's. */
static struct rule_result result_of(const struct log_entry *entry)
{
    return (struct rule_result){entry->episodes, entry->values, *entry->cpus, entry->who};
}

/* Moves a result into the log, and zeroes it. */
static void add_entry(struct rule_log *log, struct period period, struct rule_result *result)
{
    const struct cpuset *cpus = log->count ? log->entries[log->count - 1].cpus : NULL;

    if (!cpus || !cpuset_equal(cpus, &result->cpus))
        cpus = ARENA_COPY(&log->arena, &result->cpus, 1);
    *ARENA_PUSH(&log->arena, log->entries, log->count) =
        (struct log_entry){period, result->episodes, result->values, cpus, result->who};
    *result = (struct rule_result){0};
}

static void clear_rule(struct rule_log *log)
{
    for (size_t i = 0; i < log->count; i++)
        free(log->entries[i].who);
    arena_free(&log->arena);
    *log = (struct rule_log){0};
}

/* Entries are not merged across a group's start, where the window of its summary will begin. */
static bool has_group_start(const struct schema *schema, uint64_t after_ns, uint64_t until_ns)
{
    for (size_t i = 0; i < schema->group_count; i++) {
        const uint64_t start_ns = step_floor_ns(schema->groups[i].since_ns);

        if (after_ns < start_ns && start_ns <= until_ns)
            return true;
    }
    return false;
}

/*
 * The newest quarter of the entries is never merged. Older time is cut into an eighth as many parts
 * as there are entries, and each part keeps 2 entries at most.
 */
static void merge_old_entries(struct rule_log *log, const struct schema *schema)
{
    const struct log_entry *const first = log->entries, *const end = first + log->count;
    const struct log_entry *const recent = end - log->count / 4;
    const uint64_t grain_ns = (recent->period.from_ns - first->period.from_ns) / (log->count / 8);
    struct period period = first->period;
    struct rule_result sum = {0};
    struct rule_log merged = {0};

    for (const struct log_entry *entry = first; entry < end; entry++) {
        const struct rule_result next = result_of(entry);

        if (entry > first && (entry >= recent || entry->period.to_ns - period.from_ns > grain_ns ||
                              has_group_start(schema, period.from_ns, entry->period.from_ns))) {
            add_entry(&merged, period, &sum);
            period.from_ns = entry->period.from_ns;
        }
        rule_result_append(&sum, &next);
        period.to_ns = entry->period.to_ns;
    }
    add_entry(&merged, period, &sum);
    clear_rule(log);
    *log = merged;
}

struct findings_log *findings_log_new(enum findings_filling filling)
{
    struct findings_log *const log = must_have(calloc(1, sizeof(*log)));

    log->filling = filling;
    return log;
}

static void clear(struct findings_log *log)
{
    walk_end(&log->walk);
    for (size_t i = 0; i < RULE_COUNT; i++)
        clear_rule(&log->rules[i]);
}

void findings_log_free(struct findings_log *log)
{
    if (log)
        clear(log);
    free(log);
}

static bool add_step(struct findings_log *log, uint64_t until_ns)
{
    struct rule_results results = {0};

    if (!walk_step(&log->walk, until_ns, &results))
        return false;
    for (size_t i = 0; i < RULE_COUNT; i++) {
        if (!results.of_rule[i].episodes.count)
            continue;
        if (log->rules[i].count >= (rules[i].blame ? MOST_NAMING_ENTRIES : MOST_ENTRIES))
            merge_old_entries(&log->rules[i], log->walk.reached.schema);
        add_entry(&log->rules[i], (struct period){log->walk.left_ns, log->walk.reached.time_ns},
                  &results.of_rule[i]);
    }
    return true;
}

void findings_log_update(const struct history *history)
{
    struct findings_log *const log = history->findings;

    if (!log)
        return;
    if (!log->walk.history)
        log->walk = walk_begin(history, 0);
    for (const uint64_t newest_ns = history->span(history).newest_ns; add_step(log, newest_ns);)
        continue;
}

/* Whether the log has begun at or before a time, and has got as far as that time. */
static bool reaches(const struct findings_log *log, uint64_t start_ns)
{
    return log && log->walk.history && log->start_ns <= start_ns &&
           start_ns <= log->walk.reached.time_ns;
}

double findings_log_prepare(const struct history *history, struct period period,
                            uint64_t deadline_ns)
{
    struct findings_log *const log = history->findings;

    if (!log || log->filling != FINDINGS_ON_DEMAND || period.to_ns - period.from_ns <= BRIEF_NS)
        return 1;
    if (!reaches(log, period.from_ns)) {
        clear(log);
        log->start_ns = period.from_ns;
        log->walk = walk_begin(history, period.from_ns);
    }
    while (add_step(log, period.to_ns))
        if (clock_now_ns() > deadline_ns)
            return (double)(log->walk.reached.time_ns - period.from_ns) /
                   (double)(period.to_ns - period.from_ns);
    return 1;
}

/* Checks the part of a longer entry that lies in a period again, as an entry cannot be cut. */
static void append_part(const struct history *history, size_t rule, struct period part,
                        struct rule_result *result)
{
    struct rule_results results = {0};
    struct step_walk walk = walk_begin(history, part.from_ns);

    while (walk_step(&walk, part.to_ns, &results))
        continue;
    walk_end(&walk);
    rule_result_append(result, &results.of_rule[rule]);
    rule_results_clear(&results);
}

static void gather_rule(const struct history *history, size_t rule, struct period period,
                        struct rule_result *result)
{
    const struct rule_log *const log = &history->findings->rules[rule];
    size_t first = log->count;

    while (first && log->entries[first - 1].period.to_ns > period.from_ns)
        first--;
    for (size_t i = first; i < log->count; i++) {
        const struct period whole = log->entries[i].period;
        const struct period part = {MAX(whole.from_ns, period.from_ns),
                                    MIN(whole.to_ns, period.to_ns)};

        if (part.to_ns < part.from_ns + SHORTEST_STEP_NS)
            continue;

        const struct rule_result logged = result_of(&log->entries[i]);

        if (part.from_ns == whole.from_ns && part.to_ns == whole.to_ns)
            rule_result_append(result, &logged);
        else
            append_part(history, rule, part, result);
    }
}

void findings_log_recall(const struct history *history, uint64_t from_ns, struct snapshot *to,
                         struct rule_results *results)
{
    uint64_t end_ns = to->time_ns;

    findings_log_update(history);
    for (size_t i = 0; i < RULE_COUNT; i++) {
        const struct rule_log *const log = &history->findings->rules[i];

        for (size_t j = 0; j < log->count; j++)
            if (log->entries[j].period.from_ns < step_floor_ns(to->time_ns))
                end_ns = MAX(end_ns, log->entries[j].period.to_ns);
    }
    if (end_ns > to->time_ns && end_ns >= history->span(history).oldest_ns)
        history->next(history, end_ns - 1, to);
    for (size_t i = 0; i < RULE_COUNT; i++)
        gather_rule(history, i, (struct period){step_floor_ns(from_ns), to->time_ns},
                    &results->of_rule[i]);
}

uint64_t findings_log_gather(const struct history *history, struct period period,
                             struct rule_results *results)
{
    const struct findings_log *const log = history->findings;
    const uint64_t last_step_ns = step_floor_ns(period.to_ns);
    struct step_walk walk = {.history = history};

    if (!reaches(log, period.from_ns)) {
        walk = walk_begin(history, period.from_ns);
    } else {
        for (size_t i = 0; i < RULE_COUNT; i++)
            gather_rule(history, i, period, &results->of_rule[i]);
        walk.left_ns = log->walk.left_ns;
        if (log->walk.reached.time_ns <= period.to_ns)
            snapshot_copy(&walk.reached, &log->walk.reached);
        else if (history->span(history).oldest_ns <= last_step_ns)
            walk = walk_begin(history, last_step_ns);
        else
            return last_step_ns;
    }

    const uint64_t checked_ns = walk_finish(&walk, period.to_ns, results);

    walk_end(&walk);
    return checked_ns;
}
