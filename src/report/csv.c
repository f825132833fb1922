/* Tidy CSV. A timeline comes through here at every sample, so printf is kept off the usual path. */
#include <math.h>
#include <string.h>

#include "percore/base/number.h"
#include "percore/base/text.h"
#include "percore/report/plain.h"
#include "writers.h"

#define HEADER                                                                              \
    "host,type,label,group,scope,mode,time,seconds,kind,name,column,value,coverage,spread," \
    "absent\n"

enum {
    NUMBER_BYTES = 32,
    REASON_BYTES = 32,
    SHORT_DECIMALS = 9,
};

#define SHORT_SCALE 1e9 /* ten to the power of SHORT_DECIMALS */

const char *const kind_names[ROW_KIND_COUNT] = {[ROW_EVENT] = "event", [ROW_METRIC] = "metric"};

/* The line that is being built. Each part is written once and kept for as long as it holds. */
struct line {
    FILE *stream;
    char *start;
    char *column; /* where the column's name goes */
    bool has_spread;
};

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

/* The text always reads back as exactly the same number. */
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
    return end + snprintf(end, NUMBER_BYTES - 1, "%.17g", size);
}

const char *csv_number(struct arena *arena, double value)
{
    char *const text = arena_alloc(arena, NUMBER_BYTES + 1, 1);

    put_number(text, value);
    return text;
}

static char *put_field(char *end, const char *text)
{
    end = stpcpy(end, text);
    *end = ',';
    return end + 1;
}

static void write_cell(const struct line *line, const char *column, const struct cell *cell)
{
    char *end = put_field(line->column, column);

    if (cell->absence == PRESENT) {
        end = put_field(put_number(end, cell->value), "");
        end = put_field(put_number(end, cell->coverage), "");
        end = put_field(
            line->has_spread && !isnan(cell->spread) ? put_number(end, cell->spread) : end, "");
    } else {
        end = stpcpy(stpcpy(end, ",,,"), absence_names[cell->absence]);
    }
    *end++ = '\n';
    fwrite_unlocked(line->start, 1, (size_t)(end - line->start), line->stream);
}

/* The fields, each with a comma after it, and then `room_bytes` to spare. */
static char *join(struct arena *arena, const char *const *fields, size_t count, size_t room_bytes)
{
    for (size_t i = 0; i < count; i++)
        room_bytes += strlen(fields[i]) + 1;

    char *const text = arena_alloc(arena, room_bytes + 1, 1);
    char *end = text;

    for (size_t i = 0; i < count; i++)
        end = put_field(end, fields[i]);
    return text;
}

/* What all the lines of a table have in common, as CSV. */
struct shared_fields {
    const char *host, *label, *group;
    char time[NUMBER_BYTES], seconds[NUMBER_BYTES];
    const char **columns;
    size_t tail_bytes; /* enough for any column's name and what follows it */
};

static struct shared_fields share_fields(struct arena *arena, const struct table *table)
{
    struct shared_fields shared = {
        .host = csv_quote(arena, table->schema->machine->host),
        .label = csv_quote(arena, table->schema->label ? table->schema->label : ""),
        .group = csv_quote(arena, table->group->group->name),
        .columns = ARENA_NEW(arena, const char *, table->column_count),
    };
    size_t longest = strlen(stat_keys[STAT_TOTAL]);

    if (schema_has_time(table->schema)) {
        put_number(shared.time, seconds_from_ns(table->to_ns));
        put_number(shared.seconds, seconds_from_ns(table->to_ns - table->from_ns));
    }
    for (size_t i = 0; i < table->column_count; i++) {
        shared.columns[i] = csv_quote(arena, table->columns[i].name);
        if (strlen(shared.columns[i]) > longest)
            longest = strlen(shared.columns[i]);
    }
    shared.tail_bytes = longest + NUMBER_BYTES + NUMBER_BYTES + NUMBER_BYTES + REASON_BYTES;
    return shared;
}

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
        kind_names[kind],
        csv_quote(page->arena, row->name),
    };
    char *const start = join(page->arena, fields, COUNT_OF(fields), shared->tail_bytes);
    const struct line line = {page->stream, start, start + strlen(start),
                              page->table->run_count > 1};

    for (size_t i = 0; i < page->table->column_count; i++)
        write_cell(&line, shared->columns[i], &row->cells[i]);
    for (size_t i = 0; page->type != REPORT_INTERVAL && i < STAT_COUNT; i++)
        write_cell(&line, stat_keys[i], &row->stats[i]);
}

void write_csv(const struct page *page)
{
    const struct table *const table = page->table;
    const struct shared_fields shared = share_fields(page->arena, table);

    if (page->is_first)
        fputs(HEADER, page->stream);
    for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++)
        for (size_t i = 0; i < table->row_count[kind]; i++)
            write_row(page, &shared, kind, &table->rows[kind][i]);
}
