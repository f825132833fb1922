/*
 * A workload whose true counts are known. It takes the steps that it is given, in order:
 *
 *   cpu N       move to CPU N
 *   fifo N      become a real-time thread of priority N
 *   loop N      N rounds of two instructions, one of them a branch
 *   spin MS     compute until this thread has had MS more milliseconds of CPU time
 *   dodge N     for N of the kernel's ticks, compute in the middle half between two
 *   fault N     N page faults in user mode
 *   nap N       N short sleeps, so N context switches
 *   sleep MS    one long sleep
 *   await FILE  sleep until FILE exists
 *   touch FILE  create FILE
 *   name TEXT   give this thread a name
 *   usage FILE  append this thread's id, CPU time in ns, page faults and switches to FILE
 *   exec PATH   run PATH with the remaining words
 *   forks N     take the remaining steps in N processes, one after another
 *   threads N   take the remaining steps in each of N threads
 *   serial N    the same, but each thread starts when the last has ended
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    STATUS_FAILED = 99,
    MOST_THREADS = 64,
};

static void move_to_cpu(uint64_t cpu)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    if (sched_setaffinity(0, sizeof(set), &set))
        err(STATUS_FAILED, "cannot move");
}

static void loop(uint64_t rounds)
{
#ifdef __aarch64__
    __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(rounds) : : "cc");
#else
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#endif
}

static uint64_t now_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void spin(uint64_t duration_ms)
{
    const uint64_t end_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) + duration_ms * 1000000;

    while (now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
        loop(500000);
}

/* The kernel ticks at whole multiples of the coarse clock's resolution. */
static void dodge(uint64_t tick_count)
{
    struct timespec resolution;

    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);

    const uint64_t tick_ns = (uint64_t)resolution.tv_nsec;

    for (uint64_t i = 0; i < tick_count; i++) {
        const uint64_t start_ns = (now_ns(CLOCK_MONOTONIC) / tick_ns + 1) * tick_ns + tick_ns / 4;
        const struct timespec start = {(time_t)(start_ns / 1000000000),
                                       (long)(start_ns % 1000000000)};

        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &start, NULL);
        while (now_ns(CLOCK_MONOTONIC) < start_ns + tick_ns / 2)
            loop(1000);
    }
}

static void fault(uint64_t count)
{
    const size_t page_bytes = (size_t)getpagesize();
    char *page = mmap(NULL, page_bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (page == MAP_FAILED)
        err(STATUS_FAILED, "mmap");
    for (uint64_t i = 0; i < count; i++) {
        *(volatile char *)page = 1;
        madvise(page, page_bytes, MADV_DONTNEED);
    }
    munmap(page, page_bytes);
}

static void sleep_ms(uint64_t duration_ms)
{
    usleep((useconds_t)(duration_ms * 1000));
}

static void nap(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        sleep_ms(1);
}

static void await(const char *path)
{
    while (access(path, F_OK))
        sleep_ms(10);
}

static void touch(const char *path)
{
    if (close(creat(path, 0666)))
        err(STATUS_FAILED, "%s", path);
}

static void take_name(const char *name)
{
    prctl(PR_SET_NAME, name);
}

static void append_usage(const char *path)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0666);
    struct rusage usage;

    getrusage(RUSAGE_THREAD, &usage);
    if (dprintf(fd, "%ld %ju %ld %ld\n", syscall(SYS_gettid),
                (uintmax_t)now_ns(CLOCK_THREAD_CPUTIME_ID), usage.ru_minflt + usage.ru_majflt,
                usage.ru_nvcsw + usage.ru_nivcsw) < 0)
        err(STATUS_FAILED, "%s", path);
    close(fd);
}

static void become_real_time(uint64_t priority)
{
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){(int)priority}) != 0)
        err(STATUS_FAILED, "cannot become a real-time thread");
}

static const struct step {
    const char *name;
    void (*with_number)(uint64_t number);
    void (*with_path)(const char *path);
} steps[] = {
    {"cpu", move_to_cpu, NULL}, {"fifo", become_real_time, NULL}, {"loop", loop, NULL},
    {"spin", spin, NULL},       {"fault", fault, NULL},           {"nap", nap, NULL},
    {"sleep", sleep_ms, NULL},  {"await", NULL, await},           {"touch", NULL, touch},
    {"dodge", dodge, NULL},     {"name", NULL, take_name},        {"usage", NULL, append_usage},
};

static void take_step(const char *name, const char *operand)
{
    for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++) {
        if (strcmp(name, steps[i].name) != 0)
            continue;
        if (steps[i].with_path)
            steps[i].with_path(operand);
        else
            steps[i].with_number(strtoull(operand, NULL, 10));
        return;
    }
    errx(STATUS_FAILED, "unknown step %s", name);
}

static void *take_steps(void *words);

static void take_steps_in_threads(uint64_t count, char **words)
{
    pthread_t threads[MOST_THREADS];

    for (uint64_t i = 0; i < count; i++)
        if (i == MOST_THREADS || pthread_create(&threads[i], NULL, take_steps, words))
            errx(STATUS_FAILED, "cannot start a thread");
    for (uint64_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

/* Returns true in each child, and false in the parent once the last child has ended. */
static bool fork_in_turn(uint64_t count)
{
    for (; count; count--) {
        const pid_t child = fork();

        if (child == 0)
            return true;
        if (child < 0 || waitpid(child, NULL, 0) < 0)
            err(STATUS_FAILED, "cannot run a process");
    }
    return false;
}

static void *take_steps(void *words)
{
    for (char **word = words; *word; word += 2) {
        if (!word[1])
            errx(STATUS_FAILED, "%s needs an operand", *word);
        if (strcmp(*word, "threads") == 0) {
            take_steps_in_threads(strtoull(word[1], NULL, 10), word + 2);
            break;
        }
        if (strcmp(*word, "serial") == 0) {
            for (uint64_t left = strtoull(word[1], NULL, 10); left; left--)
                take_steps_in_threads(1, word + 2);
            break;
        }
        if (strcmp(*word, "exec") == 0) {
            execvp(word[1], word + 1);
            err(STATUS_FAILED, "%s", word[1]);
        }
        if (strcmp(*word, "forks") != 0)
            take_step(word[0], word[1]);
        else if (!fork_in_turn(strtoull(word[1], NULL, 10)))
            break;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        errx(STATUS_FAILED, "usage: work STEP OPERAND...");
    take_steps(argv + 1);
    return 0;
}
