/* offers.h: the forms that a linear system can take, and what each costs. */
#ifndef WEIR_LINEAR_OFFERS_H
#define WEIR_LINEAR_OFFERS_H

#include "linear/comb.h"
#include "linear/outlook.h"
#include "stream/stream.h"
#include "stream/target.h"

/* Where in the graph a region stands. */
typedef struct {
    bool delicate; /* a filter that is not linear follows, so errors must be small beside the local signal */
    bool filtered; /* a linear filter with memory follows, which may stop the signal and pass the errors */
    bool in_loop;  /* a feedback loop is around it, which may not hold enough items for a longer firing */
    int sharing;   /* like branches that fusion could run side by side in lanes; at least 1 */
    Sequel sequel;
} Setting;

typedef struct {
    Stream *stream; /* what takes the region's place; NULL if there is no offer */
    const Routine *routine;
    const char *form;
    double cost;  /* of a firing */
    double flops; /* for an item out */
    double error_db;
    int64_t states, delay;
    const char *refusal; /* why some form was ruled out, as a clause for `weir explain`; or NULL */
} Offer;

/* Whether costs are counts of operations, and not cycles. */
bool counts_operations(const Target *target);
/* The cost of one firing of straight code without state. */
double stateless_cost(const Target *target, double flops, int64_t pop, int64_t push);

/* The cheapest form that is accurate enough. It lives in `arena`, and takes its name and types from `like`. */
Offer best_offer(Arena *arena, Algebra *algebra, const Target *target, Setting setting, const Linear *system,
                 const Stream *like);
Offer comb_offer(Arena *arena, const Target *target, const Comb *comb, const Stream *like);

#endif
