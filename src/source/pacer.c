#include "pacer.h"

#include <sys/param.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

/* The usual period is above that of breakdowns, so that their ends come first. */
static const struct pace {
    uint64_t shortest_period_ns, period_per_cost;
} usual = {BREAKDOWN_PERIOD_NS * 5 / 2, 1000}, eager = {BREAKDOWN_PERIOD_NS / 5, 50};

struct pacer pacer_new(enum tracking_level level, const struct target *target)
{
    return (struct pacer){
        .fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
        .is_eager =
            level == TRACKING_NAMED && (target->is_command || target->scope != SCOPE_SYSTEM),
    };
}

void pacer_close(const struct pacer *pacer)
{
    if (pacer->fd >= 0)
        close(pacer->fd);
}

uint64_t pacer_cpu_time_ns(void)
{
    struct timespec time = {0};

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

/* Setting the timer also makes its descriptor unreadable again. */
void pacer_arm(const struct pacer *pacer, uint64_t period_ns)
{
    const struct itimerspec once = {
        .it_value = {(time_t)(period_ns / NS_PER_S), (long)(period_ns % NS_PER_S)}};

    if (pacer->fd >= 0)
        timerfd_settime(pacer->fd, 0, &once, NULL);
}

void pacer_postpone(const struct pacer *pacer)
{
    const struct pace *const pace = pacer->is_eager ? &eager : &usual;
    const uint64_t shortest_ns = MAX(pacer->shortest_period_ns, pace->shortest_period_ns);

    pacer_arm(pacer, MAX(shortest_ns, pacer->cost_ns * pace->period_per_cost));
}

void pacer_rearm(struct pacer *pacer, uint64_t began_cpu_ns)
{
    const uint64_t cost_ns = pacer_cpu_time_ns() - began_cpu_ns;

    pacer->cost_ns = (3 * (pacer->cost_ns ?: cost_ns) + cost_ns) / 4;
    pacer_postpone(pacer);
}
