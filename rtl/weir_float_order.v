// The first step of a + b: puts the operand of the larger magnitude first.
module weir_float_order (
    input  wire [31:0] a,
    input  wire [31:0] b,
    output wire [23:0] larger,
    output wire [23:0] smaller,
    output wire [4:0]  distance,   // between their exponents, or 31 if it is more
    output wire        subtracts,
    output wire [7:0]  exponent,   // of the larger
    output wire        sign,
    output wire        is_infinite,
    output wire        is_nan
);
    wire unused_a_zero, a_infinite, a_nan, unused_b_zero, b_infinite, b_nan;
    wire [7:0] a_exponent, b_exponent;
    wire [23:0] a_significand, b_significand;
    weir_float_unpack a_parts (a[30:0], unused_a_zero, a_infinite, a_nan, a_exponent, a_significand);
    weir_float_unpack b_parts (b[30:0], unused_b_zero, b_infinite, b_nan, b_exponent, b_significand);

    // Of two that are equally large, the positive one is first. That gives x - x its plus sign.
    wire [32:0] order = {1'b0, a[30:0], !a[31]} - {1'b0, b[30:0], 1'b1};
    wire swaps = order[32];
    wire unused_order = &order[31:0];
    wire [7:0] a_lead = a_exponent - b_exponent, b_lead = b_exponent - a_exponent;
    wire [7:0] lead = swaps ? b_lead : a_lead;

    assign larger = swaps ? b_significand : a_significand;
    assign smaller = swaps ? a_significand : b_significand;
    assign distance = lead[4:0] | {5{|lead[7:5]}};
    assign subtracts = a[31] != b[31];
    assign exponent = swaps ? b_exponent : a_exponent;
    assign sign = swaps ? b[31] : a[31];
    assign is_infinite = a_infinite || b_infinite;
    assign is_nan = a_nan || b_nan || a_infinite && b_infinite && subtracts;
endmodule
