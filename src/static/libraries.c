/* Keeps the static binary from loading shared libraries, which would bring a second C library. */
#include <dlfcn.h>
#include <langinfo.h>
#include <locale.h>
#include <string.h>

#include "percore/base/arena.h"
#include "percore/catalog/lookup/pfm.h"
#include "wrap.h"

DECLARE_WRAPPER(dlopen);
DECLARE_WRAPPER(dlsym);
DECLARE_WRAPPER(setlocale);

#define SYMBOL(function) {#function, (void *)(function)},

static struct {
    const char *name;
    void *address;
} pfm_symbols[] = {PFM_FUNCTIONS(SYMBOL)};

/* libpfm4 is linked in, so its handle is the table of its functions. */
void *__wrap_dlopen(const char *library, int flags)
{
    (void)flags;
    return library && strcmp(library, PFM_LIBRARY) == 0 ? pfm_symbols : NULL;
}

void *__wrap_dlsym(void *library, const char *name)
{
    for (size_t i = 0; library == pfm_symbols && i < COUNT_OF(pfm_symbols); i++)
        if (strcmp(pfm_symbols[i].name, name) == 0)
            return pfm_symbols[i].address;
    return NULL;
}

/* Falls back to the C locale, as glibc needs shared libraries for encodings other than UTF-8. */
char *__wrap_setlocale(int category, const char *name)
{
    char *const result = __real_setlocale(category, name);

    if (!name || category != LC_CTYPE || strcmp(nl_langinfo(CODESET), "UTF-8") == 0)
        return result;
    return __real_setlocale(category, "C");
}
