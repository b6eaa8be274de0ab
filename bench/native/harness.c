/* harness.c: the one timing loop for every contender in C.
 *
 *     harness INPUT OUTPUT BLOCK SECONDS (STAGE.so COEFFICIENTS)...
 *
 * Passes INPUT through the chain of stages, BLOCK cells at a time, and writes the result to OUTPUT. That pass also
 * warms the caches. It then repeats the input for SECONDS of CPU time and prints the input cells a CPU-second. */
#define _POSIX_C_SOURCE 200809L

#include "stage.h"

#include <dlfcn.h>
#include <stdio.h>
#include <time.h>

enum { FIRST_STAGE_ARGUMENT = 5, MAX_STAGES = 32 };

typedef struct {
    size_t (*process)(void *state, const void *in, size_t count, void *out);
    void *state;
    float *out;
} Stage;

typedef struct {
    Stage stages[MAX_STAGES];
    int stage_count;
    const float *input;
    size_t input_count, block;
} Chain;

static _Noreturn void fail(const char *what, const char *why) {
    fprintf(stderr, "harness: %s: %s\n", what, why);
    exit(1);
}

static float *read_cells(const char *path, size_t *count) {
    FILE *file = fopen(path, "rb");
    if (!file)
        fail(path, "cannot be read");
    float *cells = allocate_cells(MAX_CELLS);
    *count = fread(cells, sizeof *cells, MAX_CELLS, file);
    fclose(file);
    return cells;
}

static void *find(void *library, const char *name) {
    void *symbol = dlsym(library, name);
    if (!symbol)
        fail(name, "is not defined");
    return symbol;
}

static Stage load_stage(const char *path, const char *coefficients) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        fail(path, dlerror());
    void *(*create)(const float *) = find(library, "stage_new");
    size_t count;
    return (Stage){find(library, "stage_process"), create(read_cells(coefficients, &count)), allocate_cells(MAX_CELLS)};
}

/* `output` may be NULL. */
static void run_pass(const Chain *chain, FILE *output) {
    for (size_t at = 0; at < chain->input_count; at += chain->block) {
        const float *cells = chain->input + at;
        size_t count = chain->input_count - at < chain->block ? chain->input_count - at : chain->block;
        for (const Stage *stage = chain->stages; stage < chain->stages + chain->stage_count; stage++) {
            count = stage->process(stage->state, cells, count, stage->out);
            cells = stage->out;
        }
        if (output && fwrite(cells, sizeof *cells, count, output) != count)
            fail("the output", "cannot be written");
    }
}

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Reading this clock is a system call, so the passes between readings double. */
static double cells_per_second(const Chain *chain, double seconds) {
    double start = cpu_seconds(), elapsed;
    size_t passes = 0;
    do {
        for (size_t goal = 2 * passes + 1; passes < goal; passes++)
            run_pass(chain, NULL);
        elapsed = cpu_seconds() - start;
    } while (elapsed < seconds);
    return (double)(passes * chain->input_count) / elapsed;
}

int main(int argc, char **argv) {
    Chain chain = {.stage_count = (argc - FIRST_STAGE_ARGUMENT) / 2};
    if (chain.stage_count < 1 || chain.stage_count > MAX_STAGES)
        fail("usage", "harness INPUT OUTPUT BLOCK SECONDS (STAGE.so COEFFICIENTS)...");
    chain.input = read_cells(argv[1], &chain.input_count);
    chain.block = strtoul(argv[3], NULL, 10);
    if (chain.block == 0)
        fail(argv[3], "is not a block size");
    for (int i = 0; i < chain.stage_count; i++)
        chain.stages[i] = load_stage(argv[FIRST_STAGE_ARGUMENT + 2 * i], argv[FIRST_STAGE_ARGUMENT + 2 * i + 1]);

    FILE *output = fopen(argv[2], "wb");
    if (!output)
        fail(argv[2], "cannot be written");
    run_pass(&chain, output);
    fclose(output);
    printf("%g\n", cells_per_second(&chain, strtod(argv[4], NULL)));
    return 0;
}
