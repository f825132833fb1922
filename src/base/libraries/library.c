#include "percore/base/libraries/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "percore/base/error.h"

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

void library_require(const char *file, const char *const *names, void *pointers)
{
    if (!library_load(file, names, pointers)) {
        fprintf(stderr, "percore: cannot load a library that it needs: %s\n", dlerror());
        exit(STATUS_UNMEASURABLE);
    }
}
