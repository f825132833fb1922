/* The names of output files. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "percore/report/report.h"

static const struct {
    const char *extension;
    enum format format;
} extensions[] = {
    {".csv", FORMAT_CSV},     {".json", FORMAT_JSON},       {".jsonl", FORMAT_JSON},
    {".md", FORMAT_MARKDOWN}, {".prom", FORMAT_PROMETHEUS},
};

/* For each code, the first variable that is set counts. */
static const struct {
    char code;
    const char *variable;
} batch_variables[] = {
    {'j', "PBS_JOBID"},
    {'j', "SLURM_JOB_ID"},
    {'j', "SLURM_JOBID"},
    {'j', "LOADL_STEP_ID"},
    {'j', "LSB_JOBID"},
    {'r', "PMI_RANK"},
    {'r', "OMPI_COMM_WORLD_RANK"},
    {'r', "SLURM_PROCID"},
};

enum format format_of_path(const char *path)
{
    const char *const extension = strrchr(path, '.');

    for (size_t i = 0; extension && i < COUNT_OF(extensions); i++)
        if (strcasecmp(extension, extensions[i].extension) == 0)
            return extensions[i].format;
    return FORMAT_TABLE;
}

static const char *batch_value(char code)
{
    for (size_t i = 0; i < COUNT_OF(batch_variables); i++) {
        const char *const value = getenv(batch_variables[i].variable);

        if (batch_variables[i].code == code && value && *value)
            return value;
    }
    return "X";
}

static const char *expand_code(struct arena *arena, char code)
{
    struct utsname system = {0};

    switch (code) {
    case 'h':
        uname(&system);
        return arena_strdup(arena, system.nodename);
    case 'p':
        return arena_printf(arena, "%d", getpid());
    case 'j':
    case 'r':
        return batch_value(code);
    case '%':
        return "%";
    default:
        return NULL;
    }
}

const char *report_expand_path(struct arena *arena, const char *pattern, struct error *error)
{
    const char *path = "";
    const char *rest = pattern;

    if (strlen(pattern) >= PATH_MAX) {
        error_set(error, STATUS_BAD_INPUT, "the file name '%.40s...' is too long", pattern);
        return NULL;
    }
    for (const char *sign; (sign = strchr(rest, '%')); rest = sign + 2) {
        const char *const value = expand_code(arena, sign[1]);

        if (!value) {
            error_set(error, STATUS_BAD_INPUT,
                      "unknown code '%.2s' in the file name '%.600s'; there are %%h (host), %%p "
                      "(process), %%j (job), %%r (rank) and %%%%",
                      sign, pattern);
            return NULL;
        }
        path = arena_printf(arena, "%s%.*s%s", path, (int)(sign - rest), rest, value);
    }
    return arena_printf(arena, "%s%s", path, rest);
}
