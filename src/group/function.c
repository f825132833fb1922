#include "function.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "percore/base/text.h"

#define SLACK_PERCENT 5
#define ROUNDING_PERCENT 1e-9

static double add(double left, double right)
{
    return left + right;
}

static double subtract(double left, double right)
{
    return left - right;
}

static double multiply(double left, double right)
{
    return left * right;
}

static double divide(double left, double right)
{
    return right == 0 ? NAN : left / right;
}

static double negate(double value)
{
    return -value;
}

static double above(double left, double right)
{
    return left > right;
}

static double within_100(double percent, double slack)
{
    return percent >= -slack && percent <= 100 + slack ? fmin(fmax(percent, 0), 100) : NAN;
}

/* Clamps a share to 0-100 %, which counts taken at different moments may slightly overstep. */
static double share(double percent)
{
    return within_100(percent, SLACK_PERCENT);
}

static double exact_share(double percent)
{
    return within_100(percent, ROUNDING_PERCENT);
}

static int compare(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;

    return (a > b) - (a < b);
}

static double *sorted(double *values, size_t count)
{
    qsort(values, count, sizeof(*values), compare);
    return values;
}

static double minimum(double *values, size_t count)
{
    return sorted(values, count)[0];
}

static double maximum(double *values, size_t count)
{
    return sorted(values, count)[count - 1];
}

static double median(double *values, size_t count)
{
    sorted(values, count);
    return values[(count - 1) / 2] / 2 + values[count / 2] / 2;
}

static double sum(double *values, size_t count) // NOLINT(readability-non-const-parameter)
{
    double total = 0;

    for (size_t i = 0; i < count; i++)
        total += values[i];
    return total;
}

static double mean(double *values, size_t count)
{
    return sum(values, count) / (double)count;
}

static double variance(double *values, size_t count)
{
    const double centre = mean(values, count);

    for (size_t i = 0; i < count; i++)
        values[i] = (values[i] - centre) * (values[i] - centre);
    return mean(values, count);
}

static const struct formula_function operators[] = {
    {"+", PRECEDENCE_SUM, .binary = add},          {"-", PRECEDENCE_SUM, .binary = subtract},
    {"*", PRECEDENCE_PRODUCT, .binary = multiply}, {"/", PRECEDENCE_PRODUCT, .binary = divide},
    {"%", PRECEDENCE_PRODUCT, .binary = fmod},     {"-", PRECEDENCE_SIGN, .unary = negate},
    {"^", PRECEDENCE_POWER, .binary = pow},
};

static const struct formula_function functions[] = {
    {"abs", .unary = fabs},       {"floor", .unary = floor},
    {"ceil", .unary = ceil},      {"sqrt", .unary = sqrt},
    {"cbrt", .unary = cbrt},      {"exp", .unary = exp},
    {"log", .unary = log},        {"sin", .unary = sin},
    {"cos", .unary = cos},        {"tan", .unary = tan},
    {"asin", .unary = asin},      {"arcsin", .unary = asin},
    {"acos", .unary = acos},      {"arccos", .unary = acos},
    {"atan", .unary = atan},      {"arctan", .unary = atan},
    {"min", .of_list = minimum},  {"max", .of_list = maximum},
    {"sum", .of_list = sum},      {"avg", .of_list = mean},
    {"mean", .of_list = mean},    {"median", .of_list = median},
    {"var", .of_list = variance}, {"share", .unary = share, .checks_counts = true},
    {"above", .binary = above},   {"exact_share", .unary = exact_share, .checks_counts = true},
    {"if", .chooses = true},
};

size_t function_arity(const struct formula_function *function)
{
    return function->unary ? 1 : function->binary ? 2 : function->chooses ? 3 : 0;
}

const struct formula_function *function_of_call(const char *name, size_t argument_count)
{
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (strcmp(operators[i].name, name) == 0 && function_arity(&operators[i]) == argument_count)
            return &operators[i];
    return function_of_name(name, &(struct error){0});
}

const struct formula_function *function_of_symbol(char symbol, enum precedence precedence)
{
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (operators[i].name[0] == symbol && operators[i].precedence == precedence)
            return &operators[i];
    return NULL;
}

const struct formula_function *function_of_name(const char *name, struct error *error)
{
    struct suggestion suggestion = {.wanted = name};

    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (strcasecmp(name, functions[i].name) == 0)
            return &functions[i];
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        suggestion_offer(&suggestion, functions[i].name);
    suggestion_offer(&suggestion, "first");
    suggestion_fail(&suggestion, "function", error);
    return NULL;
}
