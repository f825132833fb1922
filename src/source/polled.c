#include "polled.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    PERIODS_TO_WRAP = 60, /* After a pause of so many longest periods, a wrap may be missed. */
};

/* A value, and what its earlier reads have left. */
struct polled_state {
    struct polled_value value;
    uint32_t reading;
    struct read_timer timer;
    struct {
        bool primed;            /* The other fields are valid. */
        uint64_t raw, value_ns; /* the last number, and when it was read */
        uint64_t accounted_ns;  /* The totals include the time up to here. */
        bool has_ended;
        bool has_offset;   /* Only OK and blind reads have followed the last complete read. */
        uint64_t offset;   /* the number of that complete read, less the total count then */
        uint64_t blind_ns; /* the time of the blind reads since then */
    } past;
};

struct polled_reader {
    struct reader base;
    struct arena *arena;
    struct polled_file file;
    void *shared;
    struct polled_state *states;
    size_t state_count;
    size_t unopened_count; /* files for which there was no descriptor */
};

static bool has_value(enum polled_result result)
{
    return result < POLLED_ENDED;
}

static struct polled_reader *reader_new(struct arena *arena, const struct source *source,
                                        const struct source_context *context)
{
    const struct poller *const poller = source->poller;
    struct polled_reader *const reader = ARENA_NEW(arena, struct polled_reader, 1);

    *reader = (struct polled_reader){.base.source = source, .arena = arena, .file.fd = -1};
    errno = 0;
    if (poller->path)
        reader->file = polled_file_new(arena, sysfs_open("%s", poller->path),
                                       (size_t)context->machine->cpu_limit * SPARE_BYTES_PER_CPU);
    reader->unopened_count = errno == EMFILE;
    if (poller->prepare)
        reader->shared = poller->prepare(arena, context);
    if (poller->second_file)
        reader->file.second = poller->second_file(reader->shared);
    reader->unopened_count |= errno == EMFILE;
    return reader;
}

static bool has_second_file(const struct polled_reader *reader)
{
    return reader->file.second && reader->file.second->fd >= 0;
}

/* Returns the online CPU of `cpu`'s domain on which an interrupt does least harm, or CPU_LIMIT. */
static uint32_t quietest_cpu(const struct source_context *context, enum domain domain, uint32_t cpu)
{
    if (domain == DOMAIN_CPU)
        return cpuset_has(&context->online, cpu) ? cpu : CPU_LIMIT;

    const struct cpuset sharers = machine_domain_cpus(context->machine, domain, cpu);
    const struct cpuset online = cpuset_intersection(&sharers, &context->online);
    const struct cpuset quiet = cpuset_difference(&online, &context->machine->isolated);
    const struct cpuset idle = cpuset_difference(&quiet, &context->measured);

    return cpuset_next(cpuset_count(&idle) ? &idle : cpuset_count(&quiet) ? &quiet : &online, 0);
}

/* Opens each part of the request's reading for a CPU. */
static struct availability add_states(struct polled_reader *reader,
                                      const struct source_context *context,
                                      const struct request *request, uint32_t cpu, uint32_t reading)
{
    const struct poller *const poller = reader->base.source->poller;
    struct polled_value value = {.cpu = quietest_cpu(context, request->channel.domain, cpu)};

    errno = 0;
    for (size_t part = 0; part == 0 || part < value.part_count; part++) {
        value = (struct polled_value){request->quantity,
                                      value.cpu,
                                      part,
                                      reader->shared,
                                      &reader->file,
                                      .fd = -1,
                                      .scale = request->quantity->scale,
                                      .modulus = poller->modulus};

        const struct availability availability =
            poller->open ? poller->open(context, &value) : availability_present;

        if (availability.absence) {
            if (value.fd >= 0)
                close(value.fd);
            reader->unopened_count += errno == EMFILE;
            return availability;
        }
        *ARENA_PUSH(reader->arena, reader->states, reader->state_count) =
            (struct polled_state){.value = value, .reading = reading};
    }
    return availability_present;
}

/* Reads the file and updates the state that all values share, if the poller has them. */
static enum polled_result refresh(struct polled_reader *reader)
{
    const struct poller *const poller = reader->base.source->poller;
    const enum polled_result result = poller->path ? polled_file_refresh(&reader->file) : POLLED_OK;

    return result == POLLED_OK && poller->refresh ? poller->refresh(reader->shared, &reader->file)
                                                  : result;
}

struct availability polled_probe(const struct source_context *context, struct request *request,
                                 uint32_t cpu)
{
    const struct poller *const poller = request->source->poller;
    struct arena scratch = {0};
    struct polled_reader *const reader = reader_new(&scratch, request->source, context);
    struct availability availability = add_states(reader, context, request, cpu, NO_READING);
    uint64_t raw = 0;

    if (!availability.absence) {
        const struct polled_value *const value = &reader->states[0].value;

        request->channel.scale = value->scale;
        if (value->is_own)
            request->channel.scope = context->target->scope;
        if (value->is_sampled)
            request->channel.ticks = TICKS_SAMPLED;
        if (refresh(reader) != POLLED_OK || !has_value(poller->read(value, &raw)))
            availability = availability_unsupported(poller->unreadable_cause);
    }
    polled_close(&reader->base);
    arena_free(&scratch);
    return availability;
}

