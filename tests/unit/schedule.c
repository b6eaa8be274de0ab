/* schedule.c: random sequential programs must write the same bytes when they are scheduled and run cycle by cycle.
 *
 * By hand, `unit_schedule FIRST_SEED COUNT MACHINE...` tries any seeds on any machines. */
#include "tta/schedule.h"
#include "machine/guards.h"
#include "sim/core.h"
#include "sim/sequential.h"
#include "tta/host_calls.h"
#include "tta/listing.h"

enum { CALLS = LOW_MEMORY_END, DATA = CALLS + 64, DATA_BYTES = 256, FLAGS = 4, MOST_WORDS = 20 };

typedef struct {
    Sequential *code;
    GRand *random;
    Subroutine *subroutine;
    CodeBlock *block;
    int words[MOST_WORDS], word_count, flags[FLAGS];
    bool has_long_chain;
} Maker;

static int below(Maker *maker, int limit) {
    return g_rand_int_range(maker->random, 0, limit);
}

static int any_word(Maker *maker) {
    return maker->words[below(maker, maker->word_count)];
}

static int any_flag(Maker *maker) {
    return maker->flags[below(maker, FLAGS)];
}

static Operand any_constant(Maker *maker) {
    uint32_t value = g_rand_int(maker->random) >> below(maker, 32);
    return constant_operand(machine_has_immediate(maker->code->machine, value) ? value : 1);
}

static Operand any_operand(Maker *maker) {
    if (below(maker, 4) == 0)
        return any_constant(maker);
    return variable_operand(below(maker, 12) ? any_word(maker) : any_flag(maker));
}

static Step *add_step(Maker *maker, StepKind kind, int inputs, int output, int targets) {
    Step *step = step_new(maker->code, kind, inputs, output != NONE, targets);
    if (output != NONE)
        step->outputs[0] = output;
    g_ptr_array_add(maker->block->steps, step);
    return step;
}

static Step *add_operation(Maker *maker, Opcode code, int output, Operand first, Operand second) {
    Step *step = add_step(maker, STEP_OPERATE, base_operations[code].inputs, output, 0);
    step->operation = &base_operations[code];
    for (int i = 0; i < step->input_count; i++)
        step->inputs[i] = i ? second : first;
    return step;
}

static void add_copy(Maker *maker, int output, Operand input) {
    add_step(maker, STEP_COPY, 1, output, 0)->inputs[0] = input;
}

static void add_jump(Maker *maker, int guard, CodeBlock *target, double probability) {
    Step *step = add_step(maker, STEP_JUMP, 0, NONE, 1);
    step->targets[0] = target;
    step->guard = guard;
    step->probability = probability;
}

static Operand any_address(Maker *maker) {
    if (below(maker, 3) == 0)
        return constant_operand(DATA + 4 * below(maker, 32));
    int address = variable_new(maker->subroutine, (Variable){0});
    add_operation(maker, OPCODE_AND, address, variable_operand(any_word(maker)), constant_operand(0x7c));
    add_operation(maker, OPCODE_ADD, address, variable_operand(address), constant_operand(DATA));
    return variable_operand(address);
}

static Opcode any_arithmetic(Maker *maker) {
    for (;;) {
        Opcode code = below(maker, OPCODE_LD8);
        if (machine_latency(maker->code->machine, code) &&
            (!(base_operations[code].flags & OP_FLOAT) || !below(maker, 4)))
            return code;
    }
}

static bool can_guard_stores(const Maker *maker) {
    GuardSet guards = machine_guards(maker->code->machine);
    return guards_hold_back(maker->code->machine, &guards, &base_operations[OPCODE_ST32], 0);
}

