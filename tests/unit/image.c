/* image.c: instructions come back from their bits, images from their bytes, and listings read as they should. */
#include "descriptions.h"

#include "tta/encoding.h"
#include "tta/listing.h"

#include <string.h>

enum { RANDOM_INSTRUCTIONS = 100 };

static const SourceLine call_line = {"unit/image.c", "main", 1, false, NULL};
static const SourceLine library_line = {"\xff.c", "memcpy", 7, true, &call_line};

static Assembly *assembly_new(Arena *arena, const Machine *machine, uint32_t count) {
    Sequential *code = sequential_new(arena, machine);
    Assembly assembly = {code, NEW_ARRAY(arena, Instruction, count), count,
                         NEW_ARRAY(arena, Contents, machine->memory_count), arena_array(arena, sizeof(Stretch))};
    for (uint32_t i = 0; i < count; i++)
        assembly.instructions[i] = (Instruction){.moves = NEW_ARRAY(arena, Move, machine->bus_count), .template = NONE};
    return CLONE(arena, Assembly, &assembly);
}

static int below(GRand *random, int count) {
    return g_rand_int_range(random, 0, count);
}

static uint32_t random_immediate(GRand *random, int bits, bool is_signed) {
    uint32_t word = g_rand_int(random);
    return is_signed ? (uint32_t)((int32_t)word >> (32 - bits)) : word >> (32 - bits);
}

/* Any port of the machine. */
static Terminal random_port(GRand *random, const Machine *machine, bool is_input) {
    int owner = below(random, machine->file_count + machine->unit_count);
    if (owner < machine->unit_count) {
        int port = below(random, machine->units[owner].port_count);
        return (Terminal){TERMINAL_PORT, owner, port, machine->units[owner].ports[port].socket, 0};
    }
    const RegisterFile *file = &machine->files[owner -= machine->unit_count];
    int ports = is_input ? file->write_count : file->read_count;
    if (ports == 0)
        return random_port(random, machine, is_input);
    return (Terminal){TERMINAL_REGISTER, owner, below(random, file->size),
                      (is_input ? file->writes : file->reads)[below(random, ports)], 0};
}

static bool pick_port(GRand *random, const Machine *machine, int bus, bool is_input, Terminal *terminal) {
    for (int tries = 0; tries < 5; tries++) {
        *terminal = random_port(random, machine, is_input);
        if (machine->sockets[terminal->socket].is_input == is_input &&
            machine->sockets[terminal->socket].buses >> bus & 1)
            return true;
    }
    return false;
}

static void add_random_move(GRand *random, const Machine *machine, int index, Instruction *instruction) {
    const Bus *bus = &machine->buses[index];
    const SourceLine *lines[] = {NULL, &call_line, &library_line};
    Move move = {index, below(random, bus->guard_count + 1) - 1, .operation = NONE,
                 .note = {lines[below(random, 3)], below(random, 2), below(random, 2), below(random, 2)}};
    if (bus->immediate_bits && below(random, 3) == 0)
        move.from = (Terminal){TERMINAL_IMMEDIATE, NONE, NONE, NONE,
                               random_immediate(random, bus->immediate_bits, bus->immediate_signed)};
    else if (!pick_port(random, machine, index, false, &move.from))
        return;
    if (!pick_port(random, machine, index, true, &move.to))
        return;
    if (move.to.kind == TERMINAL_PORT && move.to.index == machine->units[move.to.owner].trigger)
        move.operation = below(random, machine->units[move.to.owner].operation_count);
    instruction->moves[instruction->move_count++] = move;
}

static void fill_at_random(GRand *random, const Machine *machine, Instruction *instruction) {
    if ((instruction->is_stop = below(random, 20) == 0))
        return;
    BusSet given_up = 0;
    instruction->template = below(random, machine->template_count + 1) - 1;
    if (instruction->template != NONE) {
        const Template *template = &machine->templates[instruction->template];
        instruction->immediate = random_immediate(random, template->bits, machine->files[template->file].is_signed);
        instruction->immediate_register = below(random, machine->files[template->file].size);
        given_up = template->buses;
    }
    for (int bus = 0; bus < machine->bus_count; bus++)
        if (!(given_up >> bus & 1))
            add_random_move(random, machine, bus, instruction);
}

