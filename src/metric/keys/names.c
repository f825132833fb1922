#include "names.h"

#include <stdlib.h>
#include <string.h>

#include "percore/base/index.h"
#include "percore/base/text.h"

static const char *const reserved_names[] = {"other", "idle",  "Total", "Min", "Max",
                                             "Avg",   "total", "min",   "max", "avg"};

const char *key_bare_name(const struct key *key)
{
    const char *const names[KEY_KIND_COUNT] = {
        [KEY_THREAD] = key->name,      [KEY_PROCESS] = key->command, [KEY_COMMAND] = key->command,
        [KEY_CGROUP] = key->cgroup,    [KEY_OTHER] = "other",        [KEY_IDLE] = "idle",
        [KEY_IRQ] = key->name,         [KEY_SOFTIRQ] = key->name,    [KEY_REGION] = key->region,
        [KEY_WHOLE_COMMAND] = "Total", [KEY_RANK] = key->name,       [KEY_HOST] = key->name,
    };

    return key->function ? key->function->name : names[key->kind];
}

const char *key_label(struct arena *arena, const struct key *key, bool with_id)
{
    const char *const name = *key_bare_name(key) ? key_bare_name(key) : "(unnamed)";

    if (key->kind == KEY_RANK)
        return arena_printf(arena, "%s:%u", name, key->rank);
    if (with_id && key->kind <= KEY_PROCESS)
        return arena_printf(arena, "%s-%d", name, key->kind == KEY_THREAD ? key->tid : key->pid);
    return arena_strdup(arena, name);
}

static int compare_starts(const void *left, const void *right)
{
    const struct key *const a = *(const struct key *const *)left;
    const struct key *const b = *(const struct key *const *)right;

    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->thread_serial != b->thread_serial)
        return a->thread_serial < b->thread_serial ? -1 : 1;
    if (a->process_serial != b->process_serial)
        return a->process_serial < b->process_serial ? -1 : 1;
    if (a->function && b->function && strcmp(a->function->file, b->function->file) != 0)
        return strcmp(a->function->file, b->function->file);
    return strcmp(key_bare_name(a), key_bare_name(b));
}

/* Returns how many have asked for a name as it prints, with this call. */
static size_t count_use(struct arena *scratch, struct name_index *uses, const char *name)
{
    void **const slot = name_index_slot(scratch, uses, text_printable(scratch, name));

    if (!*slot)
        *slot = ARENA_NEW(scratch, size_t, 1);
    return ++*(size_t *)*slot;
}

static void reserve_names(struct arena *scratch, struct name_index *uses)
{
    for (size_t i = 0; i < COUNT_OF(reserved_names); i++)
        count_use(scratch, uses, reserved_names[i]);
}

/* Functions of one name are told apart by their parameters, or else by their files. */
static void label_functions(struct arena *arena, const struct key *keys, size_t count,
                            const char **labels)
{
    struct arena scratch = {0};

    for (int round = 0; round < 2; round++) {
        struct name_index uses = {0};

        reserve_names(&scratch, &uses);
        for (size_t i = 0; i < count; i++)
            if (keys[i].function)
                count_use(&scratch, &uses, labels[i]);
        for (size_t i = 0; i < count; i++) {
            const struct function *const function = keys[i].function;

            if (!function ||
                *(size_t *)name_index_find(&uses, text_printable(&scratch, labels[i])) == 1)
                continue;
            labels[i] = round == 0
                            ? arena_strdup(arena, function_signature(function))
                            : arena_printf(arena, "%s (%s)", labels[i],
                                           function->is_nameless ? function->file
                                                                 : function_file_name(function));
        }
    }
    arena_free(&scratch);
}

const char **key_names_unique(struct arena *arena, const struct key *keys, size_t count,
                              bool with_ids)
{
    struct arena scratch = {0};
    struct name_index uses = {0};
    const char **const names = ARENA_NEW(arena, const char *, count);
    const struct key **const order = ARENA_NEW(&scratch, const struct key *, count);

    reserve_names(&scratch, &uses);
    for (size_t i = 0; i < count; i++) {
        order[i] = &keys[i];
        names[i] = key_label(arena, &keys[i], with_ids);
    }
    label_functions(arena, keys, count, names);
    qsort(order, count, sizeof(const struct key *), compare_starts);
    for (size_t i = 0; i < count; i++) {
        const char *name = names[order[i] - keys];
        const bool is_real = order[i]->kind != KEY_OTHER && order[i]->kind != KEY_IDLE;

        for (size_t use; is_real && (use = count_use(&scratch, &uses, name)) > 1;)
            name = arena_printf(arena, "%s#%zu", name, use);
        names[order[i] - keys] = name;
    }
    arena_free(&scratch);
    return names;
}

struct key key_kept(struct arena *arena, const struct key *key)
{
    struct key kept = *key;

    kept.name = arena_strdup(arena, key->name);
    kept.command = arena_strdup(arena, key->command);
    kept.cgroup = arena_strdup(arena, key->cgroup);
    kept.function = function_copy(arena, key->function);
    kept.region = key->region ? arena_strdup(arena, key->region) : NULL;
    return kept;
}
