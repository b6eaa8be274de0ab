// Clocks the bench of function units under Icarus.
module unit_clock;
    reg clk = 1'b0;
    always #1 clk = !clk;
    bench bench (clk);
endmodule
