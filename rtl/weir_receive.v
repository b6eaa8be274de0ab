// Takes an item from a stream once, and keeps it while the core stays frozen. `ready` comes from registers alone, so
// that two cores can be joined with nothing between them.
module weir_receive (
    input  wire        clk,
    input  wire        reset,
    input  wire        run,
    input  wire        start,
    output wire [31:0] item,
    output wire        waiting,
    input  wire        valid,
    output wire        ready,
    input  wire [31:0] data
);
    reg done = 1'b0;
    reg [31:0] kept = 32'd0;
    always @(posedge clk) begin
        done <= !reset && !run && (done || valid && ready);
        kept <= item;
    end

    assign ready = start && !done;
    assign item = done ? kept : data;
    assign waiting = ready && !valid;
endmodule
