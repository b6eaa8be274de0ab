// One bit of a quotient or a square root: takes the divisor from the partial remainder, if it fits.
// `carried` has the bits that are found already and those still to be brought down. It passes through, so that a unit
// which uses one step again and again keeps them all in one shifting register.
module weir_divide_step #(
    parameter WIDTH = 32,
    parameter CARRIED = 31
) (
    input  wire [WIDTH:0]     partial,  // less than divisor + 2 ** WIDTH
    input  wire [WIDTH-1:0]   divisor,
    input  wire [CARRIED-1:0] carried,
    output wire [WIDTH-1:0]   remainder,
    output wire [CARRIED:0]   found
);
    wire [WIDTH:0] difference = partial - {1'b0, divisor};
    wire fits = !difference[WIDTH];
    assign remainder = fits ? difference[WIDTH-1:0] : partial[WIDTH-1:0];
    assign found = {carried, fits};
endmodule
