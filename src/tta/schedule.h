/* schedule.h: sequential code to moves. */
#ifndef WEIR_TTA_SCHEDULE_H
#define WEIR_TTA_SCHEDULE_H

#include "code/features.h"
#include "tta/assembly.h"

/* Leaves the code as it is. Returns NULL, having named what the machine lacks. */
Assembly *schedule_code(Arena *arena, Diags *diags, const Sequential *code, Features features);

#endif
