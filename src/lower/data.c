/* data.c: where static data lies, and what it starts as.
 *
 * Memory 0 holds small variables, where short immediates may reach them; then frames; large variables; and constants.
 */
#include "lower/translator.h"

#include <string.h>

enum { SMALL_BYTES = 64, LARGEST_SHOWN = 5 };

typedef struct {
    LLVMValueRef global;
    uint64_t bytes;
    double busyness; /* uses for each byte */
    bool is_constant;
} Placing;

static Datum *reserve(Lowering *lowering, Datum datum, uint64_t alignment, bool is_constant) {
    Sequential *code = lowering->code;
    uint64_t *end = &lowering->data_end[datum.memory];
    datum.address = aligned_up(*end, alignment);
    if (is_constant && datum.memory == 0 && !code->constants_start)
        code->constants_start = code->constants_end = (uint32_t)*end;
    bool extends_constants = is_constant && datum.memory == 0 && code->constants_end == *end;
    *end = datum.address + MAX(datum.bytes, 1);
    if (extends_constants)
        code->constants_end = (uint32_t)*end;
    g_ptr_array_add(lowering->data, CLONE(lowering->scratch, Datum, &datum));
    return lowering->data->pdata[lowering->data->len - 1];
}

uint32_t reserve_data(Lowering *lowering, const char *name, uint64_t bytes, bool is_constant) {
    return (uint32_t)reserve(lowering, (Datum){.name = name, .bytes = bytes}, 4, is_constant)->address;
}

static uint64_t global_bytes(const Lowering *lowering, LLVMValueRef global) {
    return LLVMABISizeOfType(lowering->layout, LLVMGlobalGetValueType(global));
}

uint32_t global_address(Lowering *lowering, LLVMValueRef global) {
    Datum *datum = g_hash_table_lookup(lowering->addresses, global);
    if (datum)
        return (uint32_t)datum->address;
    int memory = (int)LLVMGetPointerAddressSpace(LLVMTypeOf(global));
    if (memory >= lowering->code->machine->memory_count) {
        diag_error(lowering->diags, ir_first_use(lowering->scratch, global),
                   "'%s' is in address space %d, but '%s' has no such memory", ir_name(global), memory,
                   lowering->code->machine->name);
        memory = 0;
    }
    /* A whole word can be the home of a variable. */
    uint64_t bytes = MAX(global_bytes(lowering, global), alias_address_taken(global) ? 1 : 4);
    uint64_t alignment = MAX(LLVMPreferredAlignmentOfGlobal(lowering->layout, global), bytes >= 4 ? 4 : 1);
    datum = reserve(lowering, (Datum){ir_name(global), memory, 0, bytes}, alignment, LLVMIsGlobalConstant(global));
    g_hash_table_insert(lowering->addresses, global, datum);
    g_ptr_array_add(lowering->unwritten, global);
    return (uint32_t)datum->address;
}

static int compare_placings(gconstpointer first, gconstpointer second) {
    const Placing *a = first, *b = second;
    if (a->is_constant != b->is_constant)
        return a->is_constant - b->is_constant;
    if ((a->bytes > SMALL_BYTES) != (b->bytes > SMALL_BYTES))
        return a->bytes > SMALL_BYTES ? 1 : -1;
    return (a->busyness < b->busyness) - (a->busyness > b->busyness);
}

static GArray *globals_in_order(Lowering *lowering) {
    GArray *placings = arena_array(lowering->scratch, sizeof(Placing));
    EACH_GLOBAL(global, lowering->program->module) {
        if (LLVMIsDeclaration(global) || g_str_has_prefix(ir_name(global), "llvm."))
            continue;
        Placing placing = {global, global_bytes(lowering, global), 0, LLVMIsGlobalConstant(global)};
        EACH_USE(use, global)
            placing.busyness += 1.0 / (double)(placing.bytes + 1);
        g_array_append_val(placings, placing);
    }
    g_array_sort(placings, compare_placings);
    return placings;
}

static void place_frames(Lowering *lowering, const GPtrArray *plans) {
    const FunctionPlan *largest = NULL;
    uint64_t bytes = 0, alignment = 1;
    EACH_IN(FunctionPlan, plan, plans)
        if (!plan->cycle) {
            bytes = MAX(bytes, plan->frame_address + plan->frame_bytes);
            alignment = MAX(alignment, plan->frame_alignment);
            largest = largest && largest->frame_bytes >= plan->frame_bytes ? largest : plan;
        }
    const char *name = arena_printf(lowering->scratch, "local variables, above all those of %s",
                                    largest ? ir_name(largest->function) : ENTRY_NAME);
    uint64_t base = reserve(lowering, (Datum){.name = name, .bytes = bytes}, alignment, false)->address;
    EACH_IN(FunctionPlan, plan, plans)
        plan->frame_address += base;
}

