/* spots.c: decides which variables are in which registers where paths meet. Within a block the scheduler may move or
 * spill any of them, so this is only where live ranges are split. */
#include "tta/survey.h"

enum {
    NEAR = 10,          /* steps: a variable that is used so soon is worth loading before a join */
    ENTRY_RESERVE = 3,  /* registers that parameters leave free */
    GLOBAL_IS_NEAR = 80 /* steps: a global that is not used so soon is passed in memory */
};

/* A variable that may get a register. */
typedef struct {
    int position, variable;
    double merit;
    double call_tolerance; /* how often calls may change its register before it is better off in memory */
} Claim;

typedef struct {
    Survey *survey;
    const LiveSet *live;
    const Spot *arriving;
    Spot *spots;
    GArray *claims;
    bool *is_taken, *is_promised; /* by cell; promised to a later claim that is in it already */
    const double *changes;        /* by cell: how often calls change it; may be NULL */
    int taken[MAX_FILES];
    double loads[MAX_FILES];
    GRand *random; /* if variables are dealt out afresh */
} Dealer;

static Dealer dealer_new(Survey *survey, int block, const Spot *arriving) {
    Arena *arena = survey->arena;
    int cells = survey->network->file_cell_count;
    Dealer dealer = {survey,
                     &survey->live[block],
                     arriving,
                     NEW_ARRAY(arena, Spot, survey->live[block].count),
                     arena_array(arena, sizeof(Claim)),
                     NEW_ARRAY(arena, bool, cells),
                     .is_promised = NEW_ARRAY(arena, bool, cells)};
    for (int i = 0; i < dealer.live->count; i++)
        dealer.spots[i] = NOWHERE;
    return dealer;
}

static void add_claim(Dealer *dealer, int position, double merit, double call_tolerance) {
    g_array_append_vals(dealer->claims, &(Claim){position, dealer->live->variables[position], merit, call_tolerance},
                        1);
}

/* The return address can stay in its own register if nothing is called. */
static bool keep_return_address(Dealer *dealer, int position) {
    const Survey *survey = dealer->survey;
    bool stays = !survey->makes_calls && dealer->live->variables[position] == survey->subroutine->return_address &&
                 dealer->arriving[position].cell == survey->network->return_cell;
    if (stays)
        dealer->spots[position].cell = survey->network->return_cell;
    return stays;
}

static int general_count(const Network *network, const Place *file) {
    int count = 0;
    for (int cell = file->first_cell; cell < file->first_cell + file->cell_count; cell++)
        count += network->is_general[cell];
    return count;
}

static double cell_penalty(const Dealer *dealer, const Claim *claim, int cell, double file_penalty) {
    double penalty = file_penalty + (dealer->changes ? 1000 * dealer->changes[cell] : 0);
    if (cell == dealer->arriving[claim->position].cell)
        return penalty - (dealer->random ? 0.01 : 100);
    if (cell == dealer->survey->preferred[claim->variable])
        penalty -= dealer->random ? 0.005 : 50;
    return penalty + (dealer->is_promised[cell] ? (dealer->random ? 0.01 : 200) : 0);
}

static int choose_cell(const Dealer *dealer, const Claim *claim) {
    const Network *network = dealer->survey->network;
    int best = NONE;
    double least = INFINITY;
    EACH_IN(Place, file, network->files) {
        int size = general_count(network, file);
        if (dealer->taken[file->owner] == size)
            continue;
        double chance = dealer->random ? g_rand_double_range(dealer->random, 0.7, 1.3) : 1;
        double crowding = chance * (dealer->loads[file->owner] / file->read_count + 0.1 * dealer->taken[file->owner]) /
                          (dealer->random ? 1 : size);
        for (int cell = file->first_cell; cell < file->first_cell + file->cell_count; cell++) {
            if (!network->is_general[cell] || dealer->is_taken[cell] ||
                (dealer->changes && dealer->changes[cell] > claim->call_tolerance))
                continue;
            double penalty = cell_penalty(dealer, claim, cell, crowding);
            if (penalty < least) {
                best = cell;
                least = penalty;
            }
        }
    }
    return best;
}

static int by_merit(const void *a, const void *b) {
    const Claim *first = a, *second = b;
    int order = (first->merit < second->merit) - (first->merit > second->merit);
    return order ? order : first->position - second->position;
}

