/* parse_token.c: how the parser reads tokens, and words its errors. */
#include "streamit/parser.h"

#include <string.h>

bool token_is(const Token *token, const char *text) {
    return token->kind != TOKEN_STRING && token->text[0] == text[0] && strcmp(token->text, text) == 0;
}

bool parser_sees(const Parser *parser, const char *text) {
    return token_is(parser->token, text);
}

bool parser_accept(Parser *parser, const char *text) {
    bool seen = parser_sees(parser, text);
    parser->token += seen;
    return seen;
}

void parser_fail(Parser *parser, Loc loc, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *message = arena_adopt(parser->arena, g_strdup_vprintf(format, values), g_free);
    va_end(values);
    diag_error(parser->loader->diags, loc, "%s", message);
    longjmp(parser->escape, 1);
}

/* A keyword in the wrong case parses as a name, so the error shows a little later on its line. */
static const char *case_advice(const Parser *parser, int line) {
    for (const Token *token = parser->token;; token--) {
        const char *keyword = token->kind == TOKEN_NAME ? keyword_in_any_case(token->text) : NULL;
        if (token->loc.line < line)
            return "";
        if (keyword)
            return arena_printf(parser->arena, "; keywords are in lower case, so write '%s' for '%s'", keyword,
                                token->text);
        if (token == parser->first)
            return "";
    }
}

static _Noreturn void fail_before_token(Parser *parser, Loc loc, const char *what) {
    const Token *token = parser->token;
    const char *found = token->kind == TOKEN_END      ? "the end of the text"
                        : token->kind == TOKEN_STRING ? "a string"
                                                      : arena_printf(parser->arena, "'%.60s'", token->text);
    parser_fail(parser, loc, "expected %s, but found %s%s", what, found, case_advice(parser, loc.line));
}

static Loc after_previous(const Parser *parser) {
    if (parser->token == parser->first)
        return parser->token->loc;
    Loc loc = parser->token[-1].loc;
    loc.column = parser->token[-1].end_column;
    return loc;
}

void parser_expected(Parser *parser, const char *what) {
    fail_before_token(parser, parser->token->kind == TOKEN_END ? after_previous(parser) : parser->token->loc, what);
}

void parser_expect(Parser *parser, const char *text) {
    if (parser_accept(parser, text))
        return;
    if (parser_sees(parser, "=") && strcmp(text, ")") == 0)
        parser_fail(parser, parser->token->loc, "an assignment is a statement, not a value; to compare, write '=='");
    Loc gap = after_previous(parser);
    fail_before_token(parser, gap.line < parser->token->loc.line ? gap : parser->token->loc,
                      arena_printf(parser->arena, "'%s'", text));
}

const Token *parser_name(Parser *parser, const char *what) {
    const Token *token = parser->token;
    if (token->kind == TOKEN_KEYWORD)
        parser_fail(parser, token->loc, "expected %s, but '%s' is a reserved word", what, token->text);
    if (token->kind != TOKEN_NAME)
        parser_expected(parser, what);
    return parser->token++;
}

bool parser_closes(Parser *parser, Loc opening) {
    if (parser->token->kind == TOKEN_END)
        parser_fail(parser, opening, "this '{' has no closing '}'");
    return parser_accept(parser, "}");
}

void parser_descend(Parser *parser) {
    if (++parser->depth > MAX_NESTING)
        parser_fail(parser, parser->token->loc, "this is nested too deeply: the limit is %d levels", MAX_NESTING);
}
