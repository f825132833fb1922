#include "perf_list.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "catalog/vendor/entries.h"
#include "percore/base/file.h"
#include "percore/base/note.h"
#include "percore/base/number.h"
#include "percore/base/user.h"

#define LONGEST_RUN_NS (20 * NS_PER_S)

/* Each perf has other lists. It prints only the events of the PMUs that this kernel has. */
static const char *cache_name(struct catalog *catalog, const char *key, const struct stat *perf)
{
    struct utsname kernel;

    uname(&kernel);
    kernel.release[strcspn(kernel.release, "/")] = '\0';
    return arena_printf(&catalog->arena, "perf-%s-%s-%zu-%jd-%jd.json", key, kernel.release,
                        catalog->pmus.count, (intmax_t)perf->st_size, (intmax_t)perf->st_mtime);
}

/* Returns the child's ID, or -1. */
static pid_t start_perf(struct arena *arena, const char *key, int output_fd)
{
    char *const command[] = {"perf", "list", "-j", NULL};
    char **environment = NULL;
    size_t count = 0;

    *ARENA_PUSH(arena, environment, count) = arena_printf(arena, "PERF_CPUID=%s", key);
    for (char **entry = user_environment(arena); *entry; entry++)
        if (!text_starts_with(*entry, "PERF_CPUID="))
            *ARENA_PUSH(arena, environment, count) = *entry;
    *ARENA_PUSH(arena, environment, count) = NULL;

    const pid_t child = fork();

    if (child != 0)
        return child;

    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

    if (dup2(output_fd, STDOUT_FILENO) >= 0 && dup2(nothing, STDIN_FILENO) >= 0 &&
        dup2(nothing, STDERR_FILENO) >= 0 && user_become())
        execvpe(command[0], command, environment);
    _exit(STATUS_NOT_FOUND);
}

/* Reads up to the end of the output. Returns false if that takes too long or is too much. */
static bool read_output(int fd, char *text)
{
    const uint64_t deadline_ns = clock_now_ns() + LONGEST_RUN_NS;

    for (size_t length = 0; length < VENDOR_FILE_LIMIT_BYTES && clock_now_ns() < deadline_ns;) {
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, 1000) <= 0)
            continue;

        const ssize_t bytes = read(fd, text + length, VENDOR_FILE_LIMIT_BYTES - length);

        if (bytes <= 0)
            return bytes == 0;
        length += (size_t)bytes;
    }
    return false;
}

/* Returns what perf prints; an empty array if it has no -j; or NULL if it did not finish. */
static json_t *run_perf(struct arena *arena, const char *key)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;

    const pid_t child = start_perf(arena, key, ends[1]);
    char *const text = must_have(calloc(VENDOR_FILE_LIMIT_BYTES + 1, 1));

    close(ends[1]);

    const bool has_finished = child > 0 && read_output(ends[0], text);
    json_t *const list = has_finished ? json_loads(text, 0, NULL) ?: json_array() : NULL;

    close(ends[0]);
    free(text);
    if (child > 0) {
        kill(child, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    }
    return list;
}

static const char *text_of(const json_t *entry, const char *key)
{
    return json_string_value(json_object_get(entry, key)) ?: "";
}

/* perf lists an uncore event for each box, but its name stands for their sum. */
static void add_event(struct arena *arena, json_t *entries, json_t *entry)
{
    const char *const encoding = text_of(entry, "Encoding");
    const char *const terms = strchrnul(encoding, '/');
    const struct pmu pmu = {arena_strndup(arena, encoding, (size_t)(terms - encoding)),
                            .kind = PMU_SHARED};
    const char *const unit = text_starts_with(pmu.name, "arm") ? pmu.name : unit_name(arena, &pmu);

    json_object_set_new(entry, "Unit", json_string(unit));
    json_object_set_new(entry, "Encoding", json_sprintf("%s%s", unit, terms));
    json_object_set(entries, arena_printf(arena, "%s/%s/", unit, text_of(entry, "EventName")),
                    entry);
}

