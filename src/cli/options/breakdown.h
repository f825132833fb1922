/* What --by, --top, --sort, --region and --no-tasks mean together. */
#pragma once

#include "options.h"
#include "percore/metric/table_keys.h"

enum {
    MOST_EXPORTED_KEYS = 1000, /* to Prometheus */
};

/* Fails if these options contradict each other, --passive or the format. */
bool breakdown_check_options(const struct options *options, struct error *error);

/* Fails unless --sort names a row of one of the schema's groups, or is not given. */
bool breakdown_check_sort(const struct options *options, const struct schema *schema,
                          struct error *error);

/* Returns the columns that the options ask for. Its `by` may also be a set of CPUs. */
struct key_table_request breakdown_request(const struct options *options);

/* Returns the fold that tells which breakdown the tables need: --by, or BY_REGION for --region. */
enum by breakdown_source(const struct options *options);

/* Tracks each kind of breakdown at `level`, unless an option turns that off or --by needs more. */
void breakdown_choose_tracking(struct options *options, enum tracking_level level);

/* Returns the option that turns tracking off, or NULL. */
const char *breakdown_option_against(const struct options *options);

/* Fails with the message for a live run that has given no breakdown. */
bool breakdown_fail_missing(enum by by, struct error *error);

/* Whether functions are sampled from the start. */
bool breakdown_samples_functions(const struct options *options);

/* Fails for --functions or -F where they would do nothing. The live view can always use them. */
bool breakdown_check_sampling(const struct options *options, struct error *error);
