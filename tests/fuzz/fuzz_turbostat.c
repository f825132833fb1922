/* turbostat's tables. */
#include "../../src/store/import/import.h"
#include "fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_format(&turbostat_format, data, size);
    return 0;
}
