#include "expression.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/text.h"

/* The caller may still put a few operations on top, and a recording must be able to hold that. */
#define HEIGHT_LIMIT (FORMULA_EXPANDED_DEPTH_LIMIT - 12)
#define FAILED ((struct operand){0})

struct expression_parser {
    struct expression_reader *reader;
    const char *rest;
    const struct formula *dividend; /* It is set from a '/' up to the first name or number. */
};

/* Each operation is a formula over `a` and `b`. A space in a symbol is optional. */
static const struct operation {
    const char *symbol;
    int tightness;
    const char *formula;
} operations[] = {
    {"||", 1, "if(a,1,if(b,1,0))"},
    {"|", 1, "if(a,1,if(b,1,0))"},
    {"^", 2, "abs(if(a,1,0)-if(b,1,0))"},
    {"&&", 3, "if(a,if(b,1,0),0)"},
    {"&", 3, "if(a,if(b,1,0),0)"},
    {"> =", 4, "1-above(b,a)"},
    {"< =", 4, "1-above(a,b)"},
    {">", 4, "above(a,b)"},
    {"<", 4, "above(b,a)"},
    {"+", 5, NULL},
    {"-", 5, NULL},
    {"*", 6, NULL},
    {"/", 6, NULL},
    {"%", 6, "floor(a)%floor(b)"},
};

enum {
    TIGHTEST_LOGIC = 3,
};

static struct operand parse_choice(struct expression_parser *parser);

struct operand operand_of(const struct formula *formula)
{
    struct operand whole = {formula, .size = 1};

    for (size_t i = 0; i < formula->argument_count; i++) {
        const struct operand part = operand_of(formula->arguments[i]);

        whole.size += part.size;
        whole.height = MAX(whole.height, part.height + 1);
    }
    return whole;
}

bool expression_charge(struct expression_reader *reader, size_t work)
{
    return (reader->work += work) <= EXPRESSION_WORK_LIMIT ||
           error_set(reader->error, STATUS_BAD_INPUT,
                     "with those before it, the formulas pass the limit of %d terms",
                     EXPRESSION_WORK_LIMIT);
}

static struct operand fail_expecting(const struct expression_parser *parser, const char *expected)
{
    if (*parser->rest)
        error_set(parser->reader->error, STATUS_BAD_INPUT, "expected %s at '%.40s'", expected,
                  parser->rest);
    else
        error_set(parser->reader->error, STATUS_BAD_INPUT, "expected %s at the end of the formula",
                  expected);
    return FAILED;
}

static bool is_number(struct operand operand)
{
    return operand.formula->kind == FORMULA_NUMBER;
}

/* Completes a call that has no arguments yet. */
static struct operand apply(struct expression_reader *reader, const struct formula *call,
                            const struct operand *arguments, size_t count)
{
    struct operand result = {call, .size = 1};
    bool is_constant = true;

    for (size_t i = 0; i < count; i++) {
        if (!arguments[i].formula)
            return FAILED;
        call->arguments[i] = arguments[i].formula;
        result.size += arguments[i].size;
        result.height = MAX(result.height, arguments[i].height + 1);
        result.is_unknown |= arguments[i].is_unknown;
        is_constant &= is_number(arguments[i]);
    }
    if (is_constant && !result.is_unknown && isfinite(formula_evaluate(call, NULL)))
        return operand_of(formula_number(reader->arena, formula_evaluate(call, NULL)));
    if (result.size <= EXPRESSION_SIZE_LIMIT && result.height <= HEIGHT_LIMIT)
        return result;
    error_set(reader->error, STATUS_BAD_INPUT,
              "with the metrics that it names, it has more than %d terms, or %d in a chain",
              EXPRESSION_SIZE_LIMIT, HEIGHT_LIMIT);
    return FAILED;
}

static struct operand call(struct expression_reader *reader, const char *name,
                           const struct operand *arguments, size_t count)
{
    const struct formula *const none[3] = {0};

    return apply(reader, formula_call(reader->arena, name, none, count), arguments, count);
}

