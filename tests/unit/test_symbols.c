/* Ranges, symbol tables, and the texts from which they are made. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "percore/base/number.h"
#include "percore/symbols/lookup/symbols.h"
#include "symbols/lookup/address_space.h"
#include "symbols/lookup/jit_map.h"
#include "symbols/lookup/kernel.h"

static FILE *stream_of(const char *text)
{
    return fmemopen((void *)text, strlen(text), "r");
}

static void ranges_replace_what_they_overlap_as_in_an_array(void **state)
{
    enum {
        ADDRESSES = 200
    };
    static char items[1000];
    void *expected[ADDRESSES] = {0};
    struct range_map map = {0}, copy = {0};
    unsigned seed = 1;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(items); i++) {
        const uint64_t start = (uint64_t)rand_r(&seed) % (ADDRESSES - 30);
        const uint64_t end = start + 1 + (uint64_t)rand_r(&seed) % 29;

        range_map_put(&map, (struct range){start, end, &items[i]});
        for (uint64_t address = start; address < end; address++)
            expected[address] = &items[i];
    }
    range_map_put_all(&copy, &map);
    range_map_clear(&map);
    for (uint64_t address = 0; address < ADDRESSES; address++)
        assert_ptr_equal(range_map_find(&copy, address), expected[address]);
    assert_null(range_map_find(&copy, UINT64_MAX));
    assert_int_equal(map.count, 0);
    range_map_clear(&copy);
}

static const char *name_at(struct symbol_table *table, uint64_t address)
{
    uint64_t start;
    const struct function *const function = symbol_table_find(table, address, "file", &start);

    return function ? function->name : "none";
}

static void a_symbol_covers_only_its_size_and_the_plainest_alias_wins(void **state)
{
    static const struct {
        const char *name;
        uint64_t address;
        uint32_t bytes;
    } symbols[] = {{"__libc_free", 100, 10},
                   {"cfree@GLIBC_2.2", 100, 10},
                   {"free@@GLIBC_2.2", 100, 10},
                   {"outer", 200, 100},
                   {"inner", 210, 5},
                   {"_Z1fi", 400, 16}};
    struct symbol_table table = {0};
    struct symbol_list list = {0};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        symbol_list_add_named(&list, symbols[i].address, symbols[i].bytes, symbols[i].name);
    symbol_list_sort(&list);
    symbol_table_append(&table, &list);
    symbol_list_free(&list);
    assert_string_equal(name_at(&table, 99), "none");
    assert_string_equal(name_at(&table, 109), "free");
    assert_string_equal(name_at(&table, 110), "none");
    assert_string_equal(name_at(&table, 214), "inner");
    assert_string_equal(name_at(&table, 215), "outer");
    assert_string_equal(name_at(&table, 400), "f");
    symbol_table_free(&table);
}

static struct kernel_symbols kernel_of(const char *text)
{
    FILE *const stream = stream_of(text);
    struct kernel_symbols kernel = {0};

    kernel_symbols_parse(&kernel, stream);
    fclose(stream);
    kernel.is_checked = true;
    return kernel;
}

static void kallsyms_gives_the_kernel_its_modules_and_bpf_programs(void **state)
{
    struct kernel_symbols kernel = kernel_of("0000000000000000 A fixed_percpu_data\n"
                                             "ffffffff81000100 t second\n"
                                             "ffffffff81000000 T first\n"
                                             "ffffffff82000000 D data\n"
                                             "ffffffffc0001000 t bpf_prog_a\t[bpf]\n"
                                             "ffffffffc0009000 t bpf_prog_b\t[bpf]\n"
                                             "ffffffffc0004000 t xfs_read\t[xfs]\n");

    (void)state;
    assert_string_equal(kernel_symbols_find(&kernel, 0xffffffff810000ff).name, "first");
    assert_string_equal(kernel_symbols_find(&kernel, 0xffffffff81000100).file, "[kernel]");
    assert_true(kernel_symbols_find(&kernel, 0xffffffff81001000).is_nameless);
    assert_true(kernel_symbols_find(&kernel, 0xffffffff82000000).is_nameless);
    assert_string_equal(kernel_symbols_find(&kernel, 0xffffffffc0004010).name, "xfs_read");
    assert_string_equal(kernel_symbols_find(&kernel, 0xffffffffc0004010).file, "[xfs]");
    assert_string_equal(kernel_symbols_find(&kernel, 0xffffffffc0009010).name, "bpf_prog_b");
    kernel.is_stale = true;
    assert_true(kernel_symbols_find(&kernel, 0xffffffffc0004010).is_nameless);
    assert_string_equal(kernel_symbols_find(&kernel, 0xffffffff81000000).name, "first");
    kernel_symbols_free(&kernel);

    kernel = kernel_of("0000000000000000 T first\n0000000000000000 t second\n");
    assert_non_null(strstr(kernel_symbols_find(&kernel, 0xffffffff81000000).detail, "hides"));
    kernel_symbols_free(&kernel);
}

static void the_kernel_answers_as_kallsyms_lists(void **state)
{
    struct kernel_symbols asked, listed = {0};

    (void)state;
    kernel_symbols_init(&asked);
    if (!asked.query)
        skip();
    kernel_symbols_find(&listed, 0);

    const uint64_t first = listed.parts->table.first_address;

    /* Every kernel has more code than this. */
    for (uint64_t address = first; address < first + (4 << 20); address += 101) {
        const struct function expected = kernel_symbols_find(&listed, address);
        const struct function found = kernel_symbols_find(&asked, address);

        if (!expected.is_nameless && !strstr(found.name, "__pfx_"))
            assert_string_equal(found.name, expected.name);
        assert_string_equal(found.file, "[kernel]");
    }
    assert_true(kernel_symbols_find(&asked, 4096).is_nameless);
    kernel_symbols_free(&asked);
    kernel_symbols_free(&listed);
}

