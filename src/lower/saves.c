/* saves.c: keeps variables in memory across calls that may come back into their subroutine, or return twice.
 *
 * They are pushed at each such call, so a path that makes none, like the end of a recursion, leaves the stack alone. */
#include "code/analysis.h"
#include "lower/lowering.h"
#include "lower/steps.h"
#include "tta/host_calls.h"

static const Operand NO_OPERAND = {OPERAND_NONE, 0};

static GArray *live_across(Arena *arena, const LiveSet *live, const Step *call) {
    GArray *variables = arena_array(arena, sizeof(int));
    LiveSet after = live[call->targets[0]->index];
    for (int i = 0; i < after.count; i++) {
        bool is_result = false;
        for (int j = 0; j < call->output_count; j++)
            is_result |= call->outputs[j] == after.variables[i];
        if (!is_result)
            g_array_append_val(variables, after.variables[i]);
    }
    return variables;
}

static Operand load_word(StepWriter *writer, uint32_t address) {
    Operand value = write_result(writer, OPCODE_LD32, constant_operand(address), NO_OPERAND);
    last_step(writer->block)->access.objects = STACK_POINTER_BIT;
    return value;
}

static void set_stack_pointer(StepWriter *writer, Operand value) {
    write_operation(writer, OPCODE_ST32, NONE, constant_operand(STACK_POINTER_ADDRESS), value)->access.objects =
        STACK_POINTER_BIT;
}

static void transfer(StepWriter *writer, Opcode code, const GArray *variables, Operand base, uint32_t offset,
                     uint64_t objects) {
    for (guint i = 0; i < variables->len; i++, offset += 4) {
        int variable = g_array_index(variables, int, i);
        Operand address = base.kind == OPERAND_CONSTANT ? constant_operand(base.value + offset)
                          : offset ? write_result(writer, OPCODE_ADD, base, constant_operand(offset))
                                   : base;
        write_operation(writer, code, variable, address, variable_operand(variable))->access.objects = objects;
    }
}

static CodeBlock *overflow_block(StepWriter writer) {
    writer.block = block_new(writer.code, writer.subroutine);
    write_operation(&writer, OPCODE_ST32, NONE, constant_operand(HOST_CALL_ADDRESS),
                    constant_operand(HOST_STACK_OVERFLOW))
        ->access.is_volatile = true;
    write_step(&writer, STEP_STOP, 0, 0, 0);
    return writer.block;
}

static void go_on_in_new_block(StepWriter *writer) {
    CodeBlock *next = block_new(writer->code, writer->subroutine);
    write_jump(writer, next);
    writer->block = next;
}

/* Appends the call, and then writes in a block between it and where it went on to. Gives that place. */
static CodeBlock *write_call(StepWriter *writer, Step *call) {
    CodeBlock *onward = call->targets[0];
    g_ptr_array_add(writer->block->steps, call);
    writer->block = call->targets[0] = block_new(writer->code, writer->subroutine);
    return onward;
}

static void save_on_stack(StepWriter *writer, Step *call, const GArray *variables) {
    Operand bytes = constant_operand((uint32_t)aligned_up(4 * (uint64_t)variables->len, STACK_ALIGNMENT));
    Operand top = load_word(writer, STACK_POINTER_ADDRESS);
    Operand room = write_result(writer, OPCODE_SUB, top, load_word(writer, HEAP_START_ADDRESS));
    Operand is_full = write_result(writer, OPCODE_GTU, bytes, room);
    Step *escape = write_jump(writer, overflow_block(*writer));
    escape->guard = (int)is_full.value;
    escape->probability = FAILURE_PROBABILITY;
    go_on_in_new_block(writer);
    Operand bottom = write_result(writer, OPCODE_SUB, top, bytes);
    set_stack_pointer(writer, bottom);
    transfer(writer, OPCODE_ST32, variables, bottom, 0, SAVED_VARIABLES_BIT);
    CodeBlock *onward = write_call(writer, call);
    bottom = load_word(writer, STACK_POINTER_ADDRESS);
    transfer(writer, OPCODE_LD32, variables, bottom, 0, SAVED_VARIABLES_BIT);
    set_stack_pointer(writer, write_result(writer, OPCODE_ADD, bottom, bytes));
    write_jump(writer, onward);
}

/* They go in the jmp_buf, which setjmp gives back as its second result; or in static memory if they are too many. */
static void save_for_longjmp(Lowering *lowering, const FunctionPlan *plan, StepWriter *writer, Step *call,
                             const GArray *variables) {
    uint32_t bytes = JUMP_BUFFER_SAVES + 4 * variables->len;
    Operand before = call->input_count > 1 ? call->inputs[1] : constant_operand(0),
            after = variable_operand(call->outputs[1]);
    if (bytes > JUMP_BUFFER_BYTES) {
        if (plan->cycle)
            diag_error(lowering->diags, ir_loc(lowering->scratch, plan->function),
                       "'%s' is recursive, so it can keep at most %d words of variables across setjmp, and it has %u",
                       ir_name(plan->function), (JUMP_BUFFER_BYTES - JUMP_BUFFER_SAVES) / 4, variables->len);
        before = after = constant_operand(reserve_data(lowering, "variables kept across setjmp", bytes, false));
    }
    transfer(writer, OPCODE_ST32, variables, before, JUMP_BUFFER_SAVES, UINT64_MAX);
    CodeBlock *onward = write_call(writer, call);
    transfer(writer, OPCODE_LD32, variables, after, JUMP_BUFFER_SAVES, UINT64_MAX);
    write_jump(writer, onward);
}

void save_across_calls(Arena *arena, Lowering *lowering, const FunctionPlan *plan, const GArray *reentries) {
    const LiveSet *live = reentries->len ? live_at_entries(arena, plan->subroutine) : NULL;
    for (guint i = 0; live && i < reentries->len; i++) {
        Reentry reentry = g_array_index(reentries, Reentry, i);
        Step *call = last_step(reentry.block);
        const GArray *variables = live_across(arena, live, call);
        if (variables->len == 0)
            continue;
        StepWriter writer = {lowering->code, plan->subroutine, reentry.block, call->line};
        g_ptr_array_set_size(reentry.block->steps, (int)reentry.block->steps->len - 1);
        if (reentry.is_setjmp)
            save_for_longjmp(lowering, plan, &writer, call, variables);
        else
            save_on_stack(&writer, call, variables);
    }
}
