/* perf stat's text, CSV and JSON. */
#include "fuzzing.h"
#include "percore/import/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_format(&perf_stat_format, data, size);
    return 0;
}
