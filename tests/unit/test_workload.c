#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <pty.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "percore/base/process.h"
#include "percore/base/sysfs.h"
#include "percore/workload/workload.h"

enum {
    PATIENCE_MS = 20000,
    TALK_FD = 9, /* a script writes to it; its end means that every process is gone */
};

static struct arena arena;
static struct error error;
static struct saved_process_state saved_state;
static struct workload *workload;
static int listen_fd;

static int set_up(void **state)
{
    int ends[2];

    (void)state;
    saved_state = process_state_save();
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    listen_fd = fcntl(ends[0], F_DUPFD_CLOEXEC, TALK_FD + 1);
    close(ends[0]);
    if (ends[1] == TALK_FD)
        return fcntl(TALK_FD, F_SETFD, 0);
    dup2(ends[1], TALK_FD);
    return close(ends[1]);
}

static int tear_down(void **state)
{
    (void)state;
    workload_free(workload);
    workload = NULL;
    close(listen_fd);
    close(TALK_FD);
    arena_free(&arena);
    return 0;
}

static bool prepare(const char *script, const struct cpuset *pin, enum workload_io io)
{
    char *const command[] = {"/bin/sh", "-c", (char *)script, NULL};

    workload_free(workload);
    workload = workload_prepare(&(struct launch){command, io, &saved_state, .pin = pin}, &error);
    return workload;
}

static void start(const char *script)
{
    assert_true(prepare(script, NULL, WORKLOAD_IO_INHERIT));
    close(TALK_FD);
    assert_true(workload_release(workload, &error));
}

/* What one read gives; "" at the end. */
static const char *hear(void)
{
    struct pollfd wait = {.fd = listen_fd, .events = POLLIN};
    char *const text = arena_alloc(&arena, 4096, 1);

    assert_int_equal(poll(&wait, 1, PATIENCE_MS), 1);
    assert_true(read(listen_fd, text, 4095) >= 0);
    return text;
}

static void assert_error(enum status status, const char *cause)
{
    assert_int_equal(error.status, status);
    if (!strstr(error.text, cause))
        fail_msg("'%s' lacks '%s'", error.text, cause);
}

static void await_state(pid_t pid, char state)
{
    struct process_stat stat = {0};

    for (int waited_ms = 0; stat.state != state; waited_ms++, usleep(1000))
        assert_true(process_read_stat(pid, 0, &stat) && waited_ms < PATIENCE_MS);
}

static void the_exit_status_comes_back(void **state)
{
    (void)state;
    signal(SIGCHLD, SIG_IGN);
    start("exit 43");
    await_state(workload_pid(workload), 'Z');
    assert_true(workload_has_ended(workload));
    assert_true(sysfs_exists("/proc/%d/stat", workload_pid(workload)));
    assert_int_equal(workload_wait(workload), 43);
    assert_int_equal(workload_wait(workload), 43);
    assert_true(prepare("kill -KILL $$", NULL, WORKLOAD_IO_INHERIT));
    assert_false(workload_has_ended(workload));
    assert_true(workload_release(workload, &error));
    assert_int_equal(workload_wait(workload), 137);
}

