/* Takes the bytes as a mapped program, and names the code at each offset. */
#include "fuzzing.h"
#include "symbols/elf/elf_symbols.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct elf_file file = elf_file_of_image(data, size);
    struct elf_symbols symbols = {0};

    elf_symbols_load(&symbols, file, (struct file_place){"", "/nonexistent/program"});
    elf_file_close(file);
    for (size_t offset = 0; offset < size; offset += 4)
        elf_symbols_find(&symbols, offset, "program");
    elf_symbols_free(&symbols);
    return 0;
}