static void each_of_many_symbols_keeps_its_name(void **state)
{
    enum {
        COUNT = 5000,
        STEP = 48
    };
    struct arena arena = {0};
    char *const text = ARENA_NEW(&arena, char, (size_t)COUNT * 64), *end = text;

    (void)state;
    for (unsigned i = 0; i < COUNT; i++)
        end += sprintf(end, "%x t name_%u\n%x t __alias\n", 4096 + i * STEP, i * i % 1000,
                       4096 + i * STEP);

    struct kernel_symbols kernel = kernel_of(text);

    for (unsigned i = 0; i < COUNT; i++)
        assert_string_equal(kernel_symbols_find(&kernel, 4096 + i * STEP + STEP - 1).name,
                            arena_printf(&arena, "name_%u", i * i % 1000));
    kernel_symbols_free(&kernel);
    arena_free(&arena);
}

static void parse_jit_map(struct jit_map *map, const char *text)
{
    FILE *const stream = stream_of(text);

    jit_map_parse(map, stream);
    fclose(stream);
}

#define FIRST_LINES \
    "1000 100 old name\r\n\nnonsense\n0x2000 0x10 with prefix\nffffffffffffff00 200 wraps\n"

static void a_jit_map_is_read_as_it_grows(void **state)
{
    struct jit_map map = {0};

    (void)state;
    parse_jit_map(&map, FIRST_LINES "1010 10 ne");
    assert_string_equal(jit_map_find(&map, 0x1010).name, "old name");
    parse_jit_map(&map, FIRST_LINES "1010 10 new name\n");
    assert_string_equal(jit_map_find(&map, 0x1010).name, "new name");
    assert_string_equal(jit_map_find(&map, 0x1020).name, "old name");
    assert_string_equal(jit_map_find(&map, 0x200f).name, "with prefix");
    assert_true(jit_map_find(&map, 0x2010).is_nameless);
    assert_true(jit_map_find(&map, 0xffffffffffffff00).is_nameless);
    jit_map_free(&map);
}

static void maps_give_the_executable_ranges_and_a_child_its_own_copy(void **state)
{
    static struct mapped_files files;
    FILE *const stream = stream_of("1000-2000 r--p 00000000 fe:01 77     /bin/a\n"
                                   "2000-3000 r-xp 00001000 fe:01 77     /bin/a b (deleted)\n"
                                   "5000-6000 rwxp 00000000 00:00 0 \n");
    struct address_space *const parent = address_space_parse(&files, stream, 1);
    struct address_space *child = address_space_share(parent);
    const struct known_mapping *const known = range_map_find(&parent->mappings, 0x2fff);

    (void)state;
    assert_int_equal(parent->mappings.count, 2);
    assert_string_equal(known->mapping.path, "/bin/a b");
    assert_int_equal(known->mapping.file_offset, 0x1000);
    assert_int_equal(known->mapping.device, makedev(0xfe, 1));
    assert_int_equal(known->mapping.inode, 77);
    address_space_map(&child, &files, &(struct mapping){0x2000, 0x800, .path = "//anon"});
    assert_ptr_equal(range_map_find(&parent->mappings, 0x2000), known);
    assert_ptr_not_equal(range_map_find(&child->mappings, 0x2000), known);
    assert_ptr_equal(range_map_find(&child->mappings, 0x2800), known);
    address_space_release(parent);
    address_space_release(child);
    mapped_files_free(&files);
    fclose(stream);
}

/* This process stands in for one whose exec or mapping was lost. */
static void after_a_loss_only_proc_is_trusted(void **state)
{
    const uint64_t address = (uintptr_t)after_a_loss_only_proc_is_trusted;
    const struct mapping stale = {address, 1, .inode = 1, .path = "/gone"};
    const pid_t pid = getpid(), ended = INT32_MAX;
    struct symbols *const symbols = symbols_new();

    (void)state;
    symbols_note_exec(symbols, pid, 1);
    symbols_note_mapping(symbols, pid, &stale);
    symbols_note_fork(symbols, ended, pid, 2);
    assert_string_equal(symbols_find(symbols, pid, pid, address, 3).name, "gone");
    symbols_note_loss(symbols);
    assert_string_equal(symbols_find(symbols, pid, pid, address, 4).name, __func__);
    assert_string_equal(symbols_find(symbols, ended, ended, address, 4).name, "[unknown]");
    symbols_free(symbols);
}

static void proc_does_not_name_what_ran_before_an_exec(void **state)
{
    const uint64_t address = (uintptr_t)proc_does_not_name_what_ran_before_an_exec;
    struct symbols *const symbols = symbols_new();

    (void)state;
    symbols_expect_exec(symbols, getpid(), 5);
    assert_true(symbols_find(symbols, getpid(), getpid(), address, 4).is_nameless);
    symbols_free(symbols);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_replace_what_they_overlap_as_in_an_array),
        cmocka_unit_test(a_symbol_covers_only_its_size_and_the_plainest_alias_wins),
        cmocka_unit_test(kallsyms_gives_the_kernel_its_modules_and_bpf_programs),
        cmocka_unit_test(the_kernel_answers_as_kallsyms_lists),
        cmocka_unit_test(each_of_many_symbols_keeps_its_name),
        cmocka_unit_test(a_jit_map_is_read_as_it_grows),
        cmocka_unit_test(maps_give_the_executable_ranges_and_a_child_its_own_copy),
        cmocka_unit_test(after_a_loss_only_proc_is_trusted),
        cmocka_unit_test(proc_does_not_name_what_ran_before_an_exec),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