static void check_same_line(const SourceLine *a, const SourceLine *b) {
    g_assert_cmpint(!a, ==, !b);
    if (!a || !b)
        return;
    g_assert_cmpstr(a->file, ==, b->file);
    g_assert_cmpstr(a->function, ==, b->function);
    g_assert_true(a->line == b->line && a->in_library == b->in_library);
    check_same_line(a->inlined_at, b->inlined_at);
}

static void check_decodes_to(const Image *image, const Assembly *assembly) {
    g_assert_cmpuint(image->instruction_count, ==, assembly->instruction_count);
    for (uint32_t address = 0; address < assembly->instruction_count; address++) {
        Move moves[MAX_BUSES];
        Instruction got = {.moves = moves}, wanted = assembly->instructions[address];
        g_assert_true(image_decode(image, address, &got));
        g_assert_true(got.template == wanted.template && got.is_stop == wanted.is_stop);
        g_assert_true(got.immediate == wanted.immediate && got.immediate_register == wanted.immediate_register);
        g_assert_cmpint(got.move_count, ==, wanted.move_count);
        for (int i = 0; i < got.move_count; i++) {
            g_assert_cmpmem(&moves[i], offsetof(Move, operation) + sizeof(int), &wanted.moves[i],
                            offsetof(Move, operation) + sizeof(int));
            MoveNote a = moves[i].note, b = wanted.moves[i].note;
            g_assert_true(a.speculative == b.speculative && a.is_slot == b.is_slot &&
                          a.counts_as_float == b.counts_as_float);
            check_same_line(a.line, b.line);
        }
    }
}

static void test_random_instructions(void) {
    Arena *arena = arena_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    GPtrArray *machines = many_machines(arena);
    EACH_IN(const Machine, machine, machines) {
        Assembly *assembly = assembly_new(arena, machine, RANDOM_INSTRUCTIONS);
        for (int i = 0; i < RANDOM_INSTRUCTIONS; i++)
            fill_at_random(random, machine, &assembly->instructions[i]);
        const Image *image = image_encode(arena, diags_new(arena), assembly);
        check_decodes_to(image, assembly);
        check_decodes_to(image_unpack(arena, machine, image_pack(arena, image)), assembly);
    }
    arena_free(arena);
}

/* For tiny: a prologue, a loop, and a stop. */
static Assembly *small_program(Arena *arena) {
    const Machine *tiny = must_load(arena, "tiny");
    Assembly *assembly = assembly_new(arena, tiny, 4);
    Instruction *at = assembly->instructions;
    Terminal r3 = {TERMINAL_REGISTER, 0, 3, tiny->files[0].reads[0], 0};
    at[0].moves[at[0].move_count++] =
        (Move){0, NONE, {.value = -5}, {TERMINAL_PORT, .index = 1}, NONE, {.line = &library_line}};
    at[0].template = 0;
    at[0].immediate = 0xdeadbeef;
    at[1].moves[at[1].move_count++] = (Move){0, NONE, r3, {.kind = TERMINAL_PORT}, 1, {.line = &call_line}};
    at[2].moves[at[2].move_count++] =
        (Move){1, 3, {.value = 2}, {TERMINAL_PORT, .owner = tiny->control}, .operation = 0};
    at[3].is_stop = true;

    Sequential *code = (Sequential *)assembly->code;
    code->constants_start = 256;
    code->constants_end = 260;
    Subroutine *subroutine = subroutine_new(code, "main");
    subroutine->line = &call_line;
    CodeBlock *block = block_new(code, subroutine);
    block->frequency = 2.5;
    block->notes = "unrolled 2 times";
    Stretch stretches[] = {{subroutine, block, 0, 3, 1, 2, 3, "the unit 'alu'", 4, 5},
                           {subroutine, .start = 3, .length = 1}};
    g_array_append_vals(assembly->stretches, stretches, 2);
    assembly->contents[0] = (Contents){arena_alloc(arena, 4096), 4096};
    assembly->contents[0].bytes[258] = 9;
    return assembly;
}

