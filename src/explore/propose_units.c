/* propose_units.c: the changes to a machine's operations, to the units that hold them, and to their latencies. */
#include "explore/proposing.h"

/* Operations that come, go and are retimed together: a group or a pattern. */
typedef struct {
    const char *name;
    OperationSet set;
    double stand_ins;
    uint64_t topic;
    const Pattern *pattern; /* or NULL */
    Family family;
} Class;

static const double PATTERN_STAND_INS = 1.3;
static const uint64_t ALL_CLASS_TOPICS = TOPIC(TOPIC_UNITS) - 1;

static int class_count(const Proposing *proposing) {
    return GROUP_COUNT + (int)proposing->catalogue->patterns->len;
}

static Class class_at(const Proposing *proposing, int index) {
    if (index < GROUP_COUNT) {
        const OperationGroup *group = &operation_groups[index];
        return (Class){group->name, {group->codes, 0}, group->stand_ins, TOPIC(index), NULL, group->family};
    }
    const int number = index - GROUP_COUNT;
    const Pattern *pattern = proposing->catalogue->patterns->pdata[number];
    return (Class){pattern->name,     {0, (uint64_t)1 << number},
                   PATTERN_STAND_INS, TOPIC(TOPIC_FIRST_PATTERN + number % (TOPIC_UNITS - TOPIC_FIRST_PATTERN)),
                   pattern,           pattern->reaches_memory ? FAMILY_MEMORY : FAMILY_ALU};
}

static OperationSet common(OperationSet a, OperationSet b) {
    return (OperationSet){a.codes & b.codes, a.patterns & b.patterns};
}

static OperationSet without(OperationSet a, OperationSet b) {
    return (OperationSet){a.codes & ~b.codes, a.patterns & ~b.patterns};
}

static bool is_empty(OperationSet set) {
    return !set.codes && !set.patterns;
}

static OperationSet unit_set(const Proposing *proposing, int unit) {
    return set_of_unit(proposing->catalogue, &proposing->machine->units[unit]);
}

/* What the other units have. */
static OperationSet set_besides(const Proposing *proposing, int unit) {
    OperationSet set = {0};
    for (int i = 0; i < proposing->machine->unit_count; i++)
        if (i != unit)
            set = set_union(set, unit_set(proposing, i));
    return set;
}

/* The share of cycles in which one of those operations starts on the unit, or with NONE on any. */
static double use_of(const Proposing *proposing, int only, OperationSet set) {
    double cycles = 0;
    for (int index = 0; index < proposing->machine->unit_count; index++) {
        const FunctionUnit *unit = &proposing->machine->units[index];
        for (int i = 0; i < unit->operation_count && (only == NONE || only == index); i++)
            if (sets_meet(set_of(proposing->catalogue, unit->operations[i].operation), set))
                cycles += proposing->traffic->operations[index][i];
    }
    return cycle_share(proposing, cycles);
}

static double unit_use(const Proposing *proposing, int unit) {
    return use_of(proposing, unit, (OperationSet){UINT64_MAX, UINT64_MAX});
}

/* ---- Dropping operations ---- */

/* The share of cycles in which a pattern starts that is made of one of those operations. */
static double use_in_patterns(const Proposing *proposing, OperationSet set) {
    const GPtrArray *patterns = proposing->catalogue->patterns;
    OperationSet holders = {0};
    for (guint i = 0; i < patterns->len; i++)
        holders.patterns |= (uint64_t)((((Pattern *)patterns->pdata[i])->codes & set.codes) != 0) << i;
    return holders.patterns ? use_of(proposing, NONE, holders) : 0;
}

/* A program keeps the ports that it uses: they are how it meets the world. */
static bool may_go(const Proposing *proposing, const Class *class, OperationSet set) {
    return is_empty(set) || (class->family == FAMILY_PORT ? use_of(proposing, NONE, set) == 0 : class->stand_ins > 0);
}

static void propose_drop(const Proposing *proposing, int unit, const Class *class, OperationSet set, const char *name) {
    const OperationSet last = without(set, set_besides(proposing, unit));
    if (is_empty(set) || !may_go(proposing, class, last))
        return;
    const double lost = use_of(proposing, unit, last) + use_in_patterns(proposing, last);
    const double guess =
        0.3 * use_of(proposing, unit, without(set, last)) + class->stand_ins * operation_cycles(proposing) * lost;
    propose(proposing, (Change){CHANGE_DROP_OPERATIONS, unit, .operations = set, .topics = class->topic}, guess,
            "drop %s%s from %s", is_empty(last) ? "spare " : "", name, proposing->machine->units[unit].name);
}

