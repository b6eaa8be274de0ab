// Converts an IEEE single to a word, but for the negation. It rounds towards zero and saturates, and a NaN gives 0.
module weir_float_truncate (
    input  wire [31:0] value,
    input  wire        is_signed,
    output wire [31:0] magnitude,
    output wire        negates
);
    wire [7:0] exponent = value[30:23];
    wire is_nan = &exponent && |value[22:0];
    wire below_one = !exponent[7] && !(&exponent[6:0]);
    wire too_large = exponent[7] && (|exponent[6:5] || &exponent[4:1] && (exponent[0] || is_signed));
    wire [4:0] shift = 5'd30 - exponent[4:0];  // 158 - exponent
    wire [31:0] whole = {1'b1, value[22:0], 8'd0} >> shift;

    assign negates = value[31];
    assign magnitude = is_nan || below_one || negates && !is_signed ? 32'd0
                     : too_large ? {negates || !is_signed, {31{!negates}}} : whole;
endmodule
