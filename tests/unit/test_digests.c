/* A recording's digests must give the same findings as its samples, while few samples are read. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "percore/base/text.h"
#include "percore/metric/findings/findings.h"
#include "percore/store/recording/recorder.h"
#include "percore/store/store.h"
#include "store/recording/frame_reader.h"
#include "support/made_run.h"

#define HOT "CPU 2 is throttled by heat"

/* A file's history, which counts the snapshots that it gives. */
struct counted {
    struct history history; /* It comes first, so that its address is the struct's. */
    const struct history *file;
    size_t reads;
};

struct scene {
    struct made_run *run;
    struct recorder *recorder; /* NULL while nothing is recorded */
    int fd;
    size_t reads; /* The snapshots that the last search read. */
};

static struct history_span span(const struct history *history)
{
    const struct history *const file = ((const struct counted *)history)->file;

    return file->span(file);
}

static void at(const struct history *history, uint64_t time_ns, struct snapshot *snapshot)
{
    struct counted *const counted = (struct counted *)history;

    counted->reads++;
    counted->file->at(counted->file, time_ns, snapshot);
}

static bool next(const struct history *history, uint64_t time_ns, struct snapshot *snapshot)
{
    struct counted *const counted = (struct counted *)history;

    counted->reads++;
    return counted->file->next(counted->file, time_ns, snapshot);
}

/* A schema in a file needs some names that a made-up run lacks. */
static void make_recordable(struct made_run *run)
{
    struct group *const group = group_custom(&run->arena);
    struct error error;

    for (size_t i = 0; i < run->group.metric_count; i++)
        assert_true(group_add_metric(&run->arena, group, arena_printf(&run->arena, "m%zu=time", i),
                                     &error));
    run->group.group = group;
}

static int setup(void **state)
{
    struct scene *const scene = must_have(calloc(1, sizeof(*scene)));

    made_run_setup(state);
    scene->run = *state;
    scene->fd = memfd_create("recording", MFD_CLOEXEC);
    made_event(scene->run, "heat", DOMAIN_CPU, AGGREGATE_SUM);
    made_event(scene->run, "steal", DOMAIN_CPU, AGGREGATE_SUM);
    made_metric(scene->run, "Heat limit [%]", "heat/time/1000");
    made_metric(scene->run, "Steal [%]", "steal/time/1000");
    make_recordable(scene->run);
    *state = scene;
    return 0;
}

static int teardown(void **state)
{
    struct scene *const scene = *state;

    made_run_teardown(&(void *){scene->run});
    close(scene->fd);
    free(scene);
    return 0;
}

static void start_recording(struct scene *scene)
{
    struct error error;

    scene->recorder = recorder_open(arena_printf(&scene->run->arena, "/proc/self/fd/%d", scene->fd),
                                    true, &error);
    assert_non_null(scene->recorder);
}

static void end_recording(struct scene *scene)
{
    recorder_follow(scene->recorder, ring_history(scene->run->ring));
    assert_string_equal(recorder_close(scene->recorder).failure.text, "");
    scene->recorder = NULL;
}

/* CPU 2 may be hot, and one CPU loses some of its time. */
static void play(struct scene *scene, double seconds, bool hot, uint32_t robbed, double percent)
{
    for (uint32_t cpu = 0; cpu < MADE_CPU_COUNT; cpu++) {
        made_count(scene->run, 0, cpu, hot && cpu == 2 ? 1e5 * seconds : 0, seconds, seconds);
        made_count(scene->run, 1, cpu, cpu == robbed ? 1e3 * percent * seconds : 0, seconds,
                   seconds);
    }
    made_tick(scene->run, seconds);
    if (scene->recorder)
        recorder_follow(scene->recorder, ring_history(scene->run->ring));
}

/* The first 7 of every 10 seconds, and all of those from 500 s to 600 s. */
static bool on_and_off(int second)
{
    return second % 10 < 7 || second / 100 == 5;
}

static void record_on_and_off(struct scene *scene, int length_s)
{
    start_recording(scene);
    for (int second = 0; second < length_s; second++)
        play(scene, 1, on_and_off(second), 0, 0);
    end_recording(scene);
}

static struct store *open_window(const struct scene *scene, double from_s, double to_s)
{
    const struct store_settings settings = {.from_ns = (uint64_t)(from_s * 1e9),
                                            .to_ns = (uint64_t)(to_s * 1e9)};
    struct error error;
    struct store *const store =
        store_open_fd(fcntl(scene->fd, F_DUPFD_CLOEXEC, 0), "file", &settings, &error);

