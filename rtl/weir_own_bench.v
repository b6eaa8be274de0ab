// Drives a module that is written by hand, for `weir check`.
//
// Each line of stimulus.hex is a cycle: {reset, run}, the number of the operation that starts or 0, and the inputs.
// The outputs of each running cycle go to results.hex.
`timescale 1ns / 1ps
module weir_own_bench #(
    parameter INPUT_BITS  = 32,
    parameter OUTPUT_BITS = 32
) (
    output reg                    clk,
    output reg                    reset,
    output reg                    run,
    output reg  [           15:0] started,
    output reg  [ INPUT_BITS-1:0] inputs,
    input  wire [OUTPUT_BITS-1:0] outputs
);
    integer stimulus, results;
    reg [1:0] next_control;
    reg [15:0] next_started;
    reg [INPUT_BITS-1:0] next_inputs;

    initial begin
        stimulus = $fopen("stimulus.hex", "r");
        results = $fopen("results.hex", "w");
        clk = 1'b0;
        #50;
        while ($fscanf(stimulus, "%h %h %h\n", next_control, next_started, next_inputs) == 3) begin
            {reset, run} = next_control;
            started = next_started;
            inputs = next_inputs;
            #50;
            if (run) $fdisplay(results, "%h", outputs);
            clk = 1'b1;
            #50;
            clk = 1'b0;
        end
        $fclose(stimulus);
        $fclose(results);
        $finish;
    end
endmodule
