/* Parses a command line, one word a line, as percore, as likwid-perfctr and for completion. */
#include <string.h>
#include <unistd.h>

#include "cli/complete.h"
#include "cli/files/output.h"
#include "cli/likwid/arguments.h"
#include "cli/options/parse.h"
#include "texts.h"

static const struct subcommand subcommands[] = {
    {"", FOR_ALL, .usage = "", .purpose = ""},
    {"list", FOR_LIST, .usage = "", .purpose = ""},
};

/* getopt keeps its place within a word until it is called with an optind of 0. */
static void reset_getopt(void)
{
    optind = 0;
    (void)getopt(1, (char *[]){"", NULL}, "");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct error error = {0};
    char **words = NULL;
    size_t count = 0;

    for (char *rest = arena_printf(&arena, "percore\n%s", fuzz_text(&arena, data, size)); rest;)
        *ARENA_PUSH(&arena, words, count) = strsep(&rest, "\n");

    const int argc = (int)count;
    struct options options = {.arena = &arena};
    struct likwid_options likwid = {.common.arena = &arena};
    struct completion completion = {subcommands, COUNT_OF(subcommands), .options.arena = &arena};

    *ARENA_PUSH(&arena, words, count) = NULL;
    reset_getopt();
    fuzz_outcome(options_parse(&options, subcommands, argc, words, &error) &&
                     output_prepare(&options, &error),
                 &error);
    reset_getopt();
    if (fuzz_outcome(completion_parse(&completion, argc, words, &error), &error))
        REQUIRE(completion.kept_bytes <= strlen(completion.word));
    reset_getopt();
    fuzz_outcome(likwid_parse(&likwid, argc, words, &error), &error);
    arena_free(&arena);
    return 0;
}
