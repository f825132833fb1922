#include "percore/base/mpi.h"

#include <stdlib.h>

#include "percore/base/number.h"

static const struct launcher {
    const char *rank_variable, *count_variable;
} launchers[] = {
    {"PMI_RANK", "PMI_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
};

static const struct launcher *find_launcher(void)
{
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        if (*(getenv(launchers[i].rank_variable) ?: ""))
            return &launchers[i];
    return NULL;
}

const char *mpi_rank_text(void)
{
    const struct launcher *const launcher = find_launcher();

    return launcher ? getenv(launcher->rank_variable) : NULL;
}

static bool read_variable(const char *name, uint32_t *number)
{
    uint64_t value;

    if (!number_parse(getenv(name) ?: "", &value) || value > INT32_MAX)
        return false;
    *number = (uint32_t)value;
    return true;
}

const struct mpi_rank *mpi_rank_read(struct arena *arena)
{
    const struct launcher *const launcher = find_launcher();
    struct mpi_rank rank = {0};

    if (!launcher || !read_variable(launcher->rank_variable, &rank.number))
        return NULL;
    read_variable(launcher->count_variable, &rank.count);
    return ARENA_COPY(arena, &rank, 1);
}
