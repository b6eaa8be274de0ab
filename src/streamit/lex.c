/* lex.c: splits a source into tokens, and explains characters that came from a word processor or another language. */
#include "streamit/lex.h"

#include <math.h>
#include <string.h>

static const char *const keywords[] = {
    "add",      "bit",       "body",   "boolean", "break",  "complex", "continue",     "do",
    "double",   "duplicate", "else",   "enqueue", "false",  "filter",  "feedbackloop", "float",
    "for",      "handler",   "helper", "if",      "init",   "int",     "iter",         "join",
    "loop",     "native",    "peek",   "pi",      "pop",    "portal",  "pipeline",     "prework",
    "push",     "return",    "split",  "static",  "struct", "switch",  "roundrobin",   "splitjoin",
    "stateful", "to",        "true",   "void",    "while",  "work",
};

/* Longer ones come first. */
static const char *const punctuation[] = {
    "<<=", ">>=", "->", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "==", "!=",
    "<=",  ">=",  "&&", "||", "<<", ">>", "(",  ")",  "[",  "]",  "{",  "}",  ";",  ",",  ".",
    "?",   ":",   "+",  "-",  "*",  "/",  "%",  "&",  "|",  "^",  "~",  "!",  "<",  ">",  "=",
};

typedef struct {
    Arena *arena;
    Diags *diags;
    const char *at;
    Loc loc;
} Lexer;

const char *keyword_in_any_case(const char *word) {
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
        if (keywords[i][0] == g_ascii_tolower(word[0]) && g_ascii_strcasecmp(keywords[i], word) == 0)
            return keywords[i];
    }
    return NULL;
}

static void move_to(Lexer *lexer, const char *end) {
    for (; lexer->at < end; lexer->at = g_utf8_next_char(lexer->at)) {
        lexer->loc.line += *lexer->at == '\n';
        lexer->loc.column = *lexer->at == '\n' ? 1 : lexer->loc.column + 1;
    }
}

static const char *take_text(Lexer *lexer, const char *end) {
    size_t length = (size_t)(end - lexer->at);
    char *text = memcpy(arena_alloc(lexer->arena, length + 1), lexer->at, length);
    move_to(lexer, end);
    return text;
}

