/* emit.c: leaves SSA form for sequential code.
 *
 * The copies that coalescing leaves on an edge go before the branch where they can, so that few edges need a block,
 * and a loop ends in a guarded jump back. */
#include "lower/coalesce.h"
#include "lower/lowering.h"
#include "lower/steps.h"

enum { OBJECT_BITS = 62 };

typedef struct {
    int to;
    Operand from;
    const Web *web; /* of `to`, if it is a phi's */
} EdgeCopy;

typedef struct {
    Ssa *ssa;
    Webs *webs;
    StepWriter writer;
    CodeBlock **blocks;      /* by the index of the SsaBlock */
    GHashTable *object_bits; /* by object that a store may touch: its bit, from 1. The rest share bit 0 */
    GArray *reentries;
} SsaEmitter;

static int variable_of(SsaEmitter *emitter, const SsaNode *node) {
    Web *web = web_of(emitter->webs, node);
    if (web->variable == NONE)
        web->variable = variable_new(emitter->writer.subroutine, (Variable){.is_flag = web->is_flag});
    return web->variable;
}

static Operand operand_of(SsaEmitter *emitter, const SsaNode *node) {
    if (node->block)
        return variable_operand(variable_of(emitter, node));
    return (Operand){is_constant(node) ? OPERAND_CONSTANT : OPERAND_SUBROUTINE, node->value};
}

static void number_stored_objects(SsaEmitter *emitter, const SsaNode *node) {
    for (int i = 0; node->reach && node->count == 2 && i < node->reach->objects.count; i++) {
        gpointer object = GINT_TO_POINTER(node->reach->objects.objects[i]);
        guint bit = 1 + g_hash_table_size(emitter->object_bits) % (OBJECT_BITS - 1);
        if (!g_hash_table_contains(emitter->object_bits, object))
            g_hash_table_insert(emitter->object_bits, object, GUINT_TO_POINTER(bit));
    }
}

static Access access_of(const SsaEmitter *emitter, const SsaNode *node) {
    const Reach *reach = node->reach;
    Access access = {reach->memory, reach->objects.count ? 0 : UINT64_MAX, reach->is_volatile,
                     reach->is_constant && node->count == 1, reach->base};
    for (int i = 0; i < reach->objects.count; i++)
        access.objects |= 1ULL << GPOINTER_TO_UINT(
                              g_hash_table_lookup(emitter->object_bits, GINT_TO_POINTER(reach->objects.objects[i])));
    return access;
}

/* Nothing is known of what a defined operation reaches, if the program calls for it. */
static Access access_by_name(const Machine *machine, const Operation *operation) {
    Access access = {.objects = UINT64_MAX, .is_volatile = true};
    for (const FunctionUnit *unit = machine->units + machine->unit_count; unit-- > machine->units;)
        for (int i = 0; i < unit->operation_count; i++)
            if (unit->operations[i].operation == operation)
                access.memory = unit->memory;
    return access;
}

static Step *step_of(SsaEmitter *emitter, const SsaNode *node, StepKind kind, int outputs, int targets) {
    Step *step = write_step(&emitter->writer, kind, node->count, outputs, targets);
    for (int i = 0; i < node->count; i++)
        step->inputs[i] = operand_of(emitter, node->in[i]);
    step->operation = node->operation;
    step->counts_as_float = node->counts_as_float;
    return step;
}

