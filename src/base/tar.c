#include "base/tar.h"

#include "base/file.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define BLOCK 512
#define MAX_NAME_SIZE (64 * KIB)
#define LARGEST_OCTAL UINT64_C(077777777777)

enum {
    TYPE_FILE = '0',
    TYPE_LINK = '2',
    TYPE_LONG_TARGET = 'K',
    TYPE_LONG_NAME = 'L',
    TYPE_EXTENDED = 'x',
};

struct tar_header {
    char name[100], mode[8], owner[8], group[8], size[12], time[12], checksum[8];
    char type, target[100], magic[8], unused[80], prefix[155], padding[12];
};

static const u8 zeroes[2 * BLOCK];

static unsigned checksum_of(struct tar_header header)
{
    unsigned sum = 0;
    memset(header.checksum, ' ', sizeof(header.checksum));
    for (size_t i = 0; i < sizeof(header); i++)
        sum += ((const u8 *)&header)[i];
    return sum;
}

static struct error *add_padding(struct bzip_stream *out, u64 size)
{
    return bzip_write(out, (struct span){zeroes, ALIGN_UP(size, BLOCK) - size});
}

static struct error *add_short_header(struct bzip_stream *out, char type, const char *name,
                                      const char *target, u64 size)
{
    /* Recordings and kernel symbols are for their owner's eyes. */
    struct tar_header header = {.mode = "0000600",
                                .owner = "0000000",
                                .group = "0000000",
                                .type = type,
                                .magic = "ustar  "};
    memcpy(header.name, name, strnlen(name, sizeof(header.name)));
    memcpy(header.target, target, strnlen(target, sizeof(header.target)));
    snprintf(header.time, sizeof(header.time), "%011" PRIo64, (u64)time(NULL) & LARGEST_OCTAL);
    snprintf(header.size, sizeof(header.size), "%011" PRIo64, size & LARGEST_OCTAL);
    /* From 8 GiB on, the size is in base 256, marked by the top bit. */
    for (size_t i = 0; size > LARGEST_OCTAL && i < sizeof(header.size); i++)
        header.size[sizeof(header.size) - 1 - i] = (char)(i < 8     ? size >> 8 * i
                                                          : i == 11 ? 0x80
                                                                    : 0);
    snprintf(header.checksum, sizeof(header.checksum), "%06o", checksum_of(header) & 0777777);
    return bzip_write(out, (struct span){(const u8 *)&header, sizeof(header)});
}

static struct error *add_if_long(struct bzip_stream *out, char type, const char *text)
{
    size_t size = strlen(text) + 1;
    if (size <= sizeof(((struct tar_header *)0)->name))
        return NULL;
    TRY(add_short_header(out, type, "././@LongLink", "", size));
    TRY(bzip_write(out, (struct span){(const u8 *)text, size}));
    return add_padding(out, size);
}

static struct error *add_header(struct bzip_stream *out, char type, const char *name,
                                const char *target, u64 size)
{
    TRY(add_if_long(out, TYPE_LONG_TARGET, target));
    TRY(add_if_long(out, TYPE_LONG_NAME, name));
    return add_short_header(out, type, name, target, size);
}

struct error *tar_add_file(struct bzip_stream *out, const char *name, struct span contents)
{
    TRY(add_header(out, TYPE_FILE, name, "", contents.size));
    TRY(bzip_write(out, contents));
    return add_padding(out, contents.size);
}

struct error *tar_add_fd(struct bzip_stream *out, const char *name, int fd)
{
    struct stat status;
    if (fstat(fd, &status))
        return error_errno("%s", name);
    u64 size = (u64)status.st_size;
    TRY(add_header(out, TYPE_FILE, name, "", size));
    u8 piece[64 * KIB];
    for (u64 done = 0; done < size;) {
        ssize_t got = pread(fd, piece, MIN(sizeof(piece), size - done), (off_t)done);
        if (got <= 0)
            return got ? error_errno("cannot read %s", name)
                       : error_new("%s shrank while it was being read", name);
        TRY(bzip_write(out, (struct span){piece, (size_t)got}));
        done += (u64)got;
    }
    return add_padding(out, size);
}

