/* builtin.c: strings, printing and `require`, arrays from files, and random numbers.
 *
 * A string exists only at compile time, as its number in a list. A print takes a concatenation apart, so that the
 * numbers in it can come at run time. */
#include "host/decimal.h"
#include "streamit/evaluator.h"
#include "streamit/number_list.h"

#include <math.h>
#include <string.h>

enum { STEPS_A_TEXT = 100 };

typedef struct {
    const Node *node;
    TypeKind kind;
    Number number;
    Mark mark;
} Piece;

typedef struct {
    Piece *pieces;
    int count;
} Text;

Number string_number(Evaluator *ev, const char *text) {
    size_t length = strlen(text);
    void *number;
    spend_steps(ev, (int64_t)length);
    if (g_hash_table_lookup_extended(ev->string_numbers, text, NULL, &number))
        return known(GPOINTER_TO_UINT(number));
    char *copy = arena_copy(ev->arena, text, length + 1);
    g_hash_table_insert(ev->string_numbers, copy, GUINT_TO_POINTER(ev->strings->len));
    g_ptr_array_add(ev->strings, copy);
    return known(ev->strings->len - 1);
}

static bool concatenates(const Node *node) {
    return node->kind == NODE_BINARY && node->type->kind == TYPE_STRING;
}

static size_t count_pieces(const Node *node) {
    return concatenates(node)                 ? count_pieces(node->a) + count_pieces(node->b)
           : node->type->kind == TYPE_COMPLEX ? 3
                                              : 1;
}

static void add_pieces(Evaluator *ev, Node *node, Text *text) {
    spend_steps(ev, STEPS_A_TEXT);
    if (concatenates(node)) {
        add_pieces(ev, node->a, text);
        add_pieces(ev, node->b, text);
        return;
    }
    Complex number = eval_value(ev, node).number;
    bool is_complex = node->type->kind == TYPE_COMPLEX;
    text->pieces[text->count++] = (Piece){node, is_complex ? TYPE_FLOAT : node->type->kind, number.real, mark_here(ev)};
    if (is_complex) {
        text->pieces[text->count++] = (Piece){node, TYPE_STRING, string_number(ev, " "), mark_here(ev)};
        text->pieces[text->count++] = (Piece){node, TYPE_FLOAT, number.imag, mark_here(ev)};
    }
}

static Text eval_text(Evaluator *ev, Node *node) {
    Text text = {0};
    if (!node)
        return text;
    text.pieces = scope_alloc(ev, sizeof(Piece) * count_pieces(node));
    add_pieces(ev, node, &text);
    for (int i = 0; i < text.count; i++)
        text.pieces[i].number = number_since(ev, text.pieces[i].mark, "shown", text.pieces[i].number);
    return text;
}

/* As `print` would show it. `digits` has room for a number and its terminator. */
static const char *spell(Evaluator *ev, const Piece *piece, char *digits) {
    double value = require_known(ev, piece->number, piece->node->loc, "a string that is not printed at once");
    if (piece->kind == TYPE_STRING)
        return ev->strings->pdata[(guint)value];
    if (piece->kind == TYPE_BOOLEAN)
        return value != 0 ? "true" : "false";
    Powers *powers = ev->powers = ev->powers ? ev->powers : NEW(ev->arena, Powers);
    float single = (float)value;
    int32_t whole = (int32_t)convert_constant(SCALAR_INT, value);
    size_t length = piece->kind == TYPE_DOUBLE  ? host_decimal(powers, &value, WEIR_DOUBLE, digits)
                    : piece->kind == TYPE_FLOAT ? host_decimal(powers, &single, WEIR_FLOAT, digits)
                                                : host_decimal(powers, &whole, WEIR_INT, digits);
    digits[length] = '\0';
    return digits;
}

const char *eval_string(Evaluator *ev, Node *node) {
    Scope scope = ev->scope;
    Text text = eval_text(ev, node);
    char digits[DECIMAL_BYTES + 1];
    size_t length = 0;
    for (int i = 0; i < text.count; i++)
        length += text.pieces[i].kind == TYPE_STRING ? strlen(spell(ev, &text.pieces[i], digits)) : DECIMAL_BYTES;
    if (length > MAX_STRING_BYTES)
        eval_fail(ev, node->loc, "this string is too long: the limit is %d KB", MAX_STRING_BYTES >> 10);
    char *joined = scope_alloc(ev, length + 1), *end = joined;
    for (int i = 0; i < text.count; i++)
        end = g_stpcpy(end, spell(ev, &text.pieces[i], digits));
    guint number = (guint)string_number(ev, joined).constant;
    scope_end(ev, scope);
    return ev->strings->pdata[number];
}

