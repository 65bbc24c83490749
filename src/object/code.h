/* The machine code of an object. */
#pragma once

#include "object/object.h"

struct code {
    struct span bytes; /* to the end of the segment; empty when the code cannot be had */
    bool is_64_bit;
};

/* The bytes live as long as the store. May be called from any thread. */
struct code object_code(struct object *object, u64 offset);
