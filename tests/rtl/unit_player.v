// Gives a function unit the cycles that tests/unit/unit_trials.h wrote, and checks its answers.
module unit_player #(
    parameter NAME = "",
    parameter INPUT_WORDS = 1,
    parameter OUTPUT_WORDS = 1
) (
    input  wire                       clk,
    output reg  [32*INPUT_WORDS-1:0]  inputs,
    input  wire [32*OUTPUT_WORDS-1:0] outputs,
    output reg                        done
);
    reg [32*(INPUT_WORDS+2*OUTPUT_WORDS)-1:0] record;
    reg [32*OUTPUT_WORDS-1:0] expected = 0, mask = 0;
    integer file, bytes, cycle = 0;

    initial begin
        inputs = 0;
        done = 1'b0;
        file = $fopen({NAME, ".cycles"}, "rb");
    end

    always @(posedge clk) if (!done) begin
        cycle <= cycle + 1;
        if ((outputs & mask) !== expected) begin
            $display("%0s wrong in cycle %0d: %h and not %h, under %h", NAME, cycle, outputs, expected, mask);
            done <= 1'b1;
        end else if (file == 0) begin  // without this read, Verilator 5.006 takes `file` for a temporary
            $display("%0s has no cycles", NAME);
            done <= 1'b1;
        end else begin
            bytes = $fread(record, file);
            if (bytes > 0) begin
                {inputs, expected, mask} <= record;
            end else begin
                $display("%0s right for %0d cycles", NAME, cycle);
                done <= 1'b1;
            end
        end
    end
endmodule
