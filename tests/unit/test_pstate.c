/* Records of power:pstate_sample in the layouts of Linux 3.14 and of today. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <string.h>

#include "percore/base/number.h"
#include "source/pstate/format.h"

#define FIELD(declaration, offset, size) \
    "\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:0;\n"
#define FORMAT(id, fields)                                                                  \
    "name: pstate_sample\nID: " #id "\nformat:\n" FIELD("unsigned short common_type", 0, 2) \
        FIELD("int common_pid", 4, 4) "\n" FIELD("u32 core_busy", 8, 4)                     \
            FIELD("u32 scaled_busy", 12, 4) fields "\nprint fmt: \"%u\", REC->core_busy\n"

static const char old_format[] =
    FORMAT(151, FIELD("u32 state", 16, 4) FIELD("u64 mperf", 24, 8) FIELD("u64 aperf", 32, 8)
                    FIELD("u32 freq", 40, 4));
static const char new_format[] =
    FORMAT(470, FIELD("u32 from", 16, 4) FIELD("u32 to", 20, 4) FIELD("u64 mperf", 24, 8)
                    FIELD("u64 aperf", 32, 8) FIELD("u64 tsc", 40, 8) FIELD("u32 freq", 48, 4)
                        FIELD("u32 io_boost", 52, 4));

/* Decodes 32-bit words from an odd address, as perf delivers them. */
static struct pstate_record decode(const char *text, const uint32_t *words, size_t bytes,
                                   uint64_t id)
{
    struct pstate_format format;
    struct pstate_record record = {0};
    unsigned char raw[65];

    memcpy(raw + 1, words, bytes);
    assert_true(pstate_format_parse(text, &format));
    assert_int_equal(format.id, id);
    assert_false(pstate_format_decode(&format, raw + 1, bytes - 5, &record));
    assert_true(pstate_format_decode(&format, raw + 1, bytes, &record));
    return record;
}

static void fields_are_found_by_name(void **state)
{
    static const uint32_t old_words[] = {0, 0, 22, 97, 8, 0, 35000000, 0, 7700000, 0, 770000};
    static const uint32_t new_words[] = {0, 0, 110, 50, 20, 35, 5, 1, 9, 0, 7, 2, 3400000, 0};
    const struct pstate_record old = decode(old_format, old_words, sizeof(old_words), 151);
    const struct pstate_record new = decode(new_format, new_words, sizeof(new_words), 470);
    struct pstate_format format;

    (void)state;
    assert_true(!old.has_from && old.to == 8 && old.mperf == 35000000 && old.tsc == 0);
    assert_int_equal(old.khz, 770000);
    assert_true(new.has_from &&new.from == 20 && new.to == 35 && new.khz == 3400000);
    assert_true(new.mperf == (UINT64_C(1) << 32) + 5 && new.tsc == (UINT64_C(2) << 32) + 7);
    assert_false(pstate_format_parse(FORMAT(1, FIELD("u32 other", 16, 4)), &format));
}

static void the_state_is_a_mean_over_time(void **state)
{
    static const uint64_t states[] = {8, 8, 32, 8};
    struct pstate_sums sums = {0};
    const struct reading *const level = &sums.totals[PSTATE_STATE];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(states); i++)
        pstate_add(&sums, &(struct pstate_record){.time_ns = (i + 1) * NS_PER_S, .to = states[i]});
    pstate_advance(&sums, 5 * NS_PER_S);
    assert_int_equal(sums.totals[PSTATE_CHANGES].count, 2);
    assert_int_equal(level->counted_ns, 4 * NS_PER_S); /* before the first it is not known */
    assert_int_equal(level->count / (level->counted_ns / NS_PER_US), (8 + 8 + 32 + 8) / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_found_by_name),
        cmocka_unit_test(the_state_is_a_mean_over_time),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
