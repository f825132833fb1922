#include "formulas.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/embedded.h"

static void find_unbound(const struct formula *leaf, void *context)
{
    *(bool *)context |= leaf->kind == FORMULA_NAME;
}

static bool is_bound(const struct formula *formula)
{
    bool unbound = false;

    formula_visit(formula, find_unbound, &unbound);
    return !unbound;
}

struct bind_context {
    const struct run_builder *builder;
    const struct group *home;
};

static const struct formula *bind_node(const struct formula *node, void *argument)
{
    static const struct formula time = {.kind = FORMULA_INPUT, .input = INPUT_TIME};
    const struct bind_context *const context = argument;

    if (node->kind == FORMULA_FIRST) {
        for (size_t i = 0; i < node->argument_count; i++)
            if (is_bound(node->arguments[i]))
                return node->arguments[i];
        return node->arguments[0];
    }
    if (strcmp(node->name, "time") == 0)
        return &time;

    /* The file may have the event on another counter, so a counter is looked up by its event. */
    const struct group_event *const counter =
        context->home ? group_find_event(context->home, node->name) : NULL;
    const struct import_event *const event =
        run_builder_find(context->builder, counter ? counter->name : node->name);

    return event ? &event->input : node;
}

const struct formula *run_builder_bind(struct run_builder *builder, const struct formula *formula,
                                       const struct group *home)
{
    const struct formula *const bound =
        formula_rewrite(&builder->arena, formula, bind_node, &(struct bind_context){builder, home});

    return is_bound(bound) ? bound : NULL;
}

const struct formula *run_builder_parse(struct run_builder *builder, const char *formula)
{
    struct error error;

    return run_builder_bind(builder, formula_parse(&builder->arena, formula, &error), NULL);
}

struct evaluation {
    const struct run_builder *builder;
    const struct import_column *column;
    double *inputs;
};

static void fetch_input(const struct formula *leaf, void *context)
{
    const struct evaluation *const it = context;
    const struct import_event *const event =
        leaf->input < INPUT_FIRST_EVENT
            ? NULL
            : it->builder->group->events[leaf->input - INPUT_FIRST_EVENT];
    const struct import_sample *const sample = run_builder_sample(it->builder, event, it->column);

    it->inputs[leaf->input] = sample ? sample->value : NAN;
}

double run_builder_evaluate(const struct run_builder *builder, const struct formula *bound,
                            const struct import_column *column)
{
    double *const inputs =
        must_have(reallocarray(NULL, INPUT_FIRST_EVENT + builder->event_count, sizeof(double)));

    formula_visit(bound, fetch_input, &(struct evaluation){builder, column, inputs});

    const double value = formula_evaluate(bound, inputs);

    free(inputs);
    return value;
}

static void add_metric(struct run_builder *builder, const char *name, const struct formula *bound,
                       bool is_evidence)
{
    if (bound)
        *ARENA_PUSH(&builder->arena, builder->group->metrics, builder->group->metric_count) =
            (struct import_metric){arena_strdup(&builder->arena, name), bound, is_evidence};
}

void run_builder_add_metric(struct run_builder *builder, const char *name,
                            const struct formula *bound)
{
    add_metric(builder, name, bound, false);
}

void run_builder_derive(struct run_builder *builder, const char *name, const char *formula)
{
    add_metric(builder, name, run_builder_parse(builder, formula), false);
}

void run_builder_add_evidence(struct run_builder *builder, const char *name, const char *formula)
{
    add_metric(builder, name, run_builder_parse(builder, formula), true);
}

const struct group *run_builder_built_in_group(struct run_builder *builder)
{
    const struct embedded_file *const file = embedded_find("groups", builder->group->name);
    struct error error;

    return file ? group_parse(&builder->arena, file->name, NULL, file->text, &error) : NULL;
}
