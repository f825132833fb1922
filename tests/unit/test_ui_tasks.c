#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <cmocka.h>

#include "percore/base/number.h"
#include "ui/model/tasks.h"

static double cpu_s(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static _Noreturn void work_in_bursts(void)
{
    for (;;) {
        const double end_s = cpu_s(CLOCK_THREAD_CPUTIME_ID) + 0.003;

        while (cpu_s(CLOCK_THREAD_CPUTIME_ID) < end_s)
            continue;
        raise(SIGSTOP);
    }
}

static struct proc_task scan_when_stopped(struct task_list *list, pid_t pid)
{
    assert_int_equal(waitpid(pid, NULL, WUNTRACED), pid);
    assert_true(tasks_scan(list, &(struct process_tree){.root = pid}, UINT64_MAX));
    return list->finished.tasks[0];
}

static void a_share_holds_work_that_is_shorter_than_a_clock_tick(void **state)
{
    const pid_t pid = fork();
    struct task_list list = {0};
    clockid_t clock;

    (void)state;
    if (pid == 0)
        work_in_bursts();
    assert_int_equal(clock_getcpuclockid(pid, &clock), 0);

    const struct proc_task before = scan_when_stopped(&list, pid);
    const double start_s = cpu_s(clock);

    kill(pid, SIGCONT);

    const struct proc_task after = scan_when_stopped(&list, pid);
    const double worked_s = cpu_s(clock) - start_s;

    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
    tasks_free(&list);
    assert_true(fabs(after.share / 100 * seconds_from_ns(after.read_ns - before.read_ns) -
                     worked_s) < 0.001);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_share_holds_work_that_is_shorter_than_a_clock_tick),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
