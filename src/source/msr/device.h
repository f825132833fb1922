/* Reads model-specific registers through /dev/cpu/N/msr, which is never opened for writing. */
#pragma once

#include "source/polled.h"

/* The register that holds a quantity on some CPUs. */
struct msr {
    enum vendor vendor;
    uint32_t address;
    uint64_t code;      /* for the source's own use */
    const char *models; /* one byte for each model of Intel's family 6; NULL for all */
};

/* Lists a quantity's registers. The first that applies to the machine is read. */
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

/* Opens the device of the value's CPU, and points the value's `detail` to its register. */
struct availability msr_open(const struct source_context *context, struct polled_value *value);

/* Reads the value's register. If the value has a modulus, the bits above it are dropped. */
enum polled_result msr_read(const struct polled_value *value, uint64_t *raw);

/* Returns any register, or 0 if it is absent. A hypervisor gives 0 for those that it fakes. */
uint64_t msr_value(const struct polled_value *value, uint32_t address);

/* Returns TjMax, the temperature from which the sensors count down, or 0 if it is unknown. */
uint64_t msr_tjmax(const struct polled_value *value);
enum polled_result msr_decode_temperature(uint64_t status, uint64_t tjmax, uint64_t *degrees);