static void propose_drops(const Proposing *proposing, int unit, const Class *class) {
    const OperationSet held = common(class->set, unit_set(proposing, unit));
    propose_drop(proposing, unit, class, held, class->name);
    for (Opcode code = 0; code < OPCODE_CUSTOM && held.codes & (held.codes - 1) && class->stand_ins > 0; code++)
        propose_drop(proposing, unit, class, common(held, (OperationSet){(uint64_t)1 << code, 0}),
                     base_operations[code].name);
}

static void propose_dropping_unused(const Proposing *proposing) {
    const OperationSet held = set_besides(proposing, NONE);
    Change change = {CHANGE_DROP_OPERATIONS, .part = NONE};
    for (int index = 0; index < class_count(proposing); index++) {
        const Class class = class_at(proposing, index);
        for (int bit = 0; bit < 64 && class.stand_ins > 0; bit++) {
            const OperationSet one = common(common(class.set, held), (OperationSet){1ULL << bit, 1ULL << bit});
            if (is_empty(one) || one.codes == CODE(SHRU) ||
                use_of(proposing, NONE, one) + use_in_patterns(proposing, one) > 0)
                continue;
            change.operations = set_union(change.operations, one);
            change.topics |= class.topic;
        }
    }
    if (!is_empty(change.operations))
        propose(proposing, change, 0, "drop unused operations");
}

/* ---- Adding operations ---- */

static bool is_of_family(const Proposing *proposing, int unit, Family family) {
    return unit_set(proposing, unit).codes & family_codes(family) &&
           (family != FAMILY_MEMORY || proposing->machine->units[unit].memory == 0);
}

static bool is_special(const Proposing *proposing, int unit) {
    const OperationSet set = unit_set(proposing, unit);
    return !set.codes && set.patterns;
}

/* The share of cycles that a machine with none of them would save. */
static double gain_of(const Proposing *proposing, const Class *class, OperationSet set) {
    double share = class->pattern ? class->pattern->gain * 0.6 : 0;
    for (Opcode code = 0; code < OPCODE_CUSTOM; code++)
        share += set.codes >> code & 1 ? proposing->catalogue->shares[code] * class->stand_ins * 0.7 : 0;
    return share;
}

/* A pattern brings with it the base operations that it is made of. */
static void propose_additions(const Proposing *proposing, const Class *class) {
    const Machine *machine = proposing->machine;
    const OperationSet wanted = common(class->set, (OperationSet){wanted_codes(proposing->catalogue), UINT64_MAX});
    const OperationSet lacking = without(wanted, set_besides(proposing, NONE));
    const OperationSet parts = {class->pattern ? class->pattern->codes & ~set_besides(proposing, NONE).codes : 0, 0};
    if (parts.codes & ~family_codes(class->family))
        return;
    bool has_home = false;
    for (int unit = 0; unit < machine->unit_count && class->family != FAMILY_PORT; unit++) {
        const OperationSet set = without(wanted, unit_set(proposing, unit));
        const bool is_home = is_of_family(proposing, unit, class->family) ||
                             (class->pattern && class->family == FAMILY_ALU && is_special(proposing, unit));
        const double gain = gain_of(proposing, class, lacking) * !is_empty(lacking) +
                            0.15 * use_of(proposing, NONE, set) * (1 - MIN(unit_use(proposing, unit), 1));
        has_home |= is_home;
        if (is_home && !is_empty(set) && gain > 0.003)
            propose(proposing,
                    (Change){CHANGE_ADD_OPERATIONS, unit, .operations = set_union(set, parts), .topics = class->topic},
                    -gain, "add %s%s to %s", is_empty(lacking) ? "spare " : "", class->name, machine->units[unit].name);
    }
    const bool stands_alone = class->pattern ? class->family == FAMILY_ALU && machine->bus_count > 2 : !has_home;
    if (!is_empty(lacking) && class->family != FAMILY_PORT && stands_alone)
        propose(proposing,
                (Change){CHANGE_ADD_OPERATIONS, NONE, .operations = set_union(lacking, parts),
                         .topics = class->topic | TOPIC(TOPIC_UNITS), .grows = true},
                -1.2 * gain_of(proposing, class, lacking), "add a unit for %s", class->name);
}

