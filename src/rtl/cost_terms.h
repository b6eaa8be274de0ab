/* cost_terms.h: the cost model counts things, and each figure is a weighted sum of the counts. */
#ifndef WEIR_RTL_COST_TERMS_H
#define WEIR_RTL_COST_TERMS_H

#include "rtl/core_module.h"
#include "rtl/cost.h"
#include "rtl/unit.h"

typedef enum { LUTS, FLIP_FLOPS, MULTIPLIERS, BRAMS, NANOSECONDS, PICOJOULES } CostFigure;

typedef enum {
#define TERM(figure, name, guess, fitted) TERM_##name,
#include "rtl/cost_table.def"
#undef TERM
    TERM_COUNT,
} CostTerm;

typedef struct {
    double of[TERM_COUNT];
} Tally;

double term_weight(CostTerm term);
double tally_total(const Tally *tally, CostFigure figure);
void tally_add(Tally *tally, const Tally *more);

/* ---- cost_stages.c ---- */

typedef enum { DELAY_LOGIC, DELAY_CHOICE, DELAY_CARRY, DELAY_PRODUCT, DELAY_FLOAT, DELAY_OWN, DELAY_KINDS } DelayKind;
typedef enum { FROM_BUS, FROM_REGISTER, FROM_MEMORY, STAGE_STARTS } StageStart;
typedef enum { TO_BUS, TO_REGISTER, TO_MEMORY, STAGE_ENDS } StageEnd;

/* Within one unit and one cycle. */
typedef struct {
    double of[DELAY_KINDS]; /* in nanoseconds, as the generator takes them */
    bool exists;
} StagePath;

typedef struct {
    StagePath between[STAGE_STARTS][STAGE_ENDS];
} UnitPaths;

typedef struct {
    UnitCost area;
    UnitPaths paths;
} UnitStudy;

UnitStudy study_unit(const FunctionUnit *unit);
Tally stage_delays(const StagePath *path);

/* ---- cost.c ---- */

/* Hardware whose costs are being counted. */
typedef struct {
    const Hardware *hardware;
    const Machine *machine;
    UnitPaths units[MAX_UNITS];
    Tally areas[HARDWARE_PARTS];
} Survey;

/* ---- cost_units.c ---- */

/* `known` may be NULL. */
void survey_units(Survey *survey, UnitCosts *known);

/* ---- cost_area.c ---- */

/* Block RAMs stand side by side in `rows`, among which a multiplexer chooses. */
typedef struct {
    double blocks, rows;
} BlockLayout;

BlockLayout instruction_blocks(const Hardware *hardware);
BlockLayout data_blocks(const Hardware *hardware, int memory);
bool file_is_in_blocks(const Hardware *hardware, int file);
/* The words that a read port chooses among: those of RAMs, or registers. */
int file_banks(const Hardware *hardware, int index);
void survey_area(Survey *survey);

/* ---- cost_paths.c ---- */

/* From a register to a register. */
typedef struct {
    Tally delays;
    const char *from, *to; /* parts of the machine */
} TimingPath;

/* Calls `visit` on each path that might be the longest. */
void survey_paths(const Survey *survey, void (*visit)(const TimingPath *path, void *context), void *context);

#endif
