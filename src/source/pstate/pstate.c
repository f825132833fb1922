/* Reads the tracepoint power:pstate_sample from a perf ring buffer on each CPU. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "format.h"
#include "percore/source/perf/access.h"
#include "source/common.h"
#include "source/perf/mmap_ring.h"
#include "source/tracepoint/hold.h"

#define USE_CLOCK "-g CLOCK measures the clock under any driver"

#define DATA_PAGES 16 /* enough for several seconds at the driver's highest rate */

static const struct quantity quantities[PSTATE_TOTAL_COUNT] = {
    {"pstate.records", "Records of power:pstate_sample", "", .scale = 1},
    {"pstate.lost", "Records for which the buffer had no room", "", .scale = 1},
    {"pstate.changes", "Changes of the P-state", "", .scale = 1},
    {"pstate.mperf", "Cycles at the base clock while busy", "", .scale = 1},
    {"pstate.tsc", "TSC ticks that the records cover", "", .scale = 1},
    {"pstate.weight", "Busy time of the records, in steps of 1024 base cycles", "", .scale = 1},
    {"pstate.weighted_mhz", "Each record's clock times its weight", "", .scale = 1e-3},
    {"pstate.state", "The P-state that the driver chose", "", 1, .aggregation = AGGREGATE_MEAN,
     .level = true},
};

struct buffer {
    uint32_t cpu;
    struct mmap_ring ring;
    uint64_t taken_until_ns; /* the time of the last record */
    bool dissolved;          /* Its CPU has been offline, which ends an event for good. */
    struct pstate_sums sums; /* Their totals are reset at each read. */
};

struct pstate_reader {
    struct reader reader;
    struct pstate_format format;
    const uint32_t *reading_of_cpu[PSTATE_TOTAL_COUNT]; /* NULL if it was not asked for */
    struct buffer *buffers;
    size_t buffer_count;
    bool fires; /* The tracepoint is known to work, so no record means no change. */
};

static struct availability never_fires(const char *cause)
{
    return (struct availability){ABSENT_UNSUPPORTED, cause, {.advice = USE_CLOCK}};
}

/* Tests whether the cpufreq driver fires the tracepoint. Without a driver, it only warns. */
static struct availability check_driver(struct arena *arena, uint32_t cpu)
{
    const char *const driver =
        sysfs_text(arena, CPU_DIRECTORY "/cpu%u/cpufreq/scaling_driver", cpu);
    const char *const governor =
        sysfs_text(arena, CPU_DIRECTORY "/cpu%u/cpufreq/scaling_governor", cpu) ?: "";

    if (!driver)
        return (struct availability){PRESENT,
                                     "only intel_pstate fires power:pstate_sample, and this "
                                     "machine has no cpufreq driver",
                                     {.advice = USE_CLOCK}};
    if (strcmp(driver, "intel_cpufreq") == 0)
        return availability_present;
    if (strcmp(driver, "intel_pstate") != 0)
        return never_fires(arena_printf(
            arena, "only intel_pstate fires power:pstate_sample, and the driver is %s", driver));
    if (strstr(sysfs_field(sysfs_text(arena, "/proc/cpuinfo"), "flags") ?: "", " hwp"))
        return never_fires("with HWP the hardware picks the P-state, and "
                           "power:pstate_sample never fires");
    if (strcmp(governor, "performance") == 0)
        return never_fires("under the performance governor power:pstate_sample never fires");
    return availability_present;
}

static struct availability read_format(struct arena *arena, struct pstate_format *format)
{
    const char *const text = tracefs_text(arena, "events/power/pstate_sample/format");

    if (!text && is_refusal(errno))
        return availability_denied("tracefs needs root", remedy_sudo);
    if (text && pstate_format_parse(text, format))
        return availability_present;
    return (struct availability){ABSENT_UNSUPPORTED,
                                 "tracefs shows no power:pstate_sample",
                                 {"try: " MOUNT_TRACEFS "; " USE_CLOCK, MOUNT_TRACEFS}};
}

static struct perf_event_attr attributes(const struct pstate_format *format)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_TRACEPOINT,
        .config = format->id,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
}

static struct availability probe(const struct source_context *context, struct request *request,
                                 uint32_t cpu)
{
    const struct availability driver = check_driver(context->arena, cpu);
    struct pstate_format format = {0};

    if (driver.absence)
        return driver;
    if (sysroot_is_set())
        return never_fires(SYSROOT_OPENS_NOTHING);

    const struct availability tracefs = read_format(context->arena, &format);

    if (tracefs.absence)
        return tracefs;
    if (request->quantity == &quantities[PSTATE_TSC] && !format.tsc.bytes)
        return availability_unsupported("this kernel's records do not tell it");
    if (context->target->passive)
        return availability_passive;

    const struct perf_location location = {.pid = -1, .cpu = (int)cpu};
    struct perf_event_attr attr = attributes(&format);
    const int fd = perf_open_attr(&attr, &location, -1);

    if (fd < 0)
        return is_refusal(errno) ? availability_denied("tracepoint records need root", remedy_sudo)
                                 : perf_explain(context, &location, errno);
    tracepoint_hold(format.id);
    close(fd);
    return driver;
}

