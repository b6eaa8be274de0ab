/* survey.c: the values of forms, and their least and greatest over a loop.
 *
 * Coefficients wrap round as addresses do. Hulls are found without wrapping, so a finite one holds the real values. */
#include "loops/survey_table.h"

#include <string.h>

enum { PRETENDED_ROW_BITS = 20, PRETENDED_ADDRESS_BITS = 61 };

/* A 32-bit counter that seems to be further than this past its bound has billions of trips to go. */
static const int64_t least_unmet_bound = -(1 << 24);

void survey_open(Survey *survey, const int64_t *table, const int64_t *values) {
    survey->table = table;
    survey->values = values;
    survey->head = (const SurveyHead *)table;
    survey->pretended = 0;
    memset(survey->has_symbol, 0, sizeof survey->has_symbol);
    for (int64_t level = 0; level < survey->head->level_count; level++)
        survey->bounds[level].is_known = false;
}

static const SurveyForm *form_at(const Survey *survey, int64_t form) {
    return (const SurveyForm *)(survey->table + form);
}

static const SurveySymbol *symbol_at(const Survey *survey, int64_t symbol) {
    return (const SurveySymbol *)(survey->table + survey->head->symbols) + symbol;
}

static const SurveyLevel *level_at(const Survey *survey, int64_t level) {
    return (const SurveyLevel *)(survey->table + survey->head->levels) + level;
}

static int64_t wrapped(int64_t sum, int64_t first, int64_t second) {
    return (int64_t)((uint64_t)sum + (uint64_t)first * (uint64_t)second);
}

/* ---- Forms ---- */

static int64_t form_value(Survey *survey, int64_t form, int64_t counter, int64_t at);

static int64_t fetch(Survey *survey, const SurveySymbol *symbol, int64_t at) {
    const uint64_t address = (uint64_t)form_value(survey, symbol->operand, symbol->counter, at);
    if (survey->pretended && symbol->kind == SYMBOL_NUMBER)
        return survey->pretended;
    if (survey->pretended)
        return (int64_t)((address << PRETENDED_ROW_BITS) % (1ULL << PRETENDED_ADDRESS_BITS));
    uint64_t bits = 0;
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): the caller catches the fault
    memcpy(&bits, (const void *)address, (size_t)symbol->bytes);
    const int64_t spare = 64 - 8 * symbol->bytes;
    return (int64_t)(bits << spare) >> spare;
}

static int64_t symbol_value(Survey *survey, int64_t number) {
    const SurveySymbol *symbol = symbol_at(survey, number);
    if (symbol->kind == SYMBOL_GIVEN)
        return survey->values[symbol->operand];
    if (symbol->kind == SYMBOL_ROW)
        return 0;
    if (!survey->has_symbol[number])
        survey->symbols[number] = fetch(survey, symbol, 0);
    survey->has_symbol[number] = true;
    return survey->symbols[number];
}

static int64_t term_factor(Survey *survey, const SurveyTerm *term) {
    int64_t factor = term->coefficient;
    for (int i = 0; i < SURVEY_DEGREE && term->symbols[i] != SURVEY_NONE; i++)
        factor = wrapped(0, factor, symbol_value(survey, term->symbols[i]));
    return factor;
}

/* With one counter at `at`, and the others at 0. */
static int64_t form_value(Survey *survey, int64_t form, int64_t counter, int64_t at) {
    const SurveyForm *sum = form_at(survey, form);
    int64_t value = 0;
    for (const SurveyTerm *term = sum->terms; term < sum->terms + sum->count; term++) {
        if (term->counter == SURVEY_NONE || term->counter == counter)
            value = wrapped(value, term_factor(survey, term), term->counter == SURVEY_NONE ? 1 : at);
    }
    return value;
}

Linear survey_linear(Survey *survey, int64_t form) {
    const SurveyForm *sum = form_at(survey, form);
    Linear linear = {0};
    for (const SurveyTerm *term = sum->terms; term < sum->terms + sum->count; term++) {
        int64_t *place = term->counter == SURVEY_NONE ? &linear.constant : &linear.by[term->counter];
        *place = wrapped(*place, term_factor(survey, term), 1);
    }
    return linear;
}

/* A row is alone in its term. */
static const SurveySymbol *row_of(const Survey *survey, const SurveyTerm *term) {
    const SurveySymbol *symbol = term->symbols[0] == SURVEY_NONE ? NULL : symbol_at(survey, term->symbols[0]);
    return symbol && symbol->kind == SYMBOL_ROW ? symbol : NULL;
}

int64_t survey_row_counter(const Survey *survey, int64_t form) {
    const SurveyForm *sum = form_at(survey, form);
    for (const SurveyTerm *term = sum->terms; term < sum->terms + sum->count; term++)
        if (row_of(survey, term))
            return row_of(survey, term)->counter;
    return SURVEY_NONE;
}

int64_t survey_rows(Survey *survey, int64_t form, int64_t at) {
    const SurveyForm *sum = form_at(survey, form);
    int64_t value = 0;
    for (const SurveyTerm *term = sum->terms; term < sum->terms + sum->count; term++)
        if (row_of(survey, term))
            value = wrapped(value, term->coefficient, fetch(survey, row_of(survey, term), at));
    return value;
}

