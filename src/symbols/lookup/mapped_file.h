/* The files that processes have mapped. It opens the very file of a mapping, and keeps its symbols.
 */
#pragma once

#include <time.h>

#include "percore/symbols/mapping.h"
#include "symbols/elf/elf_symbols.h"

#define VDSO_FILE "[vdso]"

enum {
    FILE_BUCKET_COUNT = 1024,
};

/* All mappings that have the same path and inode share one. */
struct mapped_file {
    struct mapped_file *next;
    size_t mapping_count; /* Without any, the next sweeps may free it. */
    uint64_t device, inode, generation;

    struct elf_symbols symbols;
    uint64_t load_number; /* Each load gets a new one. It is 0 while nothing is loaded. */
    struct timespec modified;
    off_t bytes;
    uint64_t checked_ns; /* when the file was last seen to have that time and size */
    uint64_t used_ns;
    char path[];
};

/* A zeroed one is empty. */
struct mapped_files {
    struct mapped_file *buckets[FILE_BUCKET_COUNT];
    uint64_t load_count;
};

/* The folders of /proc through which a file may be reached. Either may be NULL. */
struct file_routes {
    const char *process, *parent;
};

void mapped_files_free(struct mapped_files *files);

/* Adds the file if it is new. Nothing is opened. */
struct mapped_file *mapped_files_get(struct mapped_files *files, const struct mapping *mapping);

/* Makes the file's symbols those of a mapping. Returns NULL, or else the reason why it cannot. */
const char *mapped_files_load(struct mapped_files *files, struct mapped_file *file,
                              const struct mapping *mapping, struct file_routes routes);

void mapped_files_sweep(struct mapped_files *files, uint64_t now_ns);
