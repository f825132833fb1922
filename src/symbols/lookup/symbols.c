#include "percore/symbols/lookup/symbols.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "address_space.h"
#include "jit_map.h"
#include "kernel.h"
#include "percore/base/number.h"
#include "percore/base/process.h"
#include "percore/base/text.h"

#define FREEING_PERIOD_NS NS_PER_S

enum {
    PROCESS_BUCKET_COUNT = 4096,
    PROC_FOLDER_BYTES = sizeof("/proc/-2147483648"),
};

struct process {
    struct process *next;
    pid_t pid;
    pid_t parent;      /* 0 if its fork was not seen */
    uint64_t start_ns; /* of its program; 0 if that is not known yet */
    uint64_t exec_ns;  /* of the latest exec that is known to come */
    struct address_space *space;
    struct jit_map jit;
    uint64_t jit_sweep; /* the number of the sweep after which `jit` was read */
    uint64_t gone_ns;   /* when it was found to have ended; or 0 */
};

struct symbols {
    struct process *buckets[PROCESS_BUCKET_COUNT];
    struct mapped_files files;
    struct kernel_symbols kernel;
    uint64_t loss_count, sweep_count; /* Both start at 1. */
    uint64_t freed_ns;
    bool has_proc; /* /proc is of our pid namespace. */
};

struct symbols *symbols_new(void)
{
    struct symbols *const symbols = must_have(calloc(1, sizeof(*symbols)));

    symbols->loss_count = symbols->sweep_count = 1;
    symbols->has_proc = process_ids_are_ours();
    kernel_symbols_init(&symbols->kernel);
    return symbols;
}

static void free_process(struct process *process)
{
    address_space_release(process->space);
    jit_map_free(&process->jit);
    free(process);
}

void symbols_free(struct symbols *symbols)
{
    for (size_t i = 0; i < PROCESS_BUCKET_COUNT; i++)
        for (struct process *process; (process = symbols->buckets[i]); free_process(process))
            symbols->buckets[i] = process->next;
    mapped_files_free(&symbols->files);
    kernel_symbols_free(&symbols->kernel);
    free(symbols);
}

static struct process *process_of(struct symbols *symbols, pid_t pid)
{
    struct process **const bucket = &symbols->buckets[(uint32_t)pid % PROCESS_BUCKET_COUNT];
    struct process *process = *bucket;

    while (process && process->pid != pid)
        process = process->next;
    if (process)
        return process;
    process = must_have(malloc(sizeof(*process)));
    *process = (struct process){*bucket, pid, .space = address_space_new()};
    return *bucket = process;
}

static void start_program(struct process *process, struct address_space *space, uint64_t time_ns)
{
    address_space_release(process->space);
    process->space = space;
    process->start_ns = time_ns;
    range_map_clear(&process->jit.names);
    process->jit = (struct jit_map){.arena = process->jit.arena};
    process->jit_sweep = process->gone_ns = 0;
}

void symbols_note_fork(struct symbols *symbols, pid_t pid, pid_t parent, uint64_t time_ns)
{
    struct process *const child = process_of(symbols, pid);

    start_program(child, address_space_share(process_of(symbols, parent)->space), time_ns);
    child->parent = parent;
}

void symbols_note_exec(struct symbols *symbols, pid_t pid, uint64_t time_ns)
{
    struct process *const process = process_of(symbols, pid);

    start_program(process, address_space_new(), time_ns);
    process->space->complete_at = symbols->loss_count;
}

void symbols_expect_exec(struct symbols *symbols, pid_t pid, uint64_t time_ns)
{
    process_of(symbols, pid)->exec_ns = time_ns;
}

void symbols_note_mapping(struct symbols *symbols, pid_t pid, const struct mapping *mapping)
{
    address_space_map(&process_of(symbols, pid)->space, &symbols->files, mapping);
}

void symbols_note_loss(struct symbols *symbols)
{
    symbols->loss_count++;
}

void symbols_note_kernel_code(struct symbols *symbols)
{
    symbols->kernel.is_stale = true;
}

/* Returns the folder of /proc for a thread, or NULL if that would show another program. */
static const char *proc_folder(const struct symbols *symbols, const struct process *process,
                               pid_t tid, uint64_t time_ns, char folder[PROC_FOLDER_BYTES])
{
    if (!symbols->has_proc || tid <= 0 || time_ns < process->exec_ns)
        return NULL;
    snprintf(folder, PROC_FOLDER_BYTES, "/proc/%d", tid);
    return folder;
}

/* Returns NULL if the process has ended, or may not be looked at. */
static struct address_space *read_maps(struct symbols *symbols, const struct process *process,
                                       pid_t tid, uint64_t time_ns)
{
    char folder[PROC_FOLDER_BYTES], path[PROC_FOLDER_BYTES + sizeof("/maps")];

    if (!proc_folder(symbols, process, tid, time_ns, folder))
        return NULL;
    snprintf(path, sizeof(path), "%s/maps", folder);

    FILE *const stream = fopen(path, "re");

    if (!stream)
        return NULL;

    struct address_space *const space =
        address_space_parse(&symbols->files, stream, clock_now_ns());

    fclose(stream);
    if (space->mappings.count)
        return space;
    address_space_release(space);
    return NULL;
}

