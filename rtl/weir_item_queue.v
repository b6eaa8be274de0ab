// The words of a stream program's input, in block RAM, with a count of the whole items among them.
module weir_item_queue #(
    parameter ITEM_WORDS = 1,
    parameter COUNT_BITS = 10
) (
    input  wire                  clk,
    input  wire                  reset,
    input  wire                  in_valid,
    output wire                  in_ready,
    input  wire [31:0]           in_data,
    output reg  [COUNT_BITS-1:0] items,
    output reg  [31:0]           first,       // valid from the cycle after `items` has counted it
    input  wire                  takes_word,
    input  wire                  takes_item   // with its last word
);
    localparam INDEX_BITS = ITEM_WORDS > 256 ? $clog2(ITEM_WORDS) + 1 : 9;
    localparam [31:0] LAST_WORD = ITEM_WORDS - 1;

    (* no_rw_check *) reg [31:0] words [0:(1 << INDEX_BITS)-1];
    reg [INDEX_BITS:0]   head, tail;
    reg [INDEX_BITS-1:0] word;  // of the item that is coming in

    wire [INDEX_BITS:0] next_head = head + {{INDEX_BITS{1'b0}}, takes_word};
    wire adds_word = in_valid && in_ready;
    wire adds_item = adds_word && (ITEM_WORDS == 1 || word == LAST_WORD[INDEX_BITS-1:0]);
    assign in_ready = !reset && tail != {!head[INDEX_BITS], head[INDEX_BITS-1:0]};

    always @(posedge clk) begin
        if (adds_word)
            words[tail[INDEX_BITS-1:0]] <= in_data;
        first <= words[next_head[INDEX_BITS-1:0]];
        if (reset) begin
            head <= 0;
            tail <= 0;
            word <= 0;
            items <= 0;
        end else begin
            head <= next_head;
            if (adds_word) begin
                tail <= tail + 1;
                word <= adds_item ? 0 : word + 1;
            end
            if (adds_item != takes_item)
                items <= items + {{COUNT_BITS-1{takes_item}}, 1'b1};
        end
    end
endmodule
