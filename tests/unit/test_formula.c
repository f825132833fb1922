#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "percore/group/formula.h"

static struct arena arena;
static struct error error;

/* The names a, b, c and n; any other is a. */
static const double inputs[] = {6, -2.5, 0, NAN};
static const char input_names[] = "abcn";

static int free_arena(void **state)
{
    (void)state;
    arena_free(&arena);
    return 0;
}

static const struct formula *bind_name(const struct formula *node, void *context)
{
    (void)context;
    if (node->kind == FORMULA_FIRST)
        return node->arguments[0];

    struct formula *const input = ARENA_COPY(&arena, node, 1);
    const char *const letter = node->name[1] ? NULL : strchr(input_names, node->name[0]);

    input->kind = FORMULA_INPUT;
    input->input = letter ? (size_t)(letter - input_names) : 0;
    return input;
}

static const struct formula *parse(const char *text)
{
    const struct formula *const formula = formula_parse(&arena, text, &error);

    if (!formula)
        fail_msg("%.100s: %s", text, error.text);
    return formula;
}

static const struct formula *bound(const char *text)
{
    return formula_rewrite(&arena, parse(text), bind_name, NULL);
}

static void assert_value(const char *text, double expected)
{
    const double value = formula_evaluate(bound(text), inputs);

    if (isnan(expected) ? !isnan(value) : !(fabs(value - expected) <= fabs(expected) * 1e-14))
        fail_msg("%.200s gives %.17g, not %.17g", text, value, expected);
}

static void assert_refused(const char *text, const char *cause)
{
    assert_null(formula_parse(&arena, text, &error));
    assert_int_equal(error.status, STATUS_BAD_INPUT);
    if (!strstr(error.text, cause))
        fail_msg("%.100s: '%s' lacks '%s'", text, error.text, cause);
}

static const char *repeated(const char *before, const char *middle, const char *after, size_t count)
{
    char *const text =
        arena_alloc(&arena, count + 1, strlen(before) + strlen(after) + strlen(middle) + 1);
    char *end = text;

    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, before);
    end = stpcpy(end, middle);
    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, after);
    return text;
}

