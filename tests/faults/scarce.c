/* Preloaded, this fails the allocation whose number is in $FAIL_AT; with 0 it prints their count.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);

static atomic_ulong allocations;
static unsigned long fail_at;

__attribute__((constructor)) static void start(void)
{
    const char *const text = getenv("FAIL_AT");

    fail_at = text ? strtoul(text, NULL, 10) : 0;
    allocations = 0;
    unsetenv("LD_PRELOAD"); /* the command is not under test */
}

__attribute__((destructor)) static void finish(void)
{
    if (!fail_at)
        fprintf(stderr, "allocations %lu\n", (unsigned long)allocations);
}

/* How curses takes a failure is not ours to mend: mostly it prints a message and exits. */
static bool is_in_curses(const void *address)
{
    Dl_info place;

    return dladdr(address, &place) &&
           (strstr(place.dli_fname, "/libtinfo") || strstr(place.dli_fname, "/libncurses"));
}

static bool fails(const void *caller)
{
    if (is_in_curses(caller) || ++allocations != fail_at)
        return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_realloc(ptr, size);
}

/* Its caller would be hidden by libc's. */
char *strdup(const char *s)
{
    char *const copy = fails(__builtin_return_address(0)) ? NULL : __libc_malloc(strlen(s) + 1);

    return copy ? memcpy(copy, s, strlen(s) + 1) : NULL;
}
