/* Lists where the inputs of a comparison were measured, for a format that has room for that. */
#pragma once

#include "percore/base/index.h"
#include "percore/report/report.h"

/* Set `report` and `list.arena`, and zero the rest. */
struct compared_hosts {
    struct report *report;
    struct grid list;
    struct name_index listed;
};

/* Adds a line for a run of a file or command, unless it tells nothing new. */
void compared_hosts_add(struct compared_hosts *hosts, const char *name,
                        const struct schema *schema);

void compared_hosts_write(const struct compared_hosts *hosts);
