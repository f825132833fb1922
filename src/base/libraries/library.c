#include "percore/base/libraries/library.h"

#include <dlfcn.h>
#include <pthread.h>

bool library_load(const char *file, const char *const *names, void *pointers)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    void **const addresses = pointers;

    pthread_mutex_lock(&lock);

    void *const handle = addresses[0] ? NULL : dlopen(file, RTLD_LAZY);

    for (size_t i = 0; handle && names[i]; i++) {
        addresses[i] = dlsym(handle, names[i]);
        if (!addresses[i]) {
            addresses[0] = NULL;
            break;
        }
    }

    const bool is_loaded = addresses[0];

    pthread_mutex_unlock(&lock);
    return is_loaded;
}
