/* Takes the bytes as /proc/kallsyms, /proc/PID/maps and a JIT map. */
#include "fuzzing.h"
#include "symbols/lookup/address_space.h"
#include "symbols/lookup/jit_map.h"
#include "symbols/lookup/kernel.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct mapped_files files;
    FILE *const stream = size ? fmemopen((void *)data, size, "r") : NULL;
    struct kernel_symbols kernel = {0};
    struct jit_map jit = {0};

    if (!stream)
        return 0;
    kernel_symbols_parse(&kernel, stream);
    kernel.is_checked = true;
    for (size_t i = 0; i < kernel.part_count; i++)
        for (uint64_t offset = 0; offset < 512; offset += 64)
            kernel_symbols_find(&kernel, kernel.parts[i].table.first_address + offset);
    kernel_symbols_free(&kernel);
    jit_map_parse(&jit, stream);
    jit_map_find(&jit, size);
    jit_map_free(&jit);
    rewind(stream);
    address_space_release(address_space_parse(&files, stream, 1));
    mapped_files_free(&files);
    return fclose(stream);
}
