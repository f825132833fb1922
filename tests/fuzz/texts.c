#include "texts.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SEPARATOR "\n---\n"

static void *tree;

char *fuzz_text(struct arena *arena, const uint8_t *data, size_t size)
{
    return arena_strndup(arena, (const char *)data, size);
}

char *fuzz_section(char **rest)
{
    char *const section = *rest, *const end = strstr(section, SEPARATOR);

    *rest = end ? end + strlen(SEPARATOR) : strchr(section, '\0');
    if (end)
        *end = '\0';
    return section;
}

bool fuzz_outcome(bool succeeded, const struct error *error)
{
    REQUIRE(succeeded || (error->status && *error->text));
    return succeeded;
}

static void remove_tree(void)
{
    pmu_tree_teardown(&tree);
}

struct pmu_tree *fuzz_tree(const char *name, const char *key)
{
    if (!tree) {
        pmu_tree_setup(&tree);
        REQUIRE(atexit(remove_tree) == 0);
        if (name)
            pmu_tree_load(tree, name, key);
    }
    return tree;
}

void fuzz_write(const char *path, const char *text)
{
    struct arena arena = {0};
    const char *const whole = arena_printf(&arena, "%s/%s", fuzz_tree(NULL, NULL)->root, path);
    const ssize_t length = (ssize_t)strlen(text);

    if (access(whole, F_OK) != 0)
        pmu_tree_write(tree, path, "");

    /* Not O_TRUNC, after which ext4 writes to the disk on every close. */
    const int fd = open(whole, O_WRONLY | O_CLOEXEC);

    REQUIRE(write(fd, text, (size_t)length) == length && ftruncate(fd, length) == 0);
    close(fd);
    arena_free(&arena);
}
