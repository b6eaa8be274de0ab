/* parse.h: StreamIt text to a syntax tree. Each function returns NULL once it has reported a syntax error. */
#ifndef WEIR_STREAMIT_PARSE_H
#define WEIR_STREAMIT_PARSE_H

#include "streamit/ast.h"
#include "streamit/source.h"

/* The file at `path` and all that it imports. */
Unit *parse_program(const Loader *loader, const char *path);
/* The standard library alone. */
Unit *parse_library(const Loader *loader);
/* A source that is one expression, or one list in braces. */
Node *parse_value(const Loader *loader, const Source *source);

#endif
