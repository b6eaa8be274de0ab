// Shifts or rotates a word to the right. A shift to the left reverses the word before and after.
module weir_shift (
    input  wire [31:0] value,
    input  wire [4:0]  count,
    input  wire        fill,     // the bit that a shift brings in
    input  wire        rotates,
    output wire [31:0] result
);
    wire [31:0] by1 = count[0] ? {rotates ? value[0] : fill, value[31:1]} : value;
    wire [31:0] by2 = count[1] ? {rotates ? by1[1:0] : {2{fill}}, by1[31:2]} : by1;
    wire [31:0] by4 = count[2] ? {rotates ? by2[3:0] : {4{fill}}, by2[31:4]} : by2;
    wire [31:0] by8 = count[3] ? {rotates ? by4[7:0] : {8{fill}}, by4[31:8]} : by4;
    assign result = count[4] ? {rotates ? by8[15:0] : {16{fill}}, by8[31:16]} : by8;
endmodule
