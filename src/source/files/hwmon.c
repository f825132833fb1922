/* Reads temperatures from hwmon, and works out which sensor belongs to which CPUs. */
#include <stdlib.h>
#include <string.h>

#include "hwmon_devices.h"
#include "source/polled.h"

#define NO_SENSOR "hwmon has no such sensor"

enum sensor {
    CORE_SENSOR,
    PACKAGE_SENSOR,
    SOC_SENSOR
};

#define SENSOR(domain, sensor) "C", 1e-3, domain, AGGREGATE_MAX, .level = true, .code = (sensor)

static const struct quantity quantities[] = {
    {"hwmon.temperature", "Temperature of the CPU's core", SENSOR(DOMAIN_CPU, CORE_SENSOR)},
    {"hwmon.package_temperature", "Temperature of the package",
     SENSOR(DOMAIN_PACKAGE, PACKAGE_SENSOR)},
    {"hwmon.soc_temperature", "Temperature of the chip", SENSOR(DOMAIN_MACHINE, SOC_SENSOR)},
};

struct search {
    const struct hwmon *hwmon;
    struct arena *arena;
    const struct machine *machine;
    uint32_t cpu;
};

/*
 * Finds the coretemp device of the CPU's package, since core ids repeat in each package. Most
 * devices have the package's id in a label, and all have it in their platform device's name.
 */
static struct hwmon_device *find_coretemp(const struct search *search)
{
    const uint32_t package_id = search->machine->cpus[search->cpu].package_id;
    const struct hwmon_list list = hwmon_find(search->hwmon, search->arena, "coretemp");
    const char *const label = arena_printf(search->arena, "Package id %u", package_id);

    if (list.count == 1 && search->machine->socket_count == 1)
        return list.devices[0];
    for (size_t i = 0; i < list.count; i++)
        if (hwmon_labelled_input(search->hwmon, list.devices[i], label))
            return list.devices[i];
    for (size_t i = 0; i < list.count; i++)
        if (sysfs_exists("/sys/devices/platform/coretemp.%u/hwmon/%s", package_id,
                         list.devices[i]->folder))
            return list.devices[i];
    return NULL;
}

static const char *find_in_coretemp(const struct search *search, const char *label)
{
    struct hwmon_device *const device = find_coretemp(search);

    return device ? hwmon_labelled_input(search->hwmon, device, label) : NULL;
}

/* On AMD each die's sensor is a PCI function. The slots start at 0x18, in the sockets' order. */
static const char *find_on_amd(const struct search *search)
{
    const size_t first_slot = 0x18;
    static const char slot_prefix[] = "PCI_SLOT_NAME=0000:00:";
    const struct hwmon_list list = hwmon_find(search->hwmon, search->arena, "@(k10temp|zenpower)");
    const uint32_t socket_count = search->machine->socket_count;

    for (size_t i = 0; i < list.count && list.count % socket_count == 0; i++) {
        struct hwmon_device *const device = list.devices[i];
        const char *const slot = strstr(
            sysfs_text(search->arena, HWMON_DIRECTORY "/%s/device/uevent", device->folder) ?: "",
            slot_prefix);
        const size_t die = slot ? strtoul(slot + strlen(slot_prefix), NULL, 16) - first_slot : i;

        /* Tctl may include an offset for the fans. Such CPUs also have Tdie, which does not. */
        if (die == search->machine->cpus[search->cpu].package_id * (list.count / socket_count))
            return hwmon_labelled_input(search->hwmon, device, "*Tdie")
                       ?: hwmon_labelled_input(search->hwmon, device, "*Tctl");
    }
    return NULL;
}

/*
 * Qualcomm names a thermal zone after its CPUs, as in cpu4_top_thermal or cpu0_1_thermal. Other
 * makers number their clusters in that way, so the numbers are trusted only if they cover all CPUs.
 */
