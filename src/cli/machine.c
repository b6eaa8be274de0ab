/* machine.c: from a request to a simulation, and from its end to an exit status. */
#include "cli/machine.h"

Cross *open_cross(const Request *request) {
    return cross_new(compilation_new(request->arena, request->diags, &request->compile));
}

SimHost *host_for(const Request *request, SimHostOptions options) {
    options.arguments = program_arguments(request);
    options.records |= request->simulation.profile || request->simulation.records;
    return sim_host_new(request->arena, options);
}

Simulation *start_simulation(const Request *request, Cross *cross, SimHost *host) {
    Simulation *simulation = simulation_new(cross, request->simulation, host);
    if (!simulation || !outputs_spare_sources(request, cross->compilation))
        return NULL;
    show_diagnostics(request->diags);
    return simulation;
}

Proxy *start_proxy(const Request *request, Cross *cross) {
    Proxy *proxy = proxy_new(cross, request->simulation);
    if (!proxy || !outputs_spare_sources(request, cross->compilation))
        return NULL;
    show_diagnostics(request->diags);
    return proxy;
}

bool report_faults(const Request *request, const Proxy *proxy) {
    if (proxy->faults->len)
        g_string_append_printf(request->diags->text, "%s\n", (const char *)proxy->faults->pdata[0]);
    return proxy->faults->len > 0;
}

int ending_status(const Request *request, const SimOutcome *outcome) {
    if (sim_report(request->diags, outcome))
        return WEIR_EXIT_FAILURE;
    return outcome->state == SIM_EXITED ? outcome->status : WEIR_EXIT_OK;
}

bool write_simulation_stats(const Request *request, const Simulation *simulation) {
    if (!request->host.stats)
        return true;
    json_t *figures = json_pack("{s:i}", "outputs", 0);
    simulation_figures(simulation, figures);
    return write_stats(request, figures);
}
