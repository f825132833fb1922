/* Preloaded, this fails the allocation whose number is in $FAIL_AT; with 0 it prints their count.
 */
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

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

static bool fails(void)
{
    if (++allocations != fail_at)
        return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return fails() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return fails() ? NULL : __libc_realloc(ptr, size);
}
