/* Folded stacks: a line of "command;outer;inner PERIOD" for each distinct stack, in order. */
#pragma once

#include "export/flame.h"

/* The flame must have names only. If it compares, each line has the baseline's period first. */
struct error *folded_write(int fd, const struct flame *flame) MUST_USE;
