#include "once.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Ranks never start and end together. Up to this share of its time, a file counts as seen. */
#define MOST_UNSEEN_TIME 0.25

/* A file with more CPUs comes first, since a column of several cannot be taken apart. */
static int compare_parts(const void *left, const void *right)
{
    const struct merge_part *const a = *(struct merge_part *const *)left;
    const struct merge_part *const b = *(struct merge_part *const *)right;
    const struct merge_file *const first = a->file, *const second = b->file;

    return strcmp(first->host, second->host)
               ?: (first->cpus.count < second->cpus.count) - (first->cpus.count > second->cpus.count)
               ?: (first->seconds < second->seconds) - (first->seconds > second->seconds)
               ?: (a > b) - (a < b);
}

/* Returns whether any of the value was seen before. A share of NaN means that it cannot be told. */
static bool take_unseen(struct part_value *value, struct cpuset *seen)
{
    double all = 0, unseen = 0;
    bool was_seen = false;

    value->weight = 0;
    for (size_t i = 0; i < value->column_count; i++) {
        const struct instance_list *const instances = &value->column_instances[i];
        size_t seen_count = 0;

        if (isnan(value->column_values[i]))
            continue;
        for (size_t j = 0; j < instances->count; j++) {
            seen_count += cpuset_has(seen, instances->ids[j]);
            cpuset_add(seen, instances->ids[j]);
        }
        all += value->column_values[i];
        unseen += !seen_count ? value->column_values[i] : seen_count < instances->count ? NAN : 0;
        value->weight += (double)(instances->count - seen_count);
        was_seen |= seen_count > 0;
    }
    value->share = !was_seen ? 1 : all != 0 ? unseen / all : unseen;
    return was_seen;
}

struct span {
    double from_s, to_s;
};

/* Returns the share of a file's time that lies outside the span, which then grows to hold it. */
static double take_unseen_time(const struct merge_file *file, struct span *seen)
{
    const struct span own = {file->start_unix_s, file->start_unix_s + file->seconds};
    const double overlap_s = fmin(own.to_s, seen->to_s) - fmax(own.from_s, seen->from_s);
    const double share = file->seconds > 0 ? 1 - fmax(overlap_s, 0) / file->seconds : 0;

    if (share <= MOST_UNSEEN_TIME)
        return 0;
    *seen = (struct span){fmin(own.from_s, seen->from_s), fmax(own.to_s, seen->to_s)};
    return share;
}

static bool count_host_once(const struct merged_group *group, struct merge_part *const *parts,
                            size_t count)
{
    bool has_one_target = true, shares_cpus = false;

    for (size_t i = 1; i < count; i++)
        has_one_target &= strcmp(parts[i]->file->target, parts[0]->file->target) == 0;
    for (size_t index = 0; index < group->row_count; index++) {
        const struct row *const row = &group->rows[index].row;
        struct cpuset seen = {0};
        struct span seen_time = {INFINITY, -INFINITY};

        for (size_t i = 0; i < count; i++) {
            struct part_value *const value = part_value_of(parts[i], index);

            if (row->scope == SCOPE_CGROUP && !has_one_target)
                seen = (struct cpuset){0};
            if (!value || !value->column_values)
                continue;
            const double unseen_time = take_unseen_time(parts[i]->file, &seen_time);

            shares_cpus |= take_unseen(value, &seen) && row->domain == DOMAIN_CPU;
            value->later_share = (1 - value->share) * unseen_time;
        }
    }
    return shares_cpus;
}

bool merge_count_once(struct merged_group *group)
{
    struct merge_part **const parts =
        must_have(calloc(group->part_count, sizeof(struct merge_part *)));
    size_t count = 0;
    bool shares_cpus = false;

    for (size_t i = 0; i < group->part_count; i++)
        if (!group->parts[i].region)
            parts[count++] = &group->parts[i];
    qsort((void *)parts, count, sizeof(struct merge_part *), compare_parts);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(parts[end]->file->host, parts[first]->file->host) == 0)
            end++;
        shares_cpus |= count_host_once(group, parts + first, end - first);
    }
    free((void *)parts);
    return shares_cpus;
}
