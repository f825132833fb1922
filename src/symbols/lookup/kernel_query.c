#include "kernel_query.h"

#include <linux/bpf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "percore/base/sysfs.h"
#include "percore/base/text.h"

/* These numbers and structures are the kernel's ABI. Older headers lack them. */
enum {
    COMMAND_MAP_FREEZE = 22,
    MAP_READ_ONLY_FOR_PROGRAMS = 1 << 7,
    PROGRAM_TYPE_SYSCALL = 31,
    PROGRAM_SLEEPABLE = 1 << 4,
    SOURCE_MAP_VALUE = 2,
    HELPER_SNPRINTF = 165,
};

struct run_attributes {
    uint32_t program_fd, result, unused[8];
    uint32_t context_bytes, unused_too;
    uint64_t context;
};

#define INSTRUCTION(operation, to, from, offset, value)                                          \
    {                                                                                            \
        .code = (operation), .dst_reg = (to), .src_reg = (from), .off = (offset), .imm = (value) \
    }

static int call_bpf(int command, const void *attributes, size_t bytes)
{
    return (int)syscall(SYS_bpf, command, attributes, bytes);
}

/* Makes a map that holds one text. */
static int create_map(uint32_t bytes, uint32_t flags)
{
    union bpf_attr attributes;

    memset(&attributes, 0, sizeof(attributes));
    attributes.map_type = BPF_MAP_TYPE_ARRAY;
    attributes.key_size = sizeof(uint32_t);
    attributes.value_size = bytes;
    attributes.max_entries = 1;
    attributes.map_flags = flags;
    return call_bpf(BPF_MAP_CREATE, &attributes, sizeof(attributes));
}

/* Writes the text into a map, or reads it from there. */
static bool copy_text(int command, int map_fd, void *text)
{
    const uint32_t index = 0;
    union bpf_attr attributes;

    memset(&attributes, 0, sizeof(attributes));
    attributes.map_fd = (uint32_t)map_fd;
    attributes.key = (uintptr_t)&index;
    attributes.value = (uintptr_t)text;
    return call_bpf(command, &attributes, sizeof(attributes)) == 0;
}

/* In C, the program is `return snprintf(answer, NAME_LIMIT_BYTES, format, *context)`. */
static int load_program(int format_fd, int answer_fd)
{
    const struct bpf_insn program[] = {
        INSTRUCTION(BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_1, BPF_REG_1, 0, 0),
        INSTRUCTION(BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, BPF_REG_1, -8, 0),
        INSTRUCTION(BPF_LD | BPF_DW, BPF_REG_1, SOURCE_MAP_VALUE, 0, answer_fd),
        {0}, /* Such a load takes the room of two instructions. */
        INSTRUCTION(BPF_ALU64 | BPF_MOV, BPF_REG_2, 0, 0, NAME_LIMIT_BYTES),
        INSTRUCTION(BPF_LD | BPF_DW, BPF_REG_3, SOURCE_MAP_VALUE, 0, format_fd),
        {0},
        INSTRUCTION(BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_4, BPF_REG_10, 0, 0),
        INSTRUCTION(BPF_ALU64 | BPF_ADD, BPF_REG_4, 0, 0, -8),
        INSTRUCTION(BPF_ALU64 | BPF_MOV, BPF_REG_5, 0, 0, 8),
        INSTRUCTION(BPF_JMP | BPF_CALL, 0, 0, 0, HELPER_SNPRINTF),
        INSTRUCTION(BPF_JMP | BPF_EXIT, 0, 0, 0, 0),
    };
    union bpf_attr attributes;

    memset(&attributes, 0, sizeof(attributes));
    attributes.prog_type = PROGRAM_TYPE_SYSCALL;
    attributes.prog_flags = PROGRAM_SLEEPABLE;
    attributes.insns = (uintptr_t)program;
    attributes.insn_cnt = COUNT_OF(program);
    /* The kernel keeps this helper for programs that may be used under the GPL, as MIT's may. */
    attributes.license = (uintptr_t) "Dual MIT/GPL";
    strcpy(attributes.prog_name, "percore_symbols");
    return call_bpf(BPF_PROG_LOAD, &attributes, sizeof(attributes));
}

