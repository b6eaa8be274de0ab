/* names.h: turns the names of a machine file into identifiers that are safe in Verilog, and in Verilator's C++. */
#ifndef WEIR_RTL_NAMES_H
#define WEIR_RTL_NAMES_H

#include "base/arena.h"

/* The identifiers of one module, or the modules of one design. */
typedef struct VerilogNames VerilogNames;

/* `fixed` has the identifiers that the caller writes as they are, with spaces between. None of them is given out. */
VerilogNames *verilog_names_new(Arena *arena, const char *fixed);

/* A new identifier, as near as can be to the formatted text, which may be any text. It differs from all others of
 * `names` even if case is ignored, since modules name their files. */
const char *verilog_name(VerilogNames *names, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether Verilog, SystemVerilog or Verilator keeps the word for itself. */
bool verilog_is_reserved(const char *word);

#endif
