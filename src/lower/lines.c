/* lines.c: the source line of each instruction, with the calls that it was inlined into. */
#include "lower/lowering.h"

#include <llvm-c/DebugInfo.h>

/* Where a scope keeps these among its operands. */
enum { PARENT_OPERAND = 1, NAME_OPERAND = 2, MAX_SCOPE_OPERANDS = 32 };

static const char *kept_text(Lowering *lowering, const char *text, unsigned length) {
    char *kept = text ? g_hash_table_lookup(lowering->lines, text) : NULL;
    if (text && !kept) {
        kept = arena_printf(lowering->code->arena, "%.*s", (int)length, text);
        g_hash_table_insert(lowering->lines, (gpointer)text, kept);
    }
    return kept;
}

static const char *function_name(Lowering *lowering, LLVMMetadataRef scope) {
    LLVMValueRef node = LLVMMetadataAsValue(lowering->program->context, scope), operands[MAX_SCOPE_OPERANDS] = {0};
    g_assert(LLVMGetMDNodeNumOperands(node) <= MAX_SCOPE_OPERANDS);
    LLVMGetMDNodeOperands(node, operands);
    if (LLVMGetMetadataKind(scope) != LLVMDISubprogramMetadataKind)
        return function_name(lowering, LLVMValueAsMetadata(operands[PARENT_OPERAND]));
    unsigned length = 0;
    const char *name = operands[NAME_OPERAND] ? LLVMGetMDString(operands[NAME_OPERAND], &length) : NULL;
    return name ? kept_text(lowering, name, length) : "";
}

static SourceLine *line_in_scope(Lowering *lowering, LLVMMetadataRef scope, unsigned number) {
    unsigned length = 0;
    LLVMMetadataRef file = LLVMDIScopeGetFile(scope);
    const char *path = file ? LLVMDIFileGetFilename(file, &length) : NULL;
    SourceLine line = {
        .file = kept_text(lowering, path, length), .function = function_name(lowering, scope), .line = (int)number};
    return CLONE(lowering->code->arena, SourceLine, &line);
}

static const SourceLine *line_of_location(Lowering *lowering, LLVMMetadataRef location) {
    SourceLine *line = location ? g_hash_table_lookup(lowering->lines, location) : NULL;
    if (location && !line) {
        line = line_in_scope(lowering, LLVMDILocationGetScope(location), LLVMDILocationGetLine(location));
        line->inlined_at = line_of_location(lowering, LLVMDILocationGetInlinedAt(location));
        g_hash_table_insert(lowering->lines, location, line);
    }
    return line;
}

const SourceLine *source_line(Lowering *lowering, LLVMValueRef value) {
    if (!LLVMIsAFunction(value)) {
        LLVMMetadataRef location = LLVMInstructionGetDebugLoc(value);
        return location && LLVMDILocationGetLine(location) ? line_of_location(lowering, location) : NULL;
    }
    LLVMMetadataRef subprogram = LLVMGetSubprogram(value);
    if (subprogram)
        return line_in_scope(lowering, subprogram, LLVMDISubprogramGetLine(subprogram));
    SourceLine line = {.function = arena_printf(lowering->code->arena, "%s", ir_name(value)), .in_library = true};
    return CLONE(lowering->code->arena, SourceLine, &line);
}
