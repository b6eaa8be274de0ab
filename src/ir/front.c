/* front.c: compiles, links and optimises, in that order. */
#include "ir/front.h"

#include "ir/clang.h"
#include "ir/library.h"
#include "ir/optimise.h"
#include "ir/own.h"
#include "ir/prepare.h"

#include <llvm-c/Linker.h>
#include <string.h>

/* Without a handler, LLVM prints its remarks and exits on an error. */
static void report_llvm_error(LLVMDiagnosticInfoRef information, void *diags) {
    if (LLVMGetDiagInfoSeverity(information) != LLVMDSError)
        return;
    char *text = LLVMGetDiagInfoDescription(information);
    diag_error(diags, (Loc){0}, "%s", text);
    LLVMDisposeMessage(text);
}

/* Returns the bitcode of each file, or NULL. */
static GPtrArray *compile_files(Arena *arena, Diags *diags, CProgram *program, bool describes_data) {
    Workspace *workspace = workspace_open(arena, diags);
    if (!workspace)
        return NULL;
    program->library = library_open(arena, diags, workspace);
    GPtrArray *files = program->library ? clang_compile_user(arena, diags, workspace, program->request, describes_data,
                                                             program->files_read)
                                        : NULL;
    workspace_close(workspace);
    return files;
}

static bool link_files(Arena *arena, Diags *diags, CProgram *program, const GPtrArray *files) {
    GHashTable *definitions = arena_table(arena, g_str_hash, g_str_equal);
    GPtrArray *modules = arena_list(arena);
    bool linked = true;
    EACH_IN(GBytes, bitcode, files) {
        g_ptr_array_add(modules, bitcode_parse(program->context, bitcode));
        linked &= check_definitions(arena, diags, modules->pdata[modules->len - 1], definitions);
    }
    program->module = modules->pdata[0];
    for (guint i = 1; linked && i < modules->len; i++)
        linked = !LLVMLinkModules2(program->module, modules->pdata[i]);
    return linked;
}

/* Names are looked for last, since a call that is never made needs no definition. */
static bool link_program(Arena *arena, Diags *diags, CProgram *program, const GPtrArray *files) {
    program->context = arena_adopt(arena, LLVMContextCreate(), (GDestroyNotify)LLVMContextDispose);
    LLVMContextSetDiagnosticHandler(program->context, report_llvm_error, diags);
    if (!link_files(arena, diags, program, files) || !add_entry(arena, diags, program->module))
        return false;
    internalise(arena, program, false);
    if (!apply_own_operations(arena, diags, program))
        return false;
    optimise_program(arena, program);
    if (!check_address_spaces(arena, diags, program->module))
        return false;
    expose_null_accesses(arena, program->module);
    name_library_calls(arena, program->module);
    library_link(arena, program);
    internalise(arena, program, true);
    optimise_with_library(program);
    if (is_optimised(program->request))
        overlay_arrays(arena, program->module);
    bool has_no_assembly = remove_assembly(arena, diags, program->module);
    return check_undefined(arena, diags, program->module) && has_no_assembly;
}

static void add_diags(Diags *diags, const Diags *more) {
    g_string_append(diags->text, more->text->str);
    diags->errors += more->errors;
}

CProgram *front_compile(Arena *arena, Diags *diags, const FrontRequest *request) {
    if (!require_program(diags, CLANG, CLANG))
        return NULL;
    LLVMIsMultithreaded(); /* loads LLVM now, since a failure later would leave a temporary folder behind */
    CProgram *program = NEW(arena, CProgram);
    *program = (CProgram){.files_read = arena_list(arena), .request = CLONE(arena, FrontRequest, request)};
    program->operations_asked = arena_adopt(arena, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                            (GDestroyNotify)g_hash_table_unref);
    GPtrArray *files = compile_files(arena, diags, program, false);
    Diags *errors = diags_new(arena);
    if (!files || link_program(arena, errors, program, files))
        return files ? program : NULL;
    /* Line tables do not place variables, so an error without a line is looked for again with full information. */
    Diags *placed = diags_new(arena);
    if (strstr(errors->text->str, "weir: ") && (files = compile_files(arena, diags_new(arena), program, true)))
        link_program(arena, placed, program, files);
    add_diags(diags, placed->errors ? placed : errors);
    return NULL;
}
