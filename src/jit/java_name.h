/* Java's method signatures in readable form. The agent shares this, so it needs only libc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* No readable name is longer than this, with its NUL. */
#define JAVA_NAME_ROOM(length) (9 * (length) + 1)

/*
 * "Lapp/Main;run([JI)V" becomes "app.Main.run(long[], int)". Returns false for anything that is not
 * such a signature.
 */
bool java_name_format(char *out, const char *signature);
