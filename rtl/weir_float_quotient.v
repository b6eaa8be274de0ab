// All of a / b but the quotient of the significands and the sign, from what weir_float_normalise gives.
module weir_float_quotient (
    input  wire [9:0] a_exponent,
    input  wire [2:0] a_kind,
    input  wire [9:0] b_exponent,
    input  wire [2:0] b_kind,
    output wire [9:0] room,        // as weir_float_limit takes it
    output wire       is_infinite,
    output wire       is_nan
);
    wire a_nan, a_infinite, a_zero, b_nan, b_infinite, b_zero;
    assign {a_nan, a_infinite, a_zero} = a_kind;
    assign {b_nan, b_infinite, b_zero} = b_kind;

    // With so little room, any significand rounds to zero.
    wire [9:0] finite_room = a_exponent - b_exponent + 10'd126;
    assign room = {b_infinite ? 2'b10 : finite_room[9:8], finite_room[7:0]};
    assign is_infinite = a_infinite || b_zero;
    assign is_nan = a_nan || b_nan || a_infinite && b_infinite || a_zero && b_zero;
endmodule
