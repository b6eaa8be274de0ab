/* features.h: the optimisations of the back end, which can each be left out to see what it gains. */
#ifndef WEIR_CODE_FEATURES_H
#define WEIR_CODE_FEATURES_H

typedef enum {
    FEATURE_REGIONS = 1 << 0, /* blocks with side exits, by tail duplication */
    FEATURE_SPECULATION = 1 << 1,
    FEATURE_IF_CONVERSION = 1 << 2,
    FEATURE_DELAY_SLOTS = 1 << 3,
    FEATURE_UNROLLING = 1 << 4,
    FEATURE_PIPELINING = 1 << 5,
    FEATURE_BYPASSING = 1 << 6,
    FEATURE_DEAD_RESULTS = 1 << 7,
    FEATURE_OPERAND_SHARING = 1 << 8,
    FEATURE_GLOBALS = 1 << 9,         /* globals in registers */
    FEATURE_CALL_REGISTERS = 1 << 10, /* values stay in registers that a callee leaves alone */
    FEATURE_SEARCH = 1 << 11,         /* several schedules of each hot block */
    FEATURE_FUSION = 1 << 12,         /* defined operations, where the program does not call for them */
    ALL_FEATURES = (1 << 13) - 1,
} Feature;

typedef unsigned Features;

#endif