/* Puts two operands in the places of `a` and `b`. */
static struct operand fill_in(struct expression_reader *reader, const struct formula *pattern,
                              const struct operand both[2])
{
    struct operand arguments[3];

    if (pattern->kind != FORMULA_CALL)
        return pattern->kind == FORMULA_NAME ? both[*pattern->name - 'a'] : operand_of(pattern);
    for (size_t i = 0; i < pattern->argument_count; i++)
        arguments[i] = fill_in(reader, pattern->arguments[i], both);
    return apply(reader, pattern, arguments, pattern->argument_count);
}

static struct operand operate(struct expression_reader *reader, const struct operation *operation,
                              const struct operand both[2])
{
    const struct formula *const left = both[0].formula;

    if (!both[1].formula)
        return FAILED;
    if (operation->tightness <= TIGHTEST_LOGIC && both[0].is_unknown != both[1].is_unknown)
        return both[both[0].is_unknown];
    for (size_t i = 0; i < 2 && strchr("|&", *operation->symbol); i++)
        if (is_number(both[i]) && (both[i].formula->number != 0) == (*operation->symbol == '|'))
            return operand_of(formula_number(reader->arena, *operation->symbol == '|'));
    /* Intel's formulas test a latency in this way, and use a typical value if it is missing. */
    if (strcmp(operation->symbol, "> =") == 0 && left->kind == FORMULA_NAME &&
        strstr(left->name, ":retire_latency"))
        return operand_of(formula_number(reader->arena, 0));
    if (!operation->formula)
        return call(reader, operation->symbol, both, 2);
    return fill_in(reader, formula_parse(reader->arena, operation->formula, reader->error), both);
}

static void skip_spaces(struct expression_parser *parser)
{
    while (isspace((unsigned char)*parser->rest))
        parser->rest++;
}

static bool take(struct expression_parser *parser, const char *symbol)
{
    skip_spaces(parser);

    const char *it = parser->rest;

    for (; *symbol; symbol++) {
        if (*symbol == ' ')
            it += strspn(it, " ");
        else if (*it++ != *symbol)
            return false;
    }
    parser->rest = it;
    return true;
}

/*
 * perf escapes '-', ',' and '=' in names. Intel puts "[0]" after an alias for one unit's count, and
 * some thresholds have legacy names, which end in "(%)".
 */
static size_t name_length(const char *text)
{
    const char *it = text;

    while (isalnum((unsigned char)*it) || (*it && strchr("_.:@?#", *it)) || (*it == '\\' && it[1]))
        it += *it == '\\' ? 2 : 1;
    if (it > text && (text_starts_with(it, "[0]") || text_starts_with(it, "(%)")))
        it += strlen("[0]");
    return (size_t)(it - text);
}

static const char *take_name(struct expression_parser *parser)
{
    skip_spaces(parser);

    const char *const end = parser->rest + name_length(parser->rest);
    char *const name = arena_alloc(parser->reader->arena, (size_t)(end - parser->rest) + 1, 1);

    for (char *next = name; parser->rest < end; parser->rest++) {
        parser->rest += *parser->rest == '\\';
        *next++ = *parser->rest;
    }
    return name;
}

static bool take_word(struct expression_parser *parser, const char *word)
{
    skip_spaces(parser);
    return name_length(parser->rest) == strlen(word) && take(parser, word);
}

/* Where the divisor is 0, perf's d_ratio gives 0. That would hide that there is no value. */
static struct operand parse_call(struct expression_parser *parser, const char *function)
{
    struct expression_reader *const reader = parser->reader;
    struct operand both[2];

    if (fnmatch("@(has_event|source_count|strcmp_cpuid_str)", function, FNM_EXTMATCH) == 0) {
        const struct expression_name name = {take_name(parser), function, NULL};

        return *name.text && take(parser, ")") ? reader->resolve(reader->context, &name)
                                               : fail_expecting(parser, "a name and ')'");
    }
    if (fnmatch("@(min|max|d_ratio)", function, FNM_EXTMATCH) != 0) {
        error_set(reader->error, STATUS_BAD_INPUT, "unknown function '%.60s'", function);
        return FAILED;
    }
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        both[i] = parse_choice(parser);
        if (!both[i].formula)
            return FAILED;
        if (!take(parser, i ? ")" : ","))
            return fail_expecting(parser, i ? "')'" : "','");
    }
    return call(reader, *function == 'd' ? "/" : function, both, COUNT_OF(both));
}

