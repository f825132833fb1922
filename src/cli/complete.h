/*
 * `percore --complete WORD...` lists completions of the last word, for the scripts in completions/.
 * Its first line is "words", "files", "folders", "pids" or "command". After "words", each line
 * holds a candidate for the whole word, and perhaps a tab and a description.
 */
#pragma once

#include "cli/options/table.h"

struct completion {
    const struct subcommand *subcommands; /* the live view first */
    size_t subcommand_count;
    struct options options; /* parsed from the earlier words */

    const struct subcommand *chosen; /* NULL while the word may be a subcommand */
    const char *word;
    const struct option_spec *option; /* the option whose value is being typed; or NULL */
    size_t kept_bytes; /* the word's fixed start: "--by=", "-g", or the events before a comma */
};

/* Fails if the earlier words are wrong. argv[0] is skipped, and at least one word must follow. */
bool completion_parse(struct completion *completion, int argc, char **argv, struct error *error);

void completion_print(struct completion *completion);
