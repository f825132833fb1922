/* Names a function of a program, a library or the kernel, without any address. */
#pragma once

#include <stdint.h>

#include "percore/base/arena.h"

#define KERNEL_FILE "[kernel]"

/* The names may hold any bytes but NUL. */
struct function {
    const char *name; /* without parameters; for a nameless one, the last part of `file` */
    const char *file; /* a path, or a name such as "[kernel]" or "[vdso]" */
    /* The name with its parameters, or "" if the symbol has none. For a nameless one, why it is. */
    const char *detail;
    bool is_nameless; /* It stands for all the code of a file that no symbol covers. */
    uint32_t hash;    /* C++ names are long, so it is worked out once, by these two. */
};

struct function function_named(const char *name, const char *file, const char *signature);
struct function function_nameless(const char *file, const char *reason);

/* Returns the last part of the path of its file. */
const char *function_file_name(const struct function *function);

/* Returns the name with its parameters, if it has any. */
const char *function_signature(const struct function *function);

/* The reason of a nameless one does not count. Either may be NULL. */
bool function_equal(const struct function *a, const struct function *b);

/* These accept NULL. The second returns the length of all its names. */
const struct function *function_copy(struct arena *arena, const struct function *function);
size_t function_name_bytes(const struct function *function);
