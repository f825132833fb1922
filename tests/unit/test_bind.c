/* The binder, with a resolver that knows a few events on a machine of two core types. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>
#include <string.h>

#include "percore/bind/bind.h"

enum {
    P_CORE,
    E_CORE,
    TYPE_COUNT
};

static const struct binding present = {.absence = PRESENT};
static const struct binding unsupported = {.absence = ABSENT_UNSUPPORTED,
                                           .cause = "no such counter"};
static const struct binding wordy = {.absence = ABSENT_UNSUPPORTED,
                                     .cause = "gone; even with sudo"};
static const struct binding lacks_module = {
    .absence = ABSENT_UNSUPPORTED, .cause = "no device", .remedy = {"load it", "modprobe it"}};
static const struct binding denied = {
    .absence = ABSENT_DENIED, .cause = "needs root", .remedy.advice = "be root"};

static const struct fake_event {
    const char *name;
    const struct binding *bindings[TYPE_COUNT];
    enum scope scope;
    bool constant, out_of_scope;
} fake_events[] = {
    {"a", .bindings = {&present, &present}},
    {"b", .bindings = {&present, &present}},
    {"p_only", .bindings = {&present, &unsupported}},
    {"e_only", .bindings = {&unsupported, &present}},
    {"none", .bindings = {&unsupported, &unsupported}},
    {"wordy", .bindings = {&wordy, &wordy}},
    {"module", .bindings = {&lacks_module, &lacks_module}},
    {"root", .bindings = {&denied, &denied}},
    {"task", {&present, &present}, .scope = SCOPE_TASK},
    {"elsewhere", {&denied, &lacks_module}, .out_of_scope = true},
    {"rdtsc.hz", .bindings = {&unsupported, &unsupported}},
    {"msr.tsc_hz", {&present, &present}, .constant = true},
    {"msrdev.tsc_hz", {&present, &present}, .constant = true},
    {"cpufreq.nominal", .bindings = {&unsupported, &unsupported}},
};

struct fixture {
    struct arena arena;
    struct machine machine;
    bool type_is_measured[TYPE_COUNT];
    struct resolver resolver;
    const char *probed; /* the names, in order */
    struct bound_group bound;
    struct error error;
};

static bool resolve(const struct resolver *resolver, const struct group_event *wanted,
                    struct suggestion *suggestion, struct named_event *named, struct error *error)
{
    for (const struct fake_event *it = fake_events; it < fake_events + COUNT_OF(fake_events);
         it++) {
        const struct binding bindings[] = {*it->bindings[P_CORE], *it->bindings[E_CORE]};

        if (strcmp(it->name, wanted->name) != 0)
            continue;
        *named = (struct named_event){
            .event = {wanted->name, wanted->counter, "", it->scope, .constant = it->constant},
            .bindings = ARENA_COPY(resolver->arena, bindings, TYPE_COUNT),
            .out_of_scope = it->out_of_scope,
        };
        named->event.bindings = named->bindings;
        return true;
    }
    return suggestion_fail(suggestion, "event", error);
}

static void probe(const struct resolver *resolver, struct named_event *named)
{
    struct fixture *const fixture = resolver->context;

    if (!named->probed)
        fixture->probed = text_join(resolver->arena, fixture->probed, " ", named->event.name);
    named->probed = true;
}

static int setup(void **state)
{
    struct fixture *const fixture = must_have(calloc(1, sizeof(*fixture)));

    fixture->machine =
        (struct machine){.core_type_count = TYPE_COUNT, .socket_count = 2, .node_count = 4};
    fixture->type_is_measured[P_CORE] = fixture->type_is_measured[E_CORE] = true;
    fixture->resolver = (struct resolver){
        &fixture->arena, &fixture->machine, fixture->type_is_measured, resolve, probe, fixture};
    *state = fixture;
    return 0;
}

static int teardown(void **state)
{
    struct fixture *const fixture = *state;

    arena_free(&fixture->arena);
    free(fixture);
    return 0;
}

/* Binds a group that has these lines of metrics. */
static bool bind_metrics(struct fixture *fixture, const char *metrics)
{
    const char *const text = arena_printf(&fixture->arena, "EVENTSET\nMETRICS\n%s\n", metrics);
    const struct group *const group =
        group_parse(&fixture->arena, "G", NULL, text, &fixture->error);

    assert_non_null(group);
    fixture->probed = NULL;
    return bind_group(&fixture->resolver, group, &fixture->bound, &fixture->error);
}

/* Returns the names of the events that a formula ends up with. */
static const char *events_of(struct fixture *fixture, const char *formula)
{
    const char *names = NULL;

    assert_true(bind_metrics(fixture, arena_printf(&fixture->arena, "M %s", formula)));
    for (size_t i = 0; i < fixture->bound.event_count; i++)
        names = text_join(&fixture->arena, names, " ", fixture->bound.events[i].name);
    return names ?: "";
}

static struct availability availability_of(struct fixture *fixture, const char *formula)
{
    events_of(fixture, formula);
    return bind_availability(&fixture->resolver, &fixture->bound, &fixture->bound.metrics[0]);
}

static void the_first_alternative_that_works_is_taken(void **state)
{
    struct fixture *const fixture = *state;

    assert_string_equal(events_of(fixture, "first(none,root,a,b)"), "a");
    assert_string_equal(fixture->probed, "none root a");
    assert_null(fixture->bound.missing);
    assert_string_equal(events_of(fixture, "first(a/none,first(none,b)/a)"), "b a");
    assert_string_equal(events_of(fixture, "first(none,0)"), "");
}