/* Serves the best claims, and forgets them all. Returns how many registers it gave. */
static int deal(Dealer *dealer, int most) {
    g_array_sort(dealer->claims, by_merit);
    const Claim *claims = (Claim *)dealer->claims->data;
    for (int i = 0; i < MIN((int)dealer->claims->len, most); i++)
        if (dealer->arriving[claims[i].position].cell != NONE)
            dealer->is_promised[dealer->arriving[claims[i].position].cell] = true;
    int given = 0;
    for (guint i = 0; i < dealer->claims->len && given < most; i++) {
        int cell = dealer->spots[claims[i].position].cell = choose_cell(dealer, &claims[i]);
        if (cell == NONE)
            continue;
        int file = dealer->survey->network->place_of[cell]->owner;
        dealer->is_taken[cell] = true;
        dealer->taken[file]++;
        dealer->loads[file] += MIN(claims[i].merit, 8);
        given++;
    }
    g_array_set_size(dealer->claims, 0);
    return given;
}

static void give_slot(Dealer *dealer, int position) {
    dealer->spots[position].slot = frame_slot(&dealer->survey->frame, dealer->live->variables[position]);
}

static Spot *give_slots_to_the_rest(Dealer *dealer) {
    for (int i = 0; i < dealer->live->count; i++)
        if (dealer->spots[i].cell == NONE)
            give_slot(dealer, i);
    return dealer->spots;
}

static bool is_in_own_slot(const Dealer *dealer, int position) {
    uint32_t slot = dealer->arriving[position].slot;
    return slot && slot == dealer->survey->frame.slots[dealer->live->variables[position]];
}

Spot *spots_for_join(Survey *survey, int block, const Spot *arriving) {
    Dealer dealer = dealer_new(survey, block, arriving);
    bool is_return = block == (int)survey->subroutine->blocks->len, in_loop = !is_return && survey->loops[block];
    for (int i = 0; i < dealer.live->count; i++) {
        int distance = survey->distances[block][i], variable = dealer.live->variables[i];
        bool is_loaded = arriving[i].cell != NONE, is_stored = is_in_own_slot(&dealer, i);
        if (!keep_return_address(&dealer, i) && (is_loaded || !is_stored || (distance < NEAR && !is_return)))
            add_claim(&dealer, i, (1.0 + is_loaded + !is_stored) / (distance + 2), 0);
        bool is_settled = in_loop ? survey->stays_in_slot[variable] : !is_return && survey->definitions[variable] <= 1;
        if (is_stored && is_settled)
            give_slot(&dealer, i);
    }
    deal(&dealer, survey->network->registers - 1);
    return give_slots_to_the_rest(&dealer);
}

Spot *spots_for_entry(Survey *survey) {
    const Subroutine *subroutine = survey->subroutine;
    const LiveSet *live = &survey->live[0];
    Spot *nowhere = NEW_ARRAY(survey->arena, Spot, live->count);
    for (int i = 0; i < live->count; i++)
        nowhere[i] = NOWHERE;
    Dealer dealer = dealer_new(survey, 0, nowhere);
    for (int i = 0; i < subroutine->parameter_count; i++) {
        int position = live_position(live, subroutine->parameters[i]);
        if (position != NONE && (!variable_at(subroutine, subroutine->parameters[i])->home ||
                                 survey->distances[0][position] < GLOBAL_IS_NEAR))
            add_claim(&dealer, position, 1.0 / (survey->distances[0][position] + 2), 0);
    }
    deal(&dealer, MAX(MIN(survey->network->registers - ENTRY_RESERVE, survey->network->registers * 2 / 3), 1));
    for (int i = 0; i < subroutine->parameter_count; i++) {
        int position = live_position(live, subroutine->parameters[i]);
        if (position != NONE && dealer.spots[position].cell == NONE)
            give_slot(&dealer, position);
    }
    return dealer.spots;
}

/* ---- Loops ---- */

/* Counts are for each time round. */
typedef struct {
    double *uses;     /* by position among the live variables */
    bool *is_changed; /* likewise */
    double *changes;  /* by cell */
    int temporaries;  /* about how many registers its blocks want besides */
    bool makes_calls;
} LoopUse;

