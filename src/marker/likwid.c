/* LIKWID's marker interface, for C and for Fortran. Preloaded, it replaces that of liblikwid. */
#include <errno.h>
#include <math.h>
#include <sched.h>
#include <string.h>
#include <sys/param.h>

#include "fortran.h"
#include "regions.h"

#pragma GCC visibility push(default)
#include "likwid-marker.h"

void likwid_markerinit_(void);
void likwid_markerthreadinit_(void);
void likwid_markerclose_(void);
void likwid_markernextgroup_(void);
void likwid_markerregisterregion_(const char *tag, int length);
void likwid_markerstartregion_(const char *tag, int length);
void likwid_markerstopregion_(const char *tag, int length);
void likwid_markerresetregion_(const char *tag, int length);
void likwid_markergetregion_(const char *tag, int *event_count, double *events, double *seconds,
                             int *calls, int length);
#pragma GCC visibility pop

static int act(enum region_action action, const char *tag)
{
    return !is_outside_percore() && tag && percore_regions_act(action, tag, strlen(tag)) ? 0
                                                                                         : -EFAULT;
}

static void act_for_fortran(enum region_action action, const char *tag, int length)
{
    if (!is_outside_percore())
        percore_regions_act(action, tag, fortran_length(tag, length));
}

static double value_of(const struct marker_term *term, const uint64_t *values)
{
    const uint64_t *const group = values + term->scaling_group;
    const double count = term->weight * (double)values[term->value];

    return term->scaling_group && group[MARKER_RUNNING_NS]
               ? count * (double)group[MARKER_OPEN_NS] / (double)group[MARKER_RUNNING_NS]
               : count;
}

/* Returns NaN for what a thread cannot count, such as a temperature. */
static double event_of(struct region_totals totals, uint32_t event)
{
    const struct marker_term *const terms = totals.set->terms;
    double sum = NAN;

    for (const struct marker_term *it = terms; it < terms + totals.set->term_count; it++)
        if (it->event == event && (totals.has_counters || it->value == MARKER_CPU_TIME_NS))
            sum = (isnan(sum) ? 0 : sum) + value_of(it, totals.values);
    return sum;
}

static void give_totals(struct region_totals totals, int *event_count, double *events,
                        double *seconds, int *calls)
{
    const uint32_t room = totals.set && events && event_count ? (uint32_t)MAX(*event_count, 0) : 0;
    const uint32_t count = room ? MIN(room, totals.set->event_count) : 0;

    for (uint32_t i = 0; i < count; i++)
        events[i] = event_of(totals, i);
    if (event_count)
        *event_count = (int)count;
    if (seconds)
        *seconds = totals.values ? (double)totals.values[MARKER_ELAPSED_NS] / 1e9 : 0;
    if (calls)
        *calls = totals.values ? (int)MIN(totals.values[MARKER_CALLS], (uint64_t)INT32_MAX) : 0;
}

void likwid_markerInit(void)
{
}

void likwid_markerThreadInit(void)
{
}

void likwid_markerClose(void)
{
}

int likwid_markerRegisterRegion(const char *tag)
{
    return act(REGION_REGISTER, tag);
}

int likwid_markerStartRegion(const char *tag)
{
    return act(REGION_BEGIN, tag);
}

int likwid_markerStopRegion(const char *tag)
{
    return act(REGION_END, tag);
}

int likwid_markerResetRegion(const char *tag)
{
    return act(REGION_RESET, tag);
}

void likwid_markerGetRegion(const char *tag, int *event_count, double *events, double *seconds,
                            int *calls)
{
    give_totals(percore_regions_totals(tag ?: "", strlen(tag ?: "")), event_count, events, seconds,
                calls);
}

void likwid_markerNextGroup(void)
{
    percore_regions_next_turn();
}

int likwid_markerWriteFile(const char *path)
{
    (void)path;
    return -ENOTSUP;
}

int likwid_getProcessorId(void)
{
    return sched_getcpu();
}

int likwid_pinThread(int cpu)
{
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    CPU_SET((size_t)cpu, &cpus);
    return sched_setaffinity(0, sizeof(cpus), &cpus) == 0;
}

int likwid_pinProcess(int cpu)
{
    return likwid_pinThread(cpu);
}

void likwid_markerinit_(void)
{
}

void likwid_markerthreadinit_(void)
{
}

void likwid_markerclose_(void)
{
}

void likwid_markernextgroup_(void)
{
    percore_regions_next_turn();
}

void likwid_markerregisterregion_(const char *tag, int length)
{
    act_for_fortran(REGION_REGISTER, tag, length);
}

void likwid_markerstartregion_(const char *tag, int length)
{
    act_for_fortran(REGION_BEGIN, tag, length);
}

void likwid_markerstopregion_(const char *tag, int length)
{
    act_for_fortran(REGION_END, tag, length);
}

void likwid_markerresetregion_(const char *tag, int length)
{
    act_for_fortran(REGION_RESET, tag, length);
}

void likwid_markergetregion_(const char *tag, int *event_count, double *events, double *seconds,
                             int *calls, int length)
{
    give_totals(percore_regions_totals(tag, fortran_length(tag, length)), event_count, events,
                seconds, calls);
}
