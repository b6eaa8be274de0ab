/* cross.h: compiling a C or StreamIt program for a transport-triggered machine. */
#ifndef WEIR_DRIVER_CROSS_H
#define WEIR_DRIVER_CROSS_H

#include "code/profile.h"
#include "driver/compile.h"
#include "emit/emit.h"
#include "ir/front.h"
#include "machine/mesh.h"
#include "tta/image.h"

typedef struct Spread Spread;

typedef struct {
    Compilation *compilation;
    const Machine *machine;
    const Plan *plan;         /* NULL for a C program */
    const CoreSource *source; /* likewise */
    GPtrArray *files;         /* CFile */
    CProgram *program;        /* if it is shared among machines, and then the cache is not used; else NULL */
    Sequential *code;         /* these three, once they are made */
    const Image *image;
    const Image *unfrozen; /* the same schedule on the whole machine */
    double seconds;        /* spent compiling */
    /* For a mesh. With a `spread` there is no source or image; without one, `machine` is the tile that does it all. */
    const Mesh *mesh;
    const Spread *spread;
    const char *why_one_tile; /* a clause */
} Cross;

/* Counts a run of the code, however that ends. */
typedef struct {
    const Profile *(*count)(void *context, const Sequential *code);
    void *context;
} Profiler;

/* Each of these returns NULL, having reported why. */

/* The machine that the options name. */
const Machine *cross_machine(Compilation *compilation);
const Mesh *cross_mesh(Compilation *compilation);
/* Reads the machine, and turns a stream program into C. For a mesh it compiles it too. */
Cross *cross_new(Compilation *compilation);
/* Likewise for a core that has been read. */
Cross *cross_on(Compilation *compilation, const Machine *machine);
/* Loads and plans a stream program. `tile_cells` is as in a Target, or 0 for a lone core. */
const Plan *cross_plan(Cross *cross, int tile_cells);
/* As cross_on, but it also runs the front end, for cross_retarget to share. */
Cross *cross_model(Compilation *compilation, const Machine *machine);
/* The model's program for another machine. It returns NULL, and reports nothing, if that needs another model. */
Cross *cross_retarget(const Cross *model, Compilation *compilation, const Machine *machine);
/* What the front end is asked for. It cannot fail. */
const FrontRequest *cross_front_request(const Cross *cross, bool as_written);
/* The program in basic blocks. With `as_written`, the C is not optimised either. */
Sequential *cross_lower(Cross *cross, bool as_written);
/* The code that the scheduler gets. It is made once. `profiler` may be NULL. */
Sequential *cross_sequential(Cross *cross, const Profiler *profiler);
/* Likewise, and without a profiler it may come from the cache. */
const Image *cross_image(Cross *cross, const Profiler *profiler);

#endif
