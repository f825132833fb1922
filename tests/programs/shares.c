/*
 * Spends known shares of its CPU time in functions of known names. The tests build it in many ways.
 *
 *   shares spin SECONDS          70 % in heavy_function, and 30 % in light_function
 *   shares even SECONDS          35 % and 65 %
 *   shares fork SECONDS          spins in a child
 *   shares exec SECONDS PATH     spins, and then becomes another build that spins
 *   shares threads SECONDS       one thread is in heavy_function, and one in light_function
 *   shares library SECONDS PATH  loads this file as a library, and spins there
 *   shares faults PAGES          takes that many page faults in faulting_function
 *   shares stub SECONDS          runs the stub of sched_getcpu
 *   shares clock SECONDS         reads the time from the vDSO
 *   shares zeros SECONDS         reads /dev/zero in the kernel
 *   shares jit SECONDS           spins in a copy of its code, which it lists in /tmp/perf-PID.map
 *   shares rates SECONDS CPU     gives its two functions an IPC of 3 and 0.5 on modelled counters
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define OWN_FUNCTION __attribute__((noinline, used)) static

/* A turn is longer than the time between two samples, so chance has little say in the shares. */
#define TURN_S 0.0503

enum {
    STEPS = 100000,
    CODE_BYTES = 4096,
};

typedef uint64_t step_function(uint64_t state, uint64_t steps);

static volatile uint64_t sink;

void spin(double seconds, double heavy_share);

/* The constants differ, or the compiler would merge the two. */
OWN_FUNCTION uint64_t heavy_function(uint64_t state, uint64_t steps)
{
    for (uint64_t i = 0; i < steps; i++)
        state = state * state + 3;
    return state;
}

OWN_FUNCTION uint64_t light_function(uint64_t state, uint64_t steps)
{
    for (uint64_t i = 0; i < steps; i++)
        state = state * state + 5;
    return state;
}

OWN_FUNCTION void faulting_function(volatile char *memory, size_t pages, size_t page_bytes)
{
    for (size_t i = 0; i < pages; i++)
        memory[i * page_bytes] = 1;
}

