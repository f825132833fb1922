/* A timeline comes through here at every sample, so printf is kept off the usual path. */
#include "percore/report/csv.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "footnotes.h"
#include "percore/base/number.h"
#include "percore/base/text.h"
#include "percore/metric/comparison.h"

#define HEADER                                                                              \
    "host,type,label,group,scope,mode,time,seconds,kind,name,column,value,coverage,spread," \
    "absent\n"
#define COMPARISON_HEADER                                                           \
    "base,label,kind,name,base_value,value,change,low,high,verdict,base_runs,runs," \
    "base_coverage,coverage\n"

enum {
    NUMBER_BYTES = 32,
    CELL_BYTES = 4 * NUMBER_BYTES, /* Enough for three numbers and an absence, with their commas. */
    SHORT_DECIMALS = 9,
};

#define SHORT_SCALE 1e9 /* Ten to the power of SHORT_DECIMALS. */

/* A leading apostrophe keeps a spreadsheet from running the cell as a formula. */
const char *csv_quote(struct arena *arena, const char *bytes)
{
    const char *const text = text_printable(arena, bytes);
    const char first = text[strspn(text, " ")];
    const bool is_formula = first && strchr("=+-@", first);

    if (!is_formula && !strpbrk(text, "\",;"))
        return text;

    char *const quoted = arena_alloc(arena, 2 * strlen(text) + sizeof("\"'\""), 1);
    char *end = stpcpy(quoted, is_formula ? "\"'" : "\"");

    for (const char *next = text; *next; next++) {
        if (*next == '"')
            *end++ = '"';
        *end++ = *next;
    }
    *end = '"';
    return quoted;
}

/* Appends `scaled` over ten to the power of `decimals`, without trailing zeros. */
static char *put_decimal(char *end, uint64_t scaled, int decimals)
{
    char digits[NUMBER_BYTES];
    char *first = digits + sizeof(digits);

    for (; decimals && scaled % 10 == 0; decimals--)
        scaled /= 10;
    for (int written = 0; scaled || written <= decimals; written++, scaled /= 10) {
        if (decimals && written == decimals)
            *--first = '.';
        *--first = (char)('0' + scaled % 10);
    }
    return mempcpy(end, first, (size_t)(digits + sizeof(digits) - first));
}

/* Does what "%.17g" does for a size from 1 to 2^53, as most rates are, without printf. */
static char *put_rounded(char *end, double size)
{
    int exponent, decimals = DBL_DECIMAL_DIG;
    uint128 scaled = (uint64_t)ldexp(frexp(size, &exponent), DBL_MANT_DIG);
    const int fraction_bits = DBL_MANT_DIG - exponent;

    for (uint64_t whole = (uint64_t)size; whole; whole /= 10)
        decimals--;
    for (int i = 0; i < decimals; i++)
        scaled *= 10;
    return put_decimal(
        end, (uint64_t)((scaled + ((uint128)1 << fraction_bits >> 1)) >> fraction_bits), decimals);
}

/* Appends a finite number, as text that reads back as exactly the same number. */
static char *put_number(char *end, double value)
{
    const double size = fabs(value);
    const double scaled = rint(size * SHORT_SCALE);

    if (value < 0)
        *end++ = '-';
    if (size == trunc(size) && size < 0x1p64)
        return put_decimal(end, (uint64_t)size, 0);
    if (scaled < 0x1p53 && scaled / SHORT_SCALE == size)
        return put_decimal(end, (uint64_t)scaled, SHORT_DECIMALS);
    if (size >= 1 && size < 0x1p53)
        return put_rounded(end, size);
    return end + snprintf(end, NUMBER_BYTES - 1, "%.17g", size);
}

/* Appends a number and a comma. NaN leaves the field empty. */
static char *put_number_field(char *end, double value)
{
    return stpcpy(isnan(value) ? end : put_number(end, value), ",");
}

static char *put_field(char *end, const char *text)
{
    return stpcpy(stpcpy(end, text), ",");
}

/* Writes a line, whose fields up to `end` are there already and stay for the row's next cell. */
static void write_cell(const struct page *page, const char *line, char *end, const char *column,
                       const struct cell *cell)
{
    end = put_field(end, column);
    end = put_number_field(end, cell->absence ? NAN : cell->value);
    end = put_number_field(end, cell->absence ? NAN : cell->coverage);
    end = put_number_field(end, cell->absence || page->table->run_count <= 1 ? NAN : cell->spread);
    end = stpcpy(stpcpy(end, absence_names[cell->absence]), "\n");
    fwrite_unlocked(line, 1, (size_t)(end - line), page->stream);
}

