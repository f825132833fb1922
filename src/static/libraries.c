/* Keeps the static binary from loading shared libraries, which would bring a second C library. */
#define NCURSES_NOMACROS 1
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <dlfcn.h>
#include <langinfo.h>
#include <locale.h>
#include <string.h>
#include <termcap.h>

#include "percore/base/arena.h"
#include "percore/base/libraries/elf.h"
#include "percore/base/libraries/lzma.h"
#include "percore/base/libraries/traceevent.h"
#include "percore/base/libraries/zstd.h"
#include "percore/catalog/lookup/pfm.h"
#include "percore/term/curses_functions.h"
#include "wrap.h"

DECLARE_WRAPPER(dlopen);
DECLARE_WRAPPER(dlsym);
DECLARE_WRAPPER(setlocale);

#define SYMBOL(function) {#function, (void *)(function)},

static struct {
    const char *name;
    void *address;
} symbols[] = {
    /* clang-format off */
    CURSES_FUNCTIONS(SYMBOL)
    ELF_FUNCTIONS(SYMBOL)
    LZMA_FUNCTIONS(SYMBOL)
    PFM_FUNCTIONS(SYMBOL)
    TRACEEVENT_FUNCTIONS(SYMBOL)
    ZSTD_FUNCTIONS(SYMBOL)
    /* clang-format on */
};

/* Every library is linked in, so any handle is the table of all their functions. */
void *__wrap_dlopen(const char *library, int flags)
{
    (void)library;
    (void)flags;
    return symbols;
}

void *__wrap_dlsym(void *library, const char *name)
{
    for (size_t i = 0; library == symbols && i < COUNT_OF(symbols); i++)
        if (strcmp(symbols[i].name, name) == 0)
            return symbols[i].address;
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