static void a_command_that_cannot_start(void **state)
{
    static const struct {
        char *command[2];
        enum status status;
        const char *cause;
    } cases[] = {
        {{"no-such-program"}, 127, "cannot run 'no-such-program': command not found"},
        {{"./no-such-file"}, 127, "No such file"},
        {{"/dev/null"}, 126, "Permission denied"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        workload_free(workload);
        workload = workload_prepare(&(struct launch){cases[i].command, .saved_state = &saved_state},
                                    &error);
        assert_false(workload_release(workload, &error));
        assert_error(cases[i].status, cases[i].cause);
        assert_int_equal(workload_wait(workload), cases[i].status);
    }
}

static void without_release_it_never_runs(void **state)
{
    (void)state;
    if (fork() == 0)
        _exit(!prepare("echo ran after our death >&9", NULL, WORKLOAD_IO_INHERIT));

    int status;

    wait(&status);
    assert_int_equal(status, 0);
    assert_true(prepare("echo ran after free >&9", NULL, WORKLOAD_IO_INHERIT));
    workload_free(workload);
    workload = NULL;
    close(TALK_FD);
    assert_string_equal(hear(), "");
}

/* Not through a shell, which changes its own signals. */
static const char *seen_by_command(const char *line_pattern, const char *file,
                                   const struct cpuset *pin)
{
    char *const command[] = {"sed", "-nE", arena_printf(&arena, "/%s/w /dev/fd/9", line_pattern),
                             (char *)file, NULL};

    workload_free(workload);
    workload = workload_prepare(&(struct launch){command, .saved_state = &saved_state, .pin = pin},
                                &error);
    assert_true(workload && workload_release(workload, &error));
    assert_int_equal(workload_wait(workload), 0);
    return hear();
}

static void the_command_gets_back_what_we_changed(void **state)
{
    const char *const pattern = "^(SigBlk|SigIgn|Cpus_allowed_list)";
    struct rlimit limit = {.rlim_cur = 32, .rlim_max = saved_state.open_files.rlim_max};
    struct cpuset one = {0};
    sigset_t blocked;

    (void)state;
    signal(SIGHUP, SIG_IGN);
    saved_state = process_state_save();

    const char *const original = seen_by_command(pattern, "/proc/self/status", NULL);

    assert_true(strtoull(sysfs_field(original, "SigIgn"), NULL, 16) & 1U << (SIGHUP - 1));
    cpuset_add(&one, cpuset_next(&saved_state.affinity, 0));
    affinity_set(0, &one);
    signal(SIGHUP, SIG_DFL);
    signal(SIGUSR1, SIG_IGN);
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTERM);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    assert_string_equal(seen_by_command(pattern, "/proc/self/status", NULL), original);
    sigprocmask(SIG_UNBLOCK, &blocked, NULL);
    affinity_set(0, &saved_state.affinity);

    saved_state.open_files = limit;
    assert_non_null(strstr(seen_by_command("open files", "/proc/self/limits", NULL), " 32 "));
}

static void a_pin_is_exact_or_refused(void **state)
{
    const uint32_t cpu = cpuset_next(&saved_state.affinity, 0);
    struct cpuset pin = {0};

    (void)state;
    cpuset_add(&pin, cpu);
    assert_string_equal(seen_by_command("^Cpus_allowed_list", "/proc/self/status", &pin),
                        arena_printf(&arena, "Cpus_allowed_list:\t%u\n", cpu));
    cpuset_add(&pin, CPU_LIMIT - 1);
    assert_false(prepare("echo ran >&9", &pin, WORKLOAD_IO_INHERIT));
    assert_error(STATUS_BAD_INPUT, "8191: the kernel allows only");
    cpuset_remove(&pin, cpu);
    assert_false(prepare("echo ran >&9", &pin, WORKLOAD_IO_INHERIT));
    assert_error(STATUS_BAD_INPUT, "8191: they are offline or outside our cpuset");
    close(TALK_FD);
    assert_string_equal(hear(), "");
}

/* Runs a script with these as its descriptors 0, 1 and 2. */
static void run_on(const int fds[3], enum workload_io io, const char *script)
{
    int saved[3];

    for (int fd = 0; fd < 3; fd++) {
        saved[fd] = fcntl(fd, F_DUPFD_CLOEXEC, TALK_FD + 1);
        dup2(fds[fd], fd);
    }

    const bool prepared = prepare(script, NULL, io);

    for (int fd = 0; fd < 3; fd++) {
        dup2(saved[fd], fd);
        close(saved[fd]);
    }
    assert_true(prepared && workload_release(workload, &error));
    assert_int_equal(workload_wait(workload), 0);
}

static const char *content_of(int fd)
{
    return sysfs_text(&arena, "/proc/self/fd/%d", fd);
}

