/* trial.c: a point's figures are those of `--stats`, from the same calls as `weir run` makes. */
#include "explore/trial.h"

#include "explore/mesh_trial.h"
#include "machine/edit.h"
#include "report/usage.h"

Point *point_new(const Bench *bench, const Machine *machine) {
    Arena *arena = arena_new();
    Point point = {arena, bench, .number = 0};
    Machine unnamed = *machine;
    unnamed.name = "explored";
    point.machine = machine_reread(arena, &unnamed, &point.text);
    if (point.machine)
        return CLONE(arena, Point, &point);
    arena_free(arena);
    return NULL;
}

void point_free(void *point) {
    if (!point)
        return;
    json_decref(((Point *)point)->figures);
    arena_free(((Point *)point)->arena);
}

/* ---- In the worker ---- */

json_t *failed_answer(const SubjectRun *run) {
    return json_pack("{si ss}", "verdict", run->verdict, "complaint", g_utf8_make_valid(run->complaint, -1));
}

json_t *run_figures(const Subject *subject, const SubjectRun *run) {
    static const char *const kept[] = {"cycles",     "mhz",         "luts",         "brams",
                                       "flip_flops", "multipliers", "instructions", "instruction_bits",
                                       "data_bytes"};
    json_t *all = json_object(), *figures = json_pack("{ss}", "program", subject->name);
    if (run->mesh)
        mesh_trial_figures(run->mesh, all);
    else
        simulation_figures(run->simulation, all);
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        json_object_set(figures, kept[i], json_object_get(all, kept[i]));
    return figures;
}

/* The programs run one after another, on hardware that holds the largest. */
json_t *set_figures(json_t *programs) {
    json_t *total = json_copy(json_array_get(programs, 0)), *value;
    const char *key;
    json_object_del(total, "program");
    for (size_t i = 1; i < json_array_size(programs); i++) {
        json_object_foreach(total, key, value) {
            json_t *other = json_object_get(json_array_get(programs, i), key);
            if (g_str_equal(key, "cycles"))
                json_object_set_new(total, key, json_integer(json_integer_value(value) + json_integer_value(other)));
            else if ((json_number_value(other) > json_number_value(value)) != g_str_equal(key, "mhz"))
                json_object_set(total, key, other);
        }
    }
    if (json_array_size(programs) > 1)
        json_object_set(total, "programs", programs);
    return total;
}

static json_t *point_figures(const Point *point, const Hardware *hardware, json_t *programs) {
    json_t *figures = set_figures(programs);
    json_object_update_new(figures, json_pack("{si si si sI sI}", "buses", point->machine->bus_count, "connections",
                                              machine_connections(point->machine), "register_ports",
                                              machine_register_ports(point->machine), "instruction_memory",
                                              (json_int_t)hardware->instructions, "data_memory",
                                              (json_int_t)hardware->memory_bytes[0]));
    return figures;
}

json_t *array_pack(GArray *items) {
    return json_string(
        g_base64_encode((const guchar *)items->data, (gsize)items->len * g_array_get_element_size(items)));
}

static const char *drawing_of(Arena *arena, const Simulation *simulation) {
    GString *drawing = arena_string(arena);
    draw_machine(usage_measure(arena, simulation->cross->image, simulation_counts(simulation), NULL), drawing);
    return drawing->str;
}

json_t *trial_run(const void *context) {
    const Point *point = context;
    if (point->mesh)
        return mesh_trial_run(point);
    Arena *arena = point->arena;
    CoreTraffic *traffic = traffic_new(arena, point->machine);
    json_t *programs = json_array();
    const Simulation *longest = NULL;
    const Image *largest = NULL;
    uint64_t memory_need = 0;
    bool uses_free_memory = false;
    EACH_IN(Subject, subject, point->bench->subjects) {
        const SubjectRun run = subject_run(subject, point->machine, point->bench->simulation);
        if (run.verdict != RUN_RIGHT)
            return failed_answer(&run);
        const Image *image = run.simulation->cross->unfrozen;
        const CoreCounts counts = simulation_counts(run.simulation);
        json_array_append_new(programs, run_figures(subject, &run));
        traffic_add(traffic, image, &counts);
        longest = longest && core_cycles(longest->core) >= counts.cycles ? longest : run.simulation;
        largest = largest && largest->instruction_count >= image->instruction_count ? largest : image;
        uses_free_memory |= image->uses_free_memory;
        const uint64_t need = point->sizes_memory ? subject_memory_need(subject, &run) : 0;
        memory_need = MAX(memory_need, need);
    }
    g_assert(longest && largest);
    const Hardware *hardware = hardware_new(arena, diags_new(arena), largest, 0);
    GArray *cuts = plan_cuts(traffic);
    return json_pack("{si so ss so so sI sb}", "verdict", RUN_RIGHT, "figures",
                     point_figures(point, hardware, programs), "drawing", drawing_of(arena, longest), "cuts",
                     array_pack(cuts), "changes",
                     array_pack(changes_propose(point->bench->catalogue, traffic, cuts, hardware)), "memory_need",
                     (json_int_t)memory_need, "uses_free_memory", uses_free_memory);
}

/* ---- In the parent ---- */

GArray *array_unpack(Arena *arena, json_t *text, size_t item_bytes) {
    gsize size = 0;
    g_autofree guchar *bytes = g_base64_decode(json_string_value(text), &size);
    return g_array_append_vals(arena_array(arena, item_bytes), bytes, (guint)(size / item_bytes));
}

RunVerdict trial_read(Point *point, json_t *answer, const char **complaint) {
    const RunVerdict verdict = (RunVerdict)json_integer_value(json_object_get(answer, "verdict"));
    *complaint = json_string_value(json_object_get(answer, "complaint"));
    if (verdict != RUN_RIGHT)
        return verdict;
    point->figures = json_incref(json_object_get(answer, "figures"));
    double multipliers = 0;
    json_unpack(point->figures, "{sF sF sF sF sF}", "cycles", &point->cycles, "mhz", &point->mhz, "luts", &point->luts,
                "brams", &point->brams, "multipliers", &multipliers);
    const HardwareCost cost = {
        .luts = point->luts, .multipliers = multipliers, .brams = point->brams, .mhz = point->mhz};
    point->measures = measures_from(point->cycles, cost, point->machine);
    point->drawing = arena_printf(point->arena, "%s", json_string_value(json_object_get(answer, "drawing")));
    if (point->mesh) {
        mesh_trial_read(point, answer);
        return RUN_RIGHT;
    }
    point->cuts = array_unpack(point->arena, json_object_get(answer, "cuts"), sizeof(Cut));
    point->changes = array_unpack(point->arena, json_object_get(answer, "changes"), sizeof(Change));
    point->memory_need = (uint64_t)json_integer_value(json_object_get(answer, "memory_need"));
    point->uses_free_memory = json_is_true(json_object_get(answer, "uses_free_memory"));
    return RUN_RIGHT;
}
