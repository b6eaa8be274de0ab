/* immediates.c: builds the constants that no immediate of the machine can give. */
#include "lower/lowering.h"
#include "lower/steps.h"

typedef struct {
    StepWriter writer;
    GHashTable *built; /* by constant: its variable, plus 1, within this block */
    int piece_bits;    /* every number of this many bits is an immediate */
} ConstantBuilder;

static Operand build(ConstantBuilder *builder, uint32_t value);

static Operand build_anew(ConstantBuilder *builder, uint32_t value) {
    StepWriter *writer = &builder->writer;
    const Machine *machine = writer->code->machine;
    if (__builtin_popcount(-value) < __builtin_popcount(value) && value & SIGN_BIT)
        return write_result(writer, OPCODE_SUB, constant_operand(0), build(builder, -value));
    uint32_t piece = value & low_mask(builder->piece_bits);
    if (piece)
        return write_result(writer, OPCODE_ADD, build(builder, value - piece), constant_operand(piece));
    uint32_t zeros = MIN((uint32_t)trailing_zeros(value), low_mask(builder->piece_bits)) % 32;
    if (machine_latency(machine, OPCODE_SHL))
        return write_result(writer, OPCODE_SHL, build(builder, value >> zeros), constant_operand(zeros));
    Operand half = build(builder, value >> 1);
    return write_result(writer, OPCODE_ADD, half, half);
}

static Operand build(ConstantBuilder *builder, uint32_t value) {
    if (machine_has_immediate(builder->writer.code->machine, value))
        return constant_operand(value);
    int known = GPOINTER_TO_INT(g_hash_table_lookup(builder->built, GUINT_TO_POINTER(value)));
    if (known)
        return variable_operand(known - 1);
    Operand operand = build_anew(builder, value);
    g_hash_table_insert(builder->built, GUINT_TO_POINTER(value), GINT_TO_POINTER(operand.value + 1));
    return operand;
}

static void build_inputs(ConstantBuilder *builder, Step *step) {
    builder->writer.line = step->line;
    for (int i = 0; i < step->input_count; i++) {
        Operand input = step->inputs[i];
        if (input.kind != OPERAND_CONSTANT)
            continue;
        step->inputs[i] = build(builder, input.value);
        /* Else the simulator would take it for a null pointer. */
        bool is_own_word = i == 0 && (input.value == HEAP_START_ADDRESS || input.value == STACK_POINTER_ADDRESS);
        if (is_own_word && step->inputs[i].kind == OPERAND_VARIABLE && step->operation &&
            operation_bytes(step->operation))
            step->access.is_volatile = true;
    }
}

void build_wide_constants(Sequential *code, Subroutine *subroutine) {
    g_autoptr(GHashTable) built = g_hash_table_new(NULL, NULL);
    ConstantBuilder builder = {{code, subroutine, NULL, NULL}, built, 1};
    while (builder.piece_bits < 31 && machine_has_immediate(code->machine, low_mask(builder.piece_bits + 1)))
        builder.piece_bits++;
    EACH_IN(CodeBlock, block, subroutine->blocks) {
        g_autoptr(GPtrArray) steps = g_ptr_array_copy(block->steps, NULL, NULL);
        g_ptr_array_set_size(block->steps, 0);
        g_hash_table_remove_all(built);
        builder.writer.block = block;
        EACH_IN(Step, step, steps) {
            build_inputs(&builder, step);
            g_ptr_array_add(block->steps, step);
        }
    }
}
