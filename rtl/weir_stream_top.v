// A stream program as a block for an FPGA. Items go raw, in words of 32 bits: a cell at a time, and a double's low word
// first. A word moves at each rising edge at which its stream's `valid` and `ready` are both 1.
//
// PORTS
module weir_stream_top #(
    parameter FOLDER = "./",  // of the .hex files
    parameter INPUTS = 1      // fixed by the program
) (
    input  wire                 clk,
    input  wire                 reset,         // synchronous; one cycle is enough

    output wire                 done,          // every output that the inputs allow is out, and they have ended
    output wire                 error,         // the program has failed
    output wire                 ticking,       // this is one of the cycles that weir counts

    input  wire [INPUTS-1:0]    in_valid,
    output wire [INPUTS-1:0]    in_ready,
    input  wire [32*INPUTS-1:0] in_data,
    input  wire [INPUTS-1:0]    in_ended,      // no more will come. Tie it to 0 for a stream that never ends
    output wire                 out_valid,
    input  wire                 out_ready,
    output wire [31:0]          out_data,
    output wire [15:0]          out_port,      // whose word it is

    input  wire                 load_write,    // only in reset. Tie it to 0 if the .hex files are all that is needed
    input  wire [4:0]           load_target,   // 0 for the instructions, and 1 + N for memory N
    input  wire [29:0]          load_address,  // of an instruction or a word
    input  wire [31:0]          load_data      // an instruction's words go to its address in turn, lowest first
);
    wire        says_valid, says_ready, answer_valid, answer_ready, exited, faulted, failed;
    wire [31:0] says_data, answer_data;
    wire        unused_console_valid;
    wire [7:0]  unused_console_data, unused_status;
    assign error = exited || faulted || failed;

    weir_top #(.FOLDER(FOLDER)) system (
        .clk(clk), .reset(reset), .done(exited), .error(faulted), .status(unused_status), .ticking(ticking),
        .console_valid(unused_console_valid), .console_ready(1'b1), .console_data(unused_console_data),
        .in_valid(answer_valid), .in_ready(answer_ready), .in_data(answer_data),
        .out_valid(says_valid), .out_ready(says_ready), .out_data(says_data),
        .load_write(load_write), .load_target(load_target), .load_address(load_address), .load_data(load_data)
    );

    weir_stream_link #(
        .INPUTS(INPUTS)
    ) link (
        .clk(clk), .reset(reset), .done(done), .error(failed),
        .says_valid(says_valid), .says_ready(says_ready), .says_data(says_data),
        .answer_valid(answer_valid), .answer_ready(answer_ready), .answer_data(answer_data),
        .in_valid(in_valid), .in_ready(in_ready), .in_data(in_data), .in_ended(in_ended),
        .out_valid(out_valid), .out_ready(out_ready), .out_data(out_data), .port(out_port)
    );
endmodule
