/* overlap.c: whether two accesses in a block may touch the same byte.
 *
 * The distance between their addresses is a sum of multiples of unknowns. They are apart if the bounds of that sum, or
 * its remainder by a power of two, keep it away from zero. */
#include "code/sums.h"

struct Addresses {
    const CodeBlock *block;
    const Sum **sums; /* by position */
};

typedef struct {
    uint32_t constant;
    Bounds rest;    /* of the other addends together */
    uint32_t units; /* its lowest set bit divides all of those; 0 if there are none */
    bool unbounded;
} Distance;

Addresses *addresses_of_sums(Arena *arena, const CodeBlock *block, BlockSums sums) {
    return CLONE(arena, Addresses, (&(Addresses){block, sums.inputs[0]}));
}

Addresses *block_addresses(Arena *arena, const Subroutine *subroutine, const CodeBlock *block) {
    bool loops = false;
    EACH_IN(Step, step, block->steps)
        loops |= step->kind == STEP_JUMP && step->targets[0] == block;
    Arena *scratch = arena_new();
    BlockSums sums =
        address_sums(arena, block, loops ? block_flow(scratch, subroutine)->into[block->index] : (Ways){0});
    arena_free(scratch);
    return addresses_of_sums(arena, block, sums);
}

static void add_unknown(Distance *distance, const Unknown *unknown, uint32_t factor) {
    if (!factor)
        return;
    distance->units |= factor * unknown->unit;
    int64_t scale = (int32_t)factor;
    distance->unbounded |= (unknown->bounds.high - unknown->bounds.low) * ABS(scale) > UINT32_MAX;
    if (distance->unbounded)
        return;
    distance->rest.low += scale * (scale > 0 ? unknown->bounds.low : unknown->bounds.high);
    distance->rest.high += scale * (scale > 0 ? unknown->bounds.high : unknown->bounds.low);
}

static uint32_t factor_of(const Sum *sum, const Unknown *unknown, int rounds) {
    for (int i = 0; i < sum->count; i++)
        if (sum->addends[i].unknown == unknown && !(rounds && unknown->varies))
            return sum->addends[i].factor;
    return 0;
}

static Distance distance_between(const Sum *from, const Sum *to, int rounds) {
    Distance distance = {.constant = to->constant - from->constant};
    for (const Addend *addend = to->addends; addend < to->addends + to->count; addend++) {
        add_unknown(&distance, addend->unknown, addend->factor - factor_of(from, addend->unknown, rounds));
        if (!addend->unknown->varies)
            distance.constant += addend->factor * addend->unknown->stride * (uint32_t)rounds;
    }
    for (const Addend *addend = from->addends; addend < from->addends + from->count; addend++)
        if (!factor_of(to, addend->unknown, rounds))
            add_unknown(&distance, addend->unknown, -addend->factor);
    return distance;
}

bool may_overlap(const Addresses *addresses, int first, int second, int rounds) {
    const Step *a = step_at(addresses->block, first), *b = step_at(addresses->block, second);
    if (a->access.memory != b->access.memory || !(a->access.objects & b->access.objects))
        return false;
    if (a->access.base && b->access.base && a->access.base != b->access.base)
        return false;
    if ((a->access.is_constant && step_has(b, OP_STORES)) || (b->access.is_constant && step_has(a, OP_STORES)))
        return false;
    Distance distance = distance_between(addresses->sums[first], addresses->sums[second], rounds);
    /* They touch if the distance from the first byte of `a` to the last of `b` is under `window`. */
    uint32_t reach = distance.constant + (uint32_t)operation_bytes(b->operation) - 1;
    uint32_t window = (uint32_t)(operation_bytes(a->operation) + operation_bytes(b->operation) - 1);
    if ((reach & ((distance.units & -distance.units) - 1)) >= window)
        return false;
    int64_t least = (uint32_t)(reach + distance.rest.low);
    return distance.unbounded || least < window || least + distance.rest.high - distance.rest.low > UINT32_MAX;
}

bool must_coincide(const Addresses *addresses, int first, int second, int rounds) {
    const Step *a = step_at(addresses->block, first), *b = step_at(addresses->block, second);
    if (a->access.memory != b->access.memory || operation_bytes(a->operation) != operation_bytes(b->operation))
        return false;
    Distance distance = distance_between(addresses->sums[first], addresses->sums[second], rounds);
    return !distance.constant && !distance.units;
}
