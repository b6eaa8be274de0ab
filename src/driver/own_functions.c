/* own_functions.c: the program's files are compiled again, into a server of those functions for a machine that has
 * every operation. */
#include "driver/own_functions.h"

#include "base/embedded.h"
#include "lower/lower.h"

#define SERVER_MACHINE "machines/internal/functions.json"

typedef struct {
    Cross cross;
    OwnBuild build;
} Build;

static const Sequential *compile_server(void *context, Diags *diags, GPtrArray *defined) {
    const Build *build = context;
    Cross cross = build->cross;
    Arena *arena = cross.compilation->arena;
    const Source description = {SERVER_MACHINE, embedded_file(SERVER_MACHINE)->data};
    cross.machine = machine_parse(arena, diags, CLONE(arena, Source, &description));
    FrontRequest request = *cross_front_request(&cross, build->build == OWN_AS_WRITTEN);
    request.own = own_operations(arena, build->cross.machine);
    request.serves_own = true;
    g_ptr_array_add(request.flags, "-w");
    if (build->build == OWN_CHECKED) {
        g_ptr_array_add(request.flags,
                        "-fsanitize=array-bounds,builtin,float-cast-overflow,integer-divide-by-zero,shift-exponent,"
                        "signed-integer-overflow,unreachable,vla-bound");
        g_ptr_array_add(request.flags, "-fsanitize-trap=all");
    }
    CProgram *program = front_compile(arena, diags, &request);
    if (!program)
        return NULL;
    g_ptr_array_extend(defined, program->own_defined, NULL, NULL);
    return lower_program(arena, diags, program, cross.machine, 0);
}

OwnFunctionOptions own_function_options(const Cross *cross, OwnBuild build) {
    Arena *arena = cross->compilation->arena;
    return (OwnFunctionOptions){.operations = own_operations(arena, cross->machine),
                                .compile = compile_server,
                                .context = CLONE(arena, Build, &((Build){*cross, build})),
                                .is_unoptimised =
                                    build == OWN_AS_WRITTEN || !cross->compilation->options.target.optimise};
}

void own_functions_attach(const Cross *cross, SimHost *host) {
    const OwnFunctionOptions options = own_function_options(cross, OWN_AS_COMPILED);
    if (options.operations->len)
        own_functions_serve(own_functions_new(cross->compilation->arena, options), host);
}
