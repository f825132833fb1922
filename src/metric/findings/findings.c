/* Puts the result of each rule over a table's window into words. */
#include "percore/metric/findings/findings.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "bottleneck.h"
#include "log.h"
#include "percore/base/text.h"
#include "sentence.h"

#define LOW_COVERAGE 0.15
#define LOW_COVERAGE_KIND "low-coverage"
#define SLICE_NS (25 * NS_PER_MS)
#define OWN_FINDING_LIMIT (BOTTLENECK_LIMIT + 1)

static void set_text(struct arena *arena, struct finding *finding, const struct cpuset *cpus,
                     const char *rest)
{
    finding->cpus = cpuset_to_list(arena, cpus);
    finding->text = arena_printf(arena, "CPU%s %s %s", finding->cpus.count > 1 ? "s" : "",
                                 cpuset_format(arena, cpus), rest);
}

/* The cells of a table whose coverage is low. */
struct low_coverage {
    struct cpuset cpus;
    const struct row *worst_row;
    double worst;
};

static void check_coverage(struct low_coverage *low, const struct row *row, const struct cell *cell,
                           const struct cpu_list *cpus)
{
    if (cell->absence || cell->coverage >= LOW_COVERAGE)
        return;
    for (size_t i = 0; i < cpus->count; i++)
        cpuset_add(&low->cpus, cpus->cpus[i]);
    low->worst_row = cell->coverage < low->worst ? row : low->worst_row;
    low->worst = fmin(low->worst, cell->coverage);
}

/*
 * A task's coverage is also low if it ran briefly or was not seen, so its CPUs are judged. Regions
 * have counters of their own.
 */
static bool find_low_coverage(struct arena *arena, const struct table *table,
                              struct finding *finding)
{
    const struct period window = {table->from_ns, table->to_ns};

    table = by_is_key(table->by) && !table_is_of_regions(table) ? table->of_cpus : table;
    if (!table)
        return false;

    const enum row_kind kind = table->row_count[ROW_METRIC] ? ROW_METRIC : ROW_EVENT;
    struct low_coverage low = {.worst = LOW_COVERAGE};

    for (size_t i = 0; i < table->row_count[kind]; i++) {
        const struct row *const row = &table->rows[kind][i];

        /* Only counters are multiplexed. */
        if (!table->schema->origin && !table_row_has_source(table, kind, i, "perf_event"))
            continue;
        for (size_t column = 0; column < table->column_count; column++)
            check_coverage(&low, row, &row->cells[column], &table->columns[column].cpus);
    }
    if (!low.worst_row || !cpuset_count(&low.cpus) || !schema_has_cpus(table->schema) ||
        table->to_ns < SHORTEST_STEP_NS)
        return false;
    *finding = (struct finding){
        LOW_COVERAGE_KIND, .episodes = {1, window.to_ns - window.from_ns, window, window, window}};
    set_text(arena, finding, &low.cpus,
             arena_printf(arena,
                          "counted %s for as little as %.2g %% of the time; count fewer events at "
                          "once",
                          low.worst_row->name, 100 * low.worst));
    return true;
}

/* Appends the findings that rest on the table's own values, and so need no evidence or rule. */
static void add_own_findings(struct arena *arena, struct table *table, struct finding *findings)
{
    table->finding_count += find_bottlenecks(arena, table, &findings[table->finding_count]);
    table->finding_count += find_low_coverage(arena, table, &findings[table->finding_count]);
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
    struct finding *const findings =
        ARENA_NEW(arena, struct finding, RULE_COUNT + OWN_FINDING_LIMIT);
    const uint64_t checked_ns = table->schema->evidence
                                    ? findings_log_gather(history, period_to_check(table), &results)
                                    : 0;

    table->findings = findings;
    table->finding_count = 0;
    for (size_t i = 0; i < RULE_COUNT; i++) {
        const struct rule_result *const result = &results.of_rule[i];

        if (!result->episodes.count)
            continue;

        struct finding *const finding = &findings[table->finding_count++];
        const char *const text =
            sentence_fill_in(arena, &rules[i], result, table->schema->machine, finding);

        finding->kind = rules[i].kind;
        finding->episodes = result->episodes;
        set_text(
            arena, finding, &result->cpus,
            text_join(arena, text, "", describe_when(arena, &result->episodes, table, checked_ns)));
    }
    rule_results_clear(&results);
    add_own_findings(arena, table, findings);
}

void findings_add_from(struct arena *arena, struct table *table, const struct table *other)
{
    struct finding *const findings =
        ARENA_NEW(arena, struct finding, other->finding_count + OWN_FINDING_LIMIT);

    table->findings = findings;
    table->finding_count = 0;
    for (size_t i = 0; i < other->finding_count; i++)
        if (strcmp(other->findings[i].kind, LOW_COVERAGE_KIND) != 0 &&
            strcmp(other->findings[i].kind, BOTTLENECK_KIND) != 0)
            findings[table->finding_count++] = other->findings[i];
    add_own_findings(arena, table, findings);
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
