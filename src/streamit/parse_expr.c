/* parse_expr.c: parses types and expressions. The precedence is MIT's, which is not C's. */
#include "streamit/parser.h"

typedef struct {
    const char *sign;
    Op op;
    int level; /* higher binds tighter */
} BinaryOperator;

static const BinaryOperator binary_operators[] = {
    {"||", OP_OR, 1}, {"&&", OP_AND, 2}, {"|", OP_BIT_OR, 3}, {"&", OP_BIT_AND, 3}, {"^", OP_BIT_XOR, 3},
    {"==", OP_EQ, 4}, {"!=", OP_NE, 4},  {"<", OP_LT, 5},     {"<=", OP_LE, 5},     {">", OP_GT, 5},
    {">=", OP_GE, 5}, {"+", OP_ADD, 6},  {"-", OP_SUB, 6},    {"*", OP_MUL, 7},     {"/", OP_DIV, 7},
    {"%", OP_REM, 7}, {"<<", OP_SHL, 7}, {">>", OP_SHR, 7},
};

/* TYPE_ERROR if the token is not one of the type keywords. */
static TypeKind basic_type_kind(const Token *token) {
    for (TypeKind kind = TYPE_VOID; kind <= TYPE_COMPLEX; kind++) {
        if (token_is(token, type_basic(kind)->name))
            return kind;
    }
    return TYPE_ERROR;
}

static Type *parse_dimensions(Parser *parser, Type *element) {
    if (!parser_accept(parser, "["))
        return element;
    if (parser_sees(parser, "]"))
        parser_fail(parser, parser->token->loc, "an array type needs a size, which may be a parameter: 'float[n]'");
    parser_descend(parser);
    Type *array = type_new(parser->arena, TYPE_ARRAY, element->loc);
    array->size = parse_expression(parser);
    parser_expect(parser, "]");
    array->element = parse_dimensions(parser, element);
    parser->depth--;
    return array;
}

Type *parse_type(Parser *parser) {
    Type *type = type_new(parser->arena, basic_type_kind(parser->token), parser->token->loc);
    if (type->kind != TYPE_ERROR) {
        parser->token++;
    } else if (parser_accept(parser, "portal")) {
        type->kind = TYPE_PORTAL;
        parser_expect(parser, "<");
        type->name = parser_name(parser, "the name of a filter")->text;
        parser_expect(parser, ">");
    } else if (parser->token->kind == TOKEN_NAME) {
        type->kind = TYPE_STRUCT;
        type->name = (parser->token++)->text;
    } else {
        parser_expected(parser, "a type");
    }
    return parse_dimensions(parser, type);
}

const Token *parser_after_type(const Parser *parser) {
    const Token *token = parser->token;
    if (token->kind != TOKEN_NAME && basic_type_kind(token) == TYPE_ERROR)
        return NULL;
    int open = 0;
    for (token++; token->kind != TOKEN_END && (open > 0 || token_is(token, "[")); token++)
        open += token_is(token, "[") - token_is(token, "]");
    return token;
}

static int height_above(const Node *node, int height) {
    return node ? MAX(height, node->height + 1) : height;
}

/* A long chain is parsed by a loop, but every later pass recurses down it. */
static Node *measured(Parser *parser, Node *node) {
    node->height = height_above(node->a, height_above(node->b, height_above(node->c, 0)));
    for (guint i = 0; node->list && i < node->list->len; i++)
        node->height = height_above(node_item(node, i), node->height);
    if (node->height > MAX_EXPRESSION_HEIGHT)
        parser_fail(parser, node->loc, "this expression chains more than %d operations; split it into statements",
                    MAX_EXPRESSION_HEIGHT);
    return node;
}

static Node *operation(Parser *parser, NodeKind kind, const Token *token, Node *operand) {
    Node *node = node_new(parser->arena, kind, token->loc);
    node->name = token->text;
    node->a = operand;
    return node;
}

Node *parser_binary(Parser *parser, const Token *sign, Op op, Node *left, Node *right) {
    Node *node = operation(parser, NODE_BINARY, sign, left);
    node->op = op;
    node->b = right;
    return measured(parser, node);
}

static GPtrArray *parse_items(Parser *parser, const char *closing) {
    GPtrArray *items = arena_list(parser->arena);
    while (!parser_sees(parser, closing)) {
        g_ptr_array_add(items, parse_expression(parser));
        if (!parser_accept(parser, ","))
            break;
    }
    parser_expect(parser, closing);
    return items;
}

GPtrArray *parse_arguments(Parser *parser) {
    parser_expect(parser, "(");
    return parse_items(parser, ")");
}

static Node *literal(Parser *parser, TypeKind kind, double value, bool adaptable) {
    Node *node = operation(parser, NODE_NUMBER, parser->token++, NULL);
    node->type = type_basic(kind);
    node->value = value;
    node->adaptable = adaptable;
    return node;
}

static Node *parse_literal(Parser *parser) {
    const Token *token = parser->token;
    switch (token->kind) {
    case TOKEN_INT:
        return literal(parser, TYPE_INT, token->value, true);
    case TOKEN_DECIMAL:
    case TOKEN_FLOAT:
        return literal(parser, TYPE_FLOAT, token->value, token->kind == TOKEN_DECIMAL);
    case TOKEN_IMAGINARY:
        return literal(parser, TYPE_COMPLEX, token->value, false);
    case TOKEN_STRING:
        return operation(parser, NODE_STRING, parser->token++, NULL);
    default:
        if (token_is(token, "pi"))
            return literal(parser, TYPE_FLOAT, G_PI, true);
        if (token_is(token, "true") || token_is(token, "false"))
            return literal(parser, TYPE_BOOLEAN, token_is(token, "true"), false);
        parser_expected(parser, "an expression");
    }
}