static double seconds_of(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double cpu_seconds(void)
{
    return seconds_of(CLOCK_THREAD_CPUTIME_ID);
}

/* The pointer is volatile, so that the compiler makes no clone of the function. */
static void run_until(step_function *volatile function, double end_s)
{
    while (cpu_seconds() < end_s)
        sink = function(sink, STEPS);
}

void spin(double seconds, double heavy_share)
{
    const double start_s = cpu_seconds();

    for (int turn = 0; turn * TURN_S < seconds; turn++) {
        run_until(heavy_function, start_s + (turn + heavy_share) * TURN_S);
        run_until(light_function, start_s + (turn + 1) * TURN_S);
    }
}

static int run_spin(double seconds, const char *unused)
{
    (void)unused;
    spin(seconds, 0.7);
    return 0;
}

static int run_even(double seconds, const char *unused)
{
    (void)unused;
    spin(seconds, 0.35);
    return 0;
}

static int run_fork(double seconds, const char *unused)
{
    return fork() == 0 ? run_spin(seconds, unused) : wait(NULL) < 0;
}

static int run_exec(double seconds, const char *path)
{
    char text[32];

    snprintf(text, sizeof(text), "%f", seconds);
    spin(seconds, 0.7);
    return execl(path, path, "spin", text, (char *)NULL);
}

static void *run_light_thread(void *seconds)
{
    pthread_setname_np(pthread_self(), "light");
    run_until(light_function, *(double *)seconds);
    return NULL;
}

static int run_threads(double seconds, const char *unused)
{
    pthread_t thread;

    (void)unused;
    if (pthread_create(&thread, NULL, run_light_thread, &seconds) != 0)
        return 1;
    run_until(heavy_function, seconds);
    return pthread_join(thread, NULL);
}

static int run_library(double seconds, const char *path)
{
    usleep(150000);

    void *const library = dlopen(path, RTLD_NOW);
    void (*const its_spin)(double, double) = library ? dlsym(library, "spin") : NULL;

    if (its_spin)
        its_spin(seconds, 0.7);
    return !its_spin;
}

static int run_faults(double pages, const char *unused)
{
    void (*const volatile touch)(volatile char *, size_t, size_t) = faulting_function;
    const size_t page_bytes = (size_t)getpagesize(), bytes = (size_t)pages * page_bytes;
    char *const memory =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    (void)unused;
    if (memory == MAP_FAILED)
        return 1;
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    touch(memory, (size_t)pages, page_bytes);
    return 0;
}

#ifdef __x86_64__
static void leave(int signal)
{
    (void)signal;
    _exit(0);
}

/* A CPU may never be interrupted at a stub's one jump, so the stub is made to jump to itself. */
static void loop_in_stub(double seconds)
{
    const long microseconds = (long)(seconds * 1e6);
    const struct itimerval timer = {.it_value = {microseconds / 1000000, microseconds % 1000000}};
    char *stub;
    int32_t distance;

    __asm__("lea sched_getcpu@PLT(%%rip), %0" : "=r"(stub));

    char *const operand = (char *)memmem(stub, 16, "\xff\x25", 2) + 2;

    memcpy(&distance, operand, sizeof(distance));

    char *const slot = operand + sizeof(distance) + distance;

    mprotect(slot - (uintptr_t)slot % 4096, 4096, PROT_READ | PROT_WRITE);
    memcpy(slot, &stub, sizeof(stub));
    signal(SIGVTALRM, leave);
    setitimer(ITIMER_VIRTUAL, &timer, NULL);
}
#endif

static int run_stub(double seconds, const char *unused)
{
    (void)unused;
#ifdef __x86_64__
    loop_in_stub(seconds);
#endif
    while (cpu_seconds() < seconds)
        for (int i = 0; i < STEPS; i++)
            sink += (uint64_t)sched_getcpu();
    return 0;
}

static int run_clock(double seconds, const char *unused)
{
    (void)unused;
    while (cpu_seconds() < seconds)
        for (int i = 0; i < STEPS; i++)
            sink += (uint64_t)time(NULL);
    return 0;
}

static int run_zeros(double seconds, const char *unused)
{
    static char block[1 << 20];
    const int fd = open("/dev/zero", O_RDONLY | O_CLOEXEC);

    (void)unused;
    while (cpu_seconds() < seconds && read(fd, block, sizeof(block)) > 0)
        continue;
    return close(fd);
}

/* The first line is outdated by the second, as when a runtime compiles a function again. */
static int run_jit(double seconds, const char *unused)
{
    char *const code = mmap(NULL, CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char path[64];

    (void)unused;
    snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

    FILE *const map = code == MAP_FAILED ? NULL : fopen(path, "we");

    if (!map)
        return 1;
    memcpy(code, (const void *)heavy_function, 128);
    __builtin___clear_cache(code, code + CODE_BYTES);
    fprintf(map, "%jx 1000 outdated\n%jx 80 JS:*compiled file.js:12\n", (uintmax_t)(uintptr_t)code,
            (uintmax_t)(uintptr_t)code);
    fclose(map);
    run_until((step_function *)code, seconds);
    usleep(300000);
    return unlink(path);
}

/* Intel and AMD have different codes for cycles. */
static void set_instruction_rate(int fd, const char *cpu, uint64_t per_second)
{
    dprintf(fd, "rate cpu 0x3c %s 2000000000\nrate cpu 0x76 %s 2000000000\nrate cpu 0xc0 %s %ju\n",
            cpu, cpu, cpu, (uintmax_t)per_second);
}

static int run_rates(double seconds, const char *cpu)
{
    const int fd = open("/proc/simpmu", O_WRONLY | O_CLOEXEC);
    const double start_s = cpu_seconds(), turn_s = 4 * TURN_S;

    for (int turn = 0; fd >= 0 && turn * turn_s < seconds; turn++) {
        set_instruction_rate(fd, cpu, 6000000000);
        run_until(heavy_function, start_s + (turn + 0.7) * turn_s);
        set_instruction_rate(fd, cpu, 1000000000);
        run_until(light_function, start_s + (turn + 1) * turn_s);
    }
    return close(fd);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(double amount, const char *argument);
    } jobs[] = {{"spin", run_spin},       {"even", run_even},       {"fork", run_fork},
                {"threads", run_threads}, {"library", run_library}, {"faults", run_faults},
                {"stub", run_stub},       {"exec", run_exec},       {"clock", run_clock},
                {"zeros", run_zeros},     {"jit", run_jit},         {"rates", run_rates}};

    for (size_t i = 0; argc >= 3 && i < sizeof(jobs) / sizeof(*jobs); i++)
        if (strcmp(argv[1], jobs[i].name) == 0)
            return jobs[i].run(strtod(argv[2], NULL), argv[3]);
    fputs("usage: shares JOB AMOUNT [ARGUMENT]\n", stderr);
    return 2;
}
