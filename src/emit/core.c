/* core.c: a plan as a C program for a machine, which talks to its host as runtime/core_link.h has it. */
#include "emit/emit.h"

#include "code/generated.h"
#include "emit/program.h"

static const char main_function[] = "int main(void) {\n"
                                    "    static weir_memory memory;\n"
                                    "    static weir_io io;\n"
                                    "    io.limit = weir_op_receive();\n"
                                    "    weir_begin(&memory);\n"
                                    "    weir_prepare(&memory);\n"
                                    "    for (;; weir_op_receive())\n"
                                    "        weir_say(WEIR_SAYS_DONE, weir_run(&memory, &io));\n"
                                    "}\n";

const char *with_own_lines(Arena *arena, const char *source) {
    GString *text = arena_string(arena);
    g_auto(GStrv) lines = g_strsplit(source, "\n", -1);
    for (int i = 0; lines[i + 1]; i++) {
        if (g_str_equal(lines[i], OWN_LINE))
            g_string_append_printf(text, OWN_LINE " %d \"" CORE_SOURCE_NAME "\"\n", i + 2);
        else
            g_string_append_printf(text, "%s\n", lines[i]);
    }
    return text->str;
}

Unit *unit_for_core(Arena *arena, const Plan *plan) {
    Unit *unit = unit_new(arena, plan);
    unit->core =
        CLONE(arena, CoreSource, &((CoreSource){NULL, arena_list(arena), arena_array(arena, sizeof(InitPrint))}));
    g_ptr_array_add(unit->core->texts, "");
    return unit;
}

size_t print_words(const InitPrint *print) {
    size_t words = 0;
    for (const PrintPart *part = print->parts; part < print->parts + print->part_count; part++)
        words += part->kind == PRINT_TEXT ? 0 : (size_t)scalar_bytes(part->value->type) / sizeof(uint32_t);
    return words;
}

const CoreSource *emit_for_core(Arena *arena, const Plan *plan) {
    Unit *unit = unit_for_core(arena, plan);
    unit->short_calls = true;
    unit_require(unit, "core.h");
    unit->core->text = with_own_lines(arena, g_string_append(emit_program(unit), main_function)->str);
    return unit->core;
}
