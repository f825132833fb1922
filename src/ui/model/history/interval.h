/*
 * Infers the sampling interval from the times of a file's samples, since no format stores it.
 * One gap between samples does not tell it: a sample may be late or missed, the live view takes an
 * early one, and the last one ends with the run.
 */
#pragma once

#include "percore/snapshot/history.h"

/* Returns the interval around the sample at a time. For a run of one sample, that is its length. */
uint64_t interval_around_ns(const struct history *history, uint64_t time_ns);
