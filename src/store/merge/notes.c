#include "notes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/text.h"

enum {
    MOST_NAMED = 8,
};

/* A list that names its first items, and counts the rest. */
struct brief_list {
    const char *text;
    size_t named_count, count;
};

static void list_item(struct arena *arena, struct brief_list *list, const char *text, size_t count)
{
    if (list->named_count++ < MOST_NAMED)
        list->text = text_join(arena, list->text, ", ", text);
    else
        list->count += count;
}

static const char *list_text(struct arena *arena, struct brief_list list)
{
    return list.count ? arena_printf(arena, "%s and %zu more", list.text, list.count) : list.text;
}

static int compare_ranks(const void *left, const void *right)
{
    const struct merge_file *const a = *(const struct merge_file *const *)left;
    const struct merge_file *const b = *(const struct merge_file *const *)right;

    return (a->rank->number > b->rank->number) - (a->rank->number < b->rank->number)
               ?: strcmp(a->name, b->name);
}

/* Returns the files in the order of their ranks, or NULL unless each has one. */
static const struct merge_file **files_by_rank(struct arena *arena, const struct file_merge *merge)
{
    const struct merge_file **const files = arena_copy(
        arena, (void *)merge->files, merge->file_count, sizeof(const struct merge_file *));

    for (size_t i = 0; i < merge->file_count; i++)
        if (!files[i]->rank)
            return NULL;
    qsort((void *)files, merge->file_count, sizeof(const struct merge_file *), compare_ranks);
    return files;
}

bool merge_check_ranks(const struct file_merge *merge, struct error *error)
{
    struct arena scratch = {0};
    const struct merge_file **const files = files_by_rank(&scratch, merge);
    bool is_valid = true;

    for (size_t i = 1; files && is_valid && i < merge->file_count; i++)
        if (files[i]->rank->number == files[i - 1]->rank->number)
            is_valid =
                error_set(error, STATUS_BAD_INPUT,
                          "rank %u is there twice, in %.400s and %.400s; give the files of one job",
                          files[i]->rank->number, files[i - 1]->name, files[i]->name);
    arena_free(&scratch);
    return is_valid;
}

static const char *missing_ranks(struct file_merge *merge)
{
    struct arena *const arena = &merge->arena;
    const struct merge_file **const files = files_by_rank(arena, merge);
    struct brief_list missing = {0};
    uint32_t next = 0, job_size = 0, missing_count = 0;

    for (size_t i = 0; files && i <= merge->file_count; i++) {
        const uint32_t present = i < merge->file_count ? files[i]->rank->number : job_size;

        if (present > next) {
            list_item(arena, &missing,
                      arena_printf(arena, present - next > 1 ? "%u-%u" : "%u", next, present - 1),
                      present - next);
            missing_count += present - next;
        }
        next = present + 1;
        job_size = i < merge->file_count ? MAX(job_size, files[i]->rank->count) : job_size;
    }
    return missing.text ? arena_printf(arena, "No file has rank %s, so the Total lacks %s.",
                                       list_text(arena, missing), missing_count > 1 ? "them" : "it")
                        : NULL;
}

/* The clocks of two hosts may differ, so only the files of one are compared. */
static const char *files_of_other_times(struct file_merge *merge)
{
    struct arena scratch = {0};
    struct name_index first_of_host = {0};
    const char *text = NULL;

    for (size_t i = 0; i < merge->file_count && !text; i++) {
        const struct merge_file *const file = merge->files[i];
        void **const slot = name_index_slot(&scratch, &first_of_host, file->host);
        const struct merge_file *const first = *slot = *slot ?: (void *)file;

        if (fmax(file->start_unix_s, first->start_unix_s) >
            fmin(file->start_unix_s + file->seconds, first->start_unix_s + first->seconds) + 1)
            text =
                arena_printf(&merge->arena,
                             "%s and %s are merged as one job, but did not run at the same time; "
                             "percore compare sets runs side by side.",
                             first->name, file->name);
    }
    arena_free(&scratch);
    return text;
}

static const char *file_without_rank(struct file_merge *merge)
{
    const struct merge_file *with = NULL, *without = NULL;

    for (size_t i = merge->file_count; i-- > 0;)
        *(merge->files[i]->rank ? &with : &without) = merge->files[i];
    return with && without
               ? arena_printf(&merge->arena, "%s has no rank, so the files are merged by host.",
                              without->name)
               : NULL;
}

struct name_list merge_file_warnings(struct file_merge *merge, enum by by, bool shares_cpus)
{
    const char *const all[] = {
        missing_ranks(merge),
        by == BY_HOST ? file_without_rank(merge) : NULL,
        files_of_other_times(merge),
        shares_cpus
            ? "Several files have all that ran on the same CPUs, which the Total counts once; "
              "--task measures each rank alone."
            : NULL,
    };
    struct name_list warnings = {0};

    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i])
            *ARENA_PUSH(&merge->arena, warnings.names, warnings.count) = all[i];
    return warnings;
}

static bool lacks_an_event(const struct merged_group *group, const struct merge_part *part)
{
    for (size_t i = 0; i < group->row_count; i++) {
        const struct part_value *const value = part_value_of(part, i);

        if (group->rows[i].kind == ROW_EVENT && group->rows[i].is_described &&
            (!value || (value->cell.absence && value->cell.absence != ABSENT_SHARED)))
            return true;
    }
    return false;
}

const char *merge_gap_warning(struct file_merge *merge, const struct merged_group *group)
{
    struct arena *const arena = &merge->arena;
    struct brief_list empty = {0}, lacking = {0};
    const char *text = NULL;

    for (const struct merge_part *it = group->parts; it < group->parts + group->part_count; it++)
        if (!it->region && (it->is_empty || lacks_an_event(group, it)))
            list_item(arena, it->is_empty ? &empty : &lacking, it->file->name, 1);
    if (empty.text)
        text = arena_printf(arena, "The region had no call in %s.", list_text(arena, empty));
    if (lacking.text)
        text = text_join(
            arena, text, " ",
            arena_printf(
                arena,
                "Some events of %s are absent in %s, so their Totals are of the other files only.",
                group->name, list_text(arena, lacking)));
    return text;
}

const char *merge_slowest_note(struct file_merge *merge, const struct merged_group *group,
                               size_t row)
{
    const struct merge_part *slowest = NULL;
    double sum_s = 0, count = 0;

    for (const struct merge_part *it = group->parts; it < group->parts + group->part_count; it++) {
        const struct part_value *const value = it->region ? NULL : part_value_of(it, row);

        if (!value || value->cell.absence)
            continue;
        if (!slowest || value->cell.value > slowest->values[row].cell.value)
            slowest = it;
        sum_s += value->cell.value;
        count++;
    }
    if (!slowest || count < 2 || sum_s <= 0)
        return NULL;
    const struct merge_file *const file = slowest->file;
    const double seconds = slowest->values[row].cell.value;

    return arena_printf(&merge->arena, "The slowest is %s%s: %.4g s, %.1f %% above the mean.",
                        file->rank ? arena_printf(&merge->arena, "rank %u, on ", file->rank->number)
                                   : "",
                        file->host, seconds, 100 * (seconds * count / sum_s - 1));
}
