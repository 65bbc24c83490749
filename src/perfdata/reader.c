#include "perfdata/reader.h"

#include "base/clock.h"
#include "base/file.h"
#include "perfdata/features.h"
#include "perfdata/window.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

/* Giving pages back costs a TLB flush on every core, so it is done in large steps. */
#define RELEASE_STEP (8 * MIB)
#define MAX_PAYLOAD_SIZE (4 * GIB)

struct reader {
    char *name;
    struct notices *notices;
    struct recording *recording;
    struct file_layout layout;
    u64 modification_time;

    int stream; /* -1 when the whole input is in `file` */
    struct span file;
    bool file_is_mapped;
    u64 released;
    struct text slurped; /* a file in the seekable format that came through a pipe */

    struct window stored;
    u64 position;
    bool ended;
    struct error *error;

    /* All compressed records are pieces of one zstd stream, and a record may straddle two. */
    ZSTD_DCtx *zstd;
    ZSTD_inBuffer packed;
    bool unpacking;
    struct window unpacked;

    VEC(const struct record *) preamble;
    size_t preamble_yielded;
    bool in_preamble;
};

static bool read_more(struct reader *reader)
{
    if (reader->stream < 0 || reader->error)
        return false;
    struct window *stored = &reader->stored;
    window_make_room(stored, reader->position);
    ssize_t got;
    do
        got = read(reader->stream, stored->end, window_room(stored));
    while (got < 0 && errno == EINTR);
    if (got < 0)
        reader->error =
            error_errno("cannot read %s at byte %" PRIu64, reader->name, reader->position);
    stored->end += MAX(got, 0);
    return got > 0;
}

static bool stored_has(struct reader *reader, u64 size)
{
    while (window_unread(&reader->stored) < size)
        if (!read_more(reader))
            return false;
    return true;
}

/* The bytes that the record at the front needs, as far as those present tell; 0 if it is damaged.
 */
static u64 front_size(const struct window *window)
{
    const struct record *record = (const struct record *)window->at;
    if (window_unread(window) < sizeof(*record))
        return sizeof(*record);
    if (record->size < sizeof(*record))
        return 0;
    if (record->type < RECORD_FIRST_TOOL_TYPE || window_unread(window) < record->size)
        return record->size;
    u64 payload = record_payload_size(record);
    return payload > MAX_PAYLOAD_SIZE ? 0 : record->size + payload;
}

static const struct record *end_early(struct reader *reader, const char *problem)
{
    notices_add(reader->notices, "%s %s at byte %" PRIu64 "; every record before that was read",
                reader->name, problem, reader->position);
    reader->ended = true;
    return NULL;
}

static const struct record *end_of_stored(struct reader *reader)
{
    const struct file_layout *layout = &reader->layout;
    if (layout->unfinished)
        return end_early(reader, "was never finished (was record killed?) and ends");
    bool short_of_header =
        !layout->is_pipe && reader->position - layout->data.offset < layout->data.size;
    if (short_of_header || window_unread(&reader->stored) || window_unread(&reader->unpacked))
        return end_early(reader, "is cut short");
    reader->ended = true;
    return NULL;
}

static const struct record *next_stored(struct reader *reader)
{
    u64 size;
    while ((size = front_size(&reader->stored)) > window_unread(&reader->stored))
        if (!read_more(reader))
            return end_of_stored(reader);
    if (!size)
        return end_early(reader, "has a record of impossible size");
    const struct record *record = (const struct record *)reader->stored.at;
    reader->stored.at += size;
    reader->position += size;
    return record;
}

static const struct record *next_unpacked(struct reader *reader)
{
    struct window *unpacked = &reader->unpacked;
    u64 size;
    while ((size = front_size(unpacked)) > window_unread(unpacked)) {
        window_make_room(unpacked, reader->position);
        ZSTD_outBuffer out = {unpacked->end, window_room(unpacked), 0};
        if (ZSTD_isError(ZSTD_decompressStream(reader->zstd, &out, &reader->packed)))
            return end_early(reader, "has damaged compressed data ending");
        unpacked->end += out.pos;
        if (!out.pos && reader->packed.pos == reader->packed.size) {
            reader->unpacking = false;
            return NULL;
        }
    }
    if (!size)
        return end_early(reader, "has a record of impossible size in the compressed data ending");
    const struct record *record = (const struct record *)unpacked->at;
    unpacked->at += size;
    return record;
}