/* The fields that all lines of a table share, quoted once. */
struct shared_fields {
    const char *host, *label, *group;
    char time[NUMBER_BYTES], seconds[NUMBER_BYTES];
    const char **columns;
    size_t longest_column_bytes;
};

static void write_row(const struct page *page, const struct shared_fields *shared,
                      enum row_kind kind, const struct row *row)
{
    const enum mode mode = page->table->schema->mode;
    const char *const fields[] = {
        shared->host,
        page->type_name,
        shared->label,
        shared->group,
        row->scope == SCOPE_UNKNOWN ? "" : scope_names[row->scope],
        mode == MODE_UNKNOWN ? "" : mode_names[mode],
        shared->time,
        shared->seconds,
        row_kind_names[kind],
        csv_quote(page->arena, row->name),
    };
    size_t line_bytes = shared->longest_column_bytes + CELL_BYTES;

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        line_bytes += strlen(fields[i]) + 1;

    char *const line = arena_alloc(page->arena, line_bytes, 1), *end = line;

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        end = put_field(end, fields[i]);
    for (size_t i = 0; i < page->table->column_count; i++)
        write_cell(page, line, end, shared->columns[i], &row->cells[i]);
    for (size_t i = 0; page->type != REPORT_INTERVAL && i < STAT_COUNT; i++)
        write_cell(page, line, end, stat_keys[i], &row->stats[i]);
    /* What no key can be charged with, such as power, would otherwise be lost. */
    if (page->type == REPORT_INTERVAL && by_is_key(page->table->by) &&
        has_only_total(page->table, row))
        write_cell(page, line, end, stat_keys[STAT_TOTAL], &row->stats[STAT_TOTAL]);
}

void csv_write_table(const struct page *page)
{
    const struct table *const table = page->table;
    struct shared_fields shared = {
        .host = csv_quote(page->arena, table->schema->machine->host),
        .label = csv_quote(page->arena, table->schema->label ?: ""),
        .group = csv_quote(page->arena, table->group->group->name),
        .columns = ARENA_NEW(page->arena, const char *, table->column_count),
        .longest_column_bytes = strlen(stat_keys[STAT_TOTAL]),
    };

    if (schema_has_time(table->schema)) {
        put_number(shared.time, seconds_from_ns(table->to_ns));
        put_number(shared.seconds, seconds_from_ns(table->to_ns - table->from_ns));
    }
    for (size_t i = 0; i < table->column_count; i++) {
        shared.columns[i] = csv_quote(page->arena, table->columns[i].name);
        shared.longest_column_bytes = MAX(shared.longest_column_bytes, strlen(shared.columns[i]));
    }
    if (page->is_first)
        fputs(HEADER, page->stream);
    for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++)
        for (size_t i = 0; i < table->row_count[kind]; i++)
            write_row(page, &shared, kind, &table->rows[kind][i]);
}

/* Writes a number and what follows it. A number that is not finite is left out. */
static void write_number(FILE *stream, double value, const char *after)
{
    char text[NUMBER_BYTES + 1] = "";

    if (isfinite(value))
        put_number(text, value);
    fprintf(stream, "%s%s", text, after);
}

static void write_change(const struct page *page, size_t input, size_t row)
{
    const struct change change = comparison_change(page->comparison, input, row);
    const double numbers[] = {moments_mean(change.base), moments_mean(change.other),
                              change.fraction.value, change.fraction.low, change.fraction.high};
    struct arena arena = {0};

    fprintf(page->stream, "%s,%s,%s,%s,", csv_quote(&arena, page->comparison->inputs[0]->label),
            csv_quote(&arena, page->comparison->inputs[input]->label),
            row_kind_names[change.row->kind], csv_quote(&arena, change.row->name));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        write_number(page->stream, numbers[i], ",");
    fprintf(page->stream, "%s,%.0f,%.0f,", direction_names[change.direction], change.base.count,
            change.other.count);
    write_number(page->stream, change.base_coverage, ",");
    write_number(page->stream, change.other_coverage, "\n");
    arena_free(&arena);
}

void csv_write_comparison(const struct page *page)
{
    fputs(COMPARISON_HEADER, page->stream);
    for (size_t input = 1; input < page->comparison->input_count; input++)
        for (size_t row = 0; row < page->comparison->row_count; row++)
            write_change(page, input, row);
}

void csv_write_grid(const struct grid *grid, FILE *stream)
{
    for (const struct grid_row *row = grid->rows; row < grid->rows + grid->row_count; row++)
        for (size_t i = 0; i < grid->column_count; i++)
            fprintf(stream, "%s%c",
                    row->cells[i].is_number ? row->cells[i].text
                                            : csv_quote(grid->arena, row->cells[i].text),
                    i + 1 < grid->column_count ? ',' : '\n');
}
