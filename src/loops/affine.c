/* affine.c: the algebra of forms. Coefficients wrap round at 64 bits, as the values do. */
#include "loops/affine.h"

#include <stdlib.h>

enum { MOST_TERMS = 16 };

static const SurveyTerm unit = {1, SURVEY_NONE, {SURVEY_NONE, SURVEY_NONE, SURVEY_NONE}};

static Affine *affine_new(Arena *arena) {
    return CLONE(arena, Affine, &((Affine){arena_array(arena, sizeof(SurveyTerm)), arena_list(arena), false}));
}

static int64_t times(int64_t first, int64_t second) {
    return (int64_t)((uint64_t)first * (uint64_t)second);
}

static void add_term(Affine *form, SurveyTerm term) {
    guint at = 0;
    int order = -1;
    while (at < form->terms->len && (order = memcmp(&g_array_index(form->terms, SurveyTerm, at).counter, &term.counter,
                                                    sizeof term - sizeof term.coefficient)) < 0)
        at++;
    if (order == 0) {
        const uint64_t known = (uint64_t)g_array_index(form->terms, SurveyTerm, at).coefficient;
        term.coefficient = (int64_t)((uint64_t)term.coefficient + known);
        g_array_remove_index(form->terms, at);
    }
    if (term.coefficient)
        g_array_insert_val(form->terms, at, term);
}

static void add_premises(Affine *form, const Affine *source) {
    EACH_IN(Premise, premise, source->premises)
        if (!g_ptr_array_find(form->premises, premise, NULL))
            g_ptr_array_add(form->premises, premise);
}

static Affine *of_term(Arena *arena, SurveyTerm term) {
    Affine *form = affine_new(arena);
    add_term(form, term);
    form->is_exact = true;
    return form;
}

Affine *affine_constant(Arena *arena, int64_t value) {
    SurveyTerm term = unit;
    term.coefficient = value;
    return of_term(arena, term);
}

Affine *affine_counter(Arena *arena, int level) {
    SurveyTerm term = unit;
    term.counter = level;
    return of_term(arena, term);
}

Affine *affine_symbol(Arena *arena, int symbol) {
    SurveyTerm term = unit;
    term.symbols[0] = symbol;
    return of_term(arena, term);
}

static int falling(const void *first, const void *second) {
    return (int)(*(const int64_t *)second - *(const int64_t *)first);
}

static bool add_multiple(Affine *form, const SurveyTerm *factor, const Affine *source) {
    add_premises(form, source);
    EACH_TERM(term, source) {
        int64_t symbols[2 * SURVEY_DEGREE];
        memcpy(symbols, factor->symbols, sizeof factor->symbols);
        memcpy(symbols + SURVEY_DEGREE, term->symbols, sizeof term->symbols);
        qsort(symbols, G_N_ELEMENTS(symbols), sizeof *symbols, falling);
        if (symbols[SURVEY_DEGREE] != SURVEY_NONE || (factor->counter != SURVEY_NONE && term->counter != SURVEY_NONE))
            return false;
        add_term(form, (SurveyTerm){times(factor->coefficient, term->coefficient),
                                    MAX(factor->counter, term->counter),
                                    {symbols[0], symbols[1], symbols[2]}});
    }
    return form->terms->len <= MOST_TERMS;
}

Affine *affine_sum(Arena *arena, const Affine *first, int64_t factor, const Affine *second) {
    if (!first || !second)
        return NULL;
    Affine *form = affine_new(arena);
    SurveyTerm scale = unit;
    scale.coefficient = factor;
    return add_multiple(form, &unit, first) && add_multiple(form, &scale, second) ? form : NULL;
}

Affine *affine_plus(Arena *arena, const Affine *form, int64_t constant) {
    return affine_sum(arena, form, 1, affine_constant(arena, constant));
}

Affine *affine_product(Arena *arena, const Affine *first, const Affine *second) {
    if (!first || !second)
        return NULL;
    Affine *form = affine_new(arena);
    add_premises(form, first);
    EACH_TERM(term, first)
        if (!add_multiple(form, term, second))
            return NULL;
    return form;
}

Affine *affine_halved(Arena *arena, const Affine *form, int times) {
    Affine *half = affine_plus(arena, form, 0);
    for (guint i = 0; half && i < half->terms->len; i++) {
        int64_t *coefficient = &g_array_index(half->terms, SurveyTerm, i).coefficient;
        if (__builtin_ctzll((uint64_t)*coefficient) < times)
            return NULL;
        *coefficient >>= times;
    }
    return half;
}

Affine *affine_within(Arena *arena, const Affine *form, int64_t least, int64_t most) {
    Affine *bounded = affine_plus(arena, form, 0);
    int64_t value = 0;
    if (!bounded || (affine_is_constant(form, &value) && (value < least || value > most)))
        return NULL;
    if (!affine_is_constant(form, &value))
        g_ptr_array_add(bounded->premises, CLONE(arena, Premise, &((Premise){form, least, most})));
    bounded->is_exact = true;
    return bounded;
}

bool affine_is_constant(const Affine *form, int64_t *value) {
    if (!form)
        return false;
    *value = 0;
    EACH_TERM(term, form) {
        if (term->counter != SURVEY_NONE || term->symbols[0] != SURVEY_NONE)
            return false;
        *value = term->coefficient;
    }
    return true;
}

uint64_t affine_counters(const Affine *form) {
    uint64_t counters = 0;
    EACH_TERM(term, form)
        counters |= term->counter == SURVEY_NONE ? 0 : 1ULL << term->counter;
    return counters;
}

int64_t affine_stride(const Affine *form, int level) {
    int64_t stride = 0;
    EACH_TERM(term, form) {
        if (term->counter == level && term->symbols[0] != SURVEY_NONE)
            return 0;
        stride = term->counter == level ? term->coefficient : stride;
    }
    return stride;
}
