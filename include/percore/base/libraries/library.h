/*
 * Loads a shared library when it is first needed. Each one that is linked in would add to the
 * start and the memory of every run. A list of the form X(a) X(b) names the functions that are
 * used.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `function` is the name that it declares. */
#define LIBRARY_POINTER(function) __typeof__(function) *function;
#define LIBRARY_NAME(function) #function,

/*
 * Fills a struct that has a LIBRARY_POINTER for each of `names`, which end with NULL. It does
 * nothing if the struct is filled already. After a failure, dlerror has the cause.
 */
bool library_load(const char *file, const char *const *names, void *pointers);

/* Does the same, and exits with a message if it fails. */
void library_require(const char *file, const char *const *names, void *pointers);

/* Defines the function `name`, which returns the filled `struct name`. */
#define REQUIRED_LIBRARY(name, file, FUNCTIONS)                            \
    const struct name *name(void)                                          \
    {                                                                      \
        static const char *const names[] = {FUNCTIONS(LIBRARY_NAME) NULL}; \
        static struct name pointers;                                       \
                                                                           \
        library_require(file, names, &pointers);                           \
        return &pointers;                                                  \
    }
