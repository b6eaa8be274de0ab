/* lower.c: the order of lowering. A function is lowered only once something refers to it. */
#include "lower/lowering.h"

int general_registers(const Machine *machine) {
    int count = 0;
    for (const RegisterFile *file = machine->files; file < machine->files + machine->file_count; file++)
        count += file->kind == FILE_GENERAL && file->bits >= 32 ? file->size : 0;
    return count;
}

static void improve_ssa(Ssa *ssa) {
    ssa_order(ssa);
    ssa_tidy(ssa);
    ssa_simplify(ssa);
    ssa_drop_unused_bits(ssa);
    ssa_simplify(ssa);
    ssa_reduce_strength(ssa);
    ssa_simplify(ssa);
    ssa_fit_machine(ssa);
    ssa_hoist(ssa);
}

static void lower_function(Lowering *lowering, const FunctionPlan *plan) {
    Arena *arena = arena_new();
    Ssa *ssa = translate_function(arena, lowering, plan);
    if (lowering->diags->errors == 0) {
        improve_ssa(ssa);
        save_across_calls(arena, lowering, plan, emit_subroutine(ssa, plan->subroutine));
        order_code_blocks(arena, plan->subroutine);
    }
    arena_free(arena);
}

static bool lower_all(Lowering *lowering) {
    lay_out_data(lowering, plan_functions(lowering));
    if (!data_fits(lowering))
        return false;
    subroutine_of(lowering, LLVMGetNamedFunction(lowering->program->module, ENTRY_NAME));
    for (guint i = 0; i < lowering->wanted->len && lowering->diags->errors == 0; i++) {
        lower_function(lowering, lowering->wanted->pdata[i]);
        write_globals(lowering);
    }
    if (lowering->diags->errors || !data_fits(lowering))
        return false;
    finish_data(lowering);
    if (lowering->features & FEATURE_GLOBALS)
        keep_globals_in_variables(lowering);
    EACH_IN(Subroutine, subroutine, lowering->code->subroutines)
        build_wide_constants(lowering->code, subroutine);
    return true;
}

Sequential *lower_program(Arena *arena, Diags *diags, CProgram *program, const Machine *machine, Features features) {
    Arena *scratch = arena_new();
    Lowering lowering = {.scratch = scratch,
                         .diags = diags,
                         .program = program,
                         .layout = LLVMGetModuleDataLayout(program->module),
                         .folder = LLVMCreateBuilderInContext(program->context),
                         .aliases = aliases_find(scratch, program->module),
                         .code = sequential_new(arena, machine),
                         .features = features,
                         .plans = arena_table(scratch, NULL, NULL),
                         .wanted = arena_list(scratch),
                         .addresses = arena_table(scratch, NULL, NULL),
                         .data = arena_list(scratch),
                         .unwritten = arena_list(scratch),
                         .lines = arena_table(scratch, NULL, NULL),
                         .label_codes = arena_table(scratch, NULL, NULL)};
    bool succeeded = lower_all(&lowering);
    LLVMDisposeBuilder(lowering.folder);
    arena_free(scratch);
    return succeeded ? lowering.code : NULL;
}
