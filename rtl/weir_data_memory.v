// A data memory, with a port for each load-store unit. Port 0 is in the lowest bits of each vector. The load port
// borrows port 0, while the core is in reset or waits for its host.
//
// A load outside the memory is no fault, since the compiler moves loads above the tests that protect them.
module weir_data_memory #(
    parameter WORDS = 256,
    parameter PORTS = 1,
    // Such a load gives 0, and so does one below FIRST_WORD. Otherwise it gives any word, which takes less logic.
    parameter WILD_LOADS_GIVE_ZERO = 0,
    parameter FIRST_WORD = 0,
    parameter FILE = "",
    parameter ZEROS_FILE = ""
) (
    input  wire                clk,
    input  wire                reset,
    input  wire                run,
    input  wire [PORTS*4-1:0]  write,
    input  wire [PORTS*32-1:0] address,
    input  wire [PORTS*32-1:0] write_data,
    output wire [PORTS*32-1:0] read_data,
    output wire [PORTS-1:0]    is_wild,     // the address is outside the memory, or below FIRST_WORD
    output reg                 wild_store,  // a store was outside the memory
    input  wire                load_read,
    input  wire [3:0]          load_write,
    input  wire [29:0]         load_address,
    input  wire [31:0]         load_data,
    output wire [31:0]         load_result
);
    localparam INDEX_BITS = $clog2(WORDS);
    // WORDS is BLOCKS times a power of two, which keeps the comparison with it short.
    localparam BLOCK_BITS = $clog2(WORDS & -WORDS);
    localparam [31:0] BLOCKS = WORDS >> BLOCK_BITS;
`ifdef SYNTHESIS
    localparam MASKS = WILD_LOADS_GIVE_ZERO != 0;
`else
    // A word past the end of an array would be unknown, which a simulator spreads further than logic does.
    localparam MASKS = WILD_LOADS_GIVE_ZERO != 0 || BLOCKS != 1;
`endif

    function is_outside(input [31:0] word_address);
        is_outside = word_address >> INDEX_BITS != 0 ||
                     (BLOCKS != 1 && (word_address & ((1 << INDEX_BITS) - 1)) >> BLOCK_BITS >= BLOCKS);
    endfunction

    wire loads = load_read || load_write != 0;
    wire [PORTS-1:0]            enable, stores_outside;
    wire [PORTS*4-1:0]          ram_write;
    wire [PORTS*INDEX_BITS-1:0] ram_index;
    wire [PORTS*32-1:0]         ram_write_data, ram_read_data;

    genvar p;
    generate
        for (p = 0; p < PORTS; p = p + 1) begin : port
            wire [31:0] word = address[p*32 +: 32] >> 2;
            wire [31:0] index = word & ((1 << INDEX_BITS) - 1);
            assign is_wild[p] = is_outside(word) || (FIRST_WORD != 0 && index < FIRST_WORD);

            // A store is checked in the next cycle, since its address comes late in its own.
            reg        stored;
            reg [31:0] stored_word;
            always @(posedge clk) begin
                stored <= run && !reset && write[p*4 +: 4] != 0;
                stored_word <= word;
            end
            assign stores_outside[p] = stored && is_outside(stored_word);

            wire is_lent = p == 0 && loads;
            assign enable[p] = run || is_lent;
            assign ram_write[p*4 +: 4] = is_lent ? load_write : write[p*4 +: 4];
            assign ram_index[p*INDEX_BITS +: INDEX_BITS] =
                is_lent ? load_address[INDEX_BITS-1:0] : index[INDEX_BITS-1:0];
            assign ram_write_data[p*32 +: 32] = is_lent ? load_data : write_data[p*32 +: 32];

            // One port may load in the cycle in which another calls the host.
            reg was_wild, was_lent;
            reg [31:0] kept;
            wire [31:0] result = PORTS > 1 && was_lent ? kept : ram_read_data[p*32 +: 32];
            always @(posedge clk) begin
                if (run)
                    was_wild <= is_wild[p];
                if (enable[p])
                    was_lent <= is_lent;
                kept <= result;
            end
            assign read_data[p*32 +: 32] = MASKS && was_wild ? 32'd0 : result;
        end
    endgenerate

    always @(posedge clk)
        wild_store <= !reset && (wild_store || stores_outside != 0);

    weir_ram #(.WORDS(WORDS), .INDEX_BITS(INDEX_BITS), .PORTS(PORTS), .FILE(FILE), .ZEROS_FILE(ZEROS_FILE)) ram (
        .clk(clk), .enable(enable), .write(ram_write), .index(ram_index), .write_data(ram_write_data),
        .read_data(ram_read_data)
    );
    assign load_result = ram_read_data[31:0];

    wire unused_address = &{1'b0, load_address[29:INDEX_BITS]};
endmodule
