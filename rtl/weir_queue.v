// A short queue of words. It can be read if it held a word when the cycle began, and written if it then had room.
module weir_queue #(
    parameter WORDS = 4  // at least 2
) (
    input  wire        clk,
    input  wire        reset,
    input  wire        in_valid,
    output wire        in_ready,
    input  wire [31:0] in_data,
    output reg         out_valid,
    input  wire        out_ready,
    output wire [31:0] out_data
);
    localparam INDEX_BITS = $clog2(WORDS);
    localparam [31:0] LAST = WORDS - 1;

    reg [31:0] words [0:WORDS-1];
    reg [INDEX_BITS-1:0] head, tail;
    reg is_full;

    wire [INDEX_BITS-1:0] next_head = head == LAST[INDEX_BITS-1:0] ? 0 : head + 1;
    wire [INDEX_BITS-1:0] next_tail = tail == LAST[INDEX_BITS-1:0] ? 0 : tail + 1;
    wire adds = in_valid && in_ready;
    wire takes = out_valid && out_ready;
    assign in_ready = !is_full;
    assign out_data = words[head];

    always @(posedge clk) begin
        if (adds)
            words[tail] <= in_data;
        if (reset) begin
            head <= 0;
            tail <= 0;
            is_full <= 1'b0;
            out_valid <= 1'b0;
        end else begin
            if (adds)
                tail <= next_tail;
            if (takes)
                head <= next_head;
            if (adds != takes) begin
                is_full <= adds && next_tail == head;
                out_valid <= adds || next_head != tail;
            end
        end
    end
endmodule
