/*
 * Marked regions whose counts are known.
 *
 *   regions known            nested, recursive and overlapping regions
 *   regions threads N        N threads that move between the CPUs within a region
 *   regions uneven           threads with 1, 2 and 3 parts of the work
 *   regions reversed         threads with 1000, 2000 and 3000 faults, of which the last marks first
 *   regions successors N     N programs by exec, each with a child that it does not wait for
 *   regions serial N         N threads, one after the other and at most 4000 a second
 *   regions loop NAME N      a region of N iterations of two instructions, and an empty one
 *   regions spin NAME MS [N] N calls, each of MS of CPU time
 *   regions killed           five calls, and then SIGKILL within the sixth
 *   regions misused          an end without a begin, and a begin without an end
 *   regions forked           regions before, in the child of, and after a fork
 *   regions closed           closes all descriptors, and checks that its new files are left alone
 *   regions signalled        markers in a signal handler that interrupts markers
 *   regions names N          N different regions
 *   regions strict N         N calls under a seccomp filter, which ends it at any system call
 *   regions scribble SEED    overwrites the shared memory, and tries to cut it short
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "percore/marker.h"
#include "percore/marker/layout.h"

enum {
    MOST_THREADS = 1024,
    MOVES = 20,
};

static char **arguments;
static pthread_barrier_t barrier;

static long number_at(int index, long otherwise)
{
    return arguments[index] ? strtol(arguments[index], NULL, 10) : otherwise;
}

static double cpu_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void spin_until(double end_ms)
{
    while (cpu_ms() < end_ms)
        for (volatile int i = 0; i < 2000; i++)
            continue;
}

static void fault(size_t pages)
{
    const size_t page_bytes = (size_t)getpagesize();
    char *const memory =
        mmap(NULL, pages * page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    madvise(memory, pages * page_bytes, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        ((volatile char *)memory)[i * page_bytes] = 1;
    munmap(memory, pages * page_bytes);
}

/* Takes that much CPU time in all, and that many page faults. */
static void work(double time_ms, size_t pages)
{
    const double end_ms = cpu_ms() + time_ms;

    if (pages)
        fault(pages);
    spin_until(end_ms);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void recurse(int depth)
{
    percore_region_begin("recursive");
    work(20, 200);
    if (depth > 1)
        recurse(depth - 1);
    percore_region_end("recursive");
}

static int known(void)
{
    percore_region_begin("outer");
    work(100, 1000);
    for (int i = 0; i < 4; i++) {
        percore_region_begin("inner");
        work(25, 500);
        percore_region_end("inner");
    }
    percore_region_end("outer");
    recurse(5);
    percore_region_begin("first");
    work(50, 300);
    percore_region_begin("second");
    work(50, 400);
    percore_region_end("first");
    work(100, 500);
    percore_region_end("second");
    percore_region_begin("asleep");
    usleep(100000);
    percore_region_end("asleep");
    work(50, 700);
    return 0;
}

static void *move_around(void *number)
{
    cpu_set_t allowed, next;
    size_t cpu = *(size_t *)number;

    sched_getaffinity(0, sizeof(allowed), &allowed);
    pthread_barrier_wait(&barrier);
    for (int round = 0; round < 2; round++) {
        percore_region_begin("solve");
        const double start_ms = cpu_ms();

        for (int i = 1; i <= MOVES; i++) {
            do
                cpu = (cpu + 1) % CPU_SETSIZE;
            while (!CPU_ISSET(cpu, &allowed));
            CPU_ZERO(&next);
            CPU_SET(cpu, &next);
            sched_setaffinity(0, sizeof(next), &next);
            fault(25);
            spin_until(start_ms + 50.0 * i / MOVES);
        }
        percore_region_end("solve");
    }
    pthread_barrier_wait(&barrier);
    return NULL;
}

static void *work_unevenly(void *number)
{
    char name[16];

    snprintf(name, sizeof(name), "part%zu", *(size_t *)number + 1);
    prctl(PR_SET_NAME, name);
    percore_region_begin("other work");
    work(20, 0);
    percore_region_end("other work");
    pthread_barrier_wait(&barrier);
    percore_region_begin("solve");
    work(50 * ((double)*(size_t *)number + 1), 0);
    percore_region_end("solve");
    pthread_barrier_wait(&barrier);
    return NULL;
}

static int run_threads(void *(*function)(void *), size_t count)
{
    pthread_t threads[MOST_THREADS];
    size_t numbers[MOST_THREADS];

    pthread_barrier_init(&barrier, NULL, (unsigned)count);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = i;
        pthread_create(&threads[i], NULL, function, &numbers[i]);
    }
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}

static int threads(void)
{
    return run_threads(move_around, (size_t)number_at(0, 8));
}

static int uneven(void)
{
    return run_threads(work_unevenly, 3);
}

static void *mark_late(void *number)
{
    usleep(30000 * (2 - (useconds_t) * (size_t *)number));
    percore_region_begin("solve");
    fault(1000 * (*(size_t *)number + 1));
    percore_region_end("solve");
    return NULL;
}

static int reversed(void)
{
    return run_threads(mark_late, 3);
}

static void *call_briefly(void *unused)
{
    for (int i = 0; i < 8; i++) {
        const char name[] = {(char)('a' + i), '\0'};

        percore_region_begin(name);
        percore_region_end(name);
    }
    return unused;
}

static int serial(void)
{
    for (long i = number_at(0, 1); i > 0; i--) {
        run_threads(call_briefly, 1);
        usleep(250);
    }
    return 0;
}

