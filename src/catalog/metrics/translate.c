#include "translate.h"

#include <fnmatch.h>
#include <string.h>

#include "constants.h"
#include "percore/group/group.h"

#define FAILED ((struct operand){0})
#define WHOLE_CORE_CYCLES "CPU_CLK_UNHALTED.THREAD_ANY"

enum {
    LONGEST_EVENT_NAME = 500,
};

/* Intel's formulas for power take energy in the units of a register, of 61 and 15.6 microjoules. */
static const char *const energies[][2] = {
    {"@(*_PKG_ENERGY_STATUS|power@energy-pkg@)", "best.package_energy*1e6/61"},
    {"@(*_DRAM_ENERGY_STATUS|power@energy-ram@)", "best.dram_energy*1e6/15.6"},
};

/* The work on one metric, with all that it refers to. */
struct translation {
    struct translator *translator;
    struct metric_list *list;
    struct event_naming naming;
    enum metric_use use;
    const struct vendor_metric *top, *current;
    const struct vendor_metric *culprit; /* the innermost metric that failed */
    struct name_index done;    /* each metric's operand, which is zeroed while it is read */
    const char *missing_event; /* the last for which has_event() was false */
};

static struct operand resolve(void *context, const struct expression_name *name);

struct translator translator_new(struct arena *arena, struct error *error)
{
    return (struct translator){.reader = {.arena = arena, .error = error}};
}

static struct operand own_formula(const struct translation *translation, const char *text)
{
    return operand_of(formula_parse(translation->naming.arena, text, &(struct error){0}));
}

static struct operand number(const struct translation *translation, double value)
{
    return operand_of(formula_number(translation->naming.arena, value));
}

static bool is_plain_name(const char *name)
{
    for (const char *it = name; *it; it++)
        if (!text_is_printable_ascii(*it) || strchr("{}", *it))
            return false;
    return *name && *name != ' ' && strlen(name) <= LONGEST_EVENT_NAME;
}

static struct operand event(struct translation *translation, const char *name)
{
    struct translator *const translator = translation->translator;
    void **const known = name_index_slot(translator->reader.arena, &translator->events, name);

    translator->event_count += !*known;
    *known = translator; /* Any pointer marks the name. */
    if (!is_plain_name(name))
        error_set(translator->reader.error, STATUS_BAD_INPUT, "'%.100s' is no event's name", name);
    else if (translator->event_count > GROUP_MEMBER_LIMIT)
        error_set(translator->reader.error, STATUS_BAD_INPUT,
                  "with those before it, it needs more than %d events", GROUP_MEMBER_LIMIT);
    else
        return operand_of(formula_name(translator->reader.arena, name));
    return FAILED;
}

static struct operand read_metric(struct translation *translation,
                                  const struct vendor_metric *metric)
{
    struct expression_reader *const reader = &translation->translator->reader;
    const struct vendor_metric *const user = translation->current;
    void **const slot = name_index_slot(reader->arena, &translation->done, metric->name);
    struct operand *operand = *slot;

    if (operand && !operand->formula)
        error_set(reader->error, STATUS_BAD_INPUT, "it refers back to '%.100s', in a cycle",
                  metric->name);
    if (operand)
        return *operand;
    *slot = operand = ARENA_NEW(reader->arena, struct operand, 1);
    translation->current = metric;
    *operand = expression_read(reader, metric->expression);
    translation->current = user;
    if (!operand->formula && !translation->culprit)
        translation->culprit = metric;
    return *operand;
}

/*
 * Vendors write TSC for two things. As the divisor of a share it is the ticks of all that counted
 * the dividend. As a factor, and in the number of CPUs in use, it is the ticks of one CPU.
 */
static struct operand ticks(struct translation *translation, const struct formula *dividend)
{
    const char *const counted = dividend && dividend->name ? dividend->name : "";

    if (!dividend || (strcasestr(translation->current->name, "cpus_utilized") &&
                      strcmp(translation->top->unit, "%") != 0))
        return own_formula(translation, TICKS_OF_A_CPU);
    if (text_starts_with(counted, "cstate_core/"))
        return own_formula(translation, "topology.cores*" TICKS_OF_A_CPU);
    if (text_starts_with(counted, "cstate_pkg/"))
        return own_formula(translation, "topology.packages*" TICKS_OF_A_CPU);
    return event(translation, "msr/tsc/");
}

