#include "reader.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/note.h"
#include "percore/base/user.h"

#define NO_BREAK_SPACE "\u00a0"
#define INTERRUPT_ECHO "^C"

enum {
    FIELD_LIMIT = 1 << 20, /* Any further fields of a line are ignored. */
};

struct import_note {
    const char *format, *text;
    size_t line_number, count;
};

static struct import start(const struct store_input *input)
{
    const size_t skipped = text_starts_with(input->text, BYTE_ORDER_MARK) ? 3 : 0;

    return (struct import){.next = input->text + skipped, .end = input->text + input->size_bytes};
}

struct import import_look_ahead(const struct import *import)
{
    return (struct import){.next = import->next, .end = import->end};
}

void import_end(struct import *import)
{
    free((void *)import->fields);
    arena_free(&import->scratch);
    arena_free(&import->arena);
}

/* Warns if the file also holds another tool's output. Earlier formats have been tried already. */
static void note_other_tools(const struct store *store, const struct store_input *input)
{
    bool is_after_own = false;

    for (const struct store_format *const *it = store->settings.text_formats; *it; it++) {
        if (is_after_own && (*it)->recognise(input))
            note("%s is read as the output of %s, and what it has of %s is left out; give each "
                 "tool a file",
                 store->name, store->format->name, (*it)->name);
        is_after_own |= *it == store->format;
    }
}

static void print_notes(struct import *import, const struct store_input *input)
{
    const struct store *const store = import->store;

    import->line_number = import->line_count;
    if (strspn(import->end - 1, DIGITS))
        import_note(import, "the file ends within a number, which may be cut short");
    for (size_t i = 0; i < import->note_count; i++) {
        const struct import_note *const it = &import->notes[i];

        note("%s, line %zu: %s%s", store->name, it->line_number, it->text,
             it->count > 1
                 ? arena_printf(&import->arena, " (the first of %zu such places)", it->count)
                 : "");
    }
    note_other_tools(store, input);
    if (store->settings.label_pattern && !import->label)
        note("no line of %s matches --label '%s'", store->name, store->settings.label_pattern);
}

bool import_read(struct store *store, const struct store_input *input,
                 void (*read)(struct import *import), struct error *error)
{
    struct import import = start(input);

    import.store = store;
    import.error = error;
    read(&import);
    if (!import.has_failed)
        print_notes(&import, input);
    import_end(&import);
    return !import.has_failed;
}

bool import_has_line(const struct store_input *input, bool (*test)(struct import *import))
{
    struct import import = start(input);
    bool found = false;

    while (!found && import_next_line(&import))
        found = *import.line && test(&import);
    import_end(&import);
    return found;
}

/* Copies a line without what a terminal or web page added. A NUL would end it, so becomes '?'. */
static char *copy_clean(struct arena *arena, const char *from, const char *end)
{
    char *const copy = ARENA_NEW(arena, char, (size_t)(end - from) + 1), *to = copy;

    if (*from == '"')
        *to++ = *from++;
    while (text_starts_with(from, INTERRUPT_ECHO))
        from += strlen(INTERRUPT_ECHO);
    while (from < end) {
        if (from[0] == '\033' && from[1] == '[') {
            from += 2 + strspn(from + 2, DIGITS ";?");
            from += from < end;
        } else if (from[0] == *NO_BREAK_SPACE && from[1] == NO_BREAK_SPACE[1]) {
            *to++ = ' ';
            from += strlen(NO_BREAK_SPACE);
        } else {
            *to++ = (char)(*from ?: '?');
            from++;
        }
    }
    return copy;
}

bool import_next_line(struct import *import)
{
    const char *end = import->next;

    if (import->next >= import->end || import->has_failed)
        return false;
    while ((end += strcspn(end, "\r\n")) < import->end && !*end)
        end++;
    arena_free(&import->scratch);
    import->untrimmed = import->line = copy_clean(&import->scratch, import->next, end);
    import->untrimmed_bytes = strlen(import->line);
    import->line = text_trim(import->line);
    import->line_number = ++import->line_count;
    import->is_cut_short = end == import->end;
    import->next = import->is_cut_short ? end : end + 1 + (end[0] == '\r' && end[1] == '\n');
    if (import->store && import->store->label_regex)
        import->label =
            store_match_label(import->store, &import->arena, import->line) ?: import->label;
    return true;
}

size_t import_offset(const struct import *import, const char *byte)
{
    return (size_t)(byte - import->untrimmed);
}

void import_fail(struct import *import, const char *format, ...)
{
    char text[sizeof(import->error->text)];
    va_list arguments;

    if (import->has_failed)
        return;
    import->has_failed = true;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    if (import->line_number)
        error_set(import->error, STATUS_BAD_INPUT, "line %zu: %s", import->line_number, text);
    else
        error_set(import->error, STATUS_BAD_INPUT, "%s", text);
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

void import_refuse_number(struct import *import, const char *text, enum number_status status)
{
    if (status == NUMBER_AMBIGUOUS)
        import_fail(import,
                    "'%s' is ambiguous, as nothing shows whether its mark groups digits or starts "
                    "decimals; write it without grouping, or run with LC_ALL=C",
                    text);
    else
        import_fail(import, "'%.80s' is not a number below %g", text, NUMBER_LIMIT);
}

struct parsed_number import_number(struct import *import, const char *text)
{
    const struct parsed_number number = number_read_plain(text);

    if (number.status > NUMBER_NO_VALUE)
        import_refuse_number(import, text, number.status);
    return number;
}

/* Returns the first field of `rest`. Moves `rest` past it, or to NULL after the last field. */
static char *cut_field(char **rest, int separator)
{
    char *field = *rest + strspn(*rest, separator == '\t' ? " " : BLANKS);
    char *const closing = *field == '"' && separator != ' ' ? strchr(field + 1, '"') : NULL;
    char *const end =
        separator == ' ' ? strpbrk(field, BLANKS) : strchr(closing ?: field, separator);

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

    while (text && count < FIELD_LIMIT) {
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

struct fields import_skip_fields(struct fields fields, size_t count)
{
    return count < fields.count ? (struct fields){fields.at + count, fields.count - count}
                                : (struct fields){0};
}

int import_separator(const char *line)
{
    const char *const closing = *line == '"' ? strchr(line + 1, '"') : NULL;
    const char *const from = closing ?: line;

    return from[strcspn(from, ",;\t|")];
}

bool import_is_row_of_numbers(struct fields fields)
{
    size_t count = 0;

    for (size_t i = 0; i < fields.count; i++)
        count += number_read(fields.at[i], MARK_POINT).status == NUMBER_OK;
    return count > 1 && 2 * count > fields.count;
}

bool import_is_one_of(const char *word, const char *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (list[i] && strcasecmp(word, list[i]) == 0)
            return true;
    return false;
}
