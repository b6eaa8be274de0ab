/* pace.c: a loop goes through phases, which outlast its entries. A short serial probe times it, and a parallel phase
 * follows. If that is quicker the next one is longer. If not, a second probe checks that the iterations have not simply
 * grown, and the loop then rests, for longer after each loss.
 *
 * Rates are seconds for each of the survey's cycles, so that entries of different sizes can be compared. */
#include "loops/pace.h"

#include "loops/system.h"

#include <stdatomic.h>

typedef enum { PROBING, PARALLEL, RESTING } Phase;

typedef struct __attribute__((may_alias)) {
    int64_t skips;
    int32_t shortness, refusals; /* the back-offs */
    int8_t phase, wins, losses;
    bool entered;
    double usual_trips;
    double work, work_cycles; /* fading sums, for the rate that sizes spells */
    double serial_rate;       /* by the last probe */
    double doubted_rate;      /* of a parallel phase that seemed to lose, or 0 */
    double rest;              /* that is due, or left */
    /* Of the phase so far. */
    double spent, cycles, stalled;
    int64_t ran, redone;
} Pace;

_Static_assert(sizeof(Pace) <= sizeof(weir_history), "a history holds a Pace");

enum { MOST_SKIPS = 1 << 16, MOST_WINS = 3, MOST_LOSSES = 5, ITERATIONS_EACH = 32, DOUBT_ITERATIONS = 8 };

static const double cycle_seconds = 1 / 3e9, call_seconds = 200e-9;
static const double warm_seconds = 1e-3, long_iteration = 50e-6, brief_entry = 2e-3;
static const double probe_seconds = 200e-6, trial_seconds = 2e-3, first_spell = 50e-6, longest_spell = 40e-3;
static const double least_gain = 1.05, overhead_share = 0.005, rest_per_stall = 32, longest_rest = 1;

/* The microseconds taken by loops that are long enough to gain, until threads are worth starting. */
static _Atomic int64_t warmth;

static Pace *pace_of(const Course *course) {
    return (Pace *)course->history;
}

static double smaller(double a, double b) {
    return a < b ? a : b;
}

static double larger(double a, double b) {
    return a > b ? a : b;
}

static bool is_counted(const Course *course) {
    return course->entry->loop->traits & WEIR_LOOP_COUNTED;
}

static double iteration_seconds(const Course *course) {
    const Pace *pace = pace_of(course);
    return course->cycles * (pace->work_cycles > 0 ? pace->work / pace->work_cycles : cycle_seconds);
}

static double expected_trips(const Course *course) {
    return is_counted(course) ? (double)course->entry->trips : pace_of(course)->usual_trips;
}

/* A loop that has outrun its usual length may well go on for as long again. */
static int64_t expected_left(const Course *course) {
    const int64_t done = course->entry->done;
    if (is_counted(course))
        return course->entry->trips - done;
    const double left = expected_trips(course) - (double)done;
    return count_within(left < 0 ? -left : left, 1, INT64_MAX / 4);
}

/* The work that repays the start and end of a parallel spell. */
static double least_work(const weir_loop *loop) {
    if (loop->traits & WEIR_LOOP_TRANSIENT)
        return warm_seconds;
    return spread_suits(loop) ? 8e-6 : loop_guesses(loop) ? 200e-6 : 50e-6;
}

/* ---- Phases ---- */

static void begin_phase(Pace *pace, Phase phase) {
    pace->phase = (int8_t)phase;
    pace->spent = pace->cycles = pace->stalled = 0;
    pace->ran = pace->redone = 0;
}

static double parallel_seconds(const Pace *pace) {
    return trial_seconds * (double)(1 << 2 * pace->wins);
}

/* So many make up for the probe of one long iteration, and for the threads that idle as a spell ends. */
static int64_t parallel_iterations(const Course *course) {
    return (int64_t)ITERATIONS_EACH * course->threads << pace_of(course)->wins;
}

static void win(Pace *pace) {
    if (pace->wins >= MOST_WINS - 1 && pace->losses > 0)
        pace->losses--;
    pace->wins = (int8_t)lesser(pace->wins + 1, MOST_WINS);
}

static void lose(Pace *pace) {
    pace->rest = smaller(larger(pace->rest, 0), longest_rest) + trial_seconds * (double)(1 << 2 * pace->losses);
    pace->losses = (int8_t)lesser(pace->losses + 1, MOST_LOSSES);
    pace->wins = 0;
    begin_phase(pace, RESTING);
}

