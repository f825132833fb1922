#include "likwid.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "cli/files/output.h"
#include "cli/run/measure.h"
#include "lists.h"
#include "percore/base/note.h"
#include "percore/base/number.h"
#include "regions.h"
#include "setup.h"

enum {
    MARKER_RING_BYTES =
        16 << 20, /* A region gets the temperature of the moment at which it ended. */
};

struct likwid_measurement {
    const struct likwid_options *options;
    struct measuring measuring;
    struct likwid_output output;
    struct likwid_totals *all_totals;
    size_t group_count, turn;
    struct snapshot from; /* where the present turn or interval began */
};

static bool prepare_monitor(struct likwid_options *options, const struct machine *machine,
                            struct error *error)
{
    struct options *const common = &options->common;
    struct monitor_settings *const settings = &common->monitor;

    for (size_t i = 0; i < common->group_names.count; i++) {
        const struct group *const group =
            likwid_find_group(common->arena, machine, common->group_names.names[i], error);

        if (!group)
            return false;
        *ARENA_PUSH(common->arena, settings->groups, settings->group_count) = group;
    }
    measuring_prepare_printing(common, false);
    settings->groups_named = settings->mode_named = true;
    settings->mode = MODE_USER;
    settings->command = common->operands[0] ? common->operands : NULL;

    const char *const cpus = likwid_choose_cpus(options, machine, error);

    settings->measure_expressions = (struct name_list){ARENA_COPY(common->arena, &cpus, 1), 1};
    settings->pin_threads = options->pins && settings->command;
    if (settings->pin_threads)
        settings->pin_expressions = settings->measure_expressions;
    if (options->markers) {
        settings->tracking[BREAKDOWN_REGIONS] = TRACKING_NAMED;
        settings->regions = (struct region_settings){.is_read_at_end = true, .as_likwid = true};
        settings->ring_bytes = MARKER_RING_BYTES;
    }
    /* With markers, the program itself goes from one group to the next. */
    settings->in_turns = settings->group_count > 1 && !options->markers;
    if (settings->in_turns)
        settings->wake_period_ns = 0;
    if (!common->timeline)
        settings->interval_ns = settings->in_turns ? options->turn_ns : NS_PER_S;
    return cpus != NULL;
}

static bool is_used(const struct bound_group *group, size_t event)
{
    for (size_t i = 0; i < group->metric_count; i++)
        for (size_t j = 0; j < group->metrics[i].event_count; j++)
            if (group->metrics[i].events[j] == event)
                return true;
    return !group->metric_count;
}

/* Warns of absent uncore events that no metric uses, since no missing metric will show them. */
static void note_unused_absences(struct arena *arena, const struct bound_group *group)
{
    const char *boxes = NULL;

    for (size_t i = 0; i < group->shown_event_count; i++)
        if (group->events[i].bindings->absence && !is_used(group, i) &&
            fnmatch(GROUP_BOX_COUNTERS, group->events[i].counter, FNM_EXTMATCH) == 0)
            boxes = text_join(arena, boxes, " ", group->events[i].counter);
    if (boxes)
        note("%s leaves out the boxes that this machine lacks: %s", group->group->name, boxes);
}

static void write_head(const struct likwid_measurement *run)
{
    const struct options *const common = &run->options->common;

    if (!common->output || (!run->output.csv && !common->timeline)) {
        likwid_write_banner(&run->output);
        likwid_write_rule(run->output.stream);
    }
    if (common->timeline)
        likwid_write_timeline_head(&run->output, run->all_totals, run->group_count,
                                   common->output != NULL);
    fflush(run->output.stream);
}

/* Starts the run. A banner on stdout precedes the program; a file gets one only if that runs. */
static bool start(struct likwid_measurement *run, struct error *error)
{
    const struct options *const common = &run->options->common;
    struct monitor *const monitor = run->measuring.monitor;

    run->output.stream = run->measuring.report.stream;
    run->all_totals = ARENA_NEW(common->arena, struct likwid_totals, run->group_count);
    for (size_t i = 0; i < run->group_count; i++) {
        run->all_totals[i] = likwid_totals_new(common->arena, monitor_schema(monitor),
                                               monitor_group(monitor, i), i + 1);
        note_unused_absences(common->arena, run->all_totals[i].group);
    }
    if (!common->output)
        write_head(run);
    if (!measuring_launch(&run->measuring, error))
        return false;
    if (common->output)
        write_head(run);
    return true;
}

