/*
 * Parses formulas by recursive descent. The grammar is:
 *
 * sum     = product { ("+" | "-") product }
 * product = signed { ("*" | "/" | "%") signed }
 * signed  = "-" signed | atom [ "^" signed ]
 * atom    = NUMBER | NAME | "{" TEXT "}" | NAME "(" sum { "," sum } ")" | "(" sum ")"
 */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "function.h"
#include "percore/base/text.h"
#include "percore/group/formula.h"

struct parsed_node {
    struct formula node; /* It comes first, so that a pointer to it can be cast back. */
    size_t height;
};

struct formula_parser {
    struct arena *arena;
    const char *rest;
    size_t depth, depth_limit;
    struct error *error;
};

static const struct formula *parse_level(struct formula_parser *parser, enum precedence level);

/* A word may end in a counter's options, which may have values: CBOX0C0:STATE=0x3F. */
static size_t word_length(const char *text)
{
    bool in_options = false;
    size_t length = 0;

    for (;; length++) {
        const unsigned char byte = (unsigned char)text[length];

        in_options |= byte == ':';
        if (!isalnum(byte) && byte != '_' && byte != '.' && byte != ':' &&
            !(in_options && byte == '='))
            return length;
    }
}

/* Returns the length of the number that starts the text, or 0. A word like 4K_ALIAS is a name. */
static size_t read_number(const char *text, double *value)
{
    static const char *const truths[] = {"false", "true"};
    const size_t word = word_length(text);

    for (size_t i = 0; i < COUNT_OF(truths); i++) {
        if (word == strlen(truths[i]) && text_starts_with(text, truths[i])) {
            *value = (double)i;
            return word;
        }
    }
    if (!isdigit((unsigned char)*text) && *text != '.')
        return 0;

    char *end;

    *value = strtod(text, &end);
    return word_length(end) ? 0 : (size_t)(end - text);
}

bool formula_name_is_bare(const char *name)
{
    double value;

    /* A name such as "1e" needs braces, as it would become a number if "-3" followed. */
    return !isdigit((unsigned char)*name) && *name != '.' && !name[word_length(name)] &&
           !read_number(name, &value);
}

static char peek(struct formula_parser *parser)
{
    while (isspace((unsigned char)*parser->rest))
        parser->rest++;
    return *parser->rest;
}

static bool take(struct formula_parser *parser, char symbol)
{
    const bool found = peek(parser) == symbol;

    parser->rest += found;
    return found;
}

static const struct formula *fail_expecting(struct formula_parser *parser, const char *expected)
{
    if (peek(parser))
        error_set(parser->error, STATUS_BAD_INPUT, "expected %s at '%.40s'", expected,
                  parser->rest);
    else
        error_set(parser->error, STATUS_BAD_INPUT, "expected %s at the end of the formula",
                  expected);
    return NULL;
}

static const struct formula *new_node(struct formula_parser *parser, struct formula node)
{
    struct parsed_node parsed = {.node = node};

    for (size_t i = 0; i < node.argument_count; i++)
        parsed.height =
            MAX(parsed.height, ((const struct parsed_node *)node.arguments[i])->height + 1);
    if (parsed.height <= FORMULA_HEIGHT_LIMIT)
        return ARENA_COPY(parser->arena, &parsed, 1);
    error_set(parser->error, STATUS_BAD_INPUT, "the formula chains more than %d operations",
              FORMULA_HEIGHT_LIMIT);
    return NULL;
}

/* For a sign, `left` is NULL. If `right` is NULL it failed to parse, and NULL is returned. */
static const struct formula *new_operation(struct formula_parser *parser,
                                           const struct formula_function *function,
                                           const struct formula *left, const struct formula *right)
{
    struct formula call = {.kind = FORMULA_CALL, .function = function};

    if (!right)
        return NULL;
    call.arguments = ARENA_NEW(parser->arena, const struct formula *, 2);
    if (left)
        call.arguments[call.argument_count++] = left;
    call.arguments[call.argument_count++] = right;
    return new_node(parser, call);
}

/* All recursion of the parser passes through here, so the limit on depth protects the stack. */
static const struct formula *parse_nested(struct formula_parser *parser, enum precedence level)
{
    if (parser->depth == parser->depth_limit) {
        error_set(parser->error, STATUS_BAD_INPUT, "the formula is nested more than %zu deep",
                  parser->depth_limit);
        return NULL;
    }
    parser->depth++;

    const struct formula *const formula = parse_level(parser, level);

    parser->depth--;
    return formula;
}

