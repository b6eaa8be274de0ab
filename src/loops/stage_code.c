/* stage_code.c: a function of a loop is a copy of its whole graph, round a span of iterations. It has only its own
 * steps, and at a branch that it has no need of it takes any way on. */
#include "loops/writer.h"

typedef struct {
    Writer writer;
    const Body *body;
    LLVMBuilderRef builder;
    GHashTable *blocks; /* by IrBlock */
    GHashTable *lasts;  /* by result: a variable with its value in the latest iteration */
    LLVMValueRef done;  /* a variable: the iterations that have been run */
    LLVMBasicBlockRef top, latch, next, finish;
} Copier;

static bool keeps(const Copier *copier, const Step *step) {
    return copier->writer.role->keeps[step->index];
}

static bool runs(const Copier *copier, const Step *step) {
    return step && keeps(copier, step) && (step->is_free || role_owns(copier->writer.plan, copier->writer.role, step));
}

static LLVMBasicBlockRef block_for(const Copier *copier, const IrBlock *block) {
    if (!g_hash_table_contains(copier->blocks, block))
        g_hash_table_insert(copier->blocks, (void *)block, code_block(copier->writer.function));
    return g_hash_table_lookup(copier->blocks, block);
}

/* ---- The end of an iteration ---- */

static void end_iteration(const Copier *copier) {
    const Writer *writer = &copier->writer;
    writer_publish(writer);
    EACH_VALUE(result, copier->body->results)
        if (g_hash_table_contains(copier->lasts, result))
            LLVMBuildStore(copier->builder, writer_get(writer, result), g_hash_table_lookup(copier->lasts, result));
    LLVMBuildStore(copier->builder, LLVMBuildNSWAdd(copier->builder, writer->number, code_word(writer->code, 1), ""),
                   copier->done);
}

/* All at once, since one may take another's old value. */
static void move_phis(const Copier *copier, Way way) {
    g_autoptr(GPtrArray) moves = g_ptr_array_new();
    EACH_INSTRUCTION(phi, way.to->block) {
        const Step *step = LLVMIsAPHINode(phi) ? body_step(copier->body, phi) : NULL;
        unsigned i = 0;
        if (!step || step->is_free || !runs(copier, step))
            continue;
        while (LLVMGetIncomingBlock(phi, i) != way.from->block)
            i++;
        g_ptr_array_add(moves, phi);
        g_ptr_array_add(moves, writer_get(&copier->writer, LLVMGetIncomingValue(phi, i)));
    }
    for (guint i = 0; i < moves->len; i += 2)
        writer_set(&copier->writer, moves->pdata[i], moves->pdata[i + 1]);
}

static int way_number(const GArray *ways, Way way) {
    EACH_WAY(known, ways)
        if (known->from == way.from && known->to == way.to)
            return (int)(known - (const Way *)(void *)ways->data);
    return -1;
}

static void leave(const Copier *copier, Way way) {
    const Writer *writer = &copier->writer;
    end_iteration(copier);
    if (writer->role->sets_exit)
        code_store(writer->code, code_word(writer->code, way_number(copier->body->exits, way) + 1), writer->frame,
                   offsetof(weir_frame, exit));
    const bool stops = writer->role->sets_exit || (writer->role->guesses && !writer->role->is_parallel);
    LLVMBuildBr(copier->builder, stops ? copier->finish : copier->next);
}

/* ---- The body ---- */

static LLVMBasicBlockRef write_way(const Copier *copier, Way way) {
    LLVMBasicBlockRef before = LLVMGetInsertBlock(copier->builder), block = code_block(copier->writer.function);
    const Place *place = body_place(copier->body, way.from);
    LLVMValueRef choice = LLVMBasicBlockAsValue(place->block->block);
    LLVMPositionBuilderAtEnd(copier->builder, block);
    if (place->inner && runs(copier, place->branch) && way_number(place->ways, way) >= 0)
        writer_set(&copier->writer, choice,
                   LLVMConstInt(value_type(choice), (uint64_t)way_number(place->ways, way), false));
    if (!body_place(copier->body, way.to)) {
        leave(copier, way);
    } else if (way.to == copier->body->loop->header) {
        LLVMBuildBr(copier->builder, copier->latch);
    } else {
        move_phis(copier, way);
        LLVMBuildBr(copier->builder, block_for(copier, way.to));
    }
    LLVMPositionBuilderAtEnd(copier->builder, before);
    return block;
}

