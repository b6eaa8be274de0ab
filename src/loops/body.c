/* body.c: finds a loop's places and steps, and what controls each. */
#include "loops/body.h"

#include "base/digraph.h"

enum { MOST_PLACES = 600, MOST_STEPS = 3000, MOST_FREE_DEPTH = 6, MOST_MERGE_DEPTH = 3 };

const IrBlock *body_block(const Body *body, LLVMValueRef instruction) {
    return ir_block(body->loops, LLVMGetInstructionParent(instruction));
}

bool body_defines(const Body *body, LLVMValueRef value) {
    return LLVMIsAInstruction(value) && body_place(body, body_block(body, value));
}

double body_runs(const Body *body, LLVMValueRef instruction) {
    return block_runs(body->weights, LLVMGetInstructionParent(instruction)) /
           block_runs(body->weights, body->loop->header->block);
}

bool calls_intrinsic(LLVMValueRef instruction, const char *prefix) {
    return ir_callee(instruction) && g_str_has_prefix(ir_name(ir_callee(instruction)), prefix);
}

LLVMValueRef phi_input(const Body *body, const IrLoop *loop, LLVMValueRef phi, bool from_latch) {
    LLVMValueRef found = NULL;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        const IrBlock *from = ir_block(body->loops, LLVMGetIncomingBlock(phi, i));
        if (!from || ir_loop_contains(loop, from) != from_latch)
            continue;
        if (found && found != LLVMGetIncomingValue(phi, i))
            return NULL;
        found = LLVMGetIncomingValue(phi, i);
    }
    return found;
}

LLVMValueRef induction_stride(LLVMValueRef move, LLVMValueRef phi) {
    return LLVMGetOperand(move, LLVMGetOperand(move, 0) == phi);
}

static bool is_move(LLVMValueRef move, LLVMValueRef phi) {
    if (!LLVMIsAInstruction(move) || LLVMGetNumOperands(move) != 2)
        return false;
    if (LLVMGetInstructionOpcode(move) == LLVMAdd && LLVMGetTypeKind(LLVMTypeOf(phi)) == LLVMIntegerTypeKind)
        return LLVMGetOperand(move, 0) == phi || LLVMGetOperand(move, 1) == phi;
    return LLVMIsAGetElementPtrInst(move) && LLVMGetOperand(move, 0) == phi && ir_is_pointer(phi);
}

/* LLVM may have copied the addition into each of the ways to the latch. The one that promises least stands for all. */
static LLVMValueRef merged_move(const Body *body, LLVMValueRef value, LLVMValueRef phi, int depth) {
    if (!LLVMIsAPHINode(value) || !body_defines(body, value) || depth == MOST_MERGE_DEPTH || ir_is_pointer(phi))
        return is_move(value, phi) ? value : NULL;
    LLVMValueRef found = NULL;
    for (unsigned i = 0; i < LLVMCountIncoming(value); i++) {
        LLVMValueRef move = merged_move(body, LLVMGetIncomingValue(value, i), phi, depth + 1);
        if (!move || (found && induction_stride(move, phi) != induction_stride(found, phi)))
            return NULL;
        found = found && !LLVMGetNSW(found) ? found : move;
    }
    return found;
}

LLVMValueRef induction_move(const Body *body, const IrLoop *loop, LLVMValueRef phi) {
    LLVMValueRef next = phi_input(body, loop, phi, true);
    LLVMValueRef move = next && phi_input(body, loop, phi, false) ? merged_move(body, next, phi, 0) : NULL;
    return move && !body_defines(body, induction_stride(move, phi)) ? move : NULL;
}

bool is_detour(const Body *body, LLVMValueRef instruction) {
    const IrBlock *block = body_block(body, instruction);
    return block->loop != body->loop && !ir_dominates(block, block->loop->latches->pdata[0]) &&
           LLVMIsACallInst(instruction) && (effects_of(body->finder, instruction)->traits & ~UNDOABLE_TRAITS);
}

/* ---- Places ---- */

static void add_way(GArray *ways, Way way) {
    EACH_WAY(known, ways)
        if (known->from == way.from && known->to == way.to)
            return;
    g_array_append_val(ways, way);
}

