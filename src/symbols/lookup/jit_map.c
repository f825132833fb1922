#include "jit_map.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "percore/base/number.h"
#include "percore/base/sysfs.h"
#include "percore/base/text.h"
#include "symbols/demangle.h"
#include "symbols/untrusted.h"

/* A file's time stamp lags behind the clock by up to a tick. */
#define STAMP_SLACK_NS (20 * NS_PER_MS)

enum {
    JIT_MAP_LIMIT_BYTES = 64 << 20,
};

void jit_map_free(struct jit_map *map)
{
    range_map_clear(&map->names);
    arena_free(&map->arena);
    map->read_bytes = 0;
}

/* A line is "START SIZE NAME", with the numbers in hexadecimal. */
static void parse_line(struct jit_map *map, char *line)
{
    const char *const start_text = strsep(&line, " "), *const size_text = strsep(&line, " ");
    const char *const name = line ? text_trim(line) : "";
    uint64_t start, bytes;

    if (*name && number_parse_hex(start_text, &start) && number_parse_hex(size_text, &bytes) &&
        start + bytes > start)
        range_map_put(&map->names,
                      (struct range){start, start + bytes, arena_strdup(&map->arena, name)});
}

void jit_map_parse(struct jit_map *map, FILE *stream)
{
    char line[NAME_LIMIT_BYTES];
    size_t length = 0;

    fseeko(stream, (off_t)map->read_bytes, SEEK_SET);
    for (int byte;
         map->read_bytes + length < JIT_MAP_LIMIT_BYTES && (byte = getc_unlocked(stream)) != EOF;) {
        line[MIN(length, sizeof(line) - 1)] = (char)byte;
        if (byte != '\n') {
            length++;
            continue;
        }
        line[MIN(length, sizeof(line) - 1)] = '\0';
        parse_line(map, line);
        map->read_bytes += length + 1;
        length = 0;
    }
}

/* The last id of a line of the status file is that in the innermost namespace, or that for files.
 */
static bool read_last_id(const char *status, const char *field, uint32_t *id)
{
    const char *next = sysfs_field(status, field);

    for (char *end; next && *next >= '0' && *next <= '9'; next = end + (*end == '\t'))
        *id = (uint32_t)strtoul(next, &end, 10);
    return next;
}

static void read_identity(struct jit_map *map, const char *proc)
{
    char status[16384];
    uint32_t pid = 0;

    if (sysfs_read(status, sizeof(status), "%s/status", proc) &&
        read_last_id(status, "Uid", &map->owner) &&
        (read_last_id(status, "NStgid", &pid) || read_last_id(status, "Tgid", &pid)))
        map->inner_pid = (pid_t)pid;
}

/* Anyone may write to /tmp, so the file must be that of the process's user. */
static bool read_file(struct jit_map *map, const char *path, uid_t owner, uint64_t start_ns)
{
    struct stat status;
    const int fd = untrusted_open(path, O_NOFOLLOW, &status);

    if (fd < 0)
        return false;

    const bool is_its_own =
        status.st_uid == owner &&
        stamp_is_after(status.st_mtim, start_ns - MIN(start_ns, STAMP_SLACK_NS));
    FILE *const stream = must_have(fdopen(fd, "r"));

    if (is_its_own && (status.st_ino != map->inode || (uint64_t)status.st_size < map->read_bytes)) {
        range_map_clear(&map->names);
        map->inode = status.st_ino;
        map->read_bytes = 0;
    }
    if (is_its_own && status.st_size <= JIT_MAP_LIMIT_BYTES)
        jit_map_parse(map, stream);
    fclose(stream);
    return is_its_own;
}

void jit_map_update(struct jit_map *map, pid_t pid, const char *proc, uint64_t start_ns)
{
    struct arena arena = {0};

    if (proc)
        read_identity(map, proc);

    const uid_t owner = map->inner_pid ? map->owner : geteuid();

    if (!proc || !map->inner_pid ||
        !read_file(map, arena_printf(&arena, "%s/root/tmp/perf-%d.map", proc, map->inner_pid),
                   owner, start_ns))
        read_file(map, arena_printf(&arena, "/tmp/perf-%d.map", pid), owner, start_ns);
    arena_free(&arena);
}

struct function jit_map_find(const struct jit_map *map, uint64_t address)
{
    const char *const name = range_map_find(&map->names, address);

    if (name)
        return function_named(name, "[jit]", "");
    return function_nameless("[anon]", "no /tmp/perf-PID.map of its user lists the code");
}
