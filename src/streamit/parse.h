/* parse.h: StreamIt text to a syntax tree. Both functions return NULL once they have reported a syntax error. */
#ifndef WEIR_STREAMIT_PARSE_H
#define WEIR_STREAMIT_PARSE_H

#include "streamit/ast.h"
#include "streamit/source.h"

/* The file at `path` and all that it imports. */
Unit *parse_program(const Loader *loader, const char *path);
/* A source that is one expression, or one list in braces. */
Node *parse_value(const Loader *loader, const Source *source);

#endif