static void arithmetic(void **state)
{
    static const struct {
        const char *text;
        double value;
    } cases[] = {
        {"64", 64},
        {"1.0E-06", 1e-6},
        {"1.E-06", 1e-6},
        {"1E-6", 1e-6},
        {".5", 0.5},
        {"1e3", 1000},
        {"0x40", 64},
        {"010", 10},
        {"true+true+false", 2},
        {"1+2*3", 7},
        {"(1+2)*3", 9},
        {"10-4-3", 3},
        {"64/4/2", 8},
        {"7%4*2", 6},
        {"2^3^2", 512},
        {"-2^2", -4},
        {"2^-1", 0.5},
        {"a--b", 3.5},
        {"a*-b", 15},
        {" a * ( b + 1 )\t", -9},
        {"{a}/{ b }", -2.4},
        {"abs(b)", 2.5},
        {"floor(b)", -3},
        {"ceil(b)", -2},
        {"sqrt(81)", 9},
        {"cbrt(27)", 3},
        {"exp(1)", M_E},
        {"log(2)", M_LN2},
        {"sin(0.5)^2+cos(0.5)^2", 1},
        {"tan(atan(3))", 3},
        {"asin(1)", M_PI_2},
        {"arcsin(1)", M_PI_2},
        {"acos(-1)", M_PI},
        {"arccos(-1)", M_PI},
        {"arctan(1)", M_PI_4},
        {"min(a,b,c)", -2.5},
        {"MAX(b,-7)", -2.5},
        {"sum(1,2,3)", 6},
        {"avg(1,2,6)", 3},
        {"mean(4)", 4},
        {"share(-5)+share(40)+share(105)", 140},
        {"exact_share(0)+exact_share(100)", 100},
        {"above(a,b)+2*above(b,a)+4*above(a,a)", 1},
        {"if(a,b,n)+if(c,n,a)", 3.5},
        {"median(9,1,2)", 2},
        {"median(9,1,2,4)", 3},
        {"var(2,4,4,4,5,5,7,9)", 4},
        {"first(b,a)", -2.5},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_value(cases[i].text, cases[i].value);
    assert_false(signbit(formula_evaluate(bound("-c"), inputs)));
}

static void nothing_swallows_an_undefined_step(void **state)
{
    static const char *const cases[] = {
        "c/c",
        "a/c",
        "a%c",
        "1/(a/c)",
        "0*(a/c)",
        "log(c)",
        "sqrt(b)",
        "1/exp(1000)",
        "atan(1e308*10)",
        "min(n,1)",
        "min(1,n)",
        "max(n,1)",
        "max(1,c/c)",
        "median(1,2,n)",
        "n^0",
        "1^n",
        "share(n)",
        "share(-5.1)",
        "share(105.1)",
        "exact_share(100.1)",
        "exact_share(-0.1)",
        "above(n,1)",
        "if(n,1,1)",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_value(cases[i], NAN);
}

static void list_name(const struct formula *leaf, void *context)
{
    const char **const list = context;

    *list = arena_printf(&arena, "%s<%s>", *list, leaf->name);
}

static void names_are_visited_in_order(void **state)
{
    const char *list = "";

    (void)state;
    formula_visit(parse("CBOX0C0:STATE=0x3F+PMC0:EDGEDETECT:THRESHOLD=0x1E-first(a.b:u,4K_ALIAS)*"
                        "{cpu/event=0x3c,umask=1/}/{true}/truely/inf/min"),
                  list_name, &list);
    assert_string_equal(list, "<CBOX0C0:STATE=0x3F><PMC0:EDGEDETECT:THRESHOLD=0x1E><a.b:u>"
                              "<4K_ALIAS><cpu/event=0x3c,umask=1/><true><truely><inf><min>");
}

static const struct formula *trace_rewrite(const struct formula *node, void *context)
{
    const char **const list = context;

    *list = arena_printf(&arena, "%s<%s>", *list, formula_format(&arena, node, NULL));
    if (node->kind == FORMULA_FIRST)
        return node->arguments[1];
    return strcmp(node->name, "stop") == 0 ? NULL : parse(arena_printf(&arena, "%s2", node->name));
}

static void rewriting_goes_from_the_leaves_up(void **state)
{
    const struct formula *const original = parse("first(a,b)+c");
    const char *list = "";
    const struct formula *const copy = formula_rewrite(&arena, original, trace_rewrite, &list);

    (void)state;
    assert_string_equal(list, "<a><b><first(a2,b2)><c>");
    assert_string_equal(formula_format(&arena, copy, NULL), "b2+c2");
    assert_string_equal(formula_format(&arena, original, NULL), "first(a,b)+c");
    list = "";
    assert_null(formula_rewrite(&arena, parse("a+stop+b"), trace_rewrite, &list));
    assert_string_equal(list, "<a><stop>");
}

static void formatting_keeps_only_needed_parentheses(void **state)
{
    (void)state;
    assert_string_equal(formula_format(&arena, parse("((a) + (b*c)) - (0.1 - {x-y}) / {1e}"), NULL),
                        "a+b*c-(0.1-{x-y})/{1e}");
    assert_string_equal(formula_format(&arena, bound("b^a*b"), inputs), "(-2.5)^6*-2.5");
}

static void mistakes_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"", "at the end of the formula"},
        {"a+", "at the end of the formula"},
        {"a b", "an operator at 'b'"},
        {"a)", "an operator at ')'"},
        {"(a", "or ')' at the end"},
        {"a**b", "at '*b'"},
        {"1,5", "at ',5'"},
        {"a=b", "at '=b'"},
        {"{a", "'}'"},
        {"{ }", "a name"},
        {"{a{b}}", "'}'"},
        {"min()", "at ')'"},
        {"min(a,)", "at ')'"},
        {"min(a b)", "',' or ')'"},
        {"abs(a,b)", "abs() takes at most 1 argument"},
        {"1e999", "below 1.8e308"},
        {"sqr(a)", "unknown function 'sqr'; the nearest is 'sqrt'"},
        {"frst(a)", "'first'"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

static void limits_hold_on_both_sides(void **state)
{
    static const char *const nestings[][2] = {{"(", ")"}, {"max(1,", ")"}, {"-", ""}, {"1^", ""}};

    (void)state;
    assert_value(repeated("1+", "10", "", FORMULA_LENGTH_LIMIT / 2 - 1), 4105);
    assert_refused(repeated("1+", "1", "", FORMULA_LENGTH_LIMIT / 2), "longer than 8192 bytes");

    const struct formula *const longest =
        formula_parse_expanded(&arena, repeated("1+", "1", "", 8192), &error);

    assert_true(longest && formula_evaluate(longest, inputs) == 8193);
    assert_null(formula_parse_expanded(&arena, repeated("1+", "1", "", 8193), &error));
    assert_non_null(strstr(error.text, "more than 8192 operations"));
    assert_non_null(formula_parse_expanded(&arena, repeated("(", "1", ")", 512), &error));
    assert_null(formula_parse_expanded(&arena, repeated("(", "1", ")", 513), &error));
    assert_int_equal(strlen(formula_format(&arena, parse(repeated("a+", "a", "", 4000)), NULL)),
                     8001);
    assert_value(arena_printf(&arena, "sum(%s)", repeated("1,", "1", "", 511)), 512);
    assert_refused(arena_printf(&arena, "sum(%s)", repeated("1,", "1", "", 512)), "at most 512");
    for (size_t i = 0; i < COUNT_OF(nestings); i++) {
        assert_value(repeated(nestings[i][0], "1", nestings[i][1], 64), 1);
        assert_refused(repeated(nestings[i][0], "1", nestings[i][1], 65), "more than 64 deep");
    }
}

/* The same sequence on every run and machine. */
static size_t draw(size_t count)
{
    static uint64_t seed = 20240229;

    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(seed >> 33) % count;
}

/* A formula with every step in parentheses, and its value by C's own arithmetic. */
struct sample {
    const char *text;
    double value;
};

static struct sample sample_of(const char *text, double value)
{
    return (struct sample){text, isfinite(value) ? value : NAN};
}

static struct sample draw_formula(size_t depth)
{
    static const struct sample leaves[] = {
        {"a", 6},
        {"b", -2.5},
        {"c", 0},
        {"{x-y}", 6},
        {"{1e}", 6},
        {"P0:S=0x1E", 6},
        {"{false}", 6},
        {"3", 3},
        {"0.1", 0.1},
        {"1.E-06", 1e-6},
        {"0.30000000000000004", 0.30000000000000004},
    };

    if (depth == 0 || draw(8) == 0)
        return leaves[draw(COUNT_OF(leaves))];

    const struct sample left = draw_formula(depth - 1), right = draw_formula(depth - 1);
    const double x = left.value, y = right.value;
    const struct sample steps[] = {
        {"+", x + y},      {"-", x - y},     {"*", x * y},   {"/", x / y},
        {"%", fmod(x, y)}, {"^", pow(x, y)}, {"*-", x * -y}, {"^-", pow(x, -y)},
    };
    const size_t choice = draw(COUNT_OF(steps) + 2);

    if (choice == COUNT_OF(steps))
        return sample_of(arena_printf(&arena, "-(%s)", left.text), -x);
    if (choice > COUNT_OF(steps))
        return sample_of(arena_printf(&arena, "max( %s, %s )", left.text, right.text),
                         isnan(x + y) ? NAN : fmax(x, y));
    return sample_of(
        arena_printf(&arena, "(%s) %s (%s)", left.text, steps[choice].text, right.text),
        isnan(x + y) ? NAN : steps[choice].value);
}

static void assert_same_tree(const struct formula *a, const struct formula *b)
{
    assert_int_equal(a->kind, b->kind);
    assert_true(a->number == b->number);
    assert_string_equal(a->name ? a->name : "", b->name ? b->name : "");
    assert_ptr_equal(a->function, b->function);
    assert_int_equal(a->argument_count, b->argument_count);
    for (size_t i = 0; i < a->argument_count; i++)
        assert_same_tree(a->arguments[i], b->arguments[i]);
}

static void random_formulas_evaluate_and_survive_formatting(void **state)
{
    size_t defined = 0;

    for (size_t i = 0; i < 3000; i++, free_arena(state)) {
        const struct sample sample = draw_formula(1 + i % 5);
        const struct formula *const formula = parse(sample.text);

        assert_value(sample.text, sample.value);
        assert_same_tree(formula, parse(formula_format(&arena, formula, NULL)));
        assert_value(formula_format(&arena, bound(sample.text), inputs), sample.value);
        defined += isnan(sample.value) ? 0 : 1;
    }
    assert_in_range(defined, 1000, 2900);
}

static void random_text_is_refused_or_survives_formatting(void **state)
{
    static const char alphabet[] = "ae1.0x:=+-*^(){}, \xff";
    size_t accepted = 0;

    for (size_t i = 0; i < 50000; i++, free_arena(state)) {
        char text[9] = {0};

        for (size_t length = 1 + draw(sizeof(text) - 1); length--;)
            text[length] = alphabet[draw(strlen(alphabet))];

        const struct formula *const formula = formula_parse(&arena, text, &error);

        if (formula)
            assert_same_tree(formula, parse(formula_format(&arena, formula, NULL)));
        accepted += formula != NULL;
    }
    assert_in_range(accepted, 1000, 25000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic),
        cmocka_unit_test(nothing_swallows_an_undefined_step),
        cmocka_unit_test(names_are_visited_in_order),
        cmocka_unit_test(rewriting_goes_from_the_leaves_up),
        cmocka_unit_test(formatting_keeps_only_needed_parentheses),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(limits_hold_on_both_sides),
        cmocka_unit_test(random_formulas_evaluate_and_survive_formatting),
        cmocka_unit_test(random_text_is_refused_or_survives_formatting),
    };

    return cmocka_run_group_tests(tests, NULL, free_arena);
}
