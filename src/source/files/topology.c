/* Counts the cores and packages of a column, by which formulas divide what those share. */
#include "source/polled.h"

#define ONE_EACH .unit = "", .scale = 1, .aggregation = AGGREGATE_SUM, .level = true

static const struct quantity quantities[] = {
    {"topology.cores", "1 for each core", ONE_EACH, .domain = DOMAIN_CORE},
    {"topology.packages", "1 for each package", ONE_EACH, .domain = DOMAIN_PACKAGE},
};

static enum polled_result read_one(const struct polled_value *value, uint64_t *raw)
{
    (void)value;
    *raw = 1;
    return POLLED_OK;
}

const struct source topology_source = {
    "topology",
    QUANTITIES(quantities),
    POLLER(.read = read_one),
};
