#include "percore/catalog/lookup/pfm.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "percore/base/libraries/library.h"
#include "query.h"

static struct {
    PFM_FUNCTIONS(LIBRARY_POINTER)
} library;

/* libpfm4 would obey LIBPFM_* variables even from a user with fewer rights than we have. */
static void clear_variables(void)
{
    for (char **entry = environ; *entry;) {
        if (text_starts_with(*entry, "LIBPFM_"))
            for (char **later = entry; *later; later++)
                later[0] = later[1];
        else
            entry++;
    }
}

static bool library_is_ready(void)
{
    static const char *const names[] = {PFM_FUNCTIONS(LIBRARY_NAME) NULL};
    static bool tried, ready;

    /* libpfm4 asks the real CPU, which is not the CPU that a sysroot describes. */
    if (sysroot_is_set() && !secure_getenv("LIBPFM_FORCE_PMU"))
        return false;
    if (tried)
        return ready;
    tried = true;
    if (getauxval(AT_SECURE))
        clear_variables();
    ready = library_load("libpfm.so.4", names, &library) && library.pfm_initialize() == PFM_SUCCESS;
    return ready;
}

static bool read_pmu(pfm_pmu_t id, pfm_pmu_info_t *pmu)
{
    *pmu = (pfm_pmu_info_t){.size = sizeof(*pmu)};
    return library.pfm_get_pmu_info(id, pmu) == PFM_SUCCESS;
}

static bool read_event(int index, pfm_event_info_t *event)
{
    *event = (pfm_event_info_t){.size = sizeof(*event)};
    return library.pfm_get_event_info(index, PFM_OS_NONE, event) == PFM_SUCCESS;
}

/* Finds the kernel's PMU for an event. If sysfs lacks that PMU, libpfm4 may give a wrong type. */
static bool find_unit(const struct query *query, const pfm_pmu_info_t *model, uint32_t type,
                      struct pmu_unit *unit)
{
    const struct pmu_list *const pmus = &query->catalog->pmus;
    const bool on_core =
        type == PERF_TYPE_RAW || type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;

    if (on_core && model->type != PFM_PMU_TYPE_UNCORE)
        return unit_require_core(query, unit);
    for (size_t i = 0; !on_core && i < pmus->count; i++) {
        if (pmus->pmus[i].type == type) {
            *unit = unit_of_pmu(query->catalog, &pmus->pmus[i]);
            return true;
        }
    }
    error_set(query->error, STATUS_UNMEASURABLE, "this machine has no PMU for libpfm4's %s",
              model->name);
    return false;
}

static enum lookup fail_encoding(const struct query *query, int failure)
{
    if (failure == PFM_ERR_NOTFOUND || failure == PFM_ERR_ATTR)
        return LOOKUP_UNKNOWN;
    error_set(query->error, failure == PFM_ERR_NOTSUPP ? STATUS_UNMEASURABLE : STATUS_BAD_INPUT,
              "libpfm4 says: %s", library.pfm_strerror(failure));
    return LOOKUP_FAILED;
}

static enum lookup find_pfm(const struct query *query)
{
    struct perf_event_attr attr = {.size = sizeof(attr)};
    pfm_perf_encode_arg_t argument = {.attr = &attr, .size = sizeof(argument)};
    pfm_event_info_t event;
    pfm_pmu_info_t model;
    const struct machine *const machine = query->catalog->machine;
    struct pmu_unit unit;

    /* libpfm4 would read "A,B" as A. */
    if (strchr(query->name, ',') || !library_is_ready())
        return LOOKUP_UNKNOWN;

    const int result = library.pfm_get_os_event_encoding(query->name, PFM_PLM0 | PFM_PLM3,
                                                         PFM_OS_PERF_EVENT, &argument);

    if (result != PFM_SUCCESS)
        return fail_encoding(query, result);
    if (!read_event(argument.idx, &event) || !read_pmu(event.pmu, &model))
        return LOOKUP_UNKNOWN;
    if (!find_unit(query, &model, attr.type, &unit))
        return LOOKUP_FAILED;
    if (unit.pmus[0]->kind == PMU_CORE &&
        (machine->core_type_count > 1 || machine->core_types[0].has_unknown_codes))
        return lookup_from(error_set(query->error, STATUS_UNMEASURABLE,
                                     "libpfm4 cannot tell this machine's core types apart"));

    struct encoding *const encoding = query_answer(query, &unit);

    encoding->type = attr.type;
    encoding->config[0] = attr.config;
    encoding->config[1] = attr.config1;
    encoding->config[2] = attr.config2;
    encoding->has_mode = attr.exclude_user != attr.exclude_kernel;
    if (encoding->has_mode)
        encoding->mode = attr.exclude_user ? MODE_KERNEL : MODE_USER;
    if (strcmp(unit.name, "power") == 0) {
        encoding->scale = 0x1p-32;
        encoding->unit = "Joules";
    }
    return LOOKUP_FOUND;
}

static void visit_event(const pfm_pmu_info_t *model, const pfm_event_info_t *event,
                        event_visitor *visit, void *context)
{
    struct arena scratch = {0};
    const char *const name = model->type == PFM_PMU_TYPE_CORE
                                 ? event->name
                                 : arena_printf(&scratch, "%s::%s", model->name, event->name);
    struct event_entry entry = {.origin = "libpfm4"};

    for (int i = 0; i < event->nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof(mask)};

        if (library.pfm_get_event_attr_info(event->idx, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        entry.name = arena_printf(&scratch, "%s:%s", name, mask.name);
        entry.description = mask.desc ?: "";
        visit(&entry, context);
    }
    if (!entry.name) {
        entry.name = name;
        entry.description = event->desc ?: "";
        visit(&entry, context);
    }
    arena_free(&scratch);
}

static bool each_pfm(const struct query *query, event_visitor *visit, void *context)
{
    pfm_pmu_info_t model;
    pfm_event_info_t event;

    (void)query;
    for (pfm_pmu_t id = PFM_PMU_NONE; library_is_ready() && id < PFM_PMU_MAX; id++) {
        if (!read_pmu(id, &model) || !model.is_present || model.type == PFM_PMU_TYPE_OS_GENERIC)
            continue;
        for (int i = model.first_event; i != -1; i = library.pfm_get_event_next(i))
            if (read_event(i, &event))
                visit_event(&model, &event, visit, context);
    }
    return true;
}

const struct name_provider pfm_names = {find_pfm, each_pfm, true};
