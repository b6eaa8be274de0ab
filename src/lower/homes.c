/* homes.c: keeps the busiest words of globals whose address is never taken in variables.
 *
 * Such a word is a parameter of each subroutine that may touch it, and a result of each that may write it. Open
 * subroutines all take their parameters in the same places, so what one of them may touch stays in memory. */
#include "base/bits.h"
#include "code/analysis.h"
#include "lower/lowering.h"
#include "lower/steps.h"

#include <string.h>

enum { MAX_HOMES = 64, TRIPS_GUESSED = 8 };
/* A home wants a register wherever it is live, so its accesses must be this share of the steps that the user's code
 * runs. */
static const double LEAST_SHARE = 0.01;

typedef struct {
    uint32_t address;
    int bytes;       /* that the program sees. The rest of the variable may hold anything */
    double accesses; /* in a run, at a guess */
    bool is_barred;
    int bit; /* in a HomeSet, or NONE */
} Home;

typedef uint64_t HomeSet;

typedef struct {
    Sequential *code;
    Arena *arena;
    GHashTable *by_address; /* Home */
    GPtrArray *homes;       /* Home */
    GPtrArray *callees_first;
    double steps_run;
    HomeSet *touched, *written; /* by subroutine, with its callees */
} Promoter;

static void find_candidates(Promoter *promoter, const Lowering *lowering) {
    EACH_GLOBAL(global, lowering->program->module) {
        const Datum *datum = g_hash_table_lookup(lowering->addresses, global);
        if (!datum || datum->memory || (datum->bytes != 4 && datum->bytes != 8) || LLVMIsGlobalConstant(global) ||
            alias_address_taken(global))
            continue;
        int bytes = (int)LLVMABISizeOfType(lowering->layout, LLVMGlobalGetValueType(global));
        for (uint32_t address = datum->address; address < datum->address + datum->bytes; address += 4) {
            Home *home =
                CLONE(promoter->arena, Home, (&(Home){.address = address, .bytes = MIN(bytes, 4), .bit = NONE}));
            g_hash_table_insert(promoter->by_address, GUINT_TO_POINTER(address), home);
            g_ptr_array_add(promoter->homes, home);
        }
    }
    const GArray *words = promoter->code->code_addresses;
    for (guint i = 0; i < words->len; i++) {
        Home *home =
            g_hash_table_lookup(promoter->by_address, GUINT_TO_POINTER(g_array_index(words, CodeAddress, i).address));
        if (home)
            home->is_barred = true;
    }
}

static Home *home_accessed(const Promoter *promoter, const Step *step) {
    if (!step->operation || step->operation->definition || !operation_bytes(step->operation) || step->access.memory ||
        step->inputs[0].kind != OPERAND_CONSTANT)
        return NULL;
    return g_hash_table_lookup(promoter->by_address, GUINT_TO_POINTER(step->inputs[0].value & ~3U));
}

static int direct_callee(const Step *step) {
    return step->kind == STEP_CALL && step->inputs[0].kind == OPERAND_SUBROUTINE ? (int)step->inputs[0].value : NONE;
}

/* The operation that does to a variable what a narrow load does to memory; OPCODE_CUSTOM for any other access. */
static Opcode extension_of(const Step *access) {
    Opcode code = access->operation->code;
    if (code == OPCODE_LDU8 || code == OPCODE_LDU16)
        return OPCODE_AND;
    return code == OPCODE_LD8 ? OPCODE_SXQW : code == OPCODE_LD16 ? OPCODE_SXHW : OPCODE_CUSTOM;
}

static bool can_be_replaced(const Promoter *promoter, const Step *access, const Home *home) {
    Opcode extension = extension_of(access);
    return !access->access.is_volatile && access->inputs[0].value == home->address &&
           (access->output_count || operation_bytes(access->operation) == home->bytes) &&
           (extension == OPCODE_CUSTOM || machine_latency(promoter->code->machine, extension));
}

