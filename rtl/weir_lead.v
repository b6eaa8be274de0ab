// The start of a stream at the edge of a mesh: it begins with so many zeros of its own, or drops so many words.
module weir_lead #(
    parameter                  DROPS = 0,
    parameter                  COUNT_BITS = 1,
    parameter [COUNT_BITS-1:0] WORDS = 0
) (
    input  wire        clk,
    input  wire        reset,
    input  wire        in_valid,
    output wire        in_ready,
    input  wire [31:0] in_data,
    output wire        out_valid,
    input  wire        out_ready,
    output wire [31:0] out_data
);
    reg  [COUNT_BITS-1:0] left;
    wire leads = WORDS != 0 && left != 0;

    assign in_ready = !reset && (leads ? DROPS != 0 : out_ready);
    assign out_valid = !reset && (leads ? DROPS == 0 : in_valid);
    assign out_data = leads && DROPS == 0 ? 32'd0 : in_data;

    always @(posedge clk)
        if (reset)
            left <= WORDS;
        else if (leads && (DROPS != 0 ? in_valid : out_ready))
            left <= left - 1;
endmodule
