/* table.c: the compiler runs the same survey as the program will, on two sets of made-up values. */
#include "loops/table.h"

enum { SAMPLES = 2, LARGE_SAMPLE = 64, SMALL_SAMPLE = 4, POINTER_SAMPLE_BITS = 32, MOST_SAMPLE_DEPTH = 4 };

struct Table {
    const Space *space;
    GArray *words;
    GHashTable *forms;   /* GBytes of the terms: the index */
    GHashTable *answers; /* GBytes of a SurveyCheck */
    int64_t values[SAMPLES][SURVEY_MOST_SYMBOLS];
    Survey surveys[SAMPLES];
};

/* ---- Grounds ---- */

Grounds grounds_new(Arena *arena) {
    return (Grounds){arena_list(arena), arena_list(arena), 0, arena_table(arena, NULL, NULL)};
}

void grounds_add_level(Grounds *grounds, const Space *space, int level) {
    const Level *found = space->levels->pdata[level];
    grounds->levels |= 1ULL << level;
    if (found->kind != BOUND_NONE)
        grounds_add(grounds, space, found->last);
}

static void add_symbol_grounds(Grounds *grounds, const Space *space, Symbol *symbol) {
    if (symbol->kind == SYMBOL_GIVEN || !g_hash_table_add(grounds->seen, symbol))
        return;
    g_ptr_array_add(grounds->loads, symbol);
    grounds_add(grounds, space, symbol->address);
}

void grounds_add(Grounds *grounds, const Space *space, const Affine *form) {
    if (!form || !g_hash_table_add(grounds->seen, (void *)form))
        return;
    EACH_IN(Premise, premise, form->premises) {
        if (g_hash_table_add(grounds->seen, premise))
            g_ptr_array_add(grounds->premises, premise);
        grounds_add(grounds, space, premise->form);
    }
    EACH_TERM(term, form) {
        if (term->counter != SURVEY_NONE)
            grounds_add_level(grounds, space, (int)term->counter);
        for (int i = 0; i < SURVEY_DEGREE && term->symbols[i] != SURVEY_NONE; i++)
            add_symbol_grounds(grounds, space, space->symbols->pdata[term->symbols[i]]);
    }
}

/* ---- Writing ---- */

static int64_t append(GArray *words, const void *data, size_t bytes) {
    const int64_t at = words->len;
    g_array_append_vals(words, data, (guint)(bytes / sizeof(int64_t)));
    return at;
}

static SurveyHead *head_of(const Table *table) {
    return (SurveyHead *)(void *)table->words->data;
}

static GHashTable *bytes_table(Arena *arena) {
    return arena_adopt(arena, g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
                       (GDestroyNotify)g_hash_table_unref);
}

static int64_t form_index(Table *table, const Affine *form) {
    if (!form)
        return 0;
    const size_t bytes = form->terms->len * sizeof(SurveyTerm);
    g_autoptr(GBytes) key = g_bytes_new(form->terms->data, bytes);
    int64_t index = GPOINTER_TO_INT(g_hash_table_lookup(table->forms, key));
    if (index)
        return index;
    index = append(table->words, &(int64_t){form->terms->len}, sizeof(int64_t));
    append(table->words, form->terms->data, bytes);
    g_hash_table_insert(table->forms, g_steal_pointer(&key), GINT_TO_POINTER((int)index));
    return index;
}

static SurveyCheck written_check(Table *table, const Check *check) {
    const Footprint first = {form_index(table, check->first.address), check->first.bytes};
    const Footprint second = {form_index(table, check->second.address), check->second.bytes};
    return (SurveyCheck){check->kind, first, second, check->least, check->most, check->copy};
}

static void write_symbols(Table *table) {
    SurveySymbol symbols[SURVEY_MOST_SYMBOLS];
    const GPtrArray *list = table->space->symbols;
    for (guint i = 0; i < list->len; i++) {
        const Symbol *symbol = list->pdata[i];
        const bool is_number = symbol->kind == SYMBOL_NUMBER;
        symbols[i] =
            (SurveySymbol){symbol->kind, symbol->address ? form_index(table, symbol->address) : i,
                           is_number ? LLVMGetIntTypeWidth(LLVMTypeOf(symbol->value)) / 8 : 8, symbol->counter};
    }
    const int64_t at = append(table->words, symbols, list->len * sizeof *symbols);
    head_of(table)->symbols = at;
}

static double own_cycles(const Body *body, const IrLoop *loop) {
    double cycles = 0;
    EACH_IN(IrBlock, block, loop->blocks) {
        EACH_INSTRUCTION(instruction, block->block)
            cycles +=
                block->loop == loop ? body_runs(body, instruction) * instruction_cycles(body->weights, instruction) : 0;
    }
    return cycles / body_runs(body, LLVMGetFirstInstruction(loop->header->block));
}

static bool is_cheap_to_bound(const Space *space, const Level *level) {
    if (level->kind == BOUND_NONE || !level->is_exact)
        return false;
    Grounds grounds = grounds_new(space->body->arena);
    grounds_add(&grounds, space, level->last);
    return grounds.loads->len == 0 && affine_counters(level->last) >> space_level(space, level->loop) == 0;
}

static void write_levels(Table *table) {
    const Space *space = table->space;
    SurveyLevel levels[SURVEY_MOST_LEVELS];
    for (guint i = 0; i < space->levels->len; i++) {
        const Level *level = space->levels->pdata[i];
        levels[i] = (SurveyLevel){level->kind, form_index(table, level->last), level->divisor, SURVEY_NONE, 0, 0};
        if (!level->loop)
            continue;
        levels[i].parent = i ? space_level(space, level->loop->parent) : SURVEY_NONE;
        levels[i].cycles = (int64_t)MIN(own_cycles(space->body, level->loop), 1e15) + 1;
        if (!is_cheap_to_bound(space, level))
            levels[i].trips = (int64_t)MIN(loop_trips(space->body->weights, level->loop), 1e15) + 1;
    }
    const int64_t at = append(table->words, levels, space->levels->len * sizeof *levels);
    head_of(table)->levels = at;
    head_of(table)->level_count = space->levels->len;
}

