#include "percore/metric/key_leaders.h"

#include <sys/param.h>

#include "keys/fold.h"

struct key_leader *key_leaders_find(struct arena *arena, const struct breakdown *breakdown,
                                    enum scope scope, enum by by, const struct column *columns,
                                    size_t column_count)
{
    struct arena scratch = {0};
    struct key_leader *const leaders = ARENA_NEW(arena, struct key_leader, column_count);
    struct key *const keys = ARENA_NEW(arena, struct key, column_count);
    uint64_t *const amounts = ARENA_NEW(&scratch, uint64_t, column_count); /* of one key */
    struct key_filter filter = {.scope = scope};
    uint32_t highest = 0;

    for (size_t i = 0; i < column_count; i++) {
        for (size_t j = 0; j < columns[i].cpus.count; j++) {
            cpuset_add(&filter.cpus, columns[i].cpus.cpus[j]);
            highest = MAX(highest, columns[i].cpus.cpus[j]);
        }
    }

    size_t *const column_of = ARENA_NEW(&scratch, size_t, highest + 1);
    const struct key_fold fold = key_fold_build(&scratch, breakdown, by, &filter, 0);

    for (size_t i = 0; i < column_count; i++)
        for (size_t j = 0; j < columns[i].cpus.count; j++)
            column_of[columns[i].cpus.cpus[j]] = i;
    for (size_t key = 0; key < fold.count; key++) {
        struct cpu_list cpus;
        const uint64_t *const of_cpus = key_fold_cpus(&scratch, &fold, key, &cpus);

        for (size_t i = 0; i < cpus.count && key != FOLDED_IDLE; i++)
            amounts[column_of[cpus.cpus[i]]] += of_cpus[i];
        for (size_t i = 0; i < cpus.count; i++) {
            const size_t column = column_of[cpus.cpus[i]];

            leaders[column].busy_amount += amounts[column];
            if (key >= FOLDED_FIRST_KEY && amounts[column] > leaders[column].amount) {
                keys[column] = fold.keys[key].key;
                leaders[column].key = &keys[column];
                leaders[column].amount = amounts[column];
            }
            amounts[column] = 0;
        }
    }
    arena_free(&scratch);
    return leaders;
}