static bool starts_with(const char *text, const char *prefix) {
    return *text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool skip_comment(Lexer *lexer) {
    const char *end = lexer->at + 2;
    while (*end && !starts_with(end, "*/"))
        end++;
    if (!*end) {
        diag_error(lexer->diags, lexer->loc, "this comment has no closing '*/'");
        return false;
    }
    move_to(lexer, end + 2);
    return true;
}

static bool skip_blanks(Lexer *lexer) {
    for (;;) {
        if (g_unichar_isspace(g_utf8_get_char(lexer->at)))
            move_to(lexer, lexer->at + 1);
        else if (starts_with(lexer->at, "//"))
            move_to(lexer, lexer->at + strcspn(lexer->at, "\n"));
        else if (!starts_with(lexer->at, "/*"))
            return true;
        else if (!skip_comment(lexer))
            return false;
    }
}

static const char *word_end(const char *at) {
    while (g_ascii_isalnum(*at) || *at == '_')
        at++;
    return at;
}

static void lex_word(Lexer *lexer, Token *token) {
    token->text = take_text(lexer, word_end(lexer->at));
    const char *keyword = keyword_in_any_case(token->text);
    token->kind = keyword && strcmp(keyword, token->text) == 0 ? TOKEN_KEYWORD : TOKEN_NAME;
}

/* Each of the next two sets the token's kind and value, and returns the end of the number. */
static const char *scan_hexadecimal(const char *start, Token *token) {
    const char *end = start + 2;
    for (; g_ascii_isxdigit(*end); end++)
        token->value = 16 * token->value + g_ascii_xdigit_value(*end);
    token->kind = TOKEN_INT;
    token->value = token->value > UINT32_MAX ? (double)INFINITY : (double)(int32_t)(uint32_t)token->value;
    return end;
}

static const char *scan_decimal(const char *start, Token *token) {
    char *end;
    token->value = g_ascii_strtod(start, &end);
    bool whole = start + strspn(start, "0123456789") == end;
    token->kind = whole && token->value <= INT32_MAX ? TOKEN_INT : TOKEN_DECIMAL;
    if (*end != 'i' && *end != 'f' && *end != 'F')
        return end;
    token->kind = *end == 'i' ? TOKEN_IMAGINARY : TOKEN_FLOAT;
    return end + 1;
}

static bool lex_number(Lexer *lexer, Token *token) {
    const char *at = lexer->at;
    bool hexadecimal = at[0] == '0' && g_ascii_tolower(at[1]) == 'x' && g_ascii_isxdigit(at[2]);
    const char *end = hexadecimal ? scan_hexadecimal(at, token) : scan_decimal(at, token);
    token->text = take_text(lexer, word_end(end));
    if (lexer->at != end)
        diag_error(lexer->diags, token->loc, "'%.40s' is not a number%s", token->text,
                   *end == 'j' ? "; an imaginary one ends in 'i'" : "");
    else if (isinf(token->value))
        diag_error(lexer->diags, token->loc, "this number is too large%s", hexadecimal ? " for 32 bits" : "");
    return lexer->at == end && !isinf(token->value);
}

static bool lex_string(Lexer *lexer, Token *token) {
    static const char escapes[] = "ntr\\\"'", meanings[] = "\n\t\r\\\"'";
    GString *text = arena_string(lexer->arena);
    const char *at = lexer->at + 1;
    for (; *at && *at != '"' && *at != '\n'; at++) {
        const char *escape = *at == '\\' && at[1] ? strchr(escapes, at[1]) : NULL;
        if (*at == '\\' && !escape) {
            move_to(lexer, at);
            diag_error(lexer->diags, lexer->loc, "unknown escape in a string; write '\\\\' for a backslash");
            return false;
        }
        g_string_append_c(text, *(escape ? &meanings[escape - escapes] : at));
        at += escape != NULL;
    }
    if (*at != '"') {
        diag_error(lexer->diags, token->loc, "this string has no closing quote");
        return false;
    }
    move_to(lexer, at + 1);
    token->kind = TOKEN_STRING;
    token->text = text->str;
    return true;
}

static const char *advice_on(gunichar character) {
    if (character >= 0x2018 && character <= 0x201F)
        return "; it is a typographic quote, so write a plain \"";
    if ((character >= 0x2010 && character <= 0x2015) || character == 0x2212)
        return "; it is a typographic dash, so write a plain -";
    if (character == 0xFFFD)
        return "; the file is not UTF-8 here";
    if (character == '\'')
        return "; strings take double quotes, and there is no character type";
    if (character == '#')
        return "; there is no preprocessor, so use 'import \"file.str\";' or a 'static' block, and '//' for comments";
    return g_unichar_isalpha(character) ? "; names are made of ASCII letters, digits and '_'" : "";
}

static bool lex_punctuation(Lexer *lexer, Token *token) {
    for (size_t i = 0; i < G_N_ELEMENTS(punctuation); i++) {
        if (starts_with(lexer->at, punctuation[i])) {
            token->kind = TOKEN_PUNCTUATION;
            token->text = punctuation[i];
            move_to(lexer, lexer->at + strlen(punctuation[i]));
            return true;
        }
    }
    gunichar character = g_utf8_get_char(lexer->at);
    const char *shown = g_unichar_isgraph(character)
                            ? arena_printf(lexer->arena, "'%s'", take_text(lexer, g_utf8_next_char(lexer->at)))
                            : arena_printf(lexer->arena, "U+%04X", character);
    diag_error(lexer->diags, token->loc, "unexpected character %s%s", shown, advice_on(character));
    return false;
}

static bool lex_token(Lexer *lexer, Token *token) {
    const char *at = lexer->at;
    if (g_ascii_isdigit(at[at[0] == '.']))
        return lex_number(lexer, token);
    if (*at == '"')
        return lex_string(lexer, token);
    if (word_end(at) == at)
        return !*at || lex_punctuation(lexer, token);
    lex_word(lexer, token);
    return true;
}

const Token *lex(Arena *arena, Diags *diags, const Source *source) {
    Lexer lexer = {arena, diags, source->text, {source, 1, 1}};
    GArray *tokens = arena_array(arena, sizeof(Token));
    while (skip_blanks(&lexer)) {
        Token token = {.kind = TOKEN_END, .loc = lexer.loc, .text = ""};
        if (!lex_token(&lexer, &token))
            break;
        token.end_column = lexer.loc.column;
        g_array_append_val(tokens, token);
        if (token.kind == TOKEN_END)
            return &g_array_index(tokens, Token, 0);
    }
    return NULL;
}
