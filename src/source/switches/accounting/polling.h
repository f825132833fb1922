/*
 * Completes the charges from /proc before each flush. No record tells when a thread woke, so its
 * wait for the CPU comes from the kernel's total. In a storm, so do its switches.
 */
#pragma once

#include "accounting.h"

struct polling {
    bool wants_modes;        /* A group shows user and system time. */
    bool wants_cgroups;      /* of all tasks at the start, and not only of those that run */
    bool wants_baselines;    /* A storm begins, so the switches of those who ran must be read. */
    bool is_partial;         /* Threads also run on CPUs that are not watched. */
    bool has_idle_ticks;     /* /proc/stat is the kernel's own. */
    struct kept_files *kept; /* NULL if descriptors are scarce */
    uint64_t polled_ns;
    uint32_t scanned_losses; /* task_table.losses at the last scan */
    uint64_t scan_due_ns;
};

void polling_init(struct polling *polling);
void polling_free(const struct polling *polling);

/* Reads all of /proc at the first call, and after records were lost. */
void polling_scan_if_due(struct polling *polling, struct accounting *accounting);

/* Where only the workload gives records, finds those of its threads that run and may give none. */
void polling_find_running(struct accounting *accounting);

/* Charges the workload's threads the time that the records have missed. */
void polling_add_missed_time(struct accounting *accounting);

void polling_complete(struct polling *polling, struct accounting *accounting);