void propose_operations(const Proposing *proposing) {
    propose_dropping_unused(proposing);
    for (int index = 0; index < class_count(proposing); index++) {
        const Class class = class_at(proposing, index);
        for (int unit = 0; unit < proposing->machine->unit_count; unit++)
            propose_drops(proposing, unit, &class);
        propose_additions(proposing, &class);
    }
    for (int unit = 0; unit < proposing->machine->unit_count; unit++) {
        const double use = unit_use(proposing, unit);
        const OperationSet set = unit_set(proposing, unit);
        if (!is_empty(set) && is_empty(without(set, set_besides(proposing, unit))))
            propose(proposing,
                    (Change){CHANGE_DROP_OPERATIONS, unit, .operations = set, .topics = 2 * ALL_CLASS_TOPICS + 1},
                    0.1 * use + 0.4 * use * use_of(proposing, NONE, set), "drop %s",
                    proposing->machine->units[unit].name);
    }
}

/* ---- Units ---- */

static bool is_movable(const Proposing *proposing, int index) {
    const FunctionUnit *unit = &proposing->machine->units[index];
    return index != proposing->machine->control && unit->memory <= 0 && !unit->channel &&
           !has_own_operations(proposing->catalogue, unit);
}

static void propose_merges(const Proposing *proposing, int unit) {
    const FunctionUnit *units = proposing->machine->units;
    const double use = unit_use(proposing, unit);
    for (int heir = 0; heir < proposing->machine->unit_count; heir++) {
        const bool is_main = is_of_family(proposing, heir, FAMILY_ALU) || is_of_family(proposing, heir, FAMILY_MEMORY);
        if (heir != unit && is_main && is_movable(proposing, heir) && unit_use(proposing, heir) >= use)
            propose(proposing, (Change){CHANGE_MERGE_UNITS, unit, heir, .topics = 2 * ALL_CLASS_TOPICS + 1},
                    use * (0.15 + 0.7 * unit_use(proposing, heir)), "merge %s into %s", units[unit].name,
                    units[heir].name);
    }
}

static void propose_splits(const Proposing *proposing, int unit) {
    const OperationSet held = unit_set(proposing, unit);
    for (int index = 0; index < class_count(proposing); index++) {
        const Class class = class_at(proposing, index);
        const OperationSet set = common(held, class.set), rest = without(held, set);
        const double use = use_of(proposing, unit, set);
        if (use > 0.04 && !is_empty(rest) && class.family != FAMILY_MEMORY && class.family != FAMILY_PORT)
            propose(proposing,
                    (Change){CHANGE_SPLIT_UNIT, unit, .operations = set, .topics = class.topic | TOPIC(TOPIC_UNITS),
                             .grows = true},
                    -use * (0.1 + 0.6 * use_of(proposing, unit, rest)), "split %s from %s", class.name,
                    proposing->machine->units[unit].name);
    }
}

void propose_units(const Proposing *proposing) {
    const Machine *machine = proposing->machine;
    const double room = 1 - 0.7 * MIN(cycle_share(proposing, proposing->traffic->busy_buses[machine->bus_count]), 1);
    for (int unit = 0; unit < machine->unit_count; unit++) {
        if (!is_movable(proposing, unit))
            continue;
        propose_merges(proposing, unit);
        propose_splits(proposing, unit);
        const double use = unit_use(proposing, unit);
        if (use > 0.25 && !is_of_family(proposing, unit, FAMILY_PORT))
            propose(proposing, (Change){CHANGE_COPY_UNIT, unit, .topics = 2 * ALL_CLASS_TOPICS + 1, .grows = true},
                    -0.4 * use * use * room, "copy %s", machine->units[unit].name);
    }
}

/* ---- Latencies ---- */

/* One thing that may take a cycle more or less. */
typedef struct {
    const char *name;
    Change longer;
    double guess;
    bool may_shorten;
    double clock; /* that it allows, were everything else made longer */
} Stage;

