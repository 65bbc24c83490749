#include "jit/fingerprint.h"

#include <endian.h>
#include <string.h>

#define LENGTH_BYTES 6
#define HASH_BYTES (BUILD_ID_MAX_SIZE - LENGTH_BYTES)

static u64 scramble(u64 value)
{
    value = (value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return value ^ value >> 29;
}

/* Each step can be undone, so inputs that differ in one block never collide here. */
static void absorb(u64 state[2], const u8 block[16])
{
    state[0] = scramble(state[0] ^ le64toh(*(const unaligned_u64 *)block)) + state[1];
    state[1] = scramble(state[1] ^ le64toh(*(const unaligned_u64 *)(block + 8))) + state[0];
}

struct build_id fingerprint_of(struct span contents)
{
    u64 state[2] = {UINT64_C(0x9e3779b97f4a7c15), contents.size};
    u8 tail[48] = {0};
    size_t at = 0;
    for (; contents.size - at >= 16; at += 16)
        absorb(state, contents.data + at);
    if (at < contents.size)
        memcpy(tail, contents.data + at, contents.size - at);
    for (size_t i = 0; i < sizeof(tail); i += 16)
        absorb(state, tail + i);
    struct build_id id = {BUILD_ID_MAX_SIZE};
    for (size_t i = 0; i < HASH_BYTES; i++)
        id.bytes[i] = (u8)(state[i % 2] >> i / 2 * 8);
    for (size_t i = 0; i < LENGTH_BYTES; i++)
        id.bytes[BUILD_ID_MAX_SIZE - 1 - i] = (u8)((u64)contents.size >> i * 8);
    return id;
}

u64 fingerprint_length(const struct build_id *id)
{
    u64 length = 0;
    for (size_t i = HASH_BYTES; i < BUILD_ID_MAX_SIZE; i++)
        length = length << 8 | id->bytes[i];
    return length;
}

bool fingerprint_starts(const struct build_id *id, struct span contents)
{
    u64 length = fingerprint_length(id);
    if (length > contents.size)
        return false;
    struct build_id found = fingerprint_of((struct span){contents.data, length});
    return build_id_equals(&found, id);
}
