/* lex.h: StreamIt text to tokens. */
#ifndef WEIR_STREAMIT_LEX_H
#define WEIR_STREAMIT_LEX_H

#include "base/diag.h"

typedef enum {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_KEYWORD,
    TOKEN_PUNCTUATION,
    TOKEN_INT,
    TOKEN_DECIMAL, /* a float that can serve as a double */
    TOKEN_FLOAT,   /* with the suffix `f` */
    TOKEN_IMAGINARY,
    TOKEN_STRING,
} TokenKind;

typedef struct {
    TokenKind kind;
    int end_column; /* just after it */
    Loc loc;
    const char *text; /* for a string, its contents */
    double value;
} Token;

/* The tokens, of which the last is TOKEN_END; or NULL, having reported why. */
const Token *lex(Arena *arena, Diags *diags, const Source *source);
/* The keyword that `word` would be in lower case, or NULL. */
const char *keyword_in_any_case(const char *word);

#endif
