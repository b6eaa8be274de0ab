// A register file in flip-flops, for a few registers or narrow ones. Port 0 is in the lowest bits of each vector.
module weir_flip_flop_file #(
    parameter SIZE = 2,
    parameter BITS = 1,
    parameter INDEX_BITS = 1,
    parameter READS = 1,
    parameter WRITES = 1
) (
    input  wire                         clk,
    input  wire                         run,
    input  wire [WRITES-1:0]            write,
    input  wire [WRITES*INDEX_BITS-1:0] write_index,
    input  wire [WRITES*BITS-1:0]       write_data,
    input  wire [READS*INDEX_BITS-1:0]  read_index,
    output wire [READS*BITS-1:0]        read_data,
    output wire [SIZE-1:0]              lowest_bits
);
    // An index past the end reads the last register, which needs the least logic.
    wire [BITS-1:0] values [0:(1 << INDEX_BITS)-1];

    genvar i;
    generate
        for (i = 0; i < SIZE; i = i + 1) begin : register
            localparam [INDEX_BITS-1:0] INDEX = i;
            reg [BITS-1:0] value = 0;
            integer port;
            always @(posedge clk)
                for (port = 0; port < WRITES; port = port + 1)
                    if (run && write[port] && write_index[port*INDEX_BITS +: INDEX_BITS] == INDEX)
                        value <= write_data[port*BITS +: BITS];
            assign values[i] = value;
            assign lowest_bits[i] = value[0];
        end
        for (i = SIZE; i < 1 << INDEX_BITS; i = i + 1) begin : absent
            assign values[i] = register[SIZE-1].value;
        end
        for (i = 0; i < READS; i = i + 1) begin : read_port
            assign read_data[i*BITS +: BITS] = values[read_index[i*INDEX_BITS +: INDEX_BITS]];
        end
    endgenerate
endmodule
