// The first step of rounding: counts the zeros before the leading 1, as a tree.
module weir_float_zeros (
    input  wire [47:0] significand,
    output wire [5:0]  zeros,        // of no meaning if it is all zeros
    output wire        is_zero
);
    // The zeros before the first 1 of four bits, of which the last need not be known.
    function [1:0] lead(input [3:1] bits);
        lead = bits[3] ? 2'd0 : bits[2] ? 2'd1 : bits[1] ? 2'd2 : 2'd3;
    endfunction

    // Whether there is a 1, and the zeros before it.
    function [4:0] of_sixteen(input [15:0] bits);
        of_sixteen = {|bits, lead({|bits[15:12], |bits[11:8], |bits[7:4]}),
                      |bits[15:8] ? (|bits[15:12] ? lead(bits[15:13]) : lead(bits[11:9]))
                                  : (|bits[7:4] ? lead(bits[7:5]) : lead(bits[3:1]))};
    endfunction

    wire [4:0] high = of_sixteen(significand[47:32]);
    wire [4:0] middle = of_sixteen(significand[31:16]);
    wire [4:0] low = of_sixteen(significand[15:0]);

    assign zeros = high[4] ? {2'd0, high[3:0]} : middle[4] ? {2'd1, middle[3:0]} : {2'd2, low[3:0]};
    assign is_zero = !(high[4] || middle[4] || low[4]);
endmodule
