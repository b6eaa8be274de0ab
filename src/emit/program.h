/* program.h: the part of a generated file that is the same whoever calls it. */
#ifndef WEIR_EMIT_PROGRAM_H
#define WEIR_EMIT_PROGRAM_H

#include "emit/unit.h"

/* The C up to the interface. It defines `weir_memory`, which is an instance and has the array `parameters`;
 * `weir_begin`, which puts one in its first state; and `weir_prepare`, which then does what depends on the parameters.
 */
GString *emit_program(Unit *unit);

/* Writes the tables of nodes, channels and routes as `weir_this_graph`, the code that they name, and their members of
 * the instance. Adds to `preparation` the statements that copy OPEN variables into state. */
void emit_graph(Unit *unit, GString *preparation);
/* Where a parameter starts in an instance's `parameters`, given its place among the program's. */
int parameter_cell(const Program *program, guint number);

/* The macros that a file starts with. */
void write_switches(const Unit *unit, GString *text);
Unit *unit_for_core(Arena *arena, const Plan *plan);
/* Numbers the line directives that are left as OWN_LINE. */
const char *with_own_lines(Arena *arena, const char *source);

#endif
