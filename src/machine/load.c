/* load.c: from the name of a target to a checked Machine. */
#include "machine/reader.h"

#include "base/embedded.h"
#include "base/suggest.h"
#include "base/text_file.h"

#include <string.h>

enum { MAX_DESCRIPTION_BYTES = 16 << 20 };

static const char *const shipped[] = {"tiny", "tta", "wide"};

static bool has_suffix(const char *path, const char *suffix) {
    const char *dot = strrchr(path, '.');
    return dot && g_ascii_strcasecmp(dot, suffix) == 0;
}

static const Machine *build_machine(Document *document) {
    Entry root = has_suffix(document->source->path, ".adf") ? translate_adf(document) : document_parse(document);
    Machine *machine = read_machine(document, root);
    check_machine(document, machine);
    check_paths(document, machine);
    return machine;
}

const Machine *machine_parse(Arena *arena, Diags *diags, const Source *source) {
    Document *document = NEW(arena, Document);
    *document = (Document){arena, diags, source, arena_table(arena, NULL, NULL), .notes = arena_list(arena)};
    if (setjmp(document->escape) == 0)
        return build_machine(document);
    /* What was left unused may be what is missing. */
    EACH_IN(char, note, document->notes)
        diag_note(diags, (Loc){0}, "%s", note);
    return NULL;
}

static const Source *shipped_source(Arena *arena, Diags *diags, const char *target) {
    Suggestion near = {.wanted = target};
    for (size_t i = 0; i < G_N_ELEMENTS(shipped); i++) {
        if (g_str_equal(shipped[i], target)) {
            const EmbeddedFile *file = embedded_file(arena_printf(arena, "machines/%s.json", target));
            return CLONE(arena, Source, &((Source){arena_printf(arena, "<weir>/%s", file->name), file->data}));
        }
        suggestion_offer(&near, shipped[i]);
    }
    suggestion_offer(&near, "native");
    diag_error(diags, (Loc){0}, "unknown target '%s'%s", target, suggestion_text(arena, &near));
    diag_note(diags, (Loc){0}, "a target is native, tiny, tta, wide, or a machine file that ends in .json or .adf");
    return NULL;
}

const Machine *machine_load(Arena *arena, Diags *diags, const char *target) {
    const Source *source = has_suffix(target, ".json") || has_suffix(target, ".adf")
                               ? text_file_read(arena, diags, target, MAX_DESCRIPTION_BYTES, (Loc){0}, NULL)
                               : shipped_source(arena, diags, target);
    return source ? machine_parse(arena, diags, source) : NULL;
}
