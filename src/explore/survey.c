/* survey.c: what the programs would use, if a machine had everything. */
#include "explore/trial.h"

#include "mine/mine.h"

/* Small patterns fit the ports of an ALU, and cost a narrow machine little. Large ones pay on a wide one. */
static const MiningOptions minings[] = {
    {.count = 10, .most_size = 4, .most_inputs = 3, .most_outputs = 1, .uses_area = true},
    {.count = 6, .most_size = 4, .most_inputs = 2, .most_outputs = 1, .uses_area = true},
    {.count = 8, .most_size = 8, .most_inputs = 4, .most_outputs = 2, .uses_area = true},
};
static const double LEAST_GAIN = 0.004;

GPtrArray *profiled_programs(Arena *arena, const Bench *bench, const Machine *machine) {
    GPtrArray *programs = arena_list(arena);
    EACH_IN(Subject, subject, bench->subjects) {
        const SubjectRun run = subject_run(subject, machine, (SimulationOptions){.sequential = true, .profile = true});
        if (!run.simulation)
            return NULL;
        g_ptr_array_add(programs, run.simulation->cross->code);
    }
    return programs;
}

/* An operation that is in the code counts for a little, even if it never runs. */
static json_t *count_operations(const GPtrArray *programs) {
    double counts[OPCODE_CUSTOM + 1] = {0}, total = 1;
    EACH_IN(Sequential, code, programs)
        EACH_IN(Subroutine, subroutine, code->subroutines)
            EACH_IN(CodeBlock, block, subroutine->blocks) {
                double runs = block->frequency;
                EACH_IN(Step, step, block->steps) {
                    if (step->kind == STEP_OPERATE)
                        counts[step->operation->code] += runs + 1e-3;
                    total += step->kind == STEP_COPY ? 0 : runs;
                    runs *= step->kind == STEP_JUMP && step->guard != NONE ? 1 - step->probability : 1;
                }
            }
    json_t *shares = json_array();
    for (Opcode code = 0; code < OPCODE_CUSTOM; code++)
        json_array_append_new(shares, json_real(counts[code] / total));
    return shares;
}

static bool has_key(json_t *patterns, const char *key, json_t *value) {
    for (size_t i = 0; i < json_array_size(patterns); i++)
        if (json_equal(json_object_get(json_array_get(patterns, i), key), value))
            return true;
    return false;
}

/* Each mining names its patterns without regard to the others. With no classes, a pattern is one operation. */
static void add_pattern(json_t *patterns, const MinedPattern *pattern) {
    json_t *definition = json_array_get(pattern->operations, 0), *body = json_object_get(definition, "body");
    if (pattern->gain < LEAST_GAIN || has_key(patterns, "body", body))
        return;
    json_t *name = json_string(pattern->name);
    for (int number = 2; has_key(patterns, "name", name); number++)
        name = json_sprintf("%s_%d", pattern->name, number);
    json_object_set(definition, "name", name);
    json_object_set(json_array_get(pattern->uses, 0), "name", name);
    json_array_append_new(patterns, json_pack("{sO sO sO sO sf}", "name", name, "body", body, "operations",
                                              pattern->operations, "uses", pattern->uses, "gain", pattern->gain));
}

json_t *survey_run(const void *context) {
    const Point *point = context;
    const GPtrArray *programs = profiled_programs(point->arena, point->bench, point->machine);
    json_t *patterns = json_array();
    const bool mines =
        programs && !(((Subject *)point->bench->subjects->pdata[0])->options.compile.without & FEATURE_FUSION);
    for (size_t i = 0; i < G_N_ELEMENTS(minings) && mines; i++) {
        const GPtrArray *mined = mine_patterns(point->arena, programs, minings[i]);
        EACH_IN(MinedPattern, pattern, mined)
            add_pattern(patterns, pattern);
    }
    return json_pack("{so* so}", "shares", programs ? count_operations(programs) : NULL, "patterns", patterns);
}

/* With no answer, the seeds get the starting machine's operations. */
void survey_read(Catalogue *catalogue, json_t *answer) {
    json_t *shares = json_object_get(answer, "shares");
    for (Opcode code = 0; code < OPCODE_CUSTOM; code++)
        catalogue->shares[code] = shares ? json_number_value(json_array_get(shares, code))
                                         : 0.05 * (machine_latency(catalogue->start, code) > 0);
    catalogue_add_patterns(catalogue, json_object_get(answer, "patterns"));
}