static void start_unpacking(struct reader *reader, const struct record *record)
{
    struct cursor cursor = record_cursor(record);
    u64 size = record->type == RECORD_COMPRESSED2 ? cursor_u64(&cursor) : cursor_left(&cursor);
    struct span packed = cursor_span(&cursor, size);
    if (!reader->zstd)
        reader->zstd = ZSTD_createDCtx();
    if (cursor.failed || !reader->zstd) {
        end_early(reader, "has a damaged compressed record ending");
        return;
    }
    reader->packed = (ZSTD_inBuffer){packed.data, packed.size, 0};
    reader->unpacking = true;
}

static const struct record *next_from_input(struct reader *reader)
{
    while (!reader->ended) {
        bool unpacking = reader->unpacking;
        const struct record *record = unpacking ? next_unpacked(reader) : next_stored(reader);
        if (!record)
            continue;
        if (!unpacking && (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2))
            start_unpacking(reader, record);
        return record;
    }
    return NULL;
}

const struct record *reader_next(struct reader *reader)
{
    if (UNLIKELY(reader->in_preamble)) {
        const struct record *record = reader->preamble.items[reader->preamble_yielded++];
        /* The last entry is the first record that was not applied, or NULL. */
        reader->in_preamble = reader->preamble_yielded < reader->preamble.count;
        return record;
    }
    struct window *stored = &reader->stored;
    const struct record *record = (const struct record *)stored->at;
    size_t unread = window_unread(stored);
    if (UNLIKELY(reader->unpacking || reader->ended || unread < sizeof(*record) ||
                 record->type >= RECORD_FIRST_TOOL_TYPE || record->size < sizeof(*record) ||
                 record->size > unread))
        return next_from_input(reader);
    stored->at += record->size;
    reader->position += record->size;
    return record;
}

bool record_ends_preamble(const struct record *record)
{
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
    case RECORD_FINISHED_INIT:
    case RECORD_FINISHED_ROUND:
    case RECORD_COMPRESSED:
    case RECORD_COMPRESSED2:
    case RECORD_AUXTRACE:
    case RECORD_STAT:
        return true;
    default:
        return false;
    }
}

static struct error *read_preamble(struct reader *reader)
{
    reader->stored.at += PIPE_HEADER_SIZE;
    reader->position = PIPE_HEADER_SIZE;
    reader->in_preamble = true;
    for (;;) {
        u64 position = reader->position;
        const struct record *record = next_from_input(reader);
        vec_push(&reader->preamble, record);
        if (!record || record_ends_preamble(record))
            break;
        if (record_is_metadata(record))
            TRY(error_within(recording_apply_metadata(reader->recording, record), "byte %" PRIu64,
                             position));
    }
    return reader_take_error(reader);
}

static void view_file(struct reader *reader, u64 offset, u64 size)
{
    u8 *start = (u8 *)reader->file.data + offset;
    window_free(&reader->stored);
    reader->stored =
        (struct window){.at = start, .end = start + MIN(size, reader->file.size - offset)};
    reader->position = offset;
}

/* The features of a seekable file are at its end, so all of it has to be here first. */
static struct error *slurp_stream(struct reader *reader)
{
    do {
        text_bytes(&reader->slurped, reader->stored.at, window_unread(&reader->stored));
        reader->stored.at = reader->stored.end = reader->stored.memory;
    } while (read_more(reader));
    file_close(&reader->stream);
    reader->file = text_span(&reader->slurped);
    return reader_take_error(reader);
}

