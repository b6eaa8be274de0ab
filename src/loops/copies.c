/* copies.c: memory of which each iteration can have a copy of its own.
 *
 * Scratch memory is filled by stores that every iteration makes, to the same bytes, before it reads any of them. The
 * compiler shows the order, and the survey that the stores leave no gaps and that all else falls among them. */
#include "loops/memory.h"

enum { MOST_SNAPSHOT_BYTES = 1 << 16, SNAPSHOT_BYTES_A_CYCLE = 16, SNAPSHOT_CYCLES = 10, LEAST_SNAPSHOT_GAIN = 4 };

typedef struct {
    const Touch *touch;
    const IrBlock *scope; /* the header of the outermost loop that moves its address, or else its own block */
    const IrLoop *loop;   /* that loop, or NULL */
    GArray *taken;        /* Way: of the branches round it that the loop does not change */
    GHashTable *before;   /* the blocks that can run before the scope has */
} Filling;

/* ---- Fillings ---- */

static bool is_ruled_out(const GArray *taken, const IrBlock *from, guint successor) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(from->block);
    if (!LLVMIsABranchInst(end) || !LLVMIsConditional(end))
        return false;
    EACH_WAY(way, taken)
        if (LLVMGetCondition(LLVMGetBasicBlockTerminator(way->from->block)) == LLVMGetCondition(end))
            return way->from->successors->pdata[successor] != way->to;
    return false;
}

/* The blocks that a trip can reach without passing `avoided`; or NULL if it can end so. */
static GHashTable *reached_without(Arena *arena, const IrLoop *loop, const IrBlock *avoided, const GArray *taken) {
    GHashTable *reached = arena_table(arena, NULL, NULL);
    GPtrArray *queue = arena_list(arena);
    if (loop->header != avoided)
        g_ptr_array_add(queue, loop->header);
    for (guint i = 0; i < queue->len; i++) {
        const IrBlock *block = queue->pdata[i];
        for (guint k = g_hash_table_add(reached, (void *)block) ? block->successors->len : 0; k-- > 0;) {
            IrBlock *next = block->successors->pdata[k];
            if (next == avoided || is_ruled_out(taken, block, k))
                continue;
            if (next == loop->header || !ir_loop_contains(loop, next))
                return NULL;
            g_ptr_array_add(queue, next);
        }
    }
    return reached;
}

static GArray *steady_ways_to(const Body *body, const IrBlock *block) {
    GArray *taken = arena_array(body->arena, sizeof(Way));
    for (; block != body->loop->header; block = block->dominator) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block->dominator->block);
        if (block->predecessors->len == 1 && LLVMIsABranchInst(end) && LLVMIsConditional(end) &&
            !body_defines(body, LLVMGetCondition(end)))
            g_array_append_vals(taken, &(Way){block->dominator, block}, 1);
    }
    return taken;
}

/* It has no `before` unless every iteration makes the whole of it. */
static Filling filling_of(const Memory *memory, const Touch *touch) {
    const Body *body = memory->body;
    const IrBlock *passed = body_block(body, touch->instruction);
    Filling filling = {touch, passed, NULL, steady_ways_to(body, passed), NULL};
    if (!touch->access.is_certain || !touch->start || space_has_rows(memory->space, touch->start))
        return filling;
    uint64_t counters = affine_counters(touch->start);
    for (const IrLoop *loop = passed->loop; counters && loop != body->loop; loop = loop->parent) {
        const int level = space_level(memory->space, loop);
        if (!reached_without(body->arena, loop, passed, filling.taken) ||
            ((counters >> level & 1) && !((Level *)memory->space->levels->pdata[level])->is_exact))
            return filling;
        counters &= ~(1ULL << level);
        filling.loop = loop;
        filling.scope = passed = loop->header;
    }
    filling.before = counters ? NULL : reached_without(body->arena, body->loop, filling.scope, filling.taken);
    return filling;
}

