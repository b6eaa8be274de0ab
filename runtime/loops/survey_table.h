/* survey_table.h: a loop's addresses as linear forms, and the questions to ask of them.
 *
 * A form is a polynomial in symbols, which do not change in the loop, and is linear in counters. Counter 0 numbers the
 * loop's iterations. Each other one runs from 0 to its level's bound, for an inner loop or for a value of known range.
 * The table is an array of int64_t that starts with a SurveyHead, and its parts are found by their indices in it. */
#ifndef WEIR_LOOPS_SURVEY_TABLE_H
#define WEIR_LOOPS_SURVEY_TABLE_H

#include "loops/survey.h"

enum { SURVEY_MOST_SYMBOLS = 96, SURVEY_MOST_LEVELS = 32, SURVEY_DEGREE = 3, SURVEY_NONE = -1 };

typedef struct {
    int64_t symbols, levels, level_count, checks, check_count;
    int64_t is_counted, reads_memory;
} SurveyHead;

typedef struct {
    int64_t coefficient, counter;
    int64_t symbols[SURVEY_DEGREE];
} SurveyTerm;

typedef struct {
    int64_t count;
    SurveyTerm terms[];
} SurveyForm;

typedef enum {
    SYMBOL_GIVEN,   /* values[operand] */
    SYMBOL_NUMBER,  /* the signed integer at the address that the form `operand` gives */
    SYMBOL_POINTER, /* likewise */
    SYMBOL_ROW,     /* a pointer from a table: its address has the one counter `counter` */
} SymbolKind;

typedef struct {
    int64_t kind, operand, bytes, counter;
} SurveySymbol;

/* The counter's last value is `form` divided by `divisor`. */
typedef enum {
    BOUND_NONE,
    BOUND_CLAMPED, /* or 0, if that is negative */
    BOUND_MET,     /* it is never negative where the loop is entered */
    BOUND_IF_MET,  /* there is none unless the division is exact and not negative */
} BoundKind;

typedef struct {
    int64_t kind, form, divisor;
    int64_t parent; /* the loop's level round this loop's; SURVEY_NONE for level 0 and for a value */
    int64_t cycles; /* of a trip, without inner loops */
    int64_t trips;  /* a guess, or 0 if the bound is cheap to work out */
} SurveyLevel;

typedef enum {
    CHECK_APART,     /* the two never overlap */
    CHECK_UNCARRIED, /* they overlap only within an iteration */
    CHECK_FITS,      /* the first form lies between `least` and `most` */
    CHECK_FILLS,     /* the first covers a run of bytes, by which the copy grows */
    CHECK_WITHIN,    /* the first lies in the copy as it now is */
} CheckKind;

typedef struct {
    int64_t form, bytes;
} Footprint;

typedef struct {
    int64_t kind;
    Footprint first, second;
    int64_t least, most, copy;
} SurveyCheck;

/* ---- Between the files of the survey, and for the compiler ---- */

typedef struct {
    int64_t constant, by[SURVEY_MOST_LEVELS];
} Linear;

/* INT64_MIN and INT64_MAX stand for no limit. */
typedef struct {
    int64_t least, most;
} Hull;

typedef struct {
    bool is_known, is_bounded, is_exact;
    Linear last;
} Bound;

typedef struct {
    const int64_t *table, *values;
    const SurveyHead *head;
    int64_t
        pretended; /* if not 0, memory is not read: numbers are this, and each table's rows lie apart and in order */
    bool has_symbol[SURVEY_MOST_SYMBOLS];
    int64_t symbols[SURVEY_MOST_SYMBOLS];
    Bound bounds[SURVEY_MOST_LEVELS];
} Survey;

void survey_open(Survey *survey, const int64_t *table, const int64_t *values);
/* `copies` is for CHECK_FILLS and CHECK_WITHIN, and starts as zeros. */
bool survey_check(Survey *survey, const SurveyCheck *check, weir_copy *copies);

/* Rows count as 0. */
Linear survey_linear(Survey *survey, int64_t form);
/* The counter of the form's rows, or SURVEY_NONE; and their sum where it has the value `at`. */
int64_t survey_row_counter(const Survey *survey, int64_t form);
int64_t survey_rows(Survey *survey, int64_t form, int64_t at);
const Bound *survey_bound(Survey *survey, int64_t level);
Hull survey_hull(Survey *survey, const Linear *linear);
int64_t survey_last(Survey *survey, int64_t level);
/* Whether footprints, at least one with rows, never overlap; or only within an iteration, if that is allowed. */
bool survey_rows_apart(Survey *survey, Footprint first, Footprint second, bool may_share_iterations);

static inline bool hull_is_finite(Hull hull) {
    return hull.least > INT64_MIN && hull.most < INT64_MAX;
}

#endif
