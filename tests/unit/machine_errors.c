/* machine_errors.c: good descriptions with one thing changed, and what weir says of each. */
#include "descriptions.h"

#include <string.h>

/* In JSON, ` stands for a double quote. */
typedef struct {
    const char *before, *after, *said;
} Change;

static const char small[] = "{`version`: 1,\n"
                            " `buses`: [{`name`: `b`, `count`: 2}],\n"
                            " `register_files`: [{`name`: `r`, `registers`: 8},\n"
                            "                    {`name`: `flag`, `registers`: 1, `bits`: 1}],\n"
                            " `units`: [{`name`: `alu`, `operations`: [`@basic`, `shru`]},\n"
                            "           {`name`: `lsu`, `operations`: [`ld32`, `st32`]}],\n"
                            " `operations`: [{`name`: `own`, `inputs`: [`x`], `outputs`: [`y`], `state`: [`s`],\n"
                            "                 `body`: [`s += x;`, `y = s;`]}]}\n";

static const Change json_changes[] = {
    {"`version`: 1", "`version`: 2, `novelty`: 1", "1:13: error: this description is of version 2, and needs a newer"},
    {"`version`: 1,", "", "1:1: error: a machine description is an object that has \"version\": 1"},
    {"8},", "8}", "4:21: error: this is not valid JSON"},
    {"`bits`: 1", "`bits`: 1, `bits`: 2", "duplicate object key"},
    {"`registers`: 8", "`comment`: `é \\` ]`, `regsiters`: true",
     "3:56: error: unknown key 'regsiters'; did you mean 'registers'?"},
    {"`count`: 2", "`colour`: 2", "2:26: error: unknown key 'colour'; "},
    {"`count`: 2", "`count`: 65", "2:35: error: 'count' is 65, and must be from 1 to 64"},
    {"`count`: 2", "`count`: 2.5", "expected a whole number for 'count'"},
    {"`count`: 2}", "`count`: 2}, {`name`: `b1`}", "two of 'buses' are named 'b1'"},
    {"`name`: `alu`", "`name`: `a<b`", "5:21: error: 'a<b' cannot be a name"},
    {", `registers`: 8", "", "3:21: error: 'registers' is missing"},
    {"`shru`", "`shur`", "5:53: error: there is no operation 'shur'; did you mean 'shr'?"},
    {"`shru`", "`shru`, `add`", "the unit already has 'add'"},
    {"`alu`,", "`alu`, `buses`: [`bb0`],", "there is no bus 'bb0'; did you mean 'b0'?"},
    {"`alu`,", "`alu`, `latency`: 41,", "'latency' is 41, and must be from 1 to 40"},
    {"`alu`,", "`alu`, `inputs`: [{}],", "the operations of 'alu' need 2 inputs, but it has 1"},
    {"`ld32`", "{`name`: `ld32`, `inputs`: [`in2`]}", "no input of 'ld32' is on 'in1'"},
    {"`count`: 2", "`guards`: [`flag.1`]", "the guard 'flag.1' must name a register from flag.0 to flag.0"},
    {"`count`: 2", "`guards`: [`!`]", "there is no register file ''"},
    {"`registers`: 8", "`registers`: 1024", "too many registers: the limit is 1024"},
    {"1,\n", "1, `memories`: [{`name`: `m`, `bytes`: 1000}],", "'bytes' must be a multiple of 16"},

    {"`alu`,", "`alu`, `buses`: [],", "5:21: error: the unit 'alu' is connected to no bus"},
    {"`alu`,", "`alu`, `outputs`: [[]],", "the port 'alu.out1' is connected to no bus"},
    {"`registers`: 8", "`registers`: 8, `reads`: 0", "no bus can read the register file 'r'"},
    {"`registers`: 8", "`registers`: 2", "too few registers: the machine has 2 general ones of 32 bits, and needs 3"},
    {"`count`: 2", "`guards`: [`flag.0`]", "the machine cannot branch"},
    {"`count`: 2", "`immediate_bits`: 0", "the machine has no constants"},
    {"`count`: 2", "`bits`: 16", "there is no path of 32 bits from the register file 'r' to 'ra'"},
    {"`@basic`, `shru`", "`add`, `sub`, `and`, `ior`, `eq`, `gt`", "no unit has 'xor', 'gtu', a right shift"},
    {", `st32`", "", "no unit has 'st32' for the memory 'data'"},
    {"`alu`,", "`alu`, `inputs`: [{}, {`bits`: 5}],", "the port 'alu.in2' has 5 bits, but 'add' needs 32 there"},
    {"`lsu`,", "`lsu`, `inputs`: [{`bits`: 23}, {}],", "the port 'lsu.in1' has 23 bits, but 'ld32' needs 24 there"},
    {"`st32`]}", "`st32`, `own`], `count`: 2}", "the state 's' can be in only one unit"},
    {"`st32`]}", "`st32`, `send`]}, {`name`: `far`, `operations`: [`send`], `channel`: 1}",
     "'lsu' and 'far' have 'send' on different channels"},

    {"y = s;", "y = s +;", "8:46: error: expected a value"},
    {"y = s;", "y = t;", "8:43: error: 't' has been given no value"},
    {"y = s;", "z = s;", "7:62: error: 'y' has been given no value"},
    {"y = s;", "y = receive(s);", "a body can only compute, load and store, so it cannot use 'receive'"},
    {"y = s;", "y = ld32(s);", "an operation that has state cannot load or store"},
    {"y = s;", "y = st32(s, s);", "'st32' gives no value"},
    {"y = s;", "min(s, s);", "the value of 'min' must be assigned"},
    {"y = s;", "y = min(s);", "'min' takes 2 arguments"},
    {"y = s;", "y = 0x100000000;", "'0x100000000' is not a number of 32 bits"},
    {"y = s;", "y = --s;", "a body has no '--'"},
    {"s += x;", "s += x", "expected ';'"},
    {"[`y`]", "[`x`]", "the operation already has something named 'x'"},
};

