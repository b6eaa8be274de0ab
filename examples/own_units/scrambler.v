// The scrambler x^7 + x^4 + 1, a byte at a time. One register lies before the result, so its latency is 2.
module scrambler (
    input  wire       clk,
    input  wire       reset,
    input  wire       enable,
    input  wire       start_seed,
    input  wire       start_scramble,
    input  wire [7:0] data,
    output reg  [7:0] scrambled
);
    reg [6:0] shifter, shifted;
    reg [7:0] key;
    integer i;

    always @* begin
        shifted = shifter;
        for (i = 0; i < 8; i = i + 1) begin
            key[i]  = shifted[6] ^ shifted[3];
            shifted = {shifted[5:0], key[i]};
        end
    end

    always @(posedge clk) begin
        if (reset) shifter <= 7'h7f;
        else if (start_seed) shifter <= data[6:0];
        else if (start_scramble) shifter <= shifted;
        if (enable) scrambled <= data ^ key;
    end
endmodule