/* Writes a line of the timeline in one piece, because the program may write to stderr too. */
static void write_interval(const struct likwid_measurement *run, const struct snapshot *to)
{
    const struct likwid_totals *const whole = &run->all_totals[run->turn];
    struct arena arena = {0};
    struct likwid_totals totals =
        likwid_totals_new(&arena, to->schema, whole->group, whole->number);
    char *line = NULL;
    size_t length = 0;
    FILE *const text = must_have(open_memstream(&line, &length));

    likwid_totals_add(&totals, &run->from, to);
    likwid_write_interval(text, run->output.csv, &totals, seconds_from_ns(to->time_ns));
    fclose(text);
    fwrite(line, 1, length, run->options->common.output ? run->output.stream : stderr);
    free(line);
    arena_free(&arena);
}

static void end_window(struct likwid_measurement *run, const struct snapshot *to)
{
    if (run->options->common.timeline)
        write_interval(run, to);
    likwid_totals_add(&run->all_totals[run->turn], &run->from, to);
    snapshot_copy(&run->from, to);
}

/* Switches to the next group. The switch belongs to no turn, as only shared events count in it. */
static void start_next_turn(struct likwid_measurement *run)
{
    const struct history *const history = run->measuring.history;
    struct error error;

    if (!monitor_next_turn(run->measuring.monitor, &error)) {
        note("%s", error.text);
        return;
    }
    run->turn = (run->turn + 1) % run->group_count;
    while (run->from.schema != monitor_schema(run->measuring.monitor) &&
           history->next(history, run->from.time_ns, &run->from))
        continue;
}

static void measure(struct likwid_measurement *run)
{
    const struct history *const history = run->measuring.history;
    const bool streams = run->options->common.timeline && run->group_count == 1;
    struct snapshot to = {0};

    history->at(history, 0, &run->from);
    for (uint32_t events = 0; !(events & MONITOR_ENDED) && report_flush(&run->measuring.report);) {
        events = monitor_wait(run->measuring.monitor, -1, -1);

        const uint64_t newest_ns = history->span(history).newest_ns;

        while (streams && run->from.time_ns < newest_ns &&
               history->next(history, run->from.time_ns, &to))
            end_window(run, &to);
        if (streams || !(events & MONITOR_SAMPLE) || newest_ns == run->from.time_ns)
            continue;
        history->at(history, HISTORY_LATEST, &to);
        end_window(run, &to);
        if (!(events & MONITOR_ENDED))
            start_next_turn(run);
    }
    snapshot_free(&run->from);
    snapshot_free(&to);
}

/* Of percore's own counts, the regions need only the constants, such as the clock's rate. */
static bool measure_regions(struct likwid_measurement *run, struct error *error)
{
    const struct history *const history = run->measuring.history;
    struct snapshot from = {0}, to = {0};

    history->at(history, 0, &from);
    while (!(monitor_wait(run->measuring.monitor, -1, -1) & MONITOR_ENDED))
        continue;
    history->at(history, HISTORY_LATEST, &to);
    for (size_t i = 0; i < run->group_count; i++)
        likwid_totals_add(&run->all_totals[i], &from, &to);
    snapshot_free(&from);
    snapshot_free(&to);
    if (!run->options->common.output)
        likwid_write_rule(run->output.stream);
    return likwid_write_regions(&run->output, history, run->all_totals, run->group_count, error);
}

static void write_results(const struct likwid_measurement *run)
{
    const struct options *const common = &run->options->common;

    if (!common->output)
        likwid_write_rule(run->output.stream);
    for (const struct likwid_totals *it = run->all_totals; it < run->all_totals + run->group_count;
         it++) {
        if (!common->timeline)
            likwid_write_tables(&run->output, it);
        if (it->seconds == 0)
            note("the run ended before %s had its turn; -T shortens the turns",
                 it->group->group->name);
        else if (it->coverage < 1)
            note("the events of %s had to share counters, so some are estimates from as little as "
                 "%.0f %% of the time",
                 it->group->group->name, 100 * it->coverage);
    }
}

bool likwid_run(struct likwid_options *options, int *status, struct error *error)
{
    const struct machine *const machine = machine_read(options->common.arena, NULL, error);
    struct likwid_measurement run = {.options = options};
    struct error no_regions = {0};

    if (!machine)
        return false;
    if (options->task != LIKWID_MEASURE)
        return likwid_list(options, machine, error);
    if (!prepare_monitor(options, machine, error))
        return false;
    run.group_count = options->common.monitor.group_count;
    run.output = likwid_describe_cpu(machine);
    run.output.csv = options->csv;
    run.output.stats = options->stats;
    if (!output_open(&options->common, &run.measuring.report, error) ||
        !measuring_open(&run.measuring, &options->common, error) || !start(&run, error))
        return false;
    if (!options->markers) {
        measure(&run);
        write_results(&run);
    } else if (!measure_regions(&run, &no_regions)) {
        note("%s", no_regions.text);
    }

    const bool has_ended = measuring_end(&run.measuring, status, error);

    *status = *status ?: (int)no_regions.status;
    return has_ended;
}
