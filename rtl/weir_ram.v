// Words in block RAM, with ports that each read or write in a cycle. Port 0 is in the lowest bits of each vector.
// A read gives the word as it was before that cycle's writes, and holds it while its port is not enabled.
//
// Block RAM has one write port on some FPGAs, so with several ports each writes a bank of its own, and a word is the
// exclusive or of all banks. A write first reads the others, and is completed in the next cycle. Synthesis copies each
// bank for each reader, so N ports take N * N times the RAM.
module weir_ram #(
    parameter WORDS = 256,
    parameter INDEX_BITS = 8,
    parameter PORTS = 1,
    parameter FILE = "",
    parameter ZEROS_FILE = ""
) (
    input  wire                        clk,
    input  wire [PORTS-1:0]            enable,
    input  wire [PORTS*4-1:0]          write,
    input  wire [PORTS*INDEX_BITS-1:0] index,
    input  wire [PORTS*32-1:0]         write_data,
    output reg  [PORTS*32-1:0]         read_data
);
    genvar b;
    generate
        if (PORTS == 1) begin : one_port
            (* no_rw_check *) reg [31:0] words [0:WORDS-1];
            if (FILE != "") begin : contents
                initial $readmemh(FILE, words);
            end
            integer lane;
            always @(posedge clk)
                if (enable) begin
                    for (lane = 0; lane < 4; lane = lane + 1)
                        if (write[lane])
                            words[index][lane*8 +: 8] <= write_data[lane*8 +: 8];
                    read_data <= words[index];
                end
        end else begin : several_ports
            wire [PORTS*PORTS*32-1:0] shares;
            for (b = 0; b < PORTS; b = b + 1) begin : bank
                reg [31:0] words [0:WORDS-1];
                if (b == 0 && FILE != "") begin : contents
                    initial $readmemh(FILE, words);
                end
                if (b > 0 && ZEROS_FILE != "") begin : zeros
                    initial $readmemh(ZEROS_FILE, words);
                end

                reg [PORTS*32-1:0]   share;
                reg [3:0]            late_write = 0;
                reg [INDEX_BITS-1:0] late_index;
                reg [31:0]           late_data;
                wire [31:0] stored = late_data ^ read_data[b*32 +: 32] ^ share[b*32 +: 32];
                assign shares[b*PORTS*32 +: PORTS*32] = share;

                integer port, lane;
                always @(posedge clk) begin
                    late_write <= enable[b] ? write[b*4 +: 4] : 4'd0;
                    late_index <= index[b*INDEX_BITS +: INDEX_BITS];
                    late_data <= write_data[b*32 +: 32];
                    for (lane = 0; lane < 4; lane = lane + 1)
                        if (late_write[lane])
                            words[late_index][lane*8 +: 8] <= stored[lane*8 +: 8];
                    for (port = 0; port < PORTS; port = port + 1)
                        if (enable[port]) begin
                            share[port*32 +: 32] <= words[index[port*INDEX_BITS +: INDEX_BITS]];
                            for (lane = 0; lane < 4; lane = lane + 1)
                                if (late_write[lane] && late_index == index[port*INDEX_BITS +: INDEX_BITS])
                                    share[port*32 + lane*8 +: 8] <= stored[lane*8 +: 8];
                        end
                end
            end

            integer each;
            always @* begin
                read_data = 0;
                for (each = 0; each < PORTS; each = each + 1)
                    read_data = read_data ^ shares[each*PORTS*32 +: PORTS*32];
            end
        end
    endgenerate

    localparam unused_zeros_file = ZEROS_FILE;
endmodule
