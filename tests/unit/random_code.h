/* random_code.h: random sequential programs with loops, side exits, calls and accesses that may overlap. */
#ifndef WEIR_TESTS_RANDOM_CODE_H
#define WEIR_TESTS_RANDOM_CODE_H

#include "code/flow.h"
#include "sim/sequential.h"
#include "tta/host_calls.h"

enum { WORDS = 6, DATA = LOW_MEMORY_END, DATA_BYTES = 1024, EXIT_BLOCK = DATA + DATA_BYTES };

typedef struct {
    GRand *random;
    Sequential *code;
    Subroutine *subroutine;
    CodeBlock *block;
    int words[WORDS];
    CodeBlock *escapes[8]; /* later blocks that a statement may jump to */
    int escape_count;
    int index; /* of the innermost loop, which is under 64; or NONE */
} Writer;

static int below(Writer *writer, int limit) {
    return g_rand_int_range(writer->random, 0, limit);
}

static Step *put(Writer *writer, StepKind kind, int inputs, int outputs, int targets) {
    Step *step = step_new(writer->code, kind, inputs, outputs, targets);
    g_ptr_array_add(writer->block->steps, step);
    return step;
}

static Operand operate(Writer *writer, Opcode code, Operand a, Operand b) {
    const Operation *operation = &base_operations[code];
    Step *step = put(writer, STEP_OPERATE, 2, operation->outputs, 0);
    step->operation = operation;
    step->input_count = operation->inputs;
    step->inputs[0] = a;
    step->inputs[1] = b;
    if (!operation->outputs)
        return a;
    step->outputs[0] = variable_new(writer->subroutine, (Variable){.is_flag = operation->flags & OP_TESTS});
    return variable_operand(step->outputs[0]);
}

static void assign(Writer *writer, int variable, Operand value) {
    Step *step = put(writer, STEP_COPY, 1, 1, 0);
    step->inputs[0] = value;
    step->outputs[0] = variable;
}

static Opcode one_of(Writer *writer, const Opcode *codes, int count) {
    Opcode code = codes[below(writer, count)];
    return machine_latency(writer->code->machine, code) ? code : codes[0];
}

#define ONE_OF(...) one_of(writer, (Opcode[]){__VA_ARGS__}, sizeof((Opcode[]){__VA_ARGS__}) / sizeof(Opcode))

static Operand expression(Writer *writer, int depth);

static Operand address(Writer *writer, int depth) {
    Operand base = constant_operand(DATA + 4 * below(writer, 4));
    if (below(writer, 4) == 0)
        return base;
    if (writer->index == NONE || below(writer, 4) == 0)
        return operate(writer, OPCODE_ADD, operate(writer, OPCODE_AND, expression(writer, depth), constant_operand(12)),
                       base);
    Operand index = variable_operand(writer->index), twice = operate(writer, OPCODE_ADD, index, index);
    return operate(writer, OPCODE_ADD, operate(writer, OPCODE_ADD, twice, twice), base);
}

static Operand test(Writer *writer, int depth) {
    Operand a = expression(writer, depth), b = expression(writer, 0);
    if (below(writer, 2))
        a = operate(writer, OPCODE_AND, a, constant_operand(1 + below(writer, 3)));
    Operand flag = operate(writer, ONE_OF(OPCODE_EQ, OPCODE_NE, OPCODE_GT, OPCODE_GTU), a, b);
    return below(writer, 5) ? flag : operate(writer, ONE_OF(OPCODE_AND, OPCODE_IOR, OPCODE_XOR), flag, test(writer, 0));
}

