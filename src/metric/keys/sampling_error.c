#include "sampling_error.h"

#include <math.h>
#include <sys/param.h>

struct input_noise {
    bool is_sampled, subtracts;
    uint64_t samples;
    double variance;
};

/* A key without a sample may still have about as much as one sample stands for. */
static double deviation_of(const struct tally *own, const struct tally *of_all_keys)
{
    if (own->samples)
        return own->count / sqrt((double)own->samples);
    return fmax(own->count, of_all_keys->count / (double)MAX(of_all_keys->samples, 1));
}

static struct input_noise noise_of(const struct sampled_inputs *sampled, size_t input)
{
    const struct tally_layout *const layout = sampled->layout;
    struct input_noise noise = {0};

    for (size_t type = 0; type < layout->machine->core_type_count; type++) {
        const struct type_terms *const terms = &sampled->terms->types[type];

        for (const struct input_term *it = terms->terms; it < terms->terms + terms->count; it++) {
            const struct tally *const own = &sampled->own[type * layout->slot_count + it->slot];

            if (it->input != input)
                continue;
            noise.is_sampled = true;
            noise.subtracts |= it->weight < 0;
            noise.samples += own->samples;
            /* A function that never ran on a core type has missed nothing there. */
            if (own->samples || own->basis || own->count > 0)
                noise.variance +=
                    pow(it->weight * it->scale *
                            deviation_of(own, &sampled->of_all_keys[own - sampled->own]),
                        2);
        }
    }
    return noise;
}

/* Returns how much a formula's value changes when one input moves by its deviation. */
static double change_by(const struct bound_metric *metric, double *inputs, size_t input,
                        double value, double deviation)
{
    /* Where share() or max() has cut a value off, only a long step shows that it is not sure. */
    static const double steps[] = {0.1, 3, -3};
    const double measured = inputs[input];
    double change = 0;

    for (size_t i = 0; i < COUNT_OF(steps) && change == 0; i++) {
        inputs[input] = measured + steps[i] * deviation;
        change = (formula_evaluate(metric->formula, inputs) - value) / steps[i];
    }
    inputs[input] = measured;
    return change;
}

/* Each event is sampled by itself, so their errors add in squares. */
struct sampling_error sampling_error_of(const struct sampled_inputs *sampled,
                                        const struct bound_metric *metric, double *inputs)
{
    const double value = formula_evaluate(metric->formula, inputs);
    struct sampling_error error = {.samples = UINT64_MAX};
    double variance = 0;

    for (size_t i = 0; i < metric->event_count; i++) {
        const size_t input = INPUT_FIRST_EVENT + metric->events[i];
        const struct input_noise noise = noise_of(sampled, input);

        if (!noise.is_sampled)
            continue;

        const double change = change_by(metric, inputs, input, value, sqrt(noise.variance));

        variance += change * change;
        error.samples = MIN(error.samples, noise.samples);
        error.is_fragile |= noise.subtracts || change < 0;
    }
    error.samples = error.samples == UINT64_MAX ? 0 : error.samples;
    error.fraction = isnan(variance) ? INFINITY : variance > 0 ? sqrt(variance) / fabs(value) : 0;
    return error;
}
