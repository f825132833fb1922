#include "mapped_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "percore/base/number.h"
#include "symbols/untrusted.h"

#define DELETED_SUFFIX " (deleted)"
/* A compiler that is started again and again keeps its symbols between its runs. */
#define UNMAPPED_LIFETIME_NS (10 * NS_PER_S)
/* Beyond this, the symbols that no recent sample has needed are freed. */
#define KEPT_SYMBOL_BYTES (64 << 20)

void mapped_files_free(struct mapped_files *files)
{
    for (size_t i = 0; i < FILE_BUCKET_COUNT; i++) {
        for (struct mapped_file *file; (file = files->buckets[i]); free(file)) {
            files->buckets[i] = file->next;
            elf_symbols_free(&file->symbols);
        }
    }
}

struct mapped_file *mapped_files_get(struct mapped_files *files, const struct mapping *mapping)
{
    struct mapped_file **const bucket = &files->buckets[mapping->inode % FILE_BUCKET_COUNT];
    size_t length = strlen(mapping->path);

    if (length > strlen(DELETED_SUFFIX) &&
        strcmp(mapping->path + length - strlen(DELETED_SUFFIX), DELETED_SUFFIX) == 0)
        length -= strlen(DELETED_SUFFIX);
    for (struct mapped_file *file = *bucket; file; file = file->next)
        if (file->inode == mapping->inode && file->device == mapping->device &&
            file->generation == mapping->generation &&
            strncmp(file->path, mapping->path, length) == 0 && !file->path[length])
            return file;

    struct mapped_file *const file = must_have(calloc(1, sizeof(*file) + length + 1));

    file->next = *bucket;
    file->device = mapping->device;
    file->inode = mapping->inode;
    file->generation = mapping->generation;
    memcpy(file->path, mapping->path, length);
    return *bucket = file;
}

/* Closes the ELF file afterwards. */
static void load(struct mapped_files *files, struct mapped_file *file, struct elf_file elf,
                 const char *root)
{
    elf_symbols_free(&file->symbols);
    elf_symbols_load(&file->symbols, elf, (struct file_place){root, file->path});
    file->load_number = ++files->load_count;
    elf_file_close(elf);
}

/* All 64-bit processes have the same vDSO, so percore's own stands in. */
static const char *load_vdso(struct mapped_files *files, struct mapped_file *file,
                             const struct mapping *mapping)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number. */
    const Elf64_Ehdr *const header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

    if (!header || mapping->start <= UINT32_MAX)
        return "it is the vDSO of a 32-bit process";
    if (!file->load_number)
        load(files, file,
             elf_file_of_image(header, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)), "");
    return NULL;
}

struct opened {
    int fd;
    struct stat status;
    bool was_replaced; /* Another file, or other content, is at the path now. */
};

/*
 * The device is not compared, since overlayfs and btrfs tell stat another one than the kernel's
 * own. An inode's number is soon used again, so a file that is found by its path must also be no
 * newer than the mapping.
 */
static void try_to_open(struct opened *opened, const struct mapping *mapping, const char *path,
                        bool is_by_path)
{
    if (opened->fd >= 0)
        return;

    const int fd = untrusted_open(path, 0, &opened->status);

    if (fd < 0)
        return;
    if (opened->status.st_ino == mapping->inode &&
        !(is_by_path && stamp_is_after(opened->status.st_ctim, mapping->time_ns))) {
        opened->fd = fd;
        return;
    }
    opened->was_replaced |= is_by_path;
    close(fd);
}

/* The links of /proc lead to a deleted file too. Only root may follow those in map_files. */
static struct opened open_mapped(struct arena *arena, const struct mapped_file *file,
                                 const struct mapping *mapping, struct file_routes routes)
{
    const char *const folders[] = {routes.process, routes.parent};
    struct opened opened = {.fd = -1};

    if (routes.process) {
        try_to_open(&opened, mapping,
                    arena_printf(arena, "%s/map_files/%" PRIx64 "-%" PRIx64, routes.process,
                                 mapping->start, mapping->start + mapping->bytes),
                    false);
        try_to_open(&opened, mapping, arena_printf(arena, "%s/exe", routes.process), false);
    }
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (folders[i])
            try_to_open(&opened, mapping, arena_printf(arena, "%s/root%s", folders[i], file->path),
                        true);
    try_to_open(&opened, mapping, file->path, true);
    return opened;
}

static bool is_unchanged(const struct mapped_file *file, const struct stat *status)
{
    return file->load_number && file->bytes == status->st_size &&
           file->modified.tv_sec == status->st_mtim.tv_sec &&
           file->modified.tv_nsec == status->st_mtim.tv_nsec;
}

const char *mapped_files_load(struct mapped_files *files, struct mapped_file *file,
                              const struct mapping *mapping, struct file_routes routes)
{
    if (strcmp(file->path, VDSO_FILE) == 0)
        return load_vdso(files, file, mapping);

    struct stat status;

    /* Each run of a compiler maps the same files, and one look shows that they have not changed. */
    if (file->load_number && stat(file->path, &status) == 0 && status.st_ino == mapping->inode &&
        is_unchanged(file, &status) && !stamp_is_after(status.st_ctim, mapping->time_ns))
        return NULL;

    struct arena arena = {0};
    const struct opened opened = open_mapped(&arena, file, mapping, routes);

    if (opened.fd >= 0) {
        file->checked_ns = clock_now_ns();
        if (is_unchanged(file, &opened.status))
            close(opened.fd);
        else
            load(files, file, elf_file_open(opened.fd),
                 routes.process ? arena_printf(&arena, "%s/root", routes.process) : "");
        file->modified = opened.status.st_mtim;
        file->bytes = opened.status.st_size;
    }
    arena_free(&arena);
    if (opened.fd >= 0)
        return NULL;
    /* What was loaded for another process serves too, unless the file may have changed since. */
    if (opened.was_replaced && !(file->load_number && file->checked_ns >= mapping->time_ns &&
                                 !stamp_is_after(file->modified, mapping->time_ns)))
        return "the file was replaced or changed";
    return file->load_number ? NULL : "the file is gone, or may not be read";
}

void mapped_files_sweep(struct mapped_files *files, uint64_t now_ns)
{
    size_t bytes = 0;

    for (size_t i = 0; i < FILE_BUCKET_COUNT; i++)
        for (const struct mapped_file *file = files->buckets[i]; file; file = file->next)
            bytes += symbol_table_bytes(&file->symbols.table);
    for (size_t i = 0; i < FILE_BUCKET_COUNT; i++) {
        for (struct mapped_file **place = &files->buckets[i], *file; (file = *place);) {
            const bool is_old = now_ns > file->used_ns + UNMAPPED_LIFETIME_NS;

            if (is_old && (bytes > KEPT_SYMBOL_BYTES || !file->mapping_count)) {
                bytes -= symbol_table_bytes(&file->symbols.table);
                elf_symbols_free(&file->symbols);
                file->load_number = 0;
            }
            if (file->mapping_count || file->load_number) {
                place = &file->next;
            } else {
                *place = file->next;
                free(file);
            }
        }
    }
}