static void terminals_get_a_scrollback(void **state)
{
    const int copy = memfd_create("copy", MFD_CLOEXEC), file = memfd_create("file", MFD_CLOEXEC);
    struct pollfd screen = {.events = POLLIN};
    int tty;

    (void)state;
    assert_int_equal(openpty(&screen.fd, &tty, NULL, NULL, NULL), 0);
    run_on((int[]){tty, tty, tty}, WORKLOAD_IO_SCROLLBACK,
           "cat; echo 1; echo 2 >&2; echo 3 >/dev/stderr; (: >/dev/tty) 2>/dev/null || echo 4; "
           "test $(cut -d' ' -f6 /proc/$$/stat) = $$ && seq 100000");
    assert_true(scrollback_print(workload_scrollback(workload), copy, &(sig_atomic_t){0}, &error));
    assert_memory_equal(content_of(copy), "1\n2\n3\n4\n1\n2\n", 12);
    assert_int_equal(lseek(copy, 0, SEEK_END), 8 + 588895);

    run_on((int[]){tty, file, tty}, WORKLOAD_IO_SCROLLBACK, "echo out; echo err >&2");
    assert_string_equal(content_of(file), "out");
    assert_int_equal(scrollback_span(workload_scrollback(workload)).end, strlen("err\n"));
    assert_int_equal(poll(&screen, 1, 0), 0);

    run_on((int[]){tty, tty, file}, WORKLOAD_IO_STDOUT_TO_STDERR, "test -t 0 && echo moved");
    assert_string_equal(content_of(file), "out\nmoved");
    assert_null(workload_scrollback(workload));

    /* The scrollback and the control socket add no descriptor to those of a plain child. */
    run_on((int[]){tty, tty, tty}, WORKLOAD_IO_SCROLLBACK, "ls /proc/self/fd >&9");

    const char *const with_scrollback = hear();

    if (fork() == 0)
        _exit(execl("/bin/sh", "sh", "-c", "ls /proc/self/fd >&9", NULL));
    wait(NULL);
    assert_string_equal(with_scrollback, hear());

    const int opened[] = {copy, file, tty, screen.fd};

    for (size_t i = 0; i < COUNT_OF(opened); i++)
        close(opened[i]);
}

/* 9 million lines of 8 bytes, so the line at any offset is known. */
static void a_full_scrollback_keeps_the_newest_output(void **state)
{
    const off_t total = 72000000, dropped = total - (64 << 20), seam = 64 << 20;
    const int copy = memfd_create("copy", MFD_CLOEXEC);
    struct scrollback_span span;
    char lines[17] = {0};
    int screen, tty;

    (void)state;
    assert_int_equal(openpty(&screen, &tty, NULL, NULL, NULL), 0);
    run_on((int[]){tty, tty, tty}, WORKLOAD_IO_SCROLLBACK, "seq 1000000 9999999");

    struct scrollback *const scrollback = workload_scrollback(workload);

    assert_int_equal(scrollback_span(scrollback).start, dropped);
    assert_int_equal(scrollback_read(scrollback, dropped - 1, lines, 16), 0);
    assert_int_equal(scrollback_read(scrollback, seam - 8, lines, 16), 16);
    assert_string_equal(lines, "9388607\n9388608\n");
    assert_false(scrollback_print(scrollback, copy, &(sig_atomic_t){0}, &error));
    assert_error(STATUS_BAD_INPUT, "the first 4891136 bytes");
    assert_int_equal(lseek(copy, 0, SEEK_END), 64 << 20);

    char *const kept = scrollback_copy(scrollback, &span);
    char *const printed = mmap(NULL, 64 << 20, PROT_READ, MAP_SHARED, copy, 0);

    assert_int_equal(span.end, total);
    assert_memory_equal(kept, "1611392\n", 8);
    assert_memory_equal(kept + (64 << 20) - 8, "9999999\n", 8);
    assert_int_equal(memcmp(kept, printed, 64 << 20), 0);
    munmap(printed, 64 << 20);
    free(kept);
    close(copy);
    close(tty);
    close(screen);
}

static void a_signal_leaves_no_descendant(void **state)
{
    static const char *const scripts[] = {
        "(echo >&9; sleep 60); :",
        "(setsid sh -c 'echo >&9; sleep 60; :' &); sleep 60",
        "for i in $(seq 300); do sleep 60 & test $i = 20 && echo >&9; done; wait",
    };

    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        start(scripts[i]);
        assert_string_equal(hear(), "\n");
        workload_signal(workload, SIGTERM);
        assert_int_equal(workload_wait(workload), 143);
        assert_string_equal(hear(), "");
        tear_down(state);
        set_up(state);
    }
}

