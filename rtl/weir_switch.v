// One network's switch in one tile: queues, a crossbar, and the program that steers it.
//
// A vector has a bit or a word for each side: from the lowest, north, east, south, west and the core. A step moves so
// many words from one side to any others, each as soon as that side has one and all the others have room.
module weir_switch #(
    parameter       QUEUE_WORDS = 4,
    parameter [4:0] QUEUED_INPUTS = 5'b11111,   // the others are never read
    parameter [4:0] QUEUED_OUTPUTS = 5'b10000,  // the others lead to a neighbour's queue, or nowhere
    parameter       ADDRESS_BITS = 1,
    parameter       WORD_COUNT_BITS = 1,
    parameter       TRIP_COUNT_BITS = 1,
    parameter       FILE = ""                   // of the steps
) (
    input  wire                    clk,
    input  wire                    reset,
    input  wire [4:0]              in_valid,
    output wire [4:0]              in_ready,
    input  wire [159:0]            in_data,
    output wire [4:0]              out_valid,
    input  wire [4:0]              out_ready,
    output wire [159:0]            out_data,
    input  wire                    load_write,  // as for instructions. If it is tied to 0, the steps are in a ROM
    input  wire [ADDRESS_BITS-1:0] load_address,
    input  wire [31:0]             load_data
);
    localparam STEP_BITS = 11 + ADDRESS_BITS + WORD_COUNT_BITS + TRIP_COUNT_BITS;

    wire [STEP_BITS-1:0]       step;
    wire [4:0]                 from, to;    // a step from no side waits for ever
    wire                       is_last;     // the program then begins again
    wire [ADDRESS_BITS-1:0]    loop_start;
    wire [WORD_COUNT_BITS-1:0] last_word;
    wire [TRIP_COUNT_BITS-1:0] last_trip;   // 0 unless the step ends a loop
    assign {last_trip, last_word, loop_start, is_last, to, from} = step;

    wire [4:0]   has_word, has_room;
    wire [159:0] firsts;
    wire         moves = (from & has_word) != 0 && (to & ~has_room) == 0;
    reg  [31:0]  moved;
    integer each;
    always @* begin
        moved = 0;
        for (each = 0; each < 5; each = each + 1)
            if (from[each])
                moved = moved | firsts[32*each +: 32];
    end

    genvar s;
    generate
        for (s = 0; s < 5; s = s + 1) begin : side
            if (QUEUED_INPUTS[s]) begin : queued_input
                weir_queue #(.WORDS(QUEUE_WORDS)) queue (
                    .clk(clk), .reset(reset),
                    .in_valid(in_valid[s]), .in_ready(in_ready[s]), .in_data(in_data[32*s +: 32]),
                    .out_valid(has_word[s]), .out_ready(moves && from[s]), .out_data(firsts[32*s +: 32])
                );
            end else begin : no_input
                assign {in_ready[s], has_word[s], firsts[32*s +: 32]} = 0;
                wire unused_input = &{1'b0, in_valid[s], in_data[32*s +: 32]};
            end
            if (QUEUED_OUTPUTS[s]) begin : queued_output
                weir_queue #(.WORDS(QUEUE_WORDS)) queue (
                    .clk(clk), .reset(reset),
                    .in_valid(moves && to[s]), .in_ready(has_room[s]), .in_data(moved),
                    .out_valid(out_valid[s]), .out_ready(out_ready[s]), .out_data(out_data[32*s +: 32])
                );
            end else begin : bare_output
                assign out_valid[s] = moves && to[s];
                assign out_data[32*s +: 32] = moved;
                assign has_room[s] = out_ready[s];
            end
        end
    endgenerate

    reg  [ADDRESS_BITS-1:0]    address;
    reg  [WORD_COUNT_BITS-1:0] word;
    reg  [TRIP_COUNT_BITS-1:0] trip;
    wire                       ends_step = moves && word == last_word;
    wire                       repeats = last_trip != 0 && trip != last_trip;
    wire [ADDRESS_BITS-1:0]    next_address = reset ? 0 : repeats ? loop_start : is_last ? 0 : address + 1;

    always @(posedge clk) begin
        if (reset || ends_step)
            address <= next_address;
        if (reset || moves)
            word <= reset || ends_step ? 0 : word + 1;
        if (reset || (ends_step && last_trip != 0))
            trip <= reset || !repeats ? 0 : trip + 1;
    end

    weir_instruction_memory #(
        .BITS(STEP_BITS), .DEPTH(1 << ADDRESS_BITS), .ADDRESS_BITS(ADDRESS_BITS), .FILE(FILE)
    ) steps (
        .clk(clk), .enable(reset || ends_step), .address(next_address), .word(step),
        .load_write(load_write), .load_address(load_address), .load_data(load_data)
    );
endmodule
