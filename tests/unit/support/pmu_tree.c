#include "pmu_tree.h"

#include <ftw.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

int pmu_tree_setup(void **state)
{
    struct pmu_tree *const tree = must_have(calloc(1, sizeof(*tree)));

    tree->root = must_have(mkdtemp(arena_strdup(&tree->arena, "/tmp/percore-pmus-XXXXXX")));
    tree->core_types[0] = (struct core_type){.name = "all", .key = "GenuineIntel-6-3C-3"};
    tree->machine = (struct machine){
        .vendor = VENDOR_INTEL, .core_types = tree->core_types, .core_type_count = 1};
    tree->next_type = PERF_TYPE_MAX;
    sysroot_set(tree->root);
    setenv("HOME", tree->root, 1);
    unsetenv("XDG_CONFIG_HOME");
    unsetenv("XDG_DATA_HOME");
    unsetenv("XDG_CACHE_HOME");
    *state = tree;
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int pmu_tree_teardown(void **state)
{
    struct pmu_tree *const tree = *state;
    const int result = nftw(tree->root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);

    sysroot_set(NULL);
    catalog_free(tree->catalog);
    arena_free(&tree->arena);
    free(tree);
    return result;
}

void pmu_tree_write(struct pmu_tree *tree, const char *path, const char *text)
{
    char *const whole = arena_printf(&tree->arena, "%s/%s", tree->root, path);

    for (char *slash = whole; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(whole, 0755);
    }

    FILE *const file = must_have(fopen(whole, "w"));

    fprintf(file, "%s\n", text);
    fclose(file);
}

void pmu_tree_file(struct pmu_tree *tree, const char *pmu, const char *file, const char *text)
{
    const char *const folder = arena_printf(&tree->arena, PMU_DIRECTORY "/%s", pmu);
    const bool is_raw = strcmp(pmu, "cpu") == 0 || strcmp(pmu, "cpu_core") == 0;

    if (!sysfs_exists("%s", folder))
        pmu_tree_write(
            tree, arena_printf(&tree->arena, "%s/type", folder),
            arena_printf(&tree->arena, "%u", is_raw ? PERF_TYPE_RAW : tree->next_type++));
    pmu_tree_write(tree, arena_printf(&tree->arena, "%s/%s", folder, file), text);
}

void pmu_tree_load(struct pmu_tree *tree, const char *name, const char *key)
{
    FILE *const file =
        must_have(fopen(arena_printf(&tree->arena, "tests/guest/machines/%s", name), "r"));
    char line[256], pmu[64] = "", word[128], text[128];
    size_t types = 0;

    while (fgets(line, sizeof(line), file)) {
        if (sscanf(line, " file %127s %127s", word, text) == 2)
            pmu_tree_file(tree, pmu, word, text);
        else if (sscanf(line, "pmu %63s %127s", pmu, word) == 2 && strcmp(word, "core") == 0)
            tree->core_types[types++] =
                (struct core_type){"all", arena_strdup(&tree->arena, pmu), .key = key};
    }
    fclose(file);
    if (types > 1) {
        tree->core_types[0].name = "P";
        tree->core_types[1].name = "E";
    }
    tree->machine.core_type_count = types;
    tree->machine.vendor = text_starts_with(key, "AuthenticAMD") ? VENDOR_AMD : VENDOR_INTEL;
}

struct catalog *pmu_tree_catalog(struct pmu_tree *tree, const char *events_dir)
{
    if (!tree->catalog)
        tree->catalog = catalog_new(&tree->machine, events_dir);
    return tree->catalog;
}