/* Its callers have been weighed, unless it is open. */
static void weigh_accesses(Promoter *promoter, const Subroutine *subroutine, double *calls, bool *under_open) {
    CodeLoop **loops = innermost_loops(promoter->arena, subroutine);
    bool is_barred = subroutine->is_open || under_open[subroutine->index];
    EACH_IN(CodeBlock, block, subroutine->blocks) {
        double runs = MAX(calls[subroutine->index], 1);
        for (const CodeLoop *loop = loops[block->index]; loop; loop = loop->parent)
            runs = MIN(runs * TRIPS_GUESSED, 1e30);
        promoter->steps_run += subroutine->line->in_library ? 0 : runs * block->steps->len;
        EACH_IN(Step, step, block->steps) {
            Home *home = home_accessed(promoter, step);
            if (home) {
                home->accesses += subroutine->line->in_library ? 0 : runs;
                home->is_barred |= is_barred || !can_be_replaced(promoter, step, home);
            } else if (direct_callee(step) != NONE) {
                calls[direct_callee(step)] += runs;
                under_open[direct_callee(step)] |= is_barred;
            }
        }
    }
}

static int busier_first(gconstpointer first, gconstpointer second) {
    const Home *a = *(Home *const *)first, *b = *(Home *const *)second;
    return a->is_barred != b->is_barred ? a->is_barred - b->is_barred
                                        : (a->accesses < b->accesses) - (a->accesses > b->accesses);
}

static void choose_homes(Promoter *promoter) {
    const GPtrArray *order = promoter->callees_first;
    double *calls = NEW_ARRAY(promoter->arena, double, order->len);
    bool *under_open = NEW_ARRAY(promoter->arena, bool, order->len);
    for (int i = (int)order->len - 1; i >= 0; i--)
        weigh_accesses(promoter, order->pdata[i], calls, under_open);
    g_ptr_array_sort(promoter->homes, busier_first);
    int count = 0, most = MIN(general_registers(promoter->code->machine) / 2, MAX_HOMES);
    EACH_IN(Home, home, promoter->homes)
        if (!home->is_barred && home->accesses > MAX(LEAST_SHARE * promoter->steps_run, TRIPS_GUESSED) && count < most)
            home->bit = count++;
}

static void find_uses(Promoter *promoter, const Subroutine *subroutine) {
    HomeSet *touched = &promoter->touched[subroutine->index], *written = &promoter->written[subroutine->index];
    EACH_IN(CodeBlock, block, subroutine->blocks)
        EACH_IN(Step, step, block->steps) {
            const Home *home = home_accessed(promoter, step);
            if (home && home->bit != NONE) {
                *touched |= 1ULL << home->bit;
                *written |= (HomeSet)(step->output_count == 0) << home->bit;
            } else if (direct_callee(step) != NONE) {
                *touched |= promoter->touched[direct_callee(step)];
                *written |= promoter->written[direct_callee(step)];
            }
        }
}

/* A copy of an array, with room for a set more. */
static void *lengthened(const Promoter *promoter, const void *items, int count, HomeSet more, size_t item_bytes) {
    char *longer = arena_alloc(promoter->code->arena, (count + __builtin_popcountll(more)) * item_bytes);
    return items && count ? memcpy(longer, items, count * item_bytes) : longer;
}

static void pass_homes(const Promoter *promoter, Step *step, HomeSet in, HomeSet out, const int *variables) {
    step->inputs = lengthened(promoter, step->inputs, step->input_count, in, sizeof(Operand));
    step->outputs = lengthened(promoter, step->outputs, step->output_count, out, sizeof(int));
    EACH_BIT(bit, in)
        step->inputs[step->input_count++] = variable_operand(variables[bit]);
    EACH_BIT(bit, out)
        step->outputs[step->output_count++] = variables[bit];
}

static Step *replacement_of(const Promoter *promoter, const Step *access, int variable) {
    StepWriter writer = {promoter->code, NULL, &(CodeBlock){.steps = arena_list(promoter->arena)}, access->line};
    if (access->output_count == 0)
        write_copy(&writer, variable, access->inputs[1]);
    else if (extension_of(access) == OPCODE_CUSTOM)
        write_copy(&writer, access->outputs[0], variable_operand(variable));
    else
        write_operation(&writer, extension_of(access), access->outputs[0], variable_operand(variable),
                        constant_operand(low_mask(8 * operation_bytes(access->operation))));
    return last_step(writer.block);
}

