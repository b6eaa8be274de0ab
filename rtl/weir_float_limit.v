// The second step of rounding: decides how far the significand moves. Its leading 1 goes to the top unless the exponent
// has too little room for that, and then the result is denormal.
module weir_float_limit (
    input  wire [5:0] zeros,
    input  wire       is_zero,
    input  wire [9:0] room,       // signed: the biased exponent of the significand's top bit, less 1
    output wire [6:0] shift,      // to the left; signed, and at least -32
    output wire [7:0] exponent,   // the result's, before the leading 1 is added to it
    output wire       overflows
);
    wire [9:0] left = room - {4'd0, zeros};
    wire is_normal = !left[9] && !room[9] && !is_zero;
    wire vanishes = room[9] && !(&room[8:5]);

    assign shift = is_normal ? {1'b0, zeros} : vanishes ? -7'd32 : {room[9], room[5:0]};
    assign exponent = is_normal ? left[7:0] : 8'd0;
    assign overflows = is_normal && (left[8] || &left[7:1]);
endmodule
