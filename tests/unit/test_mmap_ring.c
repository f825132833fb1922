/* Reading a perf ring buffer, which the test fills as perf_event_open(2) says the kernel does. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "source/perf/mmap_ring.h"

struct record {
    struct perf_event_header header;
    uint64_t first, second;
};

static struct {
    struct perf_event_mmap_page control;
    unsigned char data[64];
} mapping = {.control = {.data_offset = sizeof(struct perf_event_mmap_page), .data_size = 64}};

static void write_record(uint64_t number)
{
    const struct record record = {{PERF_RECORD_SAMPLE, 0, sizeof(record)}, number, ~number};
    unsigned char bytes[sizeof(record)];

    memcpy(bytes, &record, sizeof(record));
    for (size_t i = 0; i < sizeof(record); i++)
        mapping.data[mapping.control.data_head++ % sizeof(mapping.data)] = bytes[i];
}

static void records_wrap_and_their_space_is_given_back(void **state)
{
    struct mmap_ring ring = {.control = &mapping.control};
    struct record record;

    (void)state;
    for (uint64_t number = 0; number < 16; number += 2) {
        write_record(number);
        write_record(number + 1);
        mmap_ring_begin(&ring);
        assert_true(mmap_ring_next(&ring, &record, sizeof(record)));
        assert_true(record.first == number && record.second == ~number);
        /* A record that is cut is skipped whole. */
        assert_true(mmap_ring_next(&ring, &record, offsetof(struct record, second)));
        assert_int_equal(record.first, number + 1);
        assert_int_equal(mapping.control.data_tail, number * sizeof(record));
        assert_false(mmap_ring_next(&ring, &record, sizeof(record)));
        assert_int_equal(mapping.control.data_tail, mapping.control.data_head);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_wrap_and_their_space_is_given_back)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