    assert_non_null(store);
    return store;
}

/* With a log, the search is made in slices, as the screen makes it. */
static const char *search(struct scene *scene, const struct history *file,
                          struct digest_store *digests, struct findings_log *log,
                          struct period window)
{
    struct counted counted = {{span, at, next, log, digests, NULL}, file, 0};
    struct arena *const arena = &scene->run->arena;
    struct snapshot from = {0}, to = {0};
    const char *text = NULL;

    file->at(file, window.from_ns, &from);
    file->at(file, window.to_ns, &to);

    struct table *const table = table_build(arena, &from, &to, to.schema->groups, BY_CPU);

    while (!findings_add_in_slices(arena, table, &counted.history))
        continue;
    for (size_t i = 0; i < table->finding_count; i++)
        text = text_join(arena, text, "\n", table->findings[i].text);
    snapshot_free(&from);
    snapshot_free(&to);
    scene->reads = counted.reads;
    return text ?: "";
}

static const struct period everything = {0, HISTORY_LATEST};

/* Searches as `percore report` does. A `to_s` of 0 is the end. */
static const char *found(struct scene *scene, double from_s, double to_s)
{
    struct store *const store = open_window(scene, from_s, to_s);
    const struct history *const file = store->runs->history;
    const char *const text = search(scene, file, file->digests, NULL, everything);

    store_close(store);
    return text;
}

static void a_long_window_needs_few_samples(void **state)
{
    struct scene *const scene = *state;

    record_on_and_off(scene, 5000);
    assert_string_equal(found(scene, 0, 0),
                        HOT " (for 3530.0 s of 5000.0 s, in 490 episodes from 0.0 s to 4997.0 s, "
                            "the longest from 500.0 s to 607.0 s)");
    assert_in_range(scene->reads, 1, 30);
    assert_string_equal(found(scene, 513, 4095),
                        HOT " (for 2535.0 s of 3582.0 s, in 350 episodes from 513.0 s to 4095.0 s, "
                            "the longest from 513.0 s to 607.0 s)");
    assert_in_range(scene->reads, 1, 60);
}

/* Runs of samples at each interval, with findings that change in CPUs, values and length. */
static void record_at_random(struct scene *scene, unsigned short seed[3])
{
    static const double intervals_s[] = {0.1, 0.37, 1, 1.01, 7, 60};
    bool hot = false;

    start_recording(scene);
    for (size_t run = 0; run < 5 * COUNT_OF(intervals_s); run++) {
        for (long left = nrand48(seed) % 60; left > 0; left--) {
            hot ^= nrand48(seed) % 9 == 0;
            play(scene, intervals_s[run % COUNT_OF(intervals_s)], hot,
                 (uint32_t)nrand48(seed) % 200, 100 * erand48(seed));
        }
    }
    end_recording(scene);
}

static void every_window_has_what_a_search_of_its_samples_finds(void **state)
{
    struct scene *const scene = *state;
    struct findings_log *const log = findings_log_new(FINDINGS_ON_DEMAND);
    unsigned short seed[3] = {1};
    size_t with_both = 0;

    record_at_random(scene, seed);

    struct store *const store = open_window(scene, 0, 0);
    const struct history *const file = store->runs->history;
    const double length_s = seconds_from_ns(file->span(file).newest_ns);

    for (int i = 0; i < 40; i++) {
        const double from_s = erand48(seed) * (length_s - 130);
        const double to_s = from_s + 130 + erand48(seed) * (length_s - 130 - from_s);
        const struct period window = {(uint64_t)(from_s * 1e9), (uint64_t)(to_s * 1e9)};
        const char *const expected = search(scene, file, NULL, NULL, window);
        struct store *const part = open_window(scene, from_s, to_s);

        with_both += strchr(expected, '\n') != NULL;
        assert_string_equal(search(scene, file, file->digests, NULL, window), expected);
        assert_string_equal(search(scene, file, file->digests, log, window), expected);
        assert_string_equal(found(scene, from_s, to_s),
                            search(scene, part->runs->history, NULL, NULL, everything));
        store_close(part);
    }
    assert_in_range(with_both, 20, 40);
    findings_log_free(log);
    store_close(store);
}

static bool find_frame(const struct scene *scene, uint64_t offset, struct frame *frame)
{
    struct stat status;

    assert_int_equal(fstat(scene->fd, &status), 0);

    struct frame_reader reader = {"file", scene->fd, .size_bytes = (uint64_t)status.st_size};

    return frame_find(&reader, offset, UINT64_MAX, frame);
}