/* ---- Hulls ---- */

static bool add_product(int64_t *sum, int64_t first, int64_t second) {
    int64_t product = 0;
    return !__builtin_mul_overflow(first, second, &product) && !__builtin_add_overflow(*sum, product, sum);
}

/* Puts each counter, the innermost first, at the end of its range that serves `sign`. A loop's bound may bring back the
 * counter of a value, whose own bound has none: hence the second pass. */
static bool find_extreme(Survey *survey, Linear linear, int sign, int64_t *extreme) {
    const int64_t levels = survey->head->level_count;
    for (int64_t turn = 2 * levels; turn-- > 0;) {
        const int64_t level = turn % levels, factor = linear.by[level];
        linear.by[level] = 0;
        if (factor == 0 || (factor > 0) != (sign > 0))
            continue;
        const Bound *bound = survey_bound(survey, level);
        bool fits = bound->is_bounded && add_product(&linear.constant, factor, bound->last.constant);
        for (int64_t other = 0; other < levels && fits; other++)
            fits = add_product(&linear.by[other], factor, bound->last.by[other]);
        if (!fits)
            return false;
    }
    for (int64_t level = 0; level < levels; level++)
        if (linear.by[level])
            return false;
    *extreme = linear.constant;
    return true;
}

Hull survey_hull(Survey *survey, const Linear *linear) {
    Hull hull = {INT64_MIN, INT64_MAX};
    find_extreme(survey, *linear, -1, &hull.least);
    find_extreme(survey, *linear, 1, &hull.most);
    return hull;
}

static Bound resolve(Survey *survey, const SurveyLevel *level) {
    Bound bound = {.is_known = true, .last = survey_linear(survey, level->form)};
    const Hull hull = survey_hull(survey, &bound.last);
    bool divides = true;
    for (int64_t i = 0; i < survey->head->level_count; i++) {
        divides &= bound.last.by[i] % level->divisor == 0;
        bound.last.by[i] /= level->divisor;
    }
    const bool is_met = divides && bound.last.constant % level->divisor == 0;
    if (level->kind != BOUND_CLAMPED && (!is_met || hull.least < (level->kind == BOUND_MET ? least_unmet_bound : 0)))
        return bound;
    bound.is_exact = hull.least == hull.most && hull.least >= 0;
    bound.is_bounded = true;
    if (is_met && (hull.least >= 0 || level->kind == BOUND_MET)) {
        bound.last.constant /= level->divisor;
        return bound;
    }
    bound.is_bounded = hull.most < INT64_MAX;
    bound.last = (Linear){.constant = hull.most > 0 ? hull.most / level->divisor : 0};
    return bound;
}

const Bound *survey_bound(Survey *survey, int64_t level) {
    Bound *bound = &survey->bounds[level];
    if (bound->is_known)
        return bound;
    *bound = (Bound){.is_known = true};
    if (level_at(survey, level)->kind != BOUND_NONE)
        *bound = resolve(survey, level_at(survey, level));
    return bound;
}

int64_t survey_last(Survey *survey, int64_t level) {
    const Bound *bound = survey_bound(survey, level);
    return bound->is_bounded ? survey_hull(survey, &bound->last).most : INT64_MAX;
}

/* ---- The size of a loop ---- */

bool loop_survey_reads_memory(const int64_t *table) {
    return ((const SurveyHead *)table)->reads_memory;
}

/* With each outer counter half way. */
static double usual_trips(Survey *survey, const SurveyLevel *level, const double *trips) {
    if (level->trips)
        return (double)level->trips;
    const SurveyForm *sum = form_at(survey, level->form);
    double last = 0;
    for (const SurveyTerm *term = sum->terms; term < sum->terms + sum->count; term++)
        last += (double)term_factor(survey, term) * (term->counter == SURVEY_NONE ? 1 : (trips[term->counter] - 1) / 2);
    return last > 0 ? last / (double)level->divisor + 1 : 1;
}

static bool count_trips(Survey *survey, int64_t *trips) {
    const SurveyLevel *level = level_at(survey, 0);
    const int64_t distance = form_value(survey, level->form, SURVEY_NONE, 0);
    if (distance == INT64_MAX || (level->kind != BOUND_CLAMPED && (distance < 0 || distance % level->divisor != 0)))
        return false;
    *trips = distance > 0 ? distance / level->divisor + 1 : 1;
    return true;
}

bool loop_survey_size(const int64_t *table, const int64_t *values, LoopSize *size) {
    Survey survey;
    survey_open(&survey, table, values);
    *size = (LoopSize){0, (double)level_at(&survey, 0)->cycles};
    if (survey.head->is_counted && !count_trips(&survey, &size->trips))
        return false;
    double trips[SURVEY_MOST_LEVELS] = {size->trips ? (double)size->trips : 1}, runs[SURVEY_MOST_LEVELS] = {1};
    for (int64_t i = 1; i < survey.head->level_count && level_at(&survey, i)->parent != SURVEY_NONE; i++) {
        const SurveyLevel *level = level_at(&survey, i);
        trips[i] = usual_trips(&survey, level, trips);
        runs[i] = runs[level->parent] * trips[i];
        size->cycles += runs[i] * (double)level->cycles;
    }
    return true;
}
