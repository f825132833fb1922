/* perf stat's text, CSV and JSON. */
#include "fuzzing.h"
#include "percore/store/store.h"

extern const struct store_format perf_stat_format;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_format(&perf_stat_format, data, size);
    return 0;
}