/* Reads the mappings that were made before sampling began, or whose records were lost. */
static void complete_space(struct symbols *symbols, struct process *process, pid_t tid,
                           uint64_t time_ns)
{
    struct address_space *space = read_maps(symbols, process, tid, time_ns);

    if (!space && process->parent && symbols->loss_count == 1) {
        const struct process *const parent = process_of(symbols, process->parent);

        /* A short-lived child may have gone. It still had its parent's program. */
        if (parent->start_ns < process->start_ns)
            space = read_maps(symbols, parent, parent->pid, time_ns);
        if (space)
            range_map_put_all(&space->mappings, &process->space->mappings);
    }
    if (!space) {
        space = address_space_new();
        /* After a loss, any mapping may have been replaced unseen. */
        if (symbols->loss_count == 1)
            range_map_put_all(&space->mappings, &process->space->mappings);
    }
    address_space_release(process->space);
    process->space = space;
    space->complete_at = symbols->loss_count;
}

/* Returns when a process started, or 0. */
static uint64_t read_start_ns(pid_t pid)
{
    struct process_stat stat;
    struct timespec boot;

    if (!process_read_stat(pid, 0, &stat) || clock_gettime(CLOCK_BOOTTIME, &boot) != 0)
        return 0;

    const uint64_t now_ns = clock_now_ns();
    const uint64_t age_ns = (uint64_t)boot.tv_sec * NS_PER_S + (uint64_t)boot.tv_nsec -
                            stat.start_ticks * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));

    return now_ns - MIN(age_ns, now_ns);
}

static struct function find_compiled(struct symbols *symbols, struct process *process, pid_t tid,
                                     uint64_t address, uint64_t time_ns)
{
    char folder[PROC_FOLDER_BYTES];

    if (process->jit_sweep != symbols->sweep_count) {
        const char *const proc = proc_folder(symbols, process, tid, time_ns, folder);

        if (proc && !process->start_ns && !process->jit_sweep)
            process->start_ns = read_start_ns(process->pid);
        jit_map_update(&process->jit, process->pid, proc, process->start_ns);
        process->jit_sweep = symbols->sweep_count;
    }
    return jit_map_find(&process->jit, address);
}

static struct function find_in_file(struct symbols *symbols, const struct process *process,
                                    pid_t tid, struct known_mapping *known, uint64_t address,
                                    uint64_t time_ns)
{
    struct mapped_file *const file = known->file;

    if (!known->failure && (!file->load_number || known->load_number != file->load_number)) {
        char own[PROC_FOLDER_BYTES], parents[PROC_FOLDER_BYTES];
        const struct file_routes routes = {
            proc_folder(symbols, process, tid, time_ns, own),
            proc_folder(symbols, process, process->parent, UINT64_MAX, parents)};

        known->failure = mapped_files_load(&symbols->files, file, &known->mapping, routes);
        known->load_number = file->load_number;
    }
    file->used_ns = time_ns;
    if (known->failure)
        return function_nameless(file->path, known->failure);
    return elf_symbols_find(
        &file->symbols, address - known->mapping.start + known->mapping.file_offset, file->path);
}

/* Runtimes compile into anonymous memory, or into shared memory that they map twice. */
static bool may_be_compiled(const struct mapping *mapping)
{
    return (!mapping->inode && strcmp(mapping->path, VDSO_FILE) != 0) ||
           text_starts_with(mapping->path, "/memfd:") || strcmp(mapping->path, "/dev/zero") == 0;
}

struct function symbols_find(struct symbols *symbols, pid_t pid, pid_t tid, uint64_t address,
                             uint64_t time_ns)
{
    struct process *const process = process_of(symbols, pid);

    if (process->space->complete_at != symbols->loss_count)
        complete_space(symbols, process, tid, time_ns);

    struct known_mapping *const known = range_map_find(&process->space->mappings, address);

    if (!known)
        return function_nameless("[unknown]", "its process had ended, or its mappings may not be "
                                              "read");
    if (may_be_compiled(&known->mapping)) {
        const struct function function = find_compiled(symbols, process, tid, address, time_ns);

        if (!function.is_nameless || !known->mapping.inode)
            return function;
    }
    return find_in_file(symbols, process, tid, known, address, time_ns);
}

struct function symbols_find_in_kernel(struct symbols *symbols, uint64_t address)
{
    return kernel_symbols_find(&symbols->kernel, address);
}

/* Exit records would not do, since they may be lost, and a first thread may end before the rest. */
static void free_ended_processes(struct symbols *symbols, uint64_t reached_ns)
{
    for (size_t i = 0; i < PROCESS_BUCKET_COUNT; i++) {
        for (struct process **place = &symbols->buckets[i], *process; (process = *place);) {
            if (process->gone_ns && process->gone_ns < reached_ns) {
                *place = process->next;
                free_process(process);
                continue;
            }
            if (!process->gone_ns && getpgid(process->pid) < 0 && errno == ESRCH)
                process->gone_ns = clock_now_ns();
            place = &process->next;
        }
    }
}

void symbols_sweep(struct symbols *symbols, uint64_t reached_ns)
{
    symbols->sweep_count++;
    kernel_symbols_sweep(&symbols->kernel);
    if (reached_ns < symbols->freed_ns + FREEING_PERIOD_NS)
        return;
    symbols->freed_ns = reached_ns;
    free_ended_processes(symbols, reached_ns);
    mapped_files_sweep(&symbols->files, reached_ns);
}