static void add_any_step(Maker *maker) {
    int kind = below(maker, 16);
    if (kind < 2) {
        add_operation(maker, OPCODE_GTU, any_flag(maker), any_operand(maker), any_operand(maker));
    } else if (kind < 4) {
        Step *select = add_step(maker, STEP_SELECT, 3, any_word(maker), 0);
        select->inputs[0] = variable_operand(any_flag(maker));
        select->inputs[1] = any_operand(maker);
        select->inputs[2] = below(maker, 2) ? variable_operand(select->outputs[0]) : any_operand(maker);
    } else if (kind < 6) {
        add_operation(maker, OPCODE_LD32, any_word(maker), any_address(maker), constant_operand(0));
    } else if (kind < 8) {
        Step *store = add_operation(maker, OPCODE_ST32, NONE, any_address(maker), any_operand(maker));
        store->guard = below(maker, 3) || !can_guard_stores(maker) ? NONE : any_flag(maker);
        store->inverted = store->guard != NONE && below(maker, 2);
    } else if (kind < 9) {
        add_copy(maker, any_word(maker), any_operand(maker));
    } else {
        int output = any_word(maker);
        add_operation(maker, kind < 12 ? OPCODE_ADD : any_arithmetic(maker), output,
                      below(maker, 2) ? variable_operand(output) : any_operand(maker), any_operand(maker));
    }
}

static CodeBlock *loose_block(Maker *maker, double frequency) {
    CodeBlock *block = block_new(maker->code, maker->subroutine);
    g_ptr_array_remove_index(maker->subroutine->blocks, block->index);
    block->frequency = frequency;
    return block;
}

static void start_block(Maker *maker, CodeBlock *block) {
    block->index = (int)maker->subroutine->blocks->len;
    g_ptr_array_add(maker->subroutine->blocks, block);
    maker->block = block;
}

static void go_on_to(Maker *maker, CodeBlock *block) {
    add_jump(maker, NONE, block, 0);
    start_block(maker, block);
}

static void add_statements(Maker *maker, int depth, CodeBlock *way_out);

static void add_loop(Maker *maker, int depth) {
    int count = variable_new(maker->subroutine, (Variable){0});
    int again = variable_new(maker->subroutine, (Variable){.is_flag = true});
    CodeBlock *after = loose_block(maker, maker->block->frequency), *top = loose_block(maker, 20 * after->frequency);
    add_copy(maker, count, constant_operand(1 + below(maker, 7)));
    go_on_to(maker, top);
    add_statements(maker, below(maker, 3) ? 0 : depth - 1, after);
    add_operation(maker, OPCODE_SUB, count, variable_operand(count), constant_operand(1));
    add_operation(maker, OPCODE_GTU, again, variable_operand(count), constant_operand(0));
    add_jump(maker, again, top, 0.95);
    go_on_to(maker, after);
}

static void add_choice(Maker *maker, int depth, CodeBlock *way_out) {
    double frequency = maker->block->frequency, odds = g_rand_double(maker->random);
    CodeBlock *other = loose_block(maker, frequency * odds), *after = loose_block(maker, frequency);
    add_jump(maker, any_flag(maker), other, odds);
    add_statements(maker, depth - 1, way_out);
    add_jump(maker, NONE, after, 0);
    start_block(maker, other);
    add_statements(maker, depth - 1, after);
    go_on_to(maker, after);
}

/* Only of later subroutines, which have been made already. */
static void add_call(Maker *maker) {
    GPtrArray *subroutines = maker->code->subroutines;
    int later = (int)subroutines->len - maker->subroutine->index - 1;
    if (!later)
        return;
    const Subroutine *callee = subroutines->pdata[maker->subroutine->index + 1 + below(maker, later)];
    Step *call = step_new(maker->code, STEP_CALL, 1 + callee->parameter_count, callee->result_count, 1);
    call->inputs[0] = (Operand){OPERAND_SUBROUTINE, callee->index};
    for (int i = 0; i < callee->parameter_count; i++)
        call->inputs[1 + i] = any_operand(maker);
    for (int i = 0, first = below(maker, maker->word_count); i < callee->result_count; i++)
        call->outputs[i] = maker->words[(first + i) % maker->word_count];
    g_ptr_array_add(maker->block->steps, call);
    start_block(maker, call->targets[0] = loose_block(maker, maker->block->frequency));
}