static struct operand parse_atom(struct expression_parser *parser)
{
    struct expression_reader *const reader = parser->reader;

    if (take(parser, "(")) {
        const struct operand inner = parse_choice(parser);

        return !inner.formula || take(parser, ")") ? inner
                                                   : fail_expecting(parser, "an operator or ')'");
    }

    struct expression_name name = {.dividend = parser->dividend};
    char *end;
    const double number = strtod(parser->rest, &end);

    parser->dividend = NULL;
    if (!expression_charge(reader, 1))
        return FAILED;
    if (*parser->rest && strchr("0123456789.", *parser->rest) && end > parser->rest &&
        !name_length(end)) {
        if (!isfinite(number))
            return fail_expecting(parser, "a number below 1.8e308");
        parser->rest = end;
        return operand_of(formula_number(reader->arena, number));
    }
    name.text = take_name(parser);
    if (!*name.text)
        return fail_expecting(parser, "a number, a name or '('");
    return take(parser, "(") ? parse_call(parser, name.text)
                             : reader->resolve(reader->context, &name);
}

static struct operand parse_signed(struct expression_parser *parser)
{
    bool is_negative = false;

    while (take(parser, "-"))
        is_negative = !is_negative;

    const struct operand atom = parse_atom(parser);

    return is_negative ? call(parser->reader, "-", &atom, 1) : atom;
}

static const struct operation *take_operation(struct expression_parser *parser, int least_tightness)
{
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (operations[i].tightness >= least_tightness && take(parser, operations[i].symbol))
            return &operations[i];
    return NULL;
}

static struct operand parse_binary(struct expression_parser *parser, int least_tightness)
{
    struct operand both[2] = {parse_signed(parser)};

    for (const struct operation *operation;
         both[0].formula && (operation = take_operation(parser, least_tightness));) {
        parser->dividend = *operation->symbol == '/' ? both[0].formula : NULL;
        both[1] = parse_binary(parser, operation->tightness + 1);
        both[0] = operate(parser->reader, operation, both);
    }
    return both[0];
}

static struct operand parse_branches(struct expression_parser *parser)
{
    struct operand parts[3] = {[1] = parse_binary(parser, 0)};

    if (!parts[1].formula || !take_word(parser, "if"))
        return parts[1];
    parts[0] = parse_binary(parser, 0);
    if (!parts[0].formula)
        return FAILED;
    if (!take_word(parser, "else"))
        return fail_expecting(parser, "'else'");
    parts[2] = parse_choice(parser);
    if (parts[2].formula && is_number(parts[0]))
        return parts[parts[0].formula->number != 0 ? 1 : 2];
    return call(parser->reader, "if", parts, COUNT_OF(parts));
}

/* All recursion passes through here, so the limit on depth protects the stack. */
static struct operand parse_choice(struct expression_parser *parser)
{
    struct expression_reader *const reader = parser->reader;

    if (reader->depth == EXPRESSION_DEPTH_LIMIT) {
        error_set(reader->error, STATUS_BAD_INPUT, "it is nested more than %d deep",
                  EXPRESSION_DEPTH_LIMIT);
        return FAILED;
    }
    reader->depth++;

    const struct operand result = parse_branches(parser);

    reader->depth--;
    return result;
}

struct operand expression_read(struct expression_reader *reader, const char *text)
{
    struct expression_parser parser = {reader, text, NULL};

    if (strlen(text) > EXPRESSION_LIMIT_BYTES) {
        error_set(reader->error, STATUS_BAD_INPUT, "its formula is longer than %d bytes",
                  EXPRESSION_LIMIT_BYTES);
        return FAILED;
    }
    if (!expression_charge(reader, strlen(text) / 16))
        return FAILED;

    const struct operand result = parse_choice(&parser);

    skip_spaces(&parser);
    return result.formula && *parser.rest ? fail_expecting(&parser, "an operator") : result;
}
