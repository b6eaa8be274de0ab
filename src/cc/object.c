/* object.c: reads symbols and bitcode from ELF files, without loading LLVM.
 *
 * Sealing renames the bitcode's section, since nm and ar would otherwise hand the object to LLVM's plugin, and list its
 * variables as functions. It also adds a few bytes after the end of the ELF data. Tools that rewrite an object (ld -r,
 * objcopy, strip) drop those, so a sealed object's code is always that of its bitcode. */
#include "cc/object.h"

#include "cc/words.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define CLANG_SECTION ".llvm.lto"
#define SEALED_SECTION ".weir.lto"
#define SEAL "weir -O" /* and the level */

static const char ordinary_sections[] =
    ".text* .data* .rodata* .bss* .tdata* .tbss* .ldata* .lrodata* .lbss* .eh_frame .gcc_except_table* .note*";

typedef struct {
    Bytes bytes;
    const Elf64_Ehdr *header;
    const Elf64_Shdr *sections;
    size_t section_count, names;
} Elf;

Bytes file_map(Arena *arena, const char *path) {
    GMappedFile *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    if (!file)
        return (Bytes){0};
    arena_adopt(arena, file, (GDestroyNotify)g_mapped_file_unref);
    return (Bytes){g_mapped_file_get_contents(file), g_mapped_file_get_length(file)};
}

static Bytes part(Bytes bytes, uint64_t offset, uint64_t size) {
    return offset <= bytes.size && size <= bytes.size - offset ? (Bytes){bytes.data + offset, size} : (Bytes){0};
}

static bool is_aligned(const void *data) {
    return (uintptr_t)data % sizeof(uint64_t) == 0;
}

static bool elf_open(Arena *arena, Bytes bytes, Elf *elf) {
    if (bytes.size < sizeof(Elf64_Ehdr) || memcmp(bytes.data, ELFMAG, SELFMAG) != 0 ||
        bytes.data[EI_CLASS] != ELFCLASS64 || bytes.data[EI_DATA] != ELFDATA2LSB)
        return false;
    bytes.data = is_aligned(bytes.data) ? bytes.data : arena_copy(arena, bytes.data, bytes.size);
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)bytes.data;
    const char *table = header->e_shoff ? part(bytes, header->e_shoff, sizeof(Elf64_Shdr)).data : NULL;
    if (!table || !is_aligned(table))
        return false;
    /* Numbers too large for the header are in the first section's. */
    const Elf64_Shdr *sections = (const Elf64_Shdr *)table;
    *elf = (Elf){bytes, header, sections, header->e_shnum ? header->e_shnum : sections->sh_size,
                 header->e_shstrndx == SHN_XINDEX ? sections->sh_link : header->e_shstrndx};
    return elf->section_count <= (bytes.size - header->e_shoff) / sizeof(Elf64_Shdr);
}

static Bytes contents(const Elf *elf, const Elf64_Shdr *section) {
    return part(elf->bytes, section->sh_offset, section->sh_size);
}

static const char *string_at(const Elf *elf, size_t table, size_t offset) {
    const Bytes strings = table < elf->section_count ? contents(elf, &elf->sections[table]) : (Bytes){0};
    return offset < strings.size && !strings.data[strings.size - 1] ? strings.data + offset : "";
}

static const char *section_name(const Elf *elf, const Elf64_Shdr *section) {
    return string_at(elf, elf->names, section->sh_name);
}

static const Elf64_Shdr *find_section(const Elf *elf, const char *name) {
    for (size_t i = 0; i < elf->section_count; i++)
        if (g_str_equal(section_name(elf, &elf->sections[i]), name))
            return &elf->sections[i];
    return NULL;
}

typedef struct {
    const Elf64_Sym *first;
    size_t count, names;
} Symbols;

