/* model_run.c: serves the ports of a Verilated processor, and keeps the simulator in step with it.
 *
 * A port asks in the cycle after its instruction. So when the Verilog has counted N cycles, the simulator may run N - 1
 * of them, and the last one once the ports have been served. */
#include "rtl/model_run.h"

#include "sim/service.h"

#include <inttypes.h>

enum {
    WORD = 4,
    ALL_BYTES = 15,
    LOAD_INSTRUCTIONS = 0,
    LOAD_FIRST_MEMORY = 1,
    /* After the two have parted, the Verilog has this long, and as long again as it has run, to show what it does. */
    GRACE_CYCLES = 10000000,
};

struct ModelRun {
    const weir_model *model;
    void *instance;
    weir_model_outputs pins;
    const Machine *machine;
    Rig rig; /* whose first memory is a copy of the parts that host calls have used */
    Core *follower;
    SimHost *follower_host;
    uint64_t cycles, cycle_limit;
    uint64_t refusals;     /* cycles in which a stream made it wait */
    const char *departure; /* how the simulator came to differ; NULL while it agrees */
};

static void clock_once(ModelRun *run, weir_model_inputs inputs) {
    run->model->step(run->instance, &inputs, 1, &run->pins);
}

/* ---- The load port ---- */

static void load_word(ModelRun *run, int target, uint32_t address, uint32_t word) {
    clock_once(run, (weir_model_inputs){.reset = true,
                                        .load_write = ALL_BYTES,
                                        .load_target = (uint8_t)target,
                                        .load_address = address,
                                        .load_data = word});
}

/* The model's memories start as zeros. */
static void load_image(ModelRun *run, const Hardware *hardware, const Image *image) {
    const uint32_t size = (uint32_t)encoding_bytes(image->encoding);
    clock_once(run, (weir_model_inputs){.reset = true});
    for (uint32_t address = 0; !hardware->rom && address < image->instruction_count; address++)
        for (uint32_t at = 0; at < size; at += WORD)
            load_word(run, LOAD_INSTRUCTIONS, address,
                      load_bytes(image->words + (size_t)address * size + at, MIN(size - at, WORD)));
    for (int memory = 0; memory < run->machine->memory_count; memory++) {
        const Contents *contents = &image->contents[memory];
        for (uint32_t at = 0; at < contents->size; at += WORD) {
            const uint32_t word = load_bytes(contents->bytes + at, WORD);
            if (word)
                load_word(run, LOAD_FIRST_MEMORY + memory, at / WORD, word);
        }
    }
}

static void copy_bytes(void *context, RigAccess access) {
    ModelRun *run = context;
    const uint32_t end = access.address + access.size;
    for (uint32_t at = access.address & -(uint32_t)WORD; at < end; at += WORD) {
        uint8_t *copy = run->rig.memories->bytes + at;
        weir_model_inputs inputs = {.load_read = !access.stores,
                                    .load_target = LOAD_FIRST_MEMORY,
                                    .load_address = at / WORD,
                                    .load_data = load_bytes(copy, WORD)};
        for (uint32_t byte = MAX(at, access.address); access.stores && byte < MIN(at + WORD, end); byte++)
            inputs.load_write |= (uint8_t)(1 << byte % WORD);
        clock_once(run, inputs);
        if (!access.stores)
            store_bytes(copy, WORD, run->pins.load_result);
    }
}

ModelRun *model_run_new(Arena *arena, const weir_model *model, const Hardware *hardware, const Image *image,
                        SimHost *host, CoreOptions options) {
    ModelRun *run = NEW(arena, ModelRun);
    *run = (ModelRun){model, arena_adopt(arena, model->create(), model->destroy), .machine = image->machine,
                      .cycle_limit = options.cycle_limit ? options.cycle_limit : UINT64_MAX};
    rig_start(&run->rig, arena, host, image->machine, image->contents, NULL);
    rig_protect(&run->rig, image->constants_start, image->constants_end);
    run->rig.remote = (RigRemote){copy_bytes, run};
    run->follower_host = host_echo(arena, host, &run->rig.outcome);
    run->follower = core_new(arena, core_program_new(arena, image), run->follower_host, options);
    load_image(run, hardware, image);
    return run;
}

/* ---- The simulator ---- */

static void depart(ModelRun *run, const char *how) {
    run->departure = arena_printf(run->rig.arena, "the Verilog and the simulator disagree by cycle %" PRIu64 ": %s",
                                  core_cycles(run->follower), how);
    run->cycle_limit = MIN(run->cycle_limit, 2 * run->cycles + GRACE_CYCLES);
    run->rig.host->echo = NULL;
}

