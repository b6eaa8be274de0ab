// Runs the design, prints what its program prints, and ends with one of these lines:
//
//     exit status 0 after 1234 cycles        input ended after 1234 cycles
//     fault after 1234 cycles                still running after 1234 cycles
//
//     +max_cycles=N   gives up after so many
//     +input=FILE     little-endian words for the input stream. Without it, or at its end, a read ends the run
//     +output=FILE    gets the words of the output stream, in hex, one to a line
//     +stalls         makes every stream wait at random
module weir_bench;
    reg clk = 1'b0;
    reg reset = 1'b1;
    initial forever #5 clk = !clk;

    wire        done, error, ticking, console_valid, in_ready, out_valid;
    wire [7:0]  status, console_data;
    wire [31:0] out_data;
    reg  [31:0] in_data;
    reg         has_input, stalls;
    reg  [15:0] noise = 1;
    wire console_ready = !stalls || noise[0];
    wire out_ready = !stalls || noise[5];
    reg  in_offered = 1'b1;
    wire in_valid = has_input && in_offered;

    weir_top top (
        .clk(clk), .reset(reset), .done(done), .error(error), .status(status), .ticking(ticking),
        .console_valid(console_valid), .console_ready(console_ready), .console_data(console_data),
        .in_valid(in_valid), .in_ready(in_ready), .in_data(in_data),
        .out_valid(out_valid), .out_ready(out_ready), .out_data(out_data),
        .load_write(1'b0), .load_target(5'd0), .load_address(30'd0), .load_data(32'd0)
    );

    reg [8*1024-1:0] path;
    reg [63:0] cycles = 0, max_cycles;
    integer input_file = 0, output_file = 0;
    reg line_is_open = 1'b0;

    function integer open(input writes);
        begin
            if (writes)
                open = $fopen(path, "w");
            else
                open = $fopen(path, "rb");
            if (open == 0) begin
                $display("cannot open %0s", path);
                $finish;
            end
        end
    endfunction

    // Whether there is another word, and then the word.
    function [32:0] next_input(input integer file);
        integer i, character;
        begin
            next_input = {file != 0, 32'd0};
            for (i = 0; i < 4 && file != 0; i = i + 1) begin
                character = $fgetc(file);
                next_input = {next_input[32] && character >= 0, character[7:0], next_input[31:8]};
            end
        end
    endfunction

    initial begin
        stalls = $test$plusargs("stalls") != 0;
        if (!$value$plusargs("max_cycles=%d", max_cycles))
            max_cycles = ~64'd0;
        if ($value$plusargs("input=%s", path))
            input_file = open(1'b0);
        if ($value$plusargs("output=%s", path))
            output_file = open(1'b1);
    end

    wire starves = in_ready && !has_input && !console_valid && !out_valid;

    always @(posedge clk) begin
        reset <= 1'b0;
        noise <= {noise[14:0], noise[15] ^ noise[13] ^ noise[12] ^ noise[10]};
        if (reset || (in_valid && in_ready))
            {has_input, in_data} <= next_input(input_file);
        in_offered <= !stalls || noise[9] || (in_valid && !in_ready);
        if (!reset) begin
            cycles <= cycles + {63'd0, ticking};
            if (console_valid && console_ready) begin
                $write("%c", console_data);
                line_is_open <= console_data != "\n";
            end
            if (out_valid && out_ready && output_file != 0)
                $fdisplay(output_file, "%h", out_data);
            if ((done || error || starves || cycles > max_cycles) && !(console_valid && console_ready)) begin
                if (line_is_open)
                    $write("\n");
                if (done)
                    $display("exit status %0d after %0d cycles", status, cycles);
                else if (error)
                    $display("fault after %0d cycles", cycles);
                else if (starves)
                    $display("input ended after %0d cycles", cycles);
                else
                    $display("still running after %0d cycles", max_cycles);
                if (output_file != 0)
                    $fclose(output_file);
                $finish;
            end
        end
    end
endmodule
