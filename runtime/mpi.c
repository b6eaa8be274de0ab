/* mpi.c: the network on MPI, and the `main` of a program built with --mpi. It is compiled with each such program, so
 * that weir itself needs no MPI.
 *
 * A batch goes by a synchronous send into a slot that is already free, so no rank ever buffers more than its queues
 * hold. MPI's own handler ends the job at any error. */
#include "network.h"

#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* The tags of queues follow these. */
enum { TAG_SIZE, TAG_MESSAGE, TAG_NEWS, TAG_COUNTS, TAG_FIRST_QUEUE };
/* Among the news: rank 0 wants each rank's counts, once it is idle. */
enum { ROLL_CALL = -1 };
enum { PIECE_BYTES = 1 << 30 };

static const double stall_seconds = 5e-3, longest_nap = 10e-3;

typedef struct {
    weir_queue *queue;
    int rank, tag;
    bool outgoing;
    MPI_Request *requests; /* one for each slot */
    size_t begun, ended;
} End;

typedef struct {
    uint64_t sent, received;
} Counts;

typedef struct {
    weir_network base;
    End *ends;
    int end_count;
    Counts own;
    /* Two roll calls with the same counts show that nothing happened between them. */
    int absent; /* rank 0: the ranks that have yet to answer. Others: 1 if an answer is due */
    Counts answers, previous;
    bool has_previous, stale; /* a stale call began before the latest news */
    double unchanged_since;
} Mpi;

static void *checked(void *memory) {
    if (!memory)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    return memory;
}

static bool has_arrived(int rank, int tag) {
    int arrived = 0;
    MPI_Iprobe(rank, tag, MPI_COMM_WORLD, &arrived, MPI_STATUS_IGNORE);
    return arrived;
}

/* ---- Messages ---- */

static int piece_bytes(size_t left) {
    return left < PIECE_BYTES ? (int)left : PIECE_BYTES;
}

static void send_message(weir_network *network, int rank, const void *message, size_t bytes) {
    (void)network;
    MPI_Send(&bytes, sizeof bytes, MPI_BYTE, rank, TAG_SIZE, MPI_COMM_WORLD);
    for (size_t at = 0; at < bytes; at += PIECE_BYTES)
        MPI_Send((const char *)message + at, piece_bytes(bytes - at), MPI_BYTE, rank, TAG_MESSAGE, MPI_COMM_WORLD);
}

