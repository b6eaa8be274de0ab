/* explain_mesh.c: `weir explain` for a mesh runs the program, and says what each tile did. */
#include "cli/machine.h"

#include "driver/mesh_link.h"
#include "report/explain.h"
#include "report/mesh.h"

#include <inttypes.h>

int explain_on_mesh(const Request *request, Cross *cross) {
    Arena *arena = request->arena;
    const Proxy *proxy = start_proxy(request, cross);
    const weir_program *program = proxy ? &proxy->program : NULL;
    const int status = program ? check_inputs(request, program) : WEIR_EXIT_FAILURE;
    Recording *recording;
    if (status != WEIR_EXIT_OK || !record_programs(request, &program, 1, &recording))
        return status != WEIR_EXIT_OK ? status : WEIR_EXIT_FAILURE;
    if (recording->error)
        g_string_append_printf(request->diags->text, "%s\n", recording->error);
    const MeshTrial *trial = proxy->meshes->pdata[0];
    const uint64_t cycles = mesh_sim_cycles(trial->sim);
    const MeshReport report = {
        arena,
        &cross->spread->mapping,
        cross->spread->image,
        mesh_sim_counts(arena, trial->sim),
        cycles,
        arena_printf(arena, "%" PRIu64 " outputs in %" PRIu64 " cycles", recording->outputs, cycles)};
    printf("%s\n%s", explain_text(arena, cross->plan), mesh_report_text(&report));
    return recording->error ? WEIR_EXIT_FAILURE : WEIR_EXIT_OK;
}
