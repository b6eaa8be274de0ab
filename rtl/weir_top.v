// The processor with all that it needs to run its program in an FPGA, where there is no host.
//
// A stream moves an item at each rising edge at which its `valid` and `ready` are both 1. The processor waits for it.
module weir_top #(
    parameter FOLDER = "./",        // of the .hex files
    parameter SERVES_CALLS = 0,     // 0 for a program whose only host calls are its exit and its faults
    parameter CYCLES_PER_MICROSECOND = 100  // for `clock` and `time`
) (
    input  wire        clk,
    input  wire        reset,          // synchronous; one cycle is enough

    output wire        done,           // the program has exited
    output wire        error,          // it has faulted
    output wire [7:0]  status,         // with `done`
    output wire        ticking,        // this is one of the cycles that weir counts

    output wire        console_valid,  // what the program prints
    input  wire        console_ready,
    output wire [7:0]  console_data,
    input  wire        in_valid,       // `receive`
    output wire        in_ready,
    input  wire [31:0] in_data,
    output wire        out_valid,      // `send`
    input  wire        out_ready,
    output wire [31:0] out_data,

    input  wire        load_write,     // only in reset. Tie it to 0 if the .hex files are all that is needed
    input  wire [4:0]  load_target,    // 0 for the instructions, and 1 + N for memory N
    input  wire [29:0] load_address,   // of an instruction or a word
    input  wire [31:0] load_data       // an instruction's words go to its address one after another, lowest first
);
    localparam ADDRESS_BITS = 30;
    localparam [4:0] FIRST_MEMORY = 1;

    wire        core_ticking, wild_store, host_valid;
    wire [31:0] host_word, load_result;
    wire        core_console_valid, core_in_ready, core_out_valid;
    wire [7:0]  core_console_data;
    wire [31:0] core_out_data;

    wire        served, refused, server_waiting, server_read, server_write;
    wire [29:0] server_address;
    wire [31:0] server_data;
    wire        server_console_valid, server_in_ready, server_out_valid;
    wire [7:0]  server_console_data;
    wire [31:0] server_out_data;

    // The word is the address of a call, a status with a mark above it, or the odd number of a fault.
    wire exits = host_word[31] && host_word[15:8] == 8'h88;
    wire calls = SERVES_CALLS != 0 && !host_word[31] && !host_word[0];
    assign done = host_valid && exits;
    assign error = wild_store || (host_valid && !exits && (!calls || refused));
    assign status = host_word[7:0];

    wire serving = SERVES_CALLS != 0 && host_valid && !reset;
    assign ticking = core_ticking || (serving && server_waiting);
    assign console_valid = core_console_valid || (SERVES_CALLS != 0 && server_console_valid);
    assign console_data = SERVES_CALLS != 0 && server_console_valid ? server_console_data : core_console_data;
    assign in_ready = core_in_ready || (SERVES_CALLS != 0 && server_in_ready);
    assign out_valid = core_out_valid || (SERVES_CALLS != 0 && server_out_valid);
    assign out_data = SERVES_CALLS != 0 && server_out_valid ? server_out_data : core_out_data;

    weir_processor #(.FOLDER(FOLDER)) processor (
        .clk(clk), .reset(reset), .ticking(core_ticking), .wild_store(wild_store),
        .console_valid(core_console_valid), .console_ready(console_ready), .console_data(core_console_data),
        .in_valid(in_valid), .in_ready(core_in_ready), .in_data(in_data),
        .out_valid(core_out_valid), .out_ready(out_ready), .out_data(core_out_data),
        .host_valid(host_valid), .host_ready(serving && served), .host_word(host_word),
        .load_read(serving && server_read),
        .load_write({4{serving ? server_write : load_write}}),
        .load_target(serving ? FIRST_MEMORY : load_target),
        .load_address(serving ? server_address : load_address),
        .load_data(serving ? server_data : load_data),
        .load_result(load_result)
    );

    weir_call_server #(.ADDRESS_BITS(ADDRESS_BITS), .CYCLES_PER_MICROSECOND(CYCLES_PER_MICROSECOND)) server (
        .clk(clk), .reset(reset), .ticking(ticking),
        .call(host_valid && calls), .block(host_word), .served(served), .refused(refused), .waiting(server_waiting),
        .memory_read(server_read), .memory_write(server_write), .memory_address(server_address),
        .memory_write_data(server_data), .memory_read_data(load_result),
        .console_valid(server_console_valid), .console_ready(console_ready), .console_data(server_console_data),
        .in_valid(in_valid), .in_ready(server_in_ready), .in_data(in_data),
        .out_valid(server_out_valid), .out_ready(out_ready), .out_data(server_out_data)
    );
endmodule