/* Whether a read in the filling's own loop keeps to what has been filled, or to what lies behind its start. */
static bool trails(const Memory *memory, const Filling *filling, const Touch *read) {
    const Body *body = memory->body;
    const Touch *write = filling->touch;
    int64_t lead = 0;
    if (read->start != read->reach.address || write->start != write->reach.address ||
        !affine_is_constant(affine_sum(body->arena, read->start, -1, write->start), &lead))
        return false;
    const int64_t written = comes_first(body, write->instruction, read->instruction) ? write->reach.bytes : 0;
    if (lead >= 0 && lead + read->reach.bytes <= written && read->instruction != write->instruction)
        return true;
    const int level = space_level(memory->space, filling->loop);
    const int64_t stride = affine_counters(write->start) == 1ULL << level ? affine_stride(write->start, level) : 0;
    return llabs(stride) == write->reach.bytes && (stride > 0 ? lead + read->reach.bytes <= 0 : lead >= -stride);
}

static bool comes_after(const Memory *memory, const Filling *filling, const Touch *read) {
    const IrBlock *block = body_block(memory->body, read->instruction);
    if (filling->loop && ir_loop_contains(filling->loop, block))
        return trails(memory, filling, read);
    if (block == filling->scope)
        return !comes_first(memory->body, read->instruction, filling->touch->instruction);
    return !g_hash_table_contains(filling->before, block);
}

/* With the stores beside it that fill the other fields of an element. */
static Reach filled_reach(const Memory *memory, const Copy *copy, const Touch *write) {
    Reach reach = write->reach;
    for (bool grows = write->start == reach.address; grows;) {
        grows = false;
        EACH_IN(Touch, next, copy->touches) {
            int64_t lead = 0;
            if (next->access.is_certain && next->start == next->reach.address && affine_counters(write->start) &&
                LLVMGetInstructionParent(next->instruction) == LLVMGetInstructionParent(write->instruction) &&
                affine_is_constant(affine_sum(memory->body->arena, next->start, -1, write->start), &lead) &&
                lead == reach.bytes) {
                reach.bytes += next->reach.bytes;
                grows = true;
            }
        }
    }
    return reach;
}

/* ---- Scratch memory ---- */

static bool would_pass(const Memory *memory, const Copy *copy, CheckKind kind, Reach reach) {
    g_array_append_vals(copy->checks, &(Check){kind, .first = reach}, 1);
    const bool passes =
        reach.address && table_expects(memory->table, (const Check *)(void *)copy->checks->data, copy->checks->len);
    g_array_set_size(copy->checks, copy->checks->len - 1);
    return passes;
}

static bool add_check(const Memory *memory, const Copy *copy, CheckKind kind, Reach reach) {
    return would_pass(memory, copy, kind, reach) &&
           g_array_append_vals(copy->checks, &(Check){kind, .first = reach}, 1);
}

static bool add_guards(const Memory *memory, const Copy *copy, const Filling *filling) {
    EACH_WAY(way, filling->taken) {
        LLVMValueRef condition = LLVMGetCondition(LLVMGetBasicBlockTerminator(way->from->block));
        const int64_t value = way->from->successors->pdata[0] == way->to ? -1 : 0;
        Affine *guard = affine_within(memory->body->arena, space_form(memory->space, condition), value, value);
        if (!guard)
            return false;
        g_ptr_array_add(copy->guards, guard);
    }
    return true;
}

/* Each read is checked against the fillings before the first that it does not follow. */
static bool check_reads(const Memory *memory, const Copy *copy, GPtrArray *waiting, const Filling *next) {
    for (guint i = waiting->len; i-- > 0;) {
        const Touch *touch = waiting->pdata[i];
        if (next && (touch->access.writes || comes_after(memory, next, touch)))
            continue;
        const bool is_within = add_check(memory, copy, CHECK_WITHIN, touch->reach);
        if (!is_within && (next || !touch->access.bytes))
            return false;
        if (!is_within)
            g_ptr_array_add(copy->strays, (void *)touch);
        g_ptr_array_remove_index(waiting, i);
    }
    return true;
}

static bool is_scratch(const Memory *memory, const Copy *copy) {
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_ptr_array_extend(waiting, copy->touches, NULL, NULL);
    EACH_IN(Touch, touch, copy->touches) {
        const Filling filling = filling_of(memory, touch);
        const Reach reach = filling.before ? filled_reach(memory, copy, touch) : (Reach){0};
        if (!filling.before || would_pass(memory, copy, CHECK_WITHIN, reach) ||
            !would_pass(memory, copy, CHECK_FILLS, reach))
            continue;
        if (!check_reads(memory, copy, waiting, &filling) || !add_guards(memory, copy, &filling) ||
            !add_check(memory, copy, CHECK_FILLS, reach))
            return false;
    }
    return copy->checks->len > 0 && check_reads(memory, copy, waiting, NULL);
}

