/* Lists the formats of other tools' output that percore reads. */
#pragma once

#include "percore/store/format.h"

/* The list ends with NULL. It is meant for store_settings.text_formats. */
extern const struct store_format *const import_formats[];
