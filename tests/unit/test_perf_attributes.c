/* What perf_event_open is asked for, where no guest has the driver to answer. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "percore/source/perf/event.h"

static bool excludes_guests(const char *pmu_name)
{
    const struct pmu pmu = {.name = pmu_name, .type = 8, .kind = PMU_CORE};
    const struct encoding encoding = {(const struct pmu *const[]){&pmu}, 1, .type = pmu.type};

    return perf_attributes(&encoding, MODE_ALL, &(struct perf_location){.pid = -1}, true)
        .exclude_guest;
}

static void only_apples_events_exclude_guests(void **state)
{
    (void)state;
    assert_true(excludes_guests("apple_firestorm_pmu"));
    assert_true(excludes_guests("apple_blizzard_pmu"));
    assert_false(excludes_guests("armv8_pmuv3_0"));
    assert_false(excludes_guests("cpu"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_apples_events_exclude_guests)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
