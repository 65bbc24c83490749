/*
 * Records other than samples, decoded and encoded. Decoders return false on a malformed record, and
 * their strings point into it. Encoders append a whole record, with a trailer for `event`.
 */
#pragma once

#include "perfdata/sample.h"

/* Which file was mapped, when the kernel gave no build id. All zero when unknown. */
struct file_identity {
    u32 major, minor;
    u64 inode, generation;
};

/* MMAP or MMAP2. */
struct mmap_record {
    s32 pid, tid;
    u64 start, length, offset;
    struct file_identity identity;
    struct build_id build_id;
    u32 protection, flags;
    const char *path;
};

struct comm_record {
    s32 pid, tid;
    const char *name;
};

/* FORK or EXIT. */
struct task_record {
    s32 pid, parent_pid, tid, parent_tid;
    u64 time;
};

struct ksymbol_record {
    u64 address;
    u32 length;
    u16 kind, flags;
    const char *name;
};

bool mmap_record_parse(struct mmap_record *mmap, const struct record *record);
bool comm_record_parse(struct comm_record *comm, const struct record *record);
bool task_record_parse(struct task_record *task, const struct record *record);
bool ksymbol_record_parse(struct ksymbol_record *ksymbol, const struct record *record);

/* The thread that a record is about, which is not always the one that wrote it. */
struct task_ids record_subject(const struct event *event, const struct record *record);

/* The count in a LOST or LOST_SAMPLES record. */
u64 lost_record_count(const struct record *record);

/* Starts a record and returns its place; record_end fills in the size. */
size_t record_begin(struct text *out, u32 type, u16 misc);
void record_end(struct text *out, size_t start);

/* A string with its NUL, padded to a multiple of 8 bytes. */
void record_add_string(struct text *out, const char *string);

/* Adds the trailer and ends the record. */
void record_end_with_trailer(struct text *out, size_t start, const struct event *event,
                             const struct origin *origin);

/* What an encoder needs besides the record's own fields. */
struct record_stamp {
    const struct event *event;
    struct origin origin;
};

void mmap_record_encode(struct text *out, const struct mmap_record *mmap, u32 type, u16 misc,
                        const struct record_stamp *stamp);
void comm_record_encode(struct text *out, const struct comm_record *comm, u16 misc,
                        const struct record_stamp *stamp);
void task_record_encode(struct text *out, const struct task_record *task, u32 type, u16 misc,
                        const struct record_stamp *stamp);
