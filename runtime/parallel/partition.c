/* partition.c: tied jobs fuse into one piece, and a large divisible job becomes a head and many slices. The pieces are
 * laid out in several ways, each of which is then improved a move at a time, and the best is kept. */
#include "parallel/partition.h"

#include "host/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SLICES_A_PART = 16, ROTATIONS = 4, MOST_PASSES = 12, MOST_NEIGHBOURS = 6 };

/* More parts must gain this much to be worth their while. */
static const double least_gain = 1.03;

typedef struct {
    double work;
    int job; /* its first */
    Pin pin;
    int first_edge, edge_count;
} Piece;

typedef struct {
    int piece;
    double bytes;
} Edge;

typedef struct {
    const Workload *workload;
    int parts, piece_count;
    double total;
    Piece *pieces;
    Edge *edges;
    int *head, *slices; /* by job: its first piece, and the slices that follow that */
    int *part;          /* by piece */
    double *loads;      /* by part */
    double strain;      /* a smooth stand-in for the greatest load, which a move can lower when several tie */
} Board;

/* ---- Pieces ---- */

static int count_slices(const Board *board, const Job *job) {
    const double slices = job->work / board->total * board->parts * SLICES_A_PART;
    return job->divisible && board->parts > 1 && slices >= 2 ? (int)ceil(slices) : 0;
}

static void cut_pieces(Board *board) {
    const Workload *workload = board->workload;
    const size_t most = 2 * (size_t)workload->job_count + (size_t)board->parts * SLICES_A_PART;
    board->pieces = host_allocate(most * sizeof(Piece));
    for (int i = 0; i < workload->job_count; i++) {
        const Job *job = &workload->jobs[i];
        if (!job->tied)
            board->pieces[board->piece_count++] = (Piece){.job = i};
        Piece *head = &board->pieces[board->head[i] = board->piece_count - 1];
        const int slices = board->slices[i] = count_slices(board, job);
        head->work += slices ? 0 : job->work;
        head->pin = job->pin > head->pin ? job->pin : head->pin;
        for (int slice = 0; slice < slices; slice++)
            board->pieces[board->piece_count++] = (Piece){.work = job->work / slices, .job = i};
    }
}

/* Until there is room for the edges, it only counts them. */
static void join(Board *board, int a, int b, double bytes) {
    const int ends[] = {a, b};
    for (int i = 0; i < 2 && a != b; i++) {
        Piece *piece = &board->pieces[ends[i]];
        if (board->edges)
            board->edges[piece->first_edge + piece->edge_count] = (Edge){ends[1 - i], bytes};
        piece->edge_count++;
    }
}

/* Slices that are equally far through their jobs meet. */
static void join_directly(Board *board, const Flow *flow) {
    const int givers = board->slices[flow->from], takers = board->slices[flow->to];
    const int joints = (int)fmax(fmax(givers, takers), 1);
    for (int i = 0; i < joints; i++)
        join(board, board->head[flow->from] + (givers > 0) + i * givers / joints,
             board->head[flow->to] + (takers > 0) + i * takers / joints, flow->bytes / joints);
}

static void join_all(Board *board) {
    const Workload *workload = board->workload;
    for (const Flow *flow = workload->flows; flow < workload->flows + workload->flow_count; flow++) {
        if (workload->direct) {
            join_directly(board, flow);
            continue;
        }
        const int from = board->head[flow->from], to = board->head[flow->to];
        const int givers = board->slices[flow->from], takers = board->slices[flow->to];
        if (!givers)
            join(board, from, to, flow->bytes);
        for (int i = 1; i <= givers; i++)
            join(board, from + i, to, flow->bytes / givers);
        for (int i = 1; i <= takers; i++)
            join(board, to, to + i, flow->bytes * (1 + workload->jobs[flow->to].overlap) / takers);
    }
}

