#include "base/decompress.h"

#include <lzma.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#define MAX_OUTPUT GIB
#define STEP (256 * KIB)

static bool from_xz(struct span input, struct text *output)
{
    lzma_stream stream = {.next_in = input.data, .avail_in = input.size};
    lzma_ret result = lzma_stream_decoder(&stream, MAX_OUTPUT, 0);
    while (result == LZMA_OK && output->size < MAX_OUTPUT) {
        stream.next_out = (u8 *)text_reserve(output, STEP);
        stream.avail_out = STEP;
        result = lzma_code(&stream, LZMA_FINISH);
        output->size += STEP - stream.avail_out;
    }
    lzma_end(&stream);
    return result == LZMA_STREAM_END;
}

static bool from_gzip(struct span input, struct text *output)
{
    z_stream stream = {.next_in = input.data, .avail_in = (uInt)MIN(input.size, MAX_OUTPUT)};
    int result = inflateInit2(&stream, 16 + MAX_WBITS);
    while (result == Z_OK && output->size < MAX_OUTPUT) {
        stream.next_out = (u8 *)text_reserve(output, STEP);
        stream.avail_out = STEP;
        result = inflate(&stream, Z_NO_FLUSH);
        output->size += STEP - stream.avail_out;
    }
    inflateEnd(&stream);
    return result == Z_STREAM_END;
}

static bool from_zstd(struct span input, struct text *output)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    ZSTD_inBuffer in = {input.data, input.size, 0};
    size_t wanted = 1;
    while (context && wanted && !ZSTD_isError(wanted) && output->size < MAX_OUTPUT) {
        ZSTD_outBuffer out = {text_reserve(output, STEP), STEP, 0};
        wanted = ZSTD_decompressStream(context, &out, &in);
        output->size += out.pos;
        if (in.pos == in.size && out.pos < STEP)
            break;
    }
    ZSTD_freeDCtx(context);
    return wanted == 0;
}

typedef bool decompressor(struct span input, struct text *output);

static decompressor *decompressor_for(struct span input)
{
    if (input.size < 6)
        return NULL;
    if (!memcmp(input.data, "\3757zXZ", 6))
        return from_xz;
    if (!memcmp(input.data, "\x1f\x8b", 2))
        return from_gzip;
    return memcmp(input.data, "\x28\xb5\x2f\xfd", 4) ? NULL : from_zstd;
}

bool decompress_recognises(struct span input)
{
    return decompressor_for(input) != NULL;
}

bool decompress(struct span input, struct text *output)
{
    decompressor *run = decompressor_for(input);
    return run && run(input, output);
}
