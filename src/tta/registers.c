/* registers.c: registers on demand. A value gets one when it must outlast the port that it is in. */
#include "tta/attempt.h"

enum {
    CYCLE_PENALTY = 10,
    KEEPING_DISTANCE = 48, /* a value that is in a slot too is not worth a register for longer, in tasks */
    LOOK_BACK = 280,
    LEAD = 16,
};

int next_use(const Attempt *attempt, Value *value) {
    while (value->now.uses && value->now.uses->position < attempt->position)
        value->now.uses = value->now.uses->next;
    int rest = (int)attempt->problem.flow->tasks->len - attempt->position;
    return value->now.uses ? value->now.uses->position - attempt->position : rest + value->now.distance_after;
}

bool register_suits(const Attempt *attempt, const Value *value, int cell, RegisterNeed need) {
    const Network *network = attempt->problem.network;
    if (need == REGISTER_SAFE && attempt->clobbers[cell])
        return false;
    return network->is_general[cell] ||
           (need == REGISTER_ANY && value->is_flag && (network->is_guard[cell] || network->place_of[cell]->is_narrow) &&
            network->place_of[cell]->read_count);
}

static int holders_in(const Board *board, const Place *file) {
    int count = 0;
    for (int cell = file->first_cell; cell < file->first_cell + file->cell_count; cell++)
        count += board->holders[cell] != NULL;
    return count;
}

/* In a pipeline, the gap should last until the value's last use and not much longer. */
static int gap_penalty(const Attempt *attempt, const Value *value, int cell, int time) {
    const Board *board = attempt->board;
    if (!board->period)
        return MIN(time - board->last_busy[cell], 32) / 4;
    int needed =
        CLAMP(attempt->finish - value->now.least_height - time + attempt->tactics.spare_cycles, 1, board->period);
    int gap = cell_free_run(board, cell, time + 1, board->period);
    return gap < needed ? 40 + 2 * (needed - gap) : 8 * (gap - needed) / board->period + 4 * (gap == board->period);
}

int register_penalty(const Attempt *attempt, const Value *value, int cell, int time) {
    const Network *network = attempt->problem.network;
    const Value *rival = attempt->wanted_by[cell];
    int penalty = gap_penalty(attempt, value, cell, time);
    if (value->now.hint != NONE && !attempt->board->period)
        penalty += cell == value->now.hint ? 0 : 40;
    if (rival && rival != value && cell != value->now.hint && rival->now.pending)
        penalty += 16;
    if (value->now.crosses_call && attempt->clobbers[cell])
        penalty += 30;
    if (value->is_flag && value->is_guard != network->is_guard[cell])
        penalty += 36;
    return penalty;
}

Stay *register_of(const Attempt *attempt, const Value *value, RegisterNeed need) {
    Stay *found = NULL;
    int open = value->now.open_stays;
    for (Stay *stay = value->now.stays; stay && open; stay = stay->next) {
        open -= stay->is_open;
        if (stay->is_open && register_suits(attempt, value, stay->cell, need) && (!found || stay->start < found->start))
            found = stay;
    }
    return found;
}

/* The registers that may be taken: `only`, unless that is NONE. */
typedef struct {
    Value *value;
    RegisterNeed need;
    int only;
    int earliest; /* cycle for the write */
} Wish;

static bool is_available(const Attempt *attempt, const Wish *wish, int cell) {
    if (attempt->board->holders[cell])
        return false;
    return wish->only == NONE ? !attempt->is_locked[cell] && register_suits(attempt, wish->value, cell, wish->need)
                              : cell == wish->only;
}

/* A register that the value went to anyway, and that nothing has taken since. */
static Stay *reopen(Attempt *attempt, const Wish *wish) {
    Board *board = attempt->board;
    int searched = 0;
    for (Stay *stay = wish->value->now.stays; stay && searched++ < 16; stay = stay->next)
        if (!stay->is_dropped && !stay->is_fixed && is_available(attempt, wish, stay->cell) &&
            (board->period || board->last_busy[stay->cell] == stay->end)) {
            stay_open(board, stay);
            return stay;
        }
    return NULL;
}

typedef struct {
    int cell, time, penalty;
} Choice;

