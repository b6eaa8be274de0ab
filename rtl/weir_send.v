// Gives an item to a stream once, however long the core stays frozen.
module weir_send #(
    parameter WIDTH = 32
) (
    input  wire             clk,
    input  wire             reset,
    input  wire             run,
    input  wire             start,
    input  wire [WIDTH-1:0] item,
    output wire             waiting,
    output wire             valid,
    input  wire             ready,
    output wire [WIDTH-1:0] data
);
    reg done = 1'b0;
    always @(posedge clk) done <= !reset && !run && (done || valid && ready);

    assign valid = start && !done;
    assign data = item;
    assign waiting = valid && !ready;
endmodule
