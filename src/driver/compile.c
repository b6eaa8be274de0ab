/* compile.c: load, plan, emit and compile. */
#include "driver/compile.h"

#include "base/files.h"
#include "driver/cpu.h"
#include "emit/emit.h"

Compilation *compilation_new(Arena *arena, Diags *diags, const CompileOptions *options) {
    Compilation compilation = {arena, diags, *options, arena_list(arena), false};
    return CLONE(arena, Compilation, &compilation);
}

Program *compile_to_program(Compilation *compilation) {
    return streamit_load(compilation->arena, compilation->diags, &compilation->options.load, compilation->dependencies);
}

static bool find_cpu(Compilation *compilation, Cpu *cpu) {
    CpuLookup lookup = cpu_find(compilation->arena, compilation->diags, compilation->options.cpu, cpu);
    compilation->misused = lookup == CPU_UNKNOWN;
    return lookup == CPU_FOUND;
}

static Plan *plan_for(Compilation *compilation, const Cpu *cpu) {
    Program *program = compile_to_program(compilation);
    if (!program)
        return NULL;
    Target *target = CLONE(compilation->arena, Target, &compilation->options.target);
    target->lanes = target->lanes ? target->lanes : cpu->lanes;
    target->registers = cpu->registers;
    return plan_program(compilation->arena, compilation->diags, program, target);
}

Plan *compile_to_plan(Compilation *compilation) {
    Cpu cpu;
    return find_cpu(compilation, &cpu) ? plan_for(compilation, &cpu) : NULL;
}

GBytes *compile_to_binary(Compilation *compilation, CcProduct product) {
    Cpu cpu;
    if (!find_cpu(compilation, &cpu))
        return NULL;
    if (cpu.foreign) {
        diag_error(compilation->diags, (Loc){0},
                   "this machine cannot make machine code for '%s'; 'weir build --emit c' writes C to compile there",
                   compilation->options.cpu);
        compilation->misused = true;
        return NULL;
    }
    const Plan *plan = plan_for(compilation, &cpu);
    if (!plan)
        return NULL;
    if (compilation->options.mpi && plan->why_one_thread) {
        diag_error(compilation->diags, plan->program->top->loc, "'%s' cannot be spread over MPI ranks: %s",
                   plan->program->top->name, plan->why_one_thread);
        return NULL;
    }
    product = compilation->options.mpi ? CC_MPI_EXECUTABLE : product;
    const char *source = emit_hosted(compilation->arena, plan);
    return cc_build(compilation->arena, compilation->diags, source, cpu.flags, product);
}

bool compilation_spares(const Compilation *compilation, const char *path) {
    EACH_IN(Dependency, dependency, compilation->dependencies) {
        if (file_same(path, dependency->path)) {
            diag_error(compilation->diags, (Loc){0}, "the output '%s' is also the input '%s'", path, dependency->path);
            return false;
        }
    }
    return true;
}
