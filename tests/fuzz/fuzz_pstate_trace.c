/* Traces of power:pstate_sample. */
#include "fuzzing.h"
#include "percore/store/store.h"

extern const struct store_format pstate_trace_format;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_format(&pstate_trace_format, data, size);
    return 0;
}
