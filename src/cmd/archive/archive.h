/*
 * perf's two kinds of archive. RECORDING.tar.bz2 is a piece of the build-id cache. With --all,
 * perf.all-HOST-DATE.tar.bz2 holds the recording, and that piece under the name below.
 */
#pragma once

#include "cmd/command.h"

#define SYMBOLS_ARCHIVE "perf.symbols.tar.bz2"

struct archive_settings {
    bool all, unpack, force;
    const char *output;
};

/* `path` is the new archive's. */
struct error *archive_pack(const char *recording, const char *path,
                           const struct archive_settings *settings, struct notices *notices)
    MUST_USE;

struct unpacking {
    const char *cache_root;
    const char *folder; /* for the recording */
    bool overwrites;
    struct notices *notices;
    struct text listing; /* gains a line for each file */
};

struct error *archive_unpack(struct unpacking *unpacking, const char *path) MUST_USE;