static void find_places(Body *body) {
    EACH_IN(IrBlock, block, body->loop->blocks) {
        const IrLoop *inner = block->loop == body->loop ? NULL : block->loop;
        while (inner && inner->parent != body->loop)
            inner = inner->parent;
        if (inner && inner->header != block) {
            g_hash_table_insert(body->place_of, block, body_place(body, inner->header));
            continue;
        }
        const Place place = {block, inner, (int)body->places->len, arena_array(body->arena, sizeof(Way)),
                             .controllers = arena_list(body->arena)};
        g_ptr_array_add(body->places, CLONE(body->arena, Place, &place));
        g_hash_table_insert(body->place_of, block, body->places->pdata[place.index]);
    }
    EACH_IN(IrBlock, from, body->loop->blocks) {
        const Place *place = body_place(body, from);
        EACH_IN(IrBlock, to, from->successors) {
            if (!place->inner || body_place(body, to) != place)
                add_way(place->ways, (Way){from, to});
            if (!body_place(body, to))
                add_way(body->exits, (Way){from, to});
        }
    }
}

static const char *shape_obstacle(const Body *body) {
    EACH_IN(IrBlock, from, body->loop->blocks) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(from->block);
        if (!LLVMIsABranchInst(end) && !LLVMIsASwitchInst(end))
            return "it has a computed jump";
        EACH_IN(IrBlock, to, from->successors)
            if (to->index <= from->index && !ir_dominates(to, from))
                return "it has a jump into the middle of a loop";
    }
    if (!body->preheader || !body->latch || body->latch->loop != body->loop)
        return "it is entered or repeated from several places";
    if (body->exits->len == 0)
        return "it has no exit";
    return body->places->len > MOST_PLACES ? "it has too many branches" : NULL;
}

/* NULL for an exit, and for the way back. */
static Place *place_after(const Body *body, const Way *way) {
    return way->to == body->loop->header ? NULL : body_place(body, way->to);
}

bool place_chooses(const Body *body, const Place *place) {
    int count = 0;
    EACH_WAY(way, place->ways)
        count += place_after(body, way) != NULL;
    return count > 1;
}

/* A place depends on the branches from which it lies on some ways to the latch, but not on all. The graph is reversed,
 * so that the latch, which is the last place, is node 0. */
static void find_controllers(const Body *body) {
    const int last = (int)body->places->len - 1;
    Digraph reversed = digraph_new(body->arena, last + 1);
    EACH_IN(Place, place, body->places)
        EACH_WAY(way, place->ways)
            if (place_after(body, way))
                digraph_add(&reversed, last - place_after(body, way)->index, last - place->index);
    const int *follower = digraph_dominance(&reversed).dominator;
    EACH_IN(Place, place, body->places) {
        EACH_WAY(way, place->ways) {
            const Place *next = place_after(body, way);
            for (int at = next ? last - next->index : NO_VERTEX; next && at != follower[last - place->index];
                 at = follower[at])
                g_ptr_array_add(((Place *)body->places->pdata[last - at])->controllers, place);
        }
    }
}

/* ---- Steps ---- */

static Step *add_step(Body *body, Place *place, LLVMValueRef instruction) {
    const Step step = {(int)body->steps->len, place, instruction, arena_list(body->arena), .cycles = 0};
    g_ptr_array_add(body->steps, CLONE(body->arena, Step, &step));
    return body->steps->pdata[step.index];
}

static bool is_hint(LLVMValueRef instruction) {
    return calls_intrinsic(instruction, "llvm.lifetime.") || calls_intrinsic(instruction, "llvm.assume") ||
           calls_intrinsic(instruction, "llvm.dbg.") || calls_intrinsic(instruction, "llvm.experimental.noalias.");
}

static void add_instruction(Body *body, Step *step, LLVMValueRef instruction) {
    g_ptr_array_add(step->instructions, instruction);
    g_hash_table_insert(body->step_of, instruction, step);
    step->cycles += body_runs(body, instruction) * instruction_cycles(body->weights, instruction);
    const unsigned traits = effects_of(body->finder, instruction)->traits;
    step->traits |= traits;
    step->usual_traits |= is_detour(body, instruction) ? 0 : traits;
}

static void add_block_steps(Body *body, Place *place) {
    EACH_INSTRUCTION(instruction, place->block->block) {
        if (is_hint(instruction))
            continue;
        if (LLVMIsACallInst(instruction))
            add_step(body, place, NULL);
        add_instruction(body, place->branch = add_step(body, place, instruction), instruction);
    }
}

static void add_loop_step(Body *body, Place *place) {
    add_step(body, place, NULL);
    place->branch = add_step(body, place, NULL);
    EACH_IN(IrBlock, block, place->inner->blocks)
        EACH_INSTRUCTION(instruction, block->block)
            if (!is_hint(instruction))
                add_instruction(body, place->branch, instruction);
}

