/* team.c: threads count the turns down as they take them, and again as they finish them. */
#include "parallel/team.h"

#include "host/report.h"
#include "parallel/pool.h"

#include <stdatomic.h>
#include <stdlib.h>

struct Team {
    Pool *pool;
    TeamWork *work;
    void *context;
    atomic_int untaken, unfinished;
    atomic_bool dismissed;
};

static bool take_turn(Team *team) {
    int left = team->untaken;
    while (left > 0 && !atomic_compare_exchange_weak(&team->untaken, &left, left - 1))
        continue;
    if (left == 0)
        return false;
    team->work(team->context, left - 1);
    if (--team->unfinished == 0)
        pool_wake(team->pool, 0);
    return true;
}

static bool has_news(const Team *team, int member) {
    return member == 0 ? team->unfinished == 0 : team->untaken > 0 || team->dismissed;
}

static void await_news(Team *team, int member) {
    for (double since = 0; !has_news(team, member);) {
        if (pool_spin(&since))
            continue;
        pool_get_drowsy(team->pool, member);
        if (has_news(team, member))
            pool_stay_up(team->pool, member);
        else
            pool_sleep(team->pool, member, 0);
    }
}

static void serve(void *context, int member) {
    Team *team = context;
    while (!team->dismissed)
        if (!take_turn(team))
            await_news(team, member);
}

Team *team_new(int threads) {
    Team *team = host_allocate(sizeof *team);
    team->pool = host_or_exit(pool_new(threads));
    pool_start(team->pool, serve, team);
    return team;
}

void team_free(Team *team) {
    if (!team)
        return;
    team->dismissed = true;
    pool_wake_all(team->pool);
    pool_join(team->pool, 0);
    pool_free(team->pool);
    free(team);
}

void team_run(Team *team, TeamWork *work, void *context, int turns) {
    team->work = work;
    team->context = context;
    team->unfinished = turns;
    team->untaken = turns;
    pool_wake_all(team->pool);
    while (take_turn(team))
        continue;
    await_news(team, 0);
}