static int loop(void)
{
    for (long iterations = number_at(1, 1), round = 0; round < 2; round++, iterations = 0) {
        const char *const name = round ? "empty" : arguments[0];
        long rest = iterations + 1;

        percore_region_begin(name);
#ifdef __aarch64__
        __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(rest)::"cc");
#else
        __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rest)::"cc");
#endif
        percore_region_end(name);
    }
    return 0;
}

static void call(const char *name, double time_ms)
{
    percore_region_begin(name);
    work(time_ms, 100);
    percore_region_end(name);
}

static int spin(void)
{
    for (long i = number_at(2, 1); i > 0; i--)
        call(arguments[0], (double)number_at(1, 1));
    return 0;
}

static int successors(void)
{
    char rest[24];

    call("exec", 50);
    const pid_t child = fork();

    if (!child) {
        call("child", 50);
        _exit(0);
    }
    waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT);
    snprintf(rest, sizeof(rest), "%ld", number_at(0, 1) - 1);
    return number_at(0, 1) > 1 && execl("/proc/self/exe", "regions", "successors", rest, NULL);
}

static int killed(void)
{
    for (int i = 0; i < 5; i++)
        call("step", 20);
    percore_region_begin("step");
    work(20, 100);
    return raise(SIGKILL);
}

static int misused(void)
{
    percore_region_begin("good");
    percore_region_end("good");
    percore_region_end("never begun");
    percore_region_end("never begun");
    percore_region_begin("left open");
    percore_region_begin(NULL);
    percore_region_end(NULL);
    errno = EDOM;
    percore_region_begin("good");
    percore_region_end("good");
    return errno != EDOM;
}

/* The second child comes of a bare system call, for which the C library runs no handlers. */
static int forked(void)
{
    int status = 0;

    call("parent", 50);
    for (int i = 0; i < 2 && !status; i++) {
        if ((i ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork()) == 0) {
            call("child", 40);
            _exit(0);
        }
        wait(&status);
    }
    call("parent", 50);
    return status != 0;
}

static int closed(void)
{
    int ends[2];
    char byte;

    call("before", 20);
    for (int fd = STDERR_FILENO + 1; fd < 1024; fd++)
        close(fd);
    if (pipe2(ends, O_NONBLOCK) != 0 || write(ends[1], "x", 1) != 1)
        return 1;
    call("after", 50);
    return read(ends[0], &byte, 1) != 1;
}

static volatile sig_atomic_t handled_count;

static void mark_in_handler(int number)
{
    (void)number;
    /* NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c) */
    percore_region_begin("handler");
    percore_region_end("handler");
    /* NOLINTEND(bugprone-signal-handler,cert-sig30-c) */
    handled_count++;
}

static int signalled(void)
{
    const struct itimerval often = {{0, 200}, {0, 200}};
    long calls = 0;

    signal(SIGALRM, mark_in_handler);
    setitimer(ITIMER_REAL, &often, NULL);
    for (; handled_count < 500; calls++) {
        percore_region_begin("main");
        percore_region_end("main");
    }
    signal(SIGALRM, SIG_IGN);
    fprintf(stderr, "calls %ld %d\n", calls, (int)handled_count);
    return 0;
}

static int names(void)
{
    char name[400];

    for (long i = number_at(0, 1); i > 0; i--) {
        snprintf(name, sizeof(name), "%*s%ld", (int)number_at(1, 0), "", i);
        percore_region_begin(name);
        percore_region_end(name);
    }
    return 0;
}

static int strict(void)
{
    struct sock_filter only_exit[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
    };

    call("strict", 1);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, only_exit}) != 0)
        return 1;
    for (long i = number_at(0, 1); i > 1; i--) {
        percore_region_begin("strict");
        for (volatile int j = 0; j < 1000; j++)
            continue;
        percore_region_end("strict");
    }
    _exit(0);
}

static int scribble(void)
{
    const int fd = (int)strtol(strchr(getenv(MARKER_VARIABLE) ?: " -1", ' '), NULL, 10);
    unsigned seed = (unsigned)number_at(0, 0);
    struct stat file;

    call("good", 1);
    if (fstat(fd, &file) != 0 || ftruncate(fd, 0) == 0)
        return 1;
    struct marker_header *const header =
        mmap(NULL, (size_t)file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    const uint32_t room = header->value_room;
    const size_t record_bytes = marker_record_bytes(room);

    /* Each record starts as a copy of a real one, so that it passes the first checks. */
    for (uint32_t i = 2; i < 2000; i++) {
        char *const record =
            memcpy(marker_record_at(header, room, i),
                   marker_record_at(header, room, header->record_count - 1), record_bytes);

        for (int count = rand_r(&seed) % 40; count > 0; count--) {
            const size_t place = (size_t)rand_r(&seed) % record_bytes;

            memset(record + place, rand_r(&seed), count == 1 ? record_bytes - place : 1);
        }
    }
    for (size_t i = 0; i < offsetof(struct marker_header, sets) + sizeof(*header->sets); i++)
        ((char *)header)[i] = (char)rand_r(&seed);
    _exit(0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(void);
    } modes[] = {{"known", known},          {"threads", threads},     {"uneven", uneven},
                 {"serial", serial},        {"loop", loop},           {"spin", spin},
                 {"killed", killed},        {"misused", misused},     {"forked", forked},
                 {"closed", closed},        {"signalled", signalled}, {"names", names},
                 {"strict", strict},        {"scribble", scribble},   {"reversed", reversed},
                 {"successors", successors}};

    arguments = argv + 2;
    for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes); i++)
        if (strcmp(argv[1], modes[i].name) == 0)
            return modes[i].run();
    fputs("regions: unknown mode\n", stderr);
    return 2;
}
