    // Whether a file has another word, and then the word.
    function [32:0] next_word(input integer file);
        integer place, character;
        begin
            next_word = {file != 0, 32'd0};
            for (place = 0; place < 4 && file != 0; place = place + 1) begin
                character = $fgetc(file);
                next_word = {next_word[32] && character >= 0, character[7:0], next_word[31:8]};
            end
        end
    endfunction
