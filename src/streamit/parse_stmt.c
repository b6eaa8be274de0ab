/* parse_stmt.c: parses statements, among them those that build the graph. */
#include "streamit/parser.h"

static const struct {
    const char *sign;
    Op op;
} compound_assignments[] = {
    {"+=", OP_ADD},  {"-=", OP_SUB},  {"*=", OP_MUL},     {"/=", OP_DIV},    {"%=", OP_REM},
    {"<<=", OP_SHL}, {">>=", OP_SHR}, {"&=", OP_BIT_AND}, {"|=", OP_BIT_OR}, {"^=", OP_BIT_XOR},
};

static Node *parse_statement(Parser *parser);

static Node *list_node(Parser *parser, NodeKind kind, Loc loc) {
    Node *node = node_new(parser->arena, kind, loc);
    node->list = arena_list(parser->arena);
    return node;
}

Node *parse_block(Parser *parser) {
    Node *block = list_node(parser, NODE_BLOCK, parser->token->loc);
    parser_expect(parser, "{");
    while (!parser_closes(parser, block->loc))
        g_ptr_array_add(block->list, parse_statement(parser));
    return block;
}

/* The body of an `if` or a loop is a scope even without braces. */
static Node *parse_scope(Parser *parser) {
    Node *statement = parse_statement(parser);
    if (statement->kind == NODE_BLOCK)
        return statement;
    Node *block = list_node(parser, NODE_BLOCK, statement->loc);
    g_ptr_array_add(block->list, statement);
    return block;
}

Symbol *parse_symbol(Parser *parser, Type *type) {
    const Token *name = parser_name(parser, "a name");
    if (parser_sees(parser, "["))
        parser_fail(parser, parser->token->loc, "an array's size goes on its type: '%s[size] %s'",
                    type_name(parser->arena, type), name->text);
    Symbol symbol = {.name = name->text, .loc = name->loc, .type = type, .id = parser->unit->symbol_count++};
    return CLONE(parser->arena, Symbol, &symbol);
}

void parse_declarators(Parser *parser, Type *type, GPtrArray *list) {
    do {
        Node *node = node_new(parser->arena, NODE_DECLARE, parser->token->loc);
        node->symbol = parse_symbol(parser, type);
        node->a = parser_accept(parser, "=") ? parse_expression(parser) : NULL;
        g_ptr_array_add(list, node);
    } while (parser_accept(parser, ","));
}

static bool sees_declaration(const Parser *parser) {
    const Token *after = parser_after_type(parser);
    if (!after)
        return parser_sees(parser, "portal");
    return parser->token->kind == TOKEN_KEYWORD || (after->kind == TOKEN_NAME && after->loc.line == after[-1].loc.line);
}

static Node *parse_assignment(Parser *parser) {
    Node *target = parse_expression(parser);
    const Token *sign = parser->token;
    Node *value = parser_accept(parser, "=") ? parse_expression(parser) : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(compound_assignments) && !value; i++) {
        if (parser_accept(parser, compound_assignments[i].sign))
            value = parser_binary(parser, sign, compound_assignments[i].op,
                                  node_new(parser->arena, NODE_TARGET, target->loc), parse_expression(parser));
    }
    if (!value)
        return target;
    Node *node = node_new(parser->arena, NODE_ASSIGN, sign->loc);
    node->a = target;
    node->b = value;
    return node;
}

/* A declaration, or assignments and expressions with commas between them. */
static Node *parse_simple(Parser *parser) {
    Node *group = list_node(parser, NODE_GROUP, parser->token->loc);
    if (sees_declaration(parser)) {
        parse_declarators(parser, parse_type(parser), group->list);
    } else {
        do
            g_ptr_array_add(group->list, parse_assignment(parser));
        while (parser_accept(parser, ","));
    }
    return group->list->len == 1 ? node_item(group, 0) : group;
}

static Node *parse_condition(Parser *parser) {
    parser_expect(parser, "(");
    Node *condition = parse_expression(parser);
    parser_expect(parser, ")");
    return condition;
}

/* A ladder of `else if` is kept flat, so that it can be of any length. */
static Node *parse_if(Parser *parser, Loc loc) {
    Node *node = list_node(parser, NODE_IF, loc);
    do {
        g_ptr_array_add(node->list, parse_condition(parser));
        g_ptr_array_add(node->list, parse_scope(parser));
        if (!parser_accept(parser, "else"))
            return node;
    } while (parser_accept(parser, "if"));
    node->a = parse_scope(parser);
    return node;
}

