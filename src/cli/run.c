/* run.c: `weir run` hands the compiled program to the same host that a built executable has. */
#include "cli/request.h"

#include "driver/loaded.h"

static int run(Request *request) {
    Compilation *compilation = compilation_new(request->arena, request->diags, &request->compile);
    const weir_program *program = compile_and_load(compilation);
    if (!program || !outputs_spare_sources(request, compilation))
        return failure_status(compilation);
    return weir_host_run(program, &request->host);
}

const Command run_command = {
    .name = "run",
    .operands = "PROGRAM.str",
    .summary = "compile a program, or take it from the cache, and run it",
    .examples = "  weir run count.str -n 10\n"
                "  weir run low_pass.str --set cutoff=0.1 -i speech.wav -o quiet.wav\n"
                "  weir run radio.str --in-format cu8 --out-format s16 < capture > sound\n",
    .carry_out = run,
};
