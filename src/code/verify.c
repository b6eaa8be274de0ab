/* verify.c: checks the rules of code.h, so that a fault shows in the pass that made it. */
#include "code/code.h"

typedef struct {
    const Sequential *code;
    const Subroutine *subroutine;
    int block, step;
} Verifier;

#define REQUIRE(condition) require(verifier, condition, #condition)

static void require(const Verifier *verifier, bool holds, const char *rule) {
    if (!holds)
        g_error("%s, block %d, step %d breaks the rule %s", verifier->subroutine->name, verifier->block, verifier->step,
                rule);
}

static bool is_variable(const Subroutine *subroutine, int variable) {
    return variable >= 0 && variable < (int)subroutine->variables->len;
}

static bool holds_block(const Subroutine *subroutine, const CodeBlock *block) {
    return block && (guint)block->index < subroutine->blocks->len && subroutine->blocks->pdata[block->index] == block;
}

static void verify_input(const Verifier *verifier, const Step *step, int position) {
    Operand input = step->inputs[position];
    REQUIRE(input.kind != OPERAND_NONE);
    if (input.kind == OPERAND_VARIABLE)
        REQUIRE(is_variable(verifier->subroutine, (int)input.value));
    if (input.kind == OPERAND_CONSTANT)
        REQUIRE(machine_has_immediate(verifier->code->machine, input.value));
    if (input.kind == OPERAND_SUBROUTINE) {
        REQUIRE(input.value < verifier->code->subroutines->len);
        const Subroutine *named = verifier->code->subroutines->pdata[input.value];
        REQUIRE(named->is_open || (step->kind == STEP_CALL && position == 0));
    }
}

static void verify_operation(const Verifier *verifier, const Step *step) {
    const Operation *operation = step->operation;
    const Machine *machine = verifier->code->machine;
    REQUIRE(!(operation->flags & OP_CONTROL));
    REQUIRE(operation->code == OPCODE_CUSTOM || machine_latency(machine, operation->code) > 0);
    REQUIRE(step->input_count == operation->inputs && step->output_count == operation->outputs);
    REQUIRE(step->access.memory >= 0 && step->access.memory < machine->memory_count);
    REQUIRE(!step->speculative || !step->access.is_volatile);
}

static void verify_call(const Verifier *verifier, const Step *step) {
    REQUIRE(step->input_count >= 1 && step->target_count <= 1);
    if (step->inputs[0].kind != OPERAND_SUBROUTINE)
        return;
    const Subroutine *callee = verifier->code->subroutines->pdata[step->inputs[0].value];
    REQUIRE(callee->is_open || step->input_count - 1 == callee->parameter_count);
    REQUIRE(callee->is_open || step->output_count == callee->result_count || step->target_count == 0);
}

static void verify_kind(const Verifier *verifier, const Step *step) {
    switch (step->kind) {
    case STEP_OPERATE:
        verify_operation(verifier, step);
        break;
    case STEP_COPY:
        REQUIRE(step->input_count == 1 && step->output_count == 1);
        break;
    case STEP_SELECT:
        REQUIRE(step->input_count == 3 && step->output_count == 1);
        break;
    case STEP_JUMP:
        REQUIRE(step->target_count == 1 && step->probability >= 0 && step->probability <= 1);
        break;
    case STEP_SWITCH:
        REQUIRE(step->input_count == 1 && step->target_count >= 1);
        break;
    case STEP_CALL:
        verify_call(verifier, step);
        break;
    case STEP_RETURN:
        REQUIRE(step->input_count == 1 + verifier->subroutine->result_count);
        break;
    case STEP_STOP:
        break;
    }
}

static void verify_step(const Verifier *verifier, const Step *step, bool is_last) {
    const Subroutine *subroutine = verifier->subroutine;
    bool ends_block = step->kind >= STEP_JUMP && step->guard == NONE;
    REQUIRE(ends_block == is_last);
    for (int i = 0; i < step->input_count; i++)
        verify_input(verifier, step, i);
    for (int i = 0; i < step->output_count; i++)
        REQUIRE(is_variable(subroutine, step->outputs[i]));
    for (int i = 0; i < step->target_count; i++)
        REQUIRE(holds_block(subroutine, step->targets[i]) && step->targets[i]->index > 0);
    if (step->guard != NONE) {
        REQUIRE(is_variable(subroutine, step->guard));
        REQUIRE(step->kind == STEP_JUMP || (step->kind == STEP_OPERATE && step->output_count == 0));
    }
    verify_kind(verifier, step);
}

/* Only switches lead to the targets of switches. */
static void verify_switch_targets(Verifier *verifier) {
    GPtrArray *blocks = verifier->subroutine->blocks;
    g_autoptr(GHashTable) ways_in = g_hash_table_new(NULL, NULL);
    EACH_IN(CodeBlock, block, blocks) {
        verifier->block = block->index;
        EACH_IN(Step, step, block->steps) {
            gpointer way = GINT_TO_POINTER(1 + (step->kind == STEP_SWITCH));
            for (int i = 0; i < step->target_count; i++) {
                gpointer other_way = g_hash_table_lookup(ways_in, step->targets[i]);
                REQUIRE(!other_way || other_way == way);
                g_hash_table_insert(ways_in, step->targets[i], way);
            }
        }
    }
}

static void verify_subroutine(Verifier *verifier) {
    const Subroutine *subroutine = verifier->subroutine;
    REQUIRE(subroutine->blocks->len > 0 && is_variable(subroutine, subroutine->return_address));
    for (int i = 0; i < subroutine->parameter_count; i++) {
        REQUIRE(is_variable(subroutine, subroutine->parameters[i]));
        REQUIRE(!subroutine->is_open || !variable_at(subroutine, subroutine->parameters[i])->home);
        for (int j = 0; j < i; j++)
            REQUIRE(subroutine->parameters[i] != subroutine->parameters[j]);
    }
    for (verifier->block = 0; verifier->block < (int)subroutine->blocks->len; verifier->block++) {
        const CodeBlock *block = subroutine->blocks->pdata[verifier->block];
        int count = (int)block->steps->len;
        REQUIRE(block->index == verifier->block && count > 0);
        for (verifier->step = 0; verifier->step < count; verifier->step++)
            verify_step(verifier, block->steps->pdata[verifier->step], verifier->step == count - 1);
    }
    verify_switch_targets(verifier);
}

static void verify_code_address(const Verifier *verifier, const CodeAddress *word) {
    REQUIRE(word->address + 4 <= verifier->code->contents[word->memory].size);
    REQUIRE(word->block ? holds_block(word->subroutine, word->block) : word->subroutine->is_open);
}

void code_verify(const Sequential *code) {
    for (guint i = 0; i < code->subroutines->len; i++) {
        Verifier verifier = {code, code->subroutines->pdata[i], NONE, NONE};
        require(&verifier, verifier.subroutine->index == (int)i, "that a subroutine knows its index");
        verify_subroutine(&verifier);
    }
    for (guint i = 0; i < code->code_addresses->len; i++) {
        const CodeAddress *word = &g_array_index(code->code_addresses, CodeAddress, i);
        verify_code_address(&(Verifier){code, word->subroutine, NONE, NONE}, word);
    }
}
