/* A formula. Its printed form must mean the same, and its value is finite or NaN. */
#include <math.h>
#include <string.h>

#include "percore/group/formula.h"
#include "texts.h"

static const double inputs[] = {0, 1, -2.5, 1e300, 7};

static const struct formula *bind_node(const struct formula *node, void *arena)
{
    if (node->kind == FORMULA_FIRST)
        return node->arguments[node->argument_count - 1];

    struct formula *const input = ARENA_COPY(arena, node, 1);

    input->kind = FORMULA_INPUT;
    input->input = strlen(node->name) % COUNT_OF(inputs);
    return input;
}

static double value_of(struct arena *arena, const struct formula *formula)
{
    const struct formula *const bound = formula_rewrite(arena, formula, bind_node, arena);

    REQUIRE(*formula_format(arena, bound, inputs));
    return formula_evaluate(bound, inputs);
}

static void check(struct arena *arena, const struct formula *formula)
{
    struct error error = {0};
    const char *const printed = formula_format(arena, formula, NULL);
    const struct formula *const again = formula_parse(arena, printed, &error);
    const double value = value_of(arena, formula);

    REQUIRE(!isinf(value));
    /* Printing may add spaces and parentheses, and so pass a limit. */
    REQUIRE(again || strstr(error.text, "limit") || strstr(error.text, "deep"));
    if (!again)
        return;
    REQUIRE(strcmp(formula_format(arena, again, NULL), printed) == 0);
    REQUIRE(isnan(value) ? isnan(value_of(arena, again)) : value == value_of(arena, again));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct error error = {0};
    const struct formula *const formula =
        formula_parse(&arena, fuzz_text(&arena, data, size), &error);

    if (fuzz_outcome(formula, &error))
        check(&arena, formula);
    arena_free(&arena);
    return 0;
}
