/* Where results go: the file of -o, or standard output. */
#pragma once

#include "options.h"

/* The file keeps what it holds until output_empty, so that a refusal costs no earlier results. */
bool output_open(const struct options *options, struct report *report, struct error *error);
bool output_empty(const struct options *options, struct report *report, struct error *error);

/* Fails if something that was written did not arrive. */
bool output_close(const struct options *options, struct report *report, struct error *error);

/* Fails if -o names the input, which may be "-". */
bool output_spares(const struct options *options, const char *input, struct error *error);