static void write_branch(const Copier *copier, const IrBlock *block) {
    LLVMValueRef clone = writer_clone(&copier->writer, LLVMGetBasicBlockTerminator(block->block));
    for (guint i = 0; i < block->successors->len; i++) {
        guint first = 0;
        g_ptr_array_find(block->successors, block->successors->pdata[i], &first);
        LLVMSetSuccessor(clone, i,
                         first < i ? LLVMGetSuccessor(clone, first)
                                   : write_way(copier, (Way){block, block->successors->pdata[i]}));
    }
    LLVMInsertIntoBuilder(copier->builder, clone);
}

static void follow_choice(const Copier *copier, const Place *place) {
    LLVMValueRef choice = writer_get(&copier->writer, LLVMBasicBlockAsValue(place->block->block));
    LLVMValueRef branch = LLVMBuildSwitch(copier->builder, choice,
                                          write_way(copier, g_array_index(place->ways, Way, 0)), place->ways->len);
    for (guint i = 1; i < place->ways->len; i++)
        LLVMAddCase(branch, LLVMConstInt(LLVMTypeOf(choice), i, false),
                    write_way(copier, g_array_index(place->ways, Way, i)));
}

static void go_any_way(const Copier *copier, const Place *place) {
    const Way *way = (const Way *)(void *)place->ways->data;
    while (!body_place(copier->body, way->to))
        way++;
    LLVMBuildBr(copier->builder, write_way(copier, *way));
}

static void write_snapshots_before(const Copier *copier, const Step *step) {
    const Step *before = step && step->index ? copier->body->steps->pdata[step->index - 1] : NULL;
    if (before && keeps(copier, before) && before->instructions->len == 0)
        write_snapshots(&copier->writer, before);
}

static void write_instructions(const Copier *copier, const IrBlock *block) {
    EACH_INSTRUCTION(instruction, block->block) {
        const Step *step = body_step(copier->body, instruction);
        if (step && step->instruction)
            write_snapshots_before(copier, step);
        if (calls_intrinsic(instruction, "llvm.experimental.noalias.") ||
            (runs(copier, step) && !LLVMIsAPHINode(instruction) && !LLVMIsATerminatorInst(instruction)))
            write_instruction(&copier->writer, instruction);
    }
}

/* An inner loop's header is not its place's first block, since it is also reached from within. */
static void write_inner_loop(const Copier *copier, const Place *place) {
    write_snapshots_before(copier, place->branch);
    if (!runs(copier, place->branch)) {
        (keeps(copier, place->branch) ? follow_choice : go_any_way)(copier, place);
        return;
    }
    g_hash_table_remove(copier->blocks, place->block);
    LLVMBuildBr(copier->builder, block_for(copier, place->block));
    EACH_IN(IrBlock, block, place->inner->blocks) {
        LLVMPositionBuilderAtEnd(copier->builder, block_for(copier, block));
        write_instructions(copier, block);
        write_branch(copier, block);
    }
}

static void write_place(const Copier *copier, const Place *place) {
    LLVMPositionBuilderAtEnd(copier->builder, block_for(copier, place->block));
    if (place->inner) {
        write_inner_loop(copier, place);
        return;
    }
    write_instructions(copier, place->block);
    if (keeps(copier, place->branch))
        write_branch(copier, place->block);
    else
        go_any_way(copier, place);
}

/* ---- Round the body ---- */

static void set_induction(const Copier *copier, LLVMValueRef phi, LLVMValueRef number) {
    const Writer *writer = &copier->writer;
    const Body *body = copier->body;
    LLVMValueRef move = induction_move(body, body->loop, phi),
                 start = writer_get(writer, phi_input(body, body->loop, phi, false));
    if (!move) {
        writer_set(writer, phi, start);
        return;
    }
    LLVMValueRef stride = writer_get(writer, induction_stride(move, phi));
    LLVMTypeRef type = ir_is_pointer(phi) ? writer->code->word : LLVMTypeOf(phi);
    LLVMValueRef distance = LLVMBuildMul(copier->builder, LLVMBuildIntCast2(copier->builder, number, type, false, ""),
                                         LLVMBuildIntCast2(copier->builder, stride, type, true, ""), "");
    writer_set(writer, phi,
               ir_is_pointer(phi)
                   ? LLVMBuildGEP2(copier->builder, LLVMGetGEPSourceElementType(move), start, &distance, 1, "")
                   : LLVMBuildAdd(copier->builder, start, distance, ""));
}

