/* Metrics whose values another tool's file gives, without the events that they come from. */
#pragma once

/*
 * This unit marks an imported ratio whose denominator the file lacks. Its intervals cannot be
 * weighted, so their mean is only an estimate of the ratio of the whole window.
 */
#define IMPORTED_RATIO_UNIT "ratio"
