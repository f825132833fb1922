#include "heading.h"

#include <ctype.h>
#include <string.h>

static const char *const busy_titles[] = {"Busy%", "%Busy", "%c0"};

/* No other tool has these columns, so one of them is enough to recognise a heading. */
static const char *const distinctive_titles[] = {
    "Avg_MHz", "Bzy_MHz", "TSC_MHz", "Busy%",   "%Busy",   "%c0",     "CPU%c1", "CPU%c6",
    "PkgWatt", "CorWatt", "RAMWatt", "GFXWatt", "SysWatt", "Pkg_J",   "Cor_J",  "PkgTmp",
    "CoreTmp", "Pkg%pc2", "GFXMHz",  "CPU%c3",  "CPU%c7",  "Pkg%pc6", "RAM_J",  "UncMHz",
    "GFX%rc6", "POLL%",   "C1%",     "C1E%",    "C6%",     "SMI"};

static enum turbostat_role role_of(const char *title)
{
    static const char *const titles[ROLE_COUNT][5] = {
        [ROLE_TIME] = {"Time_Of_Day_Seconds"},
        [ROLE_PACKAGE] = {"Package", "pk"},
        [ROLE_DIE] = {"Die"},
        [ROLE_CORE] = {"Core", "cor", "cr"},
        [ROLE_CPU] = {"CPU"},
        [ROLE_OTHER_ID] = {"Node", "L3", "Module", "APIC", "X2APIC"},
    };

    for (enum turbostat_role role = 0; role < ROLE_COUNT; role++)
        if (IS_ONE_OF(title, titles[role]))
            return role;
    return ROLE_VALUE;
}

static bool is_amount(const char *title)
{
    static const char *const counts[] = {"IRQ", "NMI", "SMI", "CoreThr"};
    const size_t length = strlen(title);
    const bool is_idle_state =
        text_starts_with(title, "POLL") || (*title == 'C' && isdigit((unsigned char)title[1]));

    return IS_ONE_OF(title, counts) || (is_idle_state && !strchr(title, '%')) ||
           (length > 2 && strcasecmp(title + length - 2, "_J") == 0);
}

/* Marks the ratios among the columns, and finds their denominators. */
static void link_ratios(struct turbostat_column *columns, size_t count)
{
    static const struct {
        const char *title, *denominators[2];
    } ratios[] = {
        {"Bzy_MHz", {"Busy%", "%Busy"}},     {"GHz", {"%c0"}},       {"IPC", {"Avg_MHz"}},
        {"LLC%hit", {"LLCkRPS", "LLCMRPS"}}, {"L2%hit", {"L2MRPS"}},
    };

    for (size_t i = 0; i < COUNT_OF(ratios); i++) {
        struct turbostat_column *ratio = NULL, *denominator = NULL;

        for (size_t j = 0; j < count; j++) {
            if (strcasecmp(columns[j].title, ratios[i].title) == 0)
                ratio = &columns[j];
            if (IS_ONE_OF(columns[j].title, ratios[i].denominators))
                denominator = &columns[j];
        }
        if (ratio) {
            ratio->is_ratio = true;
            ratio->denominator = denominator;
        }
    }
}

void turbostat_describe_columns(struct turbostat_heading *heading)
{
    for (struct turbostat_column *it = heading->columns; it < heading->columns + heading->count;
         it++) {
        it->role = role_of(it->title);
        it->is_amount = is_amount(it->title);
        it->is_busy = IS_ONE_OF(it->title, busy_titles);
        heading->has[it->role] = true;
        heading->id_count += it->role >= ROLE_PACKAGE;
    }
    link_ratios(heading->columns, heading->count);
}

static int separator_of(const char *line)
{
    const int separator = strchr(line, '\t') ? '\t' : import_separator(line);

    return separator && !strstr(strchr(line, separator), "  ") ? separator : ' ';
}

static bool may_be_title(const char *text)
{
    return *text && !strchr("-$#", *text) && !strpbrk(text, " ,:=") &&
           number_read_plain(text).status == NUMBER_MALFORMED;
}

static bool is_known(const char *title)
{
    return IS_ONE_OF(title, distinctive_titles) || role_of(title) != ROLE_VALUE;
}

/* Returns the known title that ends the text, or else the text. A short title could be chance. */
static char *find_known_end(char *text)
{
    for (char *title = text; *title; title++)
        if (strcmp(title, "CPU") == 0 ||
            (is_known(title) && (title == text || strlen(title) > strlen("CPU"))))
            return title;
    return text;
}

/* Skips the text that a measured program leaves before the heading if it does not end its line. */
static struct fields skip_stray_text(struct fields words, int separator)
{
    size_t first = 0;

    for (size_t i = 0; separator == ' ' && i + 2 < words.count; i++)
        if (strchr(words.at[i], '\0')[-1] == ':' && is_known(words.at[i + 1]))
            first = i + 1;
    /* A line with an option is a command, such as "turbostat --show CPU,Busy%", and no heading. */
    if (words.count && (separator == '\t' || (separator != ' ' && !strstr(*words.at, " -"))))
        *words.at = find_known_end(*words.at);
    return import_skip_fields(words, first);
}

/* Returns the length of a word's first title. Some versions of 2017 print no tab after these. */
static size_t title_length(const char *word)
{
    const bool lacks_tab = text_starts_with(word, "GFXWatt") || text_starts_with(word, "CPUGFX%");

    return lacks_tab ? strlen("GFXWatt") : strlen(word);
}

struct turbostat_heading turbostat_read_heading(struct import *import, struct arena *arena)
{
    struct turbostat_heading heading = {.separator = separator_of(import->line)};
    char *const copy = arena_strdup(&import->scratch, import->line);
    const struct fields words =
        skip_stray_text(import_split(import, copy, heading.separator), heading.separator);
    bool is_distinctive = false;

    for (size_t i = 0; i < words.count; i++) {
        const char *title = "";

        if (!may_be_title(words.at[i]))
            return (struct turbostat_heading){0};
        for (const char *rest = words.at[i]; *rest; rest += strlen(title)) {
            title = arena_strndup(arena, rest, title_length(rest));
            *ARENA_PUSH(arena, heading.columns, heading.count) =
                (struct turbostat_column){.title = title};
        }
        is_distinctive = is_distinctive || IS_ONE_OF(title, distinctive_titles);
    }
    return is_distinctive ? heading : (struct turbostat_heading){0};
}
