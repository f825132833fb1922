/* The choice of a task's cgroup, and the way from its path to its folder. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "percore/base/cgroup.h"
#include "source/tasks/cgroup_path.h"
#include "support/pmu_tree.h"

static struct pmu_tree *tree;

/* The mounts are read once, so all tests share them. They are those of a container under v1. */
static int setup(void **state)
{
    pmu_tree_setup(state);
    tree = *state;
    pmu_tree_write(tree, "proc/self/mountinfo",
                   "1 0 0:1 / / rw - ext4 /dev/vda rw\n"
                   "2 1 0:2 /docker/abc /cg/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
                   "3 1 0:3 / /cg/perf rw shared:4 - cgroup cgroup rw,perf_event\n"
                   "4 1 0:4 /hidden /cg/v\\0402 rw - cgroup2 cgroup2 rw\n"
                   "5 1 0:4 / /cg/v\\0402 rw - cgroup2 cgroup2 rw,nsdelegate");
    pmu_tree_write(tree, "cg/v 2/odd (deleted)/cpu.stat", "");
    return 0;
}

static void the_path_that_tells_most_about_cpu_use_is_chosen(void **state)
{
    static const char *const cases[][2] = {
        {"0::/a/b:c\n", "/a/b:c"},
        {"4:memory:/m\n2:cpuacct:/\n1:cpu:/foo\n0::/user.slice/session\n", "/foo"},
        {"4:memory:/m\n2:cpuacct:/foo\n1:cpu:/\n0::/\n", "/foo"},
        {"4:memory:/m\n2:cpuacct:/\n1:cpu:/\n0::/foo\n", "/foo"},
        {"4:memory:/m\n3:cpuset:/\n1:cpu:/\n0::/\n", "/"},
        {"2:cpu,cpuacct:/system.slice\n0::/system.slice/a.service\n", "/system.slice/a.service"},
        {"2:cpuacct,cpu:/job\n0::/jobs/other\n", "/job"},
        {"0::/gone (deleted)\n", "/gone"},
        {"0::/odd (deleted)\n", "/odd (deleted)"},
        {"0::/../outside\n", "/../outside"},
        {"nonsense", ""},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(cgroup_choose_path(&tree->arena, cases[i][0]), cases[i][1]);
}

static void a_folder_is_found_below_the_root_of_its_mount(void **state)
{
    struct arena *const arena = &tree->arena;

    (void)state;
    assert_string_equal(cgroup_folder(arena, "cpu", "/docker/abc/job"), "/cg/cpu,cpuacct/job");
    assert_string_equal(cgroup_folder(arena, CGROUP_V2, "/"), "/cg/v 2");
    assert_string_equal(cgroup_folder(arena, CGROUP_V2, "/hidden"), "/cg/v 2/hidden");
    assert_null(cgroup_folder(arena, "cpu", "/docker/abcd"));
    assert_null(cgroup_folder(arena, CGROUP_V2, "/../outside"));
    assert_null(cgroup_parent(arena, "/.."));
    assert_string_equal(cgroup_parent(arena, "/a"), "/");
}

static void a_task_that_has_gone_has_no_cgroup(void **state)
{
    (void)state;
    assert_null(cgroup_path_of(&tree->arena, 7, 8));
    pmu_tree_write(tree, "proc/7/task/8/cgroup", "0::/job");
    assert_string_equal(cgroup_path_of(&tree->arena, 7, 8), "/job");
}

static void the_target_holds_what_lies_below_it_in_its_own_hierarchy(void **state)
{
    const struct target target = {SCOPE_CGROUP, .cgroup_path = "job"};

    (void)state;
    cgroup_set_target("/cg/cpu,cpuacct/./job//");
    assert_true(cgroup_holds(&target, "/docker/abc/job"));
    assert_true(cgroup_holds(&target, "/docker/abc/job/step"));
    assert_false(cgroup_holds(&target, "/docker/abc/jobs"));
    assert_false(cgroup_holds(&target, ""));
    cgroup_set_target("/cg/perf/job");
    assert_string_equal(cgroup_choose_path(&tree->arena, "2:perf_event:/job\n1:cpu:/x\n"), "/job");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_path_that_tells_most_about_cpu_use_is_chosen),
        cmocka_unit_test(a_folder_is_found_below_the_root_of_its_mount),
        cmocka_unit_test(a_task_that_has_gone_has_no_cgroup),
        cmocka_unit_test(the_target_holds_what_lies_below_it_in_its_own_hierarchy),
    };

    return cmocka_run_group_tests(tests, setup, pmu_tree_teardown);
}