static const PrintPart *print_parts(Evaluator *ev, const Text *text) {
    PrintPart *parts = NEW_ARRAY(ev->arena, PrintPart, text->count);
    for (int i = 0; i < text->count; i++) {
        const Piece *piece = &text->pieces[i];
        if (piece->kind == TYPE_STRING)
            parts[i] = (PrintPart){.kind = PRINT_TEXT, .text = ev->strings->pdata[(guint)piece->number.constant]};
        else
            parts[i] = (PrintPart){.kind = piece->kind == TYPE_BOOLEAN ? PRINT_BOOLEAN : PRINT_NUMBER,
                                   .value = number_code(ev, scalar_of(piece->kind), piece->number)};
    }
    return parts;
}

/* Writes a print for each text that the strings from piece `first` on can make. */
static void write_print(Evaluator *ev, const Node *node, const Text *text, int first) {
    while (first < text->count && !(text->pieces[first].kind == TYPE_STRING && text->pieces[first].number.code))
        first++;
    if (first == text->count) {
        spend_steps(ev, (int64_t)STEPS_A_TEXT * text->count);
        Stmt *print = emit(ev, STMT_PRINT, NULL);
        print->parts = print_parts(ev, text);
        print->part_count = text->count;
        print->newline = node->newline;
        return;
    }
    Piece *piece = &text->pieces[first];
    Number string = piece->number;
    const GArray *candidates = number_candidates(ev, string, piece->node->loc, "a string");
    Standing outer = ev->at;
    for (guint i = 0; i < candidates->len; i++) {
        piece->number = known(g_array_index(candidates, double, i));
        enter_block(ev, &emit(ev, STMT_IF, int_apply(ev, OP_EQ, string, piece->number).code)->body);
        write_print(ev, node, text, first + 1);
        ev->at = outer;
    }
    piece->number = string;
}

void eval_print(Evaluator *ev, Node *node) {
    const char *what = "what is printed while the graph is built";
    Text text = eval_text(ev, node->a);
    if (ev->at.firing) {
        write_print(ev, node, &text, 0);
        return;
    }
    if (ev->at.depth > 0)
        fail_unknown(ev, NULL, node->loc, what);
    for (int i = 0; i < text.count; i++)
        require_known(ev, text.pieces[i].number, text.pieces[i].node->loc, what);
    if (ev->program->init_prints->len == MAX_INIT_PRINTS)
        eval_fail(ev, node->loc, "more than %d prints come while the graph is built; does this loop ever end?",
                  MAX_INIT_PRINTS);
    InitPrint print = {print_parts(ev, &text), text.count, node->newline};
    g_array_append_val(ev->program->init_prints, print);
}

void eval_require(Evaluator *ev, Node *node) {
    Number holds = eval_number(ev, node->a);
    if (!holds.code && holds.constant != 0)
        return;
    Mark mark = mark_here(ev);
    Text text = eval_text(ev, node->b);
    GString *message = arena_string(ev->arena);
    char digits[DECIMAL_BYTES + 1];
    for (int i = 0; i < text.count; i++)
        g_string_append(message, text.pieces[i].number.code ? "the value given" : spell(ev, &text.pieces[i], digits));
    spend_memory(ev, (int64_t)message->len);
    /* In the message of a check, a pair of braces would stand for a number. */
    g_string_replace(message, "{}", "{ }", 0);
    emit_check(ev, node->loc, number_since(ev, mark, "holds", holds), known(0), "%s", message->str);
}

static Loc position_in(const Source *source, const char *at) {
    Loc loc = {source, 1, 1};
    for (const char *before = source->text; before < at; before = g_utf8_next_char(before)) {
        loc.line += *before == '\n';
        loc.column = *before == '\n' ? 1 : loc.column + 1;
    }
    return loc;
}

