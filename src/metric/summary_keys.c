#include "percore/metric/summary_keys.h"

#include <sys/param.h>

#include "keys/fold.h"
#include "keys/names.h"
#include "keys/rank.h"
#include "percore/metric/keys/identity.h"

struct summary_key {
    const char *name;
    struct key key;
    size_t index;
    struct cpu_list cpus;
    uint64_t *cpu_amounts; /* the sums over the runs */
};

static void add_cpus(struct arena *arena, struct summary_key *key, const struct column *column)
{
    const struct summary_key old = *key;
    const struct cpuset known = cpuset_from_list(&old.cpus);
    size_t most = old.cpus.count;

    for (size_t i = 0; i < column->cpus.count; i++)
        most += !cpuset_has(&known, column->cpus.cpus[i]);
    if (most > old.cpus.count) {
        key->cpus = (struct cpu_list){.cpus = ARENA_NEW(arena, uint32_t, most)};
        key->cpu_amounts = ARENA_NEW(arena, uint64_t, most);
        for (size_t i = 0; i < old.cpus.count; i++)
            cpu_amounts_add(&key->cpus, key->cpu_amounts, old.cpus.cpus[i], old.cpu_amounts[i]);
    }
    for (size_t i = 0; i < column->cpus.count; i++)
        cpu_amounts_add(&key->cpus, key->cpu_amounts, column->cpus.cpus[i], column->cpu_amounts[i]);
}

static void add_facts(struct arena *arena, struct key_facts *sum, const struct key_facts *facts)
{
    if (facts->left_open && !sum->left_open)
        sum->left_open = arena_strdup(arena, facts->left_open);
    if (facts->never_begun && !sum->never_begun)
        sum->never_begun = arena_strdup(arena, facts->never_begun);
    sum->folded_count = MAX(sum->folded_count, facts->folded_count);
    sum->key_count = MAX(sum->key_count, facts->key_count);
    sum->folded += facts->folded;
    sum->too_coarse += facts->too_coarse;
    for (size_t i = 0; i < OTHER_CAUSE_COUNT; i++)
        sum->unattributed[i] += facts->unattributed[i];
    sum->estimates |= facts->estimates;
    sum->uncovered_ns += facts->uncovered_ns;
}

static const struct key_facts *mean_facts(struct arena *arena, const struct summary_keys *keys,
                                          const struct key_facts *last)
{
    struct key_facts mean = keys->facts;
    const size_t run_count = MAX(keys->run_count, 1);

    mean.folded /= run_count;
    mean.too_coarse /= run_count;
    for (size_t i = 0; i < OTHER_CAUSE_COUNT; i++)
        mean.unattributed[i] /= run_count;
    mean.uncovered_ns /= run_count;
    mean.sort_kind = last->sort_kind;
    mean.sort_row = last->sort_row;
    mean.ascending = last->ascending;
    return ARENA_COPY(arena, &mean, 1);
}

static struct summary_key *find_or_add(struct arena *arena, struct summary_keys *keys,
                                       const char *name, const struct key *key)
{
    void **const slot = name_index_slot(arena, &keys->index, name);

    if (!*slot) {
        const struct summary_key added = {arena_strdup(arena, name), key_kept(arena, key),
                                          .index = keys->count};

        *slot = *ARENA_PUSH(arena, keys->keys, keys->count) = ARENA_COPY(arena, &added, 1);
    }
    return *slot;
}

const size_t *summary_keys_add(struct arena *arena, struct arena *scratch,
                               struct summary_keys *keys, const struct table *table,
                               bool starts_run)
{
    struct key *const given = ARENA_NEW(scratch, struct key, table->column_count);
    size_t *const column_of_key = ARENA_NEW(scratch, size_t, keys->count + table->column_count);

    for (size_t i = 0; i < table->column_count; i++)
        given[i] = *table->columns[i].key;

    const char **const names = key_names_unique(scratch, given, table->column_count, false);

    for (size_t i = 0; i < table->column_count; i++) {
        struct summary_key *const key = find_or_add(
            arena, keys, given[i].function ? key_column_identity(scratch, &given[i]) : names[i],
            &given[i]);

        key->key.tid = given[i].tid;
        key->key.pid = given[i].pid;
        column_of_key[key->index] = i + 1;
        if (starts_run)
            add_cpus(arena, key, &table->columns[i]);
    }
    if (starts_run && table->keys)
        add_facts(arena, &keys->facts, table->keys);
    keys->run_count += starts_run;
    return column_of_key;
}

const size_t *summary_keys_fill(struct arena *arena, const struct summary_keys *keys,
                                const struct cell *means, struct table *table)
{
    struct key_rank *const ranks = ARENA_NEW(arena, struct key_rank, keys->count);
    size_t *const key_of_column = ARENA_NEW(arena, size_t, keys->count);
    struct key *const all = ARENA_NEW(arena, struct key, keys->count);

    for (size_t i = 0; i < keys->count; i++) {
        all[i] = keys->keys[i]->key;
        ranks[i] = (struct key_rank){i, all[i].kind, !means[i].absence, .value = means[i].value};
    }

    /* A function's name depends on the others, so it is known by another text until now. */
    const char **const names = key_names_unique(arena, all, keys->count, false);

    key_ranks_sort(ranks, keys->count, table->keys->ascending);
    table->columns = ARENA_NEW(arena, struct column, keys->count);
    table->column_count = keys->count;
    table->keys = mean_facts(arena, keys, table->keys);
    table->key_counts = NULL;
    for (size_t i = 0; i < keys->count; i++) {
        const struct summary_key *const key = keys->keys[ranks[i].key];
        uint64_t *const amounts = ARENA_NEW(arena, uint64_t, key->cpus.count);

        for (size_t j = 0; j < key->cpus.count; j++)
            amounts[j] = (key->cpu_amounts[j] + keys->run_count / 2) / keys->run_count;
        table->columns[i] = (struct column){key->key.function ? names[key->index] : key->name, "",
                                            key->cpus, &key->key, amounts};
        key_of_column[i] = key->index;
    }
    return key_of_column;
}
