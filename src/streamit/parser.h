/* parser.h: what the files of the recursive-descent parser share. */
#ifndef WEIR_STREAMIT_PARSER_H
#define WEIR_STREAMIT_PARSER_H

#include "streamit/bounds.h"
#include "streamit/lex.h"
#include "streamit/parse.h"

#include <setjmp.h>

typedef struct {
    Arena *arena;
    const Loader *loader;
    Unit *unit;
    const Token *first, *token; /* the current file's first token, and the next to be read */
    GHashTable *files;          /* those read so far */
    size_t source_bytes;
    int depth;
    jmp_buf escape; /* the first error ends the parse, because what follows one is mostly noise */
} Parser;

/* ---- parse_token.c ---- */

bool token_is(const Token *token, const char *text);
bool parser_sees(const Parser *parser, const char *text);
bool parser_accept(Parser *parser, const char *text);
void parser_expect(Parser *parser, const char *text);
const Token *parser_name(Parser *parser, const char *what);
/* Whether the block that began at `opening` ends here. Takes the brace if so. */
bool parser_closes(Parser *parser, Loc opening);
_Noreturn void parser_fail(Parser *parser, Loc loc, const char *format, ...) G_GNUC_PRINTF(3, 4);
_Noreturn void parser_expected(Parser *parser, const char *what);
/* Goes one level deeper. The caller decrements `depth` again. */
void parser_descend(Parser *parser);

/* ---- parse_expr.c ---- */

Type *parse_type(Parser *parser);
/* The token after the type that starts here, or NULL if none does. A name is taken to be a type. */
const Token *parser_after_type(const Parser *parser);
Node *parse_expression(Parser *parser);
GPtrArray *parse_arguments(Parser *parser);
Node *parser_binary(Parser *parser, const Token *sign, Op op, Node *left, Node *right);

/* ---- parse_stmt.c ---- */

Node *parse_block(Parser *parser);
Symbol *parse_symbol(Parser *parser, Type *type);
/* The `a = 1, b` that follows a type, as DECLARE nodes added to `list`. */
void parse_declarators(Parser *parser, Type *type, GPtrArray *list);

/* ---- parse.c ---- */

bool parser_sees_stream(const Parser *parser);
StreamDecl *parse_stream(Parser *parser, bool named);

#endif