/* MPI's own wait would spin. */
static void *receive_message(weir_network *network, int rank, size_t *bytes) {
    (void)network;
    for (const double start = MPI_Wtime(); !has_arrived(rank, TAG_SIZE);)
        nanosleep(&(struct timespec){0, (long)(fmin((MPI_Wtime() - start) / 16, longest_nap) * 1e9)}, NULL);
    MPI_Recv(bytes, sizeof *bytes, MPI_BYTE, rank, TAG_SIZE, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    char *message = checked(malloc(*bytes + 1));
    for (size_t at = 0; at < *bytes; at += PIECE_BYTES)
        MPI_Recv(message + at, piece_bytes(*bytes - at), MPI_BYTE, rank, TAG_MESSAGE, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    return message;
}

/* ---- Queues ---- */

static void connect_queue(weir_network *network, weir_queue *queue, int rank, bool outgoing) {
    Mpi *mpi = (Mpi *)network;
    End end = {queue, rank, TAG_FIRST_QUEUE, outgoing, checked(calloc(queue->slots, sizeof(MPI_Request))), 0, 0};
    for (int i = 0; i < mpi->end_count; i++)
        end.tag += mpi->ends[i].rank == rank;
    mpi->ends = checked(realloc(mpi->ends, (size_t)(mpi->end_count + 1) * sizeof end));
    mpi->ends[mpi->end_count++] = end;
}

static MPI_Request *request_of(const End *end, size_t number) {
    return &end->requests[number % end->queue->slots];
}

static bool end_oldest(End *end) {
    int done = 0;
    if (end->ended < end->begun)
        MPI_Test(request_of(end, end->ended), &done, MPI_STATUS_IGNORE);
    end->ended += done != 0;
    return done;
}

static bool carry_out(Mpi *mpi, End *end) {
    const size_t before = end->begun + end->ended;
    for (const weir_batch *batch = NULL; (batch = weir_queue_oldest(end->queue, end->begun - end->ended));) {
        MPI_Issend(batch, (int)batch->bytes, MPI_BYTE, end->rank, end->tag, MPI_COMM_WORLD,
                   request_of(end, end->begun++));
        mpi->own.sent++;
    }
    while (end_oldest(end))
        weir_queue_release(end->queue);
    return end->begun + end->ended > before;
}

static bool carry_in(Mpi *mpi, End *end) {
    const size_t before = end->begun + end->ended;
    for (void *slot = NULL; (slot = weir_queue_vacancy(end->queue, end->begun - end->ended));)
        MPI_Irecv(slot, (int)end->queue->slot_bytes, MPI_BYTE, end->rank, end->tag, MPI_COMM_WORLD,
                  request_of(end, end->begun++));
    for (; end_oldest(end); mpi->own.received++)
        weir_queue_publish(end->queue);
    return end->begun + end->ended > before;
}

/* ---- News ---- */

static void tell_all(const Mpi *mpi, int news) {
    for (int rank = 1; rank < mpi->base.ranks; rank++)
        MPI_Send(&news, 1, MPI_INT, rank, TAG_NEWS, MPI_COMM_WORLD);
}

static void announce(weir_network *network, int news) {
    Mpi *mpi = (Mpi *)network;
    tell_all(mpi, news);
    mpi->has_previous = false;
    mpi->stale = mpi->absent > 0;
}

static bool hear_news(Mpi *mpi) {
    int news = 0;
    if (mpi->base.rank == 0 || !has_arrived(0, TAG_NEWS))
        return false;
    MPI_Recv(&news, 1, MPI_INT, 0, TAG_NEWS, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (news == ROLL_CALL)
        mpi->absent = 1;
    else
        mpi->base.news = news;
    return news != ROLL_CALL;
}

static bool carry(weir_network *network) {
    Mpi *mpi = (Mpi *)network;
    bool moved = hear_news(mpi);
    for (End *end = mpi->ends; end < mpi->ends + mpi->end_count; end++)
        moved |= end->outgoing ? carry_out(mpi, end) : carry_in(mpi, end);
    return moved;
}

/* ---- The end of a spell ---- */

static void attend_roll_call(Mpi *mpi) {
    Counts counts = mpi->own;
    if (mpi->base.rank > 0 && mpi->absent > 0) {
        MPI_Send(&counts, sizeof counts, MPI_BYTE, 0, TAG_COUNTS, MPI_COMM_WORLD);
        mpi->absent = 0;
    }
    for (; mpi->absent > 0 && has_arrived(MPI_ANY_SOURCE, TAG_COUNTS); mpi->absent--) {
        MPI_Recv(&counts, sizeof counts, MPI_BYTE, MPI_ANY_SOURCE, TAG_COUNTS, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        mpi->answers = (Counts){mpi->answers.sent + counts.sent, mpi->answers.received + counts.received};
    }
}

static bool judge_roll_call(Mpi *mpi, bool stalls) {
    const Counts now = mpi->answers;
    const bool same = mpi->has_previous && now.sent == mpi->previous.sent && now.received == mpi->previous.received;
    mpi->unchanged_since = same ? mpi->unchanged_since : MPI_Wtime();
    mpi->previous = now;
    mpi->has_previous = !mpi->stale;
    mpi->stale = false;
    return same && (now.sent == now.received || (stalls && MPI_Wtime() - mpi->unchanged_since > stall_seconds));
}

static bool is_quiet(weir_network *network, bool stalls) {
    Mpi *mpi = (Mpi *)network;
    if (network->rank == 0 && mpi->absent == 0) {
        tell_all(mpi, ROLL_CALL);
        mpi->absent = network->ranks - 1;
        mpi->answers = (Counts){0, 0};
    }
    attend_roll_call(mpi);
    if (network->rank > 0 || mpi->absent > 0)
        return false;
    mpi->answers = (Counts){mpi->answers.sent + mpi->own.sent, mpi->answers.received + mpi->own.received};
    return judge_roll_call(mpi, stalls);
}

/* Throws away what arrives, so that every send can end. Returns whether this rank's have. */
static bool wind_down(Mpi *mpi) {
    attend_roll_call(mpi);
    bool finished = mpi->absent == 0;
    for (End *end = mpi->ends; end < mpi->ends + mpi->end_count; end++) {
        if (end->outgoing) {
            end_oldest(end);
            finished &= end->ended == end->begun;
            continue;
        }
        while (weir_queue_oldest(end->queue, 0))
            weir_queue_release(end->queue);
        carry_in(mpi, end);
    }
    return finished;
}

static void disconnect(weir_network *network) {
    Mpi *mpi = (Mpi *)network;
    while (!wind_down(mpi))
        continue;
    MPI_Request barrier = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    for (int passed = 0; !passed; MPI_Test(&barrier, &passed, MPI_STATUS_IGNORE))
        wind_down(mpi);
    for (End *end = mpi->ends; end < mpi->ends + mpi->end_count; end++) {
        for (; end->ended < end->begun; end->ended++) {
            MPI_Cancel(request_of(end, end->ended));
            MPI_Wait(request_of(end, end->ended), MPI_STATUS_IGNORE);
        }
        free((void *)end->requests);
    }
    free(mpi->ends);
    *mpi = (Mpi){.base = mpi->base};
    network->news = 0;
    /* Nobody may send for the next spell while a receive of this one could still take it. */
    MPI_Barrier(MPI_COMM_WORLD);
}

/* ---- The job ---- */

/* Ranks on one machine share its cores, unless each is bound to its own. */
static int count_cores(void) {
    MPI_Comm machine = MPI_COMM_NULL;
    int neighbours = 1;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &neighbours);
    MPI_Comm_free(&machine);
    int cores = (int)fmax(fmin(weir_host_cores(), (double)sysconf(_SC_NPROCESSORS_ONLN) / neighbours), 1);
    MPI_Allreduce(MPI_IN_PLACE, &cores, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    return cores;
}

int main(int count, char **arguments) {
    int provided = 0;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
    Mpi mpi = {.base = {.cores = count_cores(),
                        .send = send_message,
                        .receive = receive_message,
                        .connect = connect_queue,
                        .carry = carry,
                        .announce = announce,
                        .is_quiet = is_quiet,
                        .disconnect = disconnect}};
    MPI_Comm_rank(MPI_COMM_WORLD, &mpi.base.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &mpi.base.ranks);
    const int status = weir_host_main(count, arguments, &mpi.base);
    MPI_Finalize();
    return status;
}
