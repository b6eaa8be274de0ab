/* hosted.h: what a program needs only when it runs under a host. */
#ifndef WEIR_HOSTED_H
#define WEIR_HOSTED_H

#include "cpu_needs.h"
#include "scheduler.h"

/* Something that was printed while the graph was built. */
typedef struct {
    const weir_part *parts;
    int count;
    bool newline;
} weir_remark;

WEIR_HELPER void weir_print_remarks(weir_instance *self, const weir_io *io, const weir_remark *remarks, int count) {
    self->io = io;
    for (int i = 0; i < count && !self->halted; i++)
        self->halted = !io->print(io->context, remarks[i].parts, remarks[i].count, remarks[i].newline);
}

WEIR_HELPER bool weir_play(void *instance, int first, int last) {
    return weir_play_nodes(instance, first, last).anywhere;
}

#endif
