/* survey.c: counts uses, and finds how far each live variable is from its next. */
#include "tta/survey.h"

enum { FAR = 1 << 16, DISTANCE_PASSES = 3, JUMP_DISTANCE = 4 };

const Convention *convention_of_call(const Survey *survey, const Step *call) {
    const Convention *convention =
        call->inputs[0].kind == OPERAND_SUBROUTINE ? &survey->conventions[call->inputs[0].value] : NULL;
    return convention && convention->clobbers ? convention : survey->open;
}

int live_position(const LiveSet *live, int variable) {
    int low = 0, high = live->count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (live->variables[middle] < variable)
            low = middle + 1;
        else
            high = middle;
    }
    return low < live->count && live->variables[low] == variable ? low : NONE;
}

static void count_step(Survey *survey, const CodeBlock *block, const Step *step, double *weights) {
    for (int i = 0; i < step->input_count; i++)
        if (step->inputs[i].kind == OPERAND_VARIABLE)
            weights[step->inputs[i].value] += block->frequency;
    for (int i = 0; i < step->output_count; i++) {
        weights[step->outputs[i]] += block->frequency;
        survey->definitions[step->outputs[i]]++;
    }
    for (int i = 0; i < step->target_count; i++)
        survey->ways_in[step->targets[i]->index]++;
    survey->makes_calls |= step->kind == STEP_CALL;
}

static void note_use(const LiveSet *live, int *distances, int variable, int distance) {
    int position = live_position(live, variable);
    if (position != NONE)
        distances[position] = MIN(distances[position], distance);
}

/* An unlikely path counts as a longer one. */
static void measure_block(const Survey *survey, const CodeBlock *block) {
    const LiveSet *live = &survey->live[block->index];
    int *distances = survey->distances[block->index];
    double reached = 1;
    for (guint position = 0; position < block->steps->len; position++) {
        const Step *step = block->steps->pdata[position];
        int here = (int)MIN(position / MAX(reached, 1e-3), FAR);
        for (int i = 0; i < step->input_count; i++)
            if (step->inputs[i].kind == OPERAND_VARIABLE)
                note_use(live, distances, (int)step->inputs[i].value, here);
        if (step->guard != NONE)
            note_use(live, distances, step->guard, here);
        for (int i = 0; i < step->target_count; i++) {
            double odds = step->odds ? step->odds[i] : step->guard != NONE ? step->probability : 1;
            int target = step->targets[i]->index, call = step->kind == STEP_CALL ? 10 * JUMP_DISTANCE : 0;
            for (int j = 0; j < survey->live[target].count; j++) {
                double distance =
                    (position + JUMP_DISTANCE + call + survey->distances[target][j]) / MAX(reached * odds, 1e-3);
                note_use(live, distances, survey->live[target].variables[j], (int)MIN(distance, FAR));
            }
        }
        reached *= step->kind == STEP_JUMP ? 1 - step->probability : 1;
    }
}

bool is_shared_switch(const Survey *survey, const Step *step) {
    return step->kind == STEP_SWITCH && survey->ways_in[step->targets[0]->index] > 1;
}

/* No stub can stand between a switch and its targets. So where several switches have the same targets, those are taken
 * to have the same variables live, and all find them in the same spots. */
static void unite_targets(Survey *survey, const Step *step) {
    GArray *variables = arena_array(survey->arena, sizeof(int));
    g_autoptr(GHashTable) live = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < step->target_count; i++)
        for (int j = 0; j < survey->live[step->targets[i]->index].count; j++)
            g_hash_table_add(live, GINT_TO_POINTER(survey->live[step->targets[i]->index].variables[j]));
    for (int variable = 0; variables->len < g_hash_table_size(live); variable++)
        if (g_hash_table_contains(live, GINT_TO_POINTER(variable)))
            g_array_append_val(variables, variable);
    int *distances = NEW_ARRAY(survey->arena, int, variables->len);
    for (int i = 0; i < step->target_count; i++) {
        survey->live[step->targets[i]->index] = (LiveSet){(int *)variables->data, (int)variables->len};
        survey->distances[step->targets[i]->index] = distances;
    }
}

static void measure_distances(Survey *survey) {
    const GPtrArray *blocks = survey->subroutine->blocks;
    survey->distances = NEW_ARRAY(survey->arena, int *, blocks->len + 1);
    EACH_IN(CodeBlock, block, blocks)
        if (is_shared_switch(survey, last_step(block)) && !survey->distances[last_step(block)->targets[0]->index])
            unite_targets(survey, last_step(block));
    for (guint i = 0; i <= blocks->len; i++) {
        if (!survey->distances[i])
            survey->distances[i] = NEW_ARRAY(survey->arena, int, survey->live[i].count);
        for (int j = 0; j < survey->live[i].count && i < blocks->len; j++)
            survey->distances[i][j] = FAR;
    }
    for (int pass = 0; pass < DISTANCE_PASSES; pass++)
        for (guint i = blocks->len; i-- > 0;)
            measure_block(survey, blocks->pdata[i]);
}

static void find_live_sets(Survey *survey) {
    const Subroutine *subroutine = survey->subroutine;
    guint blocks = subroutine->blocks->len;
    survey->live = NEW_ARRAY(survey->arena, LiveSet, blocks + 1);
    memcpy(survey->live, live_at_entries(survey->arena, subroutine), blocks * sizeof(LiveSet));
    survey->live[blocks] = (LiveSet){NEW_ARRAY(survey->arena, int, subroutine->result_count), subroutine->result_count};
    for (int i = 0; i < subroutine->result_count; i++)
        survey->live[blocks].variables[i] = result_variable(subroutine, i);
}

static void start_frame(Survey *survey, double *weights) {
    const Subroutine *subroutine = survey->subroutine;
    Frame *frame = &survey->frame;
    frame->weights = weights;
    frame->slots = NEW_ARRAY(survey->arena, uint32_t, result_variable(subroutine, subroutine->result_count));
    for (int i = 0; i < 2; i++)
        frame->spares[i] = arena_array(survey->arena, sizeof(uint32_t));
    for (int i = 0; i < (int)subroutine->variables->len; i++)
        frame->slots[i] = variable_at(subroutine, i)->home;
    for (int i = 0; i < subroutine->result_count && subroutine->result_homes; i++)
        frame->slots[result_variable(subroutine, i)] = subroutine->result_homes[i];
}

void survey_subroutine(Survey *survey) {
    const Subroutine *subroutine = survey->subroutine;
    Arena *arena = survey->arena;
    int variables = result_variable(subroutine, subroutine->result_count);
    double *weights = NEW_ARRAY(arena, double, variables);
    survey->definitions = NEW_ARRAY(arena, int, variables);
    survey->stays_in_slot = NEW_ARRAY(arena, bool, variables);
    survey->preferred = NEW_ARRAY(arena, int, variables);
    for (int i = 0; i < variables; i++)
        survey->preferred[i] = NONE;
    survey->ways_in = NEW_ARRAY(arena, int, subroutine->blocks->len + 1);
    EACH_IN(CodeBlock, block, subroutine->blocks)
        EACH_IN(Step, step, block->steps)
            count_step(survey, block, step, weights);
    survey->loops = innermost_loops(arena, subroutine);
    find_live_sets(survey);
    measure_distances(survey);
    start_frame(survey, weights);
}
