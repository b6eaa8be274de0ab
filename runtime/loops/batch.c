/* batch.c: what is done to a batch, from its first stage to the commit or redo of its iterations. */
#include "loops/batch.h"

#include "loops/system.h"
#include "loops/workers.h"
#include "parallel/pool.h"

#include <string.h>

/* A batch should stay in a core's second-level cache. Those that guess are few, as each may read stale values. */
enum { BATCH_BYTES = 192 << 10, MOST_ITERATIONS = 1 << 15, ALL_BYTES = 256 << 20 };
enum { BATCHES_EACH = 8, GUESSING_BATCHES_EACH = 4, LEAST_PATIENCE = 4000, PATIENCE_FACTOR = 8 };

/* ---- Memory ---- */

static bool is_each_iteration(const Batches *batches, int64_t copy) {
    return batches->each_iteration >> copy & 1;
}

/* Returns the bytes of copies that each iteration needs. */
static int64_t measure_copies(Batches *batches) {
    const weir_loop *loop = batches->entry->loop;
    int64_t each = 0;
    for (int64_t i = 0; i < loop->copy_count; i++) {
        const bool separate =
            loop->copy_traits[i] & (WEIR_COPY_EACH_ITERATION | (batches->guesses ? WEIR_COPY_BACK : 0));
        batches->each_iteration |= (unsigned)separate << i;
        *(separate ? &each : &batches->own_copy_bytes) += copy_room(&batches->entry->copies[i]);
    }
    return each;
}

static int count_batches(const Batches *batches, int threads, int64_t bytes_each) {
    const int wanted = (int)lesser(threads * (batches->guesses ? GUESSING_BATCHES_EACH : BATCHES_EACH), MOST_BATCHES);
    int count = 2;
    while (count < wanted && (count < threads || 2 * count * bytes_each <= ALL_BYTES))
        count *= 2;
    return count;
}

static int64_t patience_for(double seconds) {
    return count_within(seconds * 1e6 * PATIENCE_FACTOR, LEAST_PATIENCE, INT64_MAX / 8);
}

bool batches_lay_out(Batches *batches, Entry *entry, const Spell *spell, void (*overflow)(void *batch)) {
    const weir_loop *loop = entry->loop;
    const bool guesses = loop_guesses(loop);
    *batches = (Batches){.entry = entry,
                         .stages = (int)loop->stage_count - guesses,
                         .guesses = guesses,
                         .front_guesses = (loop->stages[0].traits & ~WEIR_STAGE_PINNED) == WEIR_STAGE_GUESSES,
                         .flags = entry->residue.flags,
                         .leash = {&entry->modes, false, patience_for(spell->iteration)},
                         .longest_redo = spell->iteration};
    for (int stage = 0; stage < batches->stages; stage++)
        batches->carried[stage].error = entry->residue.error;
    const int64_t each = measure_copies(batches);
    batches->capacity = (int32_t)greater(lesser(BATCH_BYTES / (loop->record_bytes + each + 1), MOST_ITERATIONS), 1);
    const int64_t records = whole_lines(batches->capacity * loop->record_bytes);
    const int64_t partials = whole_lines(loop->partial_bytes);
    const int64_t bytes = records + partials + batches->capacity * each + batches->own_copy_bytes;
    batches->count = count_batches(batches, spell->threads, bytes);
    const int64_t heads = batches->count * (int64_t)sizeof(Batch);
    char *memory = workers_memory(heads + batches->count * bytes + spell->threads * batches->own_copy_bytes);
    if (!memory)
        return false;
    batches->all = (Batch *)memory;
    batches->own_copies = memory + heads + batches->count * bytes;
    for (int i = 0; i < batches->count; i++) {
        Batch *batch = &batches->all[i];
        batch->batches = batches;
        batch->records = memory + heads + i * bytes;
        batch->partials = batch->records + records;
        batch->copies = batch->partials + partials;
        batch->output = loop->output < 0 ? NULL : output_open(i, overflow, batch);
        if (loop->output >= 0 && !batch->output)
            return false;
    }
    return true;
}

/* A copy that lasts only for one call of a stage is the thread's own, and so stays in its cache. `own` is NULL if that
 * is in use, and `kept` is whether the call may run the loop's last iteration. */
