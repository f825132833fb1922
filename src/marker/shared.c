#include "shared.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

atomic_bool percore_shared_is_absent;

static struct marker_header *_Atomic attached;

/* The C library's wrappers are points of cancellation, which a marker must not be. */
static int open_file(const char *path, int flags)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC);
}

static bool is_the_memory(const struct stat *file, uint64_t inode)
{
    return S_ISREG(file->st_mode) && file->st_ino == inode && !file->st_nlink &&
           (size_t)file->st_size >= sizeof(uint64_t);
}

/* A process on the way may have closed the inherited descriptor, so percore's own is tried too. */
static struct marker_header *map_memory(char *variable, struct stat *file)
{
    const long pid = strtol(variable, &variable, 10);
    const int inherited = (int)strtol(variable, &variable, 10);
    const uint64_t inode = strtoull(variable, NULL, 10);
    int opened = -1;

    if (fstat(inherited, file) != 0 || !is_the_memory(file, inode)) {
        char path[64];

        snprintf(path, sizeof(path), "/proc/%ld/fd/%d", pid, inherited);
        if (stat(path, file) != 0 || !is_the_memory(file, inode) ||
            (opened = open_file(path, O_RDWR)) < 0)
            return NULL;
    }
    void *const memory = mmap(NULL, (size_t)file->st_size, PROT_READ | PROT_WRITE, MAP_SHARED,
                              opened < 0 ? inherited : opened, 0);

    if (opened >= 0)
        syscall(SYS_close, opened);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, (size_t)file->st_size, MADV_DONTDUMP);
    return memory;
}

/* Threads that come at the same time each map the memory, and all but the first undo that. */
struct marker_header *percore_shared_attach(void)
{
    if (attached || percore_shared_is_absent)
        return attached;

    char *const variable = secure_getenv(MARKER_VARIABLE);
    struct stat file;
    struct marker_header *const header = variable ? map_memory(variable, &file) : NULL;

    if (header && header->version != MARKER_VERSION)
        header->refused_version = MARKER_VERSION;
    if (header &&
        (header->version != MARKER_VERSION ||
         !atomic_compare_exchange_strong(&attached, &(struct marker_header *){0}, header)))
        munmap(header, (size_t)file.st_size);
    percore_shared_is_absent = !attached;
    return attached;
}

/* Unlike kill(2), this also tells of a process that nobody has waited for. */
static bool has_ended(int32_t tid)
{
    char path[32], target;

    snprintf(path, sizeof(path), "/proc/%d/exe", tid);
    return readlink(path, &target, 1) < 0 && errno == ENOENT;
}

/* A thread that ends with its process leaves its lane taken, and so does one that calls exec. */
static uint32_t take_lane(struct marker_header *header, const struct marker_thread *thread)
{
    const uint64_t self = (uint64_t)thread->pid << 32 | (uint32_t)thread->tid;
    uint64_t living_pid = self >> 32;

    for (uint32_t lane = 0; lane < MARKER_LANE_LIMIT - 1; lane++) {
        uint64_t owner = header->lanes[lane];

        if (owner && owner != self &&
            (owner >> 32 == living_pid || !thread->pid_namespace || !has_ended((int32_t)owner)))
            living_pid = owner >> 32;
        else if (atomic_compare_exchange_strong(&header->lanes[lane], &owner, self))
            return lane;
    }
    return MARKER_LANE_LIMIT - 1;
}

static void read_command(char command[MARKER_TASK_NAME_BYTES])
{
    const int fd = open_file("/proc/self/comm", O_RDONLY);

    if (fd < 0)
        return;
    const long length = syscall(SYS_read, fd, command, MARKER_TASK_NAME_BYTES);

    command[length > 0 ? length - 1 : 0] = '\0';
    syscall(SYS_close, fd);
}

struct marker_thread percore_shared_join(struct marker_header *header)
{
    struct marker_thread thread = {.pid = getpid(), .tid = (int32_t)syscall(SYS_gettid)};
    struct stat pid_namespace;

    if (stat("/proc/self/ns/pid", &pid_namespace) == 0)
        thread.pid_namespace = pid_namespace.st_ino;
    thread.serial = ++header->last_serial;
    thread.lane = take_lane(header, &thread);
    prctl(PR_GET_NAME, thread.name);
    read_command(thread.command);
    return thread;
}

void percore_shared_leave(struct marker_header *header, const struct marker_thread *thread)
{
    header->lanes[thread->lane] = 0;
}

struct marker_record *percore_shared_claim(struct marker_header *header, uint32_t limit)
{
    for (uint32_t index; header->next_record < limit && (index = header->next_record++) < limit;) {
        struct marker_record *const record = marker_record_at(header, header->value_room, index);

        if (record->state != MARKER_FREE ||
            !atomic_compare_exchange_strong(&record->state, &(uint32_t){MARKER_FREE},
                                            MARKER_CLAIMED))
            continue;
        for (uint32_t count = header->record_count;
             count <= index &&
             !atomic_compare_exchange_weak(&header->record_count, &count, index + 1);)
            continue;
        header->claim_count++;
        memset((char *)record + sizeof(record->state), 0,
               marker_record_bytes(header->value_room) - sizeof(record->state));
        return record;
    }
    return NULL;
}

void percore_shared_discard(struct marker_header *header, const struct marker_thread *thread,
                            const char *name)
{
    for (uint32_t index = 0; index < header->record_count; index++) {
        struct marker_record *const record = marker_record_at(header, header->value_room, index);

        if (record->state == MARKER_RETIRED && !record->is_whole_thread &&
            record->thread.serial == thread->serial && strcmp(record->name, name) == 0)
            atomic_compare_exchange_strong(&record->state, &(uint32_t){MARKER_RETIRED},
                                           MARKER_DISCARDED);
    }
}
