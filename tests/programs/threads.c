/*
 * threads N: creates N threads, one after another, and prints the CPUs that the main thread and
 * then each of them may run on, a line each. A thread asks before it does anything else.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_THREADS = 256
};

static void *ask(void *cpus)
{
    sched_getaffinity(0, sizeof(cpu_set_t), cpus);
    return NULL;
}

int main(int argc, char **argv)
{
    static cpu_set_t cpus[1 + MOST_THREADS];
    const long count = argc == 2 ? strtol(argv[1], NULL, 10) : -1;

    if (count < 0 || count > MOST_THREADS)
        errx(1, "usage: threads N");
    for (long i = 1; i <= count; i++) {
        pthread_t thread;

        if (pthread_create(&thread, NULL, ask, &cpus[i]) || pthread_join(thread, NULL))
            errx(1, "cannot run a thread");
    }
    ask(&cpus[0]);
    for (long i = 0; i <= count; i++) {
        for (size_t cpu = 0, printed = 0; cpu < CPU_SETSIZE; cpu++)
            if (CPU_ISSET(cpu, &cpus[i]))
                printf("%s%zu", printed++ ? "," : "", cpu);
        putchar('\n');
    }
    return 0;
}
