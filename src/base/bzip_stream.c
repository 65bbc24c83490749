#include "base/bzip_stream.h"

#include "base/file.h"

#include <errno.h>
#include <unistd.h>

#define LARGEST_BLOCKS 9

struct bzip_stream *bzip_stream_new(int fd, const char *name, bool writes)
{
    struct bzip_stream *stream = alloc_one(struct bzip_stream);
    stream->fd = fd;
    stream->name = name;
    stream->writes = writes;
    return stream;
}

static void close_state(struct bzip_stream *stream)
{
    if (stream->is_open)
        (stream->writes ? BZ2_bzCompressEnd : BZ2_bzDecompressEnd)(&stream->state);
    stream->is_open = false;
}

void bzip_stream_free(struct bzip_stream **stream)
{
    if (*stream)
        close_state(*stream);
    free(*stream);
    *stream = NULL;
}

static struct error *open_state(struct bzip_stream *stream)
{
    if (!stream->is_open)
        stream->is_open = (stream->writes ? BZ2_bzCompressInit(&stream->state, LARGEST_BLOCKS, 0, 0)
                                          : BZ2_bzDecompressInit(&stream->state, 0, 0)) == BZ_OK;
    return stream->is_open ? NULL : error_new("no memory for bzip2");
}

static struct error *compress(struct bzip_stream *stream, int action)
{
    bz_stream *state = &stream->state;
    TRY(open_state(stream));
    for (int result = BZ_OK; action == BZ_RUN ? state->avail_in != 0 : result != BZ_STREAM_END;) {
        state->next_out = stream->buffer;
        state->avail_out = sizeof(stream->buffer);
        result = BZ2_bzCompress(state, action);
        if (result < 0)
            return error_new("cannot compress %s: bzip2 error %d", stream->name, result);
        if (!file_write_all(stream->fd, stream->buffer, sizeof(stream->buffer) - state->avail_out))
            return error_errno("cannot write %s", stream->name);
    }
    return NULL;
}

struct error *bzip_write(struct bzip_stream *stream, struct span bytes)
{
    for (size_t done = 0; done < bytes.size; done += GIB) {
        stream->state.next_in = (char *)bytes.data + done;
        stream->state.avail_in = (unsigned)MIN(bytes.size - done, GIB);
        TRY(compress(stream, BZ_RUN));
    }
    return NULL;
}

struct error *bzip_finish(struct bzip_stream *stream)
{
    return compress(stream, BZ_FINISH);
}

static struct error *refill(struct bzip_stream *stream)
{
    ssize_t got;
    do
        got = read(stream->fd, stream->buffer, sizeof(stream->buffer));
    while (got < 0 && errno == EINTR);
    if (got <= 0)
        return got ? error_errno("cannot read %s", stream->name)
                   : error_new("%s is cut short", stream->name);
    if (!stream->has_looked)
        stream->is_plain = got < 3 || memcmp(stream->buffer, "BZh", 3) != 0;
    stream->has_looked = true;
    stream->state.next_in = stream->buffer;
    stream->state.avail_in = (unsigned)got;
    return NULL;
}

static void copy_plain(bz_stream *state)
{
    unsigned size = MIN(state->avail_in, state->avail_out);
    memcpy(state->next_out, state->next_in, size);
    state->next_in += size;
    state->avail_in -= size;
    state->next_out += size;
    state->avail_out -= size;
}

struct error *bzip_read(struct bzip_stream *stream, void *out, size_t size)
{
    bz_stream *state = &stream->state;
    state->next_out = out;
    state->avail_out = (unsigned)size;
    if (!stream->has_looked)
        TRY(refill(stream));
    while (state->avail_out) {
        if (stream->is_plain) {
            copy_plain(state);
        } else {
            TRY(open_state(stream));
            int result = BZ2_bzDecompress(state);
            if (result < 0)
                return error_new("%s has damaged bzip2 data", stream->name);
            /* Parallel compressors write several streams, one after another. */
            if (result == BZ_STREAM_END)
                close_state(stream);
        }
        if (state->avail_out && !state->avail_in)
            TRY(refill(stream));
    }
    return NULL;
}
