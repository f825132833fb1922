/* Temperatures from hwmon. Its numbering is arbitrary, so sensors are found by their labels. */
#include <stdlib.h>
#include <string.h>

#include "polled.h"

#define HWMON "/sys/class/hwmon"
#define NO_SENSOR "hwmon has no such sensor"

enum sensor {
    CORE_SENSOR,
    PACKAGE_SENSOR,
    SOC_SENSOR
};

#define SENSOR(domain, sensor) "C", 1e-3, domain, FOLD_MAX, .level = true, .code = (sensor)

static const struct quantity quantities[] = {
    {"hwmon.temperature", "Temperature of the CPU's core", SENSOR(DOMAIN_CPU, CORE_SENSOR)},
    {"hwmon.package_temperature", "Temperature of the package",
     SENSOR(DOMAIN_PACKAGE, PACKAGE_SENSOR)},
    {"hwmon.soc_temperature", "Temperature of the chip", SENSOR(DOMAIN_MACHINE, SOC_SENSOR)},
};

static const char *const soc_drivers[] = {"cpu_thermal", "soc_thermal", "cpu0_thermal"};

/* The path of the input that has this label, or NULL. */
static const char *find_input(struct arena *arena, const char *device, const char *label)
{
    const struct name_list files = sysfs_list(arena, HWMON "/%s", device);

    for (size_t i = 0; i < files.count; i++) {
        const char *const file = files.names[i];
        const char *const suffix = strstr(file, "_label");

        if (suffix && text_starts_with(file, "temp") &&
            strcmp(sysfs_text(arena, HWMON "/%s/%s", device, file) ?: "", label) == 0)
            return arena_printf(arena, HWMON "/%s/%.*s_input", device, (int)(suffix - file), file);
    }
    return NULL;
}

static struct name_list find_devices(struct arena *arena, const char *driver)
{
    const struct name_list all = sysfs_list(arena, HWMON);
    struct name_list found = {0};

    for (size_t i = 0; i < all.count; i++)
        if (strcmp(sysfs_text(arena, HWMON "/%s/name", all.names[i]) ?: "", driver) == 0)
            *ARENA_PUSH(arena, found.names, found.count) = all.names[i];
    return found;
}

/* Core ids repeat in each package, so the package is found first. */
static const char *find_coretemp(struct arena *arena, const struct machine *machine,
                                 const struct cpu *cpu, enum sensor sensor)
{
    const struct name_list devices = find_devices(arena, "coretemp");

    for (size_t i = 0; i < devices.count; i++) {
        const char *const package =
            find_input(arena, devices.names[i], arena_printf(arena, "Package id %u", cpu->socket));

        if (!package && (devices.count > 1 || machine->socket_count > 1))
            continue;
        return sensor == PACKAGE_SENSOR ? package
                                        : find_input(arena, devices.names[i],
                                                     arena_printf(arena, "Core %u", cpu->core_id));
    }
    return NULL;
}

/* Each die's sensor is a PCI function; their slots start at 0x18 and follow the sockets. */
static const char *find_k10temp(struct arena *arena, const struct machine *machine,
                                const struct cpu *cpu)
{
    enum {
        FIRST_SLOT = 0x18
    };
    const struct name_list devices = find_devices(arena, "k10temp");

    for (size_t i = 0; i < devices.count && devices.count % machine->socket_count == 0; i++) {
        const char *const device = devices.names[i];
        const char *const slot = strstr(sysfs_text(arena, HWMON "/%s/device/uevent", device) ?: "",
                                        "PCI_SLOT_NAME=0000:00:");
        const size_t die =
            slot ? strtoul(slot + strlen("PCI_SLOT_NAME=0000:00:"), NULL, 16) - FIRST_SLOT : i;

        /* Tctl may carry an offset for the fans; where it does, there is a Tdie. */
        if (die == cpu->socket * (devices.count / machine->socket_count))
            return find_input(arena, device, "Tdie") ?: find_input(arena, device, "Tctl");
    }
    return NULL;
}

static const char *find_sensor(struct arena *arena, const struct machine *machine,
                               const struct cpu *cpu, enum sensor sensor)
{
    if (sensor != SOC_SENSOR)
        return find_coretemp(arena, machine, cpu, sensor)
                   ?: (sensor == PACKAGE_SENSOR ? find_k10temp(arena, machine, cpu) : NULL);
    for (size_t i = 0; i < COUNT_OF(soc_drivers); i++) {
        const struct name_list devices = find_devices(arena, soc_drivers[i]);

        if (devices.count)
            return arena_printf(arena, HWMON "/%s/temp1_input", devices.names[0]);
    }
    return NULL;
}

static const char *explain_missing(const struct machine *machine, enum sensor sensor)
{
    if (machine->virtual_machine || sensor != PACKAGE_SENSOR)
        return NO_SENSOR;
    if (machine->vendor == VENDOR_AMD)
        return NO_SENSOR "; try: sudo modprobe k10temp";
    return machine->vendor == VENDOR_INTEL ? NO_SENSOR "; try: sudo modprobe coretemp" : NO_SENSOR;
}

static struct verdict open_tap(const struct setting *setting, struct tap *tap)
{
    const struct machine *const machine = setting->machine;
    const enum sensor sensor = (enum sensor)tap->quantity->code;
    struct arena scratch = {0};
    const char *const path = find_sensor(&scratch, machine, &machine->cpus[tap->cpu], sensor);
    struct verdict verdict = verdict_unsupported(explain_missing(machine, sensor));

    /* coretemp reads a register on the CPU in question; the others read a device. */
    tap->forbidden = machine->vendor == VENDOR_INTEL && setting->target->passive;
    if (path) {
        tap->fd = sysfs_open("%s", path);
        verdict = tap_check_open(tap, NO_SENSOR, "hwmon's files need root here; use sudo");
    }
    arena_free(&scratch);
    return verdict;
}

static const struct poller poller = {
    .open = open_tap,
    .read = tap_read_number,
    .unreadable = NO_SENSOR,
};

const struct source hwmon_source = {
    "hwmon",
    QUANTITIES(quantities),
    .reads_each_cpu = true,
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    POLLED_BY(poller),
};
