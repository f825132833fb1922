/* Puts the result of each rule over a table's window into words. */
#include "percore/metric/findings/findings.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "log.h"
#include "percore/base/text.h"

#define LOW_COVERAGE 0.15
#define LOW_COVERAGE_KIND "low-coverage"
#define SLICE_NS (25 * NS_PER_MS)

/* Expands what stands between braces in a rule's sentence. Returns NULL if it is not known. */
static const char *expand(struct arena *arena, const char *word, const struct rule_result *result,
                          const struct machine *machine)
{
    const char *const bar = strchr(word, '|');

    if (bar)
        return cpuset_count(&result->cpus) > 1 ? bar + 1
                                               : arena_strndup(arena, word, (size_t)(bar - word));
    if (strcmp(word, "governor") == 0) {
        const uint32_t cpu = cpuset_next(&result->cpus, 0);

        /* Nothing makes the schemas of a file agree on the number of CPUs. */
        return cpu < machine->cpu_limit ? machine->cpus[cpu].governor : NULL;
    }

    const double lowest = round(result->values.lowest[*word - '0']);
    const double highest = round(result->values.highest[*word - '0']);

    if (isnan(lowest))
        return NULL;
    return lowest == highest ? arena_printf(arena, "%.0f", lowest)
                             : arena_printf(arena, "%.0f-%.0f", lowest, highest);
}

static const char *fill_in(struct arena *arena, const char *sentence,
                           const struct rule_result *result, const struct machine *machine)
{
    const char *text = "";

    for (char *parts = arena_strdup(arena, sentence); parts;) {
        const char *filled = "";
        bool in_braces = false;

        for (char *words = strsep(&parts, "[]"); words && filled; in_braces = !in_braces) {
            const char *word = strsep(&words, "{}");

            word = in_braces ? expand(arena, word, result, machine) : word;
            filled = word ? text_join(arena, filled, "", word) : NULL;
        }
        text = text_join(arena, text, "", filled ?: "");
    }
    return text;
}

static struct finding make_finding(struct arena *arena, const char *kind, const struct cpuset *cpus,
                                   const char *rest, struct episodes episodes)
{
    return (struct finding){kind, cpuset_to_list(arena, cpus),
                            arena_printf(arena, "CPU%s %s %s", cpuset_count(cpus) > 1 ? "s" : "",
                                         cpuset_format(arena, cpus), rest),
                            .episodes = episodes};
}

/* This finding concerns the table's own values, so it needs no evidence and has no rule. */
static bool find_low_coverage(struct arena *arena, const struct table *table,
                              struct finding *finding)
{
    const enum row_kind kind = table->row_count[ROW_METRIC] ? ROW_METRIC : ROW_EVENT;
    const struct period window = {table->from_ns, table->to_ns};
    struct cpuset cpus = {0};
    const struct row *worst_row = NULL;
    double worst = LOW_COVERAGE;

    for (size_t i = 0; i < table->row_count[kind]; i++) {
        const struct row *const row = &table->rows[kind][i];

        for (size_t column = 0; column < table->column_count; column++) {
            if (row->cells[column].absence || row->cells[column].coverage >= LOW_COVERAGE)
                continue;
            for (size_t j = 0; j < table->columns[column].cpus.count; j++)
                cpuset_add(&cpus, table->columns[column].cpus.cpus[j]);
            worst_row = row->cells[column].coverage < worst ? row : worst_row;
            worst = fmin(worst, row->cells[column].coverage);
        }
    }
    if (!worst_row || !cpuset_count(&cpus) || !schema_has_cpus(table->schema) ||
        table->to_ns < SHORTEST_STEP_NS)
        return false;
    *finding =
        make_finding(arena, LOW_COVERAGE_KIND, &cpus,
                     arena_printf(arena,
                                  "counted %s for as little as %.2g %% of the time; count fewer "
                                  "events at once",
                                  worst_row->name, 100 * worst),
                     (struct episodes){1, window.to_ns - window.from_ns, window, window, window});
    return true;
}

static const char *describe_period(struct arena *arena, uint64_t from_ns, uint64_t to_ns)
{
    return arena_printf(arena, "from %.1f s to %.1f s", seconds_from_ns(from_ns),
                        seconds_from_ns(to_ns));
}

/* Says when a finding held, or returns "" if it held throughout the table's window. */
static const char *describe_when(struct arena *arena, const struct episodes *episodes,
                                 const struct table *table, uint64_t checked_ns)
{
    const uint64_t from_ns = episodes->first.from_ns, to_ns = episodes->last.to_ns;

    if (episodes->count == 1 && from_ns < table->from_ns + SHORTEST_STEP_NS && to_ns >= checked_ns)
        return "";

    const char *when = describe_period(arena, from_ns, to_ns);

    if (episodes->count > 1)
        when = arena_printf(
            arena, "in %zu episodes %s, the longest %s", episodes->count, when,
            describe_period(arena, episodes->longest.from_ns, episodes->longest.to_ns));
    return arena_printf(arena, " (for %.1f s of %.1f s, %s)", seconds_from_ns(episodes->held_ns),
                        seconds_from_ns(table->to_ns - MIN(table->from_ns, from_ns)), when);
}

/* A window that holds no whole step looks back to the last one. */
static struct period period_to_check(const struct table *table)
{
    const uint64_t step_before_ns = MAX(table->to_ns, EVIDENCE_PERIOD_NS) - EVIDENCE_PERIOD_NS;

    return (struct period){step_floor_ns(MIN(table->from_ns, step_before_ns)), table->to_ns};
}

void findings_add(struct arena *arena, struct table *table, const struct history *history)
{
    struct rule_results results = {0};
    struct finding *const findings = ARENA_NEW(arena, struct finding, RULE_COUNT + 1);
    const uint64_t checked_ns = table->schema->evidence
                                    ? findings_log_gather(history, period_to_check(table), &results)
                                    : 0;

    table->findings = findings;
    table->finding_count = 0;
    for (size_t i = 0; i < RULE_COUNT; i++) {
        const struct rule_result *const result = &results.of_rule[i];

        if (!result->episodes.count)
            continue;

        const char *const text =
            text_join(arena, fill_in(arena, rules[i].sentence, result, table->schema->machine), "",
                      describe_when(arena, &result->episodes, table, checked_ns));

        findings[table->finding_count++] =
            make_finding(arena, rules[i].kind, &result->cpus, text, result->episodes);
    }
    table->finding_count += find_low_coverage(arena, table, &findings[table->finding_count]);
}

void findings_add_from(struct arena *arena, struct table *table, const struct table *other)
{
    struct finding *const findings = ARENA_NEW(arena, struct finding, other->finding_count + 1);

    table->findings = findings;
    table->finding_count = 0;
    for (size_t i = 0; i < other->finding_count; i++)
        if (strcmp(other->findings[i].kind, LOW_COVERAGE_KIND) != 0)
            findings[table->finding_count++] = other->findings[i];
    table->finding_count += find_low_coverage(arena, table, &findings[table->finding_count]);
}

bool findings_add_in_slices(struct arena *arena, struct table *table, const struct history *history)
{
    const double share =
        table->schema->evidence
            ? findings_log_prepare(history, period_to_check(table), clock_now_ns() + SLICE_NS)
            : 1;

    if (share >= 1) {
        findings_add(arena, table, history);
        return true;
    }

    const struct finding progress = {
        .kind = "searching",
        .text = arena_printf(arena, "Looking for findings: %.0f %%", floor(100 * share))};

    table->findings = ARENA_COPY(arena, &progress, 1);
    table->finding_count = 1;
    return false;
}
