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
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "percore/base/number.h"

/* A call that two ticks of the thread's CPU time find running is given up. */
#define TICK_NS (50 * NS_PER_MS)

enum {
    JUMP_FULL = 1,
    JUMP_LATE,
};

struct output {
    char *name;
    size_t length;
};

static _Thread_local sigjmp_buf *volatile way_out;
static _Thread_local volatile sig_atomic_t ticks_in_call;
static pthread_key_t timer_key;

static void on_tick(int signal_number)
{
    (void)signal_number;
    if (way_out && ticks_in_call++)
        siglongjmp(*way_out, JUMP_LATE);
}

static void stop_ticks(void *timer)
{
    timer_delete(*(timer_t *)timer);
    free(timer);
}

/* With SA_NODEFER, a jump need not restore the signal mask, which would take a system call. */
static void prepare_ticks(void)
{
    pthread_key_create(&timer_key, stop_ticks);
    sigaction(SIGVTALRM,
              &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART | SA_NODEFER},
              NULL);
}

/* The calling thread gets ticks from its first call until it ends. */
static bool start_ticks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const struct timespec tick = {.tv_nsec = TICK_NS};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM};
    sigset_t signals;
    timer_t timer;

    pthread_once(&once, prepare_ticks);
    if (pthread_getspecific(timer_key))
        return true;
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return false;
    pthread_setspecific(timer_key, memcpy(must_have(malloc(sizeof(timer))), &timer, sizeof(timer)));
    sigemptyset(&signals);
    sigaddset(&signals, SIGVTALRM);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    return timer_settime(timer, 0, &(struct itimerspec){tick, tick}, NULL) == 0;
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
static bool call_library(const char *symbol, bool with_parameters, char *name)
{
    const int options = with_parameters ? DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP : DMGL_NO_OPTS;

    *name = '\0';
    return rust_demangle_callback(symbol, options, append, &(struct output){name, 0}) ||
           cplus_demangle_v3_callback(symbol, options, append, &(struct output){name, 0});
}

enum demangling {
    DEMANGLED,
    NOT_MANGLED,
    DEMANGLING_TIMED_OUT,
};

static enum demangling demangle(const char *symbol, bool with_parameters,
                                char name[NAME_LIMIT_BYTES])
{
    enum demangling outcome;
    sigjmp_buf jump;

    if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R') || !start_ticks())
        return NOT_MANGLED;
    switch (sigsetjmp(jump, false)) {
    case JUMP_FULL:
        outcome = DEMANGLED;
        break;
    case JUMP_LATE:
        outcome = DEMANGLING_TIMED_OUT;
        break;
    default:
        ticks_in_call = 0;
        way_out = &jump;
        outcome = call_library(symbol, with_parameters, name) && *name ? DEMANGLED : NOT_MANGLED;
    }
    way_out = NULL;
    return outcome;
}

static const char *name_of(struct demangler *demangler, const char *symbol, bool with_parameters,
                           const char *suffix)
{
    char name[NAME_LIMIT_BYTES];
    const enum demangling outcome =
        demangler->has_hostile_names ? NOT_MANGLED : demangle(symbol, with_parameters, name);

    demangler->has_hostile_names |= outcome == DEMANGLING_TIMED_OUT;
    return arena_printf(&demangler->arena, "%s%s", outcome == DEMANGLED ? name : symbol, suffix);
}

struct function demangler_describe(struct demangler *demangler, const char *symbol,
                                   const char *suffix, const char *file)
{
    const char *const name = name_of(demangler, symbol, false, suffix);
    const char *const signature =
        strcmp(name, symbol) ? name_of(demangler, symbol, true, suffix) : name;

    return function_named(name, file, strcmp(name, signature) ? signature : "");
}
