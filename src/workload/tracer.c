#include "tracer.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "percore/base/sysfs.h"
#include "percore/base/text.h"

enum {
    PID_LIMIT = 1 << 22, /* the largest pid_max */
    SKIP_MASK_BITS = 64,
    EVENT_SHIFT = 16,
    ENVIRONMENT_BYTES = 2 << 20, /* all that exec takes under the usual stack limit */
};

struct traced_task {
    pid_t process;            /* 0 for a main thread, and until a thread is pinned */
    bool pins_late;           /* This main thread is pinned only when it creates a thread. */
    int held_status;          /* the wait status, if it stopped before its creator did */
    uint32_t created, placed; /* In a main thread, these count its process's threads. */
};

struct tracer {
    const struct tracer_plan *plan;
    struct traced_task *tasks; /* indexed by thread ID; untouched pages take no memory */
};

static bool is_thread_of(pid_t process, pid_t id)
{
    return syscall(SYS_tgkill, process, id, 0) == 0;
}

static bool is_main_thread(pid_t id)
{
    return is_thread_of(id, id) || errno != ESRCH;
}

static void resume(pid_t id, int status)
{
    const int event = status >> EVENT_SHIFT;

    /* A task that was stopped by a signal must stay so until SIGCONT. */
    if (event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP)
        ptrace(PTRACE_LISTEN, id, 0L, 0L);
    else
        ptrace(PTRACE_CONT, id, 0L, event ? 0L : (long)WSTOPSIG(status));
}

static void pin(const struct tracer *tracer, pid_t id, const struct cpu_list *cpus)
{
    const struct cpuset set = cpuset_from_list(cpus);

    if (!affinity_set(id, &set) && errno != ESRCH)
        tracer->plan->counts->refused++;
}

/* Moves a thread between the first CPU and the whole list, unless it has set its own affinity. */
static void repin(const struct tracer *tracer, pid_t id, size_t old_count, size_t new_count)
{
    uint32_t *const cpus = tracer->plan->pinning.cpus.cpus;
    const struct cpuset expected = cpuset_from_list(&(struct cpu_list){cpus, old_count});
    struct cpuset present;

    if (affinity_get(id, &present) && cpuset_equal(&present, &expected))
        pin(tracer, id, &(struct cpu_list){cpus, new_count});
}

const char *openmp_affinity_variable(const char *variable)
{
    static const struct {
        const char *name, *harmless_value;
    } variables[] = {
        {"OMP_PROC_BIND", "false"},
        {"OMP_PLACES", ""},
        {"GOMP_CPU_AFFINITY", ""},
        {"KMP_AFFINITY", "disabled"},
    };

    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (!text_starts_with(variable, variables[i].name))
            continue;

        const char *const rest = variable + strlen(variables[i].name);

        if (rest[0] == '=' && rest[1] && strcasecmp(rest + 1, variables[i].harmless_value) != 0)
            return variables[i].name;
    }
    return NULL;
}

static const char *affinity_variable_of(pid_t id)
{
    static char environment[ENVIRONMENT_BYTES + 1];
    const int fd = sysfs_open("/proc/%d/environ", id);
    const char *name = NULL;

    if (fd < 0)
        return NULL;

    const ssize_t length = read(fd, environment, ENVIRONMENT_BYTES);

    close(fd);
    environment[length > 0 ? length : 0] = '\0';
    for (ssize_t at = 0; at < length && !name; at += (ssize_t)strlen(environment + at) + 1)
        name = openmp_affinity_variable(environment + at);
    return name;
}

/*
 * OpenMP takes its places from the main thread's affinity. So a program whose OpenMP pins threads
 * itself starts with the whole list, or all its threads would share the first CPU.
 */
static void handle_exec(const struct tracer *tracer, pid_t id)
{
    const char *const variable = affinity_variable_of(id);

    tracer->tasks[id] = (struct traced_task){.pins_late = variable != NULL};
    if (!variable)
        return;
    tracer->plan->counts->affinity_variable = variable;
    repin(tracer, id, 1, tracer->plan->pinning.cpus.count);
}

static void place_thread(const struct tracer *tracer, pid_t creator, pid_t id)
{
    const struct thread_pinning *const pinning = &tracer->plan->pinning;
    struct traced_task *const thread = &tracer->tasks[id];

    thread->process = tracer->tasks[creator].process ?: creator;

    struct traced_task *const process = &tracer->tasks[thread->process];
    const uint32_t number = process->created++;

    if (number == 0 && process->pins_late)
        repin(tracer, thread->process, pinning->cpus.count, 1);
    if (number < SKIP_MASK_BITS && (pinning->skip_mask >> number & 1)) {
        pin(tracer, id, &pinning->cpus);
    } else {
        process->placed++;
        tracer->plan->counts->wrapped += process->placed >= pinning->cpus.count;
        pin(tracer, id,
            &(struct cpu_list){&pinning->cpus.cpus[process->placed % pinning->cpus.count], 1});
    }
    if (thread->held_status)
        resume(id, thread->held_status);
    thread->held_status = 0;
}

static void handle_wait_status(const struct tracer *tracer, pid_t id, int status)
{
    const int event = status >> EVENT_SHIFT;
    unsigned long other = 0;

    if (!WIFSTOPPED(status)) {
        tracer->tasks[id] = (struct traced_task){0};
        return;
    }
    if (event == PTRACE_EVENT_STOP && !tracer->tasks[id].process && !is_main_thread(id)) {
        tracer->tasks[id].held_status = status;
        return;
    }
    if (event && event != PTRACE_EVENT_STOP && ptrace(PTRACE_GETEVENTMSG, id, 0L, &other) == 0) {
        if (event == PTRACE_EVENT_EXEC) { /* `other` is the thread's ID before the exec. */
            tracer->tasks[other] = (struct traced_task){0};
            handle_exec(tracer, id);
        } else if (is_thread_of(tracer->tasks[id].process ?: id, (pid_t)other)) {
            place_thread(tracer, id, (pid_t)other);
        }
    }
    resume(id, status);
}

void tracer_run(const struct tracer_plan *plan)
{
    const long options =
        PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC;
    const struct tracer tracer = {plan, mmap(NULL, PID_LIMIT * sizeof(struct traced_task),
                                             PROT_READ | PROT_WRITE,
                                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)};
    const int cause =
        tracer.tasks != MAP_FAILED && ptrace(PTRACE_SEIZE, plan->command, 0L, options) == 0 ? 0
                                                                                            : errno;
    int status;

    prctl(PR_SET_NAME, "percore-pinner");
    if (write(plan->result_fd, &cause, sizeof(cause)) < 0 || cause)
        _exit(1);
    /* The tracer may outlive percore, and must not keep any pipe open. */
    for (int fd = 0; fd < plan->fd_limit; fd++)
        close(fd);
    for (pid_t id; (id = (pid_t)TEMP_FAILURE_RETRY(waitpid(-1, &status, __WALL))) > 0;)
        handle_wait_status(&tracer, id, status);
    _exit(0);
}
