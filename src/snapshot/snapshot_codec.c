/*
 * A reading's times are mostly those of the reading before, or of another that was read on its CPU.
 * Its count is often like that of the reading before, which is the same channel on another CPU.
 */
#include "percore/snapshot/snapshot_codec.h"

#include <stdlib.h>
#include <string.h>

#include "percore/snapshot/number_coder.h"

enum {
    TIME_COUNT = 4,
    RECENT_COUNT = 3, /* the different times that are remembered for each CPU */
    /* The times of a reading are one of the recent ones, those of the reading before, or new. */
    CHOICE_BEFORE = RECENT_COUNT,
    CHOICE_NEW,
};

struct times {
    uint64_t ns[TIME_COUNT]; /* enabled, running, counted and watched */
};

struct codec {
    struct number_coder coder;
    struct times before;
    uint64_t count_before;
    unsigned choice_before;
    bool was_guessed;
    struct flag_model choices[CHOICE_NEW + 1][CHOICE_NEW], is_guessed[2];
    struct number_model times[TIME_COUNT], counts[2];
};

static bool same_times(const struct times *a, const struct times *b)
{
    return memcmp(a, b, sizeof(*a)) == 0;
}

static struct times code_times(struct codec *codec, struct times times, struct times *recent)
{
    unsigned choice = 0;

    for (; choice < CHOICE_NEW; choice++) {
        const struct times *const known =
            choice == CHOICE_BEFORE ? &codec->before : &recent[choice];

        if (code_flag(&codec->coder, &codec->choices[codec->choice_before][choice],
                      same_times(&times, known))) {
            times = *known;
            break;
        }
    }
    for (size_t i = 0; choice == CHOICE_NEW && i < TIME_COUNT; i++)
        times.ns[i] = code_near(&codec->coder, &codec->times[i], times.ns[i],
                                i ? times.ns[0] : codec->before.ns[0]);
    memmove(recent + 1, recent,
            (choice < RECENT_COUNT ? choice : RECENT_COUNT - 1) * sizeof(times));
    codec->choice_before = choice;
    return *recent = times;
}

static void code_gain(struct codec *codec, struct reading *gain, struct times *recent)
{
    const struct times times = code_times(
        codec,
        (struct times){{gain->enabled_ns, gain->running_ns, gain->counted_ns, gain->watched_ns}},
        recent);
    const uint64_t guess =
        codec->before.ns[0]
            ? (uint64_t)((uint128)codec->count_before * times.ns[0] / codec->before.ns[0])
            : 0;
    uint64_t count = (uint64_t)gain->count;

    /* A guess must save a few bits to be worth a change of the flag. */
    codec->was_guessed =
        guess && code_flag(&codec->coder, &codec->is_guessed[codec->was_guessed],
                           distance_bits(count, guess) + 4 < distance_bits(count, 0));
    count = codec->was_guessed ? code_near(&codec->coder, &codec->counts[true], count, guess)
                               : code_number(&codec->coder, &codec->counts[false], count);
    *gain = (struct reading){count, times.ns[0], times.ns[1], times.ns[2], times.ns[3]};
    codec->before = times;
    codec->count_before = count;
}

/* Returns, for each reading, the lowest CPU that a channel gives it to; else `cpu_limit`. */
static uint32_t *cpus_of_readings(struct arena *arena, const struct schema *schema)
{
    const uint32_t cpu_limit = schema->machine->cpu_limit;
    uint32_t *const cpus = ARENA_NEW(arena, uint32_t, schema->reading_count);

    for (size_t i = 0; i < schema->reading_count; i++)
        cpus[i] = cpu_limit;
    for (size_t i = 0; i < schema->channel_count; i++) {
        for (uint32_t cpu = 0; cpu < cpu_limit; cpu++) {
            const uint32_t reading = schema->channels[i].reading_of_cpu[cpu];

            if (reading != NO_READING && cpu < cpus[reading])
                cpus[reading] = cpu;
        }
    }
    return cpus;
}

/* Writes the gains of `later` over `base`, or else reads gains and adds them to `base`. */
static void code_snapshot(struct codec *codec, const struct snapshot *base,
                          const struct snapshot *later)
{
    const struct schema *const schema = base->schema;
    struct arena scratch = {0};
    const uint32_t *const cpus = cpus_of_readings(&scratch, schema);
    struct times *const recent =
        ARENA_NEW(&scratch, struct times, (schema->machine->cpu_limit + 1UL) * RECENT_COUNT);

    codec->before.ns[0] = later->time_ns - base->time_ns;
    for (uint32_t i = 0; i < schema->reading_count && !codec->coder.has_failed; i++) {
        struct reading gain =
            codec->coder.is_reading ? (struct reading){0} : snapshot_difference(base, later, i);

        code_gain(codec, &gain, recent + (size_t)cpus[i] * RECENT_COUNT);
        if (codec->coder.is_reading)
            reading_accumulate(&base->readings[i], &gain);
    }
    arena_free(&scratch);
}

bool snapshot_encode(struct byte_buffer *buffer, const struct snapshot *snapshot,
                     const struct snapshot *base)
{
    struct codec codec = {.coder = coder_for_writing()};

    for (size_t i = 0; i < base->schema->reading_count; i++)
        if (snapshot->readings[i].count - base->readings[i].count > UINT64_MAX)
            return false;
    code_snapshot(&codec, base, snapshot);
    coder_finish_writing(&codec.coder, buffer);
    return true;
}

bool snapshot_decode(struct byte_cursor cursor, uint64_t time_ns, struct snapshot *snapshot)
{
    struct codec codec = {.coder = coder_for_reading(cursor)};

    code_snapshot(&codec, snapshot, &(struct snapshot){.time_ns = time_ns});
    snapshot->time_ns = time_ns;
    return coder_finish_reading(&codec.coder);
}
