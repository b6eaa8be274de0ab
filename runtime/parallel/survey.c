/* survey.c: the scheduler's rounds, with a clock read between turns. */
#include "parallel/survey.h"

#include "host/report.h"
#include "host/signals.h"
#include "scheduler.h"

#include <stdlib.h>

/* Where rounds are slow, two will do. */
enum { TYPICAL_ROUNDS = 8, LEAST_ROUNDS = 2, PATIENCE = 10 };

Survey survey_new(const weir_graph *graph) {
    const size_t nodes = (size_t)graph->node_count;
    double *figures = host_allocate((2 * nodes + (size_t)graph->channel_count) * sizeof *figures);
    return (Survey){0, figures, figures + nodes, figures + 2 * nodes};
}

void survey_free(Survey *survey) {
    free(survey->work);
}

int last_tied_node(const weir_graph *graph, int first) {
    while (first + 1 < graph->node_count && graph->nodes[first + 1].tied)
        first++;
    return first;
}

/* Subtracting before a turn and adding after it leaves what the turn did. */
static void tally(Survey *survey, weir_instance *self, int first, int last, double sign) {
    for (int i = first; i <= last; i++) {
        const weir_node *node = &self->graph->nodes[i];
        const bool splits = node->kind == WEIR_SPLIT || node->kind == WEIR_DUPLICATE;
        const weir_list outputs = splits ? node->branches : (weir_list){&node->output, node->output != WEIR_NONE};
        for (int j = 0; j < outputs.count; j++)
            survey->cells[outputs.at[j]] += sign * (double)weir_available(self, outputs.at[j]);
        survey->firings[i] += sign * (double)weir_status_of(self, i)->fired;
    }
}

static bool timed_round(Survey *survey, const weir_program *program, weir_instance *self) {
    bool moved = false;
    double before = host_seconds();
    for (int first = 0, last = 0; first < self->graph->node_count; first = last + 1) {
        last = last_tied_node(self->graph, first);
        tally(survey, self, first, last, -1);
        moved |= program->play(self, first, last);
        tally(survey, self, first, last, 1);
        const double now = host_seconds();
        survey->work[first] += now - before;
        survey->seconds += now - before;
        before = now;
    }
    return moved;
}

static bool is_enough(const Survey *survey, uint64_t rounds, double seconds) {
    return rounds >= LEAST_ROUNDS && survey->seconds >= seconds * (rounds < TYPICAL_ROUNDS ? PATIENCE : 1);
}

bool survey_take(Survey *survey, const weir_program *program, weir_instance *self, const weir_io *io, double seconds) {
    const weir_graph *graph = self->graph;
    memset(survey->work, 0, (2 * (size_t)graph->node_count + (size_t)graph->channel_count) * sizeof(double));
    survey->seconds = 0;
    self->io = io;
    const unsigned long modes = weir_enter_filter_modes();
    bool going = true, stalled = false;
    for (uint64_t round = 0; going && !is_enough(survey, round, seconds); round++) {
        self->settling = stalled || ++self->rounds % WEIR_ROUNDS_TO_SETTLE == 0;
        const bool moved = timed_round(survey, program, self);
        going = (moved || !stalled) && !self->halted && !self->stopping && self->troubled == WEIR_NONE &&
                !(io->interrupted && io->interrupted(io->context));
        stalled = !moved;
    }
    weir_leave_filter_modes(modes);
    return going;
}
