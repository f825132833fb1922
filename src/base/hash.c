#include "percore/base/hash.h"

#include <pthread.h>
#include <string.h>

#include "percore/base/number.h"

static uint64_t seed;

static void choose_seed(void)
{
    seed = clock_now_ns() ^ (uintptr_t)&seed;
}

uint64_t hash_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, choose_seed);
    return seed;
}

uint64_t hash_add(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

uint64_t hash_add_text(uint64_t hash, const char *text)
{
    size_t left = strlen(text);
    uint32_t word;

    hash = hash_add(hash, left);
    for (; left >= sizeof(word); left -= sizeof(word), text += sizeof(word)) {
        memcpy(&word, text, sizeof(word));
        hash = hash_add(hash, word);
    }
    for (word = 0; left > 0; left--)
        word = word << 8 | (uint8_t)*text++;
    return hash_add(hash, word);
}

uint32_t hash_finish(uint64_t hash)
{
    return (uint32_t)(hash >> 32);
}
