/* What to tell the user about JIT code that has no names, or names that may be wrong. */
#pragma once

#include "session/session.h"

/* `object` is a process's anonymous code, which has no map. `share` says how much ran there. */
void jit_advise_on_anonymous_code(const struct session *session, const struct object *object,
                                  u64 samples, const char *share);

/* Dumps that are cut or damaged, and maps that name an address twice. */
void jit_explain_files(const struct session *session);
