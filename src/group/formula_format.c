/* Writes a formula as text, with no more parentheses than it needs. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "function.h"
#include "percore/group/formula.h"

struct formula_writer {
    FILE *stream;
    const double *inputs;
};

static void write_operand(const struct formula_writer *writer, const struct formula *node,
                          enum precedence loosest);

/* Returns the number to write in place of the node, or NULL. */
static const double *number_of(const struct formula_writer *writer, const struct formula *node)
{
    if (node->kind == FORMULA_INPUT && writer->inputs)
        return &writer->inputs[node->input];
    return node->kind == FORMULA_NUMBER ? &node->number : NULL;
}

/* Writes the fewest digits that read back as the same number. */
static void write_number(FILE *stream, double value)
{
    char text[32];

    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof(text), "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    fputs(isnan(value) ? "nan" : text, stream);
}

static void write_call(const struct formula_writer *writer, const struct formula *call)
{
    fprintf(writer->stream, "%s(", call->kind == FORMULA_FIRST ? "first" : call->function->name);
    for (size_t i = 0; i < call->argument_count; i++) {
        fputs(i ? "," : "", writer->stream);
        write_operand(writer, call->arguments[i], PRECEDENCE_SUM);
    }
    fputc(')', writer->stream);
}

static void write_operation(const struct formula_writer *writer, const struct formula *call)
{
    const enum precedence own = call->function->precedence;

    if (call->function->binary)
        write_operand(writer, call->arguments[0], own == PRECEDENCE_POWER ? PRECEDENCE_ATOM : own);
    fputs(call->function->name, writer->stream);
    write_operand(writer, call->arguments[call->argument_count - 1],
                  own == PRECEDENCE_SUM ? PRECEDENCE_PRODUCT : PRECEDENCE_SIGN);
}

/* Puts the node in parentheses if its precedence is looser than `loosest`. */
static void write_operand(const struct formula_writer *writer, const struct formula *node,
                          enum precedence loosest)
{
    const double *const number = number_of(writer, node);
    enum precedence own = node->kind == FORMULA_CALL ? node->function->precedence : PRECEDENCE_ATOM;

    if (number && *number < 0)
        own = PRECEDENCE_SIGN;
    fputs(own > loosest ? "(" : "", writer->stream);
    if (number)
        write_number(writer->stream, *number);
    else if (!node->argument_count)
        fprintf(writer->stream, formula_name_is_bare(node->name) ? "%s" : "{%s}", node->name);
    else if (own == PRECEDENCE_ATOM)
        write_call(writer, node);
    else
        write_operation(writer, node);
    fputs(own > loosest ? ")" : "", writer->stream);
}

const char *formula_format(struct arena *arena, const struct formula *formula, const double *inputs)
{
    char *buffer = NULL;
    size_t length = 0;
    const struct formula_writer writer = {must_have(open_memstream(&buffer, &length)), inputs};

    write_operand(&writer, formula, PRECEDENCE_SUM);
    fclose(writer.stream);

    const char *const text = arena_strdup(arena, must_have(buffer));

    free(buffer);
    return text;
}
