// A register file in distributed RAM. Port 0 is in the lowest bits of each vector.
//
// Such RAM has one write port, so each write port has a bank of its own, and a table says which bank has the latest
// value of each register.
module weir_ram_file #(
    parameter SIZE = 16,
    parameter BITS = 32,
    parameter INDEX_BITS = 4,
    parameter READS = 1,
    parameter WRITES = 1
) (
    input  wire                         clk,
    input  wire                         run,
    input  wire [WRITES-1:0]            write,
    input  wire [WRITES*INDEX_BITS-1:0] write_index,
    input  wire [WRITES*BITS-1:0]       write_data,
    input  wire [READS*INDEX_BITS-1:0]  read_index,
    output wire [READS*BITS-1:0]        read_data
);
    localparam BANK_BITS = WRITES > 1 ? $clog2(WRITES) : 1;

    wire [WRITES*BANK_BITS-1:0] bank_numbers;
    wire [READS*BANK_BITS-1:0]  latest;

    genvar w, r;
    generate
        for (w = 0; w < WRITES; w = w + 1) begin : bank
            localparam [BANK_BITS-1:0] NUMBER = w;
            reg [BITS-1:0] values [0:SIZE-1];
            integer i;
            initial
                for (i = 0; i < SIZE; i = i + 1)
                    values[i] = 0;
            always @(posedge clk)
                if (run && write[w])
                    values[write_index[w*INDEX_BITS +: INDEX_BITS]] <= write_data[w*BITS +: BITS];
            assign bank_numbers[w*BANK_BITS +: BANK_BITS] = NUMBER;
            wire [READS*BITS-1:0] read_values;
            for (r = 0; r < READS; r = r + 1) begin : read_port
                assign read_values[r*BITS +: BITS] = values[read_index[r*INDEX_BITS +: INDEX_BITS]];
            end
        end

        for (r = 0; r < READS; r = r + 1) begin : read_port
            wire [BITS-1:0] choices [0:(1 << BANK_BITS)-1];
            for (w = 0; w < 1 << BANK_BITS; w = w + 1) begin : choice
                localparam BANK = w < WRITES ? w : WRITES - 1;
                assign choices[w] = bank[BANK].read_values[r*BITS +: BITS];
            end
            assign read_data[r*BITS +: BITS] = choices[latest[r*BANK_BITS +: BANK_BITS]];
        end
    endgenerate

    wire [SIZE-1:0] unused_lowest_bits;
    weir_flip_flop_file #(
        .SIZE(SIZE), .BITS(BANK_BITS), .INDEX_BITS(INDEX_BITS), .READS(READS), .WRITES(WRITES)
    ) latest_table (
        .clk(clk), .run(run), .write(write), .write_index(write_index), .write_data(bank_numbers),
        .read_index(read_index), .read_data(latest), .lowest_bits(unused_lowest_bits)
    );
endmodule