static const Change adf_changes[] = {
    {"<adf version=\"1.8\">", "<adf><bitness64/>", "3:1: error: weir does not support 64-bit machines"},
    {"</adf>", "<bridge name=\"b\"/></adf>", "weir does not support bridges between buses"},
    {"</adf>", "<warp-drive/></adf>", "there is no element 'warp-drive'"},
    {"</segment>", "</segment><segment name=\"t\"/>", "10:1: error: weir does not support a bus of several segments"},
    {"<width>8</width>", "<width>32</width>", "a data memory whose addresses are not of 8-bit bytes"},
    {"<min-address>0", "<min-address>64", "an address space that does not start at 0"},
    {"to_right</connects-to><width>32</width>", "to_right</connects-to><width>32</width><no-register/>",
     "<no-register>"},
    {"<connects-to>to_right</connects-to>", "", "the port 'sums.a' is connected to no bus"},
    {"<connects-to>to_right<", "<connects-to>nowhere<", "there is no <socket> named 'nowhere'"},
    {"<connects-to>to_right<", "<connects-to>results<", "operand 2 of 'add' is an input, but the socket of 'a' goes"},
    {"<template name=\"none\"/>", "", "a machine with no empty template"},
    {"<delay-slots>3", "<delay-slots>8", "'delay_slots' is 8, and must be from 0 to 7"},
    {"<size>8", "<size>eight", "expected a whole number in <size>, and found 'eight'"},
    {"<name>gtu", "<name>gtuu", "note: operations of the unit 'sums' that weir does not know are left unused: gtuu"},
    {"</bus>", "</bux>", "error: this is not valid XML"},
    {"<adf ", "<!DOCTYPE adf [<!ENTITY e \"32\">]><adf ", "a DOCTYPE is not supported"},
};

static GString *changed(Arena *arena, const char *text, const char *before, const char *after) {
    GString *result = g_string_append(arena_string(arena), text);
    g_assert_cmpuint(g_string_replace(result, before, after, 1), ==, 1);
    return result;
}

