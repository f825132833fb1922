#include "percore/base/thread.h"

#include <errno.h>
#include <signal.h>

bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    sigset_t all, previous;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);

    const int cause = pthread_create(thread, NULL, run, argument);

    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (!cause)
        pthread_setname_np(*thread, name);
    errno = cause;
    return !cause;
}
