/* explain_loops.c: `weir explain` of a native C program builds it, and says what became of its loops. */
#include "cli/request.h"

#include "base/files.h"
#include "report/loops.h"

int explain_loops(const Request *request, Compilation *compilation) {
    LoopAccount account = {0};
    if (!c_program_build(compilation, trial_arguments(request), &account) ||
        !outputs_spare_sources(request, compilation))
        return WEIR_EXIT_FAILURE;
    if (request->html) {
        const char *page =
            compilation_spares(compilation, request->html)
                ? loops_page(request->arena, request->diags, request->compile.c.sources->pdata[0], &account)
                : NULL;
        if (!page || !file_write(request->diags, request->html, page, strlen(page), FILE_MODE_DATA))
            return WEIR_EXIT_FAILURE;
    } else {
        fputs(loops_text(request->arena, &account), stdout);
    }
    return !request->host.stats || write_stats(request, loops_figures(request->arena, &account)) ? WEIR_EXIT_OK
                                                                                                 : WEIR_EXIT_FAILURE;
}
