/* The groups, event tables and themes of the source tree, built into the binary. */
#pragma once

struct embedded_file {
    const char *folder; /* "groups", "events" or "themes" */
    const char *name;   /* without its extension */
    const char *text;
};

/* The files are sorted by path, and an entry of NULLs ends them. */
extern const struct embedded_file embedded_files[];

/* Finds a file by its name in any letter case. Returns NULL if there is none. */
const struct embedded_file *embedded_find(const char *folder, const char *name);