void lay_out_data(Lowering *lowering, const GPtrArray *plans) {
    /* No object is at address 0 of any memory, since that is the null pointer. */
    for (int i = 0; i < lowering->code->machine->memory_count; i++)
        lowering->data_end[i] = i ? 4 : LOW_MEMORY_END;
    GArray *placings = globals_in_order(lowering);
    const Placing *all = (Placing *)placings->data;
    guint i = 0;
    for (; i < placings->len && !all[i].is_constant && all[i].bytes <= SMALL_BYTES; i++)
        global_address(lowering, all[i].global);
    place_frames(lowering, plans);
    for (; i < placings->len; i++)
        global_address(lowering, all[i].global);
}

static int compare_sizes(gconstpointer first, gconstpointer second) {
    const Datum *a = *(Datum *const *)first, *b = *(Datum *const *)second;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

static void report_overflow(Lowering *lowering, int memory) {
    const Machine *machine = lowering->code->machine;
    diag_error(lowering->diags, (Loc){0},
               "the program's data takes %" G_GUINT64_FORMAT
               " bytes, but the memory '%s' of '%s' has only %" G_GUINT64_FORMAT,
               aligned_up(lowering->data_end[memory], 16), machine->memories[memory].name, machine->name,
               machine->memories[memory].bytes);
    g_ptr_array_sort(lowering->data, compare_sizes);
    int shown = 0;
    EACH_IN(Datum, datum, lowering->data)
        if (datum->memory == memory && datum->bytes && shown++ < LARGEST_SHOWN)
            diag_note(lowering->diags, (Loc){0}, "%" G_GUINT64_FORMAT " bytes: %s", datum->bytes, datum->name);
}

bool data_fits(Lowering *lowering) {
    const Machine *machine = lowering->code->machine;
    for (int memory = 0; memory < machine->memory_count; memory++)
        if (aligned_up(lowering->data_end[memory], 16) > machine->memories[memory].bytes) {
            report_overflow(lowering, memory);
            return false;
        }
    return true;
}

uint8_t *data_bytes(Lowering *lowering, int memory, uint32_t address) {
    Contents *contents = &lowering->code->contents[memory];
    uint32_t size = (uint32_t)aligned_up(lowering->data_end[memory], 16);
    if (size > contents->size) {
        uint8_t *bytes = arena_alloc(lowering->code->arena, size);
        if (contents->size)
            memcpy(bytes, contents->bytes, contents->size);
        *contents = (Contents){bytes, size};
    }
    return contents->bytes + address;
}

static void write_word(Lowering *lowering, int memory, uint32_t address, uint32_t word, int bytes) {
    uint8_t *at = data_bytes(lowering, memory, address);
    for (int i = 0; i < bytes; i++)
        at[i] = (uint8_t)(word >> 8 * i);
}

static void write_scalar(Translator *t, LLVMValueRef constant, int memory, uint32_t address) {
    Lowering *lowering = t->lowering;
    Wide value = wide_cleaned(t->ssa, packed_value(t, LLVMTypeOf(constant), value_of(t, constant)), false);
    int bytes = (int)LLVMStoreSizeOfType(lowering->layout, LLVMTypeOf(constant));
    for (int i = 0; i < word_count(value); i++, address += 4, bytes -= 4) {
        const SsaNode *word = value.words[i];
        if (is_constant(word))
            write_word(lowering, memory, address, word->value, MIN(bytes, 4));
        else if (word->kind == SSA_SUBROUTINE && bytes >= 4)
            g_array_append_val(lowering->code->code_addresses,
                               ((CodeAddress){memory, address, lowering->code->subroutines->pdata[word->value], NULL}));
        else
            refuse(t, "arithmetic on the address of a function, in the initial value of '%s'", ir_name(t->place));
    }
}

static void write_constant(Translator *t, LLVMValueRef constant, int memory, uint32_t address) {
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (LLVMIsNull(constant) || LLVMIsUndef(constant))
        return;
    if (!is_aggregate(type)) {
        write_scalar(t, constant, memory, address);
        return;
    }
    if (LLVMIsAConstantDataArray(constant) && LLVMIsConstantString(constant)) {
        size_t length = 0;
        const char *text = LLVMGetAsString(constant, &length);
        memcpy(data_bytes(t->lowering, memory, address), text, length);
        return;
    }
    for (int i = 0; i < member_count(type); i++)
        write_constant(t, LLVMGetAggregateElement(constant, i), memory, address + member_offset(t, type, i));
}

void write_globals(Lowering *lowering) {
    if (lowering->unwritten->len == 0)
        return;
    Arena *arena = arena_new();
    Translator *t = translator_new(arena, lowering, NULL);
    for (guint i = 0; i < lowering->unwritten->len; i++) {
        t->place = lowering->unwritten->pdata[i];
        const Datum *datum = g_hash_table_lookup(lowering->addresses, t->place);
        write_constant(t, LLVMGetInitializer(t->place), datum->memory, (uint32_t)datum->address);
    }
    g_ptr_array_set_size(lowering->unwritten, 0);
    arena_free(arena);
}

void finish_data(Lowering *lowering) {
    const Machine *machine = lowering->code->machine;
    for (int memory = 0; memory < machine->memory_count; memory++)
        data_bytes(lowering, memory, 0);
    write_word(lowering, 0, STACK_POINTER_ADDRESS, (uint32_t)machine->memories[0].bytes & -STACK_ALIGNMENT, 4);
}