static const char *event_name(const struct translation *translation, const char *text)
{
    return (translation->current->is_perfmon ? event_name_from_perfmon
                                             : event_name_from_linux)(&translation->naming, text);
}

static struct operand named_event(struct translation *translation, const char *text,
                                  const struct formula *dividend)
{
    if (strcmp(text, "TSC") == 0 || strcmp(text, "msr@tsc@") == 0)
        return ticks(translation, dividend);
    for (size_t i = 0; i < COUNT_OF(energies); i++)
        if (strcasestr(translation->current->name, "info_system_power") &&
            fnmatch(energies[i][0], text, FNM_EXTMATCH) == 0)
            return own_formula(translation, energies[i][1]);
    /* Intel halves this to get a thread's cycles, which holds only while both threads run. */
    if (translation->use == USE_IN_TREE && strcmp(text, WHOLE_CORE_CYCLES) == 0)
        return own_formula(translation, "cycles*(1+SMT_ALONE_TICKS/SMT_ACTIVE_TICKS)");
    return event(translation, event_name(translation, text));
}

/* A recording does not tell which events its machine had, so it is asked for each. */
static struct operand ask(struct translation *translation, const struct expression_name *question)
{
    const struct event_naming *const naming = &translation->naming;

    if (strcmp(question->function, "strcmp_cpuid_str") == 0)
        return number(translation, constant_is_core(naming, question->text));

    const char *const name = event_name(translation, question->text);
    const struct encoding *const encoding = event_encoding(naming, name);

    if (strcmp(question->function, "has_event") == 0) {
        translation->missing_event = encoding ? translation->missing_event : name;
        return number(translation, encoding || naming->catalog->is_elsewhere);
    }
    if (encoding)
        return number(translation, (double)encoding->pmu_count);
    /* Nothing counts an event of this name, so the metric is absent. */
    return event(translation, arena_printf(naming->arena, "source_count(%s)", name));
}

static struct operand resolve_alias(struct translation *translation,
                                    const struct expression_name *name)
{
    struct arena *const arena = translation->naming.arena;
    const size_t length = strcspn(name->text, "[");
    const struct alias *const alias =
        alias_find(&translation->current->aliases, arena_strndup(arena, name->text, length));
    const char *const meant = alias ? alias->name : name->text;

    if (alias && !alias->is_constant)
        return named_event(translation,
                           text_join(arena, meant, "", name->text[length] ? ":one_unit" : ""),
                           name->dividend);
    /* The top-down spreadsheet takes this for ticks, and Intel's other metrics for a rate. */
    if (translation->current->is_tma && strcmp(meant, "SYSTEM_TSC_FREQ") == 0)
        return own_formula(translation, TICKS_OF_A_CPU);

    const struct formula *const constant = constant_value(&translation->naming, meant);

    if (constant || alias)
        return constant ? operand_of(constant) : event(translation, meant);
    error_set(translation->translator->reader.error, STATUS_BAD_INPUT,
              "'%.100s' is in neither its Events nor its Constants", meant);
    return FAILED;
}

static struct operand resolve(void *context, const struct expression_name *name)
{
    struct translation *const translation = context;

    if (name->function)
        return ask(translation, name);
    if (translation->current->is_perfmon)
        return resolve_alias(translation, name);

    const struct formula *const constant = constant_value(&translation->naming, name->text);
    const struct vendor_metric *const other =
        constant ? NULL : metric_list_find(translation->list, name->text);

    if (constant)
        return operand_of(constant);
    if (other)
        return read_metric(translation, other);
    return *name->text == '#' ? event(translation, name->text)
                              : named_event(translation, name->text, name->dividend);
}

static void note_whole_core(const struct formula *leaf, void *counts_whole_core)
{
    *(bool *)counts_whole_core |= strcmp(leaf->name, WHOLE_CORE_CYCLES) == 0;
}

static const struct formula *combine(struct arena *arena, const struct formula *left,
                                     const char *symbol, const struct formula *right)
{
    return formula_call(arena, symbol, (const struct formula *[]){left, right}, 2);
}

