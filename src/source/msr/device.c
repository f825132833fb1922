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

struct availability msr_open(const struct source_context *context, struct polled_value *value)
{
    const struct msr *msr = value->quantity->detail;
    char path[32];

    if (sysroot_is_set())
        return availability_unsupported(SYSROOT_OPENS_NOTHING);
    for (; !applies(msr, context->machine); msr++)
        if (!msr->address)
            return availability_unsupported("this CPU has no register for it");
    value->detail = msr;
    snprintf(path, sizeof(path), "/dev/cpu/%u/msr", value->cpu);
    value->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (value->fd < 0 && !is_refusal(errno) && !context->machine->virtual_machine)
        return (struct availability){ABSENT_UNSUPPORTED, "there is no /dev/cpu/N/msr",
                                     REMEDY_COMMAND("sudo modprobe msr")};
    return polled_check_open(value, "this virtual machine has no /dev/cpu/N/msr",
                             "/dev/cpu/N/msr needs root");
}

static enum polled_result read_address(const struct polled_value *value, uint32_t address,
                                       uint64_t *raw)
{
    if (pread(value->fd, raw, sizeof(*raw), (off_t)address) == sizeof(*raw))
        return POLLED_OK;
    return errno == ENXIO ? POLLED_LOST : POLLED_FAILED;
}

enum polled_result msr_read(const struct polled_value *value, uint64_t *raw)
{
    return read_address(value, ((const struct msr *)value->detail)->address, raw);
}

uint64_t msr_value(const struct polled_value *value, uint32_t address)
{
    uint64_t raw;

    return read_address(value, address, &raw) == POLLED_OK ? raw : 0;
}

uint64_t msr_tjmax(const struct polled_value *value)
{
    enum {
        MSR_TEMPERATURE_TARGET = 0x1a2
    };

    return msr_value(value, MSR_TEMPERATURE_TARGET) >> 16 & 0xff;
}

enum polled_result msr_decode_temperature(uint64_t status, uint64_t tjmax, uint64_t *degrees)
{
    const uint64_t below_tjmax = status >> 16 & 0x7f;

    *degrees = tjmax - below_tjmax;
    return below_tjmax <= tjmax ? POLLED_OK : POLLED_FAILED;
}
