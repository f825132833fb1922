#include "percore/base/ini_file.h"

#include <ctype.h>
#include <ini.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

struct parser {
    const char *rest;
    int line, failed_line;
    const char *section;
    ini_entry_reader *read;
    void *context;
    struct error *error;
};

/* Gives inih the next line without its indent, which inih would take for a continuation. */
static char *next_line(char *buffer, int buffer_bytes, void *context)
{
    struct parser *const parser = context;
    const char *const start = parser->rest + strspn(parser->rest, " \t");
    const size_t length = strcspn(start, "\r\n");
    const bool comment = *start == '#' || *start == ';';

    if (!*start || parser->failed_line)
        return NULL;
    parser->line++;
    if (length >= (size_t)buffer_bytes && !comment) {
        error_set(parser->error, STATUS_BAD_INPUT, "the line is longer than %d bytes",
                  buffer_bytes - 1);
        parser->failed_line = parser->line;
        return NULL;
    }
    *(char *)mempcpy(buffer, start, comment ? 0 : length) = '\0';
    for (char *hash = buffer; (hash = strchr(hash, '#')); hash++)
        if (hash > buffer && isblank((unsigned char)hash[-1]) && isblank((unsigned char)hash[1]))
            *hash = ';'; /* This " # " starts a comment, not a colour. */
    parser->rest = start + length;
    parser->rest += *parser->rest == '\r';
    parser->rest += *parser->rest == '\n';
    return buffer;
}

static int take_entry(void *context, const char *section, const char *key, const char *value)
{
    struct parser *const parser = context;
    char unquoted[INI_MAX_LINE];
    const size_t length = strlen(value);

    if (length >= 2 && *value == '"' && value[length - 1] == '"') {
        snprintf(unquoted, sizeof(unquoted), "%.*s", (int)length - 2, value + 1);
        value = unquoted;
    }

    const bool taken =
        *section && strcasecmp(section, parser->section) != 0
            ? error_set(parser->error, STATUS_BAD_INPUT, "'%s' belongs in [%s], not in [%s]", key,
                        parser->section, section)
            : parser->read(parser->context, key, value, parser->error);

    if (!taken)
        parser->failed_line = parser->line;
    return taken;
}

bool ini_read(const char *path, const char *text, const char *section, ini_entry_reader *read,
              void *context, struct error *error)
{
    struct parser parser = {
        .rest = text, .section = section, .read = read, .context = context, .error = error};
    const int bad_line = ini_parse_stream(next_line, &parser, take_entry, &parser);

    if (bad_line && bad_line != parser.failed_line)
        return error_set(error, STATUS_BAD_INPUT, "%s:%d: expected 'key = value'", path, bad_line);
    return !parser.failed_line || error_prefix(error, "%s:%d: ", path, parser.failed_line);
}
