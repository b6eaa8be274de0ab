/* unit.h: the Verilog module of a function unit, and what it costs. The control unit has none.
 *
 * A module has these ports. It needs no parameters.
 *
 *   clk, reset      `reset` is synchronous, and needs one cycle, whatever `run` is.
 *   run             While it is 0 nothing changes, but that a stream may finish its transfer. Strobes are ignored.
 *   strobes[i]      For each input port: a move whose guard holds writes it in this cycle.
 *   data[i]         For each port, as wide as the port. An output is valid by machine.h's timing, and is held. It
 *                   never depends on this cycle's strobes or data.
 *   operation       With the trigger's strobe: the index in `FunctionUnit.operations`. Only if `operation_bits` > 0.
 *
 * If it has a memory, these too. An access is made in a cycle in which `run` is 1; the outputs do not depend on `run`.
 *
 *   memory_read, memory_write[3:0]   outputs: a load, or the bytes of the word that a store writes
 *   memory_address[31:0]             output: of a byte; the memory ignores the two lowest bits
 *   memory_write_data[31:0]          output: with each byte in its lane
 *   memory_read_data[31:0]           input: the whole word, in the next cycle in which `run` is 1
 *
 * For each of `stdout` (8 bits), `send` and `receive` (32 bits) that it has, NAME_valid, NAME_ready and NAME_data, and
 * then one output, `waiting`, which must make `run` 0 in the same cycle. A transfer is offered from a register in the
 * cycle after its trigger, and is made once, whatever `run` is. `waiting` is that offer and not the other side's. */
#ifndef WEIR_RTL_UNIT_H
#define WEIR_RTL_UNIT_H

#include "machine/machine.h"

/* A unit with the operations of a mesh has these streams too, and so have its core and its processor. */
#define NETWORK_SIGNALS                                                                                                \
    "get0_valid get0_ready get0_data put0_valid put0_ready put0_data get1_valid get1_ready get1_data "                 \
    "put1_valid put1_ready put1_data"

typedef struct {
    const char *text; /* of the file, which is to be named after the module */
    const char *strobes[MAX_UNIT_PORTS], *data[MAX_UNIT_PORTS];
    int operation_bits;
    bool has_stdout, has_send, has_receive, has_network;
    GPtrArray *files; /* char: the embedded files that it needs, such as "rtl/weir_shift.v" */
} UnitModule;

/* `name` is the module's, a safe identifier. Accesses are made `access_delay` cycles after their triggers: 0, or what
 * unit_access_delay gives. It must be the same for all the units of a memory. */
const UnitModule *unit_module(Arena *arena, const Machine *machine, const FunctionUnit *unit, const char *name,
                              int access_delay);

static inline int unit_operation_bits(const FunctionUnit *unit) {
    return unit->operation_count > 1 ? (int)g_bit_storage((gulong)unit->operation_count - 1) : 0;
}

/* 1 if the memory's loads are slow enough for addresses to come from registers, which is faster; else 0. */
int unit_access_delay(const Machine *machine, int memory);

/* Counted from the very datapath that unit_module writes, for an ECP5. */
typedef struct {
    double logic_luts, carry_luts, multiplexer_luts, control_luts;
    double flip_flops, multipliers;
} UnitCost;

/* Of one operation's logic with no ports or registers, whose whole delay is `nanoseconds`. */
UnitCost unit_logic_cost(const Operation *operation, double *nanoseconds);

/* The least latency at which the operation leaves the clock to a plain ALU and its buses. */
int unit_natural_latency(const Operation *operation);

#endif