static Symbols symbols_of(const Elf *elf) {
    const Elf64_Shdr *section = find_section(elf, elf->header->e_type == ET_REL ? ".symtab" : ".dynsym");
    const Bytes table = section ? contents(elf, section) : (Bytes){0};
    if (!table.data || !is_aligned(table.data))
        return (Symbols){0};
    return (Symbols){(const Elf64_Sym *)table.data, table.size / sizeof(Elf64_Sym), section->sh_link};
}

static void read_symbols(Arena *arena, const Elf *elf, Object *object) {
    const Symbols symbols = symbols_of(elf);
    for (size_t i = 0; i < symbols.count; i++) {
        const Elf64_Sym *symbol = &symbols.first[i];
        const char *name = string_at(elf, symbols.names, symbol->st_name), *version = strchr(name, '@');
        if (ELF64_ST_BIND(symbol->st_info) != STB_LOCAL)
            g_ptr_array_add(symbol->st_shndx == SHN_UNDEF ? object->needs : object->defines,
                            version ? arena_printf(arena, "%.*s", (int)(version - name), name) : (char *)name);
    }
}

static void read_lists(const Elf *elf, Object *object) {
    for (size_t i = 0; i < elf->section_count; i++) {
        const char *name = section_name(elf, &elf->sections[i]);
        if (elf->sections[i].sh_flags & SHF_ALLOC && !word_is(name, ordinary_sections))
            g_ptr_array_add(object->lists, word_is(name, ".ctors*")   ? ".init_array"
                                           : word_is(name, ".dtors*") ? ".fini_array"
                                                                      : (char *)name);
    }
}

Object *object_read(Arena *arena, Bytes bytes) {
    Elf elf;
    if (!elf_open(arena, bytes, &elf))
        return NULL;
    Object object = {elf.bytes,         elf.header->e_type != ET_REL, elf.header->e_machine, arena_list(arena),
                     arena_list(arena), .lists = arena_list(arena)};
    read_symbols(arena, &elf, &object);
    read_lists(&elf, &object);
    const Elf64_Shdr *bitcode = find_section(&elf, SEALED_SECTION);
    if (bitcode && !object.is_linked && memcmp(bytes.data + bytes.size - sizeof SEAL, SEAL, strlen(SEAL)) == 0) {
        object.bitcode = contents(&elf, bitcode);
        object.level = bytes.data[bytes.size - 1];
    }
    return CLONE(arena, Object, &object);
}

static bool overwrite(int file, const Elf *elf, const void *place, const void *data, size_t size) {
    return pwrite(file, data, size, (const char *)place - elf->bytes.data) == (ssize_t)size;
}

void object_seal(Arena *arena, const char *path, char level) {
    Elf elf;
    const Elf64_Shdr *section = elf_open(arena, file_map(arena, path), &elf) ? find_section(&elf, CLANG_SECTION) : NULL;
    const int file = section ? open(path, O_WRONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    if (overwrite(file, &elf, section_name(&elf, section), SEALED_SECTION, strlen(SEALED_SECTION)) &&
        overwrite(file, &elf, &section->sh_type, &(Elf64_Word){SHT_PROGBITS}, sizeof(Elf64_Word)))
        overwrite(file, &elf, elf.bytes.data + elf.bytes.size, arena_printf(arena, SEAL "%c", level), sizeof SEAL);
    close(file);
}

Bytes object_hidden(Arena *arena, const Object *object) {
    const Bytes copy = {arena_copy(arena, object->bytes.data, object->bytes.size), object->bytes.size};
    Elf elf;
    const Symbols symbols = elf_open(arena, copy, &elf) ? symbols_of(&elf) : (Symbols){0};
    for (size_t i = 0; i < symbols.count; i++) {
        Elf64_Sym *symbol = (Elf64_Sym *)&symbols.first[i];
        if (ELF64_ST_BIND(symbol->st_info) != STB_LOCAL && symbol->st_shndx != SHN_UNDEF)
            symbol->st_other = STV_HIDDEN;
    }
    return copy;
}
