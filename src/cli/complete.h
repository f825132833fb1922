/*
 * percore --complete WORD...: what could stand in place of the last word, for the scripts in
 * completions/. The first line is "words", "files", "folders", "pids" or "command". After "words",
 * each line holds a candidate for the whole word, and perhaps a tab and a description.
 */
#pragma once

#include "cli/options/options.h"

struct completion {
    const struct subcommand *subcommands; /* the live view first */
    size_t subcommand_count;
    struct options options; /* those of the earlier words */

    const struct subcommand *chosen; /* NULL while the word may be a subcommand */
    const char *word;
    const struct option_label *option; /* the one whose value is being typed; or NULL */
    size_t kept_bytes; /* of the word: "--by=", "-g", or the events before a comma */
};

/* argv[0] is passed over, and at least one word follows. Fails if earlier words are wrong. */
bool completion_parse(struct completion *completion, int argc, char **argv, struct error *error);

void completion_print(struct completion *completion);