/* Returns how the simulator stands after that many cycles, or NULL if it has gone another way. */
static const SimOutcome *follow_to(ModelRun *run, uint64_t cycles) {
    if (run->departure)
        return NULL;
    const SimOutcome *outcome = core_run(run->follower, cycles - MIN(cycles, core_cycles(run->follower)));
    if (!run->follower_host->is_followed)
        host_drop_replayed(run->follower_host);
    if (outcome->state == SIM_DIVERGED)
        depart(run, "they give the host different values or calls");
    else if (run->follower_host->refusals > run->refusals)
        depart(run, "only the simulator uses the host or a stream then");
    return run->departure ? NULL : outcome;
}

static void catch_up(ModelRun *run) {
    const SimOutcome *outcome = follow_to(run, run->cycles - MIN(run->cycles, 1));
    if (outcome && outcome->state != SIM_RUNNING) {
        run->rig.outcome = *outcome;
        run->cycles = core_cycles(run->follower);
    }
}

/* The simulator must end as the Verilog has, and knows the line. */
static void finish(ModelRun *run) {
    SimOutcome *own = &run->rig.outcome;
    if (own->state == SIM_INTERRUPTED)
        return;
    const SimOutcome *outcome = follow_to(run, run->cycles);
    if (outcome && outcome->cause)
        *own = *outcome;
    else if (outcome && !own->cause && (outcome->state != own->state || core_cycles(run->follower) != run->cycles))
        depart(run, "only the Verilog ends then");
    if (run->departure)
        *own = (SimOutcome){.state = SIM_FAULT, .cause = run->departure};
}

/* ---- The ports ---- */

static int channel_of(const Machine *machine, Opcode code) {
    for (const FunctionUnit *unit = machine->units; unit < machine->units + machine->unit_count; unit++)
        if (machine_unit_operation(unit, code))
            return unit->channel;
    return 0;
}

static bool transfer(ModelRun *run, Opcode code, uint32_t *item) {
    return host_port(&run->rig, code, channel_of(run->machine, code), item);
}

/* In the simulator's order. Returns false if one must wait, or has ended the run. */
static bool serve(ModelRun *run, weir_model_inputs *inputs) {
    weir_model_outputs pins = run->pins;
    if (pins.wild_store) {
        rig_fail(&run->rig, SIM_FAULT, "a store outside the memory");
        return false;
    }
    inputs->out_ready = pins.out_valid && transfer(run, OPCODE_SEND, &pins.out_data);
    if (pins.out_valid != inputs->out_ready)
        return false;
    inputs->in_valid = pins.in_ready && transfer(run, OPCODE_RECEIVE, &inputs->in_data);
    if (pins.in_ready != inputs->in_valid)
        return false;
    inputs->console_ready = pins.console_valid && transfer(run, OPCODE_STDOUT, &pins.console_data);
    inputs->host_ready = pins.host_valid && host_call(&run->rig, pins.host_word, run->cycles - 1);
    return pins.console_valid == inputs->console_ready && pins.host_valid == inputs->host_ready;
}

/* Returns false if it had to wait. */
static bool advance(ModelRun *run, uint64_t clocks) {
    weir_model_inputs inputs = {0};
    const bool asks = weir_model_asks(&run->pins);
    if (asks)
        catch_up(run);
    const bool waits = asks && rig_is_running(&run->rig) && !serve(run, &inputs);
    if (!rig_is_running(&run->rig))
        return true;
    run->refusals += waits;
    /* The processor does not count the cycles of a host call, even of one that stands in for a stream. */
    run->cycles += waits && run->pins.host_valid ? 1 : run->model->step(run->instance, &inputs, clocks, &run->pins);
    return !waits;
}

const SimOutcome *model_run_advance(ModelRun *run, uint64_t cycles) {
    Rig *rig = &run->rig;
    if (!rig_is_running(rig))
        return &rig->outcome;
    const uint64_t end = run->cycles + cycles;
    for (bool goes_on = true; goes_on && rig_is_running(rig) && run->cycles < end;) {
        goes_on = advance(run, MIN(end - run->cycles - 1, run->cycle_limit - run->cycles) + 1);
        if (run->cycles > run->cycle_limit) {
            run->cycles = run->cycle_limit;
            rig_fail_limit(rig, run->cycles);
        }
    }
    if (rig_is_running(rig))
        catch_up(run);
    host_poll(rig);
    if (!rig_is_running(rig))
        finish(run);
    return &rig->outcome;
}

uint64_t model_run_cycles(const ModelRun *run) {
    return rig_is_running(&run->rig) ? run->cycles - MIN(run->cycles, 1) : run->cycles;
}

Core *model_run_follower(const ModelRun *run) {
    return run->follower;
}
