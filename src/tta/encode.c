/* encode.c: moves to bits. */
#include "tta/encoding.h"
#include "tta/listing.h"

#include <inttypes.h>

/* Into bits that are still 0. No field has more than 56. */
static void put_bits(uint8_t *word, BitField field, uint64_t value) {
    value = low_bits(value, field.bits) << field.start % 8;
    for (uint8_t *byte = word + field.start / 8; value; value >>= 8)
        *byte++ |= (uint8_t)value;
}

/* Which of the range's codes it is. Past the range's count if it is none of them. */
static uint64_t code_within(const CodeRange *range, const Bus *bus, const Terminal *terminal, int operation) {
    if (range->terminal.kind != terminal->kind)
        return UINT64_MAX;
    if (terminal->kind == TERMINAL_IMMEDIATE)
        return immediate_fits(terminal->value, bus->immediate_bits, bus->immediate_signed)
                   ? low_bits(terminal->value, bus->immediate_bits)
                   : UINT64_MAX;
    if (range->terminal.owner != terminal->owner)
        return UINT64_MAX;
    if (terminal->kind == TERMINAL_REGISTER)
        return range->terminal.socket == terminal->socket ? (uint64_t)terminal->index : UINT64_MAX;
    if (range->terminal.index != terminal->index)
        return UINT64_MAX;
    return range->triggers ? (uint64_t)operation : 0;
}

static bool put_terminal(uint8_t *word, const TerminalField *field, const Bus *bus, const Terminal *terminal,
                         int operation) {
    for (const CodeRange *range = field->ranges; range < field->ranges + field->range_count; range++) {
        uint64_t code = code_within(range, bus, terminal, operation);
        if (code < range->count) {
            put_bits(word, field->field, range->first + code);
            return true;
        }
    }
    return false;
}

/* Returns why it cannot be encoded, or NULL. `taken` are the buses that it may not use. */
static const char *put_move(const Image *image, uint8_t *word, const Move *move, BusSet taken) {
    const Bus *bus = &image->machine->buses[move->bus];
    const MoveSlot *slot = &image->encoding->slots[move->bus];
    if (taken >> move->bus & 1)
        return "its bus is taken, or out of order";
    if (move->guard < NONE || move->guard >= bus->guard_count)
        return "its bus has no such guard";
    put_bits(word, slot->guard, move->guard == NONE ? GUARD_ALWAYS : GUARD_FIRST + move->guard);
    if (!put_terminal(word, &slot->source, bus, &move->from, NONE))
        return "its bus cannot carry that source";
    return put_terminal(word, &slot->destination, bus, &move->to, move->operation)
               ? NULL
               : "its bus does not reach that destination";
}

static bool put_long_immediate(const Image *image, uint8_t *word, const Instruction *instruction) {
    const Template *template = &image->machine->templates[instruction->template];
    const RegisterFile *file = &image->machine->files[template->file];
    put_bits(word, image->encoding->template, instruction->template + 1);
    uint64_t payload = low_bits(instruction->immediate, template->bits) | (uint64_t)instruction->immediate_register
                                                                              << template->bits;
    BitField fields[MAX_BUSES + 1];
    for (int i = 0, count = encoding_immediate_fields(image->machine, image->encoding, instruction->template, fields);
         i < count; i++) {
        put_bits(word, fields[i], payload);
        payload >>= fields[i].bits;
    }
    return immediate_fits(instruction->immediate, template->bits, file->is_signed) &&
           instruction->immediate_register >= 0 && instruction->immediate_register < file->size;
}

static void put_instruction(const Image *image, uint32_t address, const Instruction *instruction) {
    const Machine *machine = image->machine;
    uint8_t *word = image->words + encoding_bytes(image->encoding) * address;
    BusSet taken = 0;
    if (instruction->template != NONE) {
        if (!put_long_immediate(image, word, instruction))
            g_error("instruction %u: the template '%s' cannot write %#x to register %d", address,
                    machine->templates[instruction->template].name, instruction->immediate,
                    instruction->immediate_register);
        taken = machine->templates[instruction->template].buses;
    }
    for (int i = 0; i < instruction->move_count; i++) {
        const Move *move = &instruction->moves[i];
        const char *why = put_move(image, word, move, taken);
        if (why) {
            GString *text = g_string_new(NULL);
            listing_append_move(text, machine, move);
            g_error("instruction %u: '%s' on %s has no encoding: %s", address, text->str,
                    machine->buses[move->bus].name, why);
        }
        taken |= UINT64_MAX >> (MAX_BUSES - 1 - move->bus);
        image->notes[image->first_note[address] + i] = move->note;
    }
    image->stops[address] = instruction->is_stop;
}

static bool check_room(Diags *diags, const Assembly *assembly) {
    const Machine *machine = assembly->code->machine;
    int errors = diags->errors;
    if (assembly->instruction_count > machine->instructions)
        diag_error(diags, (Loc){0}, "too little instruction memory: the program has %u instructions, and '%s' holds %u",
                   assembly->instruction_count, machine->name, machine->instructions);
    for (int i = 0; i < machine->memory_count; i++)
        if (assembly->contents[i].size > machine->memories[i].bytes)
            diag_error(diags, (Loc){0},
                       "too little memory: the program has %u bytes of data for '%s', which holds %" PRIu64,
                       assembly->contents[i].size, machine->memories[i].name, machine->memories[i].bytes);
    return diags->errors == errors;
}

static bool reads_heap_start(const Step *step) {
    return step->kind == STEP_OPERATE && step->operation->flags & OP_LOADS && step->access.memory == 0 &&
           step->inputs->kind == OPERAND_CONSTANT && step->inputs->value == HEAP_START_ADDRESS;
}

/* Whatever takes from the heap or the stack first looks where the heap ends. */
static bool uses_free_memory(const Sequential *code) {
    EACH_IN(Subroutine, subroutine, code->subroutines)
        EACH_IN(CodeBlock, block, subroutine->blocks)
            EACH_IN(Step, step, block->steps)
                if (reads_heap_start(step))
                    return true;
    return !machine_has_immediate(code->machine, HEAP_START_ADDRESS); /* then that address is no constant */
}

void image_set_instructions(Arena *arena, Image *image, const Instruction *instructions) {
    const uint32_t count = image->instruction_count;
    image->encoding = encoding_new(arena, image->machine);
    image->instruction_bits = image->encoding->bits;
    image->words = arena_alloc(arena, encoding_bytes(image->encoding) * count);
    image->first_note = NEW_ARRAY(arena, uint32_t, count + 1);
    image->stops = NEW_ARRAY(arena, bool, count);
    for (uint32_t i = 0; i < count; i++)
        image->first_note[i + 1] = image->first_note[i] + instructions[i].move_count;
    image->notes = NEW_ARRAY(arena, MoveNote, image->first_note[count]);
    for (uint32_t i = 0; i < count; i++)
        put_instruction(image, i, &instructions[i]);
}

Image *image_encode(Arena *arena, Diags *diags, const Assembly *assembly) {
    if (!check_room(diags, assembly))
        return NULL;
    const Sequential *code = assembly->code;
    Image image = {
        .machine = code->machine,
        .instruction_count = assembly->instruction_count,
        .contents = assembly->contents,
        .constants_start = code->constants_start,
        .constants_end = code->constants_end,
        .calls_host = code->calls_host,
        .uses_free_memory = uses_free_memory(code),
        .stretches = assembly->stretches,
    };
    image_set_instructions(arena, &image, assembly->instructions);
    return CLONE(arena, Image, &image);
}
