/* read_definition.c: parses the body of an operation, which is assignments of C expressions on unsigned words. */
#include "machine/reader.h"

#include "base/suggest.h"
#include "machine/definition.h"

#include <string.h>

enum { MAX_NESTING = 100 };

typedef struct {
    Document *document;
    Definition *definition;
    GHashTable *values; /* from a name to its node, plus 1 */
    Entry lines;
    int line, nesting;
    const char *at;          /* the next token, in that line */
    const Operation *access; /* the load or store, once there is one */
} BodyParser;

enum { SWAPPED = 1, NEGATED = 2, LOGICAL = 4 };

/* Longer spellings come before those that begin them. */
static const struct {
    const char *text;
    int precedence;
    Opcode code;
    int form;
} operators[] = {
    {"||", 1, OPCODE_IOR, LOGICAL},
    {"&&", 2, OPCODE_AND, LOGICAL},
    {"|", 3, OPCODE_IOR, 0},
    {"^", 4, OPCODE_XOR, 0},
    {"&", 5, OPCODE_AND, 0},
    {"==", 6, OPCODE_EQ, 0},
    {"!=", 6, OPCODE_NE, 0},
    {"<<", 8, OPCODE_SHL, 0},
    {">>", 8, OPCODE_SHRU, 0},
    {"<=", 7, OPCODE_GTU, NEGATED},
    {">=", 7, OPCODE_GTU, SWAPPED | NEGATED},
    {"<", 7, OPCODE_GTU, SWAPPED},
    {">", 7, OPCODE_GTU, 0},
    {"+", 9, OPCODE_ADD, 0},
    {"-", 9, OPCODE_SUB, 0},
    {"*", 10, OPCODE_MUL, 0},
    {"/", 10, OPCODE_DIVU, 0},
    {"%", 10, OPCODE_MODU, 0},
};

/* ---- Tokens ---- */

static Loc here(const BodyParser *parser) {
    Loc loc = entry_at(parser->document, parser->lines, parser->line).loc;
    loc.column += 1 + (int)(parser->at - parser->definition->lines[parser->line]);
    return loc;
}

static void pass(BodyParser *parser, size_t length) {
    parser->at += length;
    for (;;) {
        parser->at += strspn(parser->at, " \t\r\n");
        if (*parser->at || parser->line + 1 == parser->definition->line_count)
            return;
        parser->at = parser->definition->lines[++parser->line];
    }
}

static bool accept_token(BodyParser *parser, const char *text) {
    bool found = g_str_has_prefix(parser->at, text);
    if (found)
        pass(parser, strlen(text));
    return found;
}

static void expect_token(BodyParser *parser, const char *text) {
    if (!accept_token(parser, text))
        document_fail(parser->document, here(parser), "expected '%s'", text);
}

