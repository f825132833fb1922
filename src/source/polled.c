#include "polled.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* A read that took longer was preempted, so the time of its value is unknown. */
#define LONGEST_READ_NS (2 * NS_PER_MS)

enum {
    READ_ATTEMPTS = 3,
    PERIODS_TO_WRAP = 60, /* if we were stopped for so many longest periods, wraps may be missed */
};

struct tally {
    struct tap tap;
    uint32_t reading;
    struct {
        bool primed; /* the rest is valid */
        uint64_t value, value_ns;
        uint64_t booked_ns; /* the totals have the time up to here */
        bool has_ended;
        bool has_offset; /* since the last complete value, only blind spells have hidden anything */
        uint64_t offset; /* then, that value less the total count */
        uint64_t blind_ns; /* since that value */
    } past;
};

struct polled_reader {
    struct reader reader;
    struct arena arena;
    void *state;
    int state_fd;
    struct tally *tallies;
    size_t tally_count;
    size_t unopened_count; /* files for which there was no descriptor */
};

static bool has_value(enum tap_result result)
{
    return result < TAP_ENDED;
}

static struct polled_reader *reader_new(const struct source *source,
                                        const struct source_context *setting)
{
    struct polled_reader *const polled = must_have(calloc(1, sizeof(*polled)));

    polled->reader.source = source;
    polled->state_fd = -1;
    errno = 0;
    if (source->poller->prepare)
        polled->state = source->poller->prepare(&polled->arena, setting, &polled->state_fd);
    polled->unopened_count = errno == EMFILE;
    return polled;
}

static bool disturbs(const struct source_context *setting, const struct poller *poller,
                     uint32_t cpu)
{
    if (!poller->driver_picks_cpu)
        return poller->interrupts && cpuset_has(&setting->measured, cpu);

    const struct cpuset package = machine_domain_cpus(setting->machine, DOMAIN_PACKAGE, cpu);
    const struct cpuset measured = cpuset_intersection(&package, &setting->measured);

    return cpuset_count(&measured);
}

/* Adds a tally for each part of the reading that `cpu` has. */
static struct availability add_tallies(struct polled_reader *polled,
                                       const struct source_context *setting,
                                       const struct request *request, uint32_t cpu,
                                       uint32_t reading)
{
    const struct poller *const poller = polled->reader.source->poller;
    struct tap tap = {.cpu = quietest_cpu(setting, request->channel.domain, cpu)};
    const bool forbidden = setting->target->passive && disturbs(setting, poller, tap.cpu);

    errno = 0;
    for (size_t part = 0; part == 0 || part < tap.part_count; part++) {
        tap = (struct tap){request->quantity,
                           tap.cpu,
                           part,
                           polled->state,
                           .forbidden = forbidden,
                           .fd = -1,
                           .scale = request->quantity->scale};

        const struct availability availability =
            poller->open ? poller->open(setting, &tap) : availability_present;

        if (availability.absence) {
            if (tap.fd >= 0)
                close(tap.fd);
            polled->unopened_count += errno == EMFILE;
            return availability;
        }
        *ARENA_PUSH(&polled->arena, polled->tallies, polled->tally_count) =
            (struct tally){.tap = tap, .reading = reading};
    }
    return availability_present;
}

struct availability polled_probe(const struct source_context *setting, struct request *request,
                                 uint32_t cpu)
{
    const struct poller *const poller = request->source->poller;
    struct polled_reader *const polled = reader_new(request->source, setting);
    struct availability availability = add_tallies(polled, setting, request, cpu, NO_READING);
    uint64_t value;

    if (!availability.absence) {
        const struct tap *const tap = &polled->tallies[0].tap;

        request->channel.scale = tap->scale;
        if (tap->is_sampled)
            request->channel.ticks = TICKS_SAMPLED;
        if ((poller->refresh && poller->refresh(polled->state) != TAP_VALUE) ||
            !has_value(poller->read(polled->state, tap, &value)))
            availability = availability_unsupported(poller->unreadable);
    }
    polled_close(&polled->reader);
    return availability;
}