static void close_reader(struct reader *base)
{
    struct pstate_reader *const reader = (struct pstate_reader *)base;

    for (size_t i = 0; i < reader->buffer_count; i++)
        mmap_ring_close(&reader->buffers[i].ring);
}

static struct reader *open_reader(const struct source *source, struct open_context *context,
                                  struct error *error)
{
    struct arena *const arena = context->base.arena;
    struct pstate_reader *const reader = ARENA_NEW(arena, struct pstate_reader, 1);
    const struct cpuset cpus = request_cpus(context, context->requests.items[0]);

    reader->reader.source = source;
    reader->fires = !check_driver(arena, cpuset_next(&cpus, 0)).cause;
    read_format(arena, &reader->format);
    for (size_t i = 0; i < context->requests.count; i++)
        reader->reading_of_cpu[context->requests.items[i]->quantity - quantities] =
            context->requests.items[i]->channel.reading_of_cpu;
    context->descriptors += cpuset_count(&cpus);
    CPUSET_EACH(cpu, &cpus) {
        struct perf_event_attr attr = attributes(&reader->format);
        struct mmap_ring ring = {0};

        if (mmap_ring_open(&ring, &attr, cpu, DATA_PAGES)) {
            *ARENA_PUSH(arena, reader->buffers, reader->buffer_count) =
                (struct buffer){cpu, ring, .sums = {.time_ns = clock_now_ns()}};
            continue;
        }
        context->out_of_descriptors |= errno == EMFILE;
        context->incomplete |= errno == ENODEV;
        if (errno != EMFILE && errno != ENODEV) {
            error_set(error, STATUS_UNMEASURABLE, "cannot trace power:pstate_sample on CPU %u: %m",
                      cpu);
            close_reader(&reader->reader);
            return NULL;
        }
    }
    return &reader->reader;
}

/* The old buffers have just been drained, so earlier records in the new ones are duplicates. */
static void start_reader(struct reader *base, struct reader *previous, struct read_context *context)
{
    struct pstate_reader *const reader = (struct pstate_reader *)base;
    const struct pstate_reader *const old = (struct pstate_reader *)previous;

    (void)context;
    for (size_t i = 0; old && i < reader->buffer_count; i++)
        for (size_t j = 0; j < old->buffer_count; j++)
            if (old->buffers[j].cpu == reader->buffers[i].cpu) {
                reader->buffers[i].sums = old->buffers[j].sums;
                reader->buffers[i].taken_until_ns = old->buffers[j].taken_until_ns;
            }
    reader->fires |= old && old->fires;
}

static void drain(struct pstate_reader *reader, struct buffer *buffer, uint64_t now_ns)
{
    const uint64_t taken_until_ns = buffer->taken_until_ns;
    struct tracepoint_record entry;

    mmap_ring_begin(&buffer->ring);
    while (mmap_ring_next(&buffer->ring, &entry, sizeof(entry))) {
        struct pstate_record record = {.time_ns = entry.time_ns};

        if (entry.header.type == PERF_RECORD_LOST)
            buffer->sums.totals[PSTATE_LOST].count += entry.lost;
        if (entry.header.type != PERF_RECORD_SAMPLE || entry.time_ns <= taken_until_ns ||
            !pstate_format_decode(&reader->format, entry.raw,
                                  MIN(entry.raw_bytes, sizeof(entry.raw)), &record))
            continue;
        pstate_add(&buffer->sums, &record);
        buffer->taken_until_ns = entry.time_ns;
        reader->fires = true;
    }
    pstate_advance(&buffer->sums, now_ns);
}

static void read_reader(struct reader *base, struct read_context *context)
{
    struct pstate_reader *const reader = (struct pstate_reader *)base;
    struct buffer *const end = reader->buffers + reader->buffer_count;
    const uint64_t now_ns = clock_now_ns();

    for (struct buffer *buffer = reader->buffers; buffer < end; buffer++)
        drain(reader, buffer, now_ns);
    for (struct buffer *buffer = reader->buffers; buffer < end; buffer++) {
        buffer->dissolved |= read_saw_hotplug(context, buffer->cpu);
        for (size_t i = 0; i < PSTATE_TOTAL_COUNT && reader->fires; i++) {
            const struct reading *const gain = &buffer->sums.totals[i];
            const struct reading unknown = {.enabled_ns = gain->enabled_ns,
                                            .watched_ns = gain->watched_ns};

            if (reader->reading_of_cpu[i])
                reading_accumulate(&context->totals[reader->reading_of_cpu[i][buffer->cpu]],
                                   buffer->dissolved ? &unknown : gain);
        }
        memset(buffer->sums.totals, 0, sizeof(buffer->sums.totals));
    }
}

const struct source pstate_source = {
    "power:pstate_sample", QUANTITIES(quantities), .longest_period_ns = NS_PER_S,
    .probe = probe,        .open = open_reader,    .start = start_reader,
    .read = read_reader,   .close = close_reader,
};
