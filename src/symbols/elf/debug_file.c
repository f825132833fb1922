#include "debug_file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "percore/base/libraries/lzma.h"
#include "symbols/symbol_list.h"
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
        checksum = liblzma()->lzma_crc32(block, (size_t)count, checksum);
    return checksum;
}

/* A debug file of another build would give wrong names. */
static struct elf_file open_if_wanted(struct arena *arena, const char *path, struct wanted wanted)
{
    struct stat status;
    const struct elf_file file = elf_file_open(untrusted_open(path, 0, &status));

    if (file.elf && section_of_type(file.elf, SHT_SYMTAB).handle &&
        (wanted.build_id ? strcmp(elf_build_id(arena, file.elf) ?: "", wanted.build_id) == 0
                         : checksum_of(file.fd) == wanted.checksum))
        return file;
    elf_file_close(file);
    return elf_file_open(-1);
}

/* The section has a file's name, and ends with that file's checksum. */
static const char *read_link(struct arena *arena, Elf *elf, uint32_t *checksum)
{
    const Elf_Data *const data =
        section_data(section_named(elf, ".gnu_debuglink"), LINK_LIMIT_BYTES);

    if (!data || data->d_size <= sizeof(*checksum))
        return NULL;

    const size_t name_bytes = data->d_size - sizeof(*checksum);
    const char *const name = arena_strndup(arena, data->d_buf, name_bytes);

    memcpy(checksum, (const char *)data->d_buf + name_bytes, sizeof(*checksum));
    return strchr(name, '/') ? NULL : name;
}

static struct elf_file open_below(struct arena *arena, const char *root, const char *path,
                                  const char *link, struct wanted wanted)
{
    static const struct {
        const char *before, *after; /* the file's folder */
    } places[] = {{"", ""}, {"", "/.debug"}, {DEBUG_FOLDER, ""}};
    const char *const id = wanted.build_id, *const slash = strrchr(path, '/');
    struct elf_file file =
        id ? open_if_wanted(arena,
                            arena_printf(arena, "%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug", root,
                                         id, id + 2),
                            wanted)
           : elf_file_open(-1);

    for (size_t i = 0; !file.elf && link && slash && i < COUNT_OF(places); i++)
        file = open_if_wanted(arena,
                              arena_printf(arena, "%s%s%.*s%s/%s", root, places[i].before,
                                           (int)(slash - path), path, places[i].after, link),
                              wanted);
    return file;
}

struct elf_file debug_file_open(Elf *elf, struct file_place place)
{
    struct arena arena = {0};
    struct wanted wanted = {.build_id = elf_build_id(&arena, elf)};
    const char *const link = read_link(&arena, elf, &wanted.checksum);
    struct elf_file file = open_below(&arena, place.root, place.path, link, wanted);

    if (!file.elf && *place.root)
        file = open_below(&arena, "", place.path, link, wanted);
    arena_free(&arena);
    return file;
}

struct elf_file debug_image_open(Elf *elf)
{
    const Elf_Data *const data =
        section_data(section_named(elf, ".gnu_debugdata"), SYMBOL_LIMIT_BYTES);
    struct elf_file file = elf_file_open(-1);
    lzma_ret outcome = LZMA_BUF_ERROR;

    for (size_t room = FIRST_IMAGE_BYTES;
         data && outcome == LZMA_BUF_ERROR && room <= SYMBOL_LIMIT_BYTES; room *= 4) {
        uint8_t *const image = must_have(malloc(room));
        uint64_t memory_limit = XZ_MEMORY_LIMIT_BYTES;
        size_t taken = 0, bytes = 0;

        outcome = liblzma()->lzma_stream_buffer_decode(&memory_limit, 0, NULL, data->d_buf, &taken,
                                                       data->d_size, image, &bytes, room);
        if (outcome == LZMA_OK)
            file = elf_file_of_image(image, bytes);
        free(image);
    }
    return file;
}
