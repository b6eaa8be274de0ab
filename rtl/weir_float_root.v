// All of a square root but that of the significand, from what weir_float_normalise gives.
module weir_float_root (
    input  wire [23:0] significand,
    input  wire [9:0]  exponent,
    input  wire [2:0]  kind,
    input  wire        sign,
    output wire [25:0] radicand,     // from 1 up to 4, with two bits before the point
    output wire [9:0]  room,         // as weir_float_limit takes it
    output wire        is_infinite,
    output wire        is_nan
);
    assign radicand = exponent[0] ? {1'b0, significand, 1'b0} : {significand, 2'd0};
    assign room = {exponent[9], exponent[9:1]} + {9'd31, exponent[0]};  // (exponent + 125) / 2
    assign is_infinite = kind[1];
    assign is_nan = kind[2] || sign && !kind[0];
endmodule
