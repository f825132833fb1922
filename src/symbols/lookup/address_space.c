#include "address_space.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

static void count_use(void *item, int change)
{
    struct known_mapping *const known = item;

    known->range_count += (size_t)change;
    if (known->range_count)
        return;
    known->file->mapping_count--;
    free(known);
}

struct address_space *address_space_new(void)
{
    struct address_space *const space = must_have(malloc(sizeof(*space)));

    *space = (struct address_space){{.count_use = count_use}, .process_count = 1};
    return space;
}

struct address_space *address_space_share(struct address_space *space)
{
    space->process_count++;
    return space;
}

void address_space_release(struct address_space *space)
{
    if (--space->process_count)
        return;
    range_map_clear(&space->mappings);
    free(space);
}

void address_space_map(struct address_space **space, struct mapped_files *files,
                       const struct mapping *mapping)
{
    if (mapping->start + mapping->bytes <= mapping->start)
        return;
    if ((*space)->process_count > 1) {
        struct address_space *const copy = address_space_new();

        range_map_put_all(&copy->mappings, &(*space)->mappings);
        copy->complete_at = (*space)->complete_at;
        (*space)->process_count--;
        *space = copy;
    }

    struct known_mapping *const known = must_have(malloc(sizeof(*known)));

    *known = (struct known_mapping){*mapping, .file = mapped_files_get(files, mapping)};
    known->mapping.path = known->file->path;
    known->file->mapping_count++;
    range_map_put(&(*space)->mappings,
                  (struct range){mapping->start, mapping->start + mapping->bytes, known});
}

/* Takes a number and the character after it. */
static uint64_t take_number(char **text, int base)
{
    const uint64_t number = strtoull(*text, text, base);

    *text += **text != '\0';
    return number;
}

/* A line is "START-END rwxp OFFSET MAJOR:MINOR INODE PATH". Returns whether it is executable. */
static bool parse_line(char *line, struct mapping *mapping)
{
    line[strcspn(line, "\n")] = '\0';
    mapping->start = take_number(&line, 16);
    mapping->bytes = take_number(&line, 16) - mapping->start;

    const char *const rights = strsep(&line, " ");

    if (!line || !strchr(rights, 'x'))
        return false;
    mapping->file_offset = take_number(&line, 16);

    const uint32_t major = (uint32_t)take_number(&line, 16);
    const uint32_t minor = (uint32_t)take_number(&line, 16);

    mapping->device = makedev(major, minor);
    mapping->inode = take_number(&line, 10);
    mapping->path = line + strspn(line, " ");
    return true;
}

struct address_space *address_space_parse(struct mapped_files *files, FILE *stream,
                                          uint64_t time_ns)
{
    struct address_space *space = address_space_new();
    struct mapping mapping = {.time_ns = time_ns};
    char *line = NULL;
    size_t capacity = 0;

    while (getline(&line, &capacity, stream) > 0)
        if (parse_line(line, &mapping))
            address_space_map(&space, files, &mapping);
    free(line);
    return space;
}
