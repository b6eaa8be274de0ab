// A word, or its negative.
module weir_negate (
    input  wire [31:0] value,
    input  wire        negates,
    output wire [31:0] result
);
    assign result = (value ^ {32{negates}}) + {31'd0, negates};
endmodule
