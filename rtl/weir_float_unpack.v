// The parts of an IEEE single, whose magnitude is significand * 2 ** (exponent - 150).
module weir_float_unpack (
    input  wire [30:0] magnitude,
    output wire        is_zero,
    output wire        is_infinite,
    output wire        is_nan,
    output wire [7:0]  exponent,
    output wire [23:0] significand
);
    wire is_normal = |magnitude[30:23];
    wire is_special = &magnitude[30:23];
    wire has_fraction = |magnitude[22:0];

    assign is_zero = !is_normal && !has_fraction;
    assign is_infinite = is_special && !has_fraction;
    assign is_nan = is_special && has_fraction;
    assign exponent = {magnitude[30:24], magnitude[23] || !is_normal};
    assign significand = {is_normal, magnitude[22:0]};
endmodule