static void flip_byte(const struct scene *scene, uint64_t offset)
{
    uint8_t byte;

    assert_int_equal(pread(scene->fd, &byte, 1, (off_t)offset), 1);
    byte ^= 0xff;
    assert_int_equal(pwrite(scene->fd, &byte, 1, (off_t)offset), 1);
}

/* The frames at the ends of digests are hit too. The samples that are lost with them hold no
 * change. */
static void damage_costs_no_finding(void **state)
{
    struct scene *const scene = *state;
    struct frame frame;
    size_t hits = 0;

    start_recording(scene);
    for (int second = 0; second < 125; second++)
        play(scene, 1, second >= 10 && second < 120, 0, 0);
    end_recording(scene);
    for (uint64_t offset = 0; find_frame(scene, offset, &frame); offset = frame_end(&frame)) {
        const uint64_t places[] = {frame.offset + SYNC_MARK_BYTES, frame_end(&frame) - 1};

        if (!frame.last_ns || frame.last_ns % (16 * NS_PER_S) || frame.last_ns > 96 * NS_PER_S)
            continue;
        for (size_t i = 0; i < COUNT_OF(places); i++, hits++) {
            flip_byte(scene, places[i]);
            assert_string_equal(found(scene, 0, 0),
                                HOT " (for 110.0 s of 125.0 s, from 10.0 s to 120.0 s)");
            flip_byte(scene, places[i]);
        }
    }
    /* Six frames of snapshots, six digests of 16 s and one of 64 s. */
    assert_int_equal(hits, 2 * 13);
}

static void a_file_that_is_cut_keeps_its_digests(void **state)
{
    struct scene *const scene = *state;
    struct frame frame = {0};

    record_on_and_off(scene, 1100);
    while (frame.kind != FRAME_DIGEST || frame.last_ns - frame.first_ns != 1024 * NS_PER_S)
        assert_true(find_frame(scene, frame.offset + 1, &frame));
    assert_int_equal(ftruncate(scene->fd, (off_t)frame_end(&frame) - 1), 0);
    assert_string_equal(found(scene, 0, 0),
                        HOT " (for 748.0 s of 1024.0 s, in 93 episodes from 0.0 s to 1024.0 s, "
                            "the longest from 500.0 s to 607.0 s)");
    assert_in_range(scene->reads, 1, 10);
}

/* A file's digests, with one text replaced by another in each. */
struct edited {
    struct digest_store store; /* It comes first, so that its address is the struct's. */
    struct digest_store *file;
    const char *old, *new;
};

static char *find_edited(struct digest_store *store, uint64_t from_ns, uint64_t due_ns,
                         uint64_t *to_ns)
{
    const struct edited *const edited = (const struct edited *)store;
    char *const text = edited->file->find(edited->file, from_ns, due_ns, to_ns);
    char *changed;

    if (!text)
        return NULL;

    const char *const place = strstr(text, edited->old);

    assert_non_null(place);
    assert_true(asprintf(&changed, "%.*s%s%s", (int)(place - text), text, edited->new,
                         place + strlen(edited->old)) > 0);
    free(text);
    return changed;
}

static void a_digest_of_other_rules_or_of_nonsense_is_passed_over(void **state)
{
    static const char *const edits[][2] = {
        {"\"rules\":", "\"rules\":1"},
        {"\"found\":", "\"lost\":"},
        {"}]}", "}]"},
        {"\"rule\":\"heat-limit\"", "\"rule\":2"},
        {"\"cpus\":\"2", "\"cpus\":\"8"},
        {"\"cpus\":\"2", "\"cpus\":\""},
        {"\"episodes\":2", "\"episodes\":0"},
        {"\"episodes\":2", "\"episodes\":99"},
        {"\"held_ns\":", "\"held_ns\":1"},
        {"\"held_ns\":13", "\"held_ns\":6"},
        {"\"first\":[0", "\"first\":[-1"},
        {"\"longest\":[0", "\"longest\":[8000000000"},
        {"16000000000]", "17000000000]"},
        {"\"lowest\":[", "\"lowest\":[9"},
        {"\"highest\":[", "\"highest\":[\"text\","},
    };
    struct scene *const scene = *state;

    record_on_and_off(scene, 16);

    struct store *const store = open_window(scene, 0, 0);
    const struct history *const file = store->runs->history;
    struct edited edited = {{find_edited}, file->digests, "{", "{\"new\":1,"};
    const char *const expected = HOT " (for 13.0 s of 16.0 s, in 2 episodes from 0.0 s to 16.0 s, "
                                     "the longest from 0.0 s to 7.0 s)";

    assert_string_equal(search(scene, file, &edited.store, NULL, everything), expected);
    assert_in_range(scene->reads, 1, 3);
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        edited.old = edits[i][0];
        edited.new = edits[i][1];
        assert_string_equal(search(scene, file, &edited.store, NULL, everything), expected);
        assert_true(scene->reads >= 16);
    }
    store_close(store);
}

