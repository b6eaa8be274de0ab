// Catches the word that a program stores at address 4 of its first memory, and holds it until the host has served it.
module weir_host_port #(
    parameter INDEX_BITS = 8,  // of the memory's words. A store beyond them is a fault, so no more are compared
    parameter PORTS = 1
) (
    input  wire                clk,
    input  wire                reset,
    input  wire                run,
    input  wire [PORTS*4-1:0]  write,
    input  wire [PORTS*32-1:0] address,
    input  wire [PORTS*32-1:0] write_data,
    input  wire                served,
    output reg                 calling,
    output reg  [31:0]         word
);
    wire [PORTS-1:0] calls;
    genvar p;
    generate
        for (p = 0; p < PORTS; p = p + 1) begin : port
            assign calls[p] = write[p*4] && address[p*32 + 2 +: INDEX_BITS] == 1;
            wire unused_bits = &{1'b0, write[p*4 + 1 +: 3], address[p*32 +: 2], address[p*32 + 31:p*32 + 2 + INDEX_BITS]};
        end
    endgenerate

    integer other;
    always @(posedge clk) begin
        if (reset || served)
            calling <= 1'b0;
        else if (run)
            calling <= calls != 0;
        if (run) begin
            word <= write_data[31:0];
            for (other = 1; other < PORTS; other = other + 1)
                if (calls[other])
                    word <= write_data[other*32 +: 32];
        end
    end
endmodule
