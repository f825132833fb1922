/* Takes the bytes as a mapped program, and names all of its functions. */
#include <sys/mman.h>
#include <unistd.h>

#include "fuzzing.h"
#include "percore/base/file.h"
#include "symbols/elf/elf_symbols.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const int fd = memfd_create("program", MFD_CLOEXEC);
    Elf *const elf = file_write(fd, data, size) ? elf_open_file(fd) : NULL;
    struct elf_symbols symbols = {0};

    elf_symbols_load(&symbols, elf, (struct file_place){"", "/nonexistent/program"});
    elf_end(elf);
    for (size_t offset = 0; offset < size; offset += 64)
        elf_symbols_find(&symbols, offset, "program");
    for (size_t i = 0; i < symbols.table.count; i++)
        symbol_table_function(&symbols.table, &symbols.table.symbols[i], "program");
    elf_symbols_free(&symbols);
    return close(fd);
}
