/*
 * Runs a command with fewer rights.
 *
 *   confine [--nobody] [--perfmon] [--seccomp] COMMAND...
 *
 * --nobody takes that user's identity, --perfmon does so but keeps CAP_PERFMON, and --seccomp
 * refuses perf_event_open with EPERM, as a container's default profile does.
 */
#include <err.h>
#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    NOBODY = 65534,
    STATUS_FAILED = 99,
};

static void become_nobody(void)
{
    if (setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY))
        err(STATUS_FAILED, "cannot become nobody");
}

static void become_nobody_with_perfmon(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    const __u32 mask = CAP_TO_MASK(CAP_PERFMON);

    sets[CAP_TO_INDEX(CAP_PERFMON)] = (struct __user_cap_data_struct){mask, mask, mask};
    prctl(PR_SET_KEEPCAPS, 1L, 0L, 0L, 0L);
    become_nobody();
    if (syscall(SYS_capset, &header, sets) ||
        prctl(PR_CAP_AMBIENT, (long)PR_CAP_AMBIENT_RAISE, (long)CAP_PERFMON, 0L, 0L))
        err(STATUS_FAILED, "cannot keep CAP_PERFMON");
}

static void refuse_perf_event_open(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof(steps) / sizeof(*steps), steps};

    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) ||
        prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &program))
        err(STATUS_FAILED, "cannot install the filter");
}

int main(int argc, char **argv)
{
    int next = 1;

    for (; next < argc && argv[next][0] == '-'; next++) {
        if (strcmp(argv[next], "--nobody") == 0)
            become_nobody();
        else if (strcmp(argv[next], "--perfmon") == 0)
            become_nobody_with_perfmon();
        else if (strcmp(argv[next], "--seccomp") == 0)
            refuse_perf_event_open();
        else
            errx(STATUS_FAILED, "unknown option %s", argv[next]);
    }
    if (next == argc)
        errx(STATUS_FAILED, "no command");
    execvp(argv[next], argv + next);
    err(STATUS_FAILED, "%s", argv[next]);
}