/*
 * perf lists a metric once for each of its groups. On a hybrid it may not say for which cores, and
 * a formula gives wrong values on the others. So there a metric must name its PMU in some way.
 */
static void add_metric(struct arena *arena, json_t *entries, json_t *entry, bool is_hybrid)
{
    const char *const pmu = strstr(text_of(entry, "MetricExpr"), "cpu_");

    if (!text_starts_with(text_of(entry, "Unit"), "cpu_") && pmu && pmu[strlen("cpu_core")] == '@')
        json_object_set_new(entry, "Unit", json_stringn(pmu, strlen("cpu_core")));
    if (is_hybrid && !text_starts_with(text_of(entry, "Unit"), "cpu_"))
        return;

    const char *const name =
        arena_printf(arena, "%s %s", text_of(entry, "Unit"), text_of(entry, "MetricName"));
    json_t *const earlier = json_object_get(entries, name);

    if (earlier)
        json_object_set_new(
            earlier, "MetricGroup",
            json_sprintf("%s;%s", text_of(earlier, "MetricGroup"), text_of(entry, "MetricGroup")));
    else
        json_object_set(entries, name, entry);
}

static json_t *in_linux_layout(const struct machine *machine, const json_t *printed)
{
    json_t *const entries = must_have(json_object()), *const list = must_have(json_array());
    struct arena scratch = {0};

    for (size_t i = 0; i < json_array_size(printed); i++) {
        json_t *const entry = json_array_get(printed, i);

        if (*text_of(entry, "MetricName") && *text_of(entry, "MetricExpr"))
            add_metric(&scratch, entries, entry,
                       machine->vendor == VENDOR_INTEL && machine->core_type_count > 1);
        else if (strchr(text_of(entry, "Encoding"), '/') &&
                 !strchr(text_of(entry, "EventName"), '/'))
            add_event(&scratch, entries, entry);
    }
    for (void *it = json_object_iter(entries); it; it = json_object_iter_next(entries, it))
        json_array_append(list, json_object_iter_value(it));
    json_decref(entries);
    arena_free(&scratch);
    return list;
}

/* The file gets its name only when it is whole, since other runs may read it at any time. */
static bool save(struct arena *arena, const json_t *list, const char *path, struct error *error)
{
    const char *const draft = arena_printf(arena, "%s.%d", path, getpid());

    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        user_mkdir(arena_strndup(arena, path, (size_t)(slash - path)));

    FILE *const file = user_create(draft, O_TRUNC, error);

    if (!file)
        return false;

    const bool is_written = json_dumpf(list, file, JSON_INDENT(1)) == 0;

    if (fclose(file) == 0 && is_written && user_rename(draft, path))
        return true;
    user_fail("write", path, error);
    user_unlink(draft);
    return false;
}

const char *perf_list_path(struct catalog *catalog, size_t core_type)
{
    struct arena *const arena = &catalog->arena;
    const char *const key = catalog_exact_key(catalog, core_type);
    struct stat file;
    struct error error;

    if (!*key || strchr(key, '/') || catalog->is_elsewhere ||
        !file_find_program("perf", (char[PATH_MAX]){0}, &file))
        return NULL;

    const char *const path = user_cache_path(arena, cache_name(catalog, key, &file));

    if (!path || user_stat(path, &file))
        return path;

    json_t *const printed = run_perf(arena, key);
    json_t *const list = printed ? in_linux_layout(catalog->machine, printed) : NULL;
    const bool is_saved = list && save(arena, list, path, &error);

    if (!list)
        note("'perf list -j' did not finish, so perf's metrics are not known");
    else if (!is_saved && json_array_size(list))
        note("perf's metrics need a cache: %s", error.text);
    json_decref(printed);
    json_decref(list);
    return is_saved ? path : NULL;
}
