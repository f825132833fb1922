/* The groups, event tables and themes of the source tree, built into the binary. */
#pragma once

struct embedded_file {
    const char *folder; /* "groups", "events" or "themes" */
    const char *name;   /* without its extension */
    const char *text;
};

/* Sorted by path, and ended by an entry of NULLs. */
extern const struct embedded_file embedded_files[];

/* The name may be in any letter case. NULL if there is none. */
const struct embedded_file *embedded_find(const char *folder, const char *name);
