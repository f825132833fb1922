/* Fills in the sentence of a rule. See struct rule for the markup. */
#pragma once

#include "result.h"

/* Returns the text that follows "CPU 2", and sets the finding's `who` to those that it names. */
const char *sentence_fill_in(struct arena *arena, const struct rule *rule,
                             const struct rule_result *result, const struct machine *machine,
                             struct finding *finding);
