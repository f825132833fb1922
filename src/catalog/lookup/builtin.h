/* Provides the names of data/events: portable names, and the vendors' names that define them. */
#pragma once

extern const struct name_provider portable_names, builtin_vendor_names;
