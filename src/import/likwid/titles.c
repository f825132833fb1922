#include "titles.h"

#include <stdlib.h>
#include <string.h>

bool likwid_read_cpu_name(struct import *import, const char **name)
{
    if (!text_starts_with(import->line, "CPU name:"))
        return false;

    char *const rest = import->line + strlen("CPU name:");
    const int separator = *rest == ',' || *rest == ';' ? *rest : '\n';
    const struct fields fields = import_split(import, rest + (separator != '\n'), separator);

    *name = fields.count ? arena_strdup(&import->arena, fields.at[0]) : "";
    return true;
}

/* `numbered` starts with "Group N", or is "" if the title has no number. */
static bool set_title(struct import *import, struct likwid_title *title, const char *region,
                      const char *group, const char *numbered)
{
    *title = (struct likwid_title){
        .region = arena_strdup(&import->arena, region),
        .group = arena_strdup(&import->arena, group),
        .number = (unsigned)strtoul(numbered + strcspn(numbered, DIGITS), NULL, 10),
    };
    return true;
}

/* A title is "Group 1: L3", "Region NAME, Group 1: L3" or, in 4.0, "Group 1 L3: Region NAME". */
bool likwid_read_title(struct import *import, struct likwid_title *title)
{
    char *const line = import->line;
    char *const comma = text_starts_with(line, "Region ") ? strstr(line, ", Group ") : NULL;
    char *const group = comma ? comma + strlen(", ") : line;

    if (text_starts_with(line, "Measuring group "))
        return set_title(import, title, "", line + strlen("Measuring group "), "");
    if (text_starts_with(line, "Region: "))
        return set_title(import, title, line + strlen("Region: "), title->group, "");
    if (!text_starts_with(group, "Group "))
        return false;

    char *const number = group + strlen("Group ");
    char *const rest = number + strspn(number, DIGITS);
    char *const region = strstr(rest, ": Region ");

    if (rest == number || (!region && (*rest != ':' || strchr(text_trim(rest + 1), ' '))))
        return false;
    if (comma || region)
        *(comma ?: region) = '\0';
    if (region)
        return set_title(import, title, region + strlen(": Region "),
                         rest == region ? title->group : text_trim(rest), group);
    return set_title(import, title, comma ? line + strlen("Region ") : "",
                     rest[1] ? text_trim(rest + 1) : title->group, group);
}

/* A title in CSV is "TABLE,Group 1 Raw,L3,5" or "TABLE,Region NAME,Group 1 Raw,L3,5". */
bool likwid_read_csv_title(struct import *import, struct fields cells, struct likwid_title *title)
{
    const char *const table = cells.at[cells.count - 3];
    const char *region = cells.count > 4 && text_starts_with(cells.at[1], "Region ")
                             ? cells.at[1] + strlen("Region ")
                             : "";

    if (!strstr(table, " Raw") || strstr(table, "STAT"))
        return false;
    /* The region's name may hold the separator, which likwid-perfctr does not quote. */
    for (size_t i = 2; *region && i + 3 < cells.count && strlen(region) <= IMPORT_NAME_LIMIT_BYTES;
         i++)
        region = arena_printf(&import->arena, "%s,%s", region, cells.at[i]);
    return set_title(import, title, region, cells.at[cells.count - 2], table);
}
