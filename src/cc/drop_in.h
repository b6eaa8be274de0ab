/* drop_in.h: `weir cc`, which is clang but for what it does to a whole program's loops when it links. */
#ifndef WEIR_CC_DROP_IN_H
#define WEIR_CC_DROP_IN_H

#include "cc/link.h"

typedef struct {
    const Workspace *workspace; /* one that is open; or NULL, and then weir may become clang */
    LoopAccount *account;       /* to be filled if there is a link; or NULL. Objects then get line tables */
} DropInOptions;

/* `words` are a C compiler's arguments. What clang and the linker say goes straight to stdout and stderr. Returns the
 * exit status. */
int drop_in_run(Arena *arena, Diags *diags, const GPtrArray *words, DropInOptions options);

#endif