static Operand expression(Writer *writer, int depth) {
    int choice = depth > 0 ? below(writer, 10) : 0;
    if (choice == 0)
        return below(writer, 3) ? variable_operand(writer->words[below(writer, WORDS)])
                                : constant_operand(below(writer, 4));
    if (choice <= 2)
        return operate(writer, ONE_OF(OPCODE_LD32, OPCODE_LD32, OPCODE_LD32, OPCODE_LDU8, OPCODE_LD16),
                       address(writer, depth - 1), constant_operand(0));
    if (choice == 3)
        return test(writer, depth - 1);
    Operand a = expression(writer, depth - 1), b = expression(writer, below(writer, depth));
    if (choice == 4) {
        Operand flag = operate(writer, ONE_OF(OPCODE_GT, OPCODE_GT, OPCODE_GTU), a, b);
        Step *select = put(writer, STEP_SELECT, 3, 1, 0);
        bool greater = below(writer, 4);
        memcpy(select->inputs, (Operand[]){flag, greater ? a : b, greater ? b : a}, sizeof(Operand[3]));
        return variable_operand(select->outputs[0] = variable_new(writer->subroutine, (Variable){0}));
    }
    return operate(writer,
                   ONE_OF(OPCODE_ADD, OPCODE_MAX, OPCODE_ADD, OPCODE_ADD, OPCODE_SUB, OPCODE_SUB, OPCODE_XOR,
                          OPCODE_XOR, OPCODE_AND, OPCODE_IOR, OPCODE_SHL, OPCODE_SHR, OPCODE_SHRU, OPCODE_MUL,
                          OPCODE_SHL2ADD, OPCODE_SXHW),
                   a, b);
}

static void jump(Writer *writer, CodeBlock *target, CodeBlock *next) {
    put(writer, STEP_JUMP, 0, 0, 1)->targets[0] = target;
    writer->block = next;
}

/* Goes on in a new block, unless the flag is `holds`. */
static void branch(Writer *writer, Operand flag, bool holds, CodeBlock *target) {
    Step *step = put(writer, STEP_JUMP, 0, 0, 1);
    step->targets[0] = target;
    step->guard = (int)flag.value;
    step->inverted = !holds;
    CodeBlock *next = block_new(writer->code, writer->subroutine);
    jump(writer, next, next);
}

static void statements(Writer *writer, int depth);

static void nested(Writer *writer, int depth, CodeBlock *escape) {
    writer->escapes[writer->escape_count++] = escape;
    statements(writer, depth - 1);
    writer->escape_count--;
}

static void write_if(Writer *writer, int depth) {
    CodeBlock *other = block_new(writer->code, writer->subroutine), *end = block_new(writer->code, writer->subroutine);
    for (int tests = 1 + below(writer, 2); tests > 0; tests--)
        branch(writer, test(writer, 1), below(writer, 2), other);
    nested(writer, depth, end);
    jump(writer, end, other);
    if (below(writer, 2))
        nested(writer, depth, end);
    jump(writer, end, end);
}

static void write_loop(Writer *writer, int depth) {
    int outer = writer->index, index = variable_new(writer->subroutine, (Variable){0});
    int stride = 1 + below(writer, 3);
    Operand end = constant_operand(stride * (1 + below(writer, depth > 1 ? 4 : 20)));
    if (below(writer, 2)) {
        Operand trips = operate(writer, OPCODE_AND, expression(writer, 1), constant_operand(depth > 1 ? 3 : 15));
        end = constant_operand(stride);
        for (int i = 0; i < stride; i++)
            end = operate(writer, OPCODE_ADD, trips, end);
    }
    bool rises = below(writer, 3);
    writer->index = index;
    assign(writer, index, rises ? constant_operand(0) : end);
    end = rises ? end : constant_operand(0);
    CodeBlock *top = block_new(writer->code, writer->subroutine), *out = block_new(writer->code, writer->subroutine);
    jump(writer, top, top);
    nested(writer, depth, out);
    Operand next = operate(writer, rises ? OPCODE_ADD : OPCODE_SUB, variable_operand(index), constant_operand(stride));
    assign(writer, index, next);
    Opcode code = ONE_OF(OPCODE_EQ, OPCODE_EQ, OPCODE_NE, OPCODE_GT, OPCODE_GTU);
    branch(writer, operate(writer, code, rises ? end : next, rises ? next : end), code != OPCODE_EQ, top);
    jump(writer, out, out);
    if (below(writer, 3) == 0)
        assign(writer, writer->words[0], variable_operand(index));
    writer->index = outer;
}

static void write_call(Writer *writer) {
    Operand argument = expression(writer, 1);
    Step *call = put(writer, STEP_CALL, 3, 1, 1);
    call->inputs[0] = (Operand){OPERAND_SUBROUTINE, 1};
    call->inputs[1] = argument;
    call->inputs[2] = variable_operand(writer->words[below(writer, WORDS)]);
    call->outputs[0] = writer->words[below(writer, WORDS)];
    writer->block = call->targets[0] = block_new(writer->code, writer->subroutine);
}

