/* unit.h: one C file in the making, and the names and text that go in it. */
#ifndef WEIR_EMIT_UNIT_H
#define WEIR_EMIT_UNIT_H

#include "emit/emit.h"

typedef struct {
    Arena *arena;
    const Plan *plan;
    GString *types, *tables, *functions, *graph; /* sections, in order */
    GString *members;                            /* of the instance's struct */
    GPtrArray *runtime_files;                    /* what it needs from runtime/ */
    GHashTable *taken;                           /* names at file scope */
    GHashTable *names;                           /* TABLE or OPEN Var, or Code, to its name */
    GHashTable *table_texts;                     /* a table's type and contents, to its name */
    GPtrArray *open;                             /* Var: OPEN ones that code has named */
    int64_t scratch_bytes;
    size_t longest_error;
    bool hosted;      /* it may run on several threads, and must give the same bits on any number */
    bool short_calls; /* its caller may give it a few items at a time */
    CoreSource *core; /* NULL unless it is for a machine */
} Unit;

Unit *unit_new(Arena *arena, const Plan *plan);
void unit_require(Unit *unit, const char *runtime_file);
/* The files of runtime/ that it requires, each once and after those that it includes. */
void unit_paste_runtime(const Unit *unit, GString *text);

/* `wish` as part of a C identifier that cannot clash with the runtime's. */
const char *c_identifier(Arena *arena, const char *wish);
/* A name that is not in `taken`, and is entered there: the identifier, a number if need be, and the suffix. Whatever
 * the user chose, the suffix keeps it apart from C's keywords and macros. */
const char *unique_name(Arena *arena, GHashTable *taken, const char *wish, const char *suffix);
const char *c_string(Arena *arena, const char *text);
/* `text` with nothing in it that could end a comment or a line. */
const char *c_comment(Arena *arena, const char *text);
const char *c_number(Arena *arena, Scalar type, double value);
const char *c_part_kind(bool boolean, Scalar type);
/* The initialiser of a `weir_part` that is text, or one that is the C expression `value`. */
const char *c_text_part(Arena *arena, const char *text);
const char *c_value_part(Arena *arena, PrintKind kind, Scalar type, const char *value);

/* The reference holds floats in doubles. */
Scalar held_type(const Plan *plan, Scalar type);
Scalar unit_type(const Unit *unit, Scalar type);
const char *unit_type_name(const Unit *unit, Scalar type);
/* "_Alignas(64) ", or nothing in scalar code. */
const char *unit_alignment(const Unit *unit);
/* A braced list, without the zeros at its end. NULL if all are zeros. */
const char *unit_initialiser(const Unit *unit, Scalar type, const double *values, int64_t count);
/* The name of a constant array, which is defined unless an equal one has been. */
const char *unit_table(Unit *unit, const char *wish, Scalar type, const double *values, int64_t count);
/* A TABLE's name, or an OPEN variable's member of `weir_open`. */
const char *unit_global(Unit *unit, Var *var);
/* Cells to declare for an array that vector code may look things up in. */
int64_t unit_padded(const Unit *unit, int64_t cells);
/* On a machine, says where in the stream program the next line is from. With no position, the lines that follow are
 * the generated file's own again, and the directive is left as OWN_LINE for a number to be filled in. */
void unit_mark_line(const Unit *unit, GString *text, Loc loc);
#define OWN_LINE "#line"
/* A string literal, or on a machine what stands for one. */
const char *unit_text(Unit *unit, const char *text);
/* A format for `weir_fail`, likewise. */
const char *unit_error(Unit *unit, Loc loc, const char *message);

#endif
