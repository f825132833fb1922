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

struct polled_state {
    struct polled_value value;
    uint32_t reading;
    struct {
        bool primed; /* the rest is valid */
        uint64_t raw, value_ns;
        uint64_t accounted_ns; /* the totals have the time up to here */
        bool has_ended;
        bool has_offset; /* since the last complete value, only blind spells have hidden anything */
        uint64_t offset; /* then, that value less the total count */
        uint64_t blind_ns; /* since that value */
    } past;
};

struct polled_reader {
    struct reader base;
    struct arena arena;
    void *shared;
    int state_fd;
    struct polled_state *states;
    size_t state_count;
    size_t unopened_count; /* files for which there was no descriptor */
};

static bool has_value(enum polled_result result)
{
    return result < POLLED_ENDED;
}

static struct polled_reader *reader_new(const struct source *source,
                                        const struct source_context *context)
{
    struct polled_reader *const reader = must_have(calloc(1, sizeof(*reader)));

    reader->base.source = source;
    reader->state_fd = -1;
    errno = 0;
    if (source->poller->prepare)
        reader->shared = source->poller->prepare(&reader->arena, context, &reader->state_fd);
    reader->unopened_count = errno == EMFILE;
    return reader;
}

static bool disturbs(const struct source_context *context, const struct poller *poller,
                     uint32_t cpu)
{
    if (!poller->driver_picks_cpu)
        return poller->interrupts && cpuset_has(&context->measured, cpu);

    const struct cpuset package = machine_domain_cpus(context->machine, DOMAIN_PACKAGE, cpu);
    const struct cpuset measured = cpuset_intersection(&package, &context->measured);

    return cpuset_count(&measured);
}

/* Adds a tally for each part of the reading that `cpu` has. */
static struct availability add_states(struct polled_reader *reader,
                                      const struct source_context *context,
                                      const struct request *request, uint32_t cpu, uint32_t reading)
{
    const struct poller *const poller = reader->base.source->poller;
    struct polled_value value = {.cpu = quietest_cpu(context, request->channel.domain, cpu)};
    const bool forbidden = context->target->passive && disturbs(context, poller, value.cpu);

    errno = 0;
    for (size_t part = 0; part == 0 || part < value.part_count; part++) {
        value = (struct polled_value){request->quantity,
                                      value.cpu,
                                      part,
                                      reader->shared,
                                      .forbidden = forbidden,
                                      .fd = -1,
                                      .scale = request->quantity->scale};

        const struct availability availability =
            poller->open ? poller->open(context, &value) : availability_present;

        if (availability.absence) {
            if (value.fd >= 0)
                close(value.fd);
            reader->unopened_count += errno == EMFILE;
            return availability;
        }
        *ARENA_PUSH(&reader->arena, reader->states, reader->state_count) =
            (struct polled_state){.value = value, .reading = reading};
    }
    return availability_present;
}

struct availability polled_probe(const struct source_context *context, struct request *request,
                                 uint32_t cpu)
{
    const struct poller *const poller = request->source->poller;
    struct polled_reader *const reader = reader_new(request->source, context);
    struct availability availability = add_states(reader, context, request, cpu, NO_READING);
    uint64_t raw;

    if (!availability.absence) {
        const struct polled_value *const value = &reader->states[0].value;

        request->channel.scale = value->scale;
        if (value->is_sampled)
            request->channel.ticks = TICKS_SAMPLED;
        if ((poller->refresh && poller->refresh(reader->shared) != POLLED_OK) ||
            !has_value(poller->read(reader->shared, value, &raw)))
            availability = availability_unsupported(poller->unreadable);
    }
    polled_close(&reader->base);
    return availability;
}

struct reader *polled_open(const struct source *source, struct open_context *context,
                           struct error *error)
{
    struct polled_reader *const reader = reader_new(source, &context->base);

