#include "perfdata/records.h"

#include <sys/mman.h>

static void parse_file_fields(struct mmap_record *mmap, struct cursor *cursor, u16 misc)
{
    if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        u8 size = cursor_u8(cursor);
        cursor_skip(cursor, 3);
        struct span bytes = cursor_span(cursor, BUILD_ID_MAX_SIZE);
        mmap->build_id = build_id_from(bytes.data, MIN(size, bytes.size));
    } else {
        mmap->identity.major = cursor_u32(cursor);
        mmap->identity.minor = cursor_u32(cursor);
        mmap->identity.inode = cursor_u64(cursor);
        mmap->identity.generation = cursor_u64(cursor);
    }
    mmap->protection = cursor_u32(cursor);
    mmap->flags = cursor_u32(cursor);
}

bool mmap_record_parse(struct mmap_record *mmap, const struct record *record)
{
    struct cursor cursor = record_cursor(record);
    *mmap = (struct mmap_record){0};
    mmap->pid = (s32)cursor_u32(&cursor);
    mmap->tid = (s32)cursor_u32(&cursor);
    mmap->start = cursor_u64(&cursor);
    mmap->length = cursor_u64(&cursor);
    mmap->offset = cursor_u64(&cursor);
    if (record->type == PERF_RECORD_MMAP2)
        parse_file_fields(mmap, &cursor, record->misc);
    else if (!(record->misc & PERF_RECORD_MISC_MMAP_DATA))
        mmap->protection = PROT_EXEC;
    mmap->path = cursor_string(&cursor);
    return !cursor.failed;
}

bool comm_record_parse(struct comm_record *comm, const struct record *record)
{
    struct cursor cursor = record_cursor(record);
    comm->pid = (s32)cursor_u32(&cursor);
    comm->tid = (s32)cursor_u32(&cursor);
    comm->name = cursor_string(&cursor);
    return !cursor.failed;
}

bool task_record_parse(struct task_record *task, const struct record *record)
{
    struct cursor cursor = record_cursor(record);
    task->pid = (s32)cursor_u32(&cursor);
    task->parent_pid = (s32)cursor_u32(&cursor);
    task->tid = (s32)cursor_u32(&cursor);
    task->parent_tid = (s32)cursor_u32(&cursor);
    task->time = cursor_u64(&cursor);
    return !cursor.failed;
}

bool ksymbol_record_parse(struct ksymbol_record *ksymbol, const struct record *record)
{
    struct cursor cursor = record_cursor(record);
    ksymbol->address = cursor_u64(&cursor);
    ksymbol->length = cursor_u32(&cursor);
    ksymbol->kind = cursor_u16(&cursor);
    ksymbol->flags = cursor_u16(&cursor);
    ksymbol->name = cursor_string(&cursor);
    return !cursor.failed;
}

u64 lost_record_count(const struct record *record)
{
    struct cursor cursor = record_cursor(record);
    if (record->type == PERF_RECORD_LOST)
        cursor_skip(&cursor, sizeof(u64));
    return cursor_u64(&cursor);
}

size_t record_begin(struct text *out, u32 type, u16 misc)
{
    struct record header = {.type = type, .misc = misc};
    text_bytes(out, &header, sizeof(header));
    return out->size - sizeof(header);
}

void record_end(struct text *out, size_t start)
{
    ((struct record *)(out->data + start))->size = (u16)(out->size - start);
}

void record_add_string(struct text *out, const char *string)
{
    size_t length = strlen(string);
    text_add(out, string);
    text_repeat(out, 0, ALIGN_UP(length + 1, 8) - length);
}

void record_end_with_trailer(struct text *out, size_t start, const struct event *event,
                             const struct origin *origin)
{
    trailer_encode(out, event, origin);
    record_end(out, start);
}

void mmap_record_encode(struct text *out, const struct mmap_record *mmap, u32 type, u16 misc,
                        const struct record_stamp *stamp)
{
    bool with_build_id = type == PERF_RECORD_MMAP2 && mmap->build_id.size;
    size_t start =
        record_begin(out, type, misc | (with_build_id ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));
    text_u32(out, (u32)mmap->pid);
    text_u32(out, (u32)mmap->tid);
    text_u64(out, mmap->start);
    text_u64(out, mmap->length);
    text_u64(out, mmap->offset);
    if (with_build_id) {
        text_char(out, (char)mmap->build_id.size);
        text_repeat(out, 0, 3);
        text_bytes(out, mmap->build_id.bytes, BUILD_ID_MAX_SIZE);
    } else if (type == PERF_RECORD_MMAP2) {
        text_bytes(out, &mmap->identity, sizeof(mmap->identity));
    }
    if (type == PERF_RECORD_MMAP2) {
        text_u32(out, mmap->protection);
        text_u32(out, mmap->flags);
    }
    record_add_string(out, mmap->path);
    record_end_with_trailer(out, start, stamp->event, &stamp->origin);
}

void comm_record_encode(struct text *out, const struct comm_record *comm, u16 misc,
                        const struct record_stamp *stamp)
{
    size_t start = record_begin(out, PERF_RECORD_COMM, misc);
    text_u32(out, (u32)comm->pid);
    text_u32(out, (u32)comm->tid);
    record_add_string(out, comm->name);
    record_end_with_trailer(out, start, stamp->event, &stamp->origin);
}

void task_record_encode(struct text *out, const struct task_record *task, u32 type, u16 misc,
                        const struct record_stamp *stamp)
{
    size_t start = record_begin(out, type, misc);
    text_u32(out, (u32)task->pid);
    text_u32(out, (u32)task->parent_pid);
    text_u32(out, (u32)task->tid);
    text_u32(out, (u32)task->parent_tid);
    text_u64(out, task->time);
    record_end_with_trailer(out, start, stamp->event, &stamp->origin);
}

struct task_ids record_subject(const struct event *event, const struct record *record)
{
    struct cursor cursor = record_cursor(record);
    struct task_ids ids;
    switch (record->type) {
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        ids.pid = (s32)cursor_u32(&cursor);
        cursor_skip(&cursor, sizeof(u32));
        ids.tid = (s32)cursor_u32(&cursor);
        return ids;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
    case PERF_RECORD_COMM:
    case PERF_RECORD_NAMESPACES:
    case PERF_RECORD_READ:
        cursor_copy(&cursor, &ids, sizeof(ids));
        return ids;
    default: {
        struct origin origin = record_origin(event, record);
        return (struct task_ids){origin.pid, origin.tid};
    }
    }
}
