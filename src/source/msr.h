/* Model-specific registers, through /dev/cpu/N/msr. The device is only ever opened for reading. */
#pragma once

#include "polled.h"

/* Where some CPUs keep a quantity. A quantity's `detail` lists these, and the first match holds. */
struct msr {
    enum vendor vendor;
    uint32_t address;
    uint64_t code;      /* means what the source likes */
    const char *models; /* one byte for each model of Intel's family 6; NULL for all */
};

#define REGISTERS(...) .detail = ((const struct msr[]){__VA_ARGS__, {0}})
#define INTEL(...)                           \
    {                                        \
        VENDOR_INTEL, .address = __VA_ARGS__ \
    }
#define AMD(...)                           \
    {                                      \
        VENDOR_AMD, .address = __VA_ARGS__ \
    }

#define MSR_UNREADABLE "this CPU or hypervisor does not have the register"

/* Opens the tap's device and finds its register. */
struct verdict msr_open(const struct setting *setting, struct tap *tap, const struct msr **msr);

enum tap_result msr_read(const struct tap *tap, uint32_t address, uint64_t *value);

/* 0 if the register is absent. A hypervisor gives 0 too for those that it only pretends to have. */
uint64_t msr_value(const struct tap *tap, uint32_t address);