static void an_alternative_for_all_measured_core_types_wins(void **state)
{
    struct fixture *const fixture = *state;

    assert_string_equal(events_of(fixture, "first(p_only,a)"), "a");
    assert_string_equal(events_of(fixture, "first(root,p_only,e_only)"), "p_only");
    fixture->type_is_measured[E_CORE] = false;
    assert_string_equal(events_of(fixture, "first(e_only,p_only,a)"), "p_only");
}

static void a_metric_needs_all_its_events_on_one_core_type(void **state)
{
    assert_int_equal(availability_of(*state, "p_only/a").absence, PRESENT);
    assert_int_equal(availability_of(*state, "p_only/e_only").absence, ABSENT_UNSUPPORTED);
}

static void an_alternative_that_mixes_scopes_is_passed_over(void **state)
{
    assert_string_equal(events_of(*state, "first(task/a,b)"), "b");
    assert_string_equal(events_of(*state, "first(task/msr.tsc_hz,b)"), "task msr.tsc_hz");
    assert_string_equal(events_of(*state, "first(elsewhere,none)"), "none");
}

static void the_remedy_that_helps_most_is_shown(void **state)
{
    struct fixture *const fixture = *state;
    const struct availability module = availability_of(fixture, "first(none,module)");

    assert_string_equal(module.cause, "no device");
    assert_string_equal(module.remedy.advice, "load it");
    assert_string_equal(module.remedy.command, "modprobe it");
    assert_string_equal(fixture->bound.missing, "No M: no device; load it");
    assert_int_equal(availability_of(fixture, "first(none,module,root)").absence, ABSENT_DENIED);
    /* Rights would not bring the other event. */
    assert_string_equal(availability_of(fixture, "root/none").cause, "no such counter");
    assert_string_equal(events_of(fixture, "first(root/none,module)"), "module");
}

static void the_words_of_a_cause_do_not_make_it_a_remedy(void **state)
{
    assert_string_equal(events_of(*state, "first(none,wordy)"), "none");
    assert_string_equal(events_of(*state, "first(wordy,module)"), "module");
}

static void metrics_that_share_a_cause_are_listed_together(void **state)
{
    struct fixture *const fixture = *state;

    assert_true(bind_metrics(fixture, "W none\nX root\nY a\nZ 2*none"));
    assert_string_equal(fixture->bound.missing,
                        "No W, Z: no such counter. No X: needs root; be root");
    assert_true(bind_require(&fixture->resolver, &fixture->bound, &fixture->error));
}

static void a_group_of_only_time_and_constants_is_unmeasurable(void **state)
{
    struct fixture *const fixture = *state;

    assert_true(bind_metrics(fixture, "T time\nC inverseClock\nW none\nX root"));
    assert_false(bind_require(&fixture->resolver, &fixture->bound, &fixture->error));
    assert_int_equal(fixture->error.status, STATUS_UNMEASURABLE);
    assert_string_equal(fixture->error.text,
                        "nothing of the group G can be measured: needs root; be root");
}

static void a_derived_name_becomes_its_formula_over_the_best_source(void **state)
{
    struct fixture *const fixture = *state;
    const double inputs[] = {
        [INPUT_TIME] = 0.5, [INPUT_CPUS] = 3, [INPUT_FIRST_EVENT] = 4096, 1024};

    /* The constant comes last although the formula names it first. */
    assert_string_equal(events_of(fixture, "inverseClock*a/time+cpus*num_sockets+num_numadomains"),
                        "a msr.tsc_hz");
    assert_int_equal(fixture->bound.shown_event_count, 1);
    assert_true(formula_evaluate(fixture->bound.metrics[0].formula, inputs) ==
                4096.0 / 1024 / 0.5 + 3 * 2 + 4);
}

static void an_event_is_bound_once_for_all_metrics(void **state)
{
    struct fixture *const fixture = *state;

    assert_true(bind_metrics(fixture, "X a/b\nY b*b"));
    assert_int_equal(fixture->bound.event_count, 2);
    assert_int_equal(fixture->bound.metrics[1].event_count, 1);
    assert_int_equal(fixture->bound.metrics[1].events[0], 1);
}

static void an_unknown_name_is_bad_input_even_as_a_later_alternative(void **state)
{
    struct fixture *const fixture = *state;

    assert_false(bind_metrics(fixture, "X a\nY first(a,inversClock)"));
    assert_int_equal(fixture->error.status, STATUS_BAD_INPUT);
    assert_string_equal(
        fixture->error.text,
        "G:4: metric 'Y': unknown event 'inversClock'; the nearest is 'inverseClock'");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_first_alternative_that_works_is_taken),
        TEST(an_alternative_for_all_measured_core_types_wins),
        TEST(a_metric_needs_all_its_events_on_one_core_type),
        TEST(an_alternative_that_mixes_scopes_is_passed_over),
        TEST(the_remedy_that_helps_most_is_shown),
        TEST(the_words_of_a_cause_do_not_make_it_a_remedy),
        TEST(metrics_that_share_a_cause_are_listed_together),
        TEST(a_group_of_only_time_and_constants_is_unmeasurable),
        TEST(a_derived_name_becomes_its_formula_over_the_best_source),
        TEST(an_event_is_bound_once_for_all_metrics),
        TEST(an_unknown_name_is_bad_input_even_as_a_later_alternative),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