static void fill_span(weir_span *span, const Batch *batch, int32_t from, int32_t to, char *own, bool kept) {
    const Batches *batches = batch->batches;
    const weir_loop *loop = batches->entry->loop;
    span->first = batch->first + from;
    span->count = to - from;
    span->done = 0;
    span->records = batch->records + from * loop->record_bytes;
    span->partials = batch->partials;
    span->output = batch->output ? output_stream(batch->output) : NULL;
    char *shared = batch->copies;
    for (int64_t i = 0; i < loop->copy_count; i++) {
        const weir_copy *copy = &batches->entry->copies[i];
        const int64_t room = copy_room(copy);
        if (is_each_iteration(batches, i)) {
            span->copies[i] = copy_at(copy, shared + from * room, room);
            shared += batches->capacity * room;
            continue;
        }
        span->copies[i] = copy_at(copy, own && !(kept && loop->copy_traits[i] & WEIR_COPY_BACK) ? own : shared, 0);
        shared += room;
        own = own ? own + room : NULL;
    }
}

void batches_restart(Batches *batches) {
    const weir_loop *loop = batches->entry->loop;
    char *frame = (char *)batches->entry->frame;
    if (batches->front_guesses)
        memcpy(frame + loop->guess_offset, frame + loop->state_offset, (size_t)loop->state_bytes);
    batches->leash.dropped = false;
}

void batch_begin(Batch *batch, int64_t first, int32_t count) {
    batch->first = first;
    batch->from = batch->failures = 0;
    batch->count = count;
    batch->sound = INT32_MAX;
    batch->last = first + count == batch->batches->entry->trips;
    batch->broken = batch->cut = false;
    batch->residue = batch->guessed = (Residue){ERRNO_UNTOUCHED, 0};
}

/* ---- Stages ---- */

typedef struct {
    Call call;
    weir_stage_code *code;
    Residue residue;
    int64_t ran;
} Guess;

static void run_guess(void *context) {
    Guess *guess = context;
    weir_frame *frame = guess->call.batch->batches->entry->frame;
    guess->ran = ambient_run(guess->code, frame, &guess->call.span, &guess->residue);
}

/* `*reached` gets the place after the last iteration that it finished. */
static Ending try_guess(Batch *batch, int stage, int32_t from, char *own, int32_t *reached) {
    Batches *batches = batch->batches;
    Guess guess = {.call.batch = batch,
                   .code = batches->entry->loop->stages[stage].code,
                   .residue = {ERRNO_UNTOUCHED, batches->flags}};
    fill_span(&guess.call.span, batch, from, batch->count, own, false);
    const int64_t patience = batches->leash.patience;
    const Ending ending = guard_try(run_guess, &guess, &batches->leash, &guess.call.span.done);
    *reached = from + (int32_t)(ending == GUARD_FINISHED ? guess.ran : guess.call.span.done);
    if (ending != GUARD_FINISHED) {
        const Residue left = residue_take();
        guess.residue = *reached > from ? left : (Residue){ERRNO_UNTOUCHED, 0};
    }
    residue_add(&batch->guessed, guess.residue);
    /* The iteration may just be long. Its redo will tell. */
    if (ending == GUARD_OVERRAN && !batches->leash.dropped && batches->leash.patience == patience)
        batches->leash.patience = lesser(2 * patience, INT64_MAX / 8);
    return ending;
}

static void guess_front(Batch *batch, char *own) {
    const int32_t asked = batch->count;
    int32_t reached = 0;
    try_guess(batch, 0, 0, own, &reached);
    batch->count = reached;
    batch->broken = reached < asked;
    batch->last &= !batch->broken;
}

static void guess_each(Batch *batch, int stage, char *own) {
    for (int32_t place = batch->from; place < batch->count; place++) {
        const Ending ending = try_guess(batch, stage, place, own, &place);
        if (ending == GUARD_FINISHED)
            return;
        if (ending == GUARD_OVERRAN || batch->failures == MOST_FAILURES || batch->batches->front_guesses) {
            batch->sound = place;
            batch->broken = batch->batches->front_guesses;
            return;
        }
        batch->failed[batch->failures++] = place;
    }
}

static void run_for_real(Batch *batch, int stage, int member, char *own) {
    Batches *batches = batch->batches;
    const Entry *entry = batches->entry;
    const bool parallel = entry->loop->stages[stage].traits & WEIR_STAGE_PARALLEL;
    const bool may_end = stage == 0 && !parallel && !(entry->loop->traits & WEIR_LOOP_COUNTED);
    const int before = parallel ? ERRNO_UNTOUCHED : batches->carried[stage].error;
    const int32_t count = batch->count;
    const bool last = batch->last;
    Residue residue = {before, batches->flags};
    Call call;
    call.batch = batch;
    call.member = member;
    fill_span(&call.span, batch, batch->from, count, own, last || may_end || batch->cut);
    if (batch->output && parallel)
        batch->printer = member;
    const int64_t ran = ambient_run(entry->loop->stages[stage].code, entry->frame, &call.span, &residue);
    if (batch->output && parallel)
        output_settle(batch->output);
    if (stage == 0) {
        batch->count = may_end ? (int32_t)ran : count;
        batch->last = may_end ? entry->frame->exit != 0 : last;
    }
    if (residue.error == before)
        residue.error = ERRNO_UNTOUCHED;
    else if (!parallel)
        batches->carried[stage].error = residue.error;
    residue_add(&batch->residue, residue);
}

