/* decode.c: bits to moves. */
#include "tta/encoding.h"

uint64_t encoding_get(const uint8_t *word, BitField field) {
    uint64_t value = 0;
    for (int byte = (field.start + field.bits + 7) / 8; byte-- > field.start / 8;)
        value = value << 8 | word[byte];
    return low_bits(value >> field.start % 8, field.bits);
}

static uint32_t extend(uint64_t value, int bits, bool is_signed) {
    uint64_t sign = (uint64_t)is_signed << (bits - 1);
    return (uint32_t)((low_bits(value, bits) ^ sign) - sign);
}

static bool get_terminal(const uint8_t *word, const TerminalField *field, const Bus *bus, Terminal *terminal,
                         int *operation) {
    uint64_t code = encoding_get(word, field->field);
    for (int i = 0; i < field->range_count; i++) {
        const CodeRange *range = &field->ranges[i];
        uint64_t within = code - range->first;
        if (within >= range->count)
            continue;
        *terminal = range->terminal;
        if (terminal->kind == TERMINAL_IMMEDIATE)
            terminal->value = extend(within, bus->immediate_bits, bus->immediate_signed);
        else if (terminal->kind == TERMINAL_REGISTER)
            terminal->index = (int)within;
        else if (range->triggers)
            *operation = (int)within;
        return true;
    }
    return false;
}

static bool get_long_immediate(const Image *image, const uint8_t *word, Instruction *instruction) {
    const Machine *machine = image->machine;
    if (instruction->template >= machine->template_count)
        return false;
    const Template *template = &machine->templates[instruction->template];
    BitField fields[MAX_BUSES + 1];
    uint64_t payload = 0;
    for (int i = encoding_immediate_fields(machine, image->encoding, instruction->template, fields); i-- > 0;)
        payload = payload << fields[i].bits | encoding_get(word, fields[i]);
    instruction->immediate = extend(payload, template->bits, machine->files[template->file].is_signed);
    instruction->immediate_register = (int)(payload >> template->bits);
    return instruction->immediate_register < machine->files[template->file].size;
}

static bool add_move(const Image *image, const uint8_t *word, int index, Instruction *instruction) {
    const Bus *bus = &image->machine->buses[index];
    const MoveSlot *slot = &image->encoding->slots[index];
    int guard = (int)encoding_get(word, slot->guard);
    if (guard == GUARD_NO_MOVE)
        return true;
    Move *move = &instruction->moves[instruction->move_count++];
    *move = (Move){.bus = index, .guard = guard == GUARD_ALWAYS ? NONE : guard - GUARD_FIRST, .operation = NONE};
    return move->guard < bus->guard_count && get_terminal(word, &slot->source, bus, &move->from, &move->operation) &&
           get_terminal(word, &slot->destination, bus, &move->to, &move->operation);
}

bool image_decode(const Image *image, uint32_t address, Instruction *instruction) {
    const Machine *machine = image->machine;
    const uint8_t *word = image->words + encoding_bytes(image->encoding) * address;
    *instruction = (Instruction){
        .moves = instruction->moves,
        .template = (int)encoding_get(word, image->encoding->template) - 1,
        .is_stop = image->stops[address],
    };
    if (instruction->template != NONE && !get_long_immediate(image, word, instruction))
        return false;
    BusSet given_up = instruction->template == NONE ? 0 : machine->templates[instruction->template].buses;
    for (int bus = 0; bus < machine->bus_count; bus++)
        if (!(given_up >> bus & 1) && !add_move(image, word, bus, instruction))
            return false;
    uint32_t note = image->first_note[address];
    for (int i = 0; i < instruction->move_count && note < image->first_note[address + 1]; i++)
        instruction->moves[i].note = image->notes[note++];
    return true;
}
