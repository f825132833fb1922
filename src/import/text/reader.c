#include "reader.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "import/builder/run_builder.h"
#include "percore/base/user.h"

#include "percore/base/note.h"

#define NO_BREAK_SPACE "\u00a0"
#define INTERRUPT_ECHO "^C"

/* A tool that has just started may be late for the end of its first interval. */
#define LATEST_FIRST_STEPS 1.9
#define LATEST_FIRST_EXTRA_S 0.05

struct import_note {
    const char *format, *text;
    size_t line_number, count;
};

static struct import start(const struct store_input *input)
{
    const size_t skipped = text_starts_with(input->text, BYTE_ORDER_MARK) ? 3 : 0;

    return (struct import){.next = input->text + skipped, .end = input->text + input->size_bytes};
}

struct import import_branch(const struct import *import)
{
    return (struct import){.next = import->next, .end = import->end};
}

void import_end(struct import *import)
{
    free(import->buffer);
    free((void *)import->fields);
    arena_free(&import->arena);
}

static void print_notes(const struct import *import)
{
    for (size_t i = 0; i < import->note_count; i++) {
        const struct import_note *const it = &import->notes[i];
        char more[64] = "";

        if (it->count > 1)
            snprintf(more, sizeof(more), " (the first of %zu such places)", it->count);
        note("%s, line %zu: %s%s", import->store->name, it->line_number, it->text, more);
    }
}

/* The formats before the file's own have been tried already. */
static void note_other_tools(const struct store *store, const struct store_input *input)
{
    bool is_after_own = false;

    for (const struct store_format *const *format = store->settings.text_formats; *format;
         format++) {
        if (is_after_own && (*format)->recognise(input))
            note("%s is read as the output of %s, and what it has of %s is left out; give each "
                 "tool a file",
                 store->name, store->format->name, (*format)->name);
        is_after_own |= *format == store->format;
    }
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
    if (done) {
        print_notes(&import);
        note_other_tools(store, input);
    }
    if (done && pattern && !import.label)
        note("no line of %s matches --label '%s'", store->name, pattern);
    import_end(&import);
    return done;
}

bool import_finds(const struct store_input *input, bool (*test)(struct import *import))
{
    struct import import = start(input);
    bool found = false;

    while (!found && import_next_line(&import))
        found = *import.line && test(&import);
    import_end(&import);
    return found;
}

/* What a terminal or a web page added goes, and so does a NUL, which would end the line early. */
static void copy_plainly(char *to, const char *from, const char *end)
{
    if (*from == '"')
        *to++ = *from++;
    while (text_starts_with(from, INTERRUPT_ECHO))
        from += strlen(INTERRUPT_ECHO);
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
    import->line_bytes = strlen(import->buffer);
    import->line = text_trim(import->buffer);
    import->line_number++;
    import->is_cut_short = end == import->end;
    import->next = import->is_cut_short ? end : end + 1 + (end[0] == '\r' && end[1] == '\n');
    if (import->store && import->store->label_regex)
        import->label =
            store_match_label(import->store, &import->arena, import->line) ?: import->label;
    return true;
}

size_t import_offset(const struct import *import, const char *byte)
{
    return (size_t)(byte - import->buffer);
}

const char *import_share_text(struct arena *arena, struct name_index *texts, const char *text)
{
    if (!*text)
        return "";

    void **const slot = name_index_slot(arena, texts, text);

    return *slot = *slot ?: arena_strdup(arena, text);
}

bool import_may_start_at_zero(double end_s, double step_s)
{
    return end_s < LATEST_FIRST_STEPS * step_s + LATEST_FIRST_EXTRA_S;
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

bool import_fail_figure(struct import *import, const char *text, enum number_status fault)
{
    if (fault == NUMBER_AMBIGUOUS)
        return import_fail(import,
                           "'%s' is ambiguous, as nothing shows whether its mark groups digits or "
                           "starts decimals; write it without grouping, or run with LC_ALL=C",
                           text);
    return import_fail(import, "'%.80s' is not a number below %g", text, NUMBER_LIMIT);
}

bool import_figure(struct import *import, const char *text, struct parsed_number *figure)
{
    const enum number_status fault = number_read_plain(text, figure);

    if (fault == NUMBER_NO_VALUE)
        *figure = (struct parsed_number){.value = NAN};
    return fault <= NUMBER_NO_VALUE || import_fail_figure(import, text, fault);
}

void import_note(struct import *import, const char *format, ...)
{
    char text[sizeof(import->error->text)];
    va_list arguments;

    for (size_t i = 0; i < import->note_count; i++) {
        if (import->notes[i].format == format) {
            import->notes[i].count++;
            return;
        }
    }
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    *ARENA_PUSH(&import->arena, import->notes, import->note_count) =
        (struct import_note){format, arena_strdup(&import->arena, text), import->line_number, 1};
}

bool import_is_row_of_numbers(struct fields fields)
{
    size_t count = 0;

    for (size_t i = 0; i < fields.count; i++)
        count += number_read(fields.at[i], MARK_POINT, &(struct parsed_number){0}) == NUMBER_OK;
    return count > 1 && 2 * count > fields.count;
}
