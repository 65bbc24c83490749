/* A stable sort of 64-bit keys that costs little when the input is a few sorted runs. */
#pragma once

#include "base/vec.h"

struct keyed {
    u64 key;
    union {
        const void *pointer;
        u64 number;
    };
};

typedef VEC(struct keyed) keyed_vec;

/* `scratch` is working space that the caller may keep between calls. The two may trade buffers. */
void sort_keyed(keyed_vec *items, keyed_vec *scratch);
