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
    output wire                calling,
    output reg  [31:0]         word
);
    localparam GROUPS = (INDEX_BITS + 3) / 4;

    wire [PORTS-1:0]    calls;
    reg  [PORTS*32-1:0] words;

    // An address comes late in its cycle, so only one LUT's worth of the comparison is made then.
    genvar p;
    generate
        for (p = 0; p < PORTS; p = p + 1) begin : port
            wire [31:0] difference = (address[p*32 +: 32] >> 2 ^ 1) & ((1 << INDEX_BITS) - 1);
            reg              stored;
            reg [GROUPS-1:0] differs;
            integer group;
            always @(posedge clk) begin
                if (reset || served)
                    stored <= 1'b0;
                else if (run)
                    stored <= write[p*4];
                for (group = 0; group < GROUPS; group = group + 1)
                    if (run)
                        differs[group] <= difference[group*4 +: 4] != 0;
            end
            assign calls[p] = stored && differs == 0;
            wire unused_lanes = &{1'b0, write[p*4 + 1 +: 3]};
        end
    endgenerate
    assign calling = calls != 0;

    always @(posedge clk)
        if (run)
            words <= write_data;

    integer other;
    always @* begin
        word = words[31:0];
        for (other = 1; other < PORTS; other = other + 1)
            if (calls[other])
                word = words[other*32 +: 32];
    end
endmodule
