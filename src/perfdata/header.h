/* The header, attrs and feature table of a perf.data file that is not in pipe format. */
#pragma once

#include "base/notices.h"
#include "perfdata/recording.h"

/* Where the parts of a recording lie. */
struct file_layout {
    bool is_pipe;
    bool swapped;             /* it has the other byte order */
    bool unfinished;          /* the writer never came back to fill in the data size */
    u64 first_attr_offset;    /* in a pipe */
    struct file_section data; /* as the header claims it */
};

/* `start` is at least the first 16 bytes. */
struct error *header_identify(struct span start, struct file_layout *layout) MUST_USE;

/* `file` is the whole file. Damaged features are dropped, with a notice. */
struct error *header_parse(struct span file, struct file_layout *layout,
                           struct recording *recording, struct notices *notices) MUST_USE;
