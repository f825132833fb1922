/* Measures the rate of the time-stamp counter with rdtsc, which needs no rights. */
#ifdef __x86_64__
#include <cpuid.h>
#include <x86intrin.h>
#endif

#include "source/polled.h"

static const struct quantity quantities[] = {
    {"rdtsc.hz", "Rate of the time-stamp counter", "Hz", 1e6, DOMAIN_MACHINE, AGGREGATE_MEAN,
     .rate = true, .constant = true},
};

#ifdef __x86_64__
/* Only an invariant counter ticks at one rate, on every CPU. */
static bool has_invariant_tsc(void)
{
    const unsigned int invariant_bit = 8;
    unsigned int eax, ebx, ecx, edx;

    return __get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) && (edx >> invariant_bit & 1);
}
#else
#define has_invariant_tsc() false
#define __rdtsc() 0
#endif

static struct availability open_value(const struct source_context *context,
                                      struct polled_value *value)
{
    (void)context;
    (void)value;
    if (sysroot_is_set() || !has_invariant_tsc())
        return availability_unsupported("the CPU has no invariant time-stamp counter");
    return availability_present;
}

static enum polled_result read_value(const struct polled_value *value, uint64_t *raw)
{
    (void)value;
    *raw = __rdtsc();
    return POLLED_OK;
}

const struct source tsc_source = {"rdtsc", QUANTITIES(quantities),
                                  POLLER(.open = open_value, .read = read_value)};
