/* Parses the frames that hold breakdowns. A table trusts a breakdown, so each is checked. */
#pragma once

#include "frame_reader.h"
#include "percore/snapshot/breakdown.h"
#include "percore/snapshot/key_table.h"

/* An encoded breakdown within a frame's content. */
struct breakdown_part {
    struct breakdown head; /* without items */
    struct byte_cursor items;
};

/* A zeroed one holds no frame. Its owner frees `content`. */
struct breakdown_frame {
    struct frame frame;
    uint8_t *content;
    uint64_t dictionary_offset;
    struct breakdown_part parts[MOST_PARTS];
    size_t part_count; /* 0 if it is damaged */
};

/* Set the first two fields and zero the rest. Its owner frees `dictionary`. */
struct breakdown_parser {
    struct frame_reader *frames;
    const struct schema *schema; /* the file's last */
    struct key_table dictionary; /* the one that was needed last */
    uint64_t dictionary_offset;
    bool is_dictionary_lost;
};

/* Replaces what is loaded with a frame of breakdowns or of a sum. Warns if that is damaged. */
void breakdown_frame_load(struct breakdown_parser *parser, const struct frame *frame,
                          struct breakdown_frame *loaded);

/* Warns and returns NULL, with the arena as it was, if the part is not valid. */
const struct breakdown *breakdown_frame_decode(struct breakdown_parser *parser, struct arena *arena,
                                               const struct breakdown_frame *loaded,
                                               const struct breakdown_part *part);