static void add_statements(Maker *maker, int depth, CodeBlock *way_out) {
    for (int count = 1 + below(maker, 16); count--;) {
        int kind = below(maker, depth > 0 ? 14 : 40);
        if (kind == 0 && way_out)
            add_jump(maker, any_flag(maker), way_out, g_rand_double(maker->random) / 2);
        else if (kind == 1 && depth > 0)
            add_choice(maker, depth, way_out);
        else if ((kind == 2 || kind == 3) && depth > 0)
            add_loop(maker, depth);
        else if (kind == 4 && depth > 0)
            add_call(maker);
        else
            add_any_step(maker);
    }
}

/* A load that is not needed for a thousand cycles, and then the chain that it waits for. */
static void add_long_chain(Maker *maker) {
    add_operation(maker, OPCODE_LD32, maker->words[1], constant_operand(DATA), constant_operand(0));
    for (int i = 0; i < 1200; i++)
        add_operation(maker, i % 2 ? OPCODE_ADD : OPCODE_XOR, maker->words[0], variable_operand(maker->words[0]),
                      constant_operand(1));
    add_operation(maker, OPCODE_ST32, NONE, constant_operand(DATA + DATA_BYTES - 4), variable_operand(maker->words[0]));
    add_operation(maker, OPCODE_ST32, NONE, constant_operand(DATA + DATA_BYTES - 8), variable_operand(maker->words[1]));
}

static void add_host_call(Maker *maker, uint32_t address) {
    add_operation(maker, OPCODE_ST32, NONE, constant_operand(HOST_CALL_ADDRESS), constant_operand(address))
        ->access.is_volatile = true;
}

static void add_ending(Maker *maker) {
    Subroutine *subroutine = maker->subroutine;
    if (subroutine->index) {
        Step *step = add_step(maker, STEP_RETURN, 1 + subroutine->result_count, NONE, 0);
        for (int i = 0; i <= subroutine->result_count; i++)
            step->inputs[i] = i ? any_operand(maker) : variable_operand(subroutine->return_address);
        return;
    }
    for (int i = 0; i < maker->word_count; i++)
        add_operation(maker, OPCODE_ST32, NONE, constant_operand(DATA + 128 + 4 * i),
                      variable_operand(maker->words[i]));
    add_host_call(maker, CALLS);
    add_host_call(maker, CALLS + sizeof(HostCall));
    add_step(maker, STEP_STOP, 0, NONE, 0);
}

static void make_subroutine(Maker *maker, Subroutine *subroutine) {
    maker->subroutine = subroutine;
    maker->word_count = 3 + below(maker, MOST_WORDS - 2);
    for (int i = 0; i < maker->word_count; i++)
        maker->words[i] = variable_new(subroutine, (Variable){0});
    subroutine->is_open = subroutine->index && !below(maker, 3);
    subroutine->parameter_count = subroutine->index ? below(maker, maker->word_count) : 0;
    subroutine->parameters = arena_copy(maker->code->arena, maker->words, sizeof maker->words);
    subroutine->result_count = subroutine->index ? below(maker, 4) : 0;
    start_block(maker, loose_block(maker, 1));
    for (int i = subroutine->parameter_count; i < maker->word_count; i++)
        add_operation(maker, OPCODE_LD32, maker->words[i], constant_operand(DATA + 4 * i), constant_operand(0));
    for (int i = 0; i < FLAGS; i++) {
        maker->flags[i] = variable_new(subroutine, (Variable){.is_flag = true});
        add_operation(maker, OPCODE_GT, maker->flags[i], variable_operand(any_word(maker)), any_constant(maker));
    }
    if (maker->has_long_chain && !subroutine->index)
        add_long_chain(maker);
    add_statements(maker, 2, NULL);
    add_ending(maker);
}