static Node *parse_for(Parser *parser, Loc loc) {
    Node *node = node_new(parser->arena, NODE_LOOP, loc);
    parser_expect(parser, "(");
    node->a = parser_sees(parser, ";") ? NULL : parse_simple(parser);
    parser_expect(parser, ";");
    node->b = parser_sees(parser, ";") ? NULL : parse_expression(parser);
    parser_expect(parser, ";");
    if (sees_declaration(parser))
        parser_fail(parser, parser->token->loc, "the step of a 'for' loop cannot be a declaration");
    node->c = parser_sees(parser, ")") ? NULL : parse_simple(parser);
    parser_expect(parser, ")");
    node->d = parse_scope(parser);
    return node;
}

static Node *parse_while(Parser *parser, Loc loc) {
    Node *node = node_new(parser->arena, NODE_LOOP, loc);
    node->b = parse_condition(parser);
    node->d = parse_scope(parser);
    return node;
}

static Node *parse_do(Parser *parser, Loc loc) {
    Node *node = node_new(parser->arena, NODE_LOOP, loc);
    node->postfix = true;
    node->d = parse_scope(parser);
    parser_expect(parser, "while");
    node->b = parse_condition(parser);
    return node;
}

static void parse_named_child(Parser *parser, Node *node) {
    const Token *name = parser_name(parser, "a stream");
    node->name = name->text;
    node->loc = name->loc;
    if (parser_accept(parser, "<")) {
        node->written = parse_type(parser);
        parser_expect(parser, ">");
    }
    if (parser_sees(parser, "("))
        node->list = parse_arguments(parser);
}

static Node *parse_child(Parser *parser, NodeKind kind, Loc loc) {
    Node *node = list_node(parser, kind, loc);
    if (parser_sees_stream(parser))
        node->stream = parse_stream(parser, false);
    else
        parse_named_child(parser, node);
    if (parser_accept(parser, "to")) {
        node->b = list_node(parser, NODE_LIST, parser->token->loc);
        do
            g_ptr_array_add(node->b->list, parse_expression(parser));
        while (parser_accept(parser, ","));
    }
    if (!parser_accept(parser, ";") && !node->stream)
        parser_expect(parser, ";");
    return node;
}

static Node *parse_junction(Parser *parser, NodeKind kind, Loc loc) {
    Node *node = node_new(parser->arena, kind, loc);
    if (parser_accept(parser, "roundrobin"))
        node->list = parser_sees(parser, "(") ? parse_arguments(parser) : arena_list(parser->arena);
    else if (kind == NODE_JOIN || !parser_accept(parser, "duplicate"))
        parser_expected(parser, kind == NODE_JOIN ? "'roundrobin'" : "'duplicate' or 'roundrobin'");
    else if (parser_accept(parser, "("))
        parser_expect(parser, ")");
    return node;
}

static Node *with_operand(Parser *parser, NodeKind kind, Loc loc, bool present) {
    Node *node = node_new(parser->arena, kind, loc);
    node->a = present ? parse_expression(parser) : NULL;
    return node;
}

/* A statement that ends in a semicolon, without it. */
static Node *parse_terminated(Parser *parser, Loc loc) {
    if (parser_sees(parser, ";"))
        return list_node(parser, NODE_GROUP, loc);
    if (parser_accept(parser, "do"))
        return parse_do(parser, loc);
    if (parser_accept(parser, "break"))
        return node_new(parser->arena, NODE_BREAK, loc);
    if (parser_accept(parser, "continue"))
        return node_new(parser->arena, NODE_CONTINUE, loc);
    if (parser_accept(parser, "return"))
        return with_operand(parser, NODE_RETURN, loc, !parser_sees(parser, ";"));
    if (parser_accept(parser, "enqueue"))
        return with_operand(parser, NODE_ENQUEUE, loc, true);
    if (parser_accept(parser, "split"))
        return parse_junction(parser, NODE_SPLIT, loc);
    if (parser_accept(parser, "join"))
        return parse_junction(parser, NODE_JOIN, loc);
    if (parser_sees(parser, "switch"))
        parser_fail(parser, loc, "there is no 'switch'; use 'if' and 'else if'");
    return parse_simple(parser);
}

static Node *parse_any_statement(Parser *parser, Loc loc) {
    if (parser_sees(parser, "{"))
        return parse_block(parser);
    if (parser_accept(parser, "if"))
        return parse_if(parser, loc);
    if (parser_accept(parser, "for"))
        return parse_for(parser, loc);
    if (parser_accept(parser, "while"))
        return parse_while(parser, loc);
    if (parser_accept(parser, "add"))
        return parse_child(parser, NODE_ADD, loc);
    if (parser_accept(parser, "body"))
        return parse_child(parser, NODE_BODY, loc);
    if (parser_accept(parser, "loop"))
        return parse_child(parser, NODE_FEEDBACK, loc);
    Node *node = parse_terminated(parser, loc);
    parser_expect(parser, ";");
    return node;
}

static Node *parse_statement(Parser *parser) {
    parser_descend(parser);
    Node *node = parse_any_statement(parser, parser->token->loc);
    parser->depth--;
    return node;
}
