#include "debug_file.h"

#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "symbols/symbol_table.h"
#include "symbols/untrusted.h"

#define DEBUG_FOLDER "/usr/lib/debug"

enum {
    LINK_LIMIT_BYTES = 4096,
    CHECKSUM_LIMIT_BYTES = 1 << 30,
    XZ_MEMORY_LIMIT_BYTES = 128 << 20,
    FIRST_IMAGE_BYTES = 1 << 20,
};

/* What a debug file must have. The checksum counts only without a build id. */
struct wanted {
    const char *build_id;
    uint32_t checksum;
};

static uint32_t checksum_of(int fd)
{
    uint8_t block[16384];
    uint32_t checksum = 0;
    off_t offset = 0;

    for (ssize_t count;
         offset < CHECKSUM_LIMIT_BYTES && (count = pread(fd, block, sizeof(block), offset)) > 0;
         offset += count)
        checksum = lzma_crc32(block, (size_t)count, checksum);
    return checksum;
}

/* A debug file of another build would give wrong names. */
static int open_if_wanted(struct arena *arena, const char *path, struct wanted wanted)
{
    struct stat status;
    const int fd = untrusted_open(path, 0, &status);
    Elf *const elf = fd < 0 ? NULL : elf_open_file(fd);
    const bool matches = elf && section_of_type(elf, NULL, SHT_SYMTAB).handle &&
                         (wanted.build_id ? !strcmp(elf_build_id(arena, elf) ?: "", wanted.build_id)
                                          : checksum_of(fd) == wanted.checksum);

    elf_end(elf);
    if (fd >= 0 && !matches)
        close(fd);
    return matches ? fd : -1;
}

/* The section has a file's name, and ends with that file's checksum. */
static const char *read_link(struct arena *arena, Elf *elf, uint32_t *checksum)
{
    const Elf_Data *const data =
        section_data(section_named(elf, ".gnu_debuglink"), LINK_LIMIT_BYTES);

    if (!data || data->d_size <= sizeof(*checksum))
        return NULL;

    const size_t name_bytes = data->d_size - sizeof(*checksum);
    const char *const name = arena_strndup(arena, data->d_buf, strnlen(data->d_buf, name_bytes));

    memcpy(checksum, (const char *)data->d_buf + name_bytes, sizeof(*checksum));
    return strchr(name, '/') ? NULL : name;
}

static int open_below(struct arena *arena, const char *root, const char *path, const char *link,
                      struct wanted wanted)
{
    static const struct {
        const char *before, *after; /* the file's folder */
    } places[] = {{"", ""}, {"", "/.debug"}, {DEBUG_FOLDER, ""}};
    const char *const id = wanted.build_id, *const slash = strrchr(path, '/');
    int fd = id ? open_if_wanted(arena,
                                 arena_printf(arena, "%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug",
                                              root, id, id + 2),
                                 wanted)
                : -1;

    for (size_t i = 0; fd < 0 && link && slash && i < COUNT_OF(places); i++)
        fd = open_if_wanted(arena,
                            arena_printf(arena, "%s%s%.*s%s/%s", root, places[i].before,
                                         (int)(slash - path), path, places[i].after, link),
                            wanted);
    return fd;
}

int debug_file_open(Elf *elf, struct file_place place)
{
    struct arena arena = {0};
    struct wanted wanted = {.build_id = elf_build_id(&arena, elf)};
    const char *const link = read_link(&arena, elf, &wanted.checksum);
    int fd = *place.root ? open_below(&arena, place.root, place.path, link, wanted) : -1;

    if (fd < 0)
        fd = open_below(&arena, "", place.path, link, wanted);
    arena_free(&arena);
    return fd;
}

char *debug_image_unpack(Elf *elf, size_t *bytes)
{
    const Elf_Data *const data =
        section_data(section_named(elf, ".gnu_debugdata"), SYMBOL_LIMIT_BYTES);

    for (size_t room = FIRST_IMAGE_BYTES; data && room <= SYMBOL_LIMIT_BYTES; room *= 4) {
        char *const image = must_have(malloc(room));
        uint64_t memory_limit = XZ_MEMORY_LIMIT_BYTES;
        size_t taken = 0;

        *bytes = 0;

        const lzma_ret outcome =
            lzma_stream_buffer_decode(&memory_limit, 0, NULL, data->d_buf, &taken, data->d_size,
                                      (uint8_t *)image, bytes, room);

        if (outcome == LZMA_OK)
            return image;
        free(image);
        if (outcome != LZMA_BUF_ERROR)
            break;
    }
    return NULL;
}
