/* Scarab's stat files. */
#include "fuzzing.h"
#include "percore/import/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_format(&scarab_format, data, size);
    return 0;
}
