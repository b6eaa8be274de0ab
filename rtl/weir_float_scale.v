// The third step of rounding: moves the significand, and keeps the 24 bits of the result and the one after them.
module weir_float_scale (
    input  wire [47:0] significand,
    input  wire [6:0]  shift,        // to the left; signed, and at least -32
    output wire [24:0] scaled,
    output wire        lost          // some later bit is 1
);
    wire [55:0] by32 = shift[6] ? {32'd0, significand[47:24]}
                     : shift[5] ? {significand[15:0], 40'd0} : {significand, 8'd0};
    wire [39:0] by16 = shift[4] ? by32[39:0] : by32[55:16];
    wire [31:0] by8 = shift[3] ? by16[31:0] : by16[39:8];
    wire [27:0] by4 = shift[2] ? by8[27:0] : by8[31:4];
    wire [25:0] by2 = shift[1] ? by4[25:0] : by4[27:2];

    assign scaled = shift[0] ? by2[24:0] : by2[25:1];
    assign lost = shift[6] && |significand[23:0] ||
                  |(~shift[4:0] & {|by32[15:0], |by16[7:0], |by8[3:0], |by4[1:0], by2[0]});
endmodule