/* `rest` holds the nodes after it, which start with those of its results that are used. */
static void emit_node(SsaEmitter *emitter, const SsaNode *node, SsaNode *const *rest, int rest_count) {
    StepWriter *writer = &emitter->writer;
    bool is_call = node->kind == SSA_CALL, has_results = node->kind != SSA_SELECT && node->code == OPCODE_CUSTOM;
    int outputs = has_results ? (int)node->value : node->operation ? node->operation->outputs : 1;
    Step *step = step_of(emitter, node,
                         is_call           ? STEP_CALL
                         : node->operation ? STEP_OPERATE
                                           : STEP_SELECT,
                         outputs, is_call);
    for (int i = 0, next = 0; i < outputs; i++) {
        bool is_used = next < rest_count && rest[next]->kind == SSA_RESULT && rest[next]->value == (uint32_t)i;
        const SsaNode *value = !has_results ? node : is_used ? rest[next++] : NULL;
        step->outputs[i] = value ? variable_of(emitter, value) : variable_new(writer->subroutine, (Variable){0});
    }
    if (node->reach)
        step->access = access_of(emitter, node);
    else if (node->operation && operation_bytes(node->operation))
        step->access = access_by_name(writer->code->machine, node->operation);
    if (node->reenters || node->is_setjmp)
        g_array_append_val(emitter->reentries, ((Reentry){writer->block, node->is_setjmp}));
    if (is_call)
        writer->block = step->targets[0] = block_new(writer->code, writer->subroutine);
}

static GArray *copies_on(SsaEmitter *emitter, const SsaEdge *edge) {
    GArray *copies = arena_array(emitter->ssa->arena, sizeof(EdgeCopy));
    EACH_IN(SsaNode, phi, edge->to->phis) {
        EdgeCopy copy = {variable_of(emitter, phi), operand_of(emitter, phi->in[edge->position]),
                         web_of(emitter->webs, phi)};
        g_array_append_val(copies, copy);
    }
    return copies;
}

static bool is_of(Operand operand, int variable) {
    return operand.kind == OPERAND_VARIABLE && operand.value == (uint32_t)variable;
}

static bool copies_read(const GArray *copies, int variable) {
    for (guint i = 0; i < copies->len; i++)
        if (is_of(g_array_index(copies, EdgeCopy, i).from, variable))
            return true;
    return false;
}

static bool copies_write(const GArray *copies, int variable) {
    for (guint i = 0; i < copies->len; i++)
        if (g_array_index(copies, EdgeCopy, i).to == variable)
            return true;
    return false;
}

static void redirect_copies(GArray *copies, int variable, int instead) {
    for (guint i = 0; i < copies->len; i++)
        if (is_of(g_array_index(copies, EdgeCopy, i).from, variable))
            g_array_index(copies, EdgeCopy, i).from = variable_operand(instead);
}

static GArray *drop_idle_copies(GArray *copies) {
    for (int i = (int)copies->len - 1; i >= 0; i--)
        if (is_of(g_array_index(copies, EdgeCopy, i).from, g_array_index(copies, EdgeCopy, i).to))
            g_array_remove_index(copies, i);
    return copies;
}

static int kept_copy(SsaEmitter *emitter, int variable) {
    Subroutine *subroutine = emitter->writer.subroutine;
    int kept = variable_new(subroutine, (Variable){.is_flag = variable_at(subroutine, variable)->is_flag});
    write_copy(&emitter->writer, kept, variable_operand(variable));
    return kept;
}

/* They all read before any writes. */
static void write_copies(SsaEmitter *emitter, GArray *copies) {
    drop_idle_copies(copies);
    while (copies->len) {
        guint before = copies->len;
        for (int i = (int)copies->len - 1; i >= 0; i--) {
            EdgeCopy copy = g_array_index(copies, EdgeCopy, i);
            if (!copies_read(copies, copy.to)) {
                write_copy(&emitter->writer, copy.to, copy.from);
                g_array_remove_index(copies, i);
            }
        }
        if (copies->len == before)
            redirect_copies(copies, g_array_index(copies, EdgeCopy, 0).to,
                            kept_copy(emitter, g_array_index(copies, EdgeCopy, 0).to));
    }
}

/* One way out of a branch. */
typedef struct {
    const SsaEdge *edge;
    GArray *copies; /* with the idle ones */
} Arm;