/* The live view's `w`: a recorder that comes when the ring has forgotten most of the run. */
static void play_and_save(struct scene *scene, int samples_per_s, int count, int group_start)
{
    struct made_run *const run = scene->run;
    struct bound_group *const groups = ARENA_NEW(&run->arena, struct bound_group, 2);
    struct schema *const later = ARENA_COPY(&run->arena, &run->schema, 1);

    made_follow(run);
    for (int i = 0; i < count; i++) {
        if (i == group_start) {
            groups[0] = groups[1] = run->group;
            groups[1].since_ns = run->now.time_ns;
            later->groups = groups;
            later->group_count = 2;
            run->now.schema = later;
            ring_keep(run->ring, &run->now);
        }
        play(scene, 1.0 / samples_per_s, on_and_off(i / samples_per_s), 0, 0);
    }
    start_recording(scene);
    end_recording(scene);
}

#define FIRST_700_S                                                                               \
    HOT " (for 520.0 s of 700.0 s, in 60 episodes from 0.0 s to 697.0 s, the longest from 500.0 " \
        "s to 607.0 s)"

static void a_saved_run_keeps_the_episodes_that_the_ring_forgot(void **state)
{
    struct scene *const scene = *state;

    scene->run->ring_bytes = 100000; /* about 8 s, which start inside a step and an episode */
    play_and_save(scene, 10, 7000, 37);
    assert_string_equal(found(scene, 0, 0), FIRST_700_S);
    assert_string_equal(found(scene, 3.7, 0),
                        HOT " (for 517.0 s of 697.0 s, in 60 episodes from 3.0 s to 697.0 s, the "
                            "longest from 500.0 s to 607.0 s)");
    assert_string_equal(found(scene, 0, 695),
                        HOT " (for 518.0 s of 695.0 s, in 60 episodes from 0.0 s to 695.0 s, the "
                            "longest from 500.0 s to 607.0 s)");
}

static void a_later_build_with_other_rules_has_them_too(void **state)
{
    struct scene *const scene = *state;

    scene->run->ring_bytes = 100000;
    play_and_save(scene, 10, 7000, 37);

    struct store *const store = open_window(scene, 0, 0);
    const struct history *const file = store->runs->history;
    struct edited edited = {{find_edited}, file->digests, "\"rules\":", "\"rules\":1"};

    assert_string_equal(search(scene, file, &edited.store, NULL, everything), FIRST_700_S);
    store_close(store);
}

/* The step that began at 15 s has not been checked yet. */
static void a_saved_run_keeps_them_when_the_ring_holds_less_than_a_step(void **state)
{
    struct scene *const scene = *state;

    scene->run->ring_bytes = 0;
    play_and_save(scene, 100, 1590, -1);
    assert_string_equal(found(scene, 0, 0),
                        HOT " (for 12.0 s of 15.9 s, in 2 episodes from 0.0 s to 15.0 s, the "
                            "longest from 0.0 s to 7.0 s)");
}

static void a_saved_run_keeps_them_when_the_ring_starts_inside_a_merged_entry(void **state)
{
    struct scene *const scene = *state;

    scene->run->ring_bytes = 1 << 23;
    play_and_save(scene, 1, 20000, -1);
    assert_string_equal(found(scene, 0, 0),
                        HOT " (for 14030.0 s of 20000.0 s, in 1990 episodes from 0.0 s to "
                            "19997.0 s, the longest from 500.0 s to 607.0 s)");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_long_window_needs_few_samples),
        TEST(every_window_has_what_a_search_of_its_samples_finds),
        TEST(damage_costs_no_finding),
        TEST(a_file_that_is_cut_keeps_its_digests),
        TEST(a_digest_of_other_rules_or_of_nonsense_is_passed_over),
        TEST(a_saved_run_keeps_the_episodes_that_the_ring_forgot),
        TEST(a_later_build_with_other_rules_has_them_too),
        TEST(a_saved_run_keeps_them_when_the_ring_holds_less_than_a_step),
        TEST(a_saved_run_keeps_them_when_the_ring_starts_inside_a_merged_entry),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
