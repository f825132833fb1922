/* Reads temperatures from hwmon, and works out which sensor belongs to which CPUs. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "source/polled.h"

#define HWMON_DIRECTORY "/sys/class/hwmon"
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

struct hwmon_input {
    const char *label;
    const char *path;
};

struct hwmon_device {
    const char *folder; /* such as "hwmon3"; the numbers are arbitrary */
    const char *name;   /* of the driver or the thermal zone */
    bool inputs_listed;
    struct hwmon_input *inputs;
    size_t input_count;
};

/* All devices, sorted by name. A reader keeps them, so each name and label is read only once. */
struct hwmon {
    struct arena *arena;
    struct hwmon_device *devices;
    size_t device_count;
};

struct hwmon_list {
    struct hwmon_device **devices;
    size_t count;
};

struct search {
    const struct hwmon *hwmon;
    struct arena *arena;
    const struct machine *machine;
    uint32_t cpu;
};

static int by_name(const void *left, const void *right)
{
    const struct hwmon_device *const a = left, *const b = right;

    return strverscmp(a->name, b->name) ?: strverscmp(a->folder, b->folder);
}

static void *prepare(struct arena *arena, const struct source_context *context)
{
    const struct name_list folders = sysfs_list(arena, HWMON_DIRECTORY);
    const struct hwmon hwmon = {arena, ARENA_NEW(arena, struct hwmon_device, folders.count + 1),
                                folders.count};

    (void)context;
    for (size_t i = 0; i < folders.count; i++)
        hwmon.devices[i] = (struct hwmon_device){
            .folder = folders.names[i],
            .name = sysfs_text(arena, HWMON_DIRECTORY "/%s/name", folders.names[i]) ?: "",
        };
    qsort(hwmon.devices, hwmon.device_count, sizeof(*hwmon.devices), by_name);
    return ARENA_COPY(arena, &hwmon, 1);
}

static struct hwmon_list find_devices(const struct search *search, const char *pattern)
{
    const struct hwmon *const hwmon = search->hwmon;
    struct hwmon_list found = {0};

    for (size_t i = 0; i < hwmon->device_count; i++)
        if (fnmatch(pattern, hwmon->devices[i].name, FNM_EXTMATCH) == 0)
            *ARENA_PUSH(search->arena, found.devices, found.count) = &hwmon->devices[i];
    return found;
}

static void list_inputs(struct arena *arena, struct hwmon_device *device)
{
    const struct name_list files = sysfs_list(arena, HWMON_DIRECTORY "/%s", device->folder);

    for (size_t i = 0; i < files.count; i++) {
        const char *const file = files.names[i];
        const char *const suffix = strstr(file, "_label");

        if (suffix && text_starts_with(file, "temp"))
            *ARENA_PUSH(arena, device->inputs, device->input_count) = (struct hwmon_input){
                sysfs_text(arena, HWMON_DIRECTORY "/%s/%s", device->folder, file) ?: "",
                arena_printf(arena, HWMON_DIRECTORY "/%s/%.*s_input", device->folder,
                             (int)(suffix - file), file),
            };
    }
    device->inputs_listed = true;
}

/* Returns the path of the first input whose label matches the pattern, or NULL. */
static const char *labelled_input(const struct search *search, struct hwmon_device *device,
                                  const char *pattern)
{
    if (!device->inputs_listed)
        list_inputs(search->hwmon->arena, device);
    for (size_t i = 0; i < device->input_count; i++)
        if (fnmatch(pattern, device->inputs[i].label, 0) == 0)
            return device->inputs[i].path;
    return NULL;
}

static const char *first_input(const struct search *search, const struct hwmon_device *device)
{
    return arena_printf(search->arena, HWMON_DIRECTORY "/%s/temp1_input", device->folder);
}

/*
 * Finds the coretemp device of the CPU's package, since core ids repeat in each package. Most
 * devices have the package's id in a label, and all have it in their platform device's name.
 */
