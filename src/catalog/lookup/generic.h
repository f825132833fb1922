/* Provides the names that perf knows everywhere: hardware, cache and software events, and rNNN. */
#pragma once

extern const struct name_provider generic_names;
