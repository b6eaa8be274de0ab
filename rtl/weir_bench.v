// Runs the design, prints what its program prints, and ends with one of these lines:
//
//     exit status 0 after 1234 cycles        input ended after 1234 cycles
//     fault after 1234 cycles                stopped after 1234 cycles
//
// Words of the output stream are printed in hex, one to a line, each after the number of its port.
//
//     +input=FILE     little-endian words for the input stream, or for a stream program's first input
//     +outputs=N      stops after so many words of output
//     +max_cycles=N   stops after so many cycles
//     +stalls         makes every stream wait at random
module weir_bench;
    reg clk = 1'b0;
    reg reset = 1'b1;
    initial forever #5 clk = !clk;

    wire        done, error, ticking, console_valid, in_ready, out_valid, starves;
    wire [7:0]  status, console_data;
    wire [15:0] out_port;
    wire [31:0] out_data;
    reg  [31:0] in_data;
    reg         has_input, stalls, in_offered;
    reg  [15:0] noise = 1;
    wire console_ready = !stalls || noise[0];
    wire out_ready = !stalls || noise[5];
    wire in_valid = has_input && in_offered;

`ifdef WEIR_STREAM_PROGRAM
    localparam INPUTS = 1;
    localparam [INPUTS-1:0] FIRST = 1;
    wire [INPUTS-1:0] all_ready;
    assign in_ready = (all_ready & FIRST) != 0;
    assign {status, console_valid, console_data, starves} = 0;

    weir_top top (
        .clk(clk), .reset(reset), .done(done), .error(error), .ticking(ticking),
        .in_valid(in_valid ? FIRST : {INPUTS{1'b0}}), .in_ready(all_ready), .in_data({INPUTS{in_data}}),
        .in_ended(has_input ? ~FIRST : {INPUTS{1'b1}}),
        .out_valid(out_valid), .out_ready(out_ready), .out_data(out_data), .out_port(out_port),
        .load_write(1'b0), .load_target(5'd0), .load_address(30'd0), .load_data(32'd0)
    );
`else
    assign out_port = 0;
    assign starves = in_ready && !has_input;

    weir_top top (
        .clk(clk), .reset(reset), .done(done), .error(error), .status(status), .ticking(ticking),
        .console_valid(console_valid), .console_ready(console_ready), .console_data(console_data),
        .in_valid(in_valid), .in_ready(in_ready), .in_data(in_data),
        .out_valid(out_valid), .out_ready(out_ready), .out_data(out_data),
        .load_write(1'b0), .load_target(5'd0), .load_address(30'd0), .load_data(32'd0)
    );
`endif

    reg [8*1024-1:0] path;
    reg [63:0] cycles = 0, max_cycles, outputs = 0, max_outputs;
    integer input_file = 0;
    reg line_is_open = 1'b0;

`include "weir_next_word.vh"

    initial begin
        stalls = $test$plusargs("stalls") != 0;
        if (!$value$plusargs("max_cycles=%d", max_cycles))
            max_cycles = ~64'd0;
        if (!$value$plusargs("outputs=%d", max_outputs))
            max_outputs = ~64'd0;
        if ($value$plusargs("input=%s", path)) begin
            input_file = $fopen(path, "rb");
            if (input_file == 0) begin
                $display("cannot open %0s", path);
                $finish;
            end
        end
    end

    wire has_ended = (done || error || starves) && !console_valid && !out_valid;

    always @(posedge clk) begin
        reset <= 1'b0;
        noise <= {noise[14:0], noise[15] ^ noise[13] ^ noise[12] ^ noise[10]};
        in_offered <= reset || !stalls || noise[9] || (in_valid && !in_ready);
        if (reset || (in_valid && in_ready))
            {has_input, in_data} <= next_word(input_file);
        if (reset) begin
            cycles <= 0;
        end else if (has_ended || cycles > max_cycles || outputs == max_outputs) begin
            if (line_is_open)
                $write("\n");
            if (done)
                $display("exit status %0d after %0d cycles", status, cycles);
            else if (error)
                $display("fault after %0d cycles", cycles);
            else if (starves)
                $display("input ended after %0d cycles", cycles);
            else
                $display("stopped after %0d cycles", cycles > max_cycles ? max_cycles : cycles);
            $finish;
        end else begin
            cycles <= cycles + {63'd0, ticking};
            if (console_valid && console_ready) begin
                $write("%c", console_data);
                line_is_open <= console_data != "\n";
            end
            if (out_valid && out_ready) begin
                $display("%0d %h", out_port, out_data);
                outputs <= outputs + 1;
            end
        end
    end
endmodule
