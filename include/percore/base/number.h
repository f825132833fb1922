/* Parses numbers and times. percore never sets LC_NUMERIC, so a decimal point is always '.'. */
#pragma once

#include <stdint.h>

#include "percore/base/arena.h"

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/* The whole text must be one number: decimal, or hexadecimal after 0x. */
bool number_parse(const char *text, uint64_t *value);
/* The whole text must be one hexadecimal number, with or without 0x. */
bool number_parse_hex(const char *text, uint64_t *value);

/* Parses "500us", "10ms", "2s", "1m", "1h" or bare seconds, above zero and up to ten years. */
bool duration_parse(const char *text, uint64_t *duration_ns, struct error *error);

/* Returns a text such as "500 us", "10 ms" or "2.5 s". */
const char *duration_format(struct arena *arena, uint64_t duration_ns);

int clamp(int value, int low, int high);

double seconds_from_ns(uint64_t duration_ns);

/* Reads CLOCK_MONOTONIC. */
uint64_t clock_now_ns(void);
