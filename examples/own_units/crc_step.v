// A byte of CRC-32. It has no register, so its latency is 1.
module crc_step (
    input  wire [31:0] crc,
    input  wire [ 7:0] data,
    output reg  [31:0] next
);
    integer i;

    always @* begin
        next = crc ^ {24'd0, data};
        for (i = 0; i < 8; i = i + 1) next = (next >> 1) ^ ({32{next[0]}} & 32'hedb88320);
    end
endmodule
