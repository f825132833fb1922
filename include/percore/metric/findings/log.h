/*
 * The findings log remembers when each rule held in one history. So findings outlive the snapshots
 * of a live run, and a long file is searched only once. Its memory is bounded.
 */
#pragma once

#include "percore/snapshot/history.h"

enum findings_filling {
    FINDINGS_LIVE,      /* findings_log_update fills the log, as a live run goes on. */
    FINDINGS_ON_DEMAND, /* findings_add_in_slices fills it, for the window that is shown. */
};

struct findings_log *findings_log_new(enum findings_filling filling);
void findings_log_free(struct findings_log *log);

/* Checks the new snapshots, if the history has a log. Call it before the ring overwrites them. */
void findings_log_update(const struct history *history);
