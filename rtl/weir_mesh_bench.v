// Runs a mesh. For each word that leaves it, this prints `output PORT WORD CYCLE` or `tile TILE WORD CYCLE`, with the
// word in hex. It ends with one of these lines:
//
//     fault after 1234 cycles        stopped after 1234 cycles        quiet after 1234 cycles
//
//     +inputN=FILE    little-endian words for input N
//     +tileN=FILE     likewise for the `receive` of tile N
//     +outputs=N      stops after so many words, or after the few more of the same cycle
//     +max_cycles=N   stops after so many cycles
//     +quiet=N        stops when no word has come in or gone out for so many cycles; by default QUIET
//     +stalls         makes every stream wait at random
module weir_mesh_bench;
    localparam INPUTS = 1, OUTPUTS = 1, TILES = 1;
    localparam [63:0] QUIET = 64'd10000;
    localparam SOURCES = TILES + INPUTS, SINKS = TILES + OUTPUTS;

    reg clk = 1'b0;
    reg reset = 1'b1;
    initial forever #5 clk = !clk;

    // The tiles are in the low bits of each vector, and the ports at the edges follow.
    wire                  ticking;
    wire [TILES-1:0]      error;
    reg  [SOURCES-1:0]    has_word, is_offered;
    wire [SOURCES-1:0]    source_valid = has_word & is_offered;
    wire [SOURCES-1:0]    source_ready;
    reg  [32*SOURCES-1:0] source_data;
    wire [SINKS-1:0]      sink_valid;
    reg  [SINKS-1:0]      sink_ready;
    wire [32*SINKS-1:0]   sink_data;

    weir_mesh_top top (
        .clk(clk), .reset(reset), .ticking(ticking), .error(error),
        .in_valid(source_valid[SOURCES-1:TILES]), .in_ready(source_ready[SOURCES-1:TILES]),
        .in_data(source_data[32*SOURCES-1:32*TILES]),
        .out_valid(sink_valid[SINKS-1:TILES]), .out_ready(sink_ready[SINKS-1:TILES]),
        .out_data(sink_data[32*SINKS-1:32*TILES]),
        .receive_valid(source_valid[TILES-1:0]), .receive_ready(source_ready[TILES-1:0]),
        .receive_data(source_data[32*TILES-1:0]),
        .send_valid(sink_valid[TILES-1:0]), .send_ready(sink_ready[TILES-1:0]), .send_data(sink_data[32*TILES-1:0]),
        .load_write(1'b0), .load_tile(6'd0), .load_target(5'd0), .load_address(30'd0), .load_data(32'd0)
    );

    reg [8*1024-1:0] path;
    reg [8*16-1:0]   option;
    reg [63:0]       cycles = 0, max_cycles, outputs = 0, max_outputs, last_move = 0, quiet;
    reg              stalls;
    integer          files [0:SOURCES-1];
    integer          i;
    wire             is_quiet = cycles - last_move > quiet;

`include "weir_next_word.vh"

    initial begin
        stalls = $test$plusargs("stalls") != 0;
        if (!$value$plusargs("max_cycles=%d", max_cycles))
            max_cycles = ~64'd0;
        if (!$value$plusargs("outputs=%d", max_outputs))
            max_outputs = ~64'd0;
        if (!$value$plusargs("quiet=%d", quiet))
            quiet = QUIET;
        for (i = 0; i < SOURCES; i = i + 1) begin
            files[i] = 0;
            $sformat(option, "%0s%0d=%%s", i < TILES ? "tile" : "input", i < TILES ? i : i - TILES);
            if ($value$plusargs(option, path)) begin
                files[i] = $fopen(path, "rb");
                if (files[i] == 0) begin
                    $display("cannot open %0s", path);
                    $finish;
                end
            end
        end
    end

    function is_willing(input may_stall);
        is_willing = !may_stall || $random % 2 == 0;
    endfunction

    always @(posedge clk) begin
        reset <= 1'b0;
        if (!reset && (error != 0 || cycles == max_cycles || outputs >= max_outputs || is_quiet)) begin
            $display("%0s after %0d cycles", error != 0 ? "fault" : is_quiet ? "quiet" : "stopped", cycles);
            $finish;
        end else begin
            for (i = 0; i < SOURCES; i = i + 1) begin
                is_offered[i] <= is_willing(stalls) || (!reset && source_valid[i] && !source_ready[i]);
                if (reset || (source_valid[i] && source_ready[i])) begin
                    {has_word[i], source_data[32*i +: 32]} <= next_word(files[i]);
                    last_move <= cycles;
                end
            end
            for (i = 0; i < SINKS; i = i + 1) begin
                sink_ready[i] <= is_willing(stalls);
                if (!reset && sink_valid[i] && sink_ready[i]) begin
                    $display("%0s %0d %h %0d", i < TILES ? "tile" : "output", i < TILES ? i : i - TILES,
                             sink_data[32*i +: 32], cycles);
                    outputs = outputs + 1;
                    last_move <= cycles;
                end
            end
            if (!reset && ticking)
                cycles <= cycles + 1;
        end
    end
endmodule
