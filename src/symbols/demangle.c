/*
 * A crafted symbol of 30 bytes keeps libiberty busy for years, or expands to gigabytes. So both its
 * time and its output are limited. Its functions with a callback keep no state, and may be left by
 * a jump.
 */
#include "demangle.h"

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* where Fedora has it */
#endif
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "percore/base/number.h"

#define TIME_LIMIT_NS (100 * NS_PER_MS)

enum {
    JUMP_FULL = 1,
    JUMP_LATE,
};

struct output {
    char *name;
    size_t length;
};

static _Thread_local sigjmp_buf *way_out;

static void on_timer(int signal_number)
{
    (void)signal_number;
    if (way_out)
        siglongjmp(*way_out, JUMP_LATE);
}

static void append(const char *text, size_t length, void *context)
{
    struct output *const output = context;
    const size_t taken = MIN(length, NAME_LIMIT_BYTES - 1 - output->length);

    *(char *)mempcpy(output->name + output->length, text, taken) = '\0';
    output->length += taken;
    if (taken < length)
        siglongjmp(*way_out, JUMP_FULL);
}

/* Rust comes first, since its older symbols are valid C++ too. */
static bool call_library(const char *symbol, int options, char *name)
{
    *name = '\0';
    return rust_demangle_callback(symbol, options, append, &(struct output){name, 0}) ||
           cplus_demangle_v3_callback(symbol, options, append, &(struct output){name, 0});
}

static enum demangling demangle_until_signal(const char *symbol, int options, char *name)
{
    enum demangling outcome;
    sigjmp_buf jump;
    sigset_t signals, before;

    sigemptyset(&signals);
    sigaddset(&signals, SIGVTALRM);
    switch (sigsetjmp(jump, true)) {
    case JUMP_FULL:
        outcome = DEMANGLED;
        break;
    case JUMP_LATE:
        outcome = DEMANGLING_TIMED_OUT;
        break;
    default:
        way_out = &jump;
        pthread_sigmask(SIG_UNBLOCK, &signals, &before);
        outcome = call_library(symbol, options, name) && *name ? DEMANGLED : NOT_MANGLED;
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    way_out = NULL;
    return outcome;
}

enum demangling demangle(const char *symbol, bool with_parameters, char name[NAME_LIMIT_BYTES])
{
    const int options = with_parameters ? DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP : DMGL_NO_OPTS;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM};
    timer_t timer;

    if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R'))
        return NOT_MANGLED;
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = on_timer}, NULL);
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return NOT_MANGLED;
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = TIME_LIMIT_NS}, NULL);

    const enum demangling outcome = demangle_until_signal(symbol, options, name);

    timer_delete(timer);
    return outcome;
}
