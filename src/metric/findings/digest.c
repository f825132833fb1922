/* doc/recordings.md describes the JSON. The Makefile derives RULES_CHECKSUM from the sources. */
#include "digest.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define RESULT_FORMAT "{ss ss sI sI s[II] s[II] s[II] so so}"
#define WHO_FORMAT "{sI sI so}"
#define CULPRIT_FORMAT "{ss ss ss ss si si s[II] sI sI so so}"

/* The kinds of key that can be culprits. */
static const char *const kind_names[KEY_KIND_COUNT] = {
    [KEY_THREAD] = "thread", [KEY_PROCESS] = "process", [KEY_COMMAND] = "command",
    [KEY_CGROUP] = "cgroup", [KEY_IRQ] = "irq",         [KEY_SOFTIRQ] = "softirq",
};

/* Level 1 spans 16 s, and each higher level 4 times as much. Time outside whole spans is checked
 * step by step. */
uint64_t digest_span_ns(size_t level)
{
    return level ? 4 * EVIDENCE_PERIOD_NS << 2 * level : EVIDENCE_PERIOD_NS;
}

bool digest_spans_differ(size_t level, uint64_t a_ns, uint64_t b_ns)
{
    return a_ns / digest_span_ns(level) != b_ns / digest_span_ns(level);
}

static json_t *write_values(const double *values, size_t count)
{
    json_t *const list = must_have(json_array());

    for (size_t i = 0; i < count; i++)
        if (json_array_append_new(list, isfinite(values[i]) ? json_real(values[i]) : json_null()))
            must_have(NULL);
    return list;
}

static json_t *write_culprit(const struct culprit *it)
{
    const struct key *const key = &it->key;

    return json_pack(CULPRIT_FORMAT, "kind", kind_names[key->kind], "name", key->name, "command",
                     key->command, "cgroup", key->cgroup, "tid", key->tid, "pid", key->pid,
                     "serials", (json_int_t)key->thread_serial, (json_int_t)key->process_serial,
                     "weight_ns", (json_int_t)it->weight_ns, "credit_ns", (json_int_t)it->credit_ns,
                     "lowest", write_values(it->lowest, CULPRIT_VALUE_COUNT), "highest",
                     write_values(it->highest, CULPRIT_VALUE_COUNT));
}

static json_t *write_culprits(const struct culprits *who)
{
    json_t *const keys = must_have(json_array());

    for (size_t i = 0; i < who->count; i++)
        if (json_array_append_new(keys, write_culprit(&who->items[i])))
            must_have(NULL);
    return json_pack(WHO_FORMAT, "known_ns", (json_int_t)who->known_ns, "met",
                     (json_int_t)who->met_count, "keys", keys);
}

static json_t *write_result(struct arena *arena, size_t rule, const struct rule_result *result)
{
    const struct episodes *const it = &result->episodes;
    json_t *const json = json_pack(
        RESULT_FORMAT, "rule", rules[rule].name, "cpus", cpuset_format(arena, &result->cpus),
        "episodes", (json_int_t)it->count, "held_ns", (json_int_t)it->held_ns, "first",
        (json_int_t)it->first.from_ns, (json_int_t)it->first.to_ns, "longest",
        (json_int_t)it->longest.from_ns, (json_int_t)it->longest.to_ns, "last",
        (json_int_t)it->last.from_ns, (json_int_t)it->last.to_ns, "lowest",
        write_values(result->values.lowest, RULE_VALUE_COUNT), "highest",
        write_values(result->values.highest, RULE_VALUE_COUNT));

    if (result->who && json_object_set_new(json, "who", write_culprits(result->who)))
        must_have(NULL);
    return json;
}

char *digest_write(const struct rule_results *results, bool lacks_samples)
{
    struct arena scratch = {0};
    json_t *const found = must_have(json_array());

    for (size_t i = 0; i < RULE_COUNT; i++)
        if (results->of_rule[i].episodes.count &&
            json_array_append_new(found, write_result(&scratch, i, &results->of_rule[i])))
            must_have(NULL);

    json_t *const json = must_have(json_pack("{sI sb so}", "rules", (json_int_t)RULES_CHECKSUM,
                                             "lacks_samples", lacks_samples, "found", found));
    char *const text = must_have(json_dumps(json, JSON_COMPACT));

    json_decref(json);
    arena_free(&scratch);
    return text;
}

static bool read_values(const json_t *lows, const json_t *highs, size_t count, double *lowest,
                        double *highest)
{
    for (size_t i = 0; i < count; i++) {
        const json_t *const low = json_array_get(lows, i);
        const json_t *const high = json_array_get(highs, i);

        lowest[i] = json_is_number(low) ? json_number_value(low) : NAN;
        highest[i] = json_is_number(high) ? json_number_value(high) : NAN;
        if (!(lowest[i] <= highest[i] || (json_is_null(low) && json_is_null(high))))
            return false;
    }
    return true;
}

static bool is_within(json_int_t number, uint64_t most)
{
    return number >= 0 && (uint64_t)number <= most;
}

