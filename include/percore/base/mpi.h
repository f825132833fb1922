/* Tells which rank of an MPI job percore runs in, from the variables that launchers set. */
#pragma once

#include "percore/base/arena.h"

#include <stdint.h>

struct mpi_rank {
    uint32_t number;
    uint32_t count; /* of the job's ranks; 0 if it is not known */
};

/* Returns the rank as its launcher wrote it, or NULL outside a job. */
const char *mpi_rank_text(void);
/* Returns NULL outside a job, or if that text is no number. */
const struct mpi_rank *mpi_rank_read(struct arena *arena);
