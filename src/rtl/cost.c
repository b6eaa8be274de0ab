/* cost.c: weighs the counts of what a core is made of by the fitted table. */
#include "rtl/cost_terms.h"

static const struct {
    CostFigure figure;
    const char *name;
    double weight;
} terms[TERM_COUNT] = {
#define TERM(figure, name, guess, fitted) {figure, #name, fitted},
#include "rtl/cost_table.def"
#undef TERM
};

double term_weight(CostTerm term) {
    return terms[term].weight;
}

double tally_total(const Tally *tally, CostFigure figure) {
    double total = 0;
    for (int term = 0; term < TERM_COUNT; term++)
        total += terms[term].figure == figure ? tally->of[term] * terms[term].weight : 0;
    return total;
}

void tally_add(Tally *tally, const Tally *more) {
    for (int term = 0; term < TERM_COUNT; term++)
        tally->of[term] += more->of[term];
}

static Survey survey_of(const Hardware *hardware, UnitCosts *known) {
    Survey survey = {.hardware = hardware, .machine = hardware->machine};
    survey_units(&survey, known);
    survey_area(&survey);
    return survey;
}

/* With the delays that every path has. Wires grow with the side of the patch of chip that the core takes. */
static Tally whole_tally(const Survey *survey) {
    Tally tally = {.of[TERM_REGISTER_DELAY] = 1};
    for (int part = 0; part < HARDWARE_PARTS; part++)
        tally_add(&tally, &survey->areas[part]);
    tally.of[TERM_SIZE_DELAY] = sqrt(tally_total(&tally, LUTS));
    return tally;
}

/* The placer can favour one slow path but not many, so the period is a soft maximum of their delays. */
typedef struct {
    double period, longest;
    const char *from, *to; /* of the longest */
} Timing;

static void add_path(const TimingPath *path, void *context) {
    static const double SOFTNESS = 0.5; /* in nanoseconds; bench/fit_costs.py has it too */
    Timing *timing = context;
    const double delay = tally_total(&path->delays, NANOSECONDS);
    timing->period = fmax(timing->period, delay) + SOFTNESS * log1p(exp(-fabs(timing->period - delay) / SOFTNESS));
    if (delay > timing->longest)
        *timing = (Timing){timing->period, delay, path->from, path->to};
}

HardwareCost hardware_cost_with(const Hardware *hardware, UnitCosts *known) {
    const Survey survey = survey_of(hardware, known);
    const Tally tally = whole_tally(&survey);
    Timing timing = {.period = -INFINITY};
    survey_paths(&survey, add_path, &timing);
    HardwareCost cost = {.luts = tally_total(&tally, LUTS),
                         .flip_flops = tally_total(&tally, FLIP_FLOPS),
                         .multipliers = tally_total(&tally, MULTIPLIERS),
                         .brams = tally_total(&tally, BRAMS),
                         .mhz = 1000 / (tally_total(&tally, NANOSECONDS) + timing.period),
                         .path_from = timing.from,
                         .path_to = timing.to};
    for (int part = 0; part < HARDWARE_PARTS; part++)
        cost.part_luts[part] = tally_total(&survey.areas[part], LUTS);
    return cost;
}

HardwareCost hardware_cost(const Hardware *hardware) {
    return hardware_cost_with(hardware, NULL);
}

/* A move stirs its bus's share of the logic, and the inputs of the units on it. An operation stirs one unit. */
static Tally active_tally(const Survey *survey, Activity activity) {
    Tally tally = whole_tally(survey);
    tally.of[TERM_CLOCKED_FLIP_FLOPS] = activity.cycles * tally_total(&tally, FLIP_FLOPS);
    tally.of[TERM_CLOCKED_BLOCKS] = activity.cycles * tally_total(&tally, BRAMS);
    tally.of[TERM_MOVED_LUTS] = activity.moves * tally_total(&tally, LUTS) / survey->machine->bus_count;
    tally.of[TERM_OPERATED_LUTS] =
        activity.operations * tally_total(&survey->areas[AREA_UNITS], LUTS) / survey->machine->unit_count;
    return tally;
}

double hardware_joules(const Hardware *hardware, Activity activity) {
    const Survey survey = survey_of(hardware, NULL);
    const Tally tally = active_tally(&survey, activity);
    return 1e-12 * tally_total(&tally, PICOJOULES);
}

static json_t *tally_to_json(const Tally *tally) {
    json_t *counts = json_object();
    for (int term = 0; term < TERM_COUNT; term++)
        if (tally->of[term])
            json_object_set_new(counts, terms[term].name, json_real(tally->of[term]));
    return counts;
}

static void append_path(const TimingPath *path, void *list) {
    json_array_append_new(list, tally_to_json(&path->delays));
}

void hardware_cost_terms(const Hardware *hardware, Activity activity, json_t *figures) {
    const Survey survey = survey_of(hardware, NULL);
    const Tally tally = active_tally(&survey, activity);
    json_t *paths = json_array();
    survey_paths(&survey, append_path, paths);
    json_object_update_new(figures, json_pack("{s:o,s:o}", "cost_terms", tally_to_json(&tally), "cost_paths", paths));
}

void cost_figures(HardwareCost cost, double joules, json_t *figures) {
    const double before = json_real_value(json_object_get(figures, "joules"));
    json_object_update_new(figures, json_pack("{s:f,s:I,s:I,s:I,s:I,s:f}", "mhz", round(cost.mhz * 10) / 10, "luts",
                                              llround(cost.luts), "brams", llround(cost.brams), "flip_flops",
                                              llround(cost.flip_flops), "multipliers", llround(cost.multipliers),
                                              "joules", before + joules));
}

void hardware_figures(const Hardware *hardware, Activity activity, json_t *figures) {
    cost_figures(hardware_cost(hardware), hardware_joules(hardware, activity), figures);
}
