/* unit_text.h: the Verilog expressions for the wires, conditions and multiplexers of a datapath. */
#ifndef WEIR_RTL_UNIT_TEXT_H
#define WEIR_RTL_UNIT_TEXT_H

#include "rtl/names.h"
#include "rtl/unit.h"
#include "rtl/unit_datapath.h"

typedef struct {
    Arena *arena;
    const Datapath *datapath;
    const FunctionUnit *unit;
    UnitModule *module;
    VerilogNames *names;
    const char **cell_names;
    const char **decoded_names, **tracker_names; /* by tracker: stage 0 before the trigger is looked at, and the rest */
    GString *text;
    const char *reversers[MAX_WIRES + 1]; /* by width: the functions that expressions have called to reverse bits */
} UnitWriter;

/* Adds an indented line, which is broken if it is too long. */
void unit_line(UnitWriter *writer, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "[7:0] " for a declaration, or "" for one bit. */
const char *unit_range_text(const UnitWriter *writer, int low, int width);
const char *unit_wires_text(UnitWriter *writer, Wires wires);
const char *unit_condition_text(const UnitWriter *writer, const Condition *condition);
/* An operand. If it takes a multiplexer, that is written first. */
const char *unit_input_text(UnitWriter *writer, const Cell *cell, int index);
/* Whether the input is the same for every use; then `wires` gets it. */
bool unit_input_is_plain(const Cell *cell, int input, Wires *wires);

#endif