static void count_uses(const Survey *survey, const LiveSet *live, const Step *step, double share, LoopUse *use) {
    for (int i = -1; i < step->input_count; i++) {
        Operand input = i < 0 ? variable_operand(step->guard) : step->inputs[i];
        int position = input.kind == OPERAND_VARIABLE ? live_position(live, (int)input.value) : NONE;
        if (position != NONE)
            use->uses[position] += share;
    }
    for (int i = 0; i < step->output_count; i++) {
        int position = live_position(live, step->outputs[i]);
        if (position != NONE) {
            use->uses[position] += 2 * share;
            use->is_changed[position] = true;
        }
    }
    const bool *clobbers = step->kind == STEP_CALL ? convention_of_call(survey, step)->clobbers : NULL;
    for (int cell = 0; clobbers && cell < survey->network->file_cell_count; cell++)
        use->changes[cell] += clobbers[cell] * share;
    use->makes_calls |= clobbers && share > 0.05;
}

static LoopUse study_loop(const Survey *survey, const CodeLoop *loop) {
    const LiveSet *live = &survey->live[loop->header->index];
    LoopUse use = {NEW_ARRAY(survey->arena, double, live->count), NEW_ARRAY(survey->arena, bool, live->count),
                   NEW_ARRAY(survey->arena, double, survey->network->file_cell_count), 0, false};
    EACH_IN(CodeBlock, block, loop->blocks) {
        double share = loop->header->frequency > 0 ? block->frequency / loop->header->frequency : 1;
        /* An inner loop loads what it needs when it is entered, and not each time round. */
        share = survey->loops[block->index] == loop ? share : MIN(share, 1);
        EACH_IN(Step, step, block->steps) {
            count_uses(survey, live, step, share + 1e-9, &use);
            share *= step->kind == STEP_JUMP ? 1 - step->probability : 1;
        }
        int more = MAX(survey->live[block->index].count - live->count, 0) + MIN(3 + (int)block->steps->len / 8, 12);
        if (block->frequency >= 0.2 * loop->header->frequency)
            use.temporaries = MAX(use.temporaries, more);
    }
    return use;
}

Spot *spots_for_loop(Survey *survey, int block, const Spot *arriving, LoopChoice choice) {
    int registers = survey->network->registers;
    LoopUse use = study_loop(survey, survey->loops[block]);
    g_autoptr(GRand) random = choice.seed ? g_rand_new_with_seed(choice.seed) : NULL;
    Dealer dealer = dealer_new(survey, block, arriving);
    dealer.changes = use.changes;
    dealer.random = random;
    for (int i = 0; i < dealer.live->count; i++)
        if (!keep_return_address(&dealer, i) && use.uses[i] > 0.05)
            add_claim(&dealer, i, use.uses[i], use.uses[i] / (1 + 2 * use.is_changed[i]));
    int reserve = choice.reserve == NONE ? MIN(use.temporaries, registers / 4 + 1) : choice.reserve;
    int given = deal(&dealer, MAX(registers - reserve, 1));
    bool is_tight = use.makes_calls || given + MAX(use.temporaries, reserve) > registers;
    dealer.random = NULL;
    for (int i = 0; i < dealer.live->count; i++)
        if (dealer.spots[i].cell == NONE && (arriving[i].cell != NONE || !is_in_own_slot(&dealer, i)))
            add_claim(&dealer, i, use.uses[i] + 1e-3 / (survey->distances[block][i] + 2), 0.02);
    deal(&dealer, registers - given - (choice.reserve == NONE ? use.temporaries : reserve));
    for (int i = 0; i < dealer.live->count; i++)
        if (!use.is_changed[i] && dealer.spots[i].cell != survey->network->return_cell &&
            (is_tight || is_in_own_slot(&dealer, i)))
            give_slot(&dealer, i);
    return give_slots_to_the_rest(&dealer);
}

void spots_adopt(Survey *survey, int block, const Spot *spots) {
    const CodeLoop *loop = block < (int)survey->subroutine->blocks->len ? survey->loops[block] : NULL;
    bool is_header = loop && loop->header->index == block;
    for (int i = 0; i < survey->live[block].count; i++) {
        int variable = survey->live[block].variables[i];
        if (spots[i].cell != survey->network->return_cell && (is_header || survey->preferred[variable] == NONE))
            survey->preferred[variable] = spots[i].cell;
        if (is_header)
            survey->stays_in_slot[variable] = spots[i].cell != NONE && spots[i].slot;
    }
}