struct reader *polled_open(const struct source *source, struct open_context *order,
                           struct error *error)
{
    struct polled_reader *const polled = reader_new(source, &order->setting);

    (void)error; /* a tap that does not open reads as not counted */
    for (size_t i = 0; i < order->request_count; i++) {
        const struct request *const request = order->requests[i];
        const struct cpuset sites = request_sites(order, request);

        CPUSET_EACH(cpu, &sites)
            order->incomplete |= add_tallies(polled, &order->setting, request, cpu,
                                             request->channel.reading_of_cpu[cpu])
                                     .absence == ABSENT_UNSUPPORTED;
    }
    order->out_of_descriptors |= polled->unopened_count > 0;
    order->descriptors += polled->unopened_count + (polled->state_fd >= 0);
    for (size_t i = 0; i < polled->tally_count; i++)
        order->descriptors += polled->tallies[i].tap.fd >= 0;
    return &polled->reader;
}

/* Each tally takes over its forerunner's last value, so that nothing falls between the two. */
void polled_start(struct reader *reader, struct reader *previous, struct read_context *pass)
{
    struct polled_reader *const polled = (struct polled_reader *)reader;
    const struct polled_reader *const old = (const struct polled_reader *)previous;
    size_t next = 0; /* both are in the same order, so the search goes on where it ended */

    (void)pass;
    if (old && reader->source->poller->take_over)
        reader->source->poller->take_over(polled->state, old->state);
    for (size_t i = 0; old && i < polled->tally_count; i++) {
        struct tally *const tally = &polled->tallies[i];

        for (size_t tried = 0; tried < old->tally_count; tried++) {
            const struct tally *const was = &old->tallies[next++ % old->tally_count];

            if (was->reading == tally->reading && was->tap.part == tally->tap.part) {
                tally->past = was->past;
                break;
            }
        }
    }
}

static void add_level(const struct tally *tally, struct reading *total, uint64_t value,
                      uint64_t elapsed_ns)
{
    const uint64_t running_ns = total->running_ns;

    reading_add_level(total, tally->tap.is_flag ? value && tally->past.value : value, elapsed_ns);
    if (tally->tap.sample_ns) /* which makes it an estimate */
        total->running_ns = running_ns + MIN(tally->tap.sample_ns, elapsed_ns / 2);
}

/* Time that was booked without a value is made good by the count that comes after it. */
static void account(const struct tally *tally, struct reading *total, enum tap_result result,
                    uint64_t value, uint64_t now_ns)
{
    const uint64_t elapsed_ns = now_ns - tally->past.booked_ns;
    const uint64_t gap_ns = tally->past.booked_ns - tally->past.value_ns;
    const bool went_back = value < tally->past.value;

    total->watched_ns += tally->tap.part == 0 ? elapsed_ns : 0;
    if (result == TAP_COMPLETE && tally->past.has_offset) {
        const uint64_t unbooked_ns = tally->past.blind_ns + elapsed_ns;

        reading_add(total, value - tally->past.offset - (uint64_t)total->count, unbooked_ns,
                    unbooked_ns);
    } else if (result == TAP_BLIND) {
        return;
    } else if (result == TAP_ENDED && tally->past.has_ended) {
        reading_add(total, 0, elapsed_ns, elapsed_ns);
    } else if (tally->tap.quantity->level && has_value(result)) {
        add_level(tally, total, value, elapsed_ns);
    } else if (result > TAP_COMPLETE || (went_back && !tally->tap.modulus)) {
        reading_add(total, 0, elapsed_ns, 0);
    } else {
        reading_add(total, value - tally->past.value + (went_back ? tally->tap.modulus : 0),
                    elapsed_ns, elapsed_ns);
        total->running_ns += gap_ns;
        total->counted_ns += gap_ns;
    }
}