static int longest_latency(const Proposing *proposing, OperationSet set) {
    int longest = 0;
    for (const FunctionUnit *unit = proposing->machine->units;
         unit < proposing->machine->units + proposing->machine->unit_count; unit++)
        for (const UnitOperation *use = unit->operations; use < unit->operations + unit->operation_count; use++)
            if (use->operation->outputs && sets_meet(set_of(proposing->catalogue, use->operation), set))
                longest = MAX(longest, use->latencies[0]);
    return longest;
}

static GArray *list_stages(const Proposing *proposing) {
    const Machine *machine = proposing->machine;
    GArray *stages = arena_array(proposing->traffic->arena, sizeof(Stage));
    const double exposure = 0.6 - 0.45 / machine->bus_count;
    for (int index = 0; index < class_count(proposing); index++) {
        const Class class = class_at(proposing, index);
        const int latency = longest_latency(proposing, class.set);
        const Stage stage = {class.name,
                             {CHANGE_RETIME, .value = 1, .operations = class.set, .topics = class.topic},
                             exposure * MAX(latency / 3, 1) * use_of(proposing, NONE, class.set),
                             latency > 1,
                             0};
        if (latency && class.family != FAMILY_PORT)
            g_array_append_val(stages, stage);
    }
    bool guards_lag = false;
    for (int i = 0; i < machine->file_count; i++)
        guards_lag |= machine->files[i].guard_latency > 1;
    const double jumps = use_of(proposing, NONE, (OperationSet){CODE(JUMP) | CODE(CALL), 0});
    const Stage control[] = {{"jumps", {CHANGE_RETIME, .part = 1}, exposure * jumps, machine->delay_slots > 1, 0},
                             {"guards", {CHANGE_RETIME, .other = 1}, exposure * jumps, guards_lag, 0}};
    return g_array_append_vals(stages, control, G_N_ELEMENTS(control));
}

/* Makes longer all that allow a clock of less than `clock`, but the one `spared`. */
static Change longer_stages(const GArray *stages, double clock, const Stage *spared, double *guess) {
    Change change = {CHANGE_RETIME, .value = 1, .topics = TOPIC(TOPIC_TIMING)};
    *guess = 0;
    for (guint i = 0; i < stages->len; i++) {
        const Stage *stage = &g_array_index(stages, Stage, i);
        if (stage == spared || stage->clock >= clock)
            continue;
        change.operations = set_union(change.operations, stage->longer.operations);
        change.part += stage->longer.part;
        change.other += stage->longer.other;
        change.topics |= stage->longer.topics;
        *guess += stage->guess;
    }
    return change;
}

/* The clock is that of the slowest path, so no one latency may raise it. Each rung lengthens all below some clock. */
static void propose_faster_clocks(const Proposing *proposing, GArray *stages) {
    static const double RUNG = 0.02;
    double guess, *clocks = NEW_ARRAY(proposing->traffic->arena, double, stages->len + 1);
    for (guint i = 0; i <= stages->len; i++) {
        const Change change =
            longer_stages(stages, INFINITY, i < stages->len ? &g_array_index(stages, Stage, i) : NULL, &guess);
        clocks[i] = measures_after(proposing, &change).of[MHZ];
    }
    for (guint i = 0; i < stages->len; i++)
        g_array_index(stages, Stage, i).clock = clocks[i];
    for (double clock = proposing->measures.of[MHZ];;) {
        double next = INFINITY;
        for (guint i = 0; i <= stages->len; i++)
            next = clocks[i] > clock + RUNG ? fmin(next, clocks[i]) : next;
        if (isinf(next))
            return;
        clock = next;
        const Change change = longer_stages(stages, clock - RUNG / 2, NULL, &guess);
        propose(proposing, change, guess, "longer latencies, for %.0f MHz", exp(clock));
    }
}

void propose_timings(const Proposing *proposing) {
    GArray *stages = list_stages(proposing);
    propose_faster_clocks(proposing, stages);
    for (guint i = 0; i < stages->len; i++) {
        const Stage *stage = &g_array_index(stages, Stage, i);
        Change shorter = stage->longer;
        shorter.value = -shorter.value;
        shorter.part = -shorter.part;
        shorter.other = -shorter.other;
        shorter.topics |= TOPIC(TOPIC_TIMING);
        if (stage->may_shorten)
            propose(proposing, shorter, -stage->guess, "quicker %s", stage->name);
    }
}
