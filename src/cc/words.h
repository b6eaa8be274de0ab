/* words.h: what weir needs to know of a C compiler's command line, and of a linker's. */
#ifndef WEIR_CC_WORDS_H
#define WEIR_CC_WORDS_H

#include "base/arena.h"

typedef enum {
    CALL_OTHER, /* it only asks, preprocesses or assembles, or it stops before there is an object */
    CALL_COMPILE,
    CALL_LINK,
} CallKind;

typedef struct {
    const char *path;
    const char *object; /* where -c puts it */
} CSource;

typedef struct {
    CallKind kind;
    GPtrArray *sources;        /* CSource */
    GPtrArray *header_folders; /* char */
    char level;                /* what follows the last -O, or 0 if there is none */
    const char *plain_flag;    /* one under which weir adds nothing to clang, or NULL */
    bool has_inputs, only_preprocesses, is_verbose;
} Call;

/* A list of char, with the words of each @file in its place. */
GPtrArray *words_expand(Arena *arena, const GPtrArray *words);
/* The text of an @file. */
const char *words_quote(Arena *arena, const char *const *words, guint count);
Call call_classify(Arena *arena, const GPtrArray *words);

/* Takes apart what `clang -###` printed: returns a list of words for each job, and adds the other lines to `rest`. */
GPtrArray *jobs_parse(Arena *arena, const char *text, GString *rest);

/* `choices` has a space between words. One that ends in * stands for all that start so. */
bool word_is(const char *word, const char *choices);
/* The index of the last word that is one of `choices`, or -1. */
int words_find(const GPtrArray *words, const char *choices);
/* The word after that one, or NULL. */
const char *words_value(const GPtrArray *words, const char *choices);
/* Adds to a set each run of `text` that could be the name of a symbol. */
void add_names_in(Arena *arena, GHashTable *names, const char *text);

#endif