static bool passes_through(const SsaEmitter *emitter, const EdgeCopy *copy, const Arm *arm) {
    return web_is_live_in(emitter->webs, copy->web, arm->edge->to) && !copies_write(arm->copies, copy->to);
}

static bool spoils(const SsaEmitter *emitter, const EdgeCopy *copy, const Arm *other) {
    return !is_of(copy->from, copy->to) &&
           (copies_read(other->copies, copy->to) || passes_through(emitter, copy, other));
}

static bool goes_back(const SsaEdge *edge) {
    return edge->to->index <= edge->from->index;
}

/* Whether an arm's copies should go before the branch. Those that leave a loop would be run on every trip. */
static bool copies_early(const SsaEmitter *emitter, const Arm *arm, const Arm *other) {
    const SsaLoop *loop = arm->edge->from->loop;
    if (loop && !ssa_loop_holds(loop, arm->edge->to))
        return false;
    bool has_work = false;
    for (guint i = 0; i < arm->copies->len; i++) {
        const EdgeCopy *copy = &g_array_index(arm->copies, EdgeCopy, i);
        if (!goes_back(arm->edge) && spoils(emitter, copy, other))
            return false;
        has_work |= !is_of(copy->from, copy->to);
    }
    return has_work;
}

/* A variable that has this one's value once the copies are done. */
static int heir_of(SsaEmitter *emitter, const GArray *copies, int variable) {
    if (!copies_write(copies, variable))
        return variable;
    for (guint i = 0; i < copies->len; i++)
        if (is_of(g_array_index(copies, EdgeCopy, i).from, variable))
            return g_array_index(copies, EdgeCopy, i).to;
    return kept_copy(emitter, variable);
}

/* Keeps what the other arm and the guard still need. */
static void write_early_copies(SsaEmitter *emitter, Arm *arm, Arm *other, int *guard) {
    drop_idle_copies(arm->copies);
    for (guint i = 0; i < arm->copies->len; i++) {
        const EdgeCopy *copy = &g_array_index(arm->copies, EdgeCopy, i);
        if (passes_through(emitter, copy, other))
            g_array_append_val(other->copies, ((EdgeCopy){copy->to, variable_operand(copy->to), copy->web}));
    }
    for (guint i = 0; i < other->copies->len; i++) {
        Operand *from = &g_array_index(other->copies, EdgeCopy, i).from;
        if (from->kind == OPERAND_VARIABLE)
            *from = variable_operand(heir_of(emitter, arm->copies, (int)from->value));
    }
    *guard = heir_of(emitter, arm->copies, *guard);
    write_copies(emitter, arm->copies);
}

/* Where to jump to, for an edge that still has these copies. */
static CodeBlock *way_along(SsaEmitter *emitter, const SsaEdge *edge, GArray *copies) {
    StepWriter *writer = &emitter->writer;
    CodeBlock *from = writer->block, *target = emitter->blocks[edge->to->index];
    if (drop_idle_copies(copies)->len == 0)
        return target;
    CodeBlock *middle = writer->block = block_new(writer->code, writer->subroutine);
    write_copies(emitter, copies);
    write_jump(writer, target);
    writer->block = from;
    return middle;
}

static void emit_branch(SsaEmitter *emitter, const SsaBlock *block) {
    Arm arms[2];
    for (int i = 0; i < 2; i++)
        arms[i] = (Arm){block->out->pdata[i], copies_on(emitter, block->out->pdata[i])};
    int guard;
    if (block->end->in[0]->block) {
        guard = variable_of(emitter, block->end->in[0]);
    } else {
        guard = variable_new(emitter->writer.subroutine, (Variable){.is_flag = true});
        write_copy(&emitter->writer, guard, operand_of(emitter, block->end->in[0]));
    }
    int taken =
        goes_back(arms[1].edge) || (!goes_back(arms[0].edge) && arms[0].edge->to->index < arms[1].edge->to->index);
    if (copies_early(emitter, &arms[taken], &arms[!taken]))
        write_early_copies(emitter, &arms[taken], &arms[!taken], &guard);
    else if (!goes_back(arms[taken].edge) && copies_early(emitter, &arms[!taken], &arms[taken]))
        write_early_copies(emitter, &arms[!taken], &arms[taken], &guard);
    Step *jump = write_jump(&emitter->writer, way_along(emitter, arms[taken].edge, arms[taken].copies));
    jump->guard = guard;
    jump->inverted = taken;
    jump->probability = arms[taken].edge->probability;
    write_jump(&emitter->writer, way_along(emitter, arms[!taken].edge, arms[!taken].copies));
}

