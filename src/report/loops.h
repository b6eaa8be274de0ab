/* loops.h: what `weir explain` says about the loops of a native C program. */
#ifndef WEIR_REPORT_LOOPS_H
#define WEIR_REPORT_LOOPS_H

#include "cc/link.h"
#include "loops/parallelise.h"

#include <jansson.h>

const char *loops_text(Arena *arena, const LoopAccount *account);
json_t *loops_figures(Arena *arena, const LoopAccount *account);
/* A page that needs nothing beside it. Returns NULL, having reported why, if Graphviz fails. */
const char *loops_page(Arena *arena, Diags *diags, const char *title, const LoopAccount *account);

/* ---- What the text and the page share ---- */

/* LoopOutline: the parallel ones, and the serial ones that take a fair share of the time. */
GPtrArray *loops_shown(Arena *arena, const LoopAccount *account);
/* Sentences on the whole program. */
const char *loops_summary(Arena *arena, const LoopAccount *account);
/* "main.c:12 in main". */
const char *loop_title(Arena *arena, const LoopOutline *loop);
/* "DOALL, an estimated 3.9x on 4 cores", or why it is serial. */
const char *loop_verdict(Arena *arena, const LoopOutline *loop);
bool cause_has_two_lines(const LoopOutline *loop);
/* "parallel, speculative". */
const char *stage_traits(Arena *arena, const StageOutline *stage);
/* A line of the source without its indentation; "" if it cannot be read. */
const char *quoted_line(Arena *arena, Loc loc);
/* A name or a clause as valid UTF-8, without control characters. */
const char *shown_text(Arena *arena, const char *text);

#endif