    (void)error; /* a tap that does not open reads as not counted */
    for (size_t i = 0; i < context->request_count; i++) {
        const struct request *const request = context->requests[i];
        const struct cpuset cpus = request_cpus(context, request);

        CPUSET_EACH(cpu, &cpus)
            context->incomplete |= add_states(reader, &context->base, request, cpu,
                                              request->channel.reading_of_cpu[cpu])
                                       .absence == ABSENT_UNSUPPORTED;
    }
    context->out_of_descriptors |= reader->unopened_count > 0;
    context->descriptors += reader->unopened_count + (reader->state_fd >= 0);
    for (size_t i = 0; i < reader->state_count; i++)
        context->descriptors += reader->states[i].value.fd >= 0;
    return &reader->base;
}

/* Each tally takes over its forerunner's last value, so that nothing falls between the two. */
void polled_start(struct reader *base, struct reader *previous, struct read_context *context)
{
    struct polled_reader *const reader = (struct polled_reader *)base;
    const struct polled_reader *const old = (const struct polled_reader *)previous;
    size_t next = 0; /* both are in the same order, so the search goes on where it ended */

    (void)context;
    if (old && base->source->poller->take_over)
        base->source->poller->take_over(reader->shared, old->shared);
    for (size_t i = 0; old && i < reader->state_count; i++) {
        struct polled_state *const state = &reader->states[i];

        for (size_t tried = 0; tried < old->state_count; tried++) {
            const struct polled_state *const was = &old->states[next++ % old->state_count];

            if (was->reading == state->reading && was->value.part == state->value.part) {
                state->past = was->past;
                break;
            }
        }
    }
}

static void add_level(const struct polled_state *state, struct reading *total, uint64_t raw,
                      uint64_t elapsed_ns)
{
    const uint64_t running_ns = total->running_ns;

    reading_add_level(total, state->value.is_flag ? raw && state->past.raw : raw, elapsed_ns);
    if (state->value.sample_ns) /* which makes it an estimate */
        total->running_ns = running_ns + MIN(state->value.sample_ns, elapsed_ns / 2);
}

/* Time that was booked without a value is made good by the count that comes after it. */
static void account(const struct polled_state *state, struct reading *total,
                    enum polled_result result, uint64_t raw, uint64_t now_ns)
{
    const uint64_t elapsed_ns = now_ns - state->past.accounted_ns;
    const uint64_t gap_ns = state->past.accounted_ns - state->past.value_ns;
    const bool went_back = raw < state->past.raw;

    total->watched_ns += state->value.part == 0 ? elapsed_ns : 0;
    if (result == POLLED_COMPLETE && state->past.has_offset) {
        const uint64_t unaccounted_ns = state->past.blind_ns + elapsed_ns;

        reading_add(total, raw - state->past.offset - (uint64_t)total->count, unaccounted_ns,
                    unaccounted_ns);
    } else if (result == POLLED_BLIND) {
        return;
    } else if (result == POLLED_ENDED && state->past.has_ended) {
        reading_add(total, 0, elapsed_ns, elapsed_ns);
    } else if (state->value.quantity->level && has_value(result)) {
        add_level(state, total, raw, elapsed_ns);
    } else if (result > POLLED_COMPLETE || (went_back && !state->value.modulus)) {
        reading_add(total, 0, elapsed_ns, 0);
    } else {
        reading_add(total, raw - state->past.raw + (went_back ? state->value.modulus : 0),
                    elapsed_ns, elapsed_ns);
        total->running_ns += gap_ns;
        total->counted_ns += gap_ns;
    }
}

