#include "markers.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "percore/base/file.h"
#include "percore/base/note.h"
#include "percore/base/text.h"
#include "percore/base/user.h"
#include "percore/source/perf/access.h"
#include "percore/symbols/elf/needed.h"

#define LIBRARY_NAME "libpercore-marker.so"

enum {
    MOST_SEARCHED_WORDS = 32,
};

static bool command_has_fewer_rights(void)
{
    return user_sudo_name() || getauxval(AT_SECURE);
}

static bool command_lacks_kernel_mode(struct monitor *monitor)
{
    return command_has_fewer_rights() && perf_rights_read(&monitor->arena).paranoid_level == 2;
}

/* Looks beside the program, as in a build, and where an installation has it. */
static const char *find_library(struct arena *arena)
{
    static const char *const folders[] = {".", "../lib", "../lib64", "../lib/x86_64-linux-gnu",
                                          "../lib/aarch64-linux-gnu"};
    static const char *const names[] = {LIBRARY_NAME ".0", LIBRARY_NAME};
    char program[PATH_MAX], library[PATH_MAX];

    if (!realpath("/proc/self/exe", program))
        return NULL;
    *strrchr(program, '/') = '\0';
    for (size_t i = 0; i < COUNT_OF(folders) * COUNT_OF(names); i++)
        if (realpath(arena_printf(arena, "%s/%s/%s", program, folders[i / COUNT_OF(names)],
                                  names[i % COUNT_OF(names)]),
                     library))
            return arena_strdup(arena, library);
    return NULL;
}

static bool is_likwids_program(const char *word)
{
    char path[PATH_MAX];
    struct stat file;

    return file_find_program(word, path, &file) && S_ISREG(file.st_mode) &&
           file.st_mode & S_IXUSR &&
           elf_needs_library(user_open(path, O_RDONLY | O_NONBLOCK), "liblikwid.so");
}

/* The program may come after a wrapper such as taskset, or within the script of a shell. */
static bool names_likwids_program(struct arena *arena, char *const *command)
{
    size_t searched = 0;

    for (; *command; command++)
        for (char *rest = arena_strdup(arena, *command); rest && searched++ < MOST_SEARCHED_WORDS;)
            if (is_likwids_program(strsep(&rest, " ;&|")))
                return true;
    return false;
}

static void add_variable(struct arena *arena, struct launch *launch, const char *entry)
{
    *ARENA_PUSH(arena, launch->variables.names, launch->variables.count) = entry;
}

/* A preloaded library gets in the way of some programs, so only those of LIKWID get it. */
static void offer_library(struct monitor *monitor, struct launch *launch)
{
    struct arena *const arena = &monitor->arena;
    const char *const library = find_library(arena);
    const bool is_likwids = names_likwids_program(arena, launch->command);

    if (library)
        add_variable(arena, launch, arena_printf(arena, "PERCORE_MARKER_LIBRARY=%s", library));
    if (!is_likwids && !monitor->settings.regions.as_likwid)
        return;
    if (library && !strpbrk(library, " :"))
        add_variable(arena, launch,
                     arena_printf(arena, "LD_PRELOAD=%s",
                                  text_join(arena, getenv("LD_PRELOAD"), ":", library)));
    else if (is_likwids)
        note("the command's LIKWID markers are not measured, since %s",
             library ? "the path of " LIBRARY_NAME " has a blank or a colon"
                     : LIBRARY_NAME " is neither beside percore nor installed with it");
}

bool markers_prepare(struct monitor *monitor, struct launch *launch, struct error *error)
{
    const enum tracking_level level = monitor->settings.tracking[BREAKDOWN_REGIONS];
    struct arena *const arena = &monitor->arena;
    struct region_settings settings = monitor->settings.regions;

    if (level == TRACKING_OFF || monitor->attached || sysroot_is_set())
        return true;
    settings.lacks_kernel_mode = command_lacks_kernel_mode(monitor);
    monitor->target.regions =
        region_memory_new(settings, level == TRACKING_NAMED ? error : &(struct error){0});
    if (!monitor->target.regions)
        return level != TRACKING_NAMED;
    add_variable(arena, launch, region_memory_variable(arena, monitor->target.regions));
    /* Any other command finds the memory in /proc, and so need not be handed a descriptor. */
    if (level == TRACKING_NAMED || command_has_fewer_rights())
        launch->kept_fd = monitor->target.regions->fd;
    offer_library(monitor, launch);
    /* LIKWID's programs pin their own threads by this list. */
    if (monitor->settings.regions.as_likwid)
        add_variable(arena, launch,
                     arena_printf(arena, "LIKWID_THREADS=%s",
                                  monitor->settings.measure_expressions.names[0]));
    return true;
}

bool markers_need_user_mode(struct monitor *monitor)
{
    return monitor->settings.tracking[BREAKDOWN_REGIONS] == TRACKING_NAMED &&
           command_lacks_kernel_mode(monitor);
}

void markers_note_losses(const struct monitor *monitor)
{
    region_memory_note_losses(monitor->target.regions,
                              user_sudo_name()
                                  ? "the command runs with your rights, unless you give --as-root"
                                  : "they need their own rights; try: " SET_PARANOID "0");
}
