/* Hashes names that others have chosen. The seed differs from run to run, so they cannot collide.
 */
#pragma once

#include <stdint.h>

uint64_t hash_start(void);
uint64_t hash_add(uint64_t hash, uint64_t value);
uint64_t hash_add_text(uint64_t hash, const char *text);
uint32_t hash_finish(uint64_t hash);
