/* The bytes of a file's DWARF sections, which distributions compress. */
#pragma once

#include "base/arena.h"
#include "object/elf_file.h"

/*
 * Unpacks them with libdeflate, if it is installed: that takes a third of the time that libdw would
 * spend in zlib. Call it before dwarf_begin_elf, which sees to whatever is left.
 */
void debug_sections_unpack(const struct elf_file *file, struct arena *arena);

/* Empty if it is absent, still packed, or in the other byte order. */
struct span debug_section_bytes(const struct elf_file *file, const char *name);