GArray *table_finish(Table *table, const GArray *checks, bool is_counted, bool reads_memory) {
    Arena *arena = table->space->body->arena;
    GArray *written = arena_array(arena, sizeof(SurveyCheck));
    GHashTable *seen = bytes_table(arena);
    for (guint i = 0; i < checks->len; i++) {
        const SurveyCheck check = written_check(table, &g_array_index(checks, Check, i));
        if (g_hash_table_add(seen, g_bytes_new(&check, sizeof check)))
            g_array_append_val(written, check);
    }
    const int64_t at = append(table->words, written->data, written->len * sizeof(SurveyCheck));
    SurveyHead *head = head_of(table);
    *head = (SurveyHead){head->symbols, head->levels, head->level_count, at, written->len, is_counted, reads_memory};
    return table->words;
}

/* ---- Trying ---- */

/* The counter of a loop further out is taken to be small, and sizes to be alike. */
static int64_t sample_number(LLVMValueRef value, int64_t size, int depth) {
    if (LLVMIsAConstantInt(value))
        return LLVMConstIntGetSExtValue(value);
    if (LLVMIsAPHINode(value)) {
        for (unsigned i = 0; i < LLVMCountIncoming(value); i++) {
            LLVMValueRef next = LLVMGetIncomingValue(value, i);
            if (LLVMIsABinaryOperator(next) && LLVMGetOperand(next, 0) == value)
                return size == LARGE_SAMPLE ? 2 : 1;
        }
    }
    if (depth == MOST_SAMPLE_DEPTH || !LLVMIsABinaryOperator(value) || !LLVMIsAConstantInt(LLVMGetOperand(value, 1)))
        return size;
    const int64_t first = sample_number(LLVMGetOperand(value, 0), size, depth + 1);
    const int64_t second = LLVMConstIntGetSExtValue(LLVMGetOperand(value, 1));
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    if ((opcode == LLVMSDiv || opcode == LLVMUDiv) && second > 0)
        return MAX(first / second, 1);
    return (opcode == LLVMAShr || opcode == LLVMLShr) && second > 0 && second < 64 ? MAX(first >> second, 1) : size;
}

static bool bounds_whole_loop(const Space *space, int64_t symbol) {
    const Level *level = space->levels->pdata[0];
    if (level->kind == BOUND_NONE)
        return false;
    EACH_TERM(term, level->last)
        if (term->symbols[0] == symbol)
            return true;
    return false;
}

/* In the second set, all that does not bound the loop itself is small, as a row of constant length may need. */
static void make_samples(Table *table) {
    const Space *space = table->space;
    for (int set = 0; set < SAMPLES; set++) {
        for (guint i = 0; i < space->symbols->len; i++) {
            LLVMValueRef value = ((Symbol *)space->symbols->pdata[i])->value;
            const int64_t size = set == 0 || bounds_whole_loop(space, i) ? LARGE_SAMPLE : SMALL_SAMPLE;
            table->values[set][i] =
                ir_is_pointer(value) ? (int64_t)(i + 1) << POINTER_SAMPLE_BITS : sample_number(value, size, 0);
        }
        survey_open(&table->surveys[set], (const int64_t *)(void *)table->words->data, table->values[set]);
        table->surveys[set].pretended = LARGE_SAMPLE;
    }
}

Table *table_new(const Space *space) {
    Arena *arena = space->body->arena;
    Table *table = NEW(arena, Table);
    table->space = space;
    table->words = arena_array(arena, sizeof(int64_t));
    table->forms = bytes_table(arena);
    table->answers = bytes_table(arena);
    append(table->words, &(SurveyHead){0}, sizeof(SurveyHead));
    write_symbols(table);
    write_levels(table);
    make_samples(table);
    return table;
}

static bool pass_on_some_sample(Table *table, const SurveyCheck *checks, guint count) {
    for (Survey *survey = table->surveys; survey < table->surveys + SAMPLES; survey++) {
        survey->table = (const int64_t *)(void *)table->words->data;
        survey->head = head_of(table);
        weir_copy copies[WEIR_MOST_COPIES] = {0};
        guint passed = 0;
        while (passed < count && survey_check(survey, &checks[passed], copies))
            passed++;
        if (passed == count)
            return true;
    }
    return false;
}

bool table_expects(Table *table, const Check *checks, guint count) {
    SurveyCheck *written = g_new0(SurveyCheck, count);
    for (guint i = 0; i < count; i++)
        written[i] = written_check(table, &checks[i]);
    g_autoptr(GBytes) key = g_bytes_new_take(written, count * sizeof *written);
    void *answer = NULL;
    if (!g_hash_table_lookup_extended(table->answers, key, NULL, &answer)) {
        answer = GINT_TO_POINTER(pass_on_some_sample(table, written, count));
        g_hash_table_insert(table->answers, g_steal_pointer(&key), answer);
    }
    return answer != NULL;
}

Check premise_check(const Premise *premise) {
    return (Check){CHECK_FITS, {premise->form, 0}, .least = premise->least, .most = premise->most};
}

bool table_expects_premises(Table *table, const Grounds *grounds) {
    EACH_IN(Premise, premise, grounds->premises) {
        const Check check = premise_check(premise);
        if (!table_expects(table, &check, 1))
            return false;
    }
    return true;
}