static Node *parse_primary(Parser *parser) {
    const Token *token = parser->token;
    if (parser_accept(parser, "(")) {
        Node *inner = parse_expression(parser);
        parser_expect(parser, ")");
        return inner;
    }
    if (parser_accept(parser, "{")) {
        Node *list = operation(parser, NODE_LIST, token, NULL);
        list->list = parse_items(parser, "}");
        return measured(parser, list);
    }
    bool built_in =
        token_is(token, "pop") || token_is(token, "peek") || token_is(token, "push") || token_is(token, "iter");
    if (token->kind != TOKEN_NAME && !built_in)
        return parse_literal(parser);
    Node *node = operation(parser, NODE_NAME, parser->token++, NULL);
    if (built_in || parser_sees(parser, "(")) {
        node->kind = NODE_CALL;
        node->list = parse_arguments(parser);
    }
    return measured(parser, node);
}

/* After `a.f(...)`, a bracket is a latency if it holds a colon or only a star, and otherwise an index. */
static bool sees_latency(const Parser *parser) {
    if (!parser_sees(parser, "["))
        return false;
    int open = 0, choices = 0;
    for (const Token *token = parser->token; token->kind != TOKEN_END; token++) {
        open += token_is(token, "[") - token_is(token, "]");
        choices += token_is(token, "?") - token_is(token, ":");
        if (open == 0 || choices < 0)
            break;
    }
    return choices < 0 || token_is(parser->token + 1, "*");
}

static void parse_latency(Parser *parser, Node *call) {
    call->has_latency = true;
    parser_expect(parser, "[");
    if (!parser_accept(parser, "*")) {
        call->b = parser_sees(parser, ":") ? NULL : parse_expression(parser);
        parser_expect(parser, ":");
        call->c = parser_sees(parser, "]") ? NULL : parse_expression(parser);
    }
    parser_expect(parser, "]");
}

static Node *parse_member(Parser *parser, Node *whole) {
    Node *node = operation(parser, NODE_FIELD, parser_name(parser, "a name"), whole);
    if (parser_sees(parser, "(")) {
        node->kind = NODE_CALL;
        node->list = parse_arguments(parser);
        if (sees_latency(parser))
            parse_latency(parser, node);
    }
    return node;
}

static Node *step(Parser *parser, const Token *sign, Node *target) {
    Node *node = operation(parser, NODE_STEP, sign, target);
    node->op = token_is(sign, "++") ? OP_ADD : OP_SUB;
    return node;
}

static Node *parse_postfix(Parser *parser) {
    for (Node *node = parse_primary(parser);; node = measured(parser, node)) {
        const Token *token = parser->token;
        if (parser_accept(parser, "[")) {
            node = operation(parser, NODE_INDEX, token, node);
            node->b = parse_expression(parser);
            parser_expect(parser, "]");
        } else if (parser_accept(parser, ".")) {
            node = parse_member(parser, node);
        } else if (parser_accept(parser, "++") || parser_accept(parser, "--")) {
            node = step(parser, token, node);
            node->postfix = true;
        } else {
            return node;
        }
    }
}

static Node *parse_unary(Parser *parser);

static Node *parse_operand(Parser *parser) {
    parser_descend(parser);
    Node *node = parse_unary(parser);
    parser->depth--;
    return node;
}

static Node *parse_cast(Parser *parser) {
    Node *node = operation(parser, NODE_CAST, parser->token++, NULL);
    node->written = parse_type(parser);
    parser_expect(parser, ")");
    node->a = parse_operand(parser);
    return measured(parser, node);
}

/* The lexer takes 2147483648 for a float, but with a minus sign it is the smallest int. */
static bool sees_smallest_int(const Parser *parser) {
    return parser_sees(parser, "-") && token_is(parser->token + 1, "2147483648");
}

static Node *parse_unary(Parser *parser) {
    const Token *token = parser->token;
    if (token_is(token, "(") && basic_type_kind(token + 1) != TYPE_ERROR)
        return parse_cast(parser);
    if (sees_smallest_int(parser)) {
        parser->token++;
        return literal(parser, TYPE_INT, INT32_MIN, false);
    }
    if (parser_accept(parser, "++") || parser_accept(parser, "--"))
        return measured(parser, step(parser, token, parse_operand(parser)));
    if (parser_accept(parser, "+"))
        return parse_operand(parser);
    if (!parser_accept(parser, "-") && !parser_accept(parser, "!") && !parser_accept(parser, "~"))
        return parse_postfix(parser);
    Node *node = operation(parser, NODE_UNARY, token, parse_operand(parser));
    node->op = token_is(token, "-") ? OP_NEG : token_is(token, "!") ? OP_NOT : OP_BIT_NOT;
    return measured(parser, node);
}

static const BinaryOperator *binary_operator(const Token *token) {
    for (size_t i = 0; i < G_N_ELEMENTS(binary_operators); i++) {
        if (token_is(token, binary_operators[i].sign))
            return &binary_operators[i];
    }
    return NULL;
}

static Node *parse_binary(Parser *parser, int level) {
    Node *left = parse_unary(parser);
    for (const BinaryOperator *next; (next = binary_operator(parser->token)) && next->level >= level;) {
        const Token *sign = parser->token++;
        left = parser_binary(parser, sign, next->op, left, parse_binary(parser, next->level + 1));
    }
    return left;
}

Node *parse_expression(Parser *parser) {
    parser_descend(parser);
    Node *node = parse_binary(parser, 1);
    if (parser_sees(parser, "?")) {
        node = operation(parser, NODE_CHOICE, parser->token++, node);
        node->b = parse_expression(parser);
        parser_expect(parser, ":");
        node->c = parse_expression(parser);
    }
    parser->depth--;
    return measured(parser, node);
}