static Sequential *make_program(Arena *arena, const Machine *machine, uint32_t seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Maker maker = {.code = sequential_new(arena, machine), .random = random, .has_long_chain = seed % 8 == 1};
    uint8_t *bytes = arena_alloc(arena, DATA + DATA_BYTES);
    maker.code->contents[0] = (Contents){bytes, DATA + DATA_BYTES};
    const HostCall calls[] = {{HOST_WRITE, {1, DATA, DATA_BYTES}, 0}, {HOST_EXIT, {0}, 0}};
    memcpy(bytes + CALLS, calls, sizeof calls);
    for (int i = 0; i < DATA_BYTES; i++)
        bytes[DATA + i] = below(&maker, 256);
    for (int count = 1 + below(&maker, 3); count--;)
        subroutine_new(maker.code, "random");
    for (guint i = maker.code->subroutines->len; i-- > 0;)
        make_subroutine(&maker, maker.code->subroutines->pdata[i]);
    code_verify(maker.code);
    return maker.code;
}

/* What is wrong, or NULL. Counts the loops that are pipelined. */
static const char *fault_in(Arena *arena, const Machine *machine, uint32_t seed, int *pipelines) {
    Diags *diags = diags_new(arena);
    Sequential *code = make_program(arena, machine, seed);
    GString *expected = arena_string(arena), *found = arena_string(arena);
    SimHost *host = sim_host_new(arena, (SimHostOptions){.output = expected});
    sequential_sim_run(sequential_sim_new(arena, code, host, (SequentialOptions){0}), UINT64_MAX);
    g_assert_cmpint(expected->len, ==, DATA_BYTES);

    Features left_out = seed % 3 ? 0 : seed * 2654435761U >> 8 & seed * 40503U >> 4;
    const Assembly *assembly = schedule_code(arena, diags, code, ALL_FEATURES & ~left_out);
    const Image *image = assembly ? image_encode(arena, diags, assembly) : NULL;
    if (!image)
        return diags->text->str;
    for (guint i = 0; i < image->stretches->len; i++)
        *pipelines += g_array_index(image->stretches, Stretch, i).stages > 1;
    host = sim_host_new(arena, (SimHostOptions){.output = found});
    Core *core = core_new(arena, core_program_new(arena, image), host, (CoreOptions){.cycle_limit = 100000000});
    if (!sim_report(diags, core_run(core, UINT64_MAX)) && g_string_equal(expected, found))
        return NULL;
    if (g_test_verbose()) {
        code_print(diags->text, code);
        listing_append_image(diags->text, image);
    }
    return arena_printf(arena, "the schedule is wrong\n%s", diags->text->str);
}

static int try_seeds(const char *target, uint32_t first, uint32_t count) {
    int pipelines = 0;
    for (uint32_t seed = first; seed < first + count; seed++) {
        Arena *arena = arena_new();
        const Machine *machine = machine_load(arena, diags_new(arena), target);
        g_assert_nonnull(machine);
        const char *fault = fault_in(arena, machine, seed, &pipelines);
        if (fault) {
            g_printerr("%s, seed %u: %s", target, seed, fault);
            g_test_fail();
        }
        arena_free(arena);
    }
    return pipelines;
}

static void test_machine(const void *target) {
    g_assert_cmpint(try_seeds(target, 0, 8), >, 0);
}

static void test_by_hand(const void *words) {
    char *const *arguments = words;
    for (char *const *target = arguments + 2; *target; target++)
        try_seeds(*target, g_ascii_strtoull(arguments[0], NULL, 10), g_ascii_strtoull(arguments[1], NULL, 10));
}

int main(int count, char **arguments) {
    g_test_init(&count, &arguments, NULL);
    if (count > 3) {
        g_test_add_data_func("/schedule/by-hand", arguments + 1, test_by_hand);
        return g_test_run();
    }
    g_test_add_data_func("/schedule/tiny", "tiny", test_machine);
    g_test_add_data_func("/schedule/tta", "tta", test_machine);
    g_test_add_data_func("/schedule/wide", "wide", test_machine);
    g_test_add_data_func("/schedule/assorted", "machines/assorted.json", test_machine);
    return g_test_run();
}
