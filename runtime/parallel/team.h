/* team.h: a loop whose independent turns are shared among the threads of a pool. */
#ifndef WEIR_PARALLEL_TEAM_H
#define WEIR_PARALLEL_TEAM_H

typedef struct Team Team;
typedef void TeamWork(void *context, int turn);

/* The caller is one of the `threads`. It works alone if the system refuses the others. */
Team *team_new(int threads);
void team_free(Team *team);
/* Returns when `work` has been done for each turn from 0 to `turns` - 1. */
void team_run(Team *team, TeamWork *work, void *context, int turns);

#endif
