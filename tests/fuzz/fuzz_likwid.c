/* likwid-perfctr's tables. */
#include "fuzzing.h"
#include "percore/store/store.h"

extern const struct store_format likwid_format;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_format(&likwid_format, data, size);
    return 0;
}
