/* Cuts a table's window into steps, tries each rule on each, and puts the outcome into words. */
#include "percore/metric/findings.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/number.h"
#include "percore/base/text.h"
#include "rules.h"

#define LASTING_NS (500 * NS_PER_MS)
#define LOW_COVERAGE 0.15

enum {
    MOST_STEPS = 64
};

/* One rule over the whole window. */
struct outcome {
    struct cpuset cpus;
    double lowest[FIGURE_COUNT], highest[FIGURE_COUNT]; /* NaN if never known */
    uint64_t held_ns;
};

static void try_rules(struct outcome *outcomes, const struct snapshot *from,
                      const struct snapshot *to)
{
    struct arena arena = {0};
    const struct step step = step_build(&arena, from, to);
    struct situation situation = {&step, .pinned = summarise_pinned(&step)};

    for (size_t rule = 0; rule < rule_count; rule++) {
        struct outcome *const outcome = &outcomes[rule];
        bool held = false;

        for (size_t i = 0; i < step.table->cpus.count; i++) {
            situation.cpu = step.table->cpus.cpus[i];
            if (!rules[rule].holds(&situation))
                continue;
            for (size_t j = 0; j < FIGURE_COUNT; j++) {
                const bool first = !held && !outcome->held_ns;

                outcome->lowest[j] = fmin(first ? NAN : outcome->lowest[j], situation.figures[j]);
                outcome->highest[j] = fmax(first ? NAN : outcome->highest[j], situation.figures[j]);
            }
            cpuset_add(&outcome->cpus, situation.cpu);
            held = true;
        }
        outcome->held_ns += held ? to->time_ns - from->time_ns : 0;
    }
    arena_free(&arena);
}

/* Steps run between the samples that read the evidence. Returns the time that they covered. */
static uint64_t try_steps(struct outcome *outcomes, const struct table *table,
                          const struct history *history)
{
    const uint64_t start_ns =
        MIN(table->from_ns, MAX(table->to_ns, EVIDENCE_PERIOD_NS) - EVIDENCE_PERIOD_NS) /
        EVIDENCE_PERIOD_NS * EVIDENCE_PERIOD_NS;
    const uint64_t stride_ns =
        ((table->to_ns - start_ns) / EVIDENCE_PERIOD_NS / MOST_STEPS + 1) * EVIDENCE_PERIOD_NS;
    struct snapshot from = {0}, to = {0};
    uint64_t covered_ns = 0;

    if (start_ns < history->span(history).oldest_ns || start_ns == 0 ||
        !history->next(history, start_ns - 1, &from) || from.time_ns > table->from_ns)
        history->at(history, start_ns, &from);
    for (bool last = false; !last;) {
        const uint64_t boundary_ns = from.time_ns - from.time_ns % EVIDENCE_PERIOD_NS + stride_ns;

        last = !history->next(history, boundary_ns - 1, &to) || to.time_ns >= table->to_ns;
        if (last)
            history->at(history, table->to_ns, &to);
        if (to.time_ns >= from.time_ns + LASTING_NS && to.schema->evidence) {
            try_rules(outcomes, &from, &to);
            covered_ns += to.time_ns - from.time_ns;
        }
        snapshot_swap(&from, &to);
    }
    snapshot_free(&from);
    snapshot_free(&to);
    return covered_ns;
}

/* What stands between braces; NULL if it is not known. */
static const char *expand(struct arena *arena, const char *word, const struct outcome *outcome,
                          const struct machine *machine)
{
    const char *const bar = strchr(word, '|');

    if (bar)
        return cpuset_count(&outcome->cpus) > 1 ? bar + 1
                                                : arena_strndup(arena, word, (size_t)(bar - word));
    if (strcmp(word, "governor") == 0)
        return machine->cpus[cpuset_next(&outcome->cpus, 0)].governor;

    const double lowest = round(outcome->lowest[*word - '0']);
    const double highest = round(outcome->highest[*word - '0']);

    if (isnan(lowest))
        return NULL;
    return lowest == highest ? arena_printf(arena, "%.0f", lowest)
                             : arena_printf(arena, "%.0f-%.0f", lowest, highest);
}

static const char *fill_in(struct arena *arena, const char *sentence, const struct outcome *outcome,
                           const struct machine *machine)
{
    const char *text = "";

    for (char *parts = arena_strdup(arena, sentence); parts;) {
        const char *filled = "";
        bool in_braces = false;

        for (char *words = strsep(&parts, "[]"); words && filled; in_braces = !in_braces) {
            const char *word = strsep(&words, "{}");

            word = in_braces ? expand(arena, word, outcome, machine) : word;
            filled = word ? text_join(arena, filled, "", word) : NULL;
        }
        text = text_join(arena, text, "", filled ?: "");
    }
    return text;
}

static struct finding say(struct arena *arena, const char *kind, const struct cpuset *cpus,
                          const char *rest)
{
    return (struct finding){kind, cpuset_to_list(arena, cpus),
                            arena_printf(arena, "CPU%s %s %s", cpuset_count(cpus) > 1 ? "s" : "",
                                         cpuset_format(arena, cpus), rest)};
}

/* It concerns the table's own values, not the evidence. */
static bool find_low_coverage(struct arena *arena, const struct table *table,
                              struct finding *finding)
{
    const enum row_kind kind = table->row_count[ROW_METRIC] ? ROW_METRIC : ROW_EVENT;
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
        table->to_ns < LASTING_NS)
        return false;
    *finding = say(arena, "low-coverage", &cpus,
                   arena_printf(arena,
                                "counted %s for as little as %.2g %% of the time; count fewer "
                                "events at once",
                                worst_row->name, 100 * worst));
    return true;
}

void findings_add(struct arena *arena, struct table *table, const struct history *history)
{
    struct outcome *const outcomes = ARENA_NEW(arena, struct outcome, rule_count);
    struct finding *const findings = ARENA_NEW(arena, struct finding, rule_count + 1);
    const uint64_t covered_ns = table->schema->evidence ? try_steps(outcomes, table, history) : 0;

    table->findings = findings;
    table->finding_count = 0;
    for (size_t i = 0; i < rule_count; i++) {
        const struct outcome *const outcome = &outcomes[i];

        if (!outcome->held_ns)
            continue;

        const char *text = fill_in(arena, rules[i].sentence, outcome, table->schema->machine);

        if (outcome->held_ns < covered_ns)
            text = arena_printf(arena, "%s (for %.1f s of %.1f s)", text,
                                seconds_from_ns(outcome->held_ns), seconds_from_ns(covered_ns));
        findings[table->finding_count++] = say(arena, rules[i].kind, &outcome->cpus, text);
    }
    table->finding_count += find_low_coverage(arena, table, &findings[table->finding_count]);
}