static void end_probe(Pace *pace) {
    pace->serial_rate = pace->spent / pace->cycles;
    const double doubted = pace->doubted_rate;
    pace->doubted_rate = 0;
    if (doubted * least_gain > pace->serial_rate) {
        lose(pace);
        return;
    }
    if (doubted > 0)
        win(pace);
    begin_phase(pace, PARALLEL);
}

/* Uneven iterations can look like any loss, so a first one is believed only as far as the thread stood idle. */
static void end_parallel(Pace *pace) {
    const double rate = pace->spent / pace->cycles, loss = pace->spent - pace->serial_rate * pace->cycles;
    if (rate * least_gain <= pace->serial_rate && 2 * pace->redone <= pace->ran) {
        win(pace);
    } else {
        pace->doubted_rate = 2 * pace->redone > pace->ran ? 1 : rate;
        pace->rest = rest_per_stall * (pace->losses > 0 ? loss : smaller(loss, pace->stalled));
    }
    begin_phase(pace, PROBING);
}

/* One long iteration may clear a doubt, but cannot confirm it. */
static bool probe_is_over(const Pace *pace) {
    return pace->spent >= probe_seconds &&
           (pace->doubted_rate * least_gain * pace->cycles <= pace->spent || pace->ran >= DOUBT_ITERATIONS);
}

static bool parallel_is_over(const Course *course) {
    const Pace *pace = pace_of(course);
    if (pace->redone >= ITERATIONS_EACH / 2 && 2 * pace->redone > pace->ran)
        return true;
    if (pace->ran < ITERATIONS_EACH * course->threads)
        return false;
    if (pace->serial_rate > 0 && pace->spent > 1.2 * pace->serial_rate * pace->cycles + probe_seconds)
        return true;
    return pace->spent >= parallel_seconds(pace) && pace->ran >= parallel_iterations(course);
}

void pace_record(Course *course, const Spell *spell) {
    Pace *pace = pace_of(course);
    if (spell->ran == 0) {
        pace->rest = 0;
        lose(pace);
        return;
    }
    const double cycles = (double)spell->ran * course->cycles;
    course->work += spell->work;
    pace->work = pace->work / 2 + spell->work;
    pace->work_cycles = pace->work_cycles / 2 + cycles;
    if (system_is_eager()) {
        pace->phase = PARALLEL;
        return;
    }
    if (spell->threads == 0 && pace->phase == PARALLEL)
        return;
    if (spell->threads > 0 && pace->phase != PARALLEL)
        begin_phase(pace, PARALLEL);
    pace->spent += spell->took + (spell->threads > 0 ? course->survey_seconds : 0);
    course->survey_seconds *= spell->threads == 0;
    pace->cycles += cycles;
    pace->stalled += spell->stalled;
    pace->ran += spell->ran;
    pace->redone += spell->redone;
    if (pace->phase == RESTING && pace->spent >= pace->rest)
        begin_phase(pace, PROBING);
    else if (pace->phase == PROBING && probe_is_over(pace))
        end_probe(pace);
    else if (pace->phase == PARALLEL && parallel_is_over(course))
        end_parallel(pace);
}

/* ---- Spells ---- */

/* Brief entries are timed whole, since their first iterations may be unlike the rest. */
static bool is_brief(const Course *course) {
    return pace_of(course)->entered && expected_trips(course) * iteration_seconds(course) < brief_entry &&
           (double)course->entry->done <= expected_trips(course);
}

/* Whether a loop that has never been timed has too few iterations to spare one for a probe. */
static bool skips_first_probe(const Course *course) {
    const double each = iteration_seconds(course), trips = expected_trips(course);
    if (pace_of(course)->work_cycles > 0)
        return false;
    if (!is_counted(course))
        return each >= warm_seconds;
    return trips >= 2 && trips <= ITERATIONS_EACH * course->threads &&
           (course->workers_running || (each >= long_iteration && each * trips >= warm_seconds));
}

static bool is_worth_threads(const Course *course) {
    const int64_t left = expected_left(course);
    const double work = (double)left * iteration_seconds(course);
    return (left > 1 || !is_counted(course)) && work >= least_work(course->entry->loop) &&
           (double)warmth * 1e-6 + course->work + work >= warm_seconds;
}

