// The tags of a direct-mapped cache, which stall the core for MISS_CYCLES at each miss. The data stays in the memory
// behind it. Accesses are looked up in the cycle after they are made: loads before stores, each by their ports' order.
module weir_cache #(
    parameter PORTS = 1,
    parameter TAG_BITS = 8,
    parameter LINES = 16,
    parameter LINE_BYTES = 16,
    parameter MISS_CYCLES = 1
) (
    input  wire                clk,
    input  wire                reset,
    input  wire                run,
    input  wire [PORTS-1:0]    read,
    input  wire [PORTS*4-1:0]  write,
    input  wire [PORTS*32-1:0] address,
    input  wire [PORTS-1:0]    is_wild,
    input  wire                must_wait,  // something else stalls the core, and the stalls add up
    output wire                stalls
);
    localparam LINE_BITS = LINES > 1 ? $clog2(LINES) : 1;
    localparam COUNT_BITS = $clog2(MISS_CYCLES + 1);
    localparam [31:0] FURTHER_CYCLES = MISS_CYCLES - 1;

    reg [TAG_BITS:0] tags [0:LINES-1];  // with a top bit that says that the line is filled
    integer i;
    initial
        for (i = 0; i < LINES; i = i + 1)
            tags[i] = 0;

    reg  [2*PORTS-1:0]    pending;  // loads, and then stores
    reg  [COUNT_BITS-1:0] cycles_left;
    wire [2*PORTS-1:0]    made;
    wire [PORTS-1:0]      differs;
    wire [PORTS*LINE_BITS-1:0]    lines;
    wire [PORTS*(TAG_BITS+1)-1:0] wanted;

    genvar p;
    generate
        for (p = 0; p < PORTS; p = p + 1) begin : port
            wire [31:0] line_number = address[p*32 +: 32] >> $clog2(LINE_BYTES);
            wire [31:0] tag_number = line_number >> $clog2(LINES);
            reg [LINE_BITS-1:0] line;
            reg [TAG_BITS:0]    tag;
            always @(posedge clk)
                if (run) begin
                    line <= LINES > 1 ? line_number[LINE_BITS-1:0] : 0;
                    tag <= {1'b1, tag_number[TAG_BITS-1:0]};
                end
            assign made[p] = read[p] && !is_wild[p];
            assign made[PORTS + p] = write[p*4 +: 4] != 0 && !is_wild[p];
            assign differs[p] = tags[line] != tag;
            assign lines[p*LINE_BITS +: LINE_BITS] = line;
            assign wanted[p*(TAG_BITS+1) +: TAG_BITS+1] = tag;
            wire unused_high_bits = &{1'b0, tag_number[31:TAG_BITS]};
        end
    endgenerate

    // The first access that misses is filled. Those before it have hit, and those after it are looked up again.
    wire [2*PORTS-1:0] misses = pending & {differs, differs};
    reg [LINE_BITS-1:0] missed_line;
    reg [TAG_BITS:0]    missed_tag;
    integer access;
    always @* begin
        missed_line = lines[LINE_BITS-1:0];
        missed_tag = wanted[TAG_BITS:0];
        for (access = 2*PORTS - 1; access >= 0; access = access - 1)
            if (misses[access]) begin
                missed_line = lines[(access % PORTS)*LINE_BITS +: LINE_BITS];
                missed_tag = wanted[(access % PORTS)*(TAG_BITS+1) +: TAG_BITS+1];
            end
    end

    assign stalls = misses != 0 || cycles_left != 0;
    wire fills = misses != 0 && cycles_left == 0 && !must_wait;

    always @(posedge clk) begin
        if (fills)
            tags[missed_line] <= missed_tag;
        if (reset) begin
            pending <= 0;
            cycles_left <= 0;
        end else if (run) begin
            pending <= made;
        end else if (fills) begin
            pending <= pending & ~(misses ^ (misses - 1));
            cycles_left <= FURTHER_CYCLES[COUNT_BITS-1:0];
        end else if (cycles_left != 0 && !must_wait) begin
            cycles_left <= cycles_left - 1;
        end
    end
endmodule
