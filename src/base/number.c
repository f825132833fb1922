#include "percore/base/number.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <time.h>

#define LONGEST_DURATION_NS (NS_PER_S * 3600 * 24 * 3650)

static const struct {
    const char *name;
    uint64_t length_ns;
} time_units[] = {
    {"us", NS_PER_US},    {"ms", NS_PER_MS},      {"s", NS_PER_S},
    {"m", 60 * NS_PER_S}, {"h", 3600 * NS_PER_S}, {"", NS_PER_S},
};

bool number_parse(const char *text, uint64_t *value)
{
    char *end;

    errno = 0;
    *value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return isdigit((unsigned char)*text) && !*end && !errno;
}

bool number_parse_hex(const char *text, uint64_t *value)
{
    char *end;

    errno = 0;
    *value = strtoull(text, &end, 16);
    return isxdigit((unsigned char)*text) && !*end && !errno;
}

bool duration_parse(const char *text, uint64_t *duration_ns, struct error *error)
{
    char *unit;
    const double amount = strtod(text, &unit);

    for (size_t i = 0; unit != text && i < COUNT_OF(time_units); i++) {
        if (strcmp(unit, time_units[i].name) != 0)
            continue;

        const double length_ns = round(amount * (double)time_units[i].length_ns);

        if (!(length_ns >= 1 && length_ns <= (double)LONGEST_DURATION_NS))
            return error_set(error, STATUS_BAD_INPUT,
                             "the time '%s' must be above zero and at most ten years", text);
        *duration_ns = (uint64_t)length_ns;
        return true;
    }
    return error_set(error, STATUS_BAD_INPUT,
                     "'%s' is not a time such as 500us, 10ms, 0.5, 2s or 1m", text);
}

const char *duration_format(struct arena *arena, uint64_t duration_ns)
{
    size_t unit = 0;

    while (time_units[unit].length_ns < NS_PER_S && duration_ns >= time_units[unit + 1].length_ns)
        unit++;
    return arena_printf(arena, "%g %s", (double)duration_ns / (double)time_units[unit].length_ns,
                        time_units[unit].name);
}

double seconds_from_ns(uint64_t duration_ns)
{
    return (double)duration_ns / (double)NS_PER_S;
}

uint64_t clock_now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

int clamp(int value, int low, int high)
{
    return MAX(low, MIN(value, high));
}
