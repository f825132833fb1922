/* What the columns of turbostat mean. */
#include <string.h>

#include "rows.h"

static const struct {
    const char *title;
    enum role role;
} roles[] = {
    {"Time_Of_Day_Seconds", ROLE_TIME},
    {"Package", ROLE_PACKAGE},
    {"pk", ROLE_PACKAGE},
    {"Die", ROLE_DIE},
    {"Node", ROLE_OTHER_ID},
    {"Core", ROLE_CORE},
    {"cor", ROLE_CORE},
    {"cr", ROLE_CORE},
    {"CPU", ROLE_CPU},
    {"L3", ROLE_OTHER_ID},
    {"Module", ROLE_OTHER_ID},
    {"APIC", ROLE_OTHER_ID},
    {"X2APIC", ROLE_OTHER_ID},
};

enum role turbostat_role_of(const char *title)
{
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (strcasecmp(title, roles[i].title) == 0)
            return roles[i].role;
    return ROLE_VALUE;
}

static bool is_among(const char *title, const char *const *titles, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (titles[i] && strcasecmp(title, titles[i]) == 0)
            return true;
    return false;
}

bool turbostat_is_telling(const char *title)
{
    static const char *const titles[] = {
        "Avg_MHz", "Bzy_MHz", "TSC_MHz", "Busy%",   "%Busy",   "%c0",     "CPU%c1", "CPU%c6",
        "PkgWatt", "CorWatt", "RAMWatt", "GFXWatt", "SysWatt", "Pkg_J",   "Cor_J",  "PkgTmp",
        "CoreTmp", "Pkg%pc2", "GFXMHz",  "CPU%c3",  "CPU%c7",  "Pkg%pc6", "RAM_J",  "UncMHz",
        "GFX%rc6", "POLL%",   "C1%",     "C1E%",    "C6%",     "SMI"};

    return is_among(title, titles, COUNT_OF(titles));
}

bool turbostat_is_busy(const char *title)
{
    static const char *const titles[] = {"Busy%", "%Busy", "%c0"};

    return is_among(title, titles, COUNT_OF(titles));
}

/* The other columns are shares of the time, or means over it. */
void turbostat_link_ratios(struct column *columns, size_t count)
{
    static const struct {
        const char *title, *denominators[2];
    } ratios[] = {
        {"Bzy_MHz", {"Busy%", "%Busy"}},     {"GHz", {"%c0"}},       {"IPC", {"Avg_MHz"}},
        {"LLC%hit", {"LLCkRPS", "LLCMRPS"}}, {"L2%hit", {"L2MRPS"}},
    };

    for (size_t row = 0; row < COUNT_OF(ratios); row++) {
        struct column *ratio = NULL, *denominator = NULL;

        for (struct column *it = columns; it < columns + count; it++) {
            ratio = strcasecmp(it->title, ratios[row].title) == 0 ? it : ratio;
            if (is_among(it->title, ratios[row].denominators, COUNT_OF(ratios[row].denominators)))
                denominator = it;
        }
        if (ratio) {
            ratio->is_ratio = true;
            ratio->denominator = denominator;
        }
    }
}

/* It counts something, such as entries into "C6" or "C1E", so intervals add up. */
bool turbostat_is_amount(const char *title)
{
    static const char *const titles[] = {"IRQ", "NMI", "SMI", "CoreThr"};
    const size_t length = strlen(title);

    if (is_among(title, titles, COUNT_OF(titles)))
        return true;
    if (length > 2 && strcasecmp(title + length - 2, "_J") == 0)
        return true;
    return !strchr(title, '%') && (text_starts_with(title, "POLL") ||
                                   (*title == 'C' && title[1] >= '0' && title[1] <= '9'));
}

bool turbostat_do_cores_recur(struct run_builder *draft)
{
    struct name_index seen = {0};
    const char *before = "";

    for (size_t i = 0; i < draft->place_count; i++) {
        struct import_column *const place = draft->places[i];
        const char *const key =
            arena_printf(&draft->arena, "%u %u %u", place->socket, place->die, place->core);

        if (place == draft->total || strcmp(key, before) == 0)
            continue;

        void **const slot = name_index_slot(&draft->arena, &seen, key);

        if (*slot)
            return true;
        *slot = place;
        before = key;
    }
    return false;
}

/* The value of a core or a package stands only in the first of its rows, which follow each other.
 */
enum domain turbostat_domain_of(const struct run_builder *draft, const struct import_event *event)
{
    const struct import_column *before = NULL;
    bool of_core = draft->supports_by[BY_CORE], of_package = true, of_cpu = true;

    for (size_t i = 0; i < draft->place_count; i++) {
        const struct import_column *const place = draft->places[i];

        if (place == draft->total)
            continue;

        const bool starts_package = !before || before->socket != place->socket;
        const bool starts_core =
            starts_package || before->die != place->die || before->core != place->core;

        of_cpu &= run_builder_has_track(event, place);
        of_core &= run_builder_has_track(event, place) == starts_core;
        of_package &= run_builder_has_track(event, place) == starts_package;
        before = place;
    }
    if (of_cpu)
        return DOMAIN_CPU;
    if (of_package && draft->supports_by[BY_SOCKET])
        return DOMAIN_PACKAGE;
    return of_core ? DOMAIN_CORE : DOMAIN_CPU;
}
