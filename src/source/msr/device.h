/* Model-specific registers, through /dev/cpu/N/msr. The device is only ever opened for reading. */
#pragma once

#include "source/polled.h"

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

#define BIT(number) (UINT64_C(1) << (number))

/* Opens the tap's device, and makes its register the tap's detail. */
struct availability msr_open(const struct source_context *context, struct polled_value *value);
enum polled_result msr_read(const struct polled_value *value, uint64_t *raw);

/* 0 if the register is absent. A hypervisor gives 0 too for those that it only pretends to have. */
uint64_t msr_value(const struct polled_value *value, uint32_t address);

/* The temperature that readouts count down from; 0 if it is not known. */
uint64_t msr_tjmax(const struct polled_value *value);
enum polled_result msr_decode_temperature(uint64_t status, uint64_t tjmax, uint64_t *degrees);