static void size_serial(const Course *course, Spell *spell) {
    const Pace *pace = pace_of(course);
    const double seconds = pace->phase == PARALLEL  ? least_work(course->entry->loop)
                           : pace->phase == PROBING ? probe_seconds - pace->spent
                                                    : pace->rest - pace->spent;
    if (is_brief(course))
        spell->count = is_counted(course) ? spell->most : count_within(2 * pace->usual_trips, 16, spell->most);
    else
        spell->count = count_within(1 + smaller(larger(seconds, first_spell), longest_spell) / spell->iteration, 1,
                                    lesser(spell->most, 4 * lesser(course->entry->done, INT32_MAX) + 1));
}

/* A trial starts with small spells, in case it is far slower. No small remainder of an entry is left over. */
static void size_parallel(const Course *course, Spell *spell) {
    const Pace *pace = pace_of(course);
    const bool begun = pace->phase == PARALLEL;
    const double spent = begun ? pace->spent : 0;
    spell->threads = course->threads;
    spell->least = lesser(greater(parallel_iterations(course) - (begun ? pace->ran : 0), course->threads), spell->most);
    spell->seconds = is_brief(course) ? brief_entry * 2 : smaller(parallel_seconds(pace) - spent, longest_spell);
    const double seconds = pace->wins > 0 ? spell->seconds : smaller(spell->seconds, first_spell + spent);
    const double each = spent > 0 ? spent / pace->cycles * course->cycles : spell->iteration / course->threads;
    spell->count = count_within(seconds / each, spell->least, spell->most);
    if (is_brief(course) || spell->count > spell->most / 2)
        spell->count = spell->most;
}

static void size_by_whim(const Course *course, Spell *spell) {
    const int64_t done = course->entry->done;
    const bool serial = done > 0 && system_whim(4) == 0;
    spell->threads = serial ? 0 : course->threads;
    spell->most = lesser(spell->most, 1 + system_whim(serial ? 4 : 200 + lesser(done, INT32_MAX)));
    spell->count = spell->least = spell->most;
}

Spell pace_plan(const Course *course) {
    Spell spell = {.most = course->entry->trips - course->entry->done,
                   .expected = expected_left(course),
                   .iteration = larger(iteration_seconds(course), 1e-11)};
    if (system_is_eager() && pace_of(course)->phase != RESTING) {
        size_by_whim(course, &spell);
    } else if (skips_first_probe(course) && pace_of(course)->phase != RESTING) {
        spell.iteration = larger(spell.iteration, long_iteration);
        size_parallel(course, &spell);
    } else if (pace_of(course)->phase == PARALLEL && is_worth_threads(course)) {
        size_parallel(course, &spell);
    } else {
        size_serial(course, &spell);
    }
    return spell;
}

/* ---- Entries ---- */

bool pace_admits(const Course *course) {
    Pace *pace = pace_of(course);
    if (system_is_eager()) {
        pace->phase = PARALLEL;
        return true;
    }
    if (course->threads < 2) {
        pace->skips = MOST_SKIPS;
        return false;
    }
    const double seconds = expected_trips(course) * iteration_seconds(course), left = pace->rest - pace->spent;
    if (pace->phase != RESTING || !pace->entered || seconds >= left)
        return true;
    pace->skips = count_within(left / seconds - 1, 0, MOST_SKIPS);
    pace->spent += (double)(pace->skips + 1) * seconds;
    return false;
}

/* One bad entry among good ones costs no skips. */
static int64_t back_off(int32_t *level) {
    *level = (int32_t)lesser(2 * *level + 1, 2 * MOST_SKIPS);
    return *level / 2;
}

void pace_refuse(weir_history *history) {
    if (!system_is_eager())
        history->skips = back_off(&((Pace *)history)->refusals);
}

void pace_leave(const Course *course) {
    Pace *pace = pace_of(course);
    const double trips = (double)course->entry->done;
    pace->usual_trips = pace->entered ? (pace->usual_trips + trips) / 2 : trips;
    pace->entered = true;
    pace->refusals /= 4;
    if (course->work >= least_work(course->entry->loop) || system_is_eager()) {
        pace->shortness = 0;
        if ((double)warmth * 1e-6 < warm_seconds)
            warmth += (int64_t)(course->work * 1e6);
        return;
    }
    const double enough = (course->survey_seconds + call_seconds) / overhead_share / course->work;
    pace->skips = count_within(enough, 0, back_off(&pace->shortness));
}
