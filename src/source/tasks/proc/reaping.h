/* Finds what processes used after their last read, from what their parents gained by reaping. */
#pragma once

#include "process.h"

enum {
    UNCLAIMED_ROUNDS = 2,
};

struct reaping {
    struct scan *scan;
    struct process *processes; /* in the order of `pid`, with those that ended in this round */
    size_t count;
    /* The known usage of ended processes that no parent has shown as reaped, the newest first. */
    struct usage *unclaimed;
};

/* Whether it has reaped more than has been explained. */
bool process_has_reaped(const struct process *process);

/* Adds to the scan's gains. */
void reaping_settle(const struct reaping *round);