struct error *tar_add_link(struct bzip_stream *out, const char *name, const char *target)
{
    return add_header(out, TYPE_LINK, name, target, 0);
}

struct error *tar_finish(struct bzip_stream *out)
{
    TRY(bzip_write(out, (struct span){zeroes, sizeof(zeroes)}));
    return bzip_finish(out);
}

static u64 parse_number(const char *field, size_t size)
{
    u64 value = 0;
    bool is_binary = field[0] & 0x80;
    for (size_t i = is_binary; i < size; i++) {
        if (is_binary)
            value = value << 8 | (u8)field[i];
        else if (field[i] >= '0' && field[i] <= '7')
            value = value * 8 + (u64)(field[i] - '0');
    }
    return value;
}

/* With a negative descriptor, drops the bytes. */
struct error *tar_extract(struct tar_reader *reader, int fd, const char *name)
{
    u8 piece[64 * KIB];
    for (u64 wanted = reader->size; reader->unread;) {
        size_t size = MIN(reader->unread, sizeof(piece));
        TRY(bzip_read(reader->in, piece, size));
        if (fd >= 0 && !file_write_all(fd, piece, MIN(size, wanted)))
            return error_errno("cannot write %s", name);
        reader->unread -= size;
        wanted -= MIN(size, wanted);
    }
    return NULL;
}

/* An extended header has lines of the form "LENGTH key=value". */
static struct error *read_long_name(struct tar_reader *reader, char type)
{
    if (reader->size > MAX_NAME_SIZE)
        return error_new("%s has a name of more than %zu bytes", reader->in->name, MAX_NAME_SIZE);
    AUTO_FREE char *text = alloc_zeroed(reader->unread + 1, 1);
    TRY(bzip_read(reader->in, text, reader->unread));
    reader->unread = 0;
    const char *path = type == TYPE_EXTENDED ? strstr(text, " path=") : NULL;
    reader->name.size = 0;
    if (path)
        text_bytes(&reader->name, path + strlen(" path="), strcspn(path + strlen(" path="), "\n"));
    else if (type == TYPE_LONG_NAME)
        text_add(&reader->name, text);
    return NULL;
}

static struct error *read_header(struct tar_reader *reader, struct tar_header *header, bool *found)
{
    TRY(tar_extract(reader, -1, ""));
    TRY(bzip_read(reader->in, header, sizeof(*header)));
    *found = memcmp(header, zeroes, sizeof(*header)) != 0;
    if (*found && parse_number(header->checksum, sizeof(header->checksum)) != checksum_of(*header))
        return error_new("%s is not a .tar.bz2 archive, or is damaged", reader->in->name);
    reader->size = parse_number(header->size, sizeof(header->size));
    if (reader->size > *reader->budget || *reader->budget - reader->size < BLOCK)
        return error_new("%s unpacks to more than its limit", reader->in->name);
    *reader->budget -= reader->size + BLOCK;
    reader->unread = ALIGN_UP(reader->size, BLOCK);
    return NULL;
}

struct error *tar_next_file(struct tar_reader *reader, bool *found)
{
    struct tar_header header = {0};
    for (reader->name.size = 0;;) {
        TRY(read_header(reader, &header, found));
        if (!*found)
            return NULL;
        if (header.type == TYPE_FILE || !header.type)
            break;
        if (header.type == TYPE_LONG_NAME || header.type == TYPE_EXTENDED)
            TRY(read_long_name(reader, header.type));
        else if (header.type != TYPE_LONG_TARGET)
            reader->name.size = 0;
    }
    if (reader->name.size)
        return NULL;
    /* GNU tar keeps other things where POSIX has the first part of the name. */
    if (!memcmp(header.magic, "ustar", sizeof("ustar")) && header.prefix[0])
        text_format(&reader->name, "%.*s/", (int)sizeof(header.prefix), header.prefix);
    text_format(&reader->name, "%.*s", (int)sizeof(header.name), header.name);
    return NULL;
}
