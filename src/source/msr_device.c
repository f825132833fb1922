#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "msr.h"

static bool applies(const struct msr *msr, const struct machine *machine)
{
    return msr->vendor == machine->vendor &&
           (!msr->models || (machine->family == 6 &&
                             memchr(msr->models, (int)machine->model, strlen(msr->models))));
}

struct verdict msr_open(const struct setting *setting, struct tap *tap, const struct msr **msr)
{
    char path[32];

    if (sysroot_is_set())
        return verdict_unsupported(SYSROOT_OPENS_NOTHING);
    for (*msr = tap->quantity->detail; !applies(*msr, setting->machine); ++*msr)
        if (!(*msr)->address)
            return verdict_unsupported("this CPU has no register for it");
    snprintf(path, sizeof(path), "/dev/cpu/%u/msr", tap->cpu);
    tap->fd = open(path, O_RDONLY | O_CLOEXEC);
    return tap_check_open(tap,
                          setting->machine->virtual_machine
                              ? "this virtual machine has no /dev/cpu/N/msr"
                              : "there is no /dev/cpu/N/msr; try: sudo modprobe msr",
                          "/dev/cpu/N/msr needs root; use sudo");
}

enum tap_result msr_read(const struct tap *tap, uint32_t address, uint64_t *value)
{
    if (pread(tap->fd, value, sizeof(*value), (off_t)address) == sizeof(*value))
        return TAP_VALUE;
    return errno == ENXIO ? TAP_LOST : TAP_NOTHING;
}

uint64_t msr_value(const struct tap *tap, uint32_t address)
{
    uint64_t value;

    return msr_read(tap, address, &value) == TAP_VALUE ? value : 0;
}
