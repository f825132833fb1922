#include "pinner.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "percore/base/note.h"
#include "percore/base/sysfs.h"
#include "percore/base/text.h"
#include "tracer.h"

struct pinner {
    struct tracer_plan plan;
    pid_t tracer;      /* or 0 */
    const char *added; /* the variables added to the environment, or NULL */
};

static bool sets_openmp_affinity(char *const *environment)
{
    while (*environment && !openmp_affinity_variable(*environment))
        environment++;
    return *environment;
}

static void set_default(struct arena *arena, struct pinner *pinner, char *const **environment,
                        const char *name, const char *value)
{
    size_t count = 0;

    if (getenv(name))
        return;
    while ((*environment)[count])
        count++;

    char **const longer = ARENA_NEW(arena, char *, count + 2);

    memcpy(longer, *environment, count * sizeof(*longer));
    longer[count] = arena_printf(arena, "%s=%s", name, value);
    pinner->added = text_join(arena, pinner->added, " and ", longer[count]);
    *environment = longer;
}

struct pinner *pinner_new(struct arena *arena, const struct thread_pinning *pinning,
                          char *const **environment)
{
    struct pinner *const pinner = ARENA_NEW(arena, struct pinner, 1);
    void *const counts = mmap(NULL, sizeof(struct tracer_counts), PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    pinner->plan.pinning = *pinning;
    pinner->plan.counts = must_have(counts == MAP_FAILED ? NULL : counts);
    set_default(arena, pinner, environment, "OMP_NUM_THREADS",
                arena_printf(arena, "%zu", pinning->cpus.count));
    /* Otherwise LLVM's and Intel's OpenMP would put every thread on the main thread's CPU. */
    if (!sets_openmp_affinity(*environment))
        set_default(arena, pinner, environment, "KMP_AFFINITY", "disabled");
    return pinner;
}

static int descriptor_table_size(void)
{
    struct arena arena = {0};
    const char *const field = sysfs_field(sysfs_text(&arena, "/proc/self/status"), "FDSize");
    const long size = field ? strtol(field, NULL, 10) : FD_SETSIZE;

    arena_free(&arena);
    return (int)size;
}

/* Returns 0 once the command is traced, or else an errno. */
static int fork_tracer(struct pinner *pinner)
{
    int result[2];

    if (pipe2(result, O_CLOEXEC) != 0)
        return errno;
    pinner->plan.result_fd = result[1];
    pinner->plan.fd_limit = descriptor_table_size();
    pinner->tracer = fork_with_signals_blocked();
    if (pinner->tracer == 0)
        tracer_run(&pinner->plan);

    int cause = errno;

    close(result[1]);
    if (pinner->tracer > 0 && TEMP_FAILURE_RETRY(read(result[0], &cause, sizeof(cause))) <= 0)
        cause = EPERM; /* A seccomp filter may have killed the tracer. */
    close(result[0]);
    return cause;
}

pid_t pinner_start(struct pinner *pinner, pid_t command, struct error *error)
{
    pinner->plan.command = command;

    const int cause = fork_tracer(pinner);

    if (!cause)
        return pinner->tracer;
    error_set(error, STATUS_UNMEASURABLE,
              "cannot pin the command's threads: ptrace: %s (a debugger, a seccomp filter or "
              "kernel.yama.ptrace_scope above 1 forbids it)",
              strerror(cause));
    return -1;
}

void pinner_announce(const struct pinner *pinner)
{
    if (pinner->added)
        note("the command runs with %s", pinner->added);
}

void pinner_report(const struct pinner *pinner)
{
    const uint32_t wrapped = pinner->plan.counts->wrapped, refused = pinner->plan.counts->refused;
    const char *const affinity_variable = pinner->plan.counts->affinity_variable;

    if (affinity_variable)
        note("%s is set, so OpenMP moves its threads itself; unset it to get the list's order",
             affinity_variable);
    if (wrapped)
        note("the list of %zu CPUs was used up, so %u more thread%s went round it again",
             pinner->plan.pinning.cpus.count, wrapped, wrapped == 1 ? "" : "s");
    if (refused)
        note("%u thread%s could not be pinned: a CPU went offline or left the cpuset", refused,
             refused == 1 ? "" : "s");
}

void pinner_free(struct pinner *pinner, bool is_needed)
{
    if (!pinner)
        return;
    /* A tracer that has ended may have been reaped as an orphan, and its PID reused. */
    if (!is_needed && pinner->tracer > 0 && waitpid(pinner->tracer, NULL, WNOHANG) == 0) {
        kill(pinner->tracer, SIGKILL);
        (void)TEMP_FAILURE_RETRY(waitpid(pinner->tracer, NULL, 0));
    }
    munmap(pinner->plan.counts, sizeof(*pinner->plan.counts));
}
