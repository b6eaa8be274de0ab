/* print.c: sequential code as text, for people. */
#include "code/code.h"

typedef struct {
    GString *text;
    const Sequential *code;
    const Subroutine *subroutine;
} Printer;

static void print_variable(const Printer *printer, int index) {
    const Variable *variable = variable_at(printer->subroutine, index);
    g_string_append_printf(printer->text, "%c%d", variable->is_flag ? 'f' : 'v', index);
    if (variable->name)
        g_string_append_printf(printer->text, ".%s", variable->name);
}

static void print_variables(const Printer *printer, const int *variables, int count) {
    for (int i = 0; i < count; i++) {
        g_string_append(printer->text, i ? ", " : "");
        print_variable(printer, variables[i]);
    }
}

static void print_operand(const Printer *printer, Operand operand) {
    int32_t number = (int32_t)operand.value;
    if (operand.kind == OPERAND_VARIABLE)
        print_variable(printer, number);
    else if (operand.kind == OPERAND_SUBROUTINE)
        g_string_append(printer->text, ((Subroutine *)printer->code->subroutines->pdata[number])->name);
    else if (operand.kind == OPERAND_NONE)
        g_string_append(printer->text, "?");
    else
        g_string_append_printf(printer->text, number > -65536 && number < 65535 ? "%d" : "%#x", number);
}

static void print_remarks(GString *text, const Step *step) {
    if (step->kind == STEP_OPERATE && step->operation->flags & (OP_LOADS | OP_STORES)) {
        if (step->access.memory)
            g_string_append_printf(text, " memory=%d", step->access.memory);
        if (step->access.objects != UINT64_MAX)
            g_string_append_printf(text, " objects=%" G_GINT64_MODIFIER "x", step->access.objects);
        if (step->access.base)
            g_string_append_printf(text, " base=%d", step->access.base);
        g_string_append(text, step->access.is_volatile ? " volatile" : "");
        g_string_append(text, step->access.is_constant ? " constant" : "");
    }
    g_string_append(text, step->speculative ? " speculative" : "");
    g_string_append(text, step->counts_as_float ? " float" : "");
    if (step->excludes)
        g_string_append_printf(text, " excludes=%d", step->excludes);
    if (step->probability > 0)
        g_string_append_printf(text, " p=%.3g", step->probability);
    if (step->line && step->line->file)
        g_string_append_printf(text, "  # %d", step->line->line);
}

static void print_step(const Printer *printer, const Step *step) {
    static const char *const names[] = {
        [STEP_COPY] = "copy", [STEP_SELECT] = "select", [STEP_JUMP] = "jump", [STEP_SWITCH] = "switch",
        [STEP_CALL] = "call", [STEP_RETURN] = "return", [STEP_STOP] = "stop"};
    GString *text = printer->text;
    g_string_append(text, "    ");
    if (step->guard != NONE) {
        g_string_append(text, step->inverted ? "unless " : "if ");
        print_variable(printer, step->guard);
        g_string_append(text, ": ");
    }
    print_variables(printer, step->outputs, step->output_count);
    g_string_append(text, step->output_count ? " = " : "");
    g_string_append(text, step->kind == STEP_OPERATE ? step->operation->name : names[step->kind]);
    for (int i = 0; i < step->input_count; i++) {
        g_string_append(text, i ? ", " : " ");
        print_operand(printer, step->inputs[i]);
    }
    for (int i = 0; i < step->target_count; i++)
        g_string_append_printf(text, "%sb%d", i ? ", " : " -> ", step->targets[i]->index);
    print_remarks(text, step);
    g_string_append_c(text, '\n');
}

static void print_subroutine(const Printer *printer) {
    const Subroutine *subroutine = printer->subroutine;
    GString *text = printer->text;
    g_string_append_printf(text, "%s(", subroutine->name);
    print_variables(printer, subroutine->parameters, subroutine->parameter_count);
    g_string_append_printf(text, ") results=%d%s\n", subroutine->result_count, subroutine->is_open ? " open" : "");
    EACH_IN(CodeBlock, block, subroutine->blocks) {
        g_string_append_printf(text, "  b%d:", block->index);
        if (block->frequency > 0)
            g_string_append_printf(text, " frequency=%.4g", block->frequency);
        if (block->notes)
            g_string_append_printf(text, " (%s)", block->notes);
        g_string_append_c(text, '\n');
        EACH_IN(Step, step, block->steps)
            print_step(printer, step);
    }
    g_string_append_c(text, '\n');
}

void code_print(GString *text, const Sequential *code) {
    EACH_IN(Subroutine, subroutine, code->subroutines)
        print_subroutine(&(Printer){text, code, subroutine});
    for (guint i = 0; i < code->code_addresses->len; i++) {
        const CodeAddress *word = &g_array_index(code->code_addresses, CodeAddress, i);
        g_string_append_printf(text, "memory %d at %u: %s", word->memory, word->address, word->subroutine->name);
        if (word->block)
            g_string_append_printf(text, " b%d", word->block->index);
        g_string_append_c(text, '\n');
    }
    for (int i = 0; i < code->machine->memory_count; i++)
        g_string_append_printf(text, "memory %d: %u bytes of static data\n", i, code->contents[i].size);
}