static void remember(struct tally *tally, const struct reading *total, enum tap_result result,
                     uint64_t value, uint64_t now_ns)
{
    if (result == TAP_BLIND)
        tally->past.blind_ns += now_ns - tally->past.booked_ns;
    if (result == TAP_COMPLETE) {
        tally->past.offset = value - (uint64_t)total->count;
        tally->past.blind_ns = 0;
    }
    tally->past.booked_ns = now_ns;
    tally->past.has_ended = result == TAP_ENDED;
    tally->past.has_offset =
        result == TAP_COMPLETE ||
        (tally->past.has_offset && (result == TAP_VALUE || result == TAP_BLIND));
    /* What takes the place of something that has ended starts at 0. */
    if (result <= TAP_ENDED) {
        tally->past.value = value;
        tally->past.value_ns = now_ns;
    }
}

/* Whether a value may not continue the last, though the tap could not tell. */
static bool may_have_restarted(const struct tally *tally, const struct source *source,
                               const struct read_context *pass, uint64_t now_ns)
{
    const uint64_t wrap_ns = PERIODS_TO_WRAP * source->longest_period_ns;

    return (tally->tap.modulus && wrap_ns && now_ns - tally->past.value_ns > wrap_ns) ||
           (tally->tap.quantity->domain == DOMAIN_CPU && read_saw_hotplug(pass, tally->tap.cpu));
}

static void take_result(struct tally *tally, const struct source *source, struct read_context *pass,
                        enum tap_result result, uint64_t value, uint64_t now_ns)
{
    struct reading *const total = &pass->totals[tally->reading];
    /* A CPU that gives no value has stopped, but its core or package goes on without it. */
    const bool goes_on = has_value(result) || tally->tap.quantity->domain != DOMAIN_CPU;

    if (result == TAP_VALUE && may_have_restarted(tally, source, pass, now_ns))
        result = TAP_RESTART;
    if (result == TAP_VALUE && tally->tap.rounding && value < tally->past.value)
        value = tally->past.value = MIN(tally->past.value, value + tally->tap.rounding);
    if (goes_on && tally->past.primed && !pass->resumed)
        account(tally, total, result, value, now_ns);
    pass->lost |=
        result == TAP_LOST && tally->past.primed && tally->past.booked_ns == tally->past.value_ns;
    tally->past.primed = has_value(result) || (goes_on && tally->past.primed);
    remember(tally, total, result, value, now_ns);
}

static enum tap_result read_timed(const struct polled_reader *polled, const struct tap *tap,
                                  uint64_t *value, uint64_t *now_ns)
{
    for (int attempt = 1;; attempt++) {
        const uint64_t start_ns = clock_now_ns();
        const enum tap_result result = polled->reader.source->poller->read(NULL, tap, value);

        *now_ns = clock_now_ns();
        if (*now_ns - start_ns < LONGEST_READ_NS || tap->quantity->level ||
            attempt == READ_ATTEMPTS)
            return result;
    }
}

void polled_read(struct reader *reader, struct read_context *pass)
{
    struct polled_reader *const polled = (struct polled_reader *)reader;
    const struct poller *const poller = reader->source->poller;
    const enum tap_result refreshed =
        poller->refresh ? poller->refresh(polled->state) : TAP_NOTHING;
    uint64_t now_ns = clock_now_ns();

    pass->lost |= refreshed == TAP_LOST;
    for (size_t i = 0; i < polled->tally_count && !(pass->hurry && *pass->hurry); i++) {
        struct tally *const tally = &polled->tallies[i];
        enum tap_result result = refreshed;
        uint64_t value = 0;

        if (!poller->refresh)
            result = read_timed(polled, &tally->tap, &value, &now_ns);
        else if (refreshed == TAP_VALUE)
            result = poller->read(polled->state, &tally->tap, &value);
        take_result(tally, reader->source, pass, result, value, now_ns);
    }
}

void polled_close(struct reader *reader)
{
    struct polled_reader *const polled = (struct polled_reader *)reader;

    for (size_t i = 0; i < polled->tally_count; i++)
        if (polled->tallies[i].tap.fd >= 0)
            close(polled->tallies[i].tap.fd);
    if (polled->state_fd >= 0)
        close(polled->state_fd);
    arena_free(&polled->arena);
    free(polled);
}
