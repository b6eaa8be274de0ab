/* source.h: an input port's file, as the rest of the host sees it. */
#ifndef WEIR_HOST_SOURCE_H
#define WEIR_HOST_SOURCE_H

#include "host/decoder.h"

/* Frames that are decoded at a time where a frame is not one item. */
enum { BLOCK_FRAMES = 4096 };

struct weir_source {
    const weir_port *port;
    Reader *reader;
    Decoder *decoder;
    weir_channel_mode mode; /* AUTO where a frame is exactly one item */
    int lanes;              /* the instances that share the input */
    double rate;            /* items a second to one instance, or 0 */
    uint64_t items;         /* to all instances in the whole input, or 0 if that is not known */
    uint8_t *block;
    size_t block_frames, start, end; /* `start` and `end` count cells */
};

/* Returns an exit status. */
int host_source_open(Files *files, const weir_port *port, const weir_host_options *options, weir_source **source);
void host_source_free(weir_source *source);

/* Whether its items lie plainly in a file. If so it can seek, to an item that starts a frame. */
bool host_source_extent(const weir_source *source, Extent *extent);
void host_source_seek(weir_source *source, uint64_t item);

/* For WEIR_CHANNELS_EACH: decodes the next frames into the block, and returns how many. */
size_t host_source_next_block(weir_source *source, bool wait);
/* Copies one lane's items from the block, starting at frame `first`. */
void host_source_copy_lane(const weir_source *source, int lane, size_t first, size_t count, void *cells);

#endif
