// Behaviour for the two ECP5 cells that Yosys only declares, in the modes that it uses: no registers in a multiplier,
// none on the output of a block RAM, and one rising clock. bench/fpga_gates.py gathers their pins into these vectors.

module multiplier_model (
    input [17:0] A, B,
    input SIGNEDA, SIGNEDB,
    output [35:0] P
);
    assign P = $signed({SIGNEDA & A[17], A}) * $signed({SIGNEDB & B[17], B});
endmodule

// A word of 36 bits takes the data pins of both ports. It is written through A, and read through B.
module block_ram_model #(
    parameter DATA_WIDTH_A = 18, DATA_WIDTH_B = 18,
    parameter [127:0] WRITEMODE_A = "NORMAL", WRITEMODE_B = "NORMAL",
    parameter [20479:0] INITVAL = 0  // 18 bits in every 20
) (
    input CLKA, CEA, WEA, RSTA, CLKB, CEB, WEB, RSTB,
    input [13:0] ADA, ADB,
    input [17:0] DIA, DIB,
    output reg [17:0] DOA = 0,
    output reg [17:0] DOB = 0
);
    reg [8:0] bytes[0:2047];
    integer i;
    initial for (i = 0; i < 2048; i = i + 1) bytes[i] = INITVAL[i / 2 * 20 + i % 2 * 9 +: 9];

    // An address counts bits, but for the ninth of each byte.
    function [35:0] load(input integer width, input [13:0] address);
        reg [10:0] at;
        begin
            at = (address & ~(width - width / 9 - 1)) >> 3;
            if (width < 9) load = bytes[at] >> (address[2:0] & -width) & (1 << width) - 1;
            else load = {bytes[at | 3], bytes[at | 2], bytes[at | 1], bytes[at]} & (36'd1 << width) - 1;
        end
    endfunction

    // The lowest address pins of a wide port are its byte enables.
    task store(input integer width, input [13:0] address, input [35:0] data);
        reg [10:0] at;
        integer k;
        begin
            at = (address & ~(width - width / 9 - 1)) >> 3;
            if (width < 9) for (k = 0; k < width; k = k + 1) bytes[at][(address[2:0] & -width) + k] = data[k];
            else for (k = 0; k < width / 9; k = k + 1) if (width == 9 || address[k]) bytes[at | k] = data[9 * k +: 9];
        end
    endtask

    reg [35:0] a, b;
    wire clock = CLKA === 1'b1 || CLKB === 1'b1;
    always @(posedge clock) begin
        a = load(DATA_WIDTH_A, ADA);
        b = load(DATA_WIDTH_B, ADB);
        if (CEA && WEA) store(DATA_WIDTH_A, ADA, {DIB, DIA});
        if (CEB && WEB) store(DATA_WIDTH_B, ADB, DIB);
        if (WRITEMODE_A == "WRITETHROUGH") a = load(DATA_WIDTH_A, ADA);
        if (WRITEMODE_B == "WRITETHROUGH") b = load(DATA_WIDTH_B, ADB);
        if (CEA && !(WEA && WRITEMODE_A == "NORMAL") && DATA_WIDTH_A != 36) DOA <= a;
        if (CEB && !(WEB && WRITEMODE_B == "NORMAL")) DOB <= b;
        if (CEB && DATA_WIDTH_B == 36) {DOB, DOA} <= b;
        if (RSTA || RSTB && DATA_WIDTH_B == 36) DOA <= 0;
        if (RSTB) DOB <= 0;
    end
endmodule
