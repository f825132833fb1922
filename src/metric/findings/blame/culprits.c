#include "culprits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Keys break ties, so that the order does not depend on how the steps were summed. */
static int heaviest_first(const void *left, const void *right)
{
    const struct culprit *const a = left, *const b = right;

    return COMPARE(b->weight_ns, a->weight_ns)
               ?: COMPARE(a->key.kind, b->key.kind)
               ?: COMPARE(a->key.process_serial, b->key.process_serial)
               ?: COMPARE(a->key.thread_serial, b->key.thread_serial)
               ?: strcmp(a->key.name, b->key.name)
               ?: strcmp(a->key.command, b->key.command)
               ?: strcmp(a->key.cgroup, b->key.cgroup);
}

static int most_credit_first(const void *left, const void *right)
{
    const struct culprit *const a = left, *const b = right;

    return COMPARE(b->credit_ns, a->credit_ns) ?: heaviest_first(a, b);
}

/*
 * This is the Misra-Gries summary. The largest credit that is dropped is subtracted from those that
 * are kept. So a culprit that comes late but lasts will get in, however heavy the others were.
 */
static void make_room(struct culprit *items, size_t count)
{
    qsort(items, count, sizeof(*items), most_credit_first);
    for (size_t i = 0; i < MOST_CULPRITS; i++)
        items[i].credit_ns -= items[MOST_CULPRITS].credit_ns;
}

static const char *pack_name(char **room, const char *name)
{
    const char *const packed = *room;

    *room = stpcpy(*room, name) + 1;
    return packed;
}

struct culprits *culprits_new(struct culprit *items, size_t count, size_t met_count,
                              uint64_t known_ns)
{
    const size_t kept = MIN(count, MOST_CULPRITS);
    size_t bytes = sizeof(struct culprits) + kept * sizeof(*items);

    if (!count)
        return NULL;
    if (kept < count)
        make_room(items, count);
    qsort(items, kept, sizeof(*items), heaviest_first);
    for (const struct culprit *it = items; it < items + kept; it++)
        bytes += strlen(it->key.name) + strlen(it->key.command) + strlen(it->key.cgroup) + 3;

    struct culprits *const list = must_have(malloc(bytes));
    char *room = (char *)(list->items + kept);

    list->known_ns = known_ns;
    list->met_count = MAX(met_count, count);
    list->count = kept;
    for (size_t i = 0; i < kept; i++) {
        list->items[i] = items[i];
        list->items[i].key.name = pack_name(&room, items[i].key.name);
        list->items[i].key.command = pack_name(&room, items[i].key.command);
        list->items[i].key.cgroup = pack_name(&room, items[i].key.cgroup);
    }
    return list;
}

struct key culprit_key_as(struct key key, enum key_kind kind)
{
    while (key.kind < kind)
        key = key_folded(&key);
    return key;
}

/* Adds up the items that have the same key, and returns how many are left. Later names win. */
static size_t join_equals(struct culprit *items, size_t count)
{
    struct culprit *end = items;

    for (const struct culprit *next = items; next < items + count; next++) {
        struct culprit *same = items;

        while (same < end && !key_equal(&same->key, &next->key))
            same++;
        if (same == end) {
            *end++ = *next;
            continue;
        }
        same->key = next->key;
        same->weight_ns += next->weight_ns;
        same->credit_ns += next->credit_ns;
        for (size_t i = 0; i < CULPRIT_VALUE_COUNT; i++) {
            same->lowest[i] = fmin(same->lowest[i], next->lowest[i]);
            same->highest[i] = fmax(same->highest[i], next->highest[i]);
        }
    }
    return (size_t)(end - items);
}

/* Whether a process or command is in the list itself, or has too many members in it to name. */
static bool stands_for_its_members(const struct key *whole, const struct culprit *items,
                                   size_t count)
{
    struct key members[MOST_NAMED];
    size_t member_count = 0;

    for (size_t i = 0; i < count; i++) {
        const struct key member = culprit_key_as(items[i].key, whole->kind - 1);
        const struct key its_whole = culprit_key_as(member, whole->kind);
        size_t place = 0;

        if (!key_equal(&its_whole, whole))
            continue;
        while (place < member_count && !key_equal(&members[place], &member))
            place++;
        if (member.kind == whole->kind || place == MOST_NAMED)
            return true;
        members[place] = member;
        member_count = MAX(member_count, place + 1);
    }
    return false;
}

/* A build has another compiler in each step, so only over many steps are they too many to name. */
static size_t fold_many(struct culprit *items, size_t count, enum key_kind kind)
{
    for (size_t i = 0; i < count; i++) {
        const struct key whole = culprit_key_as(items[i].key, kind);

        if (items[i].key.kind < kind && stands_for_its_members(&whole, items, count))
            items[i].key = whole;
    }
    return join_equals(items, count);
}

void culprits_append(struct culprits **sum, const struct culprits *later)
{
    static const struct culprits none = {0};
    const struct culprits *const earlier = *sum ?: &none;
    struct culprit items[2 * MOST_CULPRITS];

    if (!later)
        return;
    memcpy(items, earlier->items, earlier->count * sizeof(*items));
    memcpy(items + earlier->count, later->items, later->count * sizeof(*items));

    size_t count = join_equals(items, earlier->count + later->count);

    count = fold_many(items, count, KEY_PROCESS);
    count = fold_many(items, count, KEY_COMMAND);

    /* Those that were listed may have been folded, so only the rest is carried over. */
    const size_t met_count = MAX(earlier->met_count > earlier->count ? earlier->met_count : 0,
                                 later->met_count > later->count ? later->met_count : 0);
    struct culprits *const both =
        culprits_new(items, count, met_count, earlier->known_ns + later->known_ns);

    free(*sum);
    *sum = both;
}
