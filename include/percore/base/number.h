/* Reading numbers and times. percore never sets LC_NUMERIC, so a decimal point is always '.'. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "percore/base/arena.h"

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/* The whole text must be one number: decimal, or hexadecimal after 0x. */
bool number_parse(const char *text, uint64_t *value);
/* Hexadecimal, with or without 0x. */
bool number_parse_hex(const char *text, uint64_t *value);

/* "500us", "10ms", "2s", "1m", "1h" or bare seconds; above zero and at most ten years. */
bool duration_parse(const char *text, uint64_t *duration_ns, struct error *error);

/* "500 us", "10 ms", "2.5 s". */
const char *duration_format(struct arena *arena, uint64_t duration_ns);

int clamp(int value, int low, int high);

double seconds_from_ns(uint64_t duration_ns);

/* CLOCK_MONOTONIC. */
uint64_t clock_now_ns(void);
