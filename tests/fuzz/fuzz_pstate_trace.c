/* Traces of power:pstate_sample. */
#include "fuzzing.h"
#include "percore/import/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_format(&pstate_trace_format, data, size);
    return 0;
}
