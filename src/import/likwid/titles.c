/* The titles of likwid-perfctr's tables, which differ from version to version. */
#include <stdlib.h>
#include <string.h>

#include "rows.h"

/* `numbered` starts with "Group N", or is "". */
static bool set_title(struct import *import, struct likwid_title *title, const char *region,
                      const char *group, const char *numbered)
{
    *title = (struct likwid_title){
        .region = arena_strdup(&import->arena, region),
        .group = arena_strdup(&import->arena, group),
        .number = (unsigned)strtoul(numbered + strcspn(numbered, "0123456789"), NULL, 10),
    };
    return true;
}

/* "Group 1: L3" or "Region NAME, Group 1: L3". Version 4.0 has "Group 1 L3: Region NAME". */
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
    char *const rest = number + strspn(number, "0123456789");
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

/* "TABLE,Group 1 Raw,L3,5", with "Region NAME" after the first field for a region. */
bool likwid_read_csv_title(struct import *import, struct fields cells, struct likwid_title *title)
{
    const char *const table = cells.at[cells.count - 3];
    const char *region = cells.count > 4 && text_starts_with(cells.at[1], "Region ")
                             ? cells.at[1] + strlen("Region ")
                             : "";

    if (!strstr(table, " Raw") || strstr(table, "STAT"))
        return false;
    /* Its name may hold the separator, which is not quoted. */
    for (size_t i = 2; *region && i + 3 < cells.count && strlen(region) <= IMPORT_NAME_LIMIT_BYTES;
         i++)
        region = arena_printf(&import->arena, "%s,%s", region, cells.at[i]);
    return set_title(import, title, region, cells.at[cells.count - 2], table);
}
