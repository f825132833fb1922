/* likwid-perfctr's timelines. */
#include "fuzzing.h"
#include "percore/store/store.h"

extern const struct store_format likwid_timeline_format;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_format(&likwid_timeline_format, data, size);
    return 0;
}
