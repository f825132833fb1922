/* The tests of sudo need root, and skip without it. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "percore/base/sysfs.h"
#include "percore/base/user.h"

enum {
    NOBODY = 65534,
    ROOTS_OTHER_GROUP = 4242,
};

static struct arena arena;
static struct error error;
static const char *path;

static int set_up(void **state)
{
    (void)state;
    path = arena_printf(&arena, "/tmp/percore-caller-%d", getpid());
    unsetenv("SUDO_UID");
    unsetenv("XDG_CONFIG_HOME");
    unsetenv("XDG_DATA_HOME");
    return !user_init(false, &error);
}

static int tear_down(void **state)
{
    (void)state;
    unlink(path);
    arena_free(&arena);
    return 0;
}

static void write_file(const char *bytes, size_t length)
{
    FILE *const file = user_create(path, O_TRUNC, &error);

    assert_non_null(file);
    assert_true(fcntl(fileno(file), F_GETFD) & FD_CLOEXEC);
    fwrite(bytes, 1, length, file);
    assert_int_equal(fclose(file), 0);
}

static void assert_unreadable(const char *name, const char *cause)
{
    assert_null(user_read_text(&arena, name, 8, &error));
    assert_int_equal(error.status, STATUS_BAD_INPUT);
    if (!strstr(error.text, name) || !strstr(error.text, cause))
        fail_msg("'%s' lacks the path or '%s'", error.text, cause);
}

static void pretend_sudo(const char *id)
{
    if (geteuid() != 0) {
        print_message("needs root\n");
        skip();
    }
    setenv("SUDO_UID", id, 1);
    setenv("SUDO_GID", id, 1);
}

static void text_files_are_checked(void **state)
{
    (void)state;
    assert_unreadable(path, "No such file");
    assert_unreadable("/tmp", "Is a directory");
    assert_unreadable("/dev/zero", "NUL");
    write_file("", 0);
    assert_string_equal(user_read_text(&arena, path, 8, &error), "");
    write_file(BYTE_ORDER_MARK "text\n", 8);
    assert_string_equal(user_read_text(&arena, path, 8, &error), "text\n");
    write_file("123456789", 9);
    assert_unreadable(path, "limit of 8 bytes");
    write_file("\xff\xfeh\0i\0", 6);
    assert_unreadable(path, "UTF-16");
    assert_null(user_create(path, O_EXCL, &error));
    assert_int_equal(errno, EEXIST);
}

static void folders_follow_xdg(void **state)
{
    (void)state;
    setenv("HOME", "/h", 1);
    assert_string_equal(user_config_path(&arena, "groups"), "/h/.config/percore/groups");
    assert_string_equal(user_data_path(&arena, "x"), "/h/.local/share/percore/x");
    setenv("XDG_CONFIG_HOME", "/c", 1);
    setenv("XDG_DATA_HOME", "relative", 1);
    unsetenv("HOME");
    assert_string_equal(user_config_path(&arena, "groups"), "/c/percore/groups");
    assert_null(user_data_path(&arena, "x"));
}

static void sudo_is_recognised(void **state)
{
    (void)state;
    pretend_sudo("0");
    assert_true(user_init(false, &error));
    assert_null(user_sudo_name());

    pretend_sudo("65534");
    assert_true(user_init(true, &error));
    assert_null(user_sudo_name());
    assert_true(user_init(false, &error));
    assert_string_equal(user_sudo_name(), getpwuid(NOBODY)->pw_name);
    assert_string_equal(user_home(), getpwuid(NOBODY)->pw_dir);

    pretend_sudo("54321");
    assert_true(user_init(false, &error));
    assert_string_equal(user_sudo_name(), "54321");
    assert_null(user_home());

    pretend_sudo("4294967295");
    assert_false(user_init(false, &error));
    assert_non_null(strstr(error.text, "SUDO_UID"));
}

static void files_get_the_callers_rights_alone(void **state)
{
    const gid_t other_group = ROOTS_OTHER_GROUP;
    struct stat file;

    (void)state;
    pretend_sudo("65534");
    assert_int_equal(setgroups(1, &other_group), 0);
    assert_true(user_init(false, &error));

    const char *const before = sysfs_text(&arena, "/proc/self/status");

    write_file("x", 1);
    assert_int_equal(stat(path, &file), 0);
    assert_int_equal(file.st_uid, NOBODY);
    assert_int_equal(file.st_gid, NOBODY);

    assert_int_equal(chown(path, 0, ROOTS_OTHER_GROUP) | chmod(path, 0660), 0);
    assert_unreadable(path, "--as-root");
    assert_null(user_create(path, O_TRUNC, &error));
    assert_string_equal(sysfs_text(&arena, "%s", path), "x");

    const char *const after = sysfs_text(&arena, "/proc/self/status");
    const char *const keys[] = {"Uid", "Gid", "Groups", "CapEff"};

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        assert_memory_equal(sysfs_field(before, keys[i]), sysfs_field(after, keys[i]),
                            strcspn(sysfs_field(before, keys[i]), "\n") + 1);
}

static void a_command_becomes_the_caller(void **state)
{
    char *const command[] = {
        "sh", "-c",
        "test \"$(id -u) $(id -ru) $(id -G) $USER $LOGNAME ${HOME-none} $KEPT\" = "
        "'54321 54321 54321 54321 54321 none yes' && "
        "test $(grep -cE '^Cap(Inh|Prm|Eff|Amb):.0{16}' /proc/self/status) = 4",
        NULL};
    int status;

    (void)state;
    pretend_sudo("54321");
    setenv("HOME", "/root", 1);
    setenv("KEPT", "yes", 1);
    assert_true(user_init(false, &error));
    if (fork() == 0) {
        if (user_become())
            execve("/bin/sh", command, user_environment(&arena));
        _exit(2);
    }
    wait(&status);
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(text_files_are_checked, set_up, tear_down),
        cmocka_unit_test_setup_teardown(folders_follow_xdg, set_up, tear_down),
        cmocka_unit_test_setup_teardown(sudo_is_recognised, set_up, tear_down),
        cmocka_unit_test_setup_teardown(files_get_the_callers_rights_alone, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_command_becomes_the_caller, set_up, tear_down),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
