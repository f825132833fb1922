#include "percore/base/text.h"

#include <ctype.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <wchar.h>
#include <wctype.h>

enum {
    LAST_CODE_POINT = 0x10ffff
};

/* Makes this thread use UTF-8, whatever the user's locale. Returns the locale to go back to. */
static locale_t use_utf8(void)
{
    static locale_t utf8;

    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0) ?: LC_GLOBAL_LOCALE;
    return uselocale(utf8);
}

/* Direction overrides count as printable, yet they reorder the numbers that follow them. */
static bool is_safe(wint_t code)
{
    return iswprint(code) && !(code >= 0x202a && code <= 0x202e) &&
           !(code >= 0x2066 && code <= 0x2069);
}

struct text_character text_decode(const char **bytes)
{
    const locale_t previous = use_utf8();
    wchar_t code;
    const size_t length = mbrtowc(&code, *bytes, strnlen(*bytes, 4), &(mbstate_t){0});
    struct text_character character = {'?', 1, length <= 4 && (wint_t)code <= LAST_CODE_POINT};

    if (character.is_utf8 && is_safe((wint_t)code))
        character = (struct text_character){code, MAX(0, wcwidth(code)), true};
    uselocale(previous);
    *bytes += character.is_utf8 ? length : 1;
    return character;
}

static const char *replace_bad(struct arena *arena, const char *bytes, bool keep_controls)
{
    const char *rest = bytes;

    while (text_is_printable_ascii(*rest))
        rest++;
    if (!*rest)
        return bytes;

    char *const result = arena_alloc(arena, strlen(bytes) + 1, 1);

    for (char *end = result; *bytes;) {
        const char *const start = bytes;
        const struct text_character character = text_next(&bytes);

        if (keep_controls ? character.is_utf8 : character.code != '?')
            end = mempcpy(end, start, (size_t)(bytes - start));
        else
            *end++ = '?';
    }
    return result;
}

const char *text_valid(struct arena *arena, const char *bytes)
{
    return replace_bad(arena, bytes, true);
}

const char *text_printable(struct arena *arena, const char *bytes)
{
    return replace_bad(arena, bytes, false);
}

size_t text_width(const char *printable)
{
    size_t width = 0;

    while (*printable)
        width += (size_t)text_next(&printable).cells;
    return width;
}

const char *text_take_line(struct arena *arena, const char **printable, size_t width,
                           const char *breaks)
{
    const char *const start = *printable, *end = NULL;
    size_t used = 0;

    for (const char *at = start; !end || used <= width; used += (size_t)text_next(&at).cells) {
        if (!*at) {
            end = at;
            break;
        }
        if (at > start && (*at == ' ' || strchr(breaks, at[-1])))
            end = at;
    }
    *printable = end + (*end == ' ');
    return arena_strndup(arena, start, (size_t)(end - start));
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *text_lower(struct arena *arena, const char *text)
{
    char *const lower = arena_strdup(arena, text);

    for (char *letter = lower; *letter; letter++)
        if (*letter >= 'A' && *letter <= 'Z')
            *letter = (char)(*letter - 'A' + 'a');
    return lower;
}

char *text_trim(char *text)
{
    char *end = text + strlen(text);

    while (end > text && isspace((unsigned char)end[-1]))
        *--end = '\0';
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

const char *text_join(struct arena *arena, const char *list, const char *separator,
                      const char *item)
{
    return list ? arena_printf(arena, "%s%s%s", list, separator, item) : item;
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    enum {
        LONGEST = sizeof(suggestion->best) - 1
    };
    const size_t wanted_length = strnlen(suggestion->wanted, LONGEST);
    const size_t length = strlen(candidate);
    size_t edits[LONGEST + 1]; /* one row of the edit-distance matrix */

    if (suggestion->idle || length > LONGEST)
        return;
    for (size_t j = 0; j <= length; j++)
        edits[j] = j;
    for (size_t i = 0; i < wanted_length; i++) {
        size_t diagonal = edits[0]++;

        for (size_t j = 0; j < length; j++) {
            const bool differs = strncasecmp(suggestion->wanted + i, candidate + j, 1) != 0;
            const size_t replaced = diagonal + differs;

            diagonal = edits[j + 1];
            edits[j + 1] = MIN(replaced, MIN(edits[j], diagonal) + 1);
        }
    }
    if (!suggestion->best[0] || edits[length] < suggestion->distance) {
        memcpy(suggestion->best, candidate, length + 1);
        suggestion->distance = edits[length];
    }
}

bool suggestion_fail(const struct suggestion *suggestion, const char *kind, struct error *error)
{
    return error_set(error, STATUS_BAD_INPUT, "unknown %s '%.200s'; the nearest is '%s'", kind,
                     suggestion->wanted, suggestion->best);
}

int text_choose(const char *name, const char *const *names, size_t count, const char *kind,
                struct error *error)
{
    struct suggestion suggestion = {.wanted = name};

    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(name, names[i]) == 0)
            return (int)i;
        suggestion_offer(&suggestion, names[i]);
    }
    suggestion_fail(&suggestion, kind, error);
    return -1;
}
