/* In a pid namespace, records give id 0 both to the idle task and to every task outside. */
#pragma once

#include "accounting.h"

/* Splits that id's time in this interval between `idle` and `other`, by /proc/stat. */
void hidden_tell_from_idle(struct accounting *accounting);