static bool is_kept(const Memory *memory, const Touch *touch) {
    LLVMValueRef call = touch->instruction;
    for (unsigned i = 0; LLVMIsACallInst(call) && i < LLVMGetNumArgOperands(call); i++)
        if (LLVMGetOperand(call, i) == touch->access.pointer && call_keeps_argument(memory->body->finder, call, i))
            return true;
    return false;
}

static bool can_be_moved(const Memory *memory, const Touch *touch) {
    return !touch->is_local && !touch->copy && !is_kept(memory, touch) &&
           !(touch->reach.address && space_has_rows(memory->space, touch->reach.address));
}

static bool is_wanted_and_alone(const Memory *memory, const Copy *copy) {
    bool is_wanted = false;
    EACH_IN(Touch, own, copy->touches) {
        if (!can_be_moved(memory, own))
            return false;
        EACH_IN(Touch, other, memory->touches) {
            if (other->root == copy->root)
                is_wanted = is_wanted || conflict_between(memory, own, other).across;
            else if (touches_may_meet(own, other) && !other->is_local && !expects_apart(memory, own, other))
                return false;
        }
    }
    return is_wanted;
}

/* With the touches of that root: of one step, or of all. */
static Copy *copy_new(const Memory *memory, LLVMValueRef root, Step *reader) {
    Arena *arena = memory->body->arena;
    const Copy copy = {
        root, arena_list(arena), arena_array(arena, sizeof(Check)), arena_list(arena), arena_list(arena), NULL, reader};
    EACH_IN(Touch, touch, memory->touches)
        if (touch->root == root && (!reader || touch->step == reader))
            g_ptr_array_add(copy.touches, touch);
    return CLONE(arena, Copy, &copy);
}

static void add_copy(const Memory *memory, Copy *copy) {
    g_ptr_array_add(memory->copies, copy);
    EACH_IN(Touch, touch, copy->touches)
        touch->copy = copy;
}

/* ---- Snapshots ---- */

static bool is_only_read_here(const Memory *memory, const Copy *copy) {
    bool is_wanted = false;
    EACH_IN(Touch, own, copy->touches) {
        if (own->access.writes || !can_be_moved(memory, own))
            return false;
        EACH_IN(Touch, other, memory->touches) {
            if (other->step == copy->reader && touches_may_meet(own, other))
                return false;
            is_wanted = is_wanted || conflict_between(memory, own, other).across;
        }
    }
    return is_wanted;
}

static void try_snapshot(const Memory *memory, const Touch *touch) {
    const Body *body = memory->body;
    Step *reader = touch->step, *taker = reader->index ? body->steps->pdata[reader->index - 1] : NULL;
    const double cycles = SNAPSHOT_CYCLES + (double)touch->whole.bytes / SNAPSHOT_BYTES_A_CYCLE;
    if (!taker || taker->instructions->len || !object_bytes(body, touch->root) ||
        touch->whole.bytes > MOST_SNAPSHOT_BYTES || cycles * LEAST_SNAPSHOT_GAIN >= reader->cycles)
        return;
    Copy *copy = copy_new(memory, touch->root, reader);
    if (!is_only_read_here(memory, copy) || !add_check(memory, copy, CHECK_FILLS, touch->whole))
        return;
    Touch whole = {taker, touch->instruction, {.objects = touch->access.objects}, touch->root, .reach = touch->whole};
    copy->taker = taker;
    taker->cycles += cycles;
    add_copy(memory, copy);
    g_ptr_array_add(memory->touches, CLONE(body->arena, Touch, &whole));
}

void find_copies(const Memory *memory) {
    GHashTable *tried = arena_table(memory->body->arena, NULL, NULL);
    const guint count = memory->touches->len;
    for (guint i = 0; i < 2 * count && memory->copies->len < WEIR_MOST_COPIES; i++) {
        const Touch *touch = memory->touches->pdata[i % count];
        if (!touch->root || touch->copy || touch->is_local || body_defines(memory->body, touch->root))
            continue;
        if (i >= count) {
            try_snapshot(memory, touch);
        } else if (touch->access.is_certain && g_hash_table_add(tried, touch->root)) {
            Copy *copy = copy_new(memory, touch->root, NULL);
            if (is_wanted_and_alone(memory, copy) && is_scratch(memory, copy))
                add_copy(memory, copy);
        }
    }
}
