#include "percore/workload/workload.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "attached.h"
#include "descendants.h"
#include "percore/base/note.h"
#include "percore/base/user.h"
#include "pinner.h"

struct workload {
    struct arena arena;
    pid_t pid;
    bool is_attached;
    struct attached attached;

    const char *program;
    int control_fd; /* the socket to the held child; -1 once that is released */
    struct scrollback *scrollback;
    struct pinner *pinner; /* or NULL */
    struct process_tree tree;
    bool has_ended, reaped, signalled;
    size_t survivor_count; /* when measuring ended */
    pid_t first_survivor;
    int exit_status;
};

static struct workload *workload_new(void)
{
    struct workload *const workload = must_have(malloc(sizeof(*workload)));

    *workload = (struct workload){.control_fd = -1};
    return workload;
}

static bool fail_to_start(const struct workload *workload, int cause, struct error *error)
{
    return error_set(error, STATUS_CANNOT_EXECUTE, "cannot start '%.600s': %s", workload->program,
                     strerror(cause));
}

static bool fork_child(struct workload *workload, const struct launch *launch,
                       struct launch_child *child, struct error *error)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_to_start(workload, errno, error);
    workload->control_fd = ends[0];
    child->control_fd = ends[1];
    workload->pid = fork_with_signals_blocked();
    if (workload->pid == 0) {
        close(ends[0]);
        launch_exec(launch, child);
    }

    const bool started = workload->pid > 0 || fail_to_start(workload, errno, error);

    close(ends[1]);
    return started;
}

static bool pin_child(struct workload *workload, const struct cpuset *pin, struct error *error)
{
    struct arena *const arena = &workload->arena;
    struct cpuset granted = {0};

    if (!affinity_set(workload->pid, pin) || !affinity_get(workload->pid, &granted))
        return error_set(error, STATUS_BAD_INPUT, "cannot pin the command to CPUs %.300s: %s",
                         cpuset_format(arena, pin),
                         errno == EINVAL ? "they are offline or outside our cpuset"
                                         : strerror(errno));
    return cpuset_equal(pin, &granted) ||
           error_set(error, STATUS_BAD_INPUT,
                     "cannot pin the command to CPUs %.300s: the kernel allows only %.300s of them",
                     cpuset_format(arena, pin), cpuset_format(arena, &granted));
}

/* Sets the affinity only if it differs, as an unset mask also covers CPUs that come later. */
static void unpin_child(const struct workload *workload, const struct cpuset *original)
{
    struct cpuset present = {0};

    if (affinity_get(workload->pid, &present) && !cpuset_equal(&present, original))
        affinity_set(workload->pid, original);
}

static void add_earlier_child(struct workload *workload, pid_t process)
{
    struct pid_list *const earlier_children = &workload->tree.earlier_children;

    *ARENA_PUSH(&workload->arena, earlier_children->pids, earlier_children->count) = process;
}

static bool trace_child(struct workload *workload, struct error *error)
{
    char byte;

    if (TEMP_FAILURE_RETRY(read(workload->control_fd, &byte, 1)) != 1)
        return fail_to_start(workload, ESRCH, error);

    const pid_t tracer = pinner_start(workload->pinner, workload->pid, error);

    if (tracer > 0)
        add_earlier_child(workload, tracer);
    return tracer > 0;
}

static char *const *environment_with(struct arena *arena, struct name_list variables)
{
    char **entries = NULL;
    size_t count = 0;

    for (char **entry = user_environment(arena); entry && *entry; entry++) {
        bool is_replaced = false;

        for (size_t i = 0; i < variables.count; i++)
            is_replaced |=
                strncmp(*entry, variables.names[i], strcspn(variables.names[i], "=") + 1) == 0;
        if (!is_replaced)
            *ARENA_PUSH(arena, entries, count) = *entry;
    }
    for (size_t i = 0; i < variables.count; i++)
        *ARENA_PUSH(arena, entries, count) = arena_strdup(arena, variables.names[i]);
    *ARENA_PUSH(arena, entries, count) = NULL;
    return entries;
}

static bool prepare(struct workload *workload, const struct launch *launch, struct error *error)
{
    const struct thread_pinning *const pinning = launch->thread_pinning;
    struct launch_child child = {
        .environment = environment_with(&workload->arena, launch->variables), .scrollback_fd = -1};
    struct cpuset first_cpu = {0};
    const struct cpuset *const pin = pinning ? &first_cpu : launch->pin;

    if (pinning) {
        workload->pinner = pinner_new(&workload->arena, pinning, &child.environment);
        cpuset_add(&first_cpu, pinning->cpus.cpus[0]);
        child.is_traced = pinning->cpus.count > 1; /* New threads inherit a single CPU. */
    }
    if (launch->io == WORKLOAD_IO_SCROLLBACK && (isatty(STDOUT_FILENO) || isatty(STDERR_FILENO))) {
        workload->scrollback = scrollback_open(&child.scrollback_fd, error);
        if (!workload->scrollback)
            return false;
    }
    if (!fork_child(workload, launch, &child, error))
        return false;
    if (!pin)
        unpin_child(workload, &launch->saved_state->affinity);
    return (!pin || pin_child(workload, pin, error)) &&
           (!child.is_traced || trace_child(workload, error));
}

struct workload *workload_prepare(const struct launch *launch, struct error *error)
{
    struct workload *const workload = workload_new();

    workload->program = arena_strdup(&workload->arena, launch->command[0]);
    workload->tree = (struct process_tree){getpid(), true,
                                           .earlier_children = descendants_begin(&workload->arena)};
    if (prepare(workload, launch, error))
        return workload;
    workload_free(workload);
    return NULL;
}

