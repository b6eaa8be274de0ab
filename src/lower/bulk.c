/* bulk.c: memcpy, memmove and memset: written out if short, as a loop if aligned, and else by the runtime. */
#include "lower/translator.h"

enum { MOST_WRITTEN_OUT = 12, COPIED_TOGETHER = 4 };

/* A copy from `from`, or if `pattern` is not NULL a fill with that word. */
typedef struct {
    Location to, from;
    SsaNode *pattern;
} Transfer;

static Transfer transfer_at(Ssa *ssa, Transfer transfer, uint32_t offset) {
    return (Transfer){location_at(ssa, transfer.to, offset), location_at(ssa, transfer.from, offset), transfer.pattern};
}

static int unit_of(Transfer transfer, uint32_t bytes) {
    return MIN(unit_at(transfer.to, bytes), unit_at(transfer.from, bytes));
}

/* It loads up to `batch` units before it stores any. */
static void write_out(Ssa *ssa, Transfer transfer, uint32_t size, int batch) {
    for (uint32_t done = 0; done < size;) {
        Transfer parts[2 * MOST_WRITTEN_OUT];
        int units[2 * MOST_WRITTEN_OUT], count = 0;
        for (; count < batch && done < size; done += units[count++]) {
            parts[count] = transfer_at(ssa, transfer, done);
            units[count] = unit_of(parts[count], size - done);
            if (!transfer.pattern)
                parts[count].pattern = load_unit(ssa, parts[count].from, units[count]);
        }
        for (int i = 0; i < count; i++)
            store_unit(ssa, parts[i].to, units[i], parts[i].pattern);
    }
}

static SsaNode *moving_pointer(Ssa *ssa, SsaNode *start, int step) {
    SsaNode *phi = ssa_phi(ssa, ssa->at, 2);
    phi->in[0] = start;
    phi->in[1] = OPK(ADD, phi, step);
    return phi;
}

/* `size` is a multiple of `unit`. */
static void write_loop(Ssa *ssa, Transfer transfer, SsaNode *size, int unit) {
    SsaBlock *loop = ssa_block(ssa), *done = ssa_block(ssa);
    SsaNode *end = OP2(ADD, transfer.to.address, size);
    ssa_branch(ssa, OPK(EQ, size, 0), done, loop, 0);
    ssa->at = loop;
    SsaNode *value = transfer.pattern;
    if (!value) {
        transfer.from.address = moving_pointer(ssa, transfer.from.address, unit);
        value = load_unit(ssa, transfer.from, unit);
    }
    transfer.to.address = moving_pointer(ssa, transfer.to.address, unit);
    store_unit(ssa, transfer.to, unit, value);
    double last = is_constant(size) && size->value > (uint32_t)unit ? (double)unit / size->value : 0;
    ssa_branch(ssa, OP2(EQ, transfer.to.address->in[1], end), done, loop, last);
    ssa->at = done;
}

static bool is_short(Transfer transfer, const SsaNode *size) {
    return is_constant(size) && size->value <= (uint32_t)(MOST_WRITTEN_OUT * unit_of(transfer, 4));
}

/* Returns false if the runtime would do better. */
static bool transfer_inline(Ssa *ssa, Transfer transfer, SsaNode *size) {
    int unit = unit_of(transfer, 4);
    if (is_short(transfer, size)) {
        write_out(ssa, transfer, size->value, COPIED_TOGETHER);
    } else if (is_constant(size) && unit == 4) {
        write_loop(ssa, transfer, WORD(size->value & ~3U), unit);
        write_out(ssa, transfer_at(ssa, transfer, size->value & ~3U), size->value & 3, COPIED_TOGETHER);
    } else if (unit == 4 && (size->bits.zeros & 3) == 3) {
        write_loop(ssa, transfer, size, unit);
    } else if (transfer.to.reach->memory || transfer.from.reach->memory) {
        write_loop(ssa, transfer, size, 1);
    } else {
        return false;
    }
    return true;
}

/* Bytes that move up a memory are copied from the last to the first. */
static void move_in_other_memory(Ssa *ssa, Transfer transfer, SsaNode *size) {
    SsaNode *goes_up = OP2(GTU, transfer.to.address, transfer.from.address);
    SsaNode *step = ssa_select(ssa, goes_up, WORD(UINT32_MAX), WORD(1));
    SsaNode *first = ssa_select(ssa, goes_up, OPK(SUB, size, 1), WORD(0));
    SsaNode *end = ssa_select(ssa, goes_up, WORD(UINT32_MAX), size);
    SsaBlock *loop = ssa_block(ssa), *done = ssa_block(ssa);
    ssa_branch(ssa, OPK(EQ, size, 0), done, loop, 0);
    ssa->at = loop;
    SsaNode *offset = ssa_phi(ssa, loop, 2);
    offset->in[0] = first;
    offset->in[1] = OP2(ADD, offset, step);
    transfer.from.address = OP2(ADD, transfer.from.address, offset);
    transfer.to.address = OP2(ADD, transfer.to.address, offset);
    store_unit(ssa, transfer.to, 1, load_unit(ssa, transfer.from, 1));
    ssa_branch(ssa, OP2(EQ, offset->in[1], end), done, loop, 0);
    ssa->at = done;
}

void copy_memory(Ssa *ssa, Location to, Location from, SsaNode *size, bool may_overlap) {
    Transfer transfer = {to, from, NULL};
    SsaNode *arguments[] = {to.address, from.address, size};
    if (!may_overlap || to.reach->memory != from.reach->memory) {
        if (!transfer_inline(ssa, transfer, size))
            ssa_call_helper(ssa, unit_of(transfer, 4) == 4 ? "memcpy4" : "memcpy", arguments, 3);
    } else if (is_short(transfer, size)) {
        write_out(ssa, transfer, size->value, 2 * MOST_WRITTEN_OUT);
    } else if (to.reach->memory) {
        move_in_other_memory(ssa, transfer, size);
    } else {
        ssa_call_helper(ssa, "memmove", arguments, 3);
    }
}

void fill_memory(Ssa *ssa, Location to, SsaNode *byte, SsaNode *size) {
    SsaNode *half = OP2(IOR, byte, OPK(SHL, byte, 8));
    Transfer transfer = {to, to, OP2(IOR, half, OPK(SHL, half, 16))};
    if (!transfer_inline(ssa, transfer, size))
        ssa_call_helper(ssa, unit_of(transfer, 4) == 4 ? "memset4" : "memset", (SsaNode *[]){to.address, byte, size},
                        3);
}
