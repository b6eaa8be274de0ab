// All of a * b but the product of the significands. `room` is as weir_float_limit takes it.
module weir_float_factors (
    input  wire [31:0] a,
    input  wire [31:0] b,
    output wire [23:0] a_significand,
    output wire [23:0] b_significand,
    output wire [9:0]  room,
    output wire        sign,
    output wire        is_infinite,
    output wire        is_nan
);
    wire a_zero, a_infinite, a_nan, b_zero, b_infinite, b_nan;
    wire [7:0] a_exponent, b_exponent;
    weir_float_unpack a_parts (a[30:0], a_zero, a_infinite, a_nan, a_exponent, a_significand);
    weir_float_unpack b_parts (b[30:0], b_zero, b_infinite, b_nan, b_exponent, b_significand);

    assign room = {2'd0, a_exponent} + {{3{!b_exponent[7]}}, b_exponent[6:0]} + 10'd1;  // their sum, less 127
    assign sign = a[31] != b[31];
    assign is_infinite = a_infinite || b_infinite;
    assign is_nan = a_nan || b_nan || a_infinite && b_zero || a_zero && b_infinite;
endmodule
