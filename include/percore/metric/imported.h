/* Metrics whose values another tool's file gives, without the events that they come from. */
#pragma once

/*
 * The unit of a given ratio whose intervals cannot be weighted, as the file lacks its denominator.
 * Its mean over time is then only an estimate of the ratio of the whole.
 */
#define IMPORTED_RATIO_UNIT "ratio"