static void statements(Writer *writer, int depth) {
    for (int count = 1 + below(writer, 3 + depth); count > 0; count--) {
        int choice = below(writer, depth > 0 ? 24 : 14);
        if (choice < 8) {
            assign(writer, writer->words[below(writer, WORDS)], expression(writer, below(writer, 4)));
        } else if (choice < 12) {
            Operand value = expression(writer, 2);
            operate(writer, ONE_OF(OPCODE_ST32, OPCODE_ST32, OPCODE_ST8), address(writer, 1), value);
        } else if (choice == 12) {
            operate(writer, OPCODE_STDOUT, expression(writer, 1), constant_operand(0));
        } else if (choice == 13 && writer->escape_count) {
            branch(writer, test(writer, 1), true, writer->escapes[below(writer, writer->escape_count)]);
        } else if (choice == 14 && writer->subroutine->index == 0) {
            write_call(writer);
        } else if (depth > 0) {
            (choice < 20 ? write_if : write_loop)(writer, choice == 23 ? 1 : depth);
        }
    }
}

static void begin(Writer *writer, Subroutine *subroutine) {
    writer->subroutine = subroutine;
    writer->block = block_new(writer->code, subroutine);
    for (int i = 0; i < WORDS; i++) {
        writer->words[i] = variable_new(subroutine, (Variable){0});
        if (i >= subroutine->parameter_count)
            assign(writer, writer->words[i],
                   operate(writer, OPCODE_LD32, constant_operand(DATA + 4 * i), constant_operand(0)));
    }
    subroutine->parameters = arena_copy(writer->code->arena, writer->words, sizeof writer->words);
}

/* Prints the variables and the start of the data, and exits. */
static void write_end(Writer *writer) {
    for (int i = 0; i < WORDS; i++)
        operate(writer, OPCODE_ST32, constant_operand(DATA + 300 + 4 * i), variable_operand(writer->words[i]));
    CodeBlock *top = block_new(writer->code, writer->subroutine);
    Operand at = variable_operand(writer->words[0]);
    assign(writer, writer->words[0], constant_operand(DATA));
    jump(writer, top, top);
    operate(writer, OPCODE_STDOUT, operate(writer, OPCODE_LDU8, at, at), at);
    assign(writer, writer->words[0], operate(writer, OPCODE_ADD, at, constant_operand(1)));
    branch(writer, operate(writer, OPCODE_EQ, at, constant_operand(DATA + 300 + 4 * WORDS)), false, top);
    operate(writer, OPCODE_ST32, constant_operand(HOST_CALL_ADDRESS), constant_operand(EXIT_BLOCK));
    last_step(writer->block)->access.is_volatile = true;
    put(writer, STEP_STOP, 0, 0, 0);
}

static Sequential *random_program(Arena *arena, const Machine *machine, guint32 seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Writer writer = {random, sequential_new(arena, machine), .index = NONE};
    uint32_t *data = NEW_ARRAY(arena, uint32_t, EXIT_BLOCK / 4 + 16);
    for (int i = DATA / 4; i < EXIT_BLOCK / 4; i++)
        data[i] = g_rand_int(random) >> below(&writer, 32);
    data[EXIT_BLOCK / 4] = HOST_EXIT;
    writer.code->contents[0] = (Contents){(uint8_t *)data, EXIT_BLOCK + 64};

    begin(&writer, subroutine_new(writer.code, "main"));
    for (int i = 0; i < 3; i++)
        statements(&writer, 3);
    write_end(&writer);

    Subroutine *callee = subroutine_new(writer.code, "callee");
    callee->parameter_count = 2;
    callee->result_count = 1;
    begin(&writer, callee);
    statements(&writer, 2);
    Step *end = put(&writer, STEP_RETURN, 2, 0, 0);
    end->inputs[0] = variable_operand(callee->return_address);
    end->inputs[1] = variable_operand(writer.words[0]);
    return writer.code;
}

static GString *run(const Sequential *code, Profile **profile) {
    GString *output = arena_string(code->arena);
    SimHost *host = sim_host_new(code->arena, (SimHostOptions){.output = output});
    SequentialSim *sim = sequential_sim_new(code->arena, code, host, (SequentialOptions){.step_limit = 10000000});
    const SimOutcome *outcome = sequential_sim_run(sim, UINT64_MAX);
    g_string_append_printf(output, "state %d", outcome->state);
    if (profile) {
        g_assert_cmpint(outcome->state, ==, SIM_EXITED);
        *profile = sequential_sim_profile(sim);
    }
    return output;
}

#endif
