#include "object/debug_sections.h"

#include "base/dynlib.h"
#include "base/words.h"

#include <pthread.h>

#define DEFLATE_BEST_RATIO 1032
#define LARGEST_SECTION (1024 * MIB)

static struct deflate_library {
    void *(*start)(void);
    int (*unpack)(void *state, const void *in, size_t in_size, void *out, size_t out_size,
                  size_t *written);
    void (*stop)(void *state);
    bool is_loaded;
} library;

static void load_once(void)
{
    static const char *const sonames[] = {"libdeflate.so.0", NULL};
    static const struct dynlib_symbol symbols[] = {
        {"libdeflate_alloc_decompressor", offsetof(struct deflate_library, start)},
        {"libdeflate_zlib_decompress", offsetof(struct deflate_library, unpack)},
        {"libdeflate_free_decompressor", offsetof(struct deflate_library, stop)},
        {0}};
    library.is_loaded = error_discard(dynlib_load(sonames, symbols, &library));
}

static bool inflate_exactly(struct span packed, void *out, size_t size)
{
    void *state = library.start();
    bool is_done = state && !library.unpack(state, packed.data, packed.size, out, size, NULL);
    if (state)
        library.stop(state);
    return is_done;
}

static void unpack_section(Elf *elf, Elf_Scn *section, GElf_Shdr header, struct arena *arena)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
    /* Which of the two libdw reads depends on its version. */
    Elf_Data *raw = elf_rawdata(section, NULL), *converted = elf_getdata(section, NULL);
    GElf_Chdr packing;
    if (!raw || !converted || raw->d_size <= skipped || !gelf_getchdr(section, &packing) ||
        packing.ch_type != ELFCOMPRESS_ZLIB || !packing.ch_size ||
        packing.ch_size > MIN(LARGEST_SECTION, DEFLATE_BEST_RATIO * (u64)raw->d_size))
        return;
    pthread_once(&once, load_once);
    if (!library.is_loaded)
        return;
    struct span packed = {(const u8 *)raw->d_buf + skipped, raw->d_size - skipped};
    void *bytes = arena_alloc(arena, packing.ch_size);
    header.sh_flags &= ~(u64)SHF_COMPRESSED;
    header.sh_size = packing.ch_size;
    if (inflate_exactly(packed, bytes, packing.ch_size) && gelf_update_shdr(section, &header))
        *raw = *converted = (Elf_Data){bytes, ELF_T_BYTE, EV_CURRENT, header.sh_size, .d_align = 1};
}

void debug_sections_unpack(const struct elf_file *file, struct arena *arena)
{
    GElf_Shdr header;
    /* The headers of a file in memory are part of its bytes, which others may be given. */
    if (file->memory.size)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_PROGBITS &&
            header.sh_flags & SHF_COMPRESSED &&
            string_starts(elf_file_section_name(file, &header), ".debug_"))
            unpack_section(file->elf, section, header, arena);
}

struct span debug_section_bytes(const struct elf_file *file, const char *name)
{
    int own_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB;
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(file, name, &header);
    if (!section || header.sh_flags & SHF_COMPRESSED || file->header.e_ident[EI_DATA] != own_order)
        return (struct span){0};
    return elf_section_bytes(section);
}
