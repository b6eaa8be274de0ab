// Instructions in block RAM. One is loaded by writing its 32-bit words to its address, lowest first.
module weir_instruction_memory #(
    parameter BITS = 32,
    parameter DEPTH = 256,
    parameter ADDRESS_BITS = 8,
    parameter FILE = ""
) (
    input  wire                    clk,
    input  wire                    enable,
    input  wire [ADDRESS_BITS-1:0] address,
    output reg  [BITS-1:0]         word,
    input  wire                    load_write,
    input  wire [ADDRESS_BITS-1:0] load_address,
    input  wire [31:0]             load_data
);
    localparam LOADED_BITS = (BITS + 31) / 32 * 32;

    (* no_rw_check *) reg [BITS-1:0] words [0:DEPTH-1];

    wire [LOADED_BITS-1:0] loaded;
    wire unused_padding = &{1'b0, loaded[LOADED_BITS-1:BITS-1]};

    generate
        if (FILE != "") begin : contents
            initial $readmemh(FILE, words);
        end
        if (BITS > 32) begin : several_words
            reg [LOADED_BITS-33:0] earlier;
            always @(posedge clk)
                if (load_write)
                    earlier <= loaded[LOADED_BITS-1:32];
            assign loaded = {load_data, earlier};
        end else begin : one_word
            assign loaded = load_data;
        end
    endgenerate

    always @(posedge clk) begin
        if (load_write)
            words[load_address] <= loaded[BITS-1:0];
        if (enable)
            word <= words[address];
    end
endmodule
