/* What the address sanitizer sees of an arena. Other builds have nothing to see. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "percore/base/arena.h"

/* Asked of the linker, so that the test does not share a wrong guess with the arena. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern int __asan_address_is_poisoned(const volatile void *address) __attribute__((weak));

static void one_byte_past_an_allocation_is_an_overrun(void **state)
{
    struct arena arena = {0};

    (void)state;
    for (size_t bytes = 1; bytes <= 64; bytes++) {
        const char *const item = arena_alloc(&arena, bytes, 1);

        assert_int_equal(item[bytes - 1], 0);
        if (__asan_address_is_poisoned) {
            assert_false(__asan_address_is_poisoned(item + bytes - 1));
            assert_true(__asan_address_is_poisoned(item + bytes));
        }
    }
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_byte_past_an_allocation_is_an_overrun)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
