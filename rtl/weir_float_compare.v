// Compares two IEEE singles. Nothing holds of a NaN, and the two zeros are equal.
module weir_float_compare (
    input  wire [31:0] a,
    input  wire [31:0] b,
    input  wire        if_greater,
    input  wire        if_equal,
    output wire        holds
);
    wire a_zero, unused_a_infinite, a_nan, b_zero, unused_b_infinite, b_nan;
    wire [31:0] unused_a, unused_b;
    weir_float_unpack a_parts (a[30:0], a_zero, unused_a_infinite, a_nan, unused_a[31:24], unused_a[23:0]);
    weir_float_unpack b_parts (b[30:0], b_zero, unused_b_infinite, b_nan, unused_b[31:24], unused_b[23:0]);

    wire [31:0] difference = {1'b0, a[30:0]} - {1'b0, b[30:0]};
    wire unused_difference = &difference[30:0];
    wire is_equal = a == b || a_zero && b_zero;
    wire is_greater = a[31] != b[31] ? b[31] : difference[31] == a[31];  // unless they are equal

    assign holds = !a_nan && !b_nan && (is_equal ? if_equal : is_greater && if_greater);
endmodule
