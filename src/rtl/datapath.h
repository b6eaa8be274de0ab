/* datapath.h: what the files that write a core's module share. */
#ifndef WEIR_RTL_DATAPATH_H
#define WEIR_RTL_DATAPATH_H

#include "rtl/core_module.h"
#include "rtl/module.h"

/* Where a port of a file or a unit meets a bus. */
typedef struct {
    int bus;
    const CodeRange *range;
} Tap;

/* A port of a file or a unit. */
typedef struct {
    Terminal terminal;
    const char *name;
    bool is_input;
    int bits;
    int index_bits; /* of the register or the operation */
    GArray *taps;   /* Tap */
    Net *data;      /* of an output */
} Endpoint;

/* A slot of the instruction that is being decoded, and the bus that carries out its move. */
typedef struct {
    Net *guard, *source, *destination; /* the last two are NULL if they have no bits */
    Net *is_given_up;                  /* to a long immediate; NULL if it never is */
    Net *data, *enable;                /* NULL if the bus reaches no destination */
} Lane;

typedef struct {
    Module *module;
    const Hardware *hardware;
    const Machine *machine;
    int address_bits;
    bool decodes_ahead; /* there are registers between the decoder and the buses */
    Net *instruction;   /* that is being decoded */
    Net *is_empty;      /* there is none, in reset and just after it */
    Net *template;      /* NULL if the machine has none */
    Lane *lanes;
    GPtrArray *endpoints; /* Endpoint */
    Net **sockets;        /* by input socket: its data, once that is written */
    Net **guard_bits;     /* by file: the lowest bits of its registers as guards see them; NULL if none is a guard */
    Net *calls, *return_address; /* what a call writes */
} Datapath;

/* ---- interconnect.c ---- */

/* Splits the instruction into fields, and declares the endpoints' outputs. */
void datapath_write_fields(Datapath *path);
void datapath_write_buses(Datapath *path);

Endpoint *datapath_unit_port(const Datapath *path, int unit, int port);
/* The read or the write ports of a file. */
GPtrArray *datapath_file_ports(const Datapath *path, int file, bool is_input);

/* The index of the register or the operation, in the instruction that is being decoded. */
const char *endpoint_decoded_index(Datapath *path, const Endpoint *endpoint);
/* These are of the instruction that runs. Each writes its logic, so it is called once. */
const char *endpoint_index(Datapath *path, const Endpoint *endpoint);
const char *endpoint_strobe(Datapath *path, const Endpoint *endpoint);
const char *endpoint_data(Datapath *path, const Endpoint *endpoint);

/* ---- register_files.c ---- */

void datapath_declare_guards(Datapath *path);
void datapath_write_immediate_file(Datapath *path, int index);
void datapath_write_register_file(Datapath *path, int index, GHashTable *library);

/* For that many different values, and at least 1. */
static inline int index_bits_for(uint64_t count) {
    return (int)g_bit_storage(MAX(count, 2) - 1);
}

#endif
