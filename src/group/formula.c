#include "percore/group/formula.h"

#include <math.h>

#include "function.h"

const struct formula *formula_number(struct arena *arena, double number)
{
    return ARENA_COPY(arena, (&(struct formula){FORMULA_NUMBER, .number = number}), 1);
}

const struct formula *formula_name(struct arena *arena, const char *name)
{
    return ARENA_COPY(arena, (&(struct formula){FORMULA_NAME, .name = arena_strdup(arena, name)}),
                      1);
}

const struct formula *formula_call(struct arena *arena, const char *name,
                                   const struct formula *const *arguments, size_t count)
{
    const struct formula call = {FORMULA_CALL, .function = function_of_call(name, count),
                                 .arguments = ARENA_COPY(arena, arguments, count),
                                 .argument_count = count};

    return ARENA_COPY(arena, &call, 1);
}

const struct formula *formula_rewrite(struct arena *arena, const struct formula *formula,
                                      formula_rewriter *rewrite, void *context)
{
    struct formula *const copy = ARENA_COPY(arena, formula, 1);

    if (formula->argument_count)
        copy->arguments = ARENA_NEW(arena, const struct formula *, formula->argument_count);
    for (size_t i = 0; i < formula->argument_count; i++) {
        copy->arguments[i] = formula_rewrite(arena, formula->arguments[i], rewrite, context);
        if (!copy->arguments[i])
            return NULL;
    }
    if (copy->kind == FORMULA_NAME || copy->kind == FORMULA_FIRST)
        return rewrite(copy, context);
    if (copy->kind == FORMULA_CALL && copy->function->chooses &&
        copy->arguments[0]->kind == FORMULA_NUMBER)
        return copy->arguments[copy->arguments[0]->number != 0 ? 1 : 2];
    return copy;
}

void formula_visit(const struct formula *formula,
                   void (*visit)(const struct formula *leaf, void *context), void *context)
{
    if (formula->kind == FORMULA_NAME || formula->kind == FORMULA_INPUT)
        visit(formula, context);
    for (size_t i = 0; i < formula->argument_count; i++)
        formula_visit(formula->arguments[i], visit, context);
}

/* This is not inlined, or each level of a long sum would put the array on the stack. */
__attribute__((noinline)) static double evaluate_list(const struct formula *call,
                                                      const double *inputs)
{
    double values[FORMULA_ARGUMENT_LIMIT];

    for (size_t i = 0; i < call->argument_count; i++) {
        values[i] = formula_evaluate(call->arguments[i], inputs);
        if (isnan(values[i]))
            return NAN;
    }
    return call->function->of_list(values, call->argument_count);
}

static double evaluate_call(const struct formula *call, const double *inputs)
{
    if (call->function->of_list)
        return evaluate_list(call, inputs);

    const double left = formula_evaluate(call->arguments[0], inputs);

    if (call->function->unary)
        return call->function->unary(left);
    if (call->function->chooses)
        return isnan(left) ? NAN : formula_evaluate(call->arguments[left != 0 ? 1 : 2], inputs);

    const double right = formula_evaluate(call->arguments[1], inputs);

    /* pow(NaN, 0) and pow(1, NaN) would give 1. */
    return isnan(left) || isnan(right) ? NAN : call->function->binary(left, right);
}

double formula_evaluate(const struct formula *formula, const double *inputs)
{
    double value = NAN;

    if (formula->kind == FORMULA_NUMBER)
        value = formula->number;
    else if (formula->kind == FORMULA_INPUT)
        value = inputs[formula->input];
    else if (formula->kind == FORMULA_CALL)
        value = evaluate_call(formula, inputs);
    return isfinite(value) ? value + 0.0 : NAN; /* Adding 0 turns -0 into 0. */
}

bool formula_rejects_counts(const struct formula *formula, const double *inputs)
{
    for (size_t i = 0; i < formula->argument_count; i++)
        if (formula_rejects_counts(formula->arguments[i], inputs))
            return true;
    return formula->kind == FORMULA_CALL && formula->function->checks_counts &&
           isnan(formula_evaluate(formula, inputs)) &&
           !isnan(formula_evaluate(formula->arguments[0], inputs));
}

double formula_clamped_by(const struct formula *formula, const double *inputs, double value)
{
    if (formula->kind != FORMULA_CALL || !formula->function->checks_counts ||
        (value != 0 && value != 100))
        return 0;
    return fabs(formula_evaluate(formula->arguments[0], inputs) - value);
}
