/* module.h: the text of a Verilog module while it is written. Expressions are strings that the arena owns.
 *
 * It knows which bits of its nets are read, so that it can name the others, as lint asks. */
#ifndef WEIR_RTL_MODULE_H
#define WEIR_RTL_MODULE_H

#include "rtl/names.h"

typedef struct {
    const char *name;
    int bits;
    bool *is_read; /* by bit */
} Net;

typedef struct {
    Arena *arena;
    VerilogNames *names;
    GPtrArray *ports; /* char: their declarations */
    GString *body;
    GPtrArray *updates; /* char: of this section's registers, which are written together at its end */
    GPtrArray *nets;    /* Net */
} Module;

/* `fixed` is as for verilog_names_new. */
Module *module_new(Arena *arena, const char *fixed);
/* The whole file. `heading` is all up to the list of ports. */
const char *module_text(Module *module, const char *heading);

void module_line(Module *module, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A comment with an empty line above it. */
void module_section(Module *module, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* `kind` is what stands before the name, such as "wire [3:0]". */
void module_assign(Module *module, const char *kind, const char *name, const char *value);

/* These take a name that is safe already, and write the declaration. `value` is NULL if something else drives it. */
Net *module_input(Module *module, const char *name, int bits);
void module_output(Module *module, const char *name, int bits);
Net *module_wire(Module *module, const char *name, int bits, const char *value);
/* It takes `value` whenever the module's `run` is 1. */
Net *module_register(Module *module, const char *name, int bits, const char *value);
/* Likewise, but it takes `initial` whenever `reset` holds. */
Net *module_register_with_reset(Module *module, const char *name, int bits, const char *value, const char *reset,
                                uint64_t initial);

/* `connections` are made by module_connect. `parameters` may be NULL. */
void module_instance(Module *module, const char *type, const char *parameters, const char *name,
                     const GPtrArray *connections);
void module_connect(Module *module, GPtrArray *connections, const char *port, const char *value);
/* Each of `ports`, which spaces separate, to the net of its name. */
void module_connect_alike(Module *module, GPtrArray *connections, const char *ports);

const char *net_bits(Module *module, Net *net, int low, int count);
const char *net_whole(Module *module, Net *net);
/* Its lowest `used` bits, or all that it has, cut or extended to `bits`. */
const char *net_resized(Module *module, Net *net, int used, int bits, bool is_signed);

const char *module_number(Module *module, int bits, uint64_t value);
/* Of a list of expressions, the first in the lowest bits. */
const char *module_vector(Module *module, const GPtrArray *parts);
/* The terms with `between` between them, or `empty` if there are none. */
const char *module_join(Module *module, const GPtrArray *terms, const char *between, const char *empty);

#define TEXT(module, ...) arena_printf((module)->arena, __VA_ARGS__)
#define NAME(module, ...) verilog_name((module)->names, __VA_ARGS__)
#define ADD(list, text) g_ptr_array_add(list, (void *)(text))

#endif
