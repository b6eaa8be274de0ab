/* load.c: from the name of a target to a checked Machine. */
#include "machine/reader.h"

#include "base/embedded.h"
#include "base/suggest.h"
#include "base/text_file.h"

#include <string.h>

enum { MAX_DESCRIPTION_BYTES = 16 << 20 };

static const char *const shipped[] = {"tiny", "tta", "wide", "tile"};

static bool has_suffix(const char *path, const char *suffix) {
    const char *dot = strrchr(path, '.');
    return dot && g_ascii_strcasecmp(dot, suffix) == 0;
}

bool is_machine_file(const char *target) {
    return has_suffix(target, ".json") || has_suffix(target, ".adf");
}

bool is_mesh_name(const char *target) {
    return g_regex_match_simple("^mesh[0-9]+x[0-9]+$", target, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

Document *document_new(Arena *arena, Diags *diags, const Source *source) {
    Document *document = NEW(arena, Document);
    *document = (Document){arena, diags, source, arena_table(arena, NULL, NULL), .notes = arena_list(arena)};
    return document;
}

static Machine *build_machine(Document *document, Entry root) {
    if (!root.json)
        root = has_suffix(document->source->path, ".adf") ? translate_adf(document) : document_parse(document);
    Machine *machine = read_machine(document, root);
    check_machine(document, machine);
    check_paths(document, machine);
    return machine;
}

Machine *machine_of_document(Document *document, Entry root) {
    if (setjmp(document->escape) == 0)
        return build_machine(document, root);
    /* What was left unused may be what is missing. */
    EACH_IN(char, note, document->notes)
        diag_note(document->diags, (Loc){0}, "%s", note);
    return NULL;
}

const Machine *machine_parse(Arena *arena, Diags *diags, const Source *source) {
    return machine_of_document(document_new(arena, diags, source), (Entry){0});
}

const Source *machine_source(Arena *arena, Diags *diags, const char *target, Loc loc) {
    if (is_machine_file(target))
        return text_file_read(arena, diags, target, MAX_DESCRIPTION_BYTES, loc, NULL);
    if (is_mesh_name(target)) {
        diag_error(diags, loc, "'%s' is a mesh, where a single core is needed", target);
        return NULL;
    }
    Suggestion near = {.wanted = target};
    for (size_t i = 0; i < G_N_ELEMENTS(shipped); i++) {
        if (g_str_equal(shipped[i], target)) {
            const EmbeddedFile *file = embedded_file(arena_printf(arena, "machines/%s.json", target));
            return CLONE(arena, Source, &((Source){arena_printf(arena, "<weir>/%s", file->name), file->data}));
        }
        suggestion_offer(&near, shipped[i]);
    }
    if (loc.source) {
        diag_error(diags, loc, "there is no shipped core '%s'%s", target, suggestion_text(arena, &near));
        diag_note(diags, (Loc){0}, "a core is tiny, tta, wide, tile, or a machine file that ends in .json or .adf");
        return NULL;
    }
    suggestion_offer(&near, "native");
    const char *lower = arena_adopt(arena, g_ascii_strdown(target, -1), g_free);
    suggestion_offer(&near, is_mesh_name(lower) ? lower : "mesh4x4");
    diag_error(diags, loc, "unknown target '%s'%s", target, suggestion_text(arena, &near));
    diag_note(diags, loc,
              "a target is native, tiny, tta, wide, tile, mesh1x1 to mesh8x8, or a machine file that ends in .json or "
              ".adf");
    return NULL;
}

const Machine *machine_load(Arena *arena, Diags *diags, const char *target) {
    const Source *source = machine_source(arena, diags, target, (Loc){0});
    return source ? machine_parse(arena, diags, source) : NULL;
}
