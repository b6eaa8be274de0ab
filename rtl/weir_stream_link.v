// Stands in for a stream program's host: it answers the messages of weir's core_link.h, and passes on the bare items.
// The program takes as many items at a time as have queued up, so its batches grow only when it falls behind.
module weir_stream_link #(
    parameter INPUTS = 1,
    parameter OUTPUTS = 1,     // after which the print statements are numbered
    parameter PORTS = 1,       // outputs and print statements
    parameter COUNT_BITS = 16, // of the words in the processor's memory
    // The words of an item of each, with the first in the lowest bits.
    parameter [32*INPUTS-1:0] INPUT_WORDS = 1,
    parameter [32*PORTS-1:0]  OUTPUT_WORDS = 1
) (
    input  wire                 clk,
    input  wire                 reset,
    output wire                 done,
    output wire                 error,

    input  wire                 says_valid,
    output wire                 says_ready,
    input  wire [31:0]          says_data,
    output wire                 answer_valid,
    input  wire                 answer_ready,
    output wire [31:0]          answer_data,

    input  wire [INPUTS-1:0]    in_valid,
    output wire [INPUTS-1:0]    in_ready,
    input  wire [32*INPUTS-1:0] in_data,
    input  wire [INPUTS-1:0]    in_ended,
    output wire                 out_valid,
    input  wire                 out_ready,
    output wire [31:0]          out_data,
    output reg  [15:0]          port
);
    localparam [2:0] READ = 0, AWAIT = 1, WRITE = 2, PRINT = 3, DONE = 5;
    localparam [2:0] LISTEN = 0, COUNT = 1, DECIDE = 2, ANSWER = 3, GIVE = 4, PASS = 5, FINISHED = 6, FAILED = 7;
    localparam [15:0] FIRST_PRINT = OUTPUTS;

    reg [2:0] state, saying;
    reg [COUNT_BITS-1:0] items, word;

    wire [15:0] input_port = INPUTS > 1 ? port : 16'd0;
    wire [15:0] output_port = PORTS > 1 ? port : 16'd0;
    wire [COUNT_BITS-1:0] input_words = INPUT_WORDS[32*input_port +: COUNT_BITS];
    wire [COUNT_BITS-1:0] output_words = OUTPUT_WORDS[32*output_port +: COUNT_BITS];
    wire gives = state == GIVE && answer_ready;
    wire moves_word = gives || (out_valid && out_ready);
    wire [COUNT_BITS-1:0] next_word = word + 1;
    wire ends_item = next_word == (state == GIVE ? input_words : output_words);

    wire [COUNT_BITS*INPUTS-1:0] queued;
    wire [32*INPUTS-1:0]         firsts;
    wire [INPUTS-1:0]            is_over;
    genvar i;
    generate
        for (i = 0; i < INPUTS; i = i + 1) begin : input_queue
            localparam [15:0] NUMBER = i;
            wire is_asked = input_port == NUMBER;
            assign is_over[i] = is_asked && in_ended[i] && !in_valid[i];
            weir_item_queue #(.ITEM_WORDS(INPUT_WORDS[32*i +: 32]), .COUNT_BITS(COUNT_BITS)) queue (
                .clk(clk), .reset(reset), .in_valid(in_valid[i]), .in_ready(in_ready[i]), .in_data(in_data[32*i +: 32]),
                .items(queued[COUNT_BITS*i +: COUNT_BITS]), .first(firsts[32*i +: 32]),
                .takes_word(is_asked && gives), .takes_item(is_asked && gives && ends_item)
            );
        end
    endgenerate
    wire [COUNT_BITS-1:0] available = queued[COUNT_BITS*input_port +: COUNT_BITS];

    assign done = state == FINISHED;
    assign error = state == FAILED;
    assign out_valid = state == PASS && output_words != 0 && says_valid;
    assign out_data = says_data;
    assign says_ready = state == LISTEN || state == COUNT || (out_valid && out_ready);
    assign answer_valid = state == ANSWER || state == GIVE;
    assign answer_data = state == GIVE ? firsts[32*input_port +: 32] : {{32-COUNT_BITS{1'b0}}, items};

    wire [2:0]  heard = says_data[2:0];
    wire [15:0] number = says_data[18:3];

    always @(posedge clk)
        if (reset) begin
            state <= ANSWER;  // the program first asks after how many outputs it will be stopped
            items <= 0;
            word <= 0;
        end else begin
            case (state)
                LISTEN:
                    if (says_valid) begin
                        saying <= heard;
                        port <= heard == PRINT ? number + FIRST_PRINT : number;
                        items <= 1;
                        case (heard)
                            READ, AWAIT, WRITE: state <= COUNT;
                            PRINT:              state <= PASS;
                            DONE:               state <= number == 0 ? FINISHED : FAILED;
                            default:            state <= FAILED;
                        endcase
                    end
                COUNT:
                    if (says_valid) begin
                        items <= says_data[COUNT_BITS-1:0];
                        state <= saying == WRITE ? PASS : DECIDE;
                    end
                DECIDE:
                    if (available != 0 || saying == READ || is_over != 0) begin
                        if (available < items)
                            items <= available;
                        state <= ANSWER;
                    end
                ANSWER:
                    if (answer_ready)
                        state <= items == 0 ? LISTEN : GIVE;
                GIVE, PASS:
                    if (state == PASS && output_words == 0) begin
                        state <= LISTEN;
                    end else if (moves_word) begin
                        word <= ends_item ? 0 : next_word;
                        if (ends_item)
                            items <= items - 1;
                        if (ends_item && items == 1)
                            state <= LISTEN;
                    end
                default: ;
            endcase
        end
endmodule
