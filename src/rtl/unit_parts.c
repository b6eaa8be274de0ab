/* unit_parts.c: the ports, speed and size of each kind of part. */
#include "rtl/unit_parts.h"

#include <stddef.h>

#define IN(port) {.name = port}
#define GATED(port) {.name = port, .is_gated = true}
#define QUIETS(port) {.name = port, .quiets = true}
#define OUT(port, width) {.name = port, .bits = width}
#define SPECIALS OUT("is_infinite", 1), OUT("is_nan", 1)
#define SIZE(tenths, logic, carry) .time = tenths, .logic_luts = logic, .carry_luts = carry

/* clang-format off */
const PartType part_types[PART_KINDS] = {
    [PART_UPDATE] = {"next", .inputs = {IN("value"), GATED("changes")}},
    [PART_EARLY_RESULT] = {"early", .inputs = {IN("value"), GATED("comes")}},
    [PART_LATE_RESULT] = {"late", .inputs = {GATED("value")}},
    [PART_MEMORY] = {"memory", .inputs = {IN("address"), IN("write_data"), GATED("write"), GATED("read")}},
    [PART_SEND] = {"sender", "weir_send", {IN("item"), GATED("start")}, SIZE(0, 3, 0)},
    [PART_RECEIVE] = {"receiver", "weir_receive", {GATED("start")}, {OUT("item", 32)}, SIZE(20, 35, 0)},
    [PART_OWN] = {"by_hand",
        .inputs = {GATED("start"), IN("a"), IN("b"), IN("c"), IN("d"), IN("e"), IN("f"), IN("g"), IN("h")}},

    [PART_ADD] = {"sum", .inputs = {IN("a"), IN("b"), IN("carry")}, SIZE(16, 0, 1)},
    [PART_LOGIC] = {"bits", .inputs = {IN("a"), IN("b"), QUIETS("if_both"), QUIETS("if_one")}, SIZE(9, 1, 0)},
    [PART_SELECT] = {"choice", .inputs = {IN("a"), IN("b"), QUIETS("takes_a"), QUIETS("takes_b")}, SIZE(14, 1, 0)},
    [PART_EQUAL] = {"equal", .inputs = {IN("a"), IN("b")}, SIZE(16, 0.7, 0)},

    [PART_SHIFT] = {"shifted", "weir_shift",
        {IN("value"), IN("count"), IN("fill"), IN("rotates")}, {OUT("result", 32)}, SIZE(50, 165, 0)},
    [PART_NEGATE] = {"negated", "weir_negate", {IN("value"), IN("negates")}, {OUT("result", 32)}, SIZE(38, 32, 32)},
    [PART_MULTIPLY] = {"product", .inputs = {IN("a"), IN("b")}, SIZE(60, 0, 0), .worth = 200},
    [PART_DIVIDE_STEP] = {"step", "weir_divide_step",
        {IN("partial"), IN("divisor"), IN("carried")}, {OUT("remainder", 0), OUT("found", 0)},
        SIZE(44, 1, 1.1), .worth = 400},

    [PART_FLOAT_ORDER] = {"ordered", "weir_float_order",
        {IN("a"), IN("b")},
        {OUT("larger", 24), OUT("smaller", 24), OUT("distance", 5), OUT("subtracts", 1), OUT("exponent", 8),
         OUT("sign", 1), SPECIALS},
        SIZE(52, 105, 50), .worth = 150, .needs = {"weir_float_unpack"}},
    [PART_FLOAT_ALIGN] = {"aligned", "weir_float_align",
        {IN("smaller"), IN("distance"), IN("subtracts")}, {OUT("aligned", 28)}, SIZE(50, 130, 0)},
    [PART_FLOAT_FACTORS] = {"factors", "weir_float_factors",
        {IN("a"), IN("b")},
        {OUT("a_significand", 24), OUT("b_significand", 24), OUT("room", 10), OUT("sign", 1), SPECIALS},
        SIZE(20, 40, 10), .worth = 100, .needs = {"weir_float_unpack"}},
    [PART_FLOAT_NORMALISE] = {"normalised", "weir_float_normalise",
        {IN("magnitude")}, {OUT("significand", 24), OUT("exponent", 10), OUT("kind", 3)},
        SIZE(80, 150, 10), .needs = {"weir_float_unpack", "weir_float_zeros"}},
    [PART_FLOAT_QUOTIENT] = {"quotient", "weir_float_quotient",
        {IN("a_exponent"), IN("a_kind"), IN("b_exponent"), IN("b_kind")}, {OUT("room", 10), SPECIALS},
        SIZE(40, 20, 10)},
    [PART_FLOAT_ROOT] = {"root", "weir_float_root",
        {IN("significand"), IN("exponent"), IN("kind"), IN("sign")}, {OUT("radicand", 26), OUT("room", 10), SPECIALS},
        SIZE(18, 26, 10)},
    [PART_FLOAT_UNROUNDED] = {"unrounded", NULL,
        {IN("significand"), IN("room"), IN("flags")}, {OUT("significand", 48), OUT("room", 10), OUT("flags", 3)},
        SIZE(12, 0, 0), .worth = 400},
    [PART_FLOAT_ZEROS] = {"zeros", "weir_float_zeros",
        {IN("significand")}, {OUT("zeros", 6), OUT("is_zero", 1)}, SIZE(36, 55, 0)},
    [PART_FLOAT_LIMIT] = {"limited", "weir_float_limit",
        {IN("zeros"), IN("is_zero"), IN("room")}, {OUT("shift", 7), OUT("exponent", 8), OUT("overflows", 1)},
        SIZE(32, 22, 10)},
    [PART_FLOAT_SCALE] = {"scaled", "weir_float_scale",
        {IN("significand"), IN("shift")}, {OUT("scaled", 25), OUT("lost", 1)}, SIZE(56, 230, 0)},
    [PART_FLOAT_ROUND] = {"rounded", "weir_float_round",
        {IN("scaled"), IN("lost"), IN("exponent"), IN("overflows"), IN("sign"), IN("is_infinite"), IN("is_nan")},
        {OUT("result", 32)}, SIZE(42, 35, 32)},
    [PART_FLOAT_COMPARE] = {"compared", "weir_float_compare",
        {IN("a"), IN("b"), IN("if_greater"), IN("if_equal")}, {OUT("holds", 1)},
        SIZE(42, 55, 32), .needs = {"weir_float_unpack"}},
    [PART_FLOAT_TRUNCATE] = {"truncated", "weir_float_truncate",
        {IN("value"), IN("is_signed")}, {OUT("magnitude", 32), OUT("negates", 1)}, SIZE(62, 170, 0)},
};
/* clang-format on */
