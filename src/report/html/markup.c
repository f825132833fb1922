#include "markup.h"

#include <stdlib.h>
#include <string.h>

#include "percore/base/arena.h"
#include "percore/base/embedded.h"

/* In page.html, a line of this and a name stands for that file of data/html. */
#define INCLUDE_MARK "@include "

static size_t write_text(const char *text, FILE *stream)
{
    return fwrite(text, 1, strlen(text), stream);
}

/* Writes `text` with each character of `special` replaced by the escape of the same index. */
static size_t write_escaped(const char *text, const char *special, const char *const *escapes,
                            FILE *stream)
{
    size_t bytes = 0;

    while (*text) {
        const size_t plain_bytes = strcspn(text, special);

        bytes += fwrite(text, 1, plain_bytes, stream);
        text += plain_bytes;
        if (*text)
            bytes += write_text(escapes[strchr(special, *text++) - special], stream);
    }
    return bytes;
}

size_t markup_write_head(FILE *stream)
{
    const char *rest = embedded_find("html", "page")->text;
    struct arena arena = {0};
    size_t bytes = 0;

    for (const char *mark; (mark = strstr(rest, INCLUDE_MARK));) {
        const char *const name = mark + strlen(INCLUDE_MARK);
        const char *const stem = arena_strndup(&arena, name, strcspn(name, "."));

        bytes += fwrite(rest, 1, (size_t)(mark - rest), stream);
        bytes += write_text(embedded_find("html", stem)->text, stream);
        rest = strchrnul(name, '\n');
    }
    arena_free(&arena);
    return bytes + write_text(rest, stream);
}

/* Only a '<' can end a script element or change how it is parsed. jansson does not escape DEL. */
size_t markup_write_part(json_t *part, FILE *stream)
{
    static const char *const escapes[] = {"\\u003C", "\\u007F"};
    char *const text = must_have(json_dumps(part, JSON_COMPACT | JSON_ENSURE_ASCII));
    size_t bytes = write_text("<script type=\"application/json\">", stream);

    json_decref(part);
    bytes += write_escaped(text, "<\x7f", escapes, stream);
    free(text);
    return bytes + write_text("</script>\n", stream);
}

size_t markup_write_fallback(const char *text, FILE *stream)
{
    static const char *const escapes[] = {"&lt;", "&amp;"};
    size_t bytes = write_text("<noscript><pre>", stream);

    bytes += write_escaped(text, "<&", escapes, stream);
    return bytes + write_text("</pre></noscript>\n", stream);
}