void batch_run_stage(Batch *batch, int stage, int member, bool nested) {
    const Batches *batches = batch->batches;
    const int64_t traits = batches->entry->loop->stages[stage].traits;
    char *own = nested ? NULL : batches->own_copies + member * batches->own_copy_bytes;
    if (batch->from == batch->count)
        return;
    if (!(traits & WEIR_STAGE_GUESSES))
        run_for_real(batch, stage, member, own);
    else if (traits & WEIR_STAGE_PARALLEL)
        guess_each(batch, stage, own);
    else
        guess_front(batch, own);
}

/* ---- Finishing ---- */

static int32_t run_in_order(Batch *batch, weir_stage_code *code, int32_t from, int32_t to) {
    Entry *entry = batch->batches->entry;
    Call call;
    call.batch = NULL;
    fill_span(&call.span, batch, from, to, NULL, true);
    const int32_t ran = (int32_t)ambient_run(code, entry->frame, &call.span, &entry->residue);
    if (!entry->loop->redo)
        entry->ended = entry->frame->exit != 0;
    return ran;
}

static int32_t redo(Batch *batch, int32_t from, int32_t to) {
    Batches *batches = batch->batches;
    const weir_loop *loop = batches->entry->loop;
    const double start = pool_seconds();
    const int32_t ran =
        loop->redo ? (run_in_order(batch, loop->redo, from, from + 1), 1) : run_in_order(batch, loop->serial, from, to);
    const double each = (pool_seconds() - start) / (double)greater(ran, 1);
    batches->redone += ran;
    batches->longest_redo = each > batches->longest_redo ? each : batches->longest_redo;
    if (batches->leash.patience != patience_for(batches->longest_redo))
        batches->leash.patience = patience_for(batches->longest_redo);
    return ran;
}

/* Returns the place that it reached. `*by_stages` is false if `serial` ran the iteration before that. */
static int32_t commit(Batch *batch, bool *by_stages) {
    const Batches *batches = batch->batches;
    const Entry *entry = batches->entry;
    const weir_loop *loop = entry->loop;
    /* Which iteration left something new behind is unknown, and it may be one that is dropped. */
    const bool tainted = batch->guessed.error != ERRNO_UNTOUCHED || batch->guessed.flags & ~entry->residue.flags;
    const int32_t sound = tainted ? batch->from : (int32_t)lesser(batch->sound, batch->count);
    const int32_t end = batch->count + (batch->broken && batch->first + batch->count < entry->trips);
    int32_t place = batch->from;
    for (int failure = 0; place < end && !entry->ended;) {
        const int32_t stop = failure < batch->failures ? (int32_t)lesser(batch->failed[failure], sound) : sound;
        if (place < stop) {
            place += run_in_order(batch, loop->stages[batches->stages].code, place, stop);
            *by_stages = true;
            if (place == end || entry->ended)
                break;
        }
        failure += failure < batch->failures && place == batch->failed[failure];
        const bool alone = place < sound || (batches->front_guesses && !tainted);
        place += redo(batch, place, alone ? place + 1 : end);
        *by_stages = loop->redo;
        if (batches->front_guesses)
            break;
    }
    return place;
}

void batch_deliver(Batch *batch) {
    Entry *entry = batch->batches->entry;
    residue_give(entry->residue);
    output_deliver(batch->output, entry_output(entry));
    entry->residue = residue_take();
}

bool batch_finish(Batch *batch) {
    const Batches *batches = batch->batches;
    Entry *entry = batches->entry;
    residue_add(&entry->residue, batch->residue);
    bool by_stages = true;
    const int32_t reached = batches->guesses ? commit(batch, &by_stages) : batch->count;
    if (entry->loop->merge && reached > batch->from)
        ambient_merge(entry->loop, entry->frame, batch->partials, &entry->residue);
    if (batch->output)
        batch_deliver(batch);
    entry->done = batch->first + reached;
    entry->ended |= entry->done == entry->trips || (batch->last && reached == batch->count);
    if (entry->ended && by_stages && reached > 0) {
        weir_span span;
        fill_span(&span, batch, reached - 1, reached, NULL, true);
        copy_back(entry->loop, &span);
    }
    batch->from = reached;
    batch->failures = 0;
    batch->sound = INT32_MAX;
    batch->residue = batch->guessed = (Residue){ERRNO_UNTOUCHED, 0};
    return !entry->ended && (by_stages || !batches->front_guesses);
}