/* The names stay in the JSON. */
static bool read_culprit(json_t *json, struct culprit *it)
{
    struct key *const key = &it->key;
    json_int_t serials[2], weight_ns, credit_ns;
    json_t *lowest, *highest;
    const char *kind;

    if (json_unpack(json, CULPRIT_FORMAT, "kind", &kind, "name", &key->name, "command",
                    &key->command, "cgroup", &key->cgroup, "tid", &key->tid, "pid", &key->pid,
                    "serials", &serials[0], &serials[1], "weight_ns", &weight_ns, "credit_ns",
                    &credit_ns, "lowest", &lowest, "highest", &highest))
        return false;
    while (key->kind < KEY_KIND_COUNT &&
           !(kind_names[key->kind] && strcmp(kind, kind_names[key->kind]) == 0))
        key->kind++;
    key->thread_serial = (uint32_t)serials[0];
    key->process_serial = (uint32_t)serials[1];
    it->weight_ns = (uint64_t)weight_ns;
    it->credit_ns = (uint64_t)credit_ns;
    return key->kind < KEY_KIND_COUNT && key->tid >= 0 && key->pid >= 0 &&
           is_within(serials[0], UINT32_MAX) && is_within(serials[1], UINT32_MAX) &&
           weight_ns > 0 && is_within(credit_ns, it->weight_ns) &&
           strlen(key->name) <= LONGEST_CULPRIT_NAME &&
           strlen(key->command) <= LONGEST_CULPRIT_NAME &&
           strlen(key->cgroup) <= LONGEST_CULPRIT_NAME &&
           read_values(lowest, highest, CULPRIT_VALUE_COUNT, it->lowest, it->highest);
}

/* A result need not have culprits. */
static bool read_culprits(json_t *json, struct rule_result *result)
{
    struct culprit items[MOST_CULPRITS] = {0};
    json_int_t known_ns, met_count;
    json_t *keys;

    if (!json)
        return true;
    if (json_unpack(json, WHO_FORMAT, "known_ns", &known_ns, "met", &met_count, "keys", &keys) ||
        !is_within(known_ns, result->episodes.held_ns) || !is_within(met_count, UINT32_MAX) ||
        !json_is_array(keys) || json_array_size(keys) > MOST_CULPRITS)
        return false;
    for (size_t i = 0; i < json_array_size(keys); i++)
        if (!read_culprit(json_array_get(keys, i), &items[i]))
            return false;
    result->who = culprits_new(items, json_array_size(keys), (size_t)met_count, (uint64_t)known_ns);
    return true;
}

/* A negative time becomes one that is too late for any period. */
static struct period period_of(const json_int_t ends_ns[2])
{
    return (struct period){(uint64_t)ends_ns[0], (uint64_t)ends_ns[1]};
}

static bool read_result(json_t *json, const char **name, struct rule_result *result)
{
    json_int_t count, held_ns, first[2], longest[2], last[2];
    json_t *lowest, *highest;
    const char *cpus;

    if (json_unpack(json, RESULT_FORMAT, "rule", name, "cpus", &cpus, "episodes", &count, "held_ns",
                    &held_ns, "first", &first[0], &first[1], "longest", &longest[0], &longest[1],
                    "last", &last[0], &last[1], "lowest", &lowest, "highest", &highest))
        return false;
    result->episodes = (struct episodes){(size_t)count, (uint64_t)held_ns, period_of(first),
                                         period_of(longest), period_of(last)};
    return cpuset_parse(cpus, &result->cpus) &&
           read_values(lowest, highest, RULE_VALUE_COUNT, result->values.lowest,
                       result->values.highest);
}

static bool lies_in(struct period inner, struct period outer)
{
    return outer.from_ns <= inner.from_ns && inner.from_ns < inner.to_ns &&
           inner.to_ns <= outer.to_ns;
}

/* A step from a live run's log may begin a little before the file's first snapshot of it. */
static bool can_be_true(const struct rule_result *result, struct period period,
                        const struct machine *machine)
{
    const struct episodes *const it = &result->episodes;
    const struct period all = {it->first.from_ns, it->last.to_ns};

    return lies_in(all, (struct period){step_floor_ns(period.from_ns), period.to_ns}) &&
           lies_in(it->first, all) && lies_in(it->longest, all) && lies_in(it->last, all) &&
           it->first.to_ns > period.from_ns && it->held_ns <= all.to_ns - all.from_ns &&
           it->held_ns >= it->longest.to_ns - it->longest.from_ns && it->count &&
           it->count <= it->held_ns / SHORTEST_STEP_NS && cpuset_count(&result->cpus) &&
           cpuset_next(&result->cpus, machine->cpu_limit) == CPU_LIMIT;
}

bool digest_append(const char *text, struct period period, const struct machine *machine,
                   struct rule_results *results)
{
    json_t *const json = json_loads(text, 0, NULL), *const list = json_object_get(json, "found");
    struct rule_results found = {0};
    const bool lacks_samples = json_is_true(json_object_get(json, "lacks_samples"));
    bool usable =
        json_is_array(list) &&
        (json_integer_value(json_object_get(json, "rules")) == RULES_CHECKSUM || lacks_samples);

    for (size_t i = 0; usable && i < json_array_size(list); i++) {
        json_t *const item = json_array_get(list, i);
        struct rule_result result = {0};
        const char *name;

        /* A finding that only this digest has is worth keeping, even without its names. */
        usable = read_result(item, &name, &result) && can_be_true(&result, period, machine) &&
                 (read_culprits(json_object_get(item, "who"), &result) || lacks_samples);
        /* The result of a rule that this build lacks is ignored, and so is a second one. */
        for (size_t rule = 0; usable && rule < RULE_COUNT; rule++)
            if (strcmp(rules[rule].name, name) == 0 && !found.of_rule[rule].episodes.count)
                rule_result_append(&found.of_rule[rule], &result);
        free(result.who);
    }
    if (usable)
        rule_results_append(results, &found);
    rule_results_clear(&found);
    json_decref(json);
    return usable;
}