static struct hwmon_device *find_coretemp(const struct search *search)
{
    const uint32_t package_id = search->machine->cpus[search->cpu].package_id;
    const struct hwmon_list list = find_devices(search, "coretemp");
    const char *const label = arena_printf(search->arena, "Package id %u", package_id);

    if (list.count == 1 && search->machine->socket_count == 1)
        return list.devices[0];
    for (size_t i = 0; i < list.count; i++)
        if (labelled_input(search, list.devices[i], label))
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

    return device ? labelled_input(search, device, label) : NULL;
}

/* On AMD each die's sensor is a PCI function. The slots start at 0x18, in the sockets' order. */
static const char *find_on_amd(const struct search *search)
{
    const size_t first_slot = 0x18;
    static const char slot_prefix[] = "PCI_SLOT_NAME=0000:00:";
    const struct hwmon_list list = find_devices(search, "@(k10temp|zenpower)");
    const uint32_t socket_count = search->machine->socket_count;

    for (size_t i = 0; i < list.count && list.count % socket_count == 0; i++) {
        struct hwmon_device *const device = list.devices[i];
        const char *const slot = strstr(
            sysfs_text(search->arena, HWMON_DIRECTORY "/%s/device/uevent", device->folder) ?: "",
            slot_prefix);
        const size_t die = slot ? strtoul(slot + strlen(slot_prefix), NULL, 16) - first_slot : i;

        /* Tctl may include an offset for the fans. Such CPUs also have Tdie, which does not. */
        if (die == search->machine->cpus[search->cpu].package_id * (list.count / socket_count))
            return labelled_input(search, device, "*Tdie")
                       ?: labelled_input(search, device, "*Tctl");
    }
    return NULL;
}

/*
 * Qualcomm names a thermal zone after its CPUs, as in cpu4_top_thermal or cpu0_1_thermal. Other
 * makers number their clusters in that way, so the numbers are trusted only if they cover all CPUs.
 */
static const char *find_numbered_zone(const struct search *search)
{
    const struct hwmon_list zones = find_devices(search, "cpu+([0-9])?(_+([0-9])|_top)_thermal");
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
    return found && !cpuset_count(&uncovered) ? first_input(search, found) : NULL;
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
        find_devices(search, is_big ? "big?(_)core*" : "little?(_)core*");

    return zones.count && count && count % zones.count == 0
               ? first_input(search, zones.devices[rank * zones.count / count])
               : NULL;
}

static const char *find_soc_sensor(const struct search *search)
{
    static const char *const names[] = {"cpu_thermal", "soc_thermal", "package_thermal",
                                        "cpu0_thermal"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct hwmon_list list = find_devices(search, names[i]);

        if (list.count)
            return first_input(search, list.devices[0]);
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

static struct availability open_value(const struct source_context *context,
                                      struct polled_value *value)
{
    const struct machine *const machine = context->machine;
    const enum sensor sensor = (enum sensor)value->quantity->code;
    struct arena scratch = {0};
    const char *const path =
        find_sensor(&(struct search){value->shared, &scratch, machine, value->cpu}, sensor);
    const bool lacks_driver = sensor == PACKAGE_SENSOR && !machine->virtual_machine;
    struct availability availability = availability_unsupported(NO_SENSOR);

    if (lacks_driver && machine->vendor == VENDOR_AMD)
        availability.remedy = REMEDY_COMMAND("sudo modprobe k10temp");
    if (lacks_driver && machine->vendor == VENDOR_INTEL)
        availability.remedy = REMEDY_COMMAND("sudo modprobe coretemp");

    /* coretemp interrupts the CPU to read a register. The other drivers read a device. */
    value->forbidden = machine->vendor == VENDOR_INTEL && context->target->passive;
    if (path) {
        value->fd = sysfs_open("%s", path);
        availability = polled_check_open(value, NO_SENSOR, "hwmon's files need root here");
    }
    arena_free(&scratch);
    return availability;
}

const struct source hwmon_source = {
    "hwmon",
    QUANTITIES(quantities),
    .reads_each_cpu = true,
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    POLLER(.prepare = prepare, .open = open_value, .read = polled_read_number,
           .unreadable_cause = NO_SENSOR),
};
