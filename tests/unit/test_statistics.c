#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "percore/base/arena.h"
#include "percore/metric/statistics.h"

static struct moments moments_from(const double *values, size_t count)
{
    struct moments moments = {0};

    for (size_t i = 0; i < count; i++)
        moments_pool(&moments, moments_of(1, values[i], NAN));
    return moments;
}

static void students_bound_matches_the_tables(void **state)
{
    static const double table[][2] = {{1, 12.7062}, {2, 4.3027},  {3, 3.1824},   {5, 2.5706},
                                      {10, 2.2281}, {30, 2.0423}, {120, 1.9799}, {2e6, 1.9600}};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(table); i++)
        assert_true(fabs(student_bound(table[i][0]) - table[i][1]) < 1e-4);
}

static void a_small_spread_of_large_counts_is_kept(void **state)
{
    const struct moments moments = moments_from((double[]){1e15 - 1, 1e15, 1e15 + 1}, 3);

    (void)state;
    assert_true(moments.mean == 1e15);
    assert_true(fabs(moments.squares - 2) < 1e-9);
    assert_true(isnan(moments_spread(moments_of(1, 5, 0))));
    assert_true(fabs(moments_spread(moments_of(4, -5, 0.25)) - 0.25) < 1e-12);
}

/* With no variance on one side, the other's two runs leave one degree of freedom. */
static void freedom_follows_the_noisier_side(void **state)
{
    const struct estimate difference = estimate_difference(moments_from((double[]){5, 5, 5, 5}, 4),
                                                           moments_from((double[]){9, 11}, 2));

    (void)state;
    assert_true(difference.value == 5);
    assert_true(fabs(difference.high - 5 - 12.7062) < 1e-4);
}

static struct moments draw(unsigned short *seed, size_t count, double deviation)
{
    struct moments moments = {0};

    while (count--) {
        const double radius = sqrt(-2 * log(1 - erand48(seed)));

        moments_pool(&moments,
                     moments_of(1, 100 + deviation * radius * cos(2 * M_PI * erand48(seed)), 0));
    }
    return moments;
}

static void one_in_twenty_differs_by_chance(void **state)
{
    enum {
        TRIALS = 5000
    };
    static const struct {
        size_t runs[2];
        double deviation;
    } cases[] = {{{5, 5}, 1}, {{10, 10}, 1}, {{5, 20}, 0.2}, {{5, 20}, 5}, {{30, 30}, 3}};
    unsigned short seed[3] = {1, 2, 3};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t different = 0;

        for (size_t trial = 0; trial < TRIALS; trial++) {
            const struct moments base = draw(seed, cases[i].runs[0], 1);
            const struct estimate difference =
                estimate_difference(base, draw(seed, cases[i].runs[1], cases[i].deviation));

            different += difference.low > 0 || difference.high < 0;
        }
        printf("%zu and %zu runs: %.1f %%\n", cases[i].runs[0], cases[i].runs[1],
               100.0 * (double)different / TRIALS);
        assert_in_range(different, TRIALS * 35 / 1000, TRIALS * 65 / 1000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(students_bound_matches_the_tables),
        cmocka_unit_test(a_small_spread_of_large_counts_is_kept),
        cmocka_unit_test(freedom_follows_the_noisier_side),
        cmocka_unit_test(one_in_twenty_differs_by_chance),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
