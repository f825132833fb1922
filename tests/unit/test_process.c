#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "percore/base/cpuset.h"
#include "percore/base/process.h"
#include "percore/base/sysfs.h"
#include "support/pmu_tree.h"

/* More than one read of the directory, and of the children file, returns. */
enum {
    THREAD_COUNT = 40,
    CHILD_COUNT = 70,
};

struct census {
    size_t own_threads, others;
};

/* Everything that is started here waits until this pipe closes. */
static int hold[2];

static void *wait_for_release(void *unused)
{
    char byte;

    while (read(hold[0], &byte, 1) > 0)
        continue;
    return unused;
}

static void count_thread(pid_t process, pid_t thread, void *context)
{
    struct census *const census = context;

    census->own_threads += process == getpid();
    census->others += process != getpid() && process == thread;
}

static void each_field_comes_from_its_place(void **state)
{
    struct process_stat stat;

    /* From the fourth on, each field holds its own number. */
    pmu_tree_write(*state, "/proc/7/stat",
                   "7 (a) R 1 (b) S 4 5 6 7 -1 9 10 11 12 13 14 15 16 17 -18 19 20 21 22 23 24 25 "
                   "26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41\n");
    pmu_tree_write(*state, "/proc/8/stat", "8 (cut) S 4 5 6\n");
    assert_true(process_read_stat(7, 0, &stat));
    assert_string_equal(stat.name, "a) R 1 (b");
    assert_int_equal(stat.state, 'S');
    assert_int_equal(stat.faults, 10 + 12);
    assert_int_equal(stat.reaped_faults, 11 + 13);
    assert_int_equal(stat.user_ticks, 14);
    assert_int_equal(stat.system_ticks, 15);
    assert_int_equal(stat.reaped_user_ticks, 16);
    assert_int_equal(stat.reaped_system_ticks, 17);
    assert_int_equal(stat.last_cpu, 39);
    assert_false(process_read_stat(8, 0, &stat));
    assert_false(process_read_stat(9, 0, &stat));
    assert_false(process_each_thread(9, true, count_thread, NULL));
}

static void odd_names_do_not_shift_the_fields(void **state)
{
    static const char *const names[] = {"a) R 1 (b", "x,\"y", "a\nb\x1b[2J", "\xff", ")", ""};
    const uint32_t cpu = (uint32_t)sched_getcpu();
    struct cpuset original, here = {0};
    struct process_stat stat;

    (void)state;
    cpuset_add(&here, cpu);
    assert_true(affinity_get(0, &original) && affinity_set(0, &here));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        prctl(PR_SET_NAME, names[i]);
        assert_true(process_read_stat(getpid(), gettid(), &stat));
        assert_string_equal(stat.name, names[i]);
        assert_int_equal(stat.state, 'R');
        assert_int_equal(stat.last_cpu, cpu);
    }
    affinity_set(0, &original);
}

static void threads_and_descendants_are_visited(void **state)
{
    pthread_t threads[THREAD_COUNT];
    struct census before = {0}, alone = {0}, tree = {0};
    int ready[2];
    char byte;

    (void)state;
    assert_int_equal(pipe(hold) | pipe(ready), 0);
    assert_true(process_each_thread(getpid(), false, count_thread, &before));
    for (size_t i = 0; i < CHILD_COUNT; i++) {
        if (fork() != 0)
            continue;
        close(hold[1]);
        if (i == 0)
            fork();
        close(ready[1]);
        wait_for_release(NULL);
        wait(NULL);
        _exit(0);
    }
    close(ready[1]);
    assert_int_equal(read(ready[0], &byte, 1), 0);
    for (size_t i = 0; i < THREAD_COUNT; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, wait_for_release, NULL), 0);

    process_each_thread(getpid(), false, count_thread, &alone);
    process_each_thread(getpid(), true, count_thread, &tree);
    close(hold[1]);
    for (size_t i = 0; i < THREAD_COUNT; i++)
        pthread_join(threads[i], NULL);
    while (wait(NULL) > 0)
        continue;

    /* A sanitizer may start a thread of its own along with our first. */
    assert_in_range(alone.own_threads - before.own_threads, THREAD_COUNT, THREAD_COUNT + 1);
    assert_int_equal(alone.others, 0);
    assert_int_equal(tree.own_threads, alone.own_threads);
    assert_int_equal(tree.others, CHILD_COUNT + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(each_field_comes_from_its_place, pmu_tree_setup,
                                        pmu_tree_teardown),
        cmocka_unit_test(odd_names_do_not_shift_the_fields),
        cmocka_unit_test(threads_and_descendants_are_visited),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
