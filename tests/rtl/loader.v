// Lets a design run until it waits for input, then loads the program in ../next through its load port and runs that.
module loader #(
    parameter BITS = 32,  // of an instruction
    parameter INSTRUCTIONS = 2048,
    parameter WORDS = 12288
);
    reg        clk = 1'b0, reset = 1'b1, load_write = 1'b0;
    reg [4:0]  load_target = 0;
    reg [29:0] load_address = 0;
    reg [31:0] load_data = 0;
    wire       done, error, in_ready, console_valid;
    wire [7:0] status, console_data;
    always #5 clk = !clk;

    tiny_top #(.SERVES_CALLS(1)) top (
        .clk(clk), .reset(reset), .done(done), .error(error), .status(status),
        .console_valid(console_valid), .console_ready(1'b1), .console_data(console_data),
        .in_valid(1'b0), .in_ready(in_ready), .in_data(32'd0), .out_ready(1'b1),
        .load_write(load_write), .load_target(load_target), .load_address(load_address), .load_data(load_data)
    );

    task load(input [4:0] target, input [29:0] address, input [31:0] data);
        @(negedge clk) {load_write, load_target, load_address, load_data} = {1'b1, target, address, data};
    endtask

    reg [BITS-1:0] instructions [0:INSTRUCTIONS-1];
    reg [31:0]     words [0:WORDS-1];
    integer address, low, clocks;
    initial begin
        $readmemh("../next/tiny_processor_instructions.hex", instructions);
        $readmemh("../next/tiny_processor_memory0.hex", words);
        @(negedge clk) reset = 1'b0;
        wait (in_ready);
        @(negedge clk) reset = 1'b1;
        for (address = 0; address < INSTRUCTIONS; address = address + 1)
            for (low = 0; low < BITS; low = low + 32)
                load(0, address, instructions[address] >> low);
        for (address = 0; address < WORDS; address = address + 1)
            load(1, address, words[address]);
        @(negedge clk) {reset, load_write} = 0;
        for (clocks = 0; clocks < 100000 && !done && !error; clocks = clocks + 1)
            @(negedge clk) if (console_valid) $write("%c", console_data);
        if (done)
            $display("exit status %0d after %0d cycles", status, clocks);
        $finish;
    end
endmodule
