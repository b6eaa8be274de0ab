// The last step of rounding: to the nearest, and to even in a tie. The leading 1 is added to the exponent, so a carry
// makes a denormal normal, or the largest number infinite, with no more logic.
module weir_float_round (
    input  wire [24:0] scaled,
    input  wire        lost,
    input  wire [7:0]  exponent,
    input  wire        overflows,
    input  wire        sign,
    input  wire        is_infinite,
    input  wire        is_nan,
    output wire [31:0] result
);
    wire rounds_up = scaled[0] && (scaled[1] || lost);
    wire [30:0] magnitude = {exponent, scaled[23:1]} + {7'd0, scaled[24], 22'd0, rounds_up};

    assign result = is_nan ? 32'h7fc00000 : {sign, is_infinite || overflows ? 31'h7f800000 : magnitude};
endmodule