static struct error *read_header(struct reader *reader)
{
    struct file_layout *layout = &reader->layout;
    stored_has(reader, PIPE_HEADER_SIZE);
    TRY(reader_take_error(reader));
    TRY(header_identify((struct span){reader->stored.at, window_unread(&reader->stored)}, layout));
    if (layout->is_pipe)
        return read_preamble(reader);
    if (reader->stream >= 0)
        TRY(slurp_stream(reader));
    TRY(header_parse(reader->file, layout, reader->recording, reader->notices));
    view_file(reader, layout->data.offset, layout->unfinished ? UINT64_MAX : layout->data.size);
    return NULL;
}

static struct error *open_input(struct reader *reader, const struct reader_input *input)
{
    bool is_stdin = string_equals(input->path, "-");
    reader->stream = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(input->path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (reader->stream < 0 && errno == ENOENT && string_equals(input->path, "perf.data"))
        return error_new("no such file; run 'sear record' first, or name a recording with -i");
    if (reader->stream < 0 || fstat(reader->stream, &status))
        return error_errno("cannot open it");
    if (S_ISDIR(status.st_mode))
        return error_new("this is a directory; name a perf.data file");
    if (!is_stdin && !input->force && status.st_uid && status.st_uid != geteuid())
        return error_new("the file belongs to neither you nor root; use -f to read it anyway");
    if (!S_ISREG(status.st_mode) || !status.st_size)
        return NULL;
    void *mapped = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, reader->stream, 0);
    if (mapped == MAP_FAILED)
        return NULL; /* it can still be read as a stream */
    file_close(&reader->stream);
    reader->file = (struct span){mapped, (size_t)status.st_size};
    reader->file_is_mapped = true;
    reader->modification_time = timespec_nanoseconds(status.st_mtim);
    return NULL;
}

struct error *reader_open(const struct reader_input *input, struct notices *notices,
                          struct reader **opened)
{
    struct reader *reader = alloc_one(struct reader);
    reader->name = alloc_string(string_equals(input->path, "-") ? "standard input" : input->path);
    reader->notices = notices;
    reader->recording = recording_new();
    reader->stream = -1;
    reader->file = input->memory;
    struct error *error = input->memory.size ? NULL : open_input(reader, input);
    if (reader->file.size)
        view_file(reader, 0, UINT64_MAX);
    error = error_within(error ? error : read_header(reader), "%s", reader->name);
    if (error)
        reader_close(reader);
    else
        *opened = reader;
    return error;
}

void reader_close(struct reader *reader)
{
    if (!reader)
        return;
    if (reader->file_is_mapped)
        munmap((void *)reader->file.data, reader->file.size);
    file_close(&reader->stream);
    text_free(&reader->slurped);
    window_free(&reader->stored);
    window_free(&reader->unpacked);
    ZSTD_freeDCtx(reader->zstd);
    vec_free(&reader->preamble);
    recording_free(reader->recording);
    error_free(reader->error);
    free(reader->name);
    free(reader);
}

void reader_release(struct reader *reader, u64 position)
{
    window_release(&reader->stored, position);
    window_release(&reader->unpacked, position);
    u64 boundary = position / RELEASE_STEP * RELEASE_STEP;
    if (reader->file_is_mapped && boundary > reader->released) {
        madvise((u8 *)reader->file.data + reader->released, boundary - reader->released,
                MADV_DONTNEED);
        reader->released = boundary;
    }
}

struct error *reader_take_error(struct reader *reader)
{
    struct error *error = reader->error;
    reader->error = NULL;
    return error;
}

struct recording *reader_recording(const struct reader *reader)
{
    return reader->recording;
}

const struct file_layout *reader_layout(const struct reader *reader)
{
    return &reader->layout;
}

const char *reader_name(const struct reader *reader)
{
    return reader->name;
}

u64 reader_modification_time(const struct reader *reader)
{
    return reader->modification_time;
}

bool reader_is_stream(const struct reader *reader)
{
    return reader->stream >= 0;
}

bool reader_in_preamble(const struct reader *reader)
{
    return reader->in_preamble;
}

u64 reader_position(const struct reader *reader)
{
    return reader->in_preamble ? 0 : reader->position;
}
