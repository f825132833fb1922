/* The executable mappings of a process. A child shares its parent's until either changes them. */
#pragma once

#include <stdio.h>

#include "mapped_file.h"
#include "symbols/range_map.h"

struct known_mapping {
    struct mapping mapping; /* Its path is that of `file`. */
    struct mapped_file *file;
    size_t range_count;
    uint64_t load_number; /* of the file's symbols, when they were found to be this mapping's */
    const char *failure;  /* why they were not; or NULL */
};

struct address_space {
    struct range_map mappings;
    size_t process_count;
    /* The mappings are all there as long as this equals the number of losses. It starts at 0. */
    uint64_t complete_at;
};

struct address_space *address_space_new(void);
struct address_space *address_space_share(struct address_space *space);
void address_space_release(struct address_space *space);

/* Adds a mapping. If the space is shared, `*space` becomes a copy. */
void address_space_map(struct address_space **space, struct mapped_files *files,
                       const struct mapping *mapping);

/* Makes a space from text in the format of /proc/PID/maps. */
struct address_space *address_space_parse(struct mapped_files *files, FILE *stream,
                                          uint64_t time_ns);
