/* parts.h: what the kinds of package share. */
#ifndef WEIR_PACKAGE_PARTS_H
#define WEIR_PACKAGE_PARTS_H

#include "package/package.h"

/* The name of the program's file, without its folder and extension. */
const char *package_stem(const Compilation *compilation);
void package_add(Arena *arena, GPtrArray *files, const char *path, const char *data, size_t size);
/* Adds one of weir's embedded files, under its own name. */
void package_add_embedded(Arena *arena, GPtrArray *files, const char *folder, const char *name);

typedef struct {
    const char *key, *value;
} TemplateField;

/* A file of templates/, with each "@KEY@" replaced. `fields` must have every key. */
const char *template_fill(Arena *arena, const char *name, const TemplateField *fields);
/* `name`, with an underscore after it if it is a keyword of Python or one of `reserved`, whose words spaces flank. */
const char *python_name(Arena *arena, const char *name, const char *reserved);

/* The ratio of outputs to inputs in its lowest terms. Returns false if it has no input, or a dynamic rate. */
bool module_rate(const Plan *plan, int64_t *gives, int64_t *takes);
/* "boolean", "int", "float" or "double". */
const char *parameter_type(const Parameter *parameter);
/* Whether it has a value if it is given none, as a live one does that had a --set or is an array. */
bool parameter_has_default(const Parameter *parameter);
/* One number of that value. */
double parameter_default(const Parameter *parameter, int index);
/* The library as one C file that defines the table of templates/module.h as `symbol`. Its functions' names start with
 * `stem`, and `description` may be NULL. Returns NULL, having reported why. */
const char *module_source(Compilation *compilation, const Plan *plan, const char *stem, const char *symbol,
                          const char *description);

#endif
