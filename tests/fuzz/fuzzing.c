#include "fuzzing.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "percore/catalog/catalog.h"
#include "percore/import/formats.h"
#include "percore/metric/findings/findings.h"
#include "percore/metric/table_keys.h"
#include "percore/report/output/overview.h"
#include "percore/snapshot/breakdown_sum.h"
#include "percore/store/store.h"

enum {
    MOST_RUNS = 2, /* more would cost time and reach no other code */
};

/* Times must rise, or a reader would never end. */
static void walk(const struct history *history)
{
    struct snapshot snapshot = {0};

    history->at(history, 0, &snapshot);
    for (uint64_t time_ns = snapshot.time_ns; history->next(history, time_ns, &snapshot);
         time_ns = snapshot.time_ns)
        if (snapshot.time_ns <= time_ns)
            abort();
    snapshot_free(&snapshot);
    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++) {
        struct arena arena = {0};

        breakdown_of_window(&arena, history, kind, (struct period){0, HISTORY_LATEST});
        arena_free(&arena);
    }
}

static void write_tables(const struct history *history, size_t choice, struct report *report)
{
    struct snapshot from = {0}, to = {0};
    struct arena arena = {0};

    history->at(history, history->span(history).newest_ns / (choice % 2 + 1), &to);

    const struct bound_group *const group = &to.schema->groups[choice % to.schema->group_count];

    history->at(history, group->since_ns, &from);

    struct table *const table = table_build(&arena, &from, &to, group, choice % BY_CPUS_COUNT);

    findings_add(&arena, table, history);
    report_write(report, table, REPORT_SUMMARY);

    for (enum by by = BY_FUNCTION; by <= BY_REGION; by++) {
        const struct table *const by_key =
            table_keys_build(&arena, history, (struct period){0, to.time_ns}, group,
                             &(struct key_table_request){.by = by, .top = choice % 3});

        if (by_key)
            report_write(report, by_key, REPORT_SUMMARY);
    }
    if (output_formats[report->format].write_timeline) {
        struct overview overview = {report, history, table->by, .only_group = group->group->name};

        overview_write(&overview, (struct period){from.time_ns, to.time_ns});
        overview_free(&overview);
    }
    report_finish(report);
    arena_free(&arena);
    snapshot_free(&from);
    snapshot_free(&to);
}

struct store *fuzz_open(const void *data, size_t size, const struct store_settings *settings)
{
    const int fd = memfd_create("input", MFD_CLOEXEC);
    struct error error = {0};

    if (fd < 0 || pwrite(fd, data, size, 0) != (ssize_t)size)
        abort();

    struct store *const store = store_open_fd(fd, "input", settings, &error);

    if (!store && (!error.status || !*error.text))
        abort();
    return store;
}

/* The size chooses the fold, the format and the group, so that each input tries one of each. */
void fuzz_file(const void *data, size_t size)
{
    struct store *const store =
        fuzz_open(data, size, &(struct store_settings){.text_formats = import_formats});
    struct error error = {0};

    if (!store)
        return;

    struct report report = {.stream = must_have(fopen("/dev/null", "we")),
                            .format = size % FORMAT_COUNT};
    const struct group *const other = catalog_find_group(&store->arena, "CLOCK", &error);

    for (size_t i = 0; i < store->run_count && i < MOST_RUNS; i++) {
        const struct run *const run = &store->runs[i];

        walk(run->history);
        write_tables(size % 11 ? run->history : store_regroup(store, run, other), size, &report);
    }
    fclose(report.stream);
    store_close(store);
}

void fuzz_format(const struct store_format *format, const void *data, size_t size)
{
    char *const text = memcpy(must_have(calloc(size + 1, 1)), data, size);
    const bool recognised =
        format->recognise(&(struct store_input){.fd = -1, .size_bytes = size, .text = text});

    free(text);
    if (recognised)
        fuzz_file(data, size);
}