static void rewrite_step(const Promoter *promoter, const Subroutine *subroutine, Step *step, const int *variables) {
    const Home *home = home_accessed(promoter, step);
    int callee = direct_callee(step);
    if (home && home->bit != NONE) {
        *step = *replacement_of(promoter, step, variables[home->bit]);
    } else if (callee != NONE && promoter->touched[callee]) {
        pass_homes(promoter, step, promoter->touched[callee], promoter->written[callee], variables);
    } else if (step->kind == STEP_RETURN) {
        pass_homes(promoter, step, promoter->written[subroutine->index], 0, variables);
    }
}

static uint32_t address_of_bit(const Promoter *promoter, HomeSet bit) {
    return ((Home *)promoter->homes->pdata[bit])->address;
}

/* The first subroutine has no parameters, so it starts each with what memory holds at reset. */
static void set_at_reset(const Promoter *promoter, Subroutine *first, const int *variables) {
    StepWriter writer = {promoter->code, first, first->blocks->pdata[0], first->line};
    GPtrArray *steps = writer.block->steps;
    writer.block->steps = arena_list(promoter->code->arena);
    EACH_BIT(bit, promoter->touched[0]) {
        uint32_t word;
        memcpy(&word, promoter->code->contents[0].bytes + address_of_bit(promoter, bit), sizeof word);
        write_copy(&writer, variables[bit], constant_operand(GUINT32_FROM_LE(word)));
    }
    g_ptr_array_extend(writer.block->steps, steps, NULL, NULL);
}

static void rewrite_subroutine(const Promoter *promoter, Subroutine *subroutine) {
    HomeSet touched = promoter->touched[subroutine->index], written = promoter->written[subroutine->index];
    int variables[MAX_HOMES] = {0};
    EACH_BIT(bit, touched)
        variables[bit] = variable_new(subroutine, (Variable){.home = address_of_bit(promoter, bit)});
    EACH_IN(CodeBlock, block, subroutine->blocks)
        EACH_IN(Step, step, block->steps)
            rewrite_step(promoter, subroutine, step, variables);
    if (written)
        subroutine->result_homes = lengthened(promoter, NULL, subroutine->result_count, written, sizeof(uint32_t));
    EACH_BIT(bit, written)
        subroutine->result_homes[subroutine->result_count++] = address_of_bit(promoter, bit);
    if (subroutine->index == 0) {
        set_at_reset(promoter, subroutine, variables);
        return;
    }
    subroutine->parameters =
        lengthened(promoter, subroutine->parameters, subroutine->parameter_count, touched, sizeof(int));
    EACH_BIT(bit, touched)
        subroutine->parameters[subroutine->parameter_count++] = variables[bit];
}

void keep_globals_in_variables(const Lowering *lowering) {
    /* A longjmp would return past the subroutines that hold the values. */
    EACH_IN(FunctionPlan, plan, lowering->wanted)
        if (is_setjmp(plan->function))
            return;
    Arena *arena = lowering->scratch;
    Sequential *code = lowering->code;
    Promoter promoter = {code,
                         arena,
                         arena_table(arena, NULL, NULL),
                         arena_list(arena),
                         subroutines_callees_first(arena, code),
                         0,
                         NEW_ARRAY(arena, HomeSet, code->subroutines->len),
                         NEW_ARRAY(arena, HomeSet, code->subroutines->len)};
    find_candidates(&promoter, lowering);
    choose_homes(&promoter);
    EACH_IN(Subroutine, subroutine, promoter.callees_first)
        find_uses(&promoter, subroutine);
    EACH_IN(Subroutine, subroutine, promoter.callees_first)
        if (promoter.touched[subroutine->index])
            rewrite_subroutine(&promoter, subroutine);
}