static const struct formula *finish(struct translation *translation, const struct formula *formula)
{
    struct arena *const arena = translation->naming.arena;
    const struct vendor_metric *const metric = translation->top;
    bool counts_whole_core = false;

    /* Without TSX, perf gives 0 % of aborted cycles, which nothing has measured. */
    if (formula->kind == FORMULA_NUMBER && translation->missing_event)
        return event(translation, translation->missing_event).formula;
    formula_visit(formula, note_whole_core, &counts_whole_core);
    if (counts_whole_core) /* This term makes it a value of the core, which its threads share. */
        formula =
            combine(arena, formula, "+", own_formula(translation, "0*topology.cores").formula);
    if (metric->scale != 1)
        formula = combine(arena, formula_number(arena, metric->scale), "*", formula);
    if (!metric->level || strcmp(metric->unit, "%") != 0)
        return formula;
    return formula_call(arena, translation->use == USE_IN_TREE ? "share" : "exact_share", &formula,
                        1);
}

/* Linux marks a metric that only one of Intel's core types has. Elsewhere each type has a file. */
static const char *own_pmu(const struct metric_list *list, const struct vendor_metric *metric)
{
    const struct machine *const machine = list->catalog->machine;
    const bool is_shared = machine->vendor == VENDOR_INTEL && !metric->is_perfmon && !*metric->pmu;

    return machine->core_type_count == 1 || is_shared ? NULL
                                                      : machine->core_types[list->core_type].pmu;
}

const struct formula *translate_metric(struct translator *translator, struct metric_list *list,
                                       const struct vendor_metric *metric, enum metric_use use)
{
    struct expression_reader *const reader = &translator->reader;
    struct translation translation = {
        translator,
        list,
        {reader->arena, list->catalog, list->core_type, own_pmu(list, metric)},
        use,
        .top = metric};

    reader->resolve = resolve;
    reader->context = &translation;

    const struct operand whole = read_metric(&translation, metric);
    const struct formula *const formula = whole.formula && expression_charge(reader, whole.size)
                                              ? finish(&translation, whole.formula)
                                              : NULL;

    reader->context = NULL;
    if (!metric_list_check(list, reader->error))
        return NULL;
    if (formula)
        return formula;
    if (translation.culprit && translation.culprit != metric)
        error_prefix(reader->error, "in '%.100s', which it needs: ", translation.culprit->name);
    vendor_metric_fail(metric, reader->error);
    return NULL;
}

struct threshold_translation {
    struct arena *arena;
    struct metric_list *list;
    const struct vendor_metric *metric;
    row_finder *find_row;
    const void *context;
};

/* A threshold names only its own metric and those near it, so the search goes up the tree. */
static const struct vendor_metric *find_legacy_name(const struct threshold_translation *translation,
                                                    const char *name)
{
    const struct vendor_metric *it = translation->metric;

    for (uint32_t level = it->level; it && strcmp(it->legacy_name, name) != 0; level--)
        it = level ? metric_list_find(translation->list, it->parent) : NULL;
    return it;
}

/* Rows are in percent. Intel's thresholds are too, except where they have no aliases. */
static struct operand resolve_in_threshold(void *context, const struct expression_name *name)
{
    const struct threshold_translation *const translation = context;
    struct arena *const arena = translation->arena;
    const struct alias *const alias =
        alias_find(&translation->metric->threshold_aliases, name->text);
    const struct vendor_metric *const other =
        translation->metric->is_perfmon
            ? find_legacy_name(translation, alias ? alias->name : name->text)
            : metric_list_find(translation->list, name->text);
    const char *const row = other ? translation->find_row(translation->context, other) : NULL;

    if (!row)
        return (struct operand){formula_name(arena, "unknown"), 1, .is_unknown = true};
    if (alias)
        return operand_of(formula_name(arena, row));
    return operand_of(combine(arena, formula_name(arena, row), "/",
                              formula_number(arena, other->is_perfmon ? 100 : other->scale)));
}

const struct formula *translate_threshold(struct translator *translator, struct metric_list *list,
                                          const struct vendor_metric *metric, row_finder *find_row,
                                          const void *context)
{
    struct expression_reader *const reader = &translator->reader;
    struct threshold_translation translation = {reader->arena, list, metric, find_row, context};

    reader->resolve = resolve_in_threshold;
    reader->context = &translation;

    const struct formula *const formula = expression_read(reader, metric->threshold).formula;

    reader->context = NULL;
    if (!formula && !error_prefix(reader->error, "its threshold: "))
        vendor_metric_fail(metric, reader->error);
    return formula;
}
