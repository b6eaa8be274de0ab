// Serves a program's host calls where there is no host. Standard output and error go to the console, standard input is
// empty, there are no files, and the only argument is an empty name. The numbers are those of weir's host_calls.h.
module weir_call_server #(
    parameter ADDRESS_BITS = 30,  // of the first memory's bytes
    parameter CYCLES_PER_MICROSECOND = 100
) (
    input  wire        clk,
    input  wire        reset,
    input  wire        ticking,
    input  wire        call,     // `block` is the address of a call, until `served`
    input  wire [31:0] block,
    output wire        served,
    output wire        refused,  // it is no call
    output wire        waiting,  // for a stream, which counts as a stall

    output wire        memory_read,
    output wire        memory_write,
    output wire [29:0] memory_address,
    output wire [31:0] memory_write_data,
    input  wire [31:0] memory_read_data,

    output wire        console_valid,
    input  wire        console_ready,
    output wire [7:0]  console_data,
    input  wire        in_valid,
    output wire        in_ready,
    input  wire [31:0] in_data,
    output wire        out_valid,
    input  wire        out_ready,
    output wire [31:0] out_data
);
    localparam [3:0] ARGUMENTS = 1, CLOSE = 3, READ = 4, WRITE = 5, LSEEK = 6, FSTAT = 8, ISATTY = 9, CLOCK = 12,
                     RECEIVE = 13, SEND = 14;
    localparam [31:0] NO_SUCH_FILE = -2, BAD_FILE = -9, NOT_A_TERMINAL = -25, NOT_SEEKABLE = -29;
    localparam [31:0] PIPE_MODE = 32'o010600, ARGUMENT_BYTES = 16;
    localparam [2:0] ASK = 0, TAKE = 1, SERVE = 2, PRINT = 3, FILL = 4, ANSWER = 5, REFUSE = 6;
    localparam [2:0] RESULT_WORD = 4;

    reg [2:0] state;
    reg [2:0] word;  // of the block, or of what is filled in
    reg [3:0] number;
    reg       is_standard_file;
    reg [ADDRESS_BITS-1:0] pointer, count;
    reg [31:0] value;  // an argument, and then the result

    reg [15:0] cycles;
    reg [19:0] microseconds;
    reg [31:0] seconds;
    wire microsecond_ends = ticking && cycles == CYCLES_PER_MICROSECOND - 1;
    wire second_ends = microsecond_ends && microseconds == 999999;
    always @(posedge clk) begin
        cycles <= reset || microsecond_ends ? 16'd0 : cycles + {15'd0, ticking};
        microseconds <= reset || second_ends ? 20'd0 : microseconds + {19'd0, microsecond_ends};
        seconds <= reset ? 32'd0 : seconds + {31'd0, second_ends};
    end

    // argc, argv[0], argv[1] and an empty string; or a HostTime; or a HostStat.
    wire [31:0] wide_pointer = {{32-ADDRESS_BITS{1'b0}}, pointer};
    wire [31:0] filling = number == ARGUMENTS ? (word == 0 ? 1 : word == 1 ? wide_pointer | 12 : 0)
                        : number == CLOCK     ? (word == 0 ? seconds : {12'd0, microseconds})
                        :                       (word == 0 ? PIPE_MODE : 0);

    wire [ADDRESS_BITS-3:0] base = state == ASK || state == ANSWER ? block[ADDRESS_BITS-1:2] : pointer[ADDRESS_BITS-1:2];
    wire [31:0] offset = {29'd0, state == ANSWER ? RESULT_WORD : word};
    assign memory_address = {{32-ADDRESS_BITS{1'b0}}, base + offset[ADDRESS_BITS-3:0]};
    assign memory_read = call && (state == ASK || state == SERVE);
    assign memory_write = state == FILL || state == ANSWER;
    assign memory_write_data = state == FILL ? filling : value;

    assign served = state == ANSWER;
    assign refused = state == REFUSE;
    assign console_valid = state == PRINT;
    assign console_data = memory_read_data[pointer[1:0]*8 +: 8];
    assign in_ready = state == SERVE && number == RECEIVE;
    assign out_valid = state == SERVE && number == SEND;
    assign out_data = value;
    assign waiting = (in_ready && !in_valid) || (out_valid && !out_ready);

    task answer(input [31:0] result);
        begin
            value <= result;
            state <= ANSWER;
        end
    endtask

    task take_word;
        begin
            case (word[1:0])
                0: number <= memory_read_data[3:0];
                1: is_standard_file <= memory_read_data < 3;
                2: value <= memory_read_data;
                3: count <= memory_read_data[ADDRESS_BITS-1:0];
            endcase
            if (word == (number == ARGUMENTS || number == CLOCK ? 1 : 2))
                pointer <= memory_read_data[ADDRESS_BITS-1:0];
            if (word == 3 && number == WRITE)
                value <= memory_read_data;
            word <= word == 3 ? 3'd0 : word + 3'd1;
            state <= word == 0 && memory_read_data[31:4] != 28'h770 ? REFUSE : word == 3 ? SERVE : ASK;
        end
    endtask

    task serve;
        case (number)
            ARGUMENTS:   if (value == 0) answer(ARGUMENT_BYTES); else state <= FILL;
            CLOSE, READ: answer(is_standard_file ? 0 : BAD_FILE);
            WRITE:       if (!is_standard_file) answer(BAD_FILE); else state <= count == 0 ? ANSWER : PRINT;
            LSEEK:       answer(NOT_SEEKABLE);
            FSTAT:       if (!is_standard_file) answer(BAD_FILE); else state <= FILL;
            ISATTY:      answer(NOT_A_TERMINAL);
            CLOCK:       state <= FILL;
            RECEIVE:     if (in_valid) answer(in_data);
            SEND:        if (out_ready) answer(0);
            default:     answer(NO_SUCH_FILE);
        endcase
    endtask

    always @(posedge clk)
        if (reset || served) begin
            state <= ASK;
            word <= 0;
        end else begin
            case (state)
                ASK:   if (call) state <= TAKE;
                TAKE:  take_word;
                SERVE: serve;
                PRINT:
                    if (console_ready) begin
                        pointer <= pointer + 1;
                        count <= count - 1;
                        state <= SERVE;
                    end
                FILL: begin
                    word <= word + 3'd1;
                    if (word == (number == ARGUMENTS ? 3 : 1))
                        answer(number == ARGUMENTS ? ARGUMENT_BYTES : 0);
                end
                default: ;
            endcase
        end

    wire unused_bits = &{1'b0, block[31:ADDRESS_BITS], block[1:0], offset[31:ADDRESS_BITS-2]};
endmodule