static const struct formula *parse_call(struct formula_parser *parser, const char *name)
{
    struct formula call = {.kind = strcasecmp(name, "first") == 0 ? FORMULA_FIRST : FORMULA_CALL};

    if (call.kind == FORMULA_CALL) {
        call.function = function_of_name(name, parser->error);
        if (!call.function)
            return NULL;
    }

    const size_t arity = call.function ? function_arity(call.function) : 0;
    const size_t most = arity ?: FORMULA_ARGUMENT_LIMIT;

    do {
        if (call.argument_count == most) {
            error_set(parser->error, STATUS_BAD_INPUT, "%s() takes at most %zu argument%s", name,
                      most, most == 1 ? "" : "s");
            return NULL;
        }

        const struct formula *const argument = parse_nested(parser, PRECEDENCE_SUM);

        if (!argument)
            return NULL;
        *ARENA_PUSH(parser->arena, call.arguments, call.argument_count) = argument;
    } while (take(parser, ','));
    if (call.argument_count < arity && peek(parser) == ')') {
        error_set(parser->error, STATUS_BAD_INPUT, "%s() takes %zu arguments", name, arity);
        return NULL;
    }
    return take(parser, ')') ? new_node(parser, call) : fail_expecting(parser, "',' or ')'");
}

static char *take_text(struct formula_parser *parser, size_t length)
{
    char *const text = arena_strndup(parser->arena, parser->rest, length);

    parser->rest += length;
    return text;
}

static const struct formula *parse_braced_name(struct formula_parser *parser)
{
    if (peek(parser) == '}')
        return fail_expecting(parser, "a name");

    const char *const name = text_trim(take_text(parser, strcspn(parser->rest, "{}")));

    if (!take(parser, '}'))
        return fail_expecting(parser, "'}'");
    return new_node(parser, (struct formula){.kind = FORMULA_NAME, .name = name});
}

static const struct formula *parse_atom(struct formula_parser *parser)
{
    if (take(parser, '{'))
        return parse_braced_name(parser);
    if (take(parser, '(')) {
        const struct formula *const inner = parse_nested(parser, PRECEDENCE_SUM);

        return !inner || take(parser, ')') ? inner : fail_expecting(parser, "an operator or ')'");
    }

    double number;
    const size_t number_length = read_number(parser->rest, &number);

    if (number_length) {
        if (!isfinite(number))
            return fail_expecting(parser, "a number below 1.8e308");
        parser->rest += number_length;
        return new_node(parser, (struct formula){.kind = FORMULA_NUMBER, .number = number});
    }

    const char *const name = take_text(parser, word_length(parser->rest));

    if (!*name)
        return fail_expecting(parser, "a number, a name or '('");
    if (take(parser, '('))
        return parse_call(parser, name);
    return new_node(parser, (struct formula){.kind = FORMULA_NAME, .name = name});
}

static const struct formula *parse_signed(struct formula_parser *parser)
{
    if (take(parser, '-'))
        return new_operation(parser, function_of_symbol('-', PRECEDENCE_SIGN), NULL,
                             parse_nested(parser, PRECEDENCE_SIGN));

    const struct formula *const base = parse_atom(parser);

    if (!base || !take(parser, '^'))
        return base;
    return new_operation(parser, function_of_symbol('^', PRECEDENCE_POWER), base,
                         parse_nested(parser, PRECEDENCE_SIGN));
}

static const struct formula *parse_level(struct formula_parser *parser, enum precedence level)
{
    if (level == PRECEDENCE_SIGN)
        return parse_signed(parser);

    const struct formula *left = parse_level(parser, level - 1);

    while (left) {
        const struct formula_function *const function = function_of_symbol(peek(parser), level);

        if (!function)
            break;
        parser->rest++;
        left = new_operation(parser, function, left, parse_level(parser, level - 1));
    }
    return left;
}

static const struct formula *parse_whole(struct arena *arena, const char *text, size_t depth_limit,
                                         struct error *error)
{
    struct formula_parser parser = {arena, text, .depth_limit = depth_limit, .error = error};
    const struct formula *const formula = parse_level(&parser, PRECEDENCE_SUM);

    return formula && peek(&parser) ? fail_expecting(&parser, "an operator") : formula;
}

const struct formula *formula_parse(struct arena *arena, const char *text, struct error *error)
{
    if (strlen(text) <= FORMULA_LENGTH_LIMIT)
        return parse_whole(arena, text, FORMULA_DEPTH_LIMIT, error);
    error_set(error, STATUS_BAD_INPUT, "the formula is longer than %d bytes", FORMULA_LENGTH_LIMIT);
    return NULL;
}

const struct formula *formula_parse_expanded(struct arena *arena, const char *text,
                                             struct error *error)
{
    return parse_whole(arena, text, FORMULA_EXPANDED_DEPTH_LIMIT, error);
}
