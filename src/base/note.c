#include "percore/base/note.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "percore/base/index.h"
#include "percore/base/text.h"

static FILE *held_stream;
static char *held_text;
static size_t held_bytes;

static struct {
    bool skipped;
    struct arena arena;
    struct name_index seen;
} repeats;

void notes_skip_repeats(bool skip)
{
    arena_free(&repeats.arena);
    repeats.seen = (struct name_index){0};
    repeats.skipped = skip;
}

void note(const char *format, ...)
{
    struct arena arena = {0};
    char text[4096];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    if (name_index_find(&repeats.seen, text))
        return;
    if (repeats.skipped)
        *name_index_slot(&repeats.arena, &repeats.seen, text) = &repeats;
    fprintf(held_stream ? held_stream : stderr, "percore: %s\n", text_printable(&arena, text));
    arena_free(&arena);
}

void notes_hold(void)
{
    if (!held_stream)
        held_stream = must_have(open_memstream(&held_text, &held_bytes));
}

void notes_release(void)
{
    if (!held_stream)
        return;
    fclose(held_stream);
    held_stream = NULL;
    fwrite(held_text, 1, held_bytes, stderr);
    free(held_text);
}
