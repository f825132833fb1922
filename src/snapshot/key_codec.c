#include "percore/snapshot/key_codec.h"

#include <string.h>

enum {
    /* The first number of a key has its kind, and these above it. */
    OWNER_SHIFT = 4,
    CAUSE_SHIFT = 7,
    CODE_SHIFT = 10,
};

/* What a key tells of the code. */
enum code {
    CODE_NOTHING,
    CODE_NAMED,
    CODE_NAMELESS,
    CODE_REGION,
    CODE_COUNT,
};

static const struct function no_function = {"", "", .detail = ""};

/* Differences are modulo 2^32, and are numbered 0, -1, 1, -2 and so on. */
static void put_id(struct byte_buffer *buffer, uint32_t id, uint32_t guess)
{
    varint_put(buffer, (id - guess) << 1 ^ -((id - guess) >> 31));
}

static uint32_t take_id(struct byte_cursor *cursor, uint32_t guess)
{
    const uint32_t number = (uint32_t)varint_take(cursor);

    return guess + (number >> 1 ^ -(number & 1));
}

/* A name is 0 if it is the guess. Else 1 plus the length of their common start, and the rest. */
static void put_name(struct byte_buffer *buffer, const char *name, const char *guess)
{
    size_t shared = 0;

    while (name[shared] && name[shared] == guess[shared])
        shared++;
    varint_put(buffer, name[shared] == guess[shared] ? 0 : 1 + shared);
    if (name[shared] != guess[shared])
        varint_put_bytes(buffer, name + shared, strlen(name + shared));
}

static const char *take_name(struct arena *arena, struct byte_cursor *cursor, const char *guess,
                             size_t *bytes)
{
    const uint64_t number = varint_take(cursor), shared = number - 1;
    size_t length;

    if (!number)
        return guess;

    const void *const rest = varint_take_bytes(cursor, &length);

    cursor->has_failed |= strnlen(guess, shared) < shared || memchr(rest, '\0', length);
    if (cursor->has_failed)
        return "";

    char *const name = ARENA_NEW(arena, char, shared + length + 1);

    memcpy(mempcpy(name, guess, shared), rest, length);
    *bytes += shared + length + 1;
    return name;
}

static void put_function(struct byte_buffer *buffer, const struct function *function,
                         const struct function *before)
{
    put_name(buffer, function->file, before->file);
    put_name(buffer, function->name, before->name);
    put_name(buffer, function->detail, function->name);
}

static const struct function *take_function(struct arena *arena, struct byte_cursor *cursor,
                                            const struct function *before, bool is_nameless,
                                            size_t *bytes)
{
    const char *const file = take_name(arena, cursor, before->file, bytes);
    const char *const name = take_name(arena, cursor, before->name, bytes);
    const char *const detail = take_name(arena, cursor, name, bytes);
    const struct function function =
        is_nameless ? function_nameless(file, detail) : function_named(name, file, detail);

    return ARENA_COPY(arena, &function, 1);
}

void key_encode(struct byte_buffer *buffer, const struct key *key, const struct key *before)
{
    const enum code code = key->region                  ? CODE_REGION
                           : !key->function             ? CODE_NOTHING
                           : key->function->is_nameless ? CODE_NAMELESS
                                                        : CODE_NAMED;

    varint_put(buffer, key->kind | key->owner << OWNER_SHIFT | key->cause << CAUSE_SHIFT |
                           code << CODE_SHIFT);
    if (key->kind <= KEY_PROCESS) {
        put_id(buffer, (uint32_t)key->pid, (uint32_t)before->pid);
        put_id(buffer, key->process_serial, before->process_serial);
    }
    if (key->kind == KEY_THREAD) {
        put_id(buffer, (uint32_t)key->tid, (uint32_t)key->pid);
        put_id(buffer, key->thread_serial, key->process_serial);
    }
    put_name(buffer, key->cgroup, before->cgroup);
    put_name(buffer, key->command, before->command);
    put_name(buffer, key->name, *key->command ? key->command : before->name);
    if (key->function)
        put_function(buffer, key->function, before->function ?: &no_function);
    if (key->region) {
        put_name(buffer, key->region, before->region ?: "");
        varint_put(buffer, key->lane);
    }
}

static bool may_have_code(uint64_t kind, uint64_t code)
{
    if (kind == KEY_FUNCTION)
        return code == CODE_NAMED || code == CODE_NAMELESS;
    return kind <= KEY_CGROUP || code == (kind == KEY_REGION ? CODE_REGION : CODE_NOTHING);
}

size_t key_decode(struct arena *arena, struct byte_cursor *cursor, struct key *key)
{
    const struct key before = *key;
    const uint64_t head = varint_take(cursor);
    const uint64_t kind = head % (1 << OWNER_SHIFT), code = head >> CODE_SHIFT;
    const uint64_t cause = head % (1 << CODE_SHIFT) >> CAUSE_SHIFT;
    const uint64_t owner = head % (1 << CAUSE_SHIFT) >> OWNER_SHIFT;
    size_t bytes = 0;

    cursor->has_failed |= kind > KEY_WHOLE_COMMAND || owner >= OWNER_COUNT ||
                          cause >= (kind == KEY_OTHER ? OTHER_CAUSE_COUNT : 1) ||
                          code >= CODE_COUNT || !may_have_code(kind, code);
    if (cursor->has_failed)
        return 0;
    *key =
        (struct key){(enum key_kind)kind, (enum key_owner)owner, .cause = (enum other_cause)cause};
    if (kind <= KEY_PROCESS) {
        key->pid = (int32_t)take_id(cursor, (uint32_t)before.pid);
        key->process_serial = take_id(cursor, before.process_serial);
    }
    if (kind == KEY_THREAD) {
        key->tid = (int32_t)take_id(cursor, (uint32_t)key->pid);
        key->thread_serial = take_id(cursor, key->process_serial);
    }
    key->cgroup = take_name(arena, cursor, before.cgroup, &bytes);
    key->command = take_name(arena, cursor, before.command, &bytes);
    key->name = take_name(arena, cursor, *key->command ? key->command : before.name, &bytes);
    if (code == CODE_REGION) {
        key->region = take_name(arena, cursor, before.region ?: "", &bytes);
        key->lane = (uint32_t)(varint_take(cursor) % KEY_LANE_LIMIT);
    } else if (code) {
        key->function = take_function(arena, cursor, before.function ?: &no_function,
                                      code == CODE_NAMELESS, &bytes);
    }
    return bytes;
}
