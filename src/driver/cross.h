/* cross.h: compiling a C or StreamIt program for a transport-triggered machine. */
#ifndef WEIR_DRIVER_CROSS_H
#define WEIR_DRIVER_CROSS_H

#include "code/profile.h"
#include "driver/compile.h"
#include "emit/emit.h"
#include "ir/front.h"
#include "tta/image.h"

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
} Cross;

/* Counts a run of the code, however that ends. */
typedef struct {
    const Profile *(*count)(void *context, const Sequential *code);
    void *context;
} Profiler;

/* Each of these returns NULL, having reported why. */

/* The machine that the options name. */
const Machine *cross_machine(Compilation *compilation);
/* Reads the machine, and turns a stream program into C. */
Cross *cross_new(Compilation *compilation);
/* Likewise for a machine that has been read. It also runs the front end, for cross_retarget to share. */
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
