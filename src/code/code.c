/* code.c: making the parts of sequential code. */
#include "code/code.h"

Sequential *sequential_new(Arena *arena, const Machine *machine) {
    Sequential code = {.arena = arena,
                       .machine = machine,
                       .subroutines = arena_list(arena),
                       .contents = NEW_ARRAY(arena, Contents, machine->memory_count),
                       .code_addresses = arena_array(arena, sizeof(CodeAddress))};
    return CLONE(arena, Sequential, &code);
}

Subroutine *subroutine_new(Sequential *code, const char *name) {
    Subroutine *subroutine = NEW(code->arena, Subroutine);
    subroutine->name = name;
    subroutine->index = (int)code->subroutines->len;
    subroutine->blocks = arena_list(code->arena);
    subroutine->variables = arena_array(code->arena, sizeof(Variable));
    subroutine->return_address = variable_new(subroutine, (Variable){.name = "return"});
    g_ptr_array_add(code->subroutines, subroutine);
    return subroutine;
}

CodeBlock *block_new(Sequential *code, Subroutine *subroutine) {
    CodeBlock *block = NEW(code->arena, CodeBlock);
    block->index = (int)subroutine->blocks->len;
    block->steps = arena_list(code->arena);
    g_ptr_array_add(subroutine->blocks, block);
    return block;
}

int variable_new(Subroutine *subroutine, Variable variable) {
    g_array_append_val(subroutine->variables, variable);
    return (int)subroutine->variables->len - 1;
}

Step *step_new(Sequential *code, StepKind kind, int inputs, int outputs, int targets) {
    Step step = {.kind = kind,
                 .inputs = NEW_ARRAY(code->arena, Operand, inputs),
                 .outputs = NEW_ARRAY(code->arena, int, outputs),
                 .targets = NEW_ARRAY(code->arena, CodeBlock *, targets),
                 .input_count = inputs,
                 .output_count = outputs,
                 .target_count = targets,
                 .guard = NONE,
                 .access.objects = UINT64_MAX};
    return CLONE(code->arena, Step, &step);
}
