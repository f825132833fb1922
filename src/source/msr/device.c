#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "device.h"

static bool applies(const struct msr *msr, const struct machine *machine)
{
    return msr->vendor == machine->vendor &&
           (!msr->models || machine_is_intel_model(machine, msr->models));
}

struct availability msr_open(const struct source_context *setting, struct tap *tap)
{
    const struct msr *msr = tap->quantity->detail;
    char path[32];

    if (sysroot_is_set())
        return availability_unsupported(SYSROOT_OPENS_NOTHING);
    for (; !applies(msr, setting->machine); msr++)
        if (!msr->address)
            return availability_unsupported("this CPU has no register for it");
    tap->detail = msr;
    snprintf(path, sizeof(path), "/dev/cpu/%u/msr", tap->cpu);
    tap->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (tap->fd < 0 && !is_refusal(errno) && !setting->machine->virtual_machine)
        return (struct availability){ABSENT_UNSUPPORTED, "there is no /dev/cpu/N/msr",
                                     REMEDY_COMMAND("sudo modprobe msr")};
    return tap_check_open(tap, "this virtual machine has no /dev/cpu/N/msr",
                          "/dev/cpu/N/msr needs root");
}

static enum tap_result read_address(const struct tap *tap, uint32_t address, uint64_t *value)
{
    if (pread(tap->fd, value, sizeof(*value), (off_t)address) == sizeof(*value))
        return TAP_VALUE;
    return errno == ENXIO ? TAP_LOST : TAP_NOTHING;
}

enum tap_result msr_read(const struct tap *tap, uint64_t *value)
{
    return read_address(tap, ((const struct msr *)tap->detail)->address, value);
}

uint64_t msr_value(const struct tap *tap, uint32_t address)
{
    uint64_t value;

    return read_address(tap, address, &value) == TAP_VALUE ? value : 0;
}

uint64_t msr_tjmax(const struct tap *tap)
{
    enum {
        MSR_TEMPERATURE_TARGET = 0x1a2
    };

    return msr_value(tap, MSR_TEMPERATURE_TARGET) >> 16 & 0xff;
}

enum tap_result msr_decode_temperature(uint64_t status, uint64_t tjmax, uint64_t *degrees)
{
    const uint64_t below_tjmax = status >> 16 & 0x7f;

    *degrees = tjmax - below_tjmax;
    return below_tjmax <= tjmax ? TAP_VALUE : TAP_NOTHING;
}