/* Filters that are added many times read their file once. */
static const Source *data_file(Evaluator *ev, const char *path, Loc loc) {
    const Source *source = g_hash_table_lookup(ev->data_files, path);
    if (source)
        return source;
    if (ev->trying || !(source = source_read(ev->loader, path, MAX_DATA_BYTES, loc)))
        longjmp(*ev->escape, 1);
    spend_memory(ev, (int64_t)strlen(source->text));
    g_hash_table_insert(ev->data_files, (char *)path, (void *)source);
    return source;
}

Place eval_read_array(Evaluator *ev, Node *node) {
    const char *path = eval_string(ev, node->a);
    const Shape *element = shape_of(ev, node->type->element);
    int count = eval_known_int(ev, node->b, "the count");
    Place array = place_new(ev, shape_array(ev, element, count, node->b->loc), "numbers");
    const Source *source = data_file(ev, path, node->a->loc);
    const char *at = source->text;
    for (int i = 0; i < count; i++) {
        const char *start = at + strspn(at, " \t\n");
        if (!*start)
            eval_fail(ev, node->loc, "'%s' holds only %d of the %d numbers that are wanted", path, i, count);
        char *end;
        double number = g_ascii_strtod(start, &end), kept = convert_constant(element->item_cell, number);
        if (end == start || (*end && !g_ascii_isspace(*end)) || (element->kind == TYPE_INT && kept != number))
            eval_fail(ev, position_in(source, start), "this is not %s",
                      element->kind == TYPE_INT ? "an int" : "a number");
        array.columns->values[i] = kept;
        spend_steps(ev, end - at);
        at = end;
    }
    return array;
}

Place eval_read_list(Evaluator *ev, Node *node) {
    const Source *source = data_file(ev, eval_string(ev, node->a), visible_loc(ev, node->a->loc));
    const Shape *element = shape_of(ev, node->type->element);
    spend_steps(ev, (int64_t)strlen(source->text));
    NumberList list = number_list_parse(ev->arena, source, element->kind == TYPE_COMPLEX);
    if (list.problem)
        eval_fail(ev, node->loc, "%s", list.problem);
    spend_memory(ev, (int64_t)sizeof(double) * list.cells->len);
    int count = (int)list.cells->len / element->cells;
    Place array = place_new(ev, shape_array(ev, element, count, node->loc), "numbers");
    for (int i = 0; i < count * element->cells; i++)
        array.columns[i % element->cells].values[i / element->cells] = (float)g_array_index(list.cells, double, i);
    return array;
}

/* Folds the high bits into the low ones, with a shift that brings in zeros. */
static Number fold_bits(Evaluator *ev, Number bits, int shift) {
    bits = number_share(ev, "bits", bits);
    Number high = int_apply(ev, OP_BIT_AND, int_apply(ev, OP_SHR, bits, known(shift)), known(UINT32_MAX >> shift));
    return int_apply(ev, OP_BIT_XOR, bits, high);
}

static Number scramble(Evaluator *ev, Number bits) {
    bits = int_apply(ev, OP_MUL, fold_bits(ev, bits, 16), known(0x7FEB352D));
    bits = int_apply(ev, OP_MUL, fold_bits(ev, bits, 15), known(0x2C1B3C6D));
    return fold_bits(ev, bits, 16);
}

void bind_random_state(Evaluator *ev) {
    Place state = place_new(ev, ev->basic_shapes[TYPE_INT], "random");
    place_store(ev, &state, scramble(ev, known(ev->stream_count)));
    scope_bind(ev, ev->unit->random_state, state);
}

/* A scrambled counter, since firings that only count can still run side by side. */
Number eval_random(Evaluator *ev) {
    enum { FRACTION_BITS = 24 };
    const Place *state = &ev->bindings[ev->unit->random_state->id]->place;
    spend_steps(ev, 12);
    place_store(ev, state, int_apply(ev, OP_ADD, place_load(ev, state), known(0x61C88647)));
    Number bits = int_apply(ev, OP_BIT_AND, scramble(ev, place_load(ev, state)), known((1 << FRACTION_BITS) - 1));
    return number_apply(ev, OP_MUL, SCALAR_FLOAT, number_convert(ev, SCALAR_FLOAT, bits),
                        known(ldexp(1, -FRACTION_BITS)));
}