bool workload_release(struct workload *workload, struct error *error)
{
    static const char *const failed_steps[] = {
        [LAUNCH_REDIRECT] = "cannot redirect the input and output of",
        [LAUNCH_BECOME_USER] = "cannot give up percore's rights to run",
        [LAUNCH_EXECUTE] = "cannot run",
    };
    struct launch_failure failure;

    if (workload->control_fd < 0)
        return true;
    /* The thread starts this late so that it inherits an affinity without the measured CPUs. */
    if (workload->scrollback && !scrollback_start(workload->scrollback, error))
        return false;
    if (workload->pinner)
        pinner_announce(workload->pinner);
    send(workload->control_fd, "", 1, MSG_NOSIGNAL);

    /* A successful exec closes the other end. So does a fatal signal, which workload_wait sees. */
    const ssize_t length =
        TEMP_FAILURE_RETRY(read(workload->control_fd, &failure, sizeof(failure)));

    close(workload->control_fd);
    workload->control_fd = -1;
    if (length != sizeof(failure))
        return true;

    const bool searched = failure.cause == ENOENT && !strchr(workload->program, '/');

    return error_set(error, failure.cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE,
                     "%s '%.600s': %s", failed_steps[failure.step], workload->program,
                     searched ? "command not found" : strerror(failure.cause));
}

static void visit_earlier_child(pid_t process, pid_t thread, void *context)
{
    struct workload *const workload = context;

    if (process != workload->pid && thread == process)
        add_earlier_child(workload, process);
}

/* A listed process that descends from another is among its earlier children, so it counts once. */
struct workload *workload_attach(const struct pid_list *pids, struct error *error)
{
    struct workload *const workload = workload_new();
    struct process_tree *const tree = &workload->tree;

    tree->root = pids->pids[0];
    tree->more_roots = (struct pid_list){pids->pids + 1, pids->count - 1};
    workload->is_attached = true;
    for (size_t i = 0; i < pids->count; i++) {
        if (!attached_add(&workload->arena, &workload->attached, pids->pids[i], error)) {
            workload_free(workload);
            return NULL;
        }
        workload->pid = pids->pids[i];
        process_each_thread(workload->pid, true, visit_earlier_child, workload);
    }
    return workload;
}

pid_t workload_pid(const struct workload *workload)
{
    return attached_first_living(&workload->attached) ?: workload->pid;
}

const struct process_tree *workload_tree(const struct workload *workload)
{
    return &workload->tree;
}

bool workload_has_survivors(struct workload *workload)
{
    struct arena arena = {0};
    const struct pid_list survivors =
        descendants_survivors(&arena, workload->pid, &workload->tree.earlier_children);

    workload->survivor_count = survivors.count;
    workload->first_survivor = survivors.count ? survivors.pids[0] : 0;
    arena_free(&arena);
    return workload->survivor_count;
}

static void mark_ended(struct workload *workload)
{
    if (!workload->has_ended)
        workload_has_survivors(workload);
    workload->has_ended = true;
}

bool workload_has_ended(struct workload *workload)
{
    siginfo_t ended = {0};

    if (workload->is_attached)
        return !attached_first_living(&workload->attached);
    descendants_reap_orphans(workload->pid);
    if (waitid(P_PID, (id_t)workload->pid, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 ||
        ended.si_pid)
        mark_ended(workload);
    return workload->has_ended;
}

void workload_signal(struct workload *workload, int signal_number)
{
    workload->signalled = true;
    if (!workload->is_attached)
        descendants_signal(workload->reaped ? 0 : workload->pid, &workload->tree.earlier_children,
                           signal_number);
}

/* Warns only once, because each of several repeated runs would name other PIDs. */
static void note_survivors(struct workload *workload)
{
    static bool told;
    struct arena *const arena = &workload->arena;
    const pid_t first = workload->first_survivor;
    const size_t count = workload->survivor_count;
    struct process_stat stat;

    if (!count || told)
        return;
    told = true;
    note("the command left process %d%s%s running, whose further work is not measured; -p %d "
         "measures it from now on, and --wait-all from the start",
         first, process_read_stat(first, 0, &stat) ? arena_printf(arena, " (%s)", stat.name) : "",
         count > 1 ? arena_printf(arena, " and %zu more", count - 1) : "", first);
}

int workload_wait(struct workload *workload)
{
    int status = W_EXITCODE(STATUS_CANNOT_EXECUTE, 0);

    if (workload->is_attached || workload->reaped)
        return workload->exit_status;
    if (workload->control_fd >= 0) /* It was never released, so it would wait for ever. */
        kill(workload->pid, SIGKILL);
    (void)TEMP_FAILURE_RETRY(waitpid(workload->pid, &status, 0));
    workload->reaped = true;
    mark_ended(workload);
    if (!workload->signalled && !WIFSIGNALED(status)) /* A signal likely ends them too. */
        note_survivors(workload);
    if (workload->pinner)
        pinner_report(workload->pinner);
    workload->exit_status =
        WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
    return workload->exit_status;
}

struct scrollback *workload_scrollback(const struct workload *workload)
{
    return workload->scrollback;
}

void workload_free(struct workload *workload)
{
    if (!workload)
        return;
    if (workload->is_attached) {
        attached_close(&workload->attached);
    } else {
        if (workload->pid > 0 && workload->control_fd >= 0)
            workload_wait(workload);
        pinner_free(workload->pinner, workload->survivor_count > 0);
        descendants_reap_orphans(0);
        descendants_end();
    }
    if (workload->control_fd >= 0)
        close(workload->control_fd);
    scrollback_free(workload->scrollback);
    arena_free(&workload->arena);
    free(workload);
}
