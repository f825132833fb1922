/* The files of /proc and /sys that are more than a number, as a --sysroot may hold them. */
#include <string.h>
#include <unistd.h>

#include "percore/base/cgroup.h"
#include "percore/base/process.h"
#include "percore/machine/expression.h"
#include "source/files/cgroup_files.h"
#include "source/polled.h"
#include "texts.h"

#define CGROUP "sys/fs/cgroup/job"
#define PID 4194301
#define PROCESS "proc/4194301"

static const char *const files[] = {
    CPU_DIRECTORY "/online",
    CPU_DIRECTORY "/cpu0/cache/index3/shared_cpu_list",
    "sys/devices/system/node/node1/cpulist",
    PMU_DIRECTORY "/cpu_atom/cpus",
    "proc/cpuinfo",
    "proc/self/status",
    "proc/stat",
    "proc/interrupts",
    "proc/vmstat",
    PROCESS "/stat",
    PROCESS "/task/1/children",
    "proc/schedstat",
    "proc/self/mountinfo",
    PROCESS "/task/1/cgroup",
    CGROUP "/cpu.max",
    CGROUP "/cpu.cfs_quota_us",
    CGROUP "/cpu.cfs_period_us",
};

static void poll_source(const struct source_context *context, const struct source *source,
                        uint32_t cpu)
{
    const struct poller *const poller = source->poller;
    struct polled_file file = polled_file_new(context->arena, sysfs_open("%s", poller->path), 0);
    void *const shared = poller->prepare ? poller->prepare(context->arena, context) : NULL;

    REQUIRE(polled_file_refresh(&file) == POLLED_OK);
    REQUIRE(!poller->refresh || poller->refresh(shared, &file) == POLLED_OK);
    for (size_t i = 0; i < source->quantity_count; i++) {
        struct polled_value value = {
            .quantity = &source->quantities[i], .cpu = cpu, .shared = shared, .file = &file};
        uint64_t raw;

        if (!poller->open || !poller->open(context, &value).absence)
            poller->read(&value, &raw);
    }
    close(file.fd);
}

static void use_machine(struct arena *arena, const struct machine *machine)
{
    const struct source *const polled[] = {&proc_stat_source, &interrupts_source, &vmstat_source,
                                           &schedstat_source};
    const struct source_context context = {.arena = arena, .machine = machine};
    const uint32_t first = cpuset_next(&machine->online, 0);

    REQUIRE(first < machine->cpu_limit && machine->cpus[first].type < machine->core_type_count);
    for (size_t i = 0; i < COUNT_OF(polled); i++)
        poll_source(&context, polled[i], first);
    cpu_domains_of(arena, machine, 'C');
}

static void visit(pid_t process, pid_t thread, void *context)
{
    (void)context;
    REQUIRE(process > 0 && thread > 0);
}

static void use_cgroup(struct arena *arena, const char *last_section)
{
    const char *path = cgroup_read_path(arena, PID, 1);
    uint64_t some_ns;

    for (const char *parent; path && (parent = cgroup_parent(arena, path)); path = parent) {
        REQUIRE(strlen(parent) < strlen(path) && text_starts_with(path, parent));
        cgroup_quota_folder(arena, path);
    }
    cgroup_read_quota("/" CGROUP, &(struct quota){0});
    throttling_parse(last_section, &(struct throttling){0});
    pressure_parse(last_section, &some_ns);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct error error = {0};
    char *rest = fuzz_text(&arena, data, size);
    struct cpuset online;

    fuzz_write(PMU_DIRECTORY "/cpu_atom/type", "10");
    for (size_t i = 0; i < COUNT_OF(files); i++)
        fuzz_write(files[i], fuzz_section(&rest));
    process_read_stat(PID, 0, &(struct process_stat){0});
    process_each_thread(PID, true, visit, NULL);
    use_cgroup(&arena, rest);
    /* Thousands of CPUs would only make each run slow. */
    if (!sysfs_cpuset(&online, "%s", files[0]) || cpuset_count(&online) <= 32) {
        const struct machine *const machine = machine_read(&arena, NULL, &error);

        if (fuzz_outcome(machine, &error))
            use_machine(&arena, machine);
    }
    arena_free(&arena);
    return 0;
}
