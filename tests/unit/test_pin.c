/* Pinning on a machine larger than any at hand, with the kernel's two calls replaced. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sched.h>
#include <string.h>

#include "percore/workload/workload.h"

static unsigned char kernel_mask[CPU_LIMIT / 8];

int sched_setaffinity(pid_t thread, size_t bytes, const cpu_set_t *set) /* NOLINT: glibc's names */
{
    (void)thread;
    memset(kernel_mask, 0, sizeof(kernel_mask));
    memcpy(kernel_mask, set, bytes);
    return 0;
}

int sched_getaffinity(pid_t thread, size_t bytes, cpu_set_t *set) /* NOLINT: glibc's names */
{
    (void)thread;
    memcpy(set, kernel_mask, bytes);
    return 0;
}

static void a_pin_to_cpu_1279_sets_that_bit_alone(void **state)
{
    static char *const command[] = {"true", NULL};
    static const unsigned char wanted[sizeof(kernel_mask)] = {[1279 / 8] = 1 << 1279 % 8};
    struct cpuset pin;
    struct error error;

    (void)state;
    memset(kernel_mask, 0xff, 4096 / 8);
    assert_true(cpuset_parse("1279", &pin));

    const struct saved_process_state saved_state = process_state_save();
    struct workload *const workload = workload_prepare(
        &(struct launch){command, .saved_state = &saved_state, .pin = &pin}, &error);

    assert_non_null(workload);
    assert_memory_equal(kernel_mask, wanted, sizeof(wanted));
    workload_free(workload);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_pin_to_cpu_1279_sets_that_bit_alone)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