/* A name or a number. */
static const char *take_word(BodyParser *parser, const char *expected) {
    size_t length = strspn(parser->at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    if (length == 0)
        document_fail(parser->document, here(parser), "expected %s", expected);
    const char *word = arena_printf(parser->document->arena, "%.*s", (int)length, parser->at);
    pass(parser, length);
    return word;
}

static int next_operator(const BodyParser *parser) {
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        if (g_str_has_prefix(parser->at, operators[i].text))
            return (int)i;
    return NONE;
}

/* ---- Nodes ---- */

static int add_node(BodyParser *parser, DefinedNode node) {
    Definition *definition = parser->definition;
    for (int i = 0; i < definition->node_count; i++)
        if (memcmp(&definition->nodes[i], &node, sizeof node) == 0)
            return i;
    if (definition->node_count == MAX_DEFINITION_NODES)
        document_fail(parser->document, here(parser), "the body is too long: the limit is %d values",
                      MAX_DEFINITION_NODES);
    definition->nodes[definition->node_count] = node;
    return definition->node_count++;
}

static int leaf(BodyParser *parser, DefinedKind kind, uint32_t value) {
    return add_node(parser, (DefinedNode){.kind = kind, .value = value});
}

static int operate(BodyParser *parser, Opcode code, int a, int b, int c) {
    DefinedNode node = {DEFINED_OPERATE, code, {a, b, c}};
    const DefinedNode *nodes = parser->definition->nodes;
    for (int i = 0; i < 3; i++)
        if (i < base_operations[code].inputs && nodes[node.arguments[i]].kind != DEFINED_CONSTANT)
            return add_node(parser, node);
    return leaf(parser, DEFINED_CONSTANT, operation_result(code, nodes[a].value, nodes[b].value, nodes[c].value));
}

static int with_constant(BodyParser *parser, Opcode code, int node, uint32_t value) {
    return operate(parser, code, node, leaf(parser, DEFINED_CONSTANT, value), 0);
}

static int apply(BodyParser *parser, int which, int left, int right) {
    int form = operators[which].form;
    if (form & LOGICAL) {
        left = with_constant(parser, OPCODE_NE, left, 0);
        right = with_constant(parser, OPCODE_NE, right, 0);
    }
    int node = operate(parser, operators[which].code, form & SWAPPED ? right : left, form & SWAPPED ? left : right, 0);
    return form & NEGATED ? with_constant(parser, OPCODE_XOR, node, 1) : node;
}

static int value_of(BodyParser *parser, const char *name, Loc loc) {
    int node = GPOINTER_TO_INT(g_hash_table_lookup(parser->values, name)) - 1;
    if (node >= 0)
        return node;
    Suggestion near = {.wanted = name};
    suggestion_offer_keys(&near, parser->values);
    document_fail(parser->document, loc, "'%s' has been given no value%s", name,
                  suggestion_text(parser->document->arena, &near));
}

static void assign(BodyParser *parser, const char *name, int node) {
    g_hash_table_insert(parser->values, (void *)name, GINT_TO_POINTER(node + 1));
}

/* ---- Expressions ---- */

static int parse_expression(BodyParser *parser);

static void nest(BodyParser *parser) {
    if (++parser->nesting > MAX_NESTING)
        document_fail(parser->document, here(parser), "the expression is nested too deeply");
}

static int parse_number(BodyParser *parser, const char *word, Loc loc) {
    char *end;
    guint64 value = g_ascii_strtoull(word, &end, 0);
    if (value > UINT32_MAX || end[g_ascii_tolower(*end) == 'u'])
        document_fail(parser->document, loc, "'%s' is not a number of 32 bits", word);
    return leaf(parser, DEFINED_CONSTANT, (uint32_t)value);
}

static int add_access(BodyParser *parser, const Operation *operation, const int *arguments, Loc loc) {
    if (parser->access)
        document_fail(parser->document, loc, "a body may have only one load or store");
    if (parser->definition->state_count)
        document_fail(parser->document, loc, "an operation that has state cannot load or store");
    parser->access = operation;
    DefinedNode node = {DEFINED_OPERATE, operation->code, {arguments[0], arguments[1], 0}};
    return parser->definition->access = add_node(parser, node);
}

static int parse_call(BodyParser *parser, const char *name, Loc loc, bool is_statement) {
    const Operation *operation = &base_operations[document_find(parser->document, loc, "base operation",
                                                                NAMED(base_operations, OPCODE_CUSTOM), name)];
    if (operation->flags & (OP_EFFECT | OP_CONTROL))
        document_fail(parser->document, loc, "a body can only compute, load and store, so it cannot use '%s'", name);
    if (is_statement == (operation->outputs > 0))
        document_fail(parser->document, loc,
                      is_statement ? "the value of '%s' must be assigned" : "'%s' gives no value", name);
    int arguments[3] = {0}, count = 0;
    do
        arguments[count++] = parse_expression(parser);
    while (count < operation->inputs && accept_token(parser, ","));
    if (count < operation->inputs || *parser->at == ',')
        document_fail(parser->document, loc, "'%s' takes %d argument%s", name, operation->inputs,
                      operation->inputs == 1 ? "" : "s");
    expect_token(parser, ")");
    if (operation_bytes(operation))
        return add_access(parser, operation, arguments, loc);
    return operate(parser, operation->code, arguments[0], arguments[1], arguments[2]);
}

static int parse_primary(BodyParser *parser) {
    if (accept_token(parser, "(")) {
        int node = parse_expression(parser);
        expect_token(parser, ")");
        return node;
    }
    Loc loc = here(parser);
    const char *word = take_word(parser, "a value");
    if (g_ascii_isdigit(*word))
        return parse_number(parser, word, loc);
    return accept_token(parser, "(") ? parse_call(parser, word, loc, false) : value_of(parser, word, loc);
}

static int parse_unary(BodyParser *parser) {
    if (g_str_has_prefix(parser->at, "--") || g_str_has_prefix(parser->at, "++"))
        document_fail(parser->document, here(parser), "a body has no '%.2s'", parser->at);
    char sign = *parser->at;
    if (sign != '-' && sign != '~' && sign != '!')
        return parse_primary(parser);
    pass(parser, 1);
    nest(parser);
    int node = parse_unary(parser);
    parser->nesting--;
    if (sign == '-')
        return operate(parser, OPCODE_NEG, node, 0, 0);
    return sign == '~' ? with_constant(parser, OPCODE_XOR, node, UINT32_MAX)
                       : with_constant(parser, OPCODE_EQ, node, 0);
}

static int parse_binary(BodyParser *parser, int precedence) {
    int node = parse_unary(parser);
    for (int which; (which = next_operator(parser)) != NONE && operators[which].precedence >= precedence;) {
        pass(parser, strlen(operators[which].text));
        node = apply(parser, which, node, parse_binary(parser, operators[which].precedence + 1));
    }
    return node;
}

static int parse_choice(BodyParser *parser, int condition) {
    int yes = parse_expression(parser);
    expect_token(parser, ":");
    int no = parse_expression(parser);
    const DefinedNode *known = &parser->definition->nodes[condition];
    if (known->kind == DEFINED_CONSTANT)
        return known->value ? yes : no;
    return add_node(parser, (DefinedNode){DEFINED_SELECT, 0, {condition, yes, no}});
}

static int parse_expression(BodyParser *parser) {
    nest(parser);
    int node = parse_binary(parser, 1);
    if (accept_token(parser, "?"))
        node = parse_choice(parser, node);
    parser->nesting--;
    return node;
}

static void parse_assignment(BodyParser *parser, const char *name, Loc loc) {
    int which = next_operator(parser);
    bool is_compound =
        which != NONE && !operators[which].form && !(base_operations[operators[which].code].flags & OP_TESTS);
    expect_token(parser, is_compound ? arena_printf(parser->document->arena, "%s=", operators[which].text) : "=");
    int node = parse_expression(parser);
    assign(parser, name, is_compound ? apply(parser, which, value_of(parser, name, loc), node) : node);
}

static void parse_statement(BodyParser *parser) {
    Loc loc = here(parser);
    if (g_ascii_isdigit(*parser->at))
        document_fail(parser->document, loc, "expected a name to assign to");
    const char *name = take_word(parser, "a name to assign to");
    if (accept_token(parser, "("))
        parse_call(parser, name, loc, true);
    else
        parse_assignment(parser, name, loc);
    if (*parser->at)
        expect_token(parser, ";");
}

/* ---- The definition ---- */

/* Returns their number. No name may be in `taken`, which they join. */
static int read_names(Document *document, Entry list, int most, const char **names, GHashTable *taken) {
    int count = entry_length(document, list, most);
    for (int i = 0; i < count; i++) {
        Entry entry = entry_at(document, list, i);
        names[i] = entry_name(document, entry);
        if (!g_hash_table_add(taken, (void *)names[i]))
            document_fail(document, entry.loc, "the operation already has something named '%s'", names[i]);
    }
    return count;
}

static void read_state(MachineReader *reader, Entry list, Definition *definition, GHashTable *taken) {
    const char *names[MAX_STATE_WORDS];
    definition->state_count = read_names(reader->document, list, MAX_STATE_WORDS, names, taken);
    definition->state = NEW_ARRAY(reader->arena, DefinedState, definition->state_count);
    for (int i = 0; i < definition->state_count; i++) {
        guint word;
        if (!g_ptr_array_find_with_equal_func(reader->state_names, names[i], g_str_equal, &word)) {
            word = reader->state_names->len;
            g_ptr_array_add(reader->state_names, (void *)names[i]);
        }
        if (word == MAX_STATE_WORDS)
            document_fail(reader->document, list.loc, "a machine may have at most %d words of state", MAX_STATE_WORDS);
        definition->state[i] = (DefinedState){.name = names[i], .word = (int)word};
    }
}

static void parse_body(Document *document, Operation *operation, Definition *definition, Entry lines) {
    definition->line_count = entry_length(document, lines, MAX_DEFINITION_NODES);
    if (definition->line_count == 0)
        document_fail(document, lines.loc, "the body is empty");
    definition->lines = NEW_ARRAY(document->arena, const char *, definition->line_count);
    for (int i = 0; i < definition->line_count; i++)
        definition->lines[i] = entry_text(document, entry_at(document, lines, i));

    BodyParser parser = {document, definition, arena_table(document->arena, g_str_hash, g_str_equal), lines,
                         .at = definition->lines[0]};
    for (int i = 0; i < operation->inputs; i++)
        assign(&parser, definition->input_names[i], leaf(&parser, DEFINED_INPUT, i));
    for (int i = 0; i < definition->state_count; i++)
        assign(&parser, definition->state[i].name, leaf(&parser, DEFINED_STATE, definition->state[i].word));
    for (pass(&parser, 0); *parser.at;)
        parse_statement(&parser);
    operation->flags |= parser.access ? parser.access->flags : 0;
    for (int i = 0; i < operation->outputs; i++)
        definition->outputs[i] =
            value_of(&parser, definition->output_names[i], document_loc(document, definition->output_names[i]));
    for (int i = 0; i < definition->state_count; i++)
        definition->state[i].next = value_of(&parser, definition->state[i].name, lines.loc);
}

const Operation *read_definition(MachineReader *reader, PartEntry part) {
    Document *document = reader->document;
    for (const Operation *base = base_operations; base < base_operations + OPCODE_CUSTOM; base++)
        if (operation_reaches_host(base) && g_str_equal(base->name, part.name))
            document_fail(document, part.entry.loc, "'%s' reaches the host, and cannot be defined anew", part.name);
    Definition *definition = NEW(reader->arena, Definition);
    DefinedNode nodes[MAX_DEFINITION_NODES] = {0};
    definition->nodes = nodes;
    GHashTable *taken = arena_table(reader->arena, g_str_hash, g_str_equal);
    Operation operation = {.name = part.name, .code = OPCODE_CUSTOM, .definition = definition};
    operation.inputs = read_names(document, entry_member(document, part.entry, "inputs"), MAX_OPERATION_INPUTS,
                                  definition->input_names, taken);
    operation.outputs = read_names(document, entry_member(document, part.entry, "outputs"), MAX_OPERATION_OUTPUTS,
                                   definition->output_names, taken);
    read_state(reader, entry_member(document, part.entry, "state"), definition, taken);
    parse_body(document, &operation, definition, entry_as_list(document, entry_required(document, part.entry, "body")));
    definition->nodes = arena_copy(reader->arena, nodes, sizeof *nodes * (size_t)definition->node_count);
    if (entry_flag(document, entry_member(document, part.entry, "effect"), false) || definition->state_count > 0 ||
        (operation.outputs == 0 && !(operation.flags & OP_STORES)))
        operation.flags |= OP_EFFECT;
    return CLONE(reader->arena, Operation, &operation);
}
