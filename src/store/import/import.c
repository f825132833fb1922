#include "import.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "draft.h"
#include "percore/base/caller.h"

#define NO_BREAK_SPACE "\u00a0"

static struct import start(const struct store_input *input)
{
    const size_t skipped = text_starts_with(input->text, BYTE_ORDER_MARK) ? 3 : 0;

    return (struct import){.next = input->text + skipped, .end = input->text + input->size_bytes};
}

static void finish(struct import *import)
{
    free(import->buffer);
    free((void *)import->fields);
    arena_free(&import->arena);
}

bool import_read(struct store *store, const struct store_input *input,
                 bool (*read)(struct import *import), struct error *error)
{
    const char *const pattern = store->settings.label_pattern;
    struct import import = start(input);

    import.store = store;
    import.error = error;

    const bool done = read(&import);

    if (done && strspn(import.end - 1, "0123456789"))
        import_note(&import, "the file ends within a number, which may be cut short");
    if (done && pattern && !import.label)
        note("no line of %s matches --label '%s'", store->name, pattern);
    finish(&import);
    return done;
}

bool import_finds(const struct store_input *input, bool (*test)(struct import *import))
{
    struct import import = start(input);
    bool found = false;

    while (!found && import_next_line(&import))
        found = *import.line && test(&import);
    finish(&import);
    return found;
}

/* What a terminal or a web page added goes, and so does a NUL, which would end the line early. */
static void copy_plainly(char *to, const char *from, const char *end)
{
    while (from < end) {
        if (from[0] == '\033' && from[1] == '[') {
            from += 2 + strspn(from + 2, "0123456789;?");
            from += from < end;
        } else if (from[0] == *NO_BREAK_SPACE && from[1] == NO_BREAK_SPACE[1]) {
            *to++ = ' ';
            from += strlen(NO_BREAK_SPACE);
        } else {
            *to++ = (char)(*from ?: '?');
            from++;
        }
    }
    *to = '\0';
}

bool import_next_line(struct import *import)
{
    const char *const start = import->next;
    const char *end = start;

    if (start >= import->end)
        return false;
    while ((end += strcspn(end, "\r\n")) < import->end && !*end)
        end++;
    if (!import->buffer || import->buffer_bytes <= (size_t)(end - start)) {
        import->buffer_bytes = (size_t)(end - start) + 1;
        import->buffer = must_have(realloc(import->buffer, import->buffer_bytes));
    }
    copy_plainly(import->buffer, start, end);
    import->line = text_trim(import->buffer);
    import->line_number++;
    import->is_cut_short = end == import->end;
    import->next = import->is_cut_short ? end : end + 1 + (end[0] == '\r' && end[1] == '\n');
    if (import->store && import->store->label_regex)
        import->label =
            store_match_label(import->store, &import->arena, import->line) ?: import->label;
    return true;
}

/* Returns the field, and moves `rest` past it or to NULL. */
static char *cut_field(char **rest, int separator)
{
    char *field = *rest + strspn(*rest, separator == '\t' ? " " : " \t");
    char *const closing = *field == '"' && separator != ' ' ? strchr(field + 1, '"') : NULL;
    char *const end =
        separator == ' ' ? strpbrk(field, " \t") : strchr(closing ?: field, separator);

    *rest = end ? end + 1 : NULL;
    if (end)
        *end = '\0';
    field = text_trim(field);
    if (!closing || closing[1])
        return field;
    *closing = '\0';
    return text_trim(field + 1);
}

struct fields import_split(struct import *import, char *text, int separator)
{
    size_t count = 0, kept = 0;

    while (text && count < IMPORT_FIELD_LIMIT) {
        if (count == import->field_capacity) {
            import->field_capacity = 2 * count + 16;
            import->fields = must_have(
                reallocarray((void *)import->fields, import->field_capacity, sizeof(char *)));
        }
        import->fields[count] = cut_field(&text, separator);
        kept = *import->fields[count++] ? count : kept;
    }
    return (struct fields){import->fields, kept};
}

int import_separator(const char *line)
{
    const char *const closing = *line == '"' ? strchr(line + 1, '"') : NULL;
    const char *const from = closing ?: line;

    return from[strcspn(from, ",;\t|")];
}

bool import_fail(struct import *import, const char *format, ...)
{
    char text[sizeof(import->error->text)];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    return error_set(import->error, STATUS_BAD_INPUT, "line %zu: %s", import->line_number, text);
}

bool import_fail_figure(struct import *import, const char *text, enum figure_fault fault)
{
    if (fault == FIGURE_AMBIGUOUS)
        return import_fail(import,
                           "'%s' is ambiguous, as nothing shows whether its mark groups digits or "
                           "starts decimals; write it without grouping, or run with LC_ALL=C",
                           text);
    return import_fail(import, "'%.80s' is not a number below %g", text, FIGURE_LIMIT);
}

bool import_figure(struct import *import, const char *text, struct figure *figure)
{
    const enum figure_fault fault = figure_read_plain(text, figure);

    if (fault == FIGURE_NO_VALUE)
        *figure = (struct figure){.value = NAN};
    return fault <= FIGURE_NO_VALUE || import_fail_figure(import, text, fault);
}

void import_note(const struct import *import, const char *format, ...)
{
    char text[sizeof(import->error->text)];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    note("%s, line %zu: %s", import->store->name, import->line_number, text);
}