static void a_stopped_command_takes_a_signal(void **state)
{
    (void)state;
    start("trap 'exit 7' TERM; kill -STOP $$; exit 0");
    await_state(workload_pid(workload), 'T');
    assert_false(workload_has_ended(workload));
    workload_signal(workload, SIGTERM);
    assert_string_equal(hear(), "");
    assert_int_equal(workload_wait(workload), 7);
}

static pid_t start_bystander(void)
{
    const pid_t pid = fork();

    if (pid == 0) {
        close(TALK_FD);
        sleep(60);
        _exit(0);
    }
    return pid;
}

static void end_bystander(pid_t pid)
{
    int status;

    kill(pid, SIGUSR2);
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_int_equal(WTERMSIG(status), SIGUSR2);
}

static void survivors_can_be_killed_but_earlier_children_are_spared(void **state)
{
    const pid_t earlier_child = start_bystander();

    (void)state;
    start("(trap '' TERM; echo >&9; sleep 60; :); :");
    assert_string_equal(hear(), "\n");
    workload_signal(workload, SIGTERM);
    assert_int_equal(workload_wait(workload), 143);
    workload_signal(workload, SIGKILL);
    assert_string_equal(hear(), "");
    end_bystander(earlier_child);
}

static struct workload *attach(pid_t pid)
{
    static pid_t kept;

    kept = pid;
    return workload_attach(&(struct pid_list){&kept, 1}, &error);
}

static void an_attached_process_is_only_watched(void **state)
{
    const pid_t pid = start_bystander();

    (void)state;
    workload = attach(pid);
    assert_non_null(workload);
    workload_signal(workload, SIGKILL);
    assert_false(workload_has_ended(workload));
    end_bystander(pid);
    assert_true(workload_has_ended(workload));
    assert_int_equal(workload_wait(workload), 0);
    assert_null(attach(pid));
    assert_error(STATUS_BAD_INPUT, "there is no process");
}

static void *wait_for_a_signal(void *unused)
{
    pause();
    return unused;
}

static void await_zombie(pid_t pid)
{
    struct process_stat stat;

    while (process_read_stat(pid, pid, &stat) && stat.state != 'Z')
        usleep(1000);
}

static void a_process_ends_with_its_last_thread_though_nobody_reaps_it(void **state)
{
    const pid_t pid = fork();
    pthread_t thread;
    siginfo_t ended;

    (void)state;
    if (pid == 0) {
        pthread_create(&thread, NULL, wait_for_a_signal, NULL);
        syscall(SYS_exit, 0);
    }
    await_zombie(pid);
    workload = attach(pid);
    assert_non_null(workload);
    assert_false(workload_has_ended(workload));
    kill(pid, SIGKILL);
    assert_int_equal(waitid(P_PID, (id_t)pid, &ended, WEXITED | WNOWAIT), 0);
    assert_true(workload_has_ended(workload));
    waitpid(pid, NULL, 0);
}

static void *attach_to_own_thread(void *unused)
{
    (void)unused;
    return attach((pid_t)syscall(SYS_gettid));
}

static void a_thread_id_names_its_process(void **state)
{
    pthread_t thread;
    void *attached;

    (void)state;
    pthread_create(&thread, NULL, attach_to_own_thread, NULL);
    pthread_join(thread, &attached);
    assert_null(attached);
    assert_error(STATUS_BAD_INPUT, arena_printf(&arena, "; use -p %d", getpid()));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_exit_status_comes_back),
        TEST(a_command_that_cannot_start),
        TEST(without_release_it_never_runs),
        TEST(the_command_gets_back_what_we_changed),
        TEST(a_pin_is_exact_or_refused),
        TEST(terminals_get_a_scrollback),
        TEST(a_full_scrollback_keeps_the_newest_output),
        TEST(a_signal_leaves_no_descendant),
        TEST(a_stopped_command_takes_a_signal),
        TEST(survivors_can_be_killed_but_earlier_children_are_spared),
        TEST(an_attached_process_is_only_watched),
        TEST(a_process_ends_with_its_last_thread_though_nobody_reaps_it),
        TEST(a_thread_id_names_its_process),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
