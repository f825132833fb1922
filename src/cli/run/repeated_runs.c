#include "repeated_runs.h"
#include "percore/base/note.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void series_begin(struct series *series, const struct options *options, size_t command_count)
{
    struct monitor_settings *const settings = &series->settings;

    *series = (struct series){options, options->monitor, process_state_save(),
                              .command_count = command_count};
    settings->saved_state = &series->saved_state;
    if (!settings->scope_named)
        settings->scope = SCOPE_TASK;
    notes_skip_repeats(true);
}

static size_t round_of(const struct series *series)
{
    return (series->started_count - 1) / series->command_count;
}

bool series_is_warming(const struct series *series)
{
    return round_of(series) < series->options->warmup_count;
}

const char *series_position(struct arena *arena, const struct series *series)
{
    const struct options *const options = series->options;

    if (series_is_warming(series))
        return arena_printf(arena, "warm-up %zu of %u", round_of(series) + 1,
                            options->warmup_count);
    return arena_printf(arena, "run %zu of %u", round_of(series) - options->warmup_count + 1,
                        options->run_count ?: 1);
}

static bool shows_progress(void)
{
    const char *const terminal = getenv("TERM");

    return isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static void clear_progress(void)
{
    if (shows_progress())
        fputs("\033[K", stderr);
}

/* The cursor goes back, so that whatever the command prints takes the line's place. */
static void show_progress(const struct series *series)
{
    struct arena arena = {0};

    if (shows_progress())
        fprintf(stderr, "%s\033[K\r", series_position(&arena, series));
    arena_free(&arena);
}

static void check_for_signal(struct series *series)
{
    const int signal_number = series->monitor ? monitor_ending_signal(series->monitor) : 0;

    series->interrupted = signal_number != 0;
    if (series->interrupted && !series->status)
        series->status = STATUS_SIGNAL_BASE + signal_number;
}

static size_t planned_count(const struct series *series)
{
    const struct options *const options = series->options;

    return ((size_t)options->warmup_count + (options->run_count ?: 1)) * series->command_count;
}

bool series_goes_on(struct series *series)
{
    if (series->started_count == planned_count(series))
        return false;
    check_for_signal(series);
    return !series->status;
}

bool series_run(struct series *series, char *const *command, struct error *error)
{
    if (series->monitor)
        monitor_close(series->monitor);
    series->monitor = NULL;
    series->started_count++;
    if (planned_count(series) > 1 && !rerun_rewind(&series->rerun, command, error))
        return false;
    series->settings.command = command;
    series->monitor = monitor_open(&series->settings, error);
    if (!series->monitor || !measuring_check_monitor(series->options, series->monitor, error) ||
        !rerun_feed(&series->rerun, error))
        return false;
    measuring_note_user(series->options);
    show_progress(series);
    if (!monitor_start(series->monitor, error)) {
        clear_progress();
        return false;
    }
    while (!(monitor_wait(series->monitor, -1, -1) & MONITOR_ENDED))
        continue;
    series->status = monitor_finish(series->monitor);
    clear_progress();
    check_for_signal(series);
    return rerun_stop(&series->rerun, error);
}

void series_end(struct series *series)
{
    if (series->monitor)
        monitor_close(series->monitor);
    rerun_free(&series->rerun);
    notes_skip_repeats(false);
}