static bool is_cheap(LLVMValueRef instruction) {
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return LLVMIsACastInst(instruction) || opcode == LLVMGetElementPtr || opcode == LLVMICmp || opcode == LLVMSelect ||
           opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || (opcode >= LLVMShl && opcode <= LLVMXor);
}

static void find_free_steps(const Body *body) {
    int *depths = NEW_ARRAY(body->arena, int, body->steps->len);
    EACH_IN(Step, step, body->steps) {
        LLVMValueRef value = step->instruction;
        if (value && LLVMIsAPHINode(value) && step->place->index == 0) {
            step->is_free = induction_move(body, body->loop, value) != NULL;
            step->is_state = !step->is_free;
        } else if (value && is_cheap(value)) {
            for (int i = 0; i < LLVMGetNumOperands(value); i++) {
                const Step *source = body_step(body, LLVMGetOperand(value, i));
                const int depth = !source ? 0 : source->is_free ? depths[source->index] + 1 : MOST_FREE_DEPTH;
                depths[step->index] = MAX(depths[step->index], depth);
            }
            step->is_free = depths[step->index] < MOST_FREE_DEPTH;
        }
    }
}

static void find_steps(Body *body) {
    EACH_IN(Place, place, body->places) {
        (place->inner ? add_loop_step : add_block_steps)(body, place);
        EACH_WAY(way, place->ways)
            place->branch->is_exit |= !body_place(body, way->to);
    }
    EACH_IN(Step, step, body->steps)
        body->cycles += step->cycles;
    find_free_steps(body);
}

/* Returns false if one is used other than by a phi, straight after the loop. */
static bool find_results(const Body *body, LLVMValueRef instruction) {
    bool is_result = false;
    EACH_USE(use, instruction) {
        LLVMValueRef user = LLVMGetUser(use);
        if (body_defines(body, user) || !body_block(body, user))
            continue;
        if (!LLVMIsAPHINode(user))
            return false;
        for (unsigned i = 0; i < LLVMCountIncoming(user); i++)
            if (LLVMGetIncomingValue(user, i) == instruction &&
                !body_place(body, ir_block(body->loops, LLVMGetIncomingBlock(user, i))))
                return false;
        is_result = true;
    }
    if (is_result)
        g_ptr_array_add(body->results, instruction);
    return true;
}

static Obstacle step_obstacle(const Body *body) {
    EACH_IN(Step, step, body->steps) {
        EACH_VALUE(instruction, step->instructions) {
            const Effects *effects = effects_of(body->finder, instruction);
            LLVMValueRef callee = effects->culprit ? ir_callee(effects->culprit) : NULL;
            if ((effects->traits & EFFECT_UNKNOWN) || LLVMIsAAllocaInst(instruction))
                return (Obstacle){
                    callee ? arena_printf(body->arena, "it calls %s, whose effects weir cannot bound", ir_name(callee))
                           : "it does something whose effects weir cannot bound",
                    instruction, effects->culprit == instruction ? NULL : effects->culprit};
            if (!find_results(body, instruction))
                return (Obstacle){"it has an exit that weir cannot follow", instruction, NULL};
        }
    }
    return (Obstacle){body->steps->len > MOST_STEPS ? "it is too long" : NULL, NULL, NULL};
}

static const IrBlock *find_preheader(const IrLoop *loop) {
    const IrBlock *above = loop->header->dominator;
    const bool is_plain = loop->header->predecessors->len == 2 && above->successors->len == 1 &&
                          LLVMIsABranchInst(LLVMGetBasicBlockTerminator(above->block));
    return is_plain && above->successors->pdata[0] == loop->header ? above : NULL;
}

Body *body_of(Arena *arena, Weights *weights, EffectFinder *finder, const IrLoop *loop, Obstacle *obstacle) {
    LLVMValueRef function = LLVMGetBasicBlockParent(loop->header->block);
    Body *body = CLONE(arena, Body,
                       &((Body){arena, weights, finder, function, weights_loops(weights, function), loop,
                                find_preheader(loop), loop->latches->len == 1 ? loop->latches->pdata[0] : NULL,
                                arena_list(arena), arena_list(arena), arena_array(arena, sizeof(Way)),
                                arena_list(arena), arena_table(arena, NULL, NULL), arena_table(arena, NULL, NULL), 0}));
    find_places(body);
    *obstacle = (Obstacle){shape_obstacle(body), NULL, NULL};
    if (obstacle->why)
        return NULL;
    find_controllers(body);
    find_steps(body);
    *obstacle = step_obstacle(body);
    return obstacle->why ? NULL : body;
}
