#include "percore/source/regions/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "percore/base/note.h"

static bool fail(struct error *error)
{
    return error_set(error, STATUS_UNMEASURABLE, "no memory can be shared with the command: %m");
}

struct region_memory *region_memory_new(struct region_settings settings, struct error *error)
{
    const int fd = memfd_create("percore-markers", MFD_CLOEXEC | MFD_ALLOW_SEALING);

    if (fd < 0) {
        fail(error);
        return NULL;
    }
    struct region_memory *const memory = must_have(calloc(1, sizeof(*memory)));

    memory->settings = settings;
    memory->fd = fd;
    return memory;
}

void region_memory_free(struct region_memory *memory)
{
    if (!memory)
        return;
    if (memory->header)
        munmap(memory->header, marker_memory_bytes(memory->value_room));
    close(memory->fd);
    free(memory);
}

char *region_memory_variable(struct arena *arena, const struct region_memory *memory)
{
    struct stat file = {0};

    fstat(memory->fd, &file);
    return arena_printf(arena, MARKER_VARIABLE "=%d %d %ju", getpid(), memory->fd,
                        (uintmax_t)file.st_ino);
}

/* Without the seals, the command could cut the file short, and reading it would end percore. */
bool region_memory_map(struct region_memory *memory, uint32_t value_room, struct error *error)
{
    const size_t bytes = marker_memory_bytes(value_room);

    if (ftruncate(memory->fd, (off_t)bytes) != 0 ||
        fcntl(memory->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return fail(error);
    void *const mapped = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory->fd, 0);

    if (mapped == MAP_FAILED)
        return fail(error);
    memory->header = mapped;
    memory->header->value_room = memory->value_room = value_room;
    memory->header->is_read_at_end = memory->settings.is_read_at_end;
    memory->header->has_turns = memory->settings.as_likwid;
    return true;
}

static void note_uncounted(uint32_t thread_count, int cause, const char *denial_advice)
{
    const bool is_denied = cause == EACCES || cause == EPERM;
    const char *const advice = is_denied         ? denial_advice
                               : cause == EMFILE ? "ulimit -n allows more files"
                               : cause == EBADF  ? "the program closed their descriptors"
                                                 : NULL;

    note("%" PRIu32 " thread%s with markers lacked counters, so their regions have only calls and "
         "times: %s%s%s",
         thread_count, thread_count == 1 ? "" : "s", strerror(cause), advice ? "; " : "",
         advice ?: "");
}

void region_memory_note_losses(const struct region_memory *memory, const char *denial_advice)
{
    const struct marker_header *const header = memory ? memory->header : NULL;

    if (!header)
        return;
    if (header->refused_version)
        note("a program has the marker library of another release of percore, so its regions are "
             "left out; link it anew");
    if (header->uncounted_threads)
        note_uncounted(header->uncounted_threads, header->counter_errno, denial_advice);
    if (header->dropped_calls)
        note("%" PRIu64 " calls of regions are left out: there is room for %d names in a thread "
             "and %d in all threads, and none for a marker that interrupts another",
             (uint64_t)header->dropped_calls, MARKER_REGION_LIMIT, MARKER_RECORD_LIMIT);
    if (memory->damaged_count)
        note("the command overwrote the memory of its regions, so some of them are left out");
}
