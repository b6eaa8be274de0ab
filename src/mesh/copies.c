/* copies.c: finds runs and repeating patterns in addresses. */
#include "mesh/copies.h"

#include "stream/rates.h"
#include "tile_steps.h"

enum { LONG_RUN = 24, LEAST_RUN = 12, LONGEST_PERIOD = 128, LEAST_PATTERN = 48, LEAST_LIST = 24, LIST_GROUP = 4 };

typedef struct {
    const Copy *copies;
    int64_t period, length;
    Copy step; /* from one period to the next */
} Pattern;

void table_add(StepTable *table, const void *step, size_t bytes) {
    g_array_append_vals(table->words, step, (guint)(bytes / sizeof(uint32_t)));
    table->cycles += STEP_CYCLES;
}

static double word_cycles(uint32_t kind) {
    return kind == WEIR_MOVE ? MOVE_CYCLES : WORD_CYCLES;
}

static Pattern pattern_of(const Copy *copies, int64_t count, int64_t period) {
    if (period >= count)
        return (Pattern){copies, period, count, {0}};
    Pattern pattern = {copies, period, period, {copies[period].from - copies->from, copies[period].to - copies->to}};
    for (const Copy *copy = copies + period; copy < copies + count; copy++, pattern.length++) {
        if (copy->from - copy[-period].from != pattern.step.from || copy->to - copy[-period].to != pattern.step.to)
            break;
    }
    pattern.length -= pattern.length % period;
    return pattern;
}

/* Its length is 0 if there is none that pays. */
static Pattern best_pattern(const Copy *copies, int64_t count) {
    Pattern best = pattern_of(copies, count, 1);
    const bool is_long = best.length >= LONG_RUN;
    for (int64_t period = 2; !is_long && period <= MIN(LONGEST_PERIOD, count / 3) && best.length < count / 2;
         period++) {
        const Pattern pattern = pattern_of(copies, count, period);
        if (pattern.length >= MAX(LEAST_PATTERN, 3 * period) && pattern.length > best.length)
            best = pattern;
    }
    return best.length >= LEAST_RUN ? best : (Pattern){0};
}

/* A run for each place in the period. */
static void add_runs(StepTable *table, uint32_t kind, Pattern pattern) {
    for (const Copy *copy = pattern.copies; copy < pattern.copies + pattern.period; copy++) {
        const weir_run_step step = {kind,
                                    (uint32_t)(pattern.length / pattern.period),
                                    table->base + copy->from,
                                    pattern.step.from,
                                    table->base + copy->to,
                                    pattern.step.to};
        table_add(table, &step, sizeof step);
    }
    table->cycles += (double)pattern.length * word_cycles(kind);
}

static void add_list(StepTable *table, uint32_t kind, Pattern pattern) {
    const weir_list_step step = {kind + WEIR_LISTED, (uint32_t)pattern.period,
                                 (uint32_t)(pattern.length / pattern.period), pattern.step.from, pattern.step.to};
    table_add(table, &step, sizeof step);
    for (const Copy *copy = pattern.copies; copy < pattern.copies + pattern.period; copy++) {
        const uint32_t from = table->base + copy->from, to = table->base + copy->to;
        if (kind >= WEIR_PUT)
            g_array_append_val(table->words, from);
        if (kind < WEIR_PUT || kind == WEIR_MOVE)
            g_array_append_val(table->words, to);
    }
    table->cycles += 2.5 * (double)pattern.length * word_cycles(kind) + (double)step.repeats * STEP_CYCLES / 2;
}

static void add_odd_copies(StepTable *table, uint32_t kind, const Copy *copies, int64_t count) {
    const Pattern run = pattern_of(copies, count, 1);
    if (count > 0 && run.length == count)
        add_runs(table, kind, run);
    else if (count > 0)
        add_list(table, kind, (Pattern){copies, count, count, {0}});
}

/* Returns the copies that it has covered. A short period is listed several times over, to fill the groups of a loop. */
static int64_t add_pattern(StepTable *table, uint32_t kind, Pattern pattern, bool any_order) {
    if (pattern.period == 1 || (any_order && pattern.length / pattern.period >= LEAST_RUN)) {
        add_runs(table, kind, pattern);
        return pattern.length;
    }
    int64_t times = LIST_GROUP / greatest_common_divisor(pattern.period, LIST_GROUP);
    while (times * pattern.period < LEAST_LIST)
        times *= 2;
    times = MIN(times, pattern.length / pattern.period);
    pattern.period *= times;
    pattern.length -= pattern.length % pattern.period;
    pattern.step = (Copy){pattern.step.from * (uint32_t)times, pattern.step.to * (uint32_t)times};
    add_list(table, kind, pattern);
    return pattern.length;
}

void table_add_copies(StepTable *table, uint32_t kind, const GArray *copies, bool any_order) {
    const Copy *all = (const Copy *)(void *)copies->data;
    int64_t covered = 0;
    for (int64_t at = 0; at < copies->len;) {
        const Pattern pattern = best_pattern(all + at, copies->len - at);
        if (pattern.length == 0) {
            at++;
            continue;
        }
        add_odd_copies(table, kind, all + covered, at - covered);
        covered = at += add_pattern(table, kind, pattern, any_order);
    }
    if (covered < copies->len)
        add_odd_copies(table, kind, all + covered, copies->len - covered);
}
