/* verilog.h: as much reading of Verilog as it takes to name a module's ports. */
#ifndef WEIR_MACHINE_VERILOG_H
#define WEIR_MACHINE_VERILOG_H

#include "base/diag.h"

typedef struct {
    const char *text;
    Loc loc;
} VerilogToken;

/* VerilogToken: words, directives with their '`', and single signs. Comments and strings are left out. */
GArray *verilog_tokens(Arena *arena, const Source *source);
/* The index of the module's name, where it is defined; or -1. */
int verilog_find_module(const GArray *tokens, const char *name);
/* VerilogToken: the names in the list of ports of the module that verilog_find_module() found. */
GArray *verilog_ports(Arena *arena, const GArray *tokens, int module);

#endif