static const char *find_numbered_zone(const struct search *search)
{
    const struct hwmon_list zones =
        hwmon_find(search->hwmon, search->arena, "cpu+([0-9])?(_+([0-9])|_top)_thermal");
    struct cpuset uncovered = search->machine->present;
    const struct hwmon_device *found = NULL;

    for (size_t i = 0; i < zones.count; i++) {
        char *rest;
        const uint64_t first = strtoull(zones.devices[i]->name + strlen("cpu"), &rest, 10);
        const uint64_t last = strtoull(rest + 1, NULL, 10) ?: first;

        for (uint64_t cpu = first; cpu <= last && cpu < search->machine->cpu_limit; cpu++) {
            cpuset_remove(&uncovered, (uint32_t)cpu);
            found = cpu == search->cpu ? zones.devices[i] : found;
        }
    }
    return found && !cpuset_count(&uncovered) ? hwmon_first_input(search->arena, found) : NULL;
}

/* Rockchip has zones for its little and its big cores, which divide those cores evenly. */
static const char *find_cluster_zone(const struct search *search)
{
    const struct machine *const machine = search->machine;
    const uint32_t type = machine->cpus[search->cpu].type;
    size_t rank = 0, count = 0;

    if (machine->core_type_count != 2)
        return NULL;
    CPUSET_EACH(cpu, &machine->present) {
        if (cpu >= machine->cpu_limit || !machine->cpus[cpu].known)
            return NULL;
        count += machine->cpus[cpu].type == type;
        rank += machine->cpus[cpu].type == type && cpu < search->cpu;
    }

    const bool is_big = machine->core_types[type].strength > machine->core_types[!type].strength;
    const struct hwmon_list zones =
        hwmon_find(search->hwmon, search->arena, is_big ? "big?(_)core*" : "little?(_)core*");

    return zones.count && count && count % zones.count == 0
               ? hwmon_first_input(search->arena, zones.devices[rank * zones.count / count])
               : NULL;
}

static const char *find_soc_sensor(const struct search *search)
{
    static const char *const names[] = {"cpu_thermal", "soc_thermal", "package_thermal",
                                        "cpu0_thermal"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct hwmon_list list = hwmon_find(search->hwmon, search->arena, names[i]);

        if (list.count)
            return hwmon_first_input(search->arena, list.devices[0]);
    }
    return NULL;
}

/* Returns the path of the sensor's input, or NULL. */
static const char *find_sensor(const struct search *search, enum sensor sensor)
{
    const uint32_t core_id = search->machine->cpus[search->cpu].core_id;

    if (sensor == SOC_SENSOR)
        return find_soc_sensor(search);
    if (sensor == PACKAGE_SENSOR)
        return find_in_coretemp(search, "Package id *") ?: find_on_amd(search);
    if (search->machine->vendor == VENDOR_ARM)
        return find_numbered_zone(search) ?: find_cluster_zone(search);
    return find_in_coretemp(search, arena_printf(search->arena, "Core %u", core_id));
}

static struct remedy missing_driver(const struct machine *machine, enum sensor sensor)
{
    if (machine->virtual_machine || sensor != PACKAGE_SENSOR)
        return (struct remedy){0};
    if (machine->vendor == VENDOR_AMD)
        return REMEDY_COMMAND("sudo modprobe k10temp");
    return machine->vendor == VENDOR_INTEL ? REMEDY_COMMAND("sudo modprobe coretemp")
                                           : (struct remedy){0};
}

static struct availability open_value(const struct source_context *context,
                                      struct polled_value *value)
{
    const struct machine *const machine = context->machine;
    const enum sensor sensor = (enum sensor)value->quantity->code;
    struct arena scratch = {0};
    const char *const path =
        find_sensor(&(struct search){value->shared, &scratch, machine, value->cpu}, sensor);
    struct availability availability = {ABSENT_UNSUPPORTED, NO_SENSOR,
                                        missing_driver(machine, sensor)};

    /* coretemp interrupts the CPU to read a register. The other drivers read a device. */
    value->forbidden = machine->vendor == VENDOR_INTEL && context->target->passive;
    if (path) {
        value->fd = sysfs_open("%s", path);
        availability = polled_check_open(value, NO_SENSOR, "hwmon's files need root here");
    }
    arena_free(&scratch);
    return availability;
}

static void *prepare(struct arena *arena, const struct source_context *context)
{
    (void)context;
    return hwmon_read(arena);
}

const struct source hwmon_source = {
    "hwmon",
    QUANTITIES(quantities),
    .reads_each_cpu = true,
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    POLLER(.prepare = prepare, .open = open_value, .read = polled_read_number,
           .unreadable = NO_SENSOR),
};
