#pragma once

#include "cmd/options.h"

/* --stdio-color. Fills an enum choice. */
extern const struct option color_options[];
