// An operand of a quotient or a root, with the leading 1 of a denormal moved to the top.
module weir_float_normalise (
    input  wire [30:0] magnitude,
    output wire [23:0] significand,
    output wire [9:0]  exponent,     // signed, and biased by 127
    output wire [2:0]  kind          // NaN, infinite, zero
);
    wire [7:0] given_exponent;
    wire [23:0] by0;
    weir_float_unpack parts (magnitude, kind[0], kind[1], kind[2], given_exponent, by0);

    wire [5:0] zeros;
    wire unused_is_zero;
    weir_float_zeros count ({by0, 24'hffffff}, zeros, unused_is_zero);

    assign significand = by0 << zeros[4:0];
    assign exponent = {2'd0, given_exponent} - {4'd0, zeros};
endmodule
