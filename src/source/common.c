#include "common.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define HARMLESS_PAUSE_NS NS_PER_MS
#define STRICT_REPEATS 2

struct availability availability_unsupported(const char *cause)
{
    return (struct availability){ABSENT_UNSUPPORTED, .cause = cause};
}

struct availability availability_denied(const char *cause, struct remedy remedy)
{
    return (struct availability){ABSENT_DENIED, cause, remedy};
}

bool passive_forbids(const struct source_context *context, uint32_t cpu)
{
    return context->target->passive && cpuset_has(&context->measured, cpu);
}

bool kernel_is_at_least(const char *release)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct arena arena;
    static const char *running;

    pthread_mutex_lock(&lock);
    if (!running)
        running = sysfs_text(&arena, "/proc/sys/kernel/osrelease");

    const bool is_at_least = strverscmp(running ?: "", release) >= 0;

    pthread_mutex_unlock(&lock);
    return is_at_least;
}

bool is_refusal(int cause)
{
    return cause == EACCES || cause == EPERM;
}

void reading_add_level(struct reading *total, uint64_t level, uint64_t elapsed_ns)
{
    const uint64_t elapsed_us = elapsed_ns / NS_PER_US;

    reading_add(total, level * elapsed_us, elapsed_us * NS_PER_US, elapsed_us * NS_PER_US);
}

/* The kernel removes this folder when the CPU goes offline. The next one has a new inode. */
uint64_t cpu_online_stamp(uint32_t cpu)
{
    const int fd = sysfs_open(CPU_DIRECTORY "/cpu%u/topology", cpu);
    struct stat folder = {0};

    if (fd >= 0) {
        fstat(fd, &folder);
        close(fd);
    }
    return folder.st_ino;
}

bool read_was_paused(struct read_timer *timer, uint64_t *now_ns)
{
    const uint64_t start_ns = *now_ns;

    *now_ns = clock_now_ns();

    const uint64_t duration_ns = *now_ns - start_ns;
    const bool paused = duration_ns > MAX(HARMLESS_PAUSE_NS, 2 * timer->usual_ns);

    /* If the reads stay slow, that becomes the usual time, so the repeats come to an end. */
    timer->repeats = paused ? timer->repeats + 1 : 0;
    if (!paused || !timer->usual_ns || timer->repeats > STRICT_REPEATS)
        timer->usual_ns = duration_ns;
    return paused;
}

bool read_saw_hotplug(const struct read_context *context, uint32_t cpu)
{
    return context->hotplugged && cpuset_has(context->hotplugged, cpu);
}

struct cpuset request_cpus(const struct open_context *context, const struct request *request)
{
    const struct source_context *const base = &context->base;
    const struct channel *const channel = &request->channel;
    const struct cpuset candidates = cpuset_intersection(&base->measured, &base->online);
    struct cpuset instances = {0}, cpus = {0};

    CPUSET_EACH(cpu, &candidates) {
        const uint32_t instance = base->machine->cpus[cpu].instance[channel->domain];

        if (channel->reading_of_cpu[cpu] != NO_READING && !cpuset_has(&instances, instance)) {
            cpuset_add(&instances, instance);
            cpuset_add(&cpus, cpu);
        }
    }
    return cpuset_intersection(&cpus, &context->shard);
}
