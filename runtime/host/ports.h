/* ports.h: all of a program's ports, open, behind the calls that the program makes. */
#ifndef WEIR_HOST_PORTS_H
#define WEIR_HOST_PORTS_H

#include "host/console.h"
#include "host/progress.h"

typedef struct {
    const weir_program *program;
    const weir_host_options *options;
    Files files;
    weir_source **sources; /* one for each input port */
    Sink *sinks;           /* one for each output port; a print port's stays closed */
    Console console;
    Progress progress;
    double next_flush;
    uint64_t outputs;
    uint64_t repeats; /* the items that will next be written again, and are to be dropped */
    /* Another thread may read the input, but never waits for it. */
    _Atomic uint64_t inputs;
    _Atomic bool stopped;      /* no more outputs are wanted */
    const char *input_failure; /* set once the program has asked for input that is bad or missing */
} Ports;

/* Returns an exit status. Whatever it is, the caller frees `*ports`. No existing file has changed yet. */
int host_ports_open(const weir_program *program, const weir_host_options *options, Ports **ports);
/* Completes every format, and returns how many samples were clipped. The writers stay open. */
uint64_t host_ports_finish(Ports *ports);
void host_ports_free(Ports *ports);

/* Whether an output goes to a pipe, a socket or a terminal, whose other end may close. */
bool host_ports_are_piped(const Ports *ports);
/* The input that the outputs so far stand for. Unlike the items read, it does not depend on the schedule; but where
 * the outputs bear no fixed ratio to the inputs, those are all that it can give. */
uint64_t host_ports_inputs_used(const Ports *ports);

/* The calls for a run that starts now. */
weir_io host_ports_connect(Ports *ports);
/* Reads the next block of the top-level input, for instances to share. Returns its frames, or 0 at the end. */
size_t host_ports_next_block(Ports *ports);

#endif
