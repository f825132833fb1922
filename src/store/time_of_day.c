#include "percore/store/time_of_day.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "percore/base/number.h"

enum {
    MINUTE_S = 60,
    DAY_S = 24 * 60 * MINUTE_S,
    MOST_DAYS = 4, /* These hold two occurrences, even if clocks skip one. */
    DATE_BYTES = 32,
};

/* Local times are seconds since 1970 as if the zone were UTC, so each day is equally long. */
struct clock_time {
    time_t local_s; /* without a date, since midnight */
    bool has_date;
    int precision_s;
};

bool is_time_of_day(const char *text)
{
    return strchr(text, ':') != NULL;
}

static bool parse(const char *text, struct clock_time *time, struct error *error)
{
    struct tm date = {0}, clock = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &date);
    const int day = date.tm_mday;

    time->has_date = rest && (*rest == 'T' || *rest == ' ');
    rest = strptime(time->has_date ? rest + 1 : text, "%H:%M", &clock);
    time->precision_s = rest && *rest ? 1 : MINUTE_S;
    if (rest && *rest)
        rest = strptime(rest, ":%S", &clock);
    time->local_s = (time->has_date ? timegm(&date) : 0) +
                    ((time_t)clock.tm_hour * 60 + clock.tm_min) * MINUTE_S + clock.tm_sec;
    /* timegm turns the 30th of February into a day of March. */
    return (rest && !*rest && date.tm_mday == day) ||
           error_set(error, STATUS_BAD_INPUT,
                     "'%.100s' is no time of day, such as 03:15, 03:15:30 or 2026-12-30T03:15",
                     text);
}

bool time_of_day_check(const char *text, struct error *error)
{
    return parse(text, &(struct clock_time){0}, error);
}

static time_t utc_offset_s(time_t unix_s)
{
    struct tm parts;

    return localtime_r(&unix_s, &parts) ? parts.tm_gmtoff : 0;
}

static time_t local_time_s(double unix_s)
{
    return (time_t)unix_s + utc_offset_s((time_t)unix_s);
}

/* Gives the moments at which clocks showed a local time, in order, and returns their number. */
static size_t moments_of_local_time(time_t local_s, time_t unix_s[2])
{
    const time_t offsets_s[] = {utc_offset_s(local_s - DAY_S), utc_offset_s(local_s + DAY_S)};
    size_t count = 0;

    for (size_t i = 0; i < (offsets_s[0] == offsets_s[1] ? 1U : 2U); i++)
        if (utc_offset_s(local_s - offsets_s[i]) == offsets_s[i])
            unix_s[count++] = local_s - offsets_s[i];
    return count;
}

/* A file may claim any start, so one that no calendar can show counts as unknown. */
static bool has_start(const struct schema *schema)
{
    return schema_has_time(schema) && schema->start_unix_s > 0 && schema->start_unix_s < 1e11;
}

static struct tm local_parts(const struct schema *schema, uint64_t time_ns)
{
    const time_t unix_s = (time_t)(schema->start_unix_s + seconds_from_ns(time_ns));
    struct tm parts = {0};

    localtime_r(&unix_s, &parts);
    return parts;
}

const char *time_of_day_describe(struct arena *arena, const struct schema *schema,
                                 struct period period)
{
    char from_text[DATE_BYTES], to_text[DATE_BYTES];

    if (!has_start(schema))
        return NULL;
    tzset();

    const struct tm from = local_parts(schema, period.from_ns);
    const struct tm to = local_parts(schema, period.to_ns);
    const bool is_one_day = from.tm_year == to.tm_year && from.tm_yday == to.tm_yday;
    const bool is_one_zone = from.tm_gmtoff == to.tm_gmtoff;

    strftime(from_text, sizeof(from_text), is_one_zone ? "%F %T" : "%F %T %Z", &from);
    strftime(to_text, sizeof(to_text), is_one_day ? "%T %Z" : "%F %T %Z", &to);
    return arena_printf(arena, "%s to %s", from_text, to_text);
}

const char *time_of_day_format(struct arena *arena, const struct schema *schema, uint64_t time_ns,
                               bool with_date)
{
    char text[DATE_BYTES];

    if (!has_start(schema))
        return NULL;
    tzset();

    const struct tm parts = local_parts(schema, time_ns);

    strftime(text, sizeof(text), with_date ? "%F %T" : "%T", &parts);
    return arena_strdup(arena, text);
}

static size_t search(const struct clock_time *time, double start_unix_s, struct period period,
                     uint64_t times_ns[2])
{
    const double from_s = seconds_from_ns(period.from_ns), to_s = seconds_from_ns(period.to_ns);
    const time_t eve_s = (local_time_s(start_unix_s + from_s) / DAY_S - 1) * DAY_S;
    size_t count = 0;

    for (time_t day = 0; day < (time->has_date ? 1 : MOST_DAYS + 1); day++) {
        time_t unix_s[2];
        const size_t moment_count = moments_of_local_time(
            time->local_s + (time->has_date ? 0 : eve_s + day * DAY_S), unix_s);

        for (size_t i = 0; i < moment_count && count < 2; i++) {
            const double time_s = (double)unix_s[i] - start_unix_s;

            if (time_s <= from_s - time->precision_s || time_s >= to_s + time->precision_s)
                continue;
            times_ns[count++] = time_s <= from_s ? period.from_ns
                                : time_s >= to_s ? period.to_ns
                                                 : (uint64_t)(time_s * NS_PER_S);
        }
    }
    return count;
}

/* A time that clocks skipped within the period lies on neither side. */
static struct occurrences find_side(const struct clock_time *time, double start_unix_s,
                                    struct period period)
{
    const time_t from_s = local_time_s(start_unix_s + seconds_from_ns(period.from_ns));
    const time_t to_s = local_time_s(start_unix_s + seconds_from_ns(period.to_ns));
    const time_t earliest_s = from_s + (to_s - from_s) / 2 - DAY_S / 2;
    const time_t local_s =
        time->has_date ? time->local_s
                       : earliest_s + ((time->local_s - earliest_s) % DAY_S + DAY_S) % DAY_S;

    return (struct occurrences){.is_before = (local_s < from_s), .is_after = (local_s > to_s)};
}

bool time_of_day_find(const char *text, const struct history *history, uint64_t earliest_ns,
                      struct occurrences *found, struct error *error)
{
    const struct schema *const schema = history_schema_at(history, 0);
    const struct history_span span = history->span(history);
    const struct period whole = {span.oldest_ns, span.newest_ns};
    const struct period rest = {MAX(whole.from_ns, earliest_ns), whole.to_ns};
    uint64_t times_ns[2] = {0};
    struct clock_time time;
    struct arena arena = {0};

    if (!parse(text, &time, error))
        return false;
    if (!has_start(schema))
        return error_set(error, STATUS_BAD_INPUT,
                         "the file does not tell when it was made; it covers %g s to %g s",
                         seconds_from_ns(whole.from_ns), seconds_from_ns(whole.to_ns));
    tzset();

    /* A time that lies only before `earliest_ns` is given too, as it is not outside the history. */
    const bool is_inside = search(&time, schema->start_unix_s, rest, times_ns) ||
                           search(&time, schema->start_unix_s, whole, times_ns);

    *found = is_inside ? (struct occurrences){times_ns[0], .second_ns = times_ns[1]}
                       : find_side(&time, schema->start_unix_s, whole);
    if (!is_inside)
        error_set(error, STATUS_BAD_INPUT, "clocks did not show %s during the run; it covers %s",
                  text, time_of_day_describe(&arena, schema, whole));
    arena_free(&arena);
    return is_inside;
}
