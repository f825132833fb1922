/* doc/recordings.md describes the JSON. The Makefile derives RULES_CHECKSUM from the sources. */
#include "digest.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#define RESULT_FORMAT "{ss ss sI sI s[II] s[II] s[II] so so}"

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

static json_t *write_values(const double *values)
{
    json_t *const list = must_have(json_array());

    for (size_t i = 0; i < RULE_VALUE_COUNT; i++)
        if (json_array_append_new(list, isfinite(values[i]) ? json_real(values[i]) : json_null()))
            must_have(NULL);
    return list;
}

static json_t *write_result(struct arena *arena, size_t rule, const struct rule_result *result)
{
    const struct episodes *const it = &result->episodes;

    return json_pack(RESULT_FORMAT, "rule", rules[rule].name, "cpus",
                     cpuset_format(arena, &result->cpus), "episodes", (json_int_t)it->count,
                     "held_ns", (json_int_t)it->held_ns, "first", (json_int_t)it->first.from_ns,
                     (json_int_t)it->first.to_ns, "longest", (json_int_t)it->longest.from_ns,
                     (json_int_t)it->longest.to_ns, "last", (json_int_t)it->last.from_ns,
                     (json_int_t)it->last.to_ns, "lowest", write_values(result->values.lowest),
                     "highest", write_values(result->values.highest));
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

static bool read_values(const json_t *lowest, const json_t *highest, struct value_ranges *ranges)
{
    for (size_t i = 0; i < RULE_VALUE_COUNT; i++) {
        const json_t *const low = json_array_get(lowest, i);
        const json_t *const high = json_array_get(highest, i);

        ranges->lowest[i] = json_is_number(low) ? json_number_value(low) : NAN;
        ranges->highest[i] = json_is_number(high) ? json_number_value(high) : NAN;
        if (!(ranges->lowest[i] <= ranges->highest[i] || (json_is_null(low) && json_is_null(high))))
            return false;
    }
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
    return cpuset_parse(cpus, &result->cpus) && read_values(lowest, highest, &result->values);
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
    bool usable = json_is_array(list) &&
                  (json_integer_value(json_object_get(json, "rules")) == RULES_CHECKSUM ||
                   json_is_true(json_object_get(json, "lacks_samples")));

    for (size_t i = 0; usable && i < json_array_size(list); i++) {
        struct rule_result result = {0};
        const char *name;

        usable = read_result(json_array_get(list, i), &name, &result) &&
                 can_be_true(&result, period, machine);
        /* The result of a rule that this build lacks is ignored. */
        for (size_t rule = 0; usable && rule < RULE_COUNT; rule++)
            if (strcmp(rules[rule].name, name) == 0)
                found.of_rule[rule] = result;
    }
    if (usable)
        rule_results_append(results, &found);
    json_decref(json);
    return usable;
}
