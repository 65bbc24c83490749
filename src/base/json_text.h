#pragma once

#include "base/text.h"

/*
 * Appends a JSON string with its quotes. Bytes that are not UTF-8 become U+FFFD. The result is also
 * safe in a terminal and inside an HTML script element.
 */
void text_json_string(struct text *out, const char *string);