static void emit_switch(SsaEmitter *emitter, const SsaBlock *block) {
    StepWriter *writer = &emitter->writer;
    Step *step = step_of(emitter, block->end, STEP_SWITCH, 0, (int)block->out->len);
    for (int i = 0; i < step->target_count; i++) {
        const SsaEdge *edge = block->out->pdata[i];
        step->targets[i] = emitter->blocks[edge->to->index];
        if (edge->probability > 0 && !step->odds)
            step->odds = NEW_ARRAY(writer->code->arena, double, step->target_count);
        if (step->odds)
            step->odds[i] = edge->probability;
    }
    const JumpTable *table = block->end->table;
    for (int i = 0; i < table->count; i++) {
        CodeAddress entry = {0, table->address + 4 * i, writer->subroutine, step->targets[table->edges[i]]};
        g_array_append_val(writer->code->code_addresses, entry);
    }
}

static void emit_block(SsaEmitter *emitter, const SsaBlock *block) {
    StepWriter *writer = &emitter->writer;
    SsaNode *const *nodes = (SsaNode **)block->nodes->pdata;
    writer->block = emitter->blocks[block->index];
    for (int i = 0, count = (int)block->nodes->len; i < count; i++) {
        writer->line = nodes[i]->line;
        if (nodes[i]->kind != SSA_RESULT)
            emit_node(emitter, nodes[i], nodes + i + 1, count - i - 1);
    }
    writer->line = block->end->line;
    if (block->end->kind == SSA_JUMP) {
        write_copies(emitter, copies_on(emitter, block->out->pdata[0]));
        write_jump(writer, emitter->blocks[edge_at(block->out, 0)->to->index]);
    } else if (block->end->kind == SSA_BRANCH) {
        emit_branch(emitter, block);
    } else if (block->end->kind == SSA_SWITCH) {
        emit_switch(emitter, block);
    } else {
        step_of(emitter, block->end, block->end->kind == SSA_RETURN ? STEP_RETURN : STEP_STOP, 0, 0);
    }
}

GArray *emit_subroutine(Ssa *ssa, Subroutine *subroutine) {
    Sequential *code = ssa->lowering->code;
    SsaEmitter emitter = {ssa,
                          webs_find(ssa),
                          {code, subroutine, NULL, NULL},
                          NEW_ARRAY(ssa->arena, CodeBlock *, ssa->blocks->len),
                          arena_table(ssa->arena, NULL, NULL),
                          arena_array(ssa->arena, sizeof(Reentry))};
    web_of(emitter.webs, ssa->parameters->pdata[0])->variable = subroutine->return_address;
    subroutine->parameter_count = (int)ssa->parameters->len - 1;
    subroutine->parameters = NEW_ARRAY(code->arena, int, subroutine->parameter_count);
    for (int i = 0; i < subroutine->parameter_count; i++)
        subroutine->parameters[i] = variable_of(&emitter, ssa->parameters->pdata[i + 1]);
    EACH_IN(SsaBlock, block, ssa->blocks) {
        emitter.blocks[block->index] = block_new(code, subroutine);
        EACH_IN(SsaNode, node, block->nodes)
            number_stored_objects(&emitter, node);
    }
    EACH_IN(SsaBlock, block, ssa->blocks)
        emit_block(&emitter, block);
    return emitter.reentries;
}
