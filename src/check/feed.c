/* feed.c: noise is computed from each cell's position. Real input is read once, as far as any version asks, and
 * kept, since it may come from a pipe. */
#include "check/feed.h"

#include "check/spool.h"
#include "host/source.h"

enum { CHUNK_CELLS = 8192, MOST_ITEMS_AHEAD = 1 << 17 };

struct Feed {
    Diags *diags;
    const weir_port *port;
    weir_source *source; /* NULL for noise */
    FILE *spool;         /* the `kept` items read so far, as doubles */
    uint64_t kept;
    bool ended;
    size_t chunk_items;
    double *chunk;
};

Feed *feed_open(Arena *arena, Diags *diags, const weir_port *port, const weir_host_options *options) {
    Feed *feed = NEW(arena, Feed);
    *feed = (Feed){.diags = diags, .port = port, .chunk_items = MAX(CHUNK_CELLS / port->width, 1)};
    if (port->role == WEIR_PORT_TOP && !options->input)
        return feed;
    feed->chunk = NEW_ARRAY(arena, double, feed->chunk_items * port->width);
    feed->spool = spool_new(arena, diags);
    feed->source = feed->spool ? weir_source_open(port, options) : NULL;
    return feed->source ? feed : NULL;
}

/* SplitMix64. */
static uint64_t scramble(uint64_t position) {
    uint64_t bits = (position + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* Bits, 16-bit samples, or numbers in [-1, 1) that a float holds exactly. */
static double noise(const weir_port *port, uint64_t position) {
    uint64_t bits = scramble(position);
    if (port->kind == WEIR_BIT || port->kind == WEIR_BOOLEAN)
        return (double)(bits >> 63);
    return port->cell == WEIR_INT ? (double)(bits >> 48) - 0x1p15 : (double)(bits >> 40) * 0x1p-23 - 1;
}

static void keep_more(Feed *feed) {
    size_t items = weir_source_read(feed->source, feed->chunk, feed->chunk_items, true);
    feed->ended = items == 0 || fseeko(feed->spool, 0, SEEK_END) != 0;
    for (size_t i = 0; i < items * feed->port->width && !feed->ended; i++) {
        double value = cell_load(feed->port->cell, feed->chunk, i);
        feed->ended = fwrite_unlocked(&value, sizeof value, 1, feed->spool) != 1;
    }
    feed->kept += items;
}

/* Fills `chunk`. The count depends on the arguments alone, and not on how a pipe happened to deliver the input. */
static size_t replay(Feed *feed, uint64_t start, size_t items) {
    while (feed->kept < start + items && !feed->ended)
        keep_more(feed);
    size_t item_bytes = feed->port->width * sizeof(double);
    if (fseeko(feed->spool, (off_t)(start * item_bytes), SEEK_SET) != 0)
        return 0;
    return fread(feed->chunk, item_bytes, items, feed->spool);
}

size_t feed_read(Feed *feed, uint64_t start, size_t items, weir_cell type, void *cells) {
    size_t width = feed->port->width;
    if (feed->source)
        items = replay(feed, start, MIN(items, feed->chunk_items));
    for (size_t i = 0; i < items * width; i++)
        cell_store(type, cells, i, feed->source ? feed->chunk[i] : noise(feed->port, start * width + i));
    return items;
}

double feed_rate(const Feed *feed) {
    return feed->source ? feed->source->rate : 0;
}

bool feed_close(Feed *feed) {
    return !feed->source || (weir_source_close(feed->source) && spool_rewind(feed->diags, feed->spool));
}

bool feed_seal(Feed *feed) {
    if (feed->source)
        replay(feed, 2 * feed->kept + MOST_ITEMS_AHEAD, 0);
    feed->ended = true;
    return feed_close(feed);
}

bool feed_unshare(Feed *feed) {
    return !feed->source || spool_unshare(feed->spool);
}
