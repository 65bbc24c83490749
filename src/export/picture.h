/* A flame graph as SVG. It is whole without its script, which adds zoom and search. */
#pragma once

#include "export/caption.h"

void picture_draw(struct text *out, const struct flame *flame, const struct caption *caption);
