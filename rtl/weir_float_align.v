// The second step of a sum: lines the smaller significand up with the larger, and inverts it if it is to be taken away.
// It gains a bit above for the carry, and three below, of which the last says whether anything was lost.
module weir_float_align (
    input  wire [23:0] smaller,
    input  wire [4:0]  distance,
    input  wire        subtracts,
    output wire [27:0] aligned
);
    wire [25:0] by0 = {smaller, 2'd0};
    wire [25:0] by16 = distance[4] ? by0 >> 16 : by0;
    wire [25:0] by8 = distance[3] ? by16 >> 8 : by16;
    wire [25:0] by4 = distance[2] ? by8 >> 4 : by8;
    wire [25:0] by2 = distance[1] ? by4 >> 2 : by4;
    wire [25:0] by1 = distance[0] ? by2 >> 1 : by2;
    wire lost = |(distance & {|by0[15:0], |by16[7:0], |by8[3:0], |by4[1:0], by2[0]});

    assign aligned = {1'b0, by1, lost} ^ {28{subtracts}};
endmodule
