/* feed.h: the input of one port, which every version of a program can read from the start. */
#ifndef WEIR_CHECK_FEED_H
#define WEIR_CHECK_FEED_H

#include "base/diag.h"
#include "host/host.h"

typedef struct Feed Feed;

/* A FileReader's file, `options->input`, or else endless noise. Returns NULL, having reported why. */
Feed *feed_open(Arena *arena, Diags *diags, const weir_port *port, const weir_host_options *options);
/* Stores items from number `start` on as cells of `type`, and returns how many: 0 at the end. */
size_t feed_read(Feed *feed, uint64_t start, size_t items, weir_cell type, void *cells);
/* The items a second that the input states or the options give it; 0 for noise, or if neither does. */
double feed_rate(const Feed *feed);
/* Returns false, having reported why, if the input was bad. */
bool feed_close(Feed *feed);
/* Closes it, having kept enough for a version that reads further ahead. What is kept can still be read, and by a forked
 * process after feed_unshare. */
bool feed_seal(Feed *feed);
bool feed_unshare(Feed *feed);

#endif