static void open_or_commit_log(const Copier *copier) {
    const Writer *writer = &copier->writer;
    const LoopCode *code = writer->code;
    if (writer->role->guesses)
        writer_report(writer, 0);
    if (writer->role->guesses && writer->role->first == has_sure_front(writer->plan)) {
        code_store(code, code_word(code, 0), writer->record, offsetof(weir_log, count));
        code_store(code, code_word(code, code->log_room), writer->record, offsetof(weir_log, room));
    }
    if (!writer->role->commits || code->log_room == 0)
        return;
    LLVMTypeRef bit = LLVMInt1TypeInContext(LLVMGetModuleContext(code->module));
    LLVMBasicBlockRef on = code_block(writer->function);
    LLVMBuildCondBr(copier->builder, code_call(code, "weir_loop_commit", bit, (LLVMValueRef[]){writer->record}, 1), on,
                    copier->finish);
    LLVMPositionBuilderAtEnd(copier->builder, on);
}

/* What an iteration skips must not seem to come from the one before. */
static void forget_values(const Copier *copier, const GPtrArray *values) {
    EACH_VALUE(value, values) {
        const Step *step = value_step(copier->body, value);
        if (runs(copier, step) && !step->is_state)
            writer_set(&copier->writer, value, LLVMGetUndef(value_type(value)));
    }
}

/* The last stage keeps a steady phi up to date in the frame, where a guess can load it like any other memory. */
static LLVMValueRef receive(const Writer *writer, LLVMValueRef value) {
    const LoopCode *code = writer->code;
    if (shelf_has(&code->record, value))
        return code_load(code, value_type(value), writer->record, shelf_offset(&code->record, value));
    return write_logged_load(writer, LLVMTypeOf(value),
                             code_at(code, writer->frame, code_word(code, shelf_offset(&code->state, value))));
}

static void show_steady_phis(const Writer *writer) {
    const LoopCode *code = writer->code;
    EACH_VALUE(phi, code->state.values)
        if (writer->role->commits && is_guessed_steady(writer->plan->graph, body_step(code->body, phi)))
            code_store(code, writer_get(writer, phi), writer->frame, shelf_offset(&code->state, phi));
}

static void write_top(Copier *copier) {
    Writer *writer = &copier->writer;
    const LoopCode *code = writer->code;
    LLVMPositionBuilderAtEnd(copier->builder, copier->top);
    writer->number = LLVMBuildLoad2(copier->builder, code->word, copier->done, "");
    writer->record = code_at(code, writer_span_field(writer, code->pointer, offsetof(weir_span, records)),
                             LLVMBuildNSWMul(copier->builder, writer->number, code_word(code, code->record.bytes), ""));
    open_or_commit_log(copier);
    forget_values(copier, code->record.values);
    forget_values(copier, copier->body->results);
    EACH_VALUE(value, writer->role->received)
        writer_set(writer, value, receive(writer, value));
    LLVMValueRef number = LLVMBuildNSWAdd(
        copier->builder, writer_span_field(writer, code->word, offsetof(weir_span, first)), writer->number, "");
    EACH_IN(Step, step, copier->body->steps)
        if (step->is_free && keeps(copier, step) && LLVMIsAPHINode(step->instruction))
            set_induction(copier, step->instruction, number);
    LLVMBuildBr(copier->builder, block_for(copier, copier->body->loop->header));
}

static void write_latch(const Copier *copier) {
    const Writer *writer = &copier->writer;
    LLVMPositionBuilderAtEnd(copier->builder, copier->latch);
    end_iteration(copier);
    move_phis(copier, (Way){copier->body->latch, copier->body->loop->header});
    show_steady_phis(writer);
    LLVMBuildBr(copier->builder, copier->next);
    LLVMPositionBuilderAtEnd(copier->builder, copier->next);
    LLVMValueRef count = writer_span_field(writer, writer->code->word, offsetof(weir_span, count));
    LLVMValueRef done = LLVMBuildLoad2(copier->builder, writer->code->word, copier->done, "");
    LLVMBuildCondBr(copier->builder, LLVMBuildICmp(copier->builder, LLVMIntSLT, done, count, ""), copier->top,
                    copier->finish);
}

static int64_t state_offset(const Writer *writer, LLVMValueRef phi) {
    const LoopCode *code = writer->code;
    return shelf_offset(&code->state, phi) + (writer->role->guesses ? code->guess_offset - code->state_offset : 0);
}

