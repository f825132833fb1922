/* The callbacks of perf_source. A reader has a counter set for each CPU and uncore domain. */
#pragma once

#include "percore/source/source.h"

struct reader *perf_reader_open(const struct source *source, struct open_context *context,
                                struct error *error);
void perf_reader_start(struct reader *base, struct reader *previous, struct read_context *context);
void perf_reader_read(struct reader *base, struct read_context *context);
void perf_reader_dither(struct reader *base);
void perf_reader_close(struct reader *base);