/* Empty if it is accepted. */
static const char *said_of(Arena *arena, const char *path, GString *text) {
    Diags *diags = diags_new(arena);
    const Machine *machine = machine_parse(arena, diags, &(Source){path, g_strdelimit(text->str, "`", '"')});
    g_assert_cmpint(diags->errors, ==, machine ? 0 : 1);
    return diags->text->str;
}

static void check_changes(const char *path, const char *text, const Change *changes, size_t count) {
    for (const Change *change = changes; change < changes + count; change++) {
        Arena *arena = arena_new();
        const char *said = said_of(arena, path, changed(arena, text, change->before, change->after));
        if (!g_str_has_prefix(said, path) || !strstr(said, change->said))
            g_test_fail_printf("expected \"%s\", and got \"%s\"", change->said, said);
        arena_free(arena);
    }
}

static void test_json(void) {
    check_changes("m.json", small, json_changes, G_N_ELEMENTS(json_changes));
}

static void test_adf(void) {
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents("machines/assorted.adf", &text, NULL, NULL));
    check_changes("m.adf", text, adf_changes, G_N_ELEMENTS(adf_changes));
}

/* The registers are on b0 alone, and loads give their results on b1 alone. */
static void test_paths(void) {
    Arena *arena = arena_new();
    GString *text = changed(arena, small, "`registers`: 8", "`registers`: 8, `buses`: [`b0`]");
    g_string_replace(text, "`lsu`,", "`lsu`, `outputs`: [[`b1`]],", 1);
    g_assert_cmpstr(said_of(arena, "m.json", changed(arena, text->str, "alu", "relay")), ==, "");
    g_string_replace(text, "`alu`,", "`alu`, `buses`: [`b0`],", 1);
    g_assert_cmpstr(
        said_of(arena, "m.json", changed(arena, text->str, "`b0`]},", "`b0`]}, {`name`: `relay`, `registers`: 1},")),
        ==, "");
    g_assert_nonnull(
        strstr(said_of(arena, "m.json", text), "no path of 32 bits from 'lsu.out1' to the register file 'r'"));
    arena_free(arena);
}

static void test_deep_expression(void) {
    g_autofree char *brackets = g_strnfill(100000, '(');
    check_changes("m.json", small, &(Change){"x;", brackets, "the expression is nested too deeply"}, 1);
}

static void test_unknown_targets(void) {
    Arena *arena = arena_new();
    Diags *diags = diags_new(arena);
    g_assert_null(machine_load(arena, diags, "tniy"));
    g_assert_null(machine_load(arena, diags, "missing.adf"));
    g_assert_nonnull(strstr(diags->text->str, "unknown target 'tniy'; did you mean 'tiny'?"));
    g_assert_nonnull(strstr(diags->text->str, "cannot read 'missing.adf'"));
    arena_free(arena);
}

/* Each must give a machine or one error, and no crash. */
static void test_each_line_left_out(const void *path) {
    g_autofree char *whole = NULL;
    g_assert_true(g_file_get_contents(path, &whole, NULL, NULL));
    for (const char *line = whole; *line; line = strchr(line, '\n') + 1) {
        Arena *arena = arena_new();
        GString *text = g_string_append(arena_string(arena), whole);
        said_of(arena, path, g_string_erase(text, line - whole, (gssize)strcspn(line, "\n")));
        arena_free(arena);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/machine_errors/json", test_json);
    g_test_add_func("/machine_errors/adf", test_adf);
    g_test_add_func("/machine_errors/paths", test_paths);
    g_test_add_func("/machine_errors/deep_expression", test_deep_expression);
    g_test_add_func("/machine_errors/unknown_targets", test_unknown_targets);
    g_test_add_data_func("/machine_errors/json_lines", "machines/assorted.json", test_each_line_left_out);
    g_test_add_data_func("/machine_errors/adf_lines", "machines/assorted.adf", test_each_line_left_out);
    return g_test_run();
}