static void test_listing(void) {
    Arena *arena = arena_new();
    GString *text = arena_string(arena);
    listing_append_image(text, image_encode(arena, diags_new(arena), small_program(arena)));
    g_assert_cmpstr(text->str, ==,
                    "# 4 instructions of 60 bits for tiny, with 2 delay slots\n"
                    "# buses: b0, b1\n"
                    "# data: 4096 bytes of static data\n"
                    "\n"
                    "main:\n"
                    "        # unrolled 2 times\n"
                    "        # image.c:1: /* image.c: instructions come back from their bits, images from their bytes, "
                    "and listings read as th\n"
                    "     0  -5 -> alu.in2 [long.0 = 0xdeadbeef]\n"
                    "main.1:\n"
                    "        # loop: 2 cycles a trip, 3 trips at once; bound by the unit 'alu'\n"
                    "     1  r.3 -> alu.in1.sub\n"
                    "     2  ..., !flag.1 main.1+1 -> control.in1.jump\n"
                    "main.3:\n"
                    "     3  (never reached)\n");
    arena_free(arena);
}

static void test_packing(void) {
    Arena *arena = arena_new();
    const Image *image = image_encode(arena, diags_new(arena), small_program(arena));
    GBytes *bytes = image_pack(arena, image);
    const Image *copy = image_unpack(arena, image->machine, bytes);
    g_assert_cmpmem(copy->contents[0].bytes, copy->contents[0].size, image->contents[0].bytes, 4096);
    g_assert_true(copy->constants_start == 256 && copy->constants_end == 260);
    const Stretch *stretch = (const Stretch *)copy->stretches->data;
    g_assert_true(stretch->spills == 4 && stretch->reloads == 5 && stretch->length == 3 &&
                  stretch->block->frequency == 2.5);
    g_assert_true(stretch[1].subroutine == stretch->subroutine && !stretch[1].block);
    g_assert_true(stretch->subroutine->line == copy->notes[1].line);
    GString *first = arena_string(arena), *second = arena_string(arena);
    listing_append_image(first, image);
    listing_append_image(second, copy);
    g_assert_cmpstr(first->str, ==, second->str);

    g_assert_null(image_unpack(arena, must_load(arena, "tta"), bytes));
    for (gsize size = g_bytes_get_size(bytes), i = 0; i < size; i += 7) {
        uint8_t *data = arena_copy(arena, g_bytes_get_data(bytes, NULL), size);
        g_autoptr(GBytes) cut = g_bytes_new(data, i);
        data[i] ^= 1;
        g_autoptr(GBytes) flipped = g_bytes_new(data, size);
        g_assert_null(image_unpack(arena, image->machine, cut));
        g_assert_null(image_unpack(arena, image->machine, flipped));
    }
    arena_free(arena);
}

static void test_meaningless_bits(void) {
    Arena *arena = arena_new();
    Image *image = image_encode(arena, diags_new(arena), small_program(arena));
    memset(image->words, 0xff, encoding_bytes(image->encoding));
    Move moves[MAX_BUSES];
    g_assert_false(image_decode(image, 0, &(Instruction){.moves = moves}));
    arena_free(arena);
}

static void test_too_big(void) {
    Arena *arena = arena_new();
    Diags *diags = diags_new(arena);
    Assembly *assembly = assembly_new(arena, must_load(arena, "machines/assorted.json"), 4097);
    assembly->contents[1].size = 1040;
    g_assert_null(image_encode(arena, diags, assembly));
    g_assert_nonnull(strstr(diags->text->str, "the program has 4097 instructions, and 'everything' holds 4096"));
    g_assert_nonnull(strstr(diags->text->str, "the program has 1040 bytes of data for 'slow', which holds 1024"));
    arena_free(arena);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/image/random_instructions", test_random_instructions);
    g_test_add_func("/image/listing", test_listing);
    g_test_add_func("/image/packing", test_packing);
    g_test_add_func("/image/meaningless_bits", test_meaningless_bits);
    g_test_add_func("/image/too_big", test_too_big);
    return g_test_run();
}
