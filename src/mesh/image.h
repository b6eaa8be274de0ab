/* image.h: all that a mesh runs: an image for each core, a program for each switch, and the ports at its edges. */
#ifndef WEIR_MESH_IMAGE_H
#define WEIR_MESH_IMAGE_H

#include "machine/mesh.h"
#include "tta/image.h"

/* Moves `words` words, each in the first cycle in which `from` has one and every side in `to` has room. The next step
 * may move its first word in the cycle after, and after the last step comes the first. Loops do not overlap or nest. */
typedef struct {
    Side from;
    unsigned to;    /* a bit for each Side; it may hold `from`, but only if that is the core */
    uint32_t words; /* at least 1 */
    uint32_t loop;  /* 0, or the steps in the loop that ends with this one */
    uint32_t trips; /* of that loop; at least 2 */
} SwitchStep;

/* Where a stream enters or leaves, at up to a word a cycle. A side of a network has at most one of each. */
typedef struct {
    int tile, network;
    Side side;
    /* An input starts with so many zeros of its own, and an output drops so many words. These take a cycle each, like
     * any other, and the host sees none of them. */
    uint64_t lead;
} EdgePort;

typedef struct {
    const Image *image;              /* NULL if the core has nothing to do. Tiles may share one */
    Contents *contents;              /* for each memory, at reset, in place of the image's own; or NULL */
    GArray *switches[MESH_NETWORKS]; /* SwitchStep; it may be empty */
} TileImage;

typedef struct {
    const Mesh *mesh;
    TileImage *tiles;
    GArray *inputs, *outputs; /* EdgePort */
    double round_cycles;      /* as predicted, or 0 */
} MeshImage;

#endif
