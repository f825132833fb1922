/* Reads percore's own JSON: as it was written, or as tools such as jq lay it out anew. */
#include <string.h>
#include <sys/param.h>

#include "history.h"
#include "import/builder/serialize.h"
#include "percore/base/note.h"
#include "percore/base/user.h"
#include "table.h"

#define SPACES " \t\r\n"

enum {
    FORMAT_VERSION = 1,
    VALUE_LIMIT_BYTES = 256 << 20,
    MACHINE_BYTES_PER_BYTE = 16,
    SPARE_MACHINE_BYTES = 16 << 20,
};

struct json_file {
    struct store *store;
    struct table_reader reader;
    size_t skipped_count; /* the lines that hold no table */
};

static const char *skip_start(const char *text)
{
    text += text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    return text + strspn(text, SPACES);
}

static bool recognise(const struct store_input *input)
{
    const char *const text = skip_start(input->text);

    if (text_starts_with(text, "{\"version\"") || strstr(text, "\n{\"version\":"))
        return true;
    return (*text == '{' || *text == '[') && strstr(text, "\"columns\"") &&
           strstr(text, "\"group\"");
}

static bool is_same_run(const struct stored_run *run, const struct table *table,
                        enum report_type type)
{
    const struct table *const last = run->tables[run->table_count - 1];
    const struct schema *const a = last->schema, *const b = table->schema;

    if (run->type != type || a->start_unix_s != b->start_unix_s || last->by != table->by ||
        strcmp(a->label, b->label) != 0 || strcmp(a->machine->host, b->machine->host) != 0 ||
        !a->rank != !b->rank || (a->rank && a->rank->number != b->rank->number))
        return false;
    if (type == REPORT_INTERVAL && table->to_ns != last->to_ns)
        return table->to_ns > last->to_ns;
    for (size_t i = run->table_count;
         i-- > 0 && (type != REPORT_INTERVAL || run->tables[i]->to_ns == table->to_ns);)
        if (strcmp(run->tables[i]->group->group->name, table->group->group->name) == 0)
            return false;
    return true;
}

static void keep_table(struct store *store, struct table *table, enum report_type type)
{
    struct stored_run *run =
        store->stored_run_count ? &store->stored_runs[store->stored_run_count - 1] : NULL;

    if (!run || !is_same_run(run, table, type)) {
        const bool repeats_runs = run && run->type == REPORT_RUN && type == REPORT_SUMMARY;
        const char *const label = *table->schema->label
                                      ? table->schema->label
                                      : store_match_label(store, &store->arena, store->name);

        run = ARENA_PUSH(&store->arena, store->stored_runs, store->stored_run_count);
        *run = (struct stored_run){label ?: "", type, .repeats_runs = repeats_runs};
    }
    *ARENA_PUSH(&store->arena, run->tables, run->table_count) = table;
}

static bool read_line(struct json_file *file, const json_t *line)
{
    const struct json_fields *const fields = &file->reader.fields;
    const char *const type_name = json_string_value(json_object_get(line, "type"));
    enum report_type type = 0;

    if (json_number_value(json_object_get(line, "version")) != FORMAT_VERSION || !type_name)
        return error_set(fields->error, STATUS_BAD_INPUT,
                         "it is no object with a 'type' and the 'version' %d", FORMAT_VERSION);
    while (type < REPORT_TYPE_COUNT && strcmp(report_type_names[type], type_name) != 0)
        type++;
    if (type == REPORT_TYPE_COUNT) {
        file->skipped_count++;
        return true;
    }
    struct table *const table = table_from_json(&file->reader, line);

    if (table)
        keep_table(file->store, table, type);
    return table != NULL;
}

static size_t count_newlines(const char *text, const char *end)
{
    size_t count = 0;

    for (; (text = memchr(text, '\n', (size_t)(end - text))); text++)
        count++;
    return count;
}

/* Returns the end of the value, or NULL. `*line_number` is that of its start, then of the fault. */
static const char *read_value(struct json_file *file, const char *text, const char *end,
                              size_t *line_number)
{
    json_error_t fault;
    json_t *const value = json_loadb(text, MIN((size_t)(end - text), VALUE_LIMIT_BYTES),
                                     JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &fault);
    bool is_valid = value != NULL;

    if (!value) {
        /* A line that is cut off is noticed only in the next, if each table has a line. */
        *line_number += text_starts_with(text, "{\"") ? 0 : (size_t)MAX(fault.line - 1, 0);
        error_set(file->reader.fields.error, STATUS_BAD_INPUT, "the JSON is damaged: %s",
                  fault.position >= VALUE_LIMIT_BYTES ? "a table may take at most 256 MiB"
                                                      : fault.text);
    }
    for (size_t i = 0; is_valid && i < (json_is_array(value) ? json_array_size(value) : 1); i++)
        is_valid = read_line(file, json_array_get(value, i) ?: value);
    json_decref(value);
    return is_valid ? text + fault.position : NULL;
}

static bool read_tables(struct store *store, const struct store_input *input, struct error *error)
{
    struct json_file file = {store, .reader.fields = {&store->arena, error}};
    const char *const end = input->text + input->size_bytes;
    const char *text = skip_start(input->text), *counted = input->text;
    size_t line_number = 1;

    *error = (struct error){0};
    file.reader.known.free_bytes = SPARE_MACHINE_BYTES + MACHINE_BYTES_PER_BYTE * input->size_bytes;
    while (text && text < end) {
        line_number += count_newlines(counted, text);
        counted = text;
        text = read_value(&file, text, end, &line_number);
        text = text ? skip_start(text) : NULL;
    }
    json_decref(file.reader.known.topology);
    if (!text)
        return error_prefix(error, "line %zu: ", line_number);
    if (file.skipped_count && !store->stored_run_count)
        return error_set(error, STATUS_BAD_INPUT,
                         "it has no table of stat or report; a comparison cannot be read back");
    if (file.skipped_count)
        note("%s: %zu lines hold no table, and are skipped", store->name, file.skipped_count);
    return true;
}

const struct store_format percore_json_format = {"percore's JSON", recognise, read_tables,
                                                 import_deserialize, stored_tables_make_runs};