static int open_program(int answer_fd)
{
    char format[] = "%pS";
    const int format_fd = create_map(sizeof(format), MAP_READ_ONLY_FOR_PROGRAMS);
    int program_fd = -1;

    if (format_fd < 0)
        return -1;
    /* The kernel takes a format only from a map that nothing can change. */
    if (copy_text(BPF_MAP_UPDATE_ELEM, format_fd, format) &&
        call_bpf(COMMAND_MAP_FREEZE, &format_fd, sizeof(format_fd)) == 0)
        program_fd = load_program(format_fd, answer_fd);
    close(format_fd);
    return program_fd;
}

struct kernel_query *kernel_query_open(void)
{
    enum {
        HIDDEN_FROM_ALL = 2
    };
    int64_t restriction = HIDDEN_FROM_ALL;

    /* The kernel would answer even then, but its administrator wants its code to have no names. */
    sysfs_integer(&restriction, "/proc/sys/kernel/kptr_restrict");

    const int answer_fd = restriction < HIDDEN_FROM_ALL ? create_map(NAME_LIMIT_BYTES, 0) : -1;
    const int program_fd = answer_fd < 0 ? -1 : open_program(answer_fd);

    if (program_fd < 0) {
        if (answer_fd >= 0)
            close(answer_fd);
        return NULL;
    }

    struct kernel_query *const query = must_have(malloc(sizeof(*query)));

    *query = (struct kernel_query){.program_fd = program_fd, .answer_fd = answer_fd};
    return query;
}

static void forget(struct known_functions *known)
{
    range_map_clear(&known->ranges);
    arena_free(&known->demangler.arena);
}

void kernel_query_forget_loaded(struct kernel_query *query)
{
    forget(&query->loaded);
}

void kernel_query_close(struct kernel_query *query)
{
    if (!query)
        return;
    close(query->program_fd);
    close(query->answer_fd);
    forget(&query->built_in);
    forget(&query->loaded);
    free(query);
}

/* Adds the function at an address to those that are known. Returns whether there is one. */
static bool ask(struct kernel_query *query, uint64_t address)
{
    char answer[NAME_LIMIT_BYTES] = "";
    struct run_attributes run = {(uint32_t)query->program_fd, .context_bytes = sizeof(address),
                                 .context = (uintptr_t)&address};

    if (call_bpf(BPF_PROG_TEST_RUN, &run, sizeof(run)) != 0 || run.result > sizeof(answer) ||
        !copy_text(BPF_MAP_LOOKUP_ELEM, query->answer_fd, answer))
        return false;

    /* The answer is "NAME+0xOFFSET/0xSIZE", and perhaps " [MODULE]"; or else only the address. */
    char *const plus = strchr(answer, '+'), *end;

    if (!plus)
        return false;
    *plus = '\0';

    const uint64_t offset = strtoull(plus + 1, &end, 16);
    const uint64_t bytes = *end == '/' ? strtoull(end + 1, &end, 16) : 0;

    if (offset >= bytes || bytes > UINT32_MAX)
        return false;

    /* A BPF program is in no module. Only its name tells that it may go. */
    const bool is_bpf = text_starts_with(answer, "bpf_");
    struct known_functions *const known = *end || is_bpf ? &query->loaded : &query->built_in;
    struct arena *const arena = &known->demangler.arena;
    const char *const file = *end ? arena_strdup(arena, end + 1) : KERNEL_FILE;
    const struct function function = demangler_describe(&known->demangler, answer, "", file);

    range_map_put(&known->ranges, (struct range){address - offset, address - offset + bytes,
                                                 ARENA_COPY(arena, &function, 1)});
    return true;
}

const struct function *kernel_query_find(struct kernel_query *query, uint64_t address,
                                         bool *is_built_in)
{
    do {
        const struct function *function = range_map_find(&query->built_in.ranges, address);

        *is_built_in = function;
        if (function || (function = range_map_find(&query->loaded.ranges, address)))
            return function;
    } while (ask(query, address));
    return NULL;
}
