/* Scarab's stat files. */
#include "fuzzing.h"
#include "percore/store/store.h"

extern const struct store_format scarab_format;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_format(&scarab_format, data, size);
    return 0;
}
