/* link.c: joins pieces into instructions. */
#include "tta/piece.h"

#define MOVE_AT(piece, index) (&g_array_index((piece)->moves, PieceMove, index))

/* The instructions at its start that can run anywhere: those before its first jump. */
static int movable_length(const Piece *piece) {
    int length = (int)piece->stretch.length;
    for (guint i = 0; i < piece->moves->len; i++)
        length = MOVE_AT(piece, i)->is_jump ? MIN(length, MOVE_AT(piece, i)->time) : length;
    return length;
}

/* Copies the first instructions of the target into the piece's idle delay slots. Returns how many. */
static int fill_delay_slots(Piece *piece, const Piece *target) {
    int count = MIN(piece->idle_slots, movable_length(target));
    for (guint i = 0, moves = target->moves->len; i < moves; i++) {
        PieceMove move = *MOVE_AT(target, i);
        if (move.time >= count)
            continue;
        move.time += (int)piece->stretch.length - count;
        g_array_append_val(piece->moves, move);
    }
    return count;
}

static void resolve_labels(GPtrArray *pieces, const GArray *links, Features features) {
    g_autoptr(GHashTable) jumpers = g_hash_table_new(NULL, NULL);
    EACH_IN(Piece, piece, pieces)
        if (piece->idle_slots && (features & FEATURE_DELAY_SLOTS))
            g_hash_table_insert(jumpers, (void *)piece->last_jump, piece);
    for (guint index = 0; index < links->len; index++) {
        const Link *link = &g_array_index(links, Link, index);
        const Piece *target = *link->piece;
        Piece *jumper = g_hash_table_lookup(jumpers, link->label);
        link->label->address = link->is_loop ? target->stretch.loop_start : target->stretch.start;
        if (jumper && !link->is_loop)
            link->label->address += fill_delay_slots(jumper, target);
    }
}

static int by_time_and_bus(const void *a, const void *b) {
    const PieceMove *first = a, *second = b;
    return first->time != second->time ? first->time - second->time : first->move.bus - second->move.bus;
}

static void write_piece(Arena *arena, const Piece *piece, Instruction *instructions) {
    g_array_sort(piece->moves, by_time_and_bus);
    Move *next = NEW_ARRAY(arena, Move, piece->moves->len);
    for (guint i = 0; i < piece->moves->len; i++) {
        PieceMove move = *MOVE_AT(piece, i);
        Instruction *instruction = &instructions[move.time];
        if (move.label)
            move.move.from.value = move.label->address;
        if (move.template != NONE) {
            instruction->template = move.template;
            instruction->immediate_register = move.move.to.index;
            instruction->immediate = move.move.from.value;
            continue;
        }
        if (!instruction->move_count++)
            instruction->moves = next;
        *next++ = move.move;
    }
    if (piece->ends_in_stop)
        instructions[piece->stretch.length].is_stop = true;
}

void link_pieces(Arena *arena, GPtrArray *pieces, const GArray *links, Features features, Assembly *assembly) {
    uint32_t address = 0;
    EACH_IN(Piece, piece, pieces) {
        piece->stretch.start = address;
        piece->stretch.loop_start += address;
        address += piece->stretch.length + piece->ends_in_stop;
    }
    resolve_labels(pieces, links, features);
    assembly->instruction_count = address;
    assembly->instructions = NEW_ARRAY(arena, Instruction, address);
    for (uint32_t i = 0; i < address; i++)
        assembly->instructions[i].template = NONE;
    assembly->stretches = arena_array(arena, sizeof(Stretch));
    EACH_IN(Piece, piece, pieces) {
        write_piece(arena, piece, &assembly->instructions[piece->stretch.start]);
        Stretch stretch = piece->stretch;
        stretch.length += piece->ends_in_stop;
        if (stretch.length)
            g_array_append_val(assembly->stretches, stretch);
    }
}