static Board board_new(const Workload *workload, int parts) {
    Board board = {.workload = workload, .parts = parts, .total = 1e-30};
    for (int i = 0; i < workload->job_count; i++)
        board.total += workload->jobs[i].work;
    board.head = host_allocate((size_t)workload->job_count * sizeof(int));
    board.slices = host_allocate((size_t)workload->job_count * sizeof(int));
    cut_pieces(&board);
    join_all(&board);
    int edges = 0;
    for (Piece *piece = board.pieces; piece < board.pieces + board.piece_count; piece++) {
        piece->first_edge = edges;
        edges += piece->edge_count;
        piece->edge_count = 0;
    }
    board.edges = host_allocate((size_t)edges * sizeof(Edge));
    join_all(&board);
    board.part = host_allocate((size_t)board.piece_count * sizeof(int));
    board.loads = host_allocate((size_t)parts * sizeof(double));
    return board;
}

static void board_free(Board *board) {
    void *arrays[] = {board->pieces, board->edges, board->head, board->slices, board->part, board->loads};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
}

/* ---- Loads ---- */

static double strain_of(const Board *board, double load) {
    const double ratio = load * board->parts / board->total, fourth = ratio * ratio * ratio * ratio;
    return fourth * fourth;
}

static void add_load(Board *board, int part, double load) {
    board->strain -= strain_of(board, board->loads[part]);
    board->loads[part] += load;
    board->strain += strain_of(board, board->loads[part]);
}

/* Adds a piece's costs to the loads, or takes them away. Neighbours that have no part yet cost nothing. */
static void charge(Board *board, int number, double sign) {
    const Cluster *cluster = &board->workload->cluster;
    const Piece *piece = &board->pieces[number];
    const int own = board->part[number];
    double load = piece->work;
    for (int i = 0; i < piece->edge_count; i++) {
        const Edge *edge = &board->edges[piece->first_edge + i];
        const int other = board->part[edge->piece];
        if (other < 0 || other == own)
            continue;
        const bool near = other / cluster->parts_per_site == own / cluster->parts_per_site;
        const double cost = edge->bytes * (near ? cluster->near : cluster->far);
        add_load(board, other, sign * cost);
        load += cost;
    }
    add_load(board, own, sign * load);
}

static bool may_hold(const Board *board, int piece, int part) {
    const Pin pin = board->pieces[piece].pin;
    return pin == PIN_NONE || part < (pin == PIN_FIRST_SITE ? board->workload->cluster.parts_per_site : 1);
}

static void place(Board *board, int piece, int part) {
    if (board->part[piece] >= 0)
        charge(board, piece, -1);
    board->part[piece] = may_hold(board, piece, part) ? part : 0;
    charge(board, piece, 1);
}

static void clear(Board *board) {
    memset(board->part, -1, (size_t)board->piece_count * sizeof(int));
    memset(board->loads, 0, (size_t)board->parts * sizeof(double));
    board->strain = 0;
}

/* `sign` is 1 for the part with most to do, and -1 for that with least. */
static int extreme_part(const Board *board, double sign) {
    int found = 0;
    for (int part = 1; part < board->parts; part++)
        found = sign * board->loads[part] > sign * board->loads[found] ? part : found;
    return found;
}

/* ---- Layouts ---- */

/* Equal runs of the pieces in order, round a ring, so that both ends of a pipeline can fall in the first part. */
static void lay_in_order(Board *board, double rotation) {
    double before = 0;
    for (int i = 0; i < board->piece_count; before += board->pieces[i++].work) {
        const double middle = (before + board->pieces[i].work / 2) / board->total;
        place(board, i, (int)(fmin(middle, 1 - 1e-9) * board->parts + rotation) % board->parts);
    }
}

static int by_falling_work(const void *a, const void *b) {
    const Piece *first = *(const Piece *const *)a, *second = *(const Piece *const *)b;
    return first->work != second->work ? (first->work < second->work ? 1 : -1) : (first > second) - (first < second);
}