static void offer_file(const Attempt *attempt, const Wish *wish, const Reach *reach, const Place *file, Choice *best) {
    const Board *board = attempt->board;
    Times moves =
        reach_moves(reach, file, ANY_BUS) & times_between(reach->base, wish->earliest, reach->base + WINDOW - 2);
    if (!moves)
        return;
    int crowding = file->is_narrow
                       ? 0
                       : 12 * holders_in(board, file) / file->cell_count +
                             attempt_chance(attempt, attempt->position, -file->owner - 1, 4 * attempt->tactics.jitter);
    for (int cell = file->first_cell; cell < file->first_cell + file->cell_count; cell++) {
        if (!is_available(attempt, wish, cell))
            continue;
        Times writes = moves & (board->period ? ~board_busy(board, board->first_cell_row + cell, reach->base + 1)
                                              : times_between(reach->base, board->last_busy[cell], NEVER));
        if (!writes)
            continue;
        int time = first_time(reach->base, writes);
        int penalty = register_penalty(attempt, wish->value, cell, time) + CYCLE_PENALTY * time + crowding;
        if (penalty < best->penalty)
            *best = (Choice){cell, time, penalty};
    }
}

static Choice choose_register(const Attempt *attempt, const Wish *wish, const Reach *reach) {
    const Network *network = attempt->problem.network;
    Choice best = {NONE, 0, NEVER};
    if (wish->only != NONE)
        offer_file(attempt, wish, reach, network->place_of[wish->only], &best);
    for (guint i = 0; wish->only == NONE && i < network->files->len; i++)
        offer_file(attempt, wish, reach, network->files->pdata[i], &best);
    return best;
}

/* The first cycle in which any register on offer could be written, or NEVER. */
static int first_chance(const Attempt *attempt, const Wish *wish) {
    const Board *board = attempt->board;
    int free = NEVER, made = wish->value->is_constant ? 0 : NEVER;
    for (int cell = 0; cell < board->network->file_cell_count; cell++)
        if (is_available(attempt, wish, cell))
            free = MIN(free, board->last_busy[cell]);
    for (const Stay *stay = wish->value->now.stays; stay && made; stay = stay->next)
        made = stay->is_dropped ? made : MIN(made, stay->start);
    return MAX(free, made);
}

/* A route of several hops may trip over itself in one cycle, and not in the next. */
static Stay *write_in_window(Attempt *attempt, Wish wish, int base) {
    Board *board = attempt->board;
    for (int mark = board->trail_length;; board_undo(board, mark)) {
        Reach reach;
        reach_near(&reach, board, wish.value, base);
        Choice best = choose_register(attempt, &wish, &reach);
        if (best.cell == NONE && reach_further(&reach))
            best = choose_register(attempt, &wish, &reach);
        Stay *stay = best.cell == NONE ? NULL : route_write(&reach, best.cell, best.time);
        if (stay || best.cell == NONE)
            return stay;
        wish.earliest = best.time + 1;
    }
}

static Stay *grant(Attempt *attempt, const Wish *wish) {
    Board *board = attempt->board;
    Stay *stay = reopen(attempt, wish);
    int first = stay ? NEVER : first_chance(attempt, wish);
    attempt->lacks_registers = !stay && first == NEVER;
    int base = MAX(MAX(first - LEAD, 0), board->period ? 0 : board->horizon - LOOK_BACK);
    for (; !stay && first != NEVER && base <= MAX(board->horizon, first) + LEAD; base += WINDOW - LEAD)
        stay = write_in_window(attempt, *wish, base);
    if (stay)
        stay_open(board, stay);
    return stay;
}

Stay *keep(Attempt *attempt, Value *value, RegisterNeed need) {
    return grant(attempt, &(Wish){value, need, NONE, 0});
}

Stay *keep_in(Attempt *attempt, Value *value, int cell) {
    return grant(attempt, &(Wish){value, REGISTER_ANY, cell, 0});
}

bool secure(Attempt *attempt, Value *value) {
    if (value->is_constant || !value->now.pending || value->now.open_stays || value->now.is_fixed)
        return true;
    bool may_drop = value->now.slot && !value->now.protection;
    if (may_drop && next_use(attempt, value) > KEEPING_DISTANCE)
        return true;
    return keep(attempt, value, REGISTER_ANY) || may_drop;
}
