#include "repeated_runs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "percore/base/note.h"
#include "percore/base/user.h"

void repeated_runs_begin(struct repeated_runs *runs, const struct options *options,
                         size_t command_count)
{
    struct monitor_settings *const settings = &runs->settings;

    *runs = (struct repeated_runs){options, options->monitor, process_state_save(),
                                   .command_count = command_count};
    settings->saved_state = &runs->saved_state;
    if (!settings->scope_named)
        settings->scope = SCOPE_TASK;
    notes_skip_repeats(true);
}

/* Returns the round of the latest run, from 0. A round runs each command once. */
static size_t round_of(const struct repeated_runs *runs)
{
    return (runs->started_count - 1) / runs->command_count;
}

bool repeated_runs_in_warmup(const struct repeated_runs *runs)
{
    return round_of(runs) < runs->options->warmup_count;
}

const char *repeated_runs_position(struct arena *arena, const struct repeated_runs *runs)
{
    const struct options *const options = runs->options;

    if (repeated_runs_in_warmup(runs))
        return arena_printf(arena, "warm-up %zu of %u", round_of(runs) + 1, options->warmup_count);
    return arena_printf(arena, "run %zu of %u", round_of(runs) - options->warmup_count + 1,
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

/* Prints which run is next, and moves the cursor back so that the command's output replaces it. */
static void show_progress(const struct repeated_runs *runs)
{
    struct arena arena = {0};

    if (shows_progress())
        fprintf(stderr, "%s\033[K\r", repeated_runs_position(&arena, runs));
    arena_free(&arena);
}

static void check_for_signal(struct repeated_runs *runs)
{
    const int signal_number = runs->monitor ? monitor_ending_signal(runs->monitor) : 0;

    runs->interrupted = signal_number != 0;
    if (runs->interrupted && !runs->status)
        runs->status = STATUS_SIGNAL_BASE + signal_number;
}

static size_t planned_count(const struct repeated_runs *runs)
{
    const struct options *const options = runs->options;

    return ((size_t)options->warmup_count + (options->run_count ?: 1)) * runs->command_count;
}

bool repeated_runs_continue(struct repeated_runs *runs)
{
    if (runs->started_count == planned_count(runs))
        return false;
    check_for_signal(runs);
    return !runs->status;
}

bool repeated_runs_measure(struct repeated_runs *runs, char *const *command, struct error *error)
{
    if (runs->monitor)
        monitor_close(runs->monitor);
    runs->monitor = NULL;
    runs->started_count++;
    if (planned_count(runs) > 1 && !rerun_rewind(&runs->rerun, command, error))
        return false;
    runs->settings.command = command;
    runs->settings.record_path =
        repeated_runs_in_warmup(runs) ? NULL : runs->options->monitor.record_path;
    runs->settings.appends_recording = runs->recorded_bytes > 0;
    runs->monitor = monitor_open(&runs->settings, error);
    if (!runs->monitor || !measuring_check_monitor(runs->options, runs->monitor, error) ||
        !rerun_feed(&runs->rerun, error))
        return false;
    measuring_note_user(runs->options);
    show_progress(runs);
    if (!monitor_start(runs->monitor, error)) {
        clear_progress();
        return false;
    }
    while (!(monitor_wait(runs->monitor, -1, -1) & MONITOR_ENDED))
        continue;
    runs->status = monitor_finish(runs->monitor);
    clear_progress();
    check_for_signal(runs);
    runs->recorded_bytes += monitor_recorded(runs->monitor)->bytes;
    *error = monitor_recorded(runs->monitor)->failure;
    return rerun_stop(&runs->rerun, error) && !error->status;
}

void repeated_runs_unrecord(struct repeated_runs *runs)
{
    const int fd =
        runs->settings.record_path ? user_open(runs->settings.record_path, O_WRONLY) : -1;

    if (fd < 0)
        return;
    runs->recorded_bytes -= monitor_recorded(runs->monitor)->bytes;
    if (ftruncate(fd, (off_t)runs->recorded_bytes) != 0)
        note("%s still has the run that failed: %m", runs->settings.record_path);
    close(fd);
}

void repeated_runs_end(struct repeated_runs *runs)
{
    if (runs->monitor)
        monitor_close(runs->monitor);
    rerun_free(&runs->rerun);
    notes_skip_repeats(false);
}