static void lay_largest_first(Board *board) {
    const Piece **order = (const Piece **)host_allocate((size_t)board->piece_count * sizeof *order);
    for (int i = 0; i < board->piece_count; i++)
        order[i] = &board->pieces[i];
    qsort((void *)order, (size_t)board->piece_count, sizeof *order, by_falling_work);
    for (int i = 0; i < board->piece_count; i++)
        place(board, (int)(order[i] - board->pieces), extreme_part(board, -1));
    free((void *)order);
}

static bool try_move(Board *board, int piece, int part) {
    const int from = board->part[piece];
    const double before = board->strain;
    if (part == from || !may_hold(board, piece, part))
        return false;
    place(board, piece, part);
    if (board->strain < before * (1 - 1e-9))
        return true;
    place(board, piece, from);
    return false;
}

/* Each piece may go to the idlest part, or join a neighbour. */
static bool improve(Board *board) {
    bool improved = false;
    for (int i = 0; i < board->piece_count; i++) {
        const Piece *piece = &board->pieces[i];
        improved |= try_move(board, i, extreme_part(board, -1));
        for (int edge = 0; edge < piece->edge_count && edge < MOST_NEIGHBOURS; edge++)
            improved |= try_move(board, i, board->part[board->edges[piece->first_edge + edge].piece]);
    }
    return improved;
}

/* ---- The result ---- */

static void add_share(Partition *partition, int job, int part, double fraction) {
    Share *share = partition->shares + partition->share_count;
    while (share > partition->shares && share[-1].job == job && share[-1].part != part)
        share--;
    if (share > partition->shares && share[-1].job == job)
        share[-1].fraction += fraction;
    else
        partition->shares[partition->share_count++] = (Share){job, part, fraction};
}

static Partition read_board(const Board *board, double speed_up) {
    const int jobs = board->workload->job_count;
    Partition partition = {.parts = 1, .speed_up = speed_up};
    partition.home = host_allocate((size_t)jobs * sizeof(int));
    partition.shares = host_allocate((size_t)board->piece_count * sizeof(Share));
    partition.loads = host_allocate((size_t)board->parts * sizeof(double));
    memcpy(partition.loads, board->loads, (size_t)board->parts * sizeof(double));
    for (int job = 0; job < jobs; job++)
        partition.home[job] = board->part[board->head[job]];
    for (int i = 0; i < board->piece_count; i++) {
        const int job = board->pieces[i].job, part = board->part[i];
        partition.parts = part < partition.parts ? partition.parts : part + 1;
        if (part != partition.home[job])
            add_share(&partition, job, part, 1.0 / board->slices[job]);
    }
    return partition;
}

static Partition partition_among(const Workload *workload, int parts) {
    Board board = board_new(workload, parts);
    Partition best = {0};
    for (int layout = 0; layout <= (parts > 1 ? ROTATIONS + 1 : 0); layout++) {
        clear(&board);
        if (layout <= ROTATIONS)
            lay_in_order(&board, (double)layout / ROTATIONS);
        else
            lay_largest_first(&board);
        for (int pass = 0; pass < MOST_PASSES && improve(&board);)
            pass++;
        const double speed_up = parts > 1 ? board.total / fmax(board.loads[extreme_part(&board, 1)], 1e-30) : 1;
        if (!best.home || speed_up > best.speed_up) {
            partition_free(&best);
            best = read_board(&board, speed_up);
        }
    }
    board_free(&board);
    return best;
}

Partition partition_workload(const Workload *workload) {
    const int most = workload->cluster.sites * workload->cluster.parts_per_site;
    Partition best = partition_among(workload, 1);
    for (int parts = 1; parts < most;) {
        parts = (int)fmin(ceil(parts * 1.4), most);
        Partition next = partition_among(workload, parts);
        const bool better = next.speed_up > best.speed_up * least_gain;
        partition_free(better ? &best : &next);
        if (better)
            best = next;
        else if (parts > 4 * best.parts)
            break;
    }
    return best;
}

void partition_free(Partition *partition) {
    free(partition->home);
    free(partition->shares);
    free(partition->loads);
}