struct reader *polled_open(const struct source *source, struct open_context *context,
                           struct error *error)
{
    struct polled_reader *const reader = reader_new(context->base.arena, source, &context->base);

    (void)error; /* A value that does not open is shown as not counted. */
    for (size_t i = 0; i < context->requests.count; i++) {
        const struct request *const request = context->requests.items[i];
        const struct cpuset cpus = request_cpus(context, request);

        CPUSET_EACH(cpu, &cpus)
            context->incomplete |= add_states(reader, &context->base, request, cpu,
                                              request->channel.reading_of_cpu[cpu])
                                       .absence == ABSENT_UNSUPPORTED;
    }
    context->out_of_descriptors |= reader->unopened_count > 0;
    context->descriptors +=
        reader->unopened_count + (reader->file.fd >= 0) + has_second_file(reader);
    for (size_t i = 0; i < reader->state_count; i++)
        context->descriptors += reader->states[i].value.fd >= 0;
    return &reader->base;
}

/* Each value takes over the old reader's last number, so that no gain falls between the two. */
void polled_start(struct reader *base, struct reader *previous, struct read_context *context)
{
    struct polled_reader *const reader = (struct polled_reader *)base;
    const struct polled_reader *const old = (const struct polled_reader *)previous;
    size_t next = 0; /* Both lists have the same order, so each search resumes the last. */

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
    if (state->value.sample_ns) /* Running for less than the interval marks an estimate. */
        total->running_ns = running_ns + MIN(state->value.sample_ns, elapsed_ns / 2);
}

/*
 * Adds one read to the total. After failed reads, the next number includes what they missed, so
 * their time is then added as counted time.
 */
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
    /* If something that has ended is created again, it counts from 0. */
    if (result <= POLLED_ENDED) {
        state->past.raw = raw;
        state->past.value_ns = now_ns;
    }
}

/* Returns whether the number may have wrapped or been reset in a way that a poller cannot see. */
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
    /* A CPU that gives no number has gone offline, but its core or package goes on without it. */
    const bool goes_on = has_value(result) || state->value.quantity->domain != DOMAIN_CPU;

    if (result == POLLED_OK && may_have_restarted(state, source, context, now_ns))
        result = POLLED_RESTARTED;
    if (result == POLLED_OK && state->value.rounding && raw < state->past.raw)
        raw = state->past.raw = MIN(state->past.raw, raw + state->value.rounding);
    if (goes_on && state->past.primed && !context->resumed)
        account(state, total, result, raw, now_ns);
    /* Only a loss after a good read is reported, so a lasting one causes just one new plan. */
    context->lost |= result == POLLED_LOST && state->past.primed &&
                     state->past.accounted_ns == state->past.value_ns;
    state->past.primed = has_value(result) || (goes_on && state->past.primed);
    remember(state, total, result, raw, now_ns);
}

/* Repeats a read that was paused, except of a level, which is not divided by time. */
static enum polled_result read_timed(const struct poller *poller, struct polled_state *state,
                                     uint64_t *raw, uint64_t *now_ns)
{
    enum polled_result result;

    do
        result = poller->read(&state->value, raw);
    while (read_was_paused(&state->timer, now_ns) && !state->value.quantity->level);
    return result;
}

void polled_read(struct reader *base, struct read_context *context)
{
    struct polled_reader *const reader = (struct polled_reader *)base;
    const struct poller *const poller = base->source->poller;
    const enum polled_result refreshed = refresh(reader);
    uint64_t now_ns = clock_now_ns();

    context->lost |= refreshed == POLLED_LOST;
    for (size_t i = 0; i < reader->state_count && !(context->cancel && *context->cancel); i++) {
        struct polled_state *const state = &reader->states[i];
        enum polled_result result = refreshed;
        uint64_t raw = 0;

        if (!poller->path && !poller->refresh)
            result = read_timed(poller, state, &raw, &now_ns);
        else if (refreshed == POLLED_OK)
            result = poller->read(&state->value, &raw);
        take_result(state, base->source, context, result, raw, now_ns);
    }
}

void polled_close(struct reader *base)
{
    struct polled_reader *const reader = (struct polled_reader *)base;

    for (size_t i = 0; i < reader->state_count; i++)
        if (reader->states[i].value.fd >= 0)
            close(reader->states[i].value.fd);
    if (reader->file.fd >= 0)
        close(reader->file.fd);
    if (has_second_file(reader))
        close(reader->file.second->fd);
}