static void remember(struct polled_state *state, const struct reading *total,
                     enum polled_result result, uint64_t raw, uint64_t now_ns)
{
    if (result == POLLED_BLIND)
        state->past.blind_ns += now_ns - state->past.accounted_ns;
    if (result == POLLED_COMPLETE) {
        state->past.offset = raw - (uint64_t)total->count;
        state->past.blind_ns = 0;
    }
    state->past.accounted_ns = now_ns;
    state->past.has_ended = result == POLLED_ENDED;
    state->past.has_offset =
        result == POLLED_COMPLETE ||
        (state->past.has_offset && (result == POLLED_OK || result == POLLED_BLIND));
    /* What takes the place of something that has ended starts at 0. */
    if (result <= POLLED_ENDED) {
        state->past.raw = raw;
        state->past.value_ns = now_ns;
    }
}

/* Whether a value may not continue the last, though the tap could not tell. */
static bool may_have_restarted(const struct polled_state *state, const struct source *source,
                               const struct read_context *context, uint64_t now_ns)
{
    const uint64_t wrap_ns = PERIODS_TO_WRAP * source->longest_period_ns;

    return (state->value.modulus && wrap_ns && now_ns - state->past.value_ns > wrap_ns) ||
           (state->value.quantity->domain == DOMAIN_CPU &&
            read_saw_hotplug(context, state->value.cpu));
}

static void take_result(struct polled_state *state, const struct source *source,
                        struct read_context *context, enum polled_result result, uint64_t raw,
                        uint64_t now_ns)
{
    struct reading *const total = &context->totals[state->reading];
    /* A CPU that gives no value has stopped, but its core or package goes on without it. */
    const bool goes_on = has_value(result) || state->value.quantity->domain != DOMAIN_CPU;

    if (result == POLLED_OK && may_have_restarted(state, source, context, now_ns))
        result = POLLED_RESTARTED;
    if (result == POLLED_OK && state->value.rounding && raw < state->past.raw)
        raw = state->past.raw = MIN(state->past.raw, raw + state->value.rounding);
    if (goes_on && state->past.primed && !context->resumed)
        account(state, total, result, raw, now_ns);
    context->lost |= result == POLLED_LOST && state->past.primed &&
                     state->past.accounted_ns == state->past.value_ns;
    state->past.primed = has_value(result) || (goes_on && state->past.primed);
    remember(state, total, result, raw, now_ns);
}

static enum polled_result read_timed(const struct polled_reader *reader,
                                     const struct polled_value *value, uint64_t *raw,
                                     uint64_t *now_ns)
{
    for (int attempt = 1;; attempt++) {
        const uint64_t start_ns = clock_now_ns();
        const enum polled_result result = reader->base.source->poller->read(NULL, value, raw);

        *now_ns = clock_now_ns();
        if (*now_ns - start_ns < LONGEST_READ_NS || value->quantity->level ||
            attempt == READ_ATTEMPTS)
            return result;
    }
}

void polled_read(struct reader *base, struct read_context *context)
{
    struct polled_reader *const reader = (struct polled_reader *)base;
    const struct poller *const poller = base->source->poller;
    const enum polled_result refreshed =
        poller->refresh ? poller->refresh(reader->shared) : POLLED_FAILED;
    uint64_t now_ns = clock_now_ns();

    context->lost |= refreshed == POLLED_LOST;
    for (size_t i = 0; i < reader->state_count && !(context->cancel && *context->cancel); i++) {
        struct polled_state *const state = &reader->states[i];
        enum polled_result result = refreshed;
        uint64_t raw = 0;

        if (!poller->refresh)
            result = read_timed(reader, &state->value, &raw, &now_ns);
        else if (refreshed == POLLED_OK)
            result = poller->read(reader->shared, &state->value, &raw);
        take_result(state, base->source, context, result, raw, now_ns);
    }
}

void polled_close(struct reader *base)
{
    struct polled_reader *const reader = (struct polled_reader *)base;

    for (size_t i = 0; i < reader->state_count; i++)
        if (reader->states[i].value.fd >= 0)
            close(reader->states[i].value.fd);
    if (reader->state_fd >= 0)
        close(reader->state_fd);
    arena_free(&reader->arena);
    free(reader);
}
