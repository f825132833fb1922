/* Reads energy from powercap. A package has a zone for each die, and each zone has subzones. */
#include <string.h>

#include "source/polled.h"

#define POWERCAP "/sys/class/powercap"
#define NO_ZONE "powercap has no such zone"

#define ZONE(domain, subzone) "J", 1e-6, domain, .text = (subzone)

static const struct quantity quantities[] = {
    {"powercap.package", "Energy of the package", ZONE(DOMAIN_PACKAGE, NULL)},
    {"powercap.cores", "Energy of all cores of the package", ZONE(DOMAIN_PACKAGE, "core")},
    {"powercap.gpu", "Energy of the integrated GPU", ZONE(DOMAIN_PACKAGE, "uncore")},
    {"powercap.dram", "Energy of the package's memory", ZONE(DOMAIN_PACKAGE, "dram")},
    {"powercap.platform", "Energy of the whole platform", ZONE(DOMAIN_MACHINE, NULL)},
};

static const char *zone_name(struct arena *arena, const char *zone)
{
    return sysfs_text(arena, POWERCAP "/%s/name", zone) ?: "";
}

/* Zones are named "intel-rapl:N", on AMD too. Those named "intel-rapl-mmio:N" are duplicates. */
static bool is_wanted(struct arena *arena, const char *zone, const struct polled_value *value,
                      uint32_t socket)
{
    static const char prefix[] = "intel-rapl:";

    if (!text_starts_with(zone, prefix))
        return false;

    const char *const subzone = strchrnul(zone + strlen(prefix), ':');
    const char *const top = zone_name(arena, arena_strndup(arena, zone, (size_t)(subzone - zone)));
    const char *const package = arena_printf(arena, "package-%u", socket);

    if (value->quantity->text
            ? !*subzone || strcmp(zone_name(arena, zone), value->quantity->text) != 0
            : *subzone != '\0')
        return false;
    if (value->quantity->domain == DOMAIN_MACHINE)
        return strcmp(top, "psys") == 0;
    return strcmp(top, package) == 0 ||
           text_starts_with(top, arena_printf(arena, "%s-die-", package));
}

static struct availability open_zone(const struct source_context *context,
                                     struct polled_value *value, const char *zone)
{
    int64_t range_uj = 0;
    uint64_t energy_uj = 0;

    sysfs_integer(&range_uj, POWERCAP "/%s/max_energy_range_uj", zone);
    value->modulus = (uint64_t)range_uj;
    value->fd = sysfs_open(POWERCAP "/%s/energy_uj", zone);

    const struct availability availability =
        polled_check_open(value, NO_ZONE, "powercap's energy_uj needs root");

    if (availability.absence)
        return availability;
    /* AMD's "core" zone covers only one core. A hypervisor's counter stays at 0. */
    if ((context->machine->vendor == VENDOR_AMD && value->quantity->text) ||
        (polled_read_number(value, &energy_uj) == POLLED_OK && !energy_uj && !sysroot_is_set()))
        return availability_unsupported(NO_ZONE);
    return availability_present;
}

static struct availability open_value(const struct source_context *context,
                                      struct polled_value *value)
{
    struct arena scratch = {0};
    const struct name_list zones = sysfs_list(&scratch, POWERCAP);
    struct availability availability = availability_unsupported(NO_ZONE);
    const struct cpuset package = machine_domain_cpus(context->machine, DOMAIN_PACKAGE, value->cpu);

    /* The driver may interrupt any CPU of the package. */
    CPUSET_EACH(cpu, &package)
        value->forbidden |= passive_forbids(context, cpu);
    for (size_t i = 0; i < zones.count; i++)
        if (is_wanted(&scratch, zones.names[i], value,
                      context->machine->cpus[value->cpu].package_id) &&
            value->part_count++ == value->part)
            availability = open_zone(context, value, zones.names[i]);
    arena_free(&scratch);
    return availability;
}

const struct source powercap_source = {
    "powercap",
    QUANTITIES(quantities),
    .longest_period_ns = ENERGY_LONGEST_PERIOD_NS,
    POLLER(.open = open_value, .read = polled_read_number, .unreadable_cause = NO_ZONE),
};
