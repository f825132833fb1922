/* turbostat's tables. */
#include "fuzzing.h"
#include "percore/store/store.h"

extern const struct store_format turbostat_format;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_format(&turbostat_format, data, size);
    return 0;
}