static void write_start(const Copier *copier) {
    const Writer *writer = &copier->writer;
    const LoopCode *code = writer->code;
    LLVMBuildStore(copier->builder, code_word(code, 0), copier->done);
    EACH_VALUE(phi, code->state.values) {
        if (runs(copier, body_step(copier->body, phi)))
            writer_set(writer, phi,
                       writer->role->is_parallel
                           ? reduction_identity(parallel_reduction(writer->plan, phi))
                           : code_load(code, LLVMTypeOf(phi), writer->frame, state_offset(writer, phi)));
    }
    EACH_VALUE(result, copier->body->results) {
        const int stage = result_stage(writer->plan, result);
        if (stage >= writer->role->first && stage <= writer->role->last &&
            (!writer->role->is_parallel || shelf_has(&code->partials, result)))
            g_hash_table_insert(copier->lasts, result, writer_new_variable(writer, LLVMTypeOf(result)));
    }
    LLVMBuildBr(copier->builder, copier->top);
}

static void write_finish(const Copier *copier) {
    const Writer *writer = &copier->writer;
    const LoopCode *code = writer->code;
    const bool is_parallel = writer->role->is_parallel;
    LLVMPositionBuilderAtEnd(copier->builder, copier->finish);
    LLVMValueRef base =
        is_parallel ? writer_span_field(writer, code->pointer, offsetof(weir_span, partials)) : writer->frame;
    EACH_VALUE(phi, code->state.values)
        if (runs(copier, body_step(copier->body, phi)))
            code_store(code, writer_get(writer, phi), base,
                       is_parallel ? shelf_offset(&code->partials, phi) : state_offset(writer, phi));
    EACH_VALUE(result, copier->body->results) {
        LLVMValueRef last = g_hash_table_lookup(copier->lasts, result);
        if (last)
            code_store(code, LLVMBuildLoad2(copier->builder, LLVMTypeOf(result), last, ""), base,
                       shelf_offset(is_parallel ? &code->partials : &code->results, result));
    }
    LLVMBuildRet(copier->builder, LLVMBuildLoad2(copier->builder, code->word, copier->done, ""));
}

LLVMValueRef write_stage(LoopCode *code, const Role *role, const char *name) {
    Arena *arena = code->body->arena;
    LLVMValueRef function = code_function(code, name, code->word);
    LLVMBasicBlockRef second = code_block(function);
    const Writer writer = {code,
                           code->plan,
                           role,
                           function,
                           LLVMGetParam(function, 0),
                           LLVMGetParam(function, 1),
                           LLVMBuildBr(code->builder, second),
                           NULL,
                           NULL,
                           arena_table(arena, NULL, NULL),
                           arena_table(arena, NULL, NULL),
                           arena_table(arena, NULL, NULL)};
    LLVMPositionBuilderAtEnd(code->builder, second);
    Copier copier = {writer,
                     code->body,
                     code->builder,
                     arena_table(arena, NULL, NULL),
                     arena_table(arena, NULL, NULL),
                     writer_new_variable(&writer, code->word),
                     code_block(function),
                     code_block(function),
                     code_block(function),
                     code_block(function)};
    writer_find_touches(&writer);
    write_start(&copier);
    write_top(&copier);
    EACH_IN(Place, place, code->body->places)
        write_place(&copier, place);
    write_latch(&copier);
    write_finish(&copier);
    return function;
}

LLVMValueRef write_merge(const LoopCode *code, const char *name) {
    if (code->partials.values->len == 0)
        return NULL;
    LLVMValueRef function = code_function(code, name, LLVMVoidTypeInContext(LLVMGetModuleContext(code->module)));
    LLVMValueRef frame = LLVMGetParam(function, 0);
    EACH_VALUE(value, code->partials.values) {
        const Reduction *reduction = parallel_reduction(code->plan, value);
        LLVMValueRef part =
            code_load(code, LLVMTypeOf(value), LLVMGetParam(function, 1), shelf_offset(&code->partials, value));
        LLVMValueRef result = reduction ? phi_input(code->body, code->body->loop, value, true) : value;
        if (reduction) {
            const int64_t offset = shelf_offset(&code->state, value);
            part = reduction_combine(code->builder, reduction, code_load(code, LLVMTypeOf(value), frame, offset), part);
            code_store(code, part, frame, offset);
        }
        if (shelf_has(&code->results, result))
            code_store(code, part, frame, shelf_offset(&code->results, result));
    }
    LLVMBuildRetVoid(code->builder);
    return function;
}
